//! Turns an analysed release into its part of the report.

use std::cell::LazyCell;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use values_why_analysis::Analysis;
use values_why_analysis::queries::{blame, explain, upgrade};
use values_why_analysis::rules::registry::failures::FAILS_HELM;
use values_why_analysis::secrets::Redaction;
use values_why_analysis::verdict::{Assessment, Evidence, Verdict};
use values_why_base::error::Error;
use values_why_base::notes;
use values_why_base::plural::count;
use values_why_base::source::{Place, Source};
use values_why_engine::chart::Chart;
use values_why_engine::release::Content;

use super::caveats::{WantedEffects, add_caveats, has_few_values, lands};
use super::group::{findings, is_editable};
use super::upgrade::describe_upgrade;
use super::{Distance, ReleaseReport, Summary, ValueReport};
use crate::confirm;
use crate::pipeline::Setup;
use crate::settings::Policy;
use crate::tasks::changes::effects;

/// Findings about values that only repeat a default are listed up to this many.
const MOST_REPEATS_LISTED: usize = 5;

/// What was asked for beside the verdicts.
#[derive(Clone, Copy, Default)]
pub struct ReportOptions {
    /// Which lines of the manifests hold each value.
    pub lines: bool,
    /// The manifests with those lines commented.
    pub blame: bool,
    /// Which fields each value fills, for a format that has room for all of them.
    pub lands: bool,
    /// Every caveat, however many values there are.
    pub caveats: bool,
    /// The caveats that rest on trials.
    pub trials: bool,
    pub effects: WantedEffects,
    /// The search for the chart's defects.
    pub audit: bool,
    /// With it, a line for each branch that is not covered.
    pub branches: bool,
}

