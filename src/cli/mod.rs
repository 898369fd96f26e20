//! The command line: arguments in, exit code out.

mod arguments;
mod complete;
mod disclosing;
mod fixing;
mod flags;
mod jobs;
mod options;
mod patching;
mod review;
mod search;
mod terminal;
mod values;

use std::sync::Arc;

use clap::Parser;

pub use self::options::Options;

use self::arguments::Arguments;
use self::flags::Flags;
use self::jobs::Command;
use self::review::Request;
use self::values::{Reader, ValueFlags};
use crate::analysis::Setup;
use crate::committed::Committed;
use crate::crds::Crds;
use crate::dialect::Dialect;
use crate::error::{Error, Result};
use crate::findings::Outcome;
use crate::helm::{Helm, PULL_FLAGS};
use crate::limits::STACK_BYTES;
use crate::outcome::{Run, Wanted};
use crate::path::KeyPath;
use crate::policy::Policy;
use crate::readers::Readers;
use crate::release::Release;
use crate::report::Format;
use crate::rules::registry::kubernetes::UNREADABLE_CRD;
use crate::run::{NextChart, Pipeline};
use crate::tasks::rewrite::{Rehearsal, Task};
use crate::tasks::why::Question;
use crate::{cleanup, escape, report};

/// Flags that every Helm command takes.
const GLOBAL_FLAGS: [&str; 15] = [
    "--kubeconfig",
    "--kube-context",
    "--kube-apiserver",
    "--kube-token",
    "--kube-as-user",
    "--kube-as-group",
    "--kube-ca-file",
    "--kube-tls-server-name",
    "--kube-insecure-skip-tls-verify",
    "--registry-config",
    "--repository-cache",
    "--repository-config",
    "--content-cache",
    "--qps",
    "--burst-limit",
];

/// Runs the program on the words after its name, and gives its exit code.
pub fn run(words: Vec<std::ffi::OsString>) -> u8 {
    // The YAML library reports some malformed input by a panic, which is caught and becomes an error.
    std::panic::set_hook(Box::new(|panic| {
        if !panic.location().is_some_and(|place| place.file().contains("libyaml")) {
            terminal::complain(&format!(
                "error: this is a fault in helm-values-why: {}\n",
                escape::line(&panic.to_string())
            ));
        }
    }));
    cleanup::on_interrupt();
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let mut colour = None;
        start(words, &mut colour).unwrap_or_else(|error| {
            terminal::complain(&report::error_text(&error, terminal::has_colour(colour, &std::io::stderr())));
            Outcome::Error
        })
    });
    let outcome = thread.ok().and_then(|thread| thread.join().ok()).unwrap_or(Outcome::Error);
    cleanup::finish();
    outcome as u8
}

fn start(words: Vec<std::ffi::OsString>, colour: &mut Option<clap::ColorChoice>) -> Result<Outcome> {
    let text = |word: std::ffi::OsString| {
        word.into_string().map_err(|word| Error::new(format!("the argument {} is not UTF-8", word.display())))
    };
    let words: Vec<String> = words.into_iter().map(text).collect::<Result<_>>()?;
    let say = |text: String| terminal::print(|out| out.write_all(text.as_bytes())).map(|()| Outcome::Passed);
    match words.split_first() {
        Some((first, rest)) if first == "__complete" => return say(complete::complete(rest)),
        Some((first, [])) if first == "--version" => {
            return say(format!("helm-values-why {}\n", env!("CARGO_PKG_VERSION")));
        }
        _ => {}
    }
    let arguments = Arguments::sort(words)?;
    match Flags::try_parse_from(["helm values-why"].into_iter().chain(arguments.own.iter().map(String::as_str))) {
        Ok(options) => {
            *colour = options.color;
            check(&options, arguments)
        }
        Err(help) if !help.use_stderr() => say(help.to_string()),
        Err(error) => {
            let text = error.to_string();
            let said =
                text.split("\nUsage:").next().and_then(|text| text.split("\nFor more").next()).unwrap_or_default();
            Err(Error::new(said.trim().trim_start_matches("error: ").replace("\n\n", "\n")))
        }
    }
}

