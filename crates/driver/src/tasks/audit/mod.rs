//! `--audit`: the search for a chart's defects, Helm's confirmation of them, and the coverage of the chart's tests.

mod confirm;
mod coverage;
mod interface;

use values_why_analysis::Analysis;
use values_why_analysis::audit::{self, Auditor, Branch, Exploration, Scenario};
use values_why_analysis::rules::registry::kubernetes::TEMPLATE_FAULT;
use values_why_analysis::rules::{RuleId, rendered_crds};
use values_why_base::error::{Error, Result};
use values_why_base::limits::AUDIT_SCENARIOS;
use values_why_base::notes::CUT_SHORT;
use values_why_base::plural::count;
use values_why_base::source::Place;
use values_why_engine::trace::FaultKind;

use self::confirm::Confirmer;
pub use self::interface::add_broken_keys;
use crate::crds::crds_of;
use crate::findings::{Audit, Defect, ReleaseReport};
use crate::pipeline::{AnalysedRelease, Pipeline};

/// Audits the chart of a release, from the release's values on.
pub fn add_to(report: &mut ReleaseReport, analysed: &AnalysedRelease, pipeline: Pipeline<'_>) -> Result<()> {
    let analysis = &analysed.analysis;
    let renderer = analysed.renderer.as_ref().filter(|_| pipeline.setup.confirms);
    let audit = explore(analysis, pipeline, |auditor, mut found| -> Result<Audit> {
        found.defects.retain(|defect| !pipeline.policy.mutes(&report.chart, defect.rule.id));
        report.notes.extend(notes_on_limits(&found));
        let mut defects: Vec<(audit::Defect, bool)> = found.defects.into_iter().map(|it| (it, false)).collect();
        let mut scenarios = found.scenarios;
        if let Some(renderer) = renderer {
            let confirmer = Confirmer { auditor, renderer };
            defects = confirmer.defects(defects.into_iter().map(|(defect, _)| defect).collect())?;
            let refusal;
            (scenarios, refusal) = confirmer.scenarios(scenarios)?;
            report.notes.extend(refusal.map(|error| {
                let error = analysis.secrets.scrubbed(&error);
                Error::new(format!("the scenarios leave out some values that Helm refuses: {error}"))
            }));
        }
        let defect = |(defect, confirmed): (audit::Defect, bool)| Defect {
            rule: defect.rule,
            values: defect.overrides.to_json(),
            message: defect.message,
            help: defect.help,
            place: defect.place,
            confirmed,
            fails: !pipeline.policy.fail_on.is_empty(),
        };
        Ok(Audit {
            defects: defects.into_iter().map(defect).collect(),
            old_defects: 0,
            scenarios: scenarios.iter().map(|scenario| Scenario::joined(&scenario.parts).to_json()).collect(),
            is_confirmed: renderer.is_some(),
            coverage: coverage::measure(analysis, found.branches, pipeline.setup, &mut report.notes),
            trials: found.trials,
            is_cut_short: found.is_cut_short,
            lists_branches: pipeline.wanted.branches,
        })
    })?;
    // The defects say what these notes say, and more exactly.
    report.notes.retain(|note| note.rule != Some(TEMPLATE_FAULT.id));
    let asks_for_values =
        analysis.trace.fault().is_some_and(|fault| matches!(fault.kind, FaultKind::Required | FaultKind::Refused));
    if asks_for_values && !audit.scenarios.is_empty() && analysis.merged.supplied.width() == 0 {
        let help = "the audit has supplied what the chart asks for";
        report.notes.extend(report.error.take().map(|error| error.help(help)));
    }
    if audit.is_cut_short && !pipeline.policy.fail_on.is_empty() {
        let error = Error::new("a limit cut the audit short, so the chart may have more defects");
        report.error.get_or_insert(error.help("audit its subcharts by themselves, or leave out --strict"));
    }
    report.audit = Some(audit);
    Ok(())
}