/// Builds the report of one release. `next` is the same release with the chart of `--upgrade-to`.
pub fn describe(
    analysis: &Analysis,
    next: Option<&Analysis>,
    setup: Setup<'_>,
    policy: &Policy,
    wanted: ReportOptions,
) -> ReleaseReport {
    let release = &analysis.release;
    let chart = &analysis.merged.root.chart;
    let manifests = if wanted.lines || wanted.blame { analysis.manifests().map(String::from_utf8_lossy) } else { None };
    let lines = manifests.as_ref().map(|_| blame::lines(analysis, &analysis.rendered));
    let mut comparison = next.map(|next| upgrade::compare(analysis, next, setup.dialect()));
    let shows_all = wanted.caveats || has_few_values(analysis);
    let has_objects = analysis.render.as_ref().is_none_or(|render| render.succeeded);
    let wants_effects = wanted.wants_effects(analysis, setup);
    let redaction = if setup.watched.is_some() { Redaction::Values } else { Redaction::Finding };
    let shows_effects = wanted.effects == WantedEffects::All || (shows_all && wanted.effects == WantedEffects::OfFew);
    let mut lands = if wanted.lands || shows_effects { lands(analysis) } else { Default::default() };
    let evidence = LazyCell::new(|| Evidence::new(&analysis.merged, &analysis.trace));
    let value = |assessment: &Assessment| {
        let leaf = &analysis.merged.leaves[assessment.leaf];
        let mut assessment = assessment.clone();
        assessment.caveats.retain(|(rule, _)| !policy.suppresses(&chart.name, leaf, Some(rule.id)));
        let rule = assessment.rule().map(|rule| rule.id);
        let mut effects = None;
        if has_objects && wants_effects(&leaf.path) {
            effects = effects::of(analysis, &assessment, setup.dialect(), redaction);
        }
        ValueReport {
            effects,
            path: leaf.path.clone(),
            place: leaf.place().clone(),
            value_place: leaf.value.place.clone(),
            is_default: leaf.is_default,
            in_list: leaf.list.is_some(),
            suppressed: policy.suppresses(&chart.name, leaf, rule) && assessment.verdict != Verdict::Used,
            is_editable: is_editable(leaf) && (!leaf.is_default || analysis.shows_defaults),
            lines: lines
                .as_ref()
                .map(|lines| lines.get(&assessment.leaf).into_iter().flatten().map(|line| line + 1).collect()),
            after: comparison.as_mut().and_then(|comparison| comparison.after.remove(&assessment.leaf)),
            marks: Default::default(),
            used_elsewhere: false,
            explained_elsewhere: false,
            distance: Distance::of(&assessment, &analysis.merged, &evidence),
            named_keys: match assessment.verdict {
                Verdict::Ignored if release.declared.is_some() && !leaf.is_default => {
                    (1..leaf.path.len()).take_while(|&length| evidence.is_named(&leaf.path[..length])).count()
                }
                _ => 0,
            },
            lands: lands.remove(&assessment.leaf).unwrap_or_default(),
            assessment,
        }
    };
    let of_source = release.notes.iter().map(|note| note.clone().rule(notes::TOOL_BEHAVIOUR));
    let of_rules = analysis.notes.iter().map(|(rule, note)| note.clone().rule(rule.id));
    let mut report = ReleaseReport {
        name: release.name.clone(),
        namespace: release.namespace.clone(),
        chart: chart.name.clone(),
        chart_version: Some(chart.version.clone()),
        declared: release.declared.clone(),
        values: analysis.assessments.iter().map(value).collect(),
        blamed: match (&manifests, &lines) {
            (Some(manifests), Some(lines)) if wanted.blame => Some(blame::annotate(analysis, manifests, lines)),
            _ => None,
        },
        notes: of_source.chain(of_rules).filter(|note| !policy.mutes_note(&chart.name, note)).collect(),
        shows_effects: has_objects && (shows_effects || setup.watched.is_some()),
        explanation: setup.watched.map(|key| explain::explain(analysis, key, setup.dialect())),
        upgrade: next.zip(comparison).map(|(next, comparison)| describe_upgrade(analysis, next, comparison, policy)),
        failing_key: analysis.failing_leaf().map(|leaf| analysis.merged.leaves[leaf].place().clone()),
        confirmation: analysis.confirmation,
        shows_defaults: analysis.shows_defaults,
        secrets: analysis.secrets.clone(),
        ..ReleaseReport::default()
    };
    if let Some(next) = next {
        report.secrets.absorb(&next.secrets);
    }
    add_findings(&mut report, analysis, policy);
    add_caveats(&mut report, shows_all, setup.watched);
    report.are_caveats_asked_for = wanted.caveats || setup.watched.is_some();
    add_render(&mut report, analysis, setup, policy);
    if let Some((error, hint)) = report.error.as_mut().zip(analysis.failure_hint.clone()) {
        error.place = hint.place;
        error.help = error.help.take().or(hint.help);
    }
    add_limit(&mut report, analysis, policy);
    report
}

fn add_findings(report: &mut ReleaseReport, analysis: &Analysis, policy: &Policy) {
    let fails = |assessment: &Assessment| {
        let is_finding = assessment.verdict.is_mistake() || !analysis.merged.leaves[assessment.leaf].is_default;
        policy.fail_on.contains(&assessment.verdict) && !assessment.conditional && is_finding
    };
    let mut listed = Vec::new();
    let mut repeats = Vec::new();
    let mut dead_defaults = 0;
    let mut summary = Summary::default();
    let lists_with_findings: FxHashSet<_> =
        report.values.iter().filter_map(|value| analysis.merged.leaves[value.assessment.leaf].list).collect();
    for ValueReport { assessment, is_default, suppressed, .. } in report.values.iter() {
        let is_mistake = assessment.verdict.is_mistake();
        let is_used = assessment.verdict == Verdict::Used;
        if *is_default && !analysis.shows_defaults {
            dead_defaults += usize::from(is_mistake && !suppressed);
            continue;
        }
        // A default that is switched off or overridden is how charts work, so it is not even counted.
        if *is_default && !is_mistake && !is_used && !is_beaten_in_its_file(analysis, assessment) {
            continue;
        }
        // A file that is given twice replaces itself, and its second reading has the verdicts.
        if is_beaten_by_itself(analysis, assessment) {
            continue;
        }
        // A list counts once, as the finding inside it.
        if is_used && lists_with_findings.contains(&assessment.leaf) {
            continue;
        }
        summary.add(assessment, *suppressed);
        if is_used || *suppressed {
            continue;
        }
        if assessment.is_default_value && !fails(assessment) {
            repeats.push(assessment);
        } else {
            listed.push(assessment);
        }
    }
    if repeats.len() > MOST_REPEATS_LISTED {
        let all = report.values.iter().filter(|value| value.assessment.is_default_value).count();
        let without_effect = repeats.iter().filter(|assessment| assessment.verdict.has_no_effect()).count();
        report.folded.push(format!(
            "{all} values only repeat the chart's defaults, and are not listed; {without_effect} of those have no effect."
        ));
    } else {
        listed.extend(repeats);
        listed.sort_by_key(|assessment| assessment.leaf);
    }
    if dead_defaults > 0 {
        report.folded.push(format!(
            "The chart's own values.yaml has {}; --defaults lists them.",
            count(dead_defaults, "ignored or mismatched value")
        ));
    }
    report.findings = findings(analysis, listed, fails);
    report.summary = summary;
}