fn check(options: &Flags, mut arguments: Arguments) -> Result<Outcome> {
    let mut helm = if options.no_render { Helm::find() } else { Helm::locate()? };
    let global_flags = arguments.take(&GLOBAL_FLAGS);
    helm.iter_mut().for_each(|helm| helm.global_flags.clone_from(&global_flags));
    let renderer = helm.as_ref().filter(|_| !options.no_render);
    if options.prune && renderer.is_none() {
        let error = Error::new("--prune needs Helm, to confirm that the manifests stay the same");
        return Err(error.help(if options.no_render { "leave out --no-render" } else { "install Helm" }));
    }
    let dialect = renderer.map_or_else(|| Ok(Dialect::newest()), Helm::dialect)?;
    let folder = std::env::current_dir().map_err(|error| Error::io("read", "the working folder", &error))?;
    let policy = Policy::load(&folder, &options.ignore, options.failing_verdicts())?;
    let policy = policy.with(&options.ignore_rule, &options.exclude, &folder)?;

    let value_flags = ValueFlags::take(&mut arguments);
    let namespace = arguments
        .take_values("--namespace")
        .pop()
        .or_else(|| std::env::var("HELM_NAMESPACE").ok())
        .filter(|name| !name.is_empty());
    let (repository, version) = (arguments.take_values("--repo").pop(), arguments.take_values("--version").pop());
    let pull_flags = arguments.take(&PULL_FLAGS);
    let command =
        Command { options, positional: arguments.positional, namespace, repository, version, flags: arguments.helm };
    let mut fetcher = command.fetcher(helm.clone(), pull_flags)?;
    fetcher.crds = Crds::new([&options.crds[..], &policy.crds[..]].concat(), options.from.clone())?;
    if let Some(empty) = fetcher.crds.notes.first()
        && !policy.fail_on.is_empty()
        && !policy.mutes("", UNREADABLE_CRD.id)
    {
        return Err(empty.clone());
    }
    let watched = options.explain.as_deref().map(|key| KeyPath::parse(key.trim_start_matches(".Values.")));
    if watched.as_ref().is_some_and(|key| key.is_empty()) {
        return Err(Error::new("--explain needs a key, such as image.tag"));
    }
    let setup = Setup {
        helm: renderer,
        fetcher: &fetcher,
        dialect: &dialect,
        confirms: !options.no_confirm,
        defaults: options.shows_defaults(),
        watched: watched.as_ref(),
    };
    let next_chart = options.upgrade_to.as_ref().map(|target| |release: &Release| command.next_chart(release, target));
    let question = options.why.as_deref().map(Question::parse).transpose()?;
    let committed = Arc::new(Committed::default());
    let disclosure = disclosing::disclosure(options, &committed);
    let pipeline = Pipeline {
        setup,
        policy: &policy,
        crds: &fetcher.crds,
        wanted: Wanted {
            lines: options.output.needs_lines(),
            blame: options.blame,
            lands: matches!(options.output, Format::Json | Format::Html),
            caveats: options.caveats,
        },
        disclosure: &disclosure,
        is_rehearsal: false,
        next_chart: next_chart.as_ref().map(|next_chart| next_chart as NextChart<'_>),
        question: question.as_ref(),
        keeps_snapshots: options.fix,
        is_single: options.from.is_empty(),
    };
    let reader = Reader::new(helm.as_ref(), &dialect, options.offline);
    let check_releases = |pipeline: Pipeline<'_>| -> Result<Run> {
        fetcher.forget_charts();
        let values = value_flags.read(&reader)?;
        if options.from.is_empty() {
            let release = pipeline.check(&command.job(&values, helm.as_ref(), &dialect)?)?;
            return Ok(Run { releases: vec![release], ..Run::default() });
        }
        let found = command.search(&options.from, &values, &|path| policy.excludes(path), pipeline.setup.into())?;
        pipeline.check_discovered(command.require_releases(found)?)
    };
    let check_releases = |pipeline: Pipeline<'_>| pipeline.with_shared_secrets(|| check_releases(pipeline));

    let tasks = fixing::tasks(options);
    let rehearsing = pipeline.for_rehearsal(tasks.contains(&Task::Fix));
    let rehearse = || check_releases(rehearsing);
    let readers = Readers::new(rehearsing, &rehearse, &command.flags);
    let request =
        Request { command: &command, value_flags: &value_flags, reader: &reader, pipeline, committed: &committed };
    let review = |name: &String| pipeline.with_shared_secrets(|| request.review(name));
    let mut report = match tasks[..] {
        [] => options.base.as_ref().map_or_else(|| check_releases(pipeline), review)?,
        _ if options.diff => return patching::print_patch(Rehearsal::start(&readers)?, &tasks),
        _ => fixing::apply(Rehearsal::start(&readers)?, &tasks, setup, || check_releases(pipeline))?,
    };
    // With a base, a rule may be for a release that was not checked.
    report.notes.splice(0..0, policy.idle_rules().into_iter().filter(|_| options.base.is_none()));
    report.notes.extend_from_slice(&fetcher.crds.notes);
    if helm.is_none() && !options.no_render {
        report.notes.push(
            Error::new("Helm was not found, so there are no manifests and nothing is confirmed")
                .help("install Helm, or add --no-render"),
        );
    }
    let outcome = report.outcome();
    // A script, and the page, get each release whole.
    match options.output {
        Format::Json => {}
        Format::Html => report.note_skipped(),
        Format::Github | Format::Sarif => report.condense(),
        Format::Text | Format::Markdown => {
            report.condense();
            report.fold_copies();
        }
    }
    terminal::show(&report, options)?;
    // The program ends here, and a large chart's report has thousands of parts to free.
    std::mem::forget(report);
    Ok(outcome)
}