/// Takes out the defects that `old`, the same release at the base, has too.
pub fn keep_new_defects(report: &mut ReleaseReport, old: &Analysis, pipeline: Pipeline<'_>) {
    let Some(audit) = report.audit.as_mut().filter(|audit| !audit.defects.is_empty()) else { return };
    let mut old_defects = explore(old, pipeline, |_, found| found.defects);
    let before = audit.defects.len();
    audit.defects.retain(|new| {
        let is_same = |old: &audit::Defect| identity(old.rule, &old.place) == identity(new.rule, &new.place);
        old_defects.iter().position(is_same).map(|position| old_defects.swap_remove(position)).is_none()
    });
    audit.old_defects = before - audit.defects.len();
}

/// What a defect is known by while its line moves: its rule, its file's name and the text of the line.
fn identity(rule: RuleId, place: &Place) -> (RuleId, Option<&str>, &str) {
    let source = &place.source;
    (rule, source.name.rsplit('/').next(), source.text[source.line_range(place.line())].trim())
}

/// Runs the search, and hands its result to `finish` while more trials can still be made.
fn explore<T>(analysis: &Analysis, pipeline: Pipeline<'_>, finish: impl FnOnce(&Auditor<'_>, Exploration) -> T) -> T {
    let chart = &analysis.merged.root.chart;
    let rendered_crds = rendered_crds(&analysis.rendered);
    let own_crds = crds_of(chart);
    let crds: Vec<_> = std::iter::once(&rendered_crds).chain(pipeline.crds.with(&own_crds)).collect();
    let auditor = Auditor::new(analysis, pipeline.setup.dialect(), &crds);
    let branches = Branch::all_in(chart);
    let advance = (pipeline.setup.driver.show_progress)(branches.len(), "branches reached");
    let found = auditor.explore(&branches, &advance);
    finish(&auditor, found)
}

/// The APIs of custom resources that a branch waits for.
fn apis_asked(branch: &Branch) -> Vec<String> {
    let asked = branch.place.text().split("APIVersions.Has \"").skip(1).filter_map(|rest| rest.split('"').next());
    let is_custom =
        |api: &&str| api.split_once('/').is_some_and(|(group, _)| group.contains('.') && !api.contains("beta"));
    if branch.is_else { Vec::new() } else { asked.filter(is_custom).map(str::to_owned).collect() }
}

/// The notes on what the audit left out.
fn notes_on_limits(found: &Exploration) -> Vec<Error> {
    let mut notes = Vec::new();
    if found.is_cut_short {
        let unreached = found.branches.iter().filter(|(_, way)| way.is_err()).count();
        let message = match unreached {
            0 => "the audit stopped at its limit, before it had tried every switch".to_owned(),
            _ => format!("the audit stopped at its limit, with {unreached} of the branches not reached"),
        };
        notes.push(
            Error::new(message)
                .rule(CUT_SHORT)
                .help("--coverage lists them; values that switch a part off leave more for the rest"),
        );
    }
    let mut flags: Vec<String> =
        found.branches.iter().filter(|(_, way)| way.is_err()).flat_map(|(branch, _)| apis_asked(branch)).collect();
    flags.sort();
    flags.dedup();
    if !flags.is_empty() {
        let note = Error::new("the code that waits for an API of the cluster was not audited");
        notes.push(note.help(format!("add --api-versions {}", flags.join(","))));
    }
    if found.scenarios.is_empty() {
        let note = Error::new("the audit found no values with which the chart renders, so it could check little");
        notes.push(note.help("give such values with -f"));
    } else if found.left_out > 0 {
        let reason =
            if found.scenarios.len() == AUDIT_SCENARIOS { "there may be no more" } else { "the trials ran out" };
        let scenarios = count(found.scenarios.len(), "scenario");
        notes.push(Error::new(format!("the {scenarios} leave out {} of the branches, as {reason}", found.left_out)));
    }
    notes
}
