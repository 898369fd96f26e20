//! The library's first entry points, as calls to the pipeline. Each is exported from the module that it belongs to.

use std::io::{self, Write};

use crate::analysis::{Analysis, Job, Setup};
use crate::check::verdicts;
use crate::dialect::Dialect;
use crate::error::Result;
use crate::examine::{Subject, examine};
use crate::findings::{Finding, ReleaseReport, Report, Value};
use crate::outcome::{Checked, Diagnostic, Judged, Run, Wanted, describe};
use crate::policy::Policy;
use crate::release::Assignment;
use crate::rendered::Rendered;
use crate::report::{self, Format, Layout};
use crate::rules::Details;
use crate::variant::Variant;
use crate::verdict::{Entry, Judge};

/// Checks one release: Helm renders it while the trace runs, and then referees the verdicts.
pub fn analyse(job: &Job, setup: Setup<'_>) -> Result<Analysis> {
    Ok(examine(job, setup)?.check.analysis)
}

impl Analysis {
    /// The same release with more values, by the trace alone.
    pub fn what_if(&self, assignments: Vec<Assignment>, dialect: &Dialect) -> Result<Self> {
        Ok(Variant::of(self).assign(assignments).check(dialect)?.analysis)
    }
}

impl Judge<'_> {
    /// An entry for each leaf, and for each finding inside a list, in the order in which they were written.
    pub fn entries(&mut self) -> Vec<Entry> {
        verdicts(self).0
    }
}

/// What was asked for beside the verdicts.
#[derive(Clone, Copy, Default)]
pub struct Extras<'a> {
    /// Which lines of the manifests hold each value.
    pub lines: bool,
    /// The manifests with those lines commented.
    pub blame: bool,
    /// The same release with the next chart.
    pub next: Option<&'a Analysis>,
}

pub fn release_report(analysis: &Analysis, setup: Setup<'_>, policy: &Policy, extras: Extras<'_>) -> ReleaseReport {
    let objects = |analysis: &Analysis| {
        let own = Rendered::from_trace(&analysis.trace);
        match analysis.manifests() {
            Some(manifests) => own.following_helm(&analysis.trace, &String::from_utf8_lossy(manifests)),
            None => own,
        }
    };
    let (details, rendered, next) = (&Details::default(), &objects(analysis), extras.next.map(|it| (it, objects(it))));
    let next = next.as_ref().map(|(analysis, rendered)| Subject { analysis, details, rendered });
    let wanted = Wanted { lines: extras.lines, blame: extras.blame, ..Wanted::default() };
    let checked = describe(Subject { analysis, details, rendered }, next, setup, policy, wanted);
    ReleaseReport {
        values: checked.values.into_iter().map(|judged| judged.value).collect(),
        findings: checked.findings.into_iter().map(|diagnostic| diagnostic.finding).collect(),
        name: checked.name,
        namespace: checked.namespace,
        chart: checked.chart,
        chart_version: checked.chart_version,
        declared: checked.declared,
        folded: checked.folded,
        summary: checked.summary,
        manifests: checked.manifests,
        blamed: checked.blamed,
        warnings: checked.warnings,
        error: checked.error,
        notes: checked.notes,
        explanation: checked.explanation,
        upgrade: checked.upgrade,
        tally: checked.tally,
        secrets: checked.secrets,
    }
}

pub fn write(out: &mut dyn Write, report: &Report, format: Format, layout: Layout) -> io::Result<()> {
    report::draw(out, &run_of(report), format, layout)
}

/// The last line of the report, and with `--upgrade-to` the one after it.
pub fn summary_line(report: &Report) -> String {
    report::summary(&run_of(report))
}

fn run_of(report: &Report) -> Run {
    Run {
        releases: report.releases.iter().map(checked).collect(),
        notes: report.notes.clone(),
        fixes: report.fixes.clone(),
        ..Run::default()
    }
}

/// A released report names no rules, so a finding's follows from its verdict.
fn checked(release: &ReleaseReport) -> Checked {
    let judged = |value: &Value| Judged {
        value: value.clone(),
        detail: Default::default(),
        lands: Vec::new(),
        used_elsewhere: false,
        marks: Default::default(),
    };
    let diagnostic = |finding: &Finding| {
        let value = release.values.iter().find(|value| value.entry.verdict == finding.verdict);
        let rule = value.and_then(|value| crate::rules::rule_of_verdict(&value.entry));
        Diagnostic { finding: finding.clone(), rule: rule.unwrap_or(crate::rules::registry::verdicts::UNFOLLOWED) }
    };
    Checked {
        values: release.values.iter().map(judged).collect(),
        findings: release.findings.iter().map(diagnostic).collect(),
        name: release.name.clone(),
        namespace: release.namespace.clone(),
        chart: release.chart.clone(),
        chart_version: release.chart_version.clone(),
        declared: release.declared.clone(),
        folded: release.folded.clone(),
        summary: release.summary.clone(),
        manifests: release.manifests.clone(),
        blamed: release.blamed.clone(),
        warnings: release.warnings.clone(),
        error: release.error.clone(),
        notes: release.notes.clone(),
        explanation: release.explanation.clone(),
        upgrade: release.upgrade.clone(),
        tally: release.tally,
        secrets: release.secrets.clone(),
        ..Checked::default()
    }
}