/// Whether another line of the same file replaces a value with a different one, which its author can hardly have meant.
fn is_beaten_in_its_file(analysis: &Analysis, assessment: &Assessment) -> bool {
    let leaf = &analysis.merged.leaves[assessment.leaf];
    let winner = leaf.loss.as_ref().and_then(|loss| loss.winner.as_ref());
    winner.is_some_and(|winner| winner.is_in(&leaf.place().source))
        && analysis.merged.all_on.get(&leaf.path).is_some_and(|kept| kept.to_json() != leaf.value.to_json())
}

fn is_beaten_by_itself(analysis: &Analysis, assessment: &Assessment) -> bool {
    let leaf = &analysis.merged.leaves[assessment.leaf];
    let is_own_line = |winner: &Place| {
        let file = &winner.source;
        file.path().is_some() && file.name == leaf.place().source.name && winner.start() == leaf.place().start()
    };
    leaf.loss.as_ref().and_then(|loss| loss.winner.as_ref()).is_some_and(is_own_line)
}

/// Adds Helm's manifests or its error, and the notes on why this render may differ from what is deployed.
fn add_render(report: &mut ReleaseReport, analysis: &Analysis, setup: Setup<'_>, policy: &Policy) {
    let chart = &analysis.merged.root.chart;
    if let Some((name, version)) =
        analysis.release.installed.as_ref().filter(|(name, version)| *name != chart.name || *version != chart.version)
    {
        let message =
            format!("the release was installed from {name} {version}, but this is {} {}", chart.name, chart.version);
        report.notes.push(
            Error::new(message)
                .help("these verdicts hold for this chart, and may not for the installed one")
                .rule(notes::OTHER_VERSION),
        );
    }
    report.warnings.extend(other_version(analysis));
    report.warnings.extend(other_dependency_versions(chart, setup));
    for layer in &analysis.release.layers {
        if let Content::Unknown { place, what } = &layer.content {
            let note = Error::new(format!("cannot know {what}; a verdict that would rest on it is `unknown`"))
                .at(place)
                .rule(notes::UNKNOWN_VALUE);
            if !report.notes.contains(&note) {
                report.notes.push(note);
            }
        }
    }
    report.summary.unasked = match &analysis.render {
        None => Some("nothing was rendered"),
        Some(render) if !render.succeeded => Some("it failed"),
        Some(_) if !setup.confirms => Some("--no-confirm"),
        Some(_) => None,
    };
    report.helm_stderr =
        analysis.render.as_ref().map(|render| analysis.secrets.scrubbed(&render.warnings())).unwrap_or_default();
    match (&analysis.render, helm_error(analysis)) {
        (_, Some(error)) if analysis.lacks_values() => {
            report.notes.push(
                Error::new(format!("without the values that cannot be known, {}", error.message))
                    .rule(notes::UNKNOWN_VALUE),
            );
        }
        (Some(render), None) => {
            report.manifests = Some(render.stdout.clone());
        }
        (Some(render), error) => {
            // With --debug, Helm prints a render that is not valid YAML.
            report.manifests = Some(render.stdout.clone()).filter(|stdout| !stdout.is_empty());
            report.error = error;
        }
        (None, _) => {
            let Some((reason, place)) = analysis.expected_failure() else { return };
            let problem = Error::new(format!("Helm would probably fail here: {reason}")).at(&place);
            // A run that is meant to fail on findings must not pass a release that Helm would refuse.
            if policy.fail_on.is_empty() || analysis.lacks_values() || policy.mutes(&chart.name, FAILS_HELM.id) {
                report.notes.push(problem.rule(FAILS_HELM.id));
            } else {
                report.error = Some(problem.help("let Helm render it, or add --ignore-rule fails-helm to let it pass"));
            }
        }
    }
}

