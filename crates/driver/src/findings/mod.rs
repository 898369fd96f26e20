//! What a run found, as plain data for the formats to draw.

mod advice;
mod base;
mod build;
mod caveats;
mod changes;
mod condense;
mod finding;
mod group;
mod kept;
mod line_map;
mod replacements;
mod sharing;
mod summary;
mod why;

use std::path::PathBuf;

use values_why_analysis::ConfirmationStats;
use values_why_analysis::queries::explain::Explanation;
use values_why_analysis::secrets::Secrets;
use values_why_base::error::Error;
use values_why_base::source::Place;
use values_why_engine::release::Release;
use values_why_sources::Skipped;

pub use self::advice::nested_yaml;
pub use self::base::{Base, Baseline, Marks, State};
pub use self::build::{ReportOptions, describe};
pub use self::changes::{Change, ChangeKind, Changes, EditedValue, FoldedChange, Hazard};
pub use self::condense::{Missing, grouped};
pub use self::finding::{Finding, Level, Outcome, Upgrade, ValueReport, title};
pub use self::kept::{Inexact, RenderBaseline, Snapshot};
pub use self::line_map::{Condition, LineMap, LineOrigin, Off, PageLine, PageObject, Setting};
pub use self::replacements::ReplacementPlanner;
pub use self::sharing::{PassedOnKey, Sharing};
pub use self::summary::Summary;
pub use self::why::{Answer, Listed, Overlay, Way, Why};
use crate::tasks::fix::edits::Edit;

#[derive(Default)]
pub struct Report {
    pub releases: Vec<ReleaseReport>,
    /// What concerns no one release.
    pub notes: Vec<Error>,
    /// What `--fix` moved, or could not.
    pub fixes: Vec<Edit>,
    /// Errors that each stand for those of several releases.
    pub errors: Vec<Error>,
    pub skipped: Vec<Skipped>,
    /// What `--prune` deleted, or could not.
    pub pruned: Vec<Edit>,
    /// The files that a release which was not checked reads. Nothing may rewrite them.
    pub protected_files: Vec<PathBuf>,
    /// Whether a release could not even be read, so that nobody knows which files it names.
    pub has_unread: bool,
    pub base: Option<Baseline>,
}

/// One release.
#[derive(Default)]
pub struct ReleaseReport {
    pub name: String,
    pub namespace: Option<String>,
    pub chart: String,
    pub chart_version: Option<String>,
    /// Where a file declares the release.
    pub declared: Option<Place>,
    /// What tells it from other releases of its name.
    pub variant: Option<String>,
    /// The title of the release that renders it.
    pub parent: Option<String>,
    pub passed_on: Vec<PassedOnKey>,
    pub values: Vec<ValueReport>,
    /// How many values are left out of its findings, since another release uses their lines.
    pub shared: usize,
    /// Whether it had findings before those that it shares were moved to another release.
    pub has_findings: bool,
    /// One for each cause, worst first.
    pub findings: Vec<Finding>,
    /// The caveats that are shown, one for each cause.
    pub caveats: Vec<Finding>,
    /// Whether there are few enough values to say where each lands.
    pub shows_lands: bool,
    /// Sentences that each stand for findings which are not listed.
    pub folded: Vec<String>,
    pub summary: Summary,
    /// Whether a limit kept the trace from following all of the chart.
    pub is_cut_short: bool,
    /// Helm's own bytes.
    pub manifests: Option<Vec<u8>>,
    /// The manifests with the comments of `--blame`.
    pub blamed: Option<String>,
    /// What Helm said beside them.
    pub warnings: String,
    /// Why there are no manifests, or no verdicts at all.
    pub error: Option<Error>,
    /// Whether its error is shown together with another release's.
    pub is_error_told: bool,
    /// The charts that it needs and that cannot be had.
    pub missing: Vec<Missing>,
    /// Warnings, which say why its verdicts may not hold.
    pub cautions: Vec<Error>,
    pub notes: Vec<Error>,
    pub explanation: Option<Explanation>,
    pub why: Option<Why>,
    /// Made only for the page.
    pub line_map: Option<LineMap>,
    pub upgrade: Option<Upgrade>,
    pub base: Option<Base>,
    /// Since the base, up to the next chart, or through `--fix`.
    pub changes: Option<Changes>,
    /// Kept where its files may be rewritten.
    pub snapshot: Option<Snapshot>,
    pub confirmation: ConfirmationStats,
    /// Any text taken from the user's files must pass through this.
    pub secrets: Secrets,
    /// What an edit of its files is measured against. It is kept only while edits are tried.
    pub render_baseline: Option<RenderBaseline>,
}

impl Report {
    pub fn outcome(&self) -> Outcome {
        self.releases.iter().map(ReleaseReport::outcome).max().unwrap_or(Outcome::Passed)
    }

    /// The values of each release.
    pub fn values(&self) -> impl Iterator<Item = Vec<&ValueReport>> {
        self.releases.iter().map(|release| release.values.iter().collect())
    }
}

impl ReleaseReport {
    /// A release that could not be checked.
    pub fn broken(name: &str, error: Error) -> Self {
        Self { name: name.to_owned(), error: Some(error), ..Self::default() }
    }

    /// A release of which only the name and the place are known.
    pub fn unchecked(release: &Release) -> Self {
        let (name, namespace) = (release.name.clone(), release.namespace.clone());
        Self {
            name,
            namespace,
            chart: release.chart.name.clone(),
            declared: release.declared.clone(),
            ..Self::default()
        }
    }

    pub fn outcome(&self) -> Outcome {
        let upgrade_fails = self.upgrade.as_ref().is_some_and(|upgrade| upgrade.fails);
        if self.error.is_some() {
            Outcome::Error
        } else if upgrade_fails || self.findings.iter().any(|finding| finding.fails) {
            Outcome::Failed
        } else {
            Outcome::Passed
        }
    }

    /// The counts of the verdicts, and what they leave out.
    pub fn summary_line(&self) -> String {
        format!("{}{}", self.summary, if self.is_cut_short { " A limit cut the trace short." } else { "" })
    }

    /// Whether its values have verdicts.
    pub fn was_checked(&self) -> bool {
        self.chart_version.is_some()
    }

    /// Keeps it from failing the run, for this reason.
    pub fn excuse(&mut self, why: &Error) {
        self.findings.iter_mut().for_each(|it| it.fails = false);
        self.upgrade.iter_mut().for_each(|upgrade| upgrade.fails = false);
        self.missing.clear();
        self.notes.push(why.clone());
        self.notes.extend(self.error.take());
    }

    /// `namespace/name` or the name alone, and its variant.
    pub fn title(&self) -> String {
        let variant = self.variant.as_ref().map(|variant| format!(" ({variant})")).unwrap_or_default();
        title(self.namespace.as_deref(), &self.name) + &variant
    }
}
