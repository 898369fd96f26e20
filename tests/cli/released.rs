//! The library as 0.1.0 released it, used as an outside program would. Only names of that release belong here.

use crate::support::Sandbox;
use helm_values_why::analysis::{Analysis, Job, Setup, analyse};
use helm_values_why::chart::Chart;
use helm_values_why::dialect::Dialect;
use helm_values_why::findings::{Extras, Outcome, Report, release_report};
use helm_values_why::helm::Fetcher;
use helm_values_why::merge::merge;
use helm_values_why::policy::Policy;
use helm_values_why::release::{ChartRef, Content, Layer, Location, Release, Syntax};
use helm_values_why::report::{self, Format, Layout};
use helm_values_why::sources::{self, Found, Options};
use helm_values_why::trace::{Trace, standalone, trace};
use helm_values_why::verdict::{Judge, Secrets, Verdict};
use helm_values_why::{fix, input};
use std::panic::UnwindSafe;
use std::sync::Arc;

const TEMPLATE: &str = "greeting: {{ .Values.greeting }}\n";

/// A release of a small chart, with one misspelled key. Every field is named, so a new one fails to compile.
fn misspelled(sandbox: &Sandbox) -> Release {
    sandbox.chart("greeter", "greeting: hello\n", TEMPLATE).write("typo.yaml", "greting: hi\n");
    let file = input::read_file(&sandbox.path("typo.yaml")).unwrap();
    Release {
        name: "demo".into(),
        namespace: None,
        chart: ChartRef { name: "greeter".into(), version: None, location: Location::Local(sandbox.path("greeter")) },
        origin: None,
        installed: None,
        layers: Layer::from_file(&file, &Dialect::newest()).unwrap(),
        replaced_defaults: None,
        flags: Vec::new(),
        declared: None,
        notes: Vec::new(),
        provenance: Default::default(),
    }
}

fn report_of(sandbox: &Sandbox) -> Report {
    let (fetcher, dialect) = (Fetcher::new(None), Dialect::newest());
    let setup =
        Setup { helm: None, fetcher: &fetcher, dialect: &dialect, confirms: false, defaults: None, watched: None };
    let mut analysis: Analysis = analyse(&Job { release: misspelled(sandbox), given: None }, setup).unwrap();
    fix::check_suggestions(&mut analysis, &dialect);
    let policy = Policy::load(&sandbox.dir(), &[], Some(vec![Verdict::Ignored])).unwrap();
    let release = release_report(&analysis, setup, &policy, Extras { lines: false, blame: false, next: None });
    Report { releases: vec![release], notes: Vec::new(), fixes: Vec::new() }
}

#[test]
fn a_release_is_analysed_and_written_in_every_format() {
    let report = report_of(&Sandbox::new());
    assert_eq!(report.outcome(), Outcome::Failed);
    for format in [Format::Text, Format::Json, Format::Sarif, Format::Github, Format::Markdown, Format::Html] {
        let (mut out, layout) = (Vec::new(), Layout { colour: false, manifests: false, report_last: false });
        report::write(&mut out, &report, format, layout).unwrap();
        let text = String::from_utf8(out).unwrap();
        let start = match format {
            Format::Text => "# ",
            Format::Json | Format::Sarif => "{",
            Format::Github => "::",
            Format::Markdown => "",
            Format::Html => "<!",
        };
        assert!(text.starts_with(start) && text.contains("greting"), "{format:?}: {text}");
    }
}

#[test]
fn a_fix_is_planned_and_not_written() {
    let sandbox = Sandbox::new();
    let (rewrites, fixes) = fix::plan(&report_of(&sandbox).releases);
    assert_eq!((rewrites[0].text.as_str(), &fixes[0].refusal), ("greeting: hi\n", &None));
    assert_eq!(sandbox.read("typo.yaml"), "greting: hi\n");
}

#[test]
fn the_steps_run_one_by_one() {
    let (sandbox, dialect) = (Sandbox::new(), Dialect::newest());
    let release = misspelled(&sandbox);
    let chart = Arc::new(Chart::load(&sandbox.path("greeter"), "greeter", &dialect).unwrap());
    let merged = merge(&release, &chart, &dialect, false).unwrap();
    let trace: Trace = trace(&merged, &release, &dialect, None);
    assert_eq!(trace.outputs[0].text.text, "greeting: hello\n");
    assert!(trace.failure.is_none() && trace.gap.is_none() && !trace.stopped);

    let entries = Judge::new(&merged, &trace, &release, &dialect, Secrets::find(&merged, &trace)).entries();
    let has_no_effect = match entries[0].verdict {
        Verdict::Ignored | Verdict::Inactive | Verdict::Overridden => true,
        Verdict::Used | Verdict::Mismatched | Verdict::Unknown => false,
    };
    assert!(has_no_effect);
    assert_eq!(entries[0].suggestion.as_ref().unwrap().path.to_string(), "greeting");
}

#[test]
fn releases_are_read_from_other_tools() {
    let sandbox = Sandbox::new();
    let resource = "resource \"helm_release\" \"web\" {\nchart = \"repo/web\"\nvalues = [\"a: 1\"]\n}\n";
    sandbox.write("main.tf", resource).write("helmfile.yaml", "releases: [{name: db, chart: repo/db}]\n");
    let options = Options { dialect: Dialect::newest(), environment: None, var_files: Vec::new() };
    let Found { releases, broken } = sources::read(&[sandbox.dir()], &options).unwrap();
    assert_eq!((releases.len(), broken.len()), (2, 0));

    let Found { releases, .. } = sources::terraform::read(&[sandbox.path("main.tf")], &options);
    let Layer { content, syntax, secret: false, mangled } = &releases[0].layers[0] else { panic!("it is secret") };
    let tree = match content {
        Content::Tree(tree) | Content::Discarded { tree, reason: _, winner: _, only_if_read: _ } => Some(tree),
        Content::Assignments(_) | Content::ChartFile { .. } | Content::Unknown { place: _, what: _ } => None,
    };
    let is_yaml = match syntax {
        Syntax::Yaml | Syntax::GeneratedYaml => true,
        Syntax::Flag | Syntax::PathField(_) | Syntax::TerraformObject | Syntax::TerraformSet => false,
    };
    assert!(is_yaml && mangled.is_empty() && tree.unwrap().get("a").is_some());
}

#[test]
fn another_tools_template_is_rendered_with_the_callers_own_mark() {
    let sandbox = Sandbox::new();
    sandbox.write("template", "{{ .known }} {{ .other }}");
    let file = input::read_file(&sandbox.path("template")).unwrap();
    let gaps = standalone::Gaps { new: |_| "?".into(), is_in: |text| text.contains('?') };
    let (whole, data) = (file.place(0..file.text.len()), serde_json::json!({"known": 1, "other": "a?"}));
    let rendered = standalone::render(&whole, &data, standalone::Tool::Argo, gaps, &Dialect::newest()).unwrap();
    assert_eq!((rendered.text.as_str(), rendered.place_of(2..3).text()), ("1 ?", ".other"));
}

/// Fails to compile where a type can no longer cross threads.
const _: fn() = || {
    fn shared<T: Send + Sync>() {}
    fn caught<T: UnwindSafe>() {}
    shared::<(Release, Report, Trace, Chart, Fetcher, Policy)>();
    caught::<(Release, Report)>();
};