/// A run that is meant to fail on findings must not pass on values that a limit left unchecked.
fn add_limit(report: &mut ReleaseReport, analysis: &Analysis, policy: &Policy) {
    if analysis.trace.has_missed_readings() {
        report.notes.push(
            Error::new("the key is read too often, or too deep in calls, for --explain to list it all")
                .rule(notes::CUT_SHORT),
        );
    }
    let problem = match analysis.trace.limit() {
        Some(limit) => {
            report.is_cut_short = true;
            Error::new(format!("the trace was cut short: {}", limit.message)).at(&analysis.trace.place(limit.site))
        }
        None if analysis.assessments.iter().any(confirm::is_untested) => {
            Error::new("Helm disproved some verdicts, and the renders ran out before all were tested")
        }
        None => return,
    };
    let is_unchecked = |value: &ValueReport| {
        value.assessment.verdict == Verdict::Unknown
            && !value.suppressed
            && (!value.is_default || analysis.shows_defaults)
    };
    if !policy.fail_on.is_empty() && report.error.is_none() && report.values.iter().any(is_unchecked) {
        report.error =
            Some(problem.help("the `unknown` values were not checked; to let them pass, name them in --ignore"));
    } else {
        report.notes.push(problem.rule(notes::CUT_SHORT));
    }
}

/// A warning, if a chart that the user supplied is not of the version that the release asks for.
fn other_version(analysis: &Analysis) -> Option<Error> {
    let release = &analysis.release;
    let chart = &analysis.merged.root.chart;
    let asked = release.origin.as_ref()?;
    let version =
        asked.version.as_ref().filter(|range| values_why_base::version::fits(&chart.version, range) == Some(false))?;
    let message = format!(
        "the release asks for {} {version}, but the supplied chart is {} {}",
        asked.name, chart.name, chart.version
    );
    let warning = Error::new(message)
        .help("these verdicts hold for this chart, and may not for the other")
        .rule(notes::OTHER_VERSION);
    Some(release.declared.iter().fold(warning, Error::at))
}

/// A warning for each dependency that the user supplied in another version than the chart asks for.
fn other_dependency_versions(chart: &Chart, setup: Setup<'_>) -> Vec<Error> {
    let mut warnings = Vec::new();
    for dependency in &chart.dependencies {
        let is_supplied = setup.driver.fetcher.chart_overrides.named(&dependency.name).next().is_some();
        let mut copies = chart.subcharts.iter().filter(|subchart| subchart.name == dependency.name);
        if is_supplied
            && let Some(range) = dependency.version()
            && let Some(first) = copies.clone().next()
            && copies.all(|copy| values_why_base::version::fits(&copy.version, &range) == Some(false))
        {
            let message = format!("the chart asks for {} {range}, but {} is supplied", first.name, first.version);
            let warning = Error::new(message).help("these verdicts hold for this version, and may not for the other");
            warnings.push(warning.at(dependency.place_of("version")).rule(notes::OTHER_VERSION));
        }
    }
    warnings
}

pub(super) fn helm_error(analysis: &Analysis) -> Option<Error> {
    let render = analysis.render.as_ref().filter(|render| !render.succeeded)?;
    let error_message = render.error_message();
    let error = Error::new(format!("Helm failed: {}", analysis.secrets.scrubbed(&error_message)));
    let is_refused = |source: &&Arc<Source>| {
        source.bom.is_some_and(|bom| bom != encoding_rs::UTF_8) && error_message.contains(&format!("{}: ", source.name))
    };
    Some(match analysis.merged.leaves.iter().map(|leaf| &leaf.place().source).find(is_refused) {
        Some(source) => error.help(format!("{} is UTF-16, which this Helm cannot read: save it as UTF-8", source.name)),
        None => error,
    })
}
