//! What a run found, as plain data for the formats to draw.

mod advice;
mod audit;
mod base;
mod build;
mod caveats;
mod changes;
mod condense;
mod effects;
mod finding;
mod group;
mod line_map;
mod lines;
mod notes;
mod one_per_line;
mod passed_on;
mod replacements;
mod routine;
mod sharing;
mod snapshot;
mod spelling;
mod summary;
mod totals;
mod unread_keys;
mod upgrade;
mod why;

use std::path::PathBuf;

use values_why_analysis::ConfirmationStats;
use values_why_analysis::audit::interface::Interface;
use values_why_analysis::queries::explain::Explanation;
use values_why_analysis::secrets::Secrets;
use values_why_base::error::Error;
use values_why_base::notes::{MISSING_CHART, OFF_BY_DEFAULT};
use values_why_base::source::Place;
use values_why_engine::release::Release;
use values_why_sources::Skipped;

pub use self::advice::nested_yaml;
pub use self::audit::{Audit, BranchCoverage, Coverage, Defect};
pub use self::base::{Base, Baseline, Marks, State};
pub use self::build::{ReportOptions, describe};
pub use self::caveats::WantedEffects;
pub use self::changes::{Change, ChangeKind, Changes, EditedValue, FoldedChange, Hazard};
pub use self::condense::{Missing, grouped};
pub use self::effects::{Effects, StillNamed};
pub use self::finding::{Finding, Level, Outcome, ValueReport, title};
pub use self::line_map::{
    AddedLines, Condition, Flip, LineMap, LineOrigin, PageLine, PageObject, Setting, SwitchedOffObject,
};
pub use self::replacements::ReplacementPlanner;
pub(crate) use self::replacements::differences;
pub use self::routine::Unlisted;
pub use self::sharing::{Distance, PassedOnKey, Sharing};
pub use self::snapshot::{Inexact, RenderBaseline, Snapshot};
pub use self::spelling::{cut_to_difference, spelled};
pub use self::summary::Summary;
pub use self::totals::Totals;
pub use self::upgrade::{Leftover, MigrationStep, Upgrade};
pub use self::why::{Answer, Block, Listed, Overlay, Way, Why, block_yaml};
use crate::tasks::fix::edits::Edit;

#[derive(Default)]
pub struct Report {
    pub releases: Vec<ReleaseReport>,
    /// The notes that are about the whole run.
    pub notes: Vec<Error>,
    pub warnings: Vec<Error>,
    pub unlisted: Unlisted,
    /// How many files were passed over. It is counted before their notes are silenced.
    pub files_passed_over: usize,
    /// What `--fix` moved, or could not.
    pub fixes: Vec<Edit>,
    /// What a migration to another chart leaves for a person.
    pub left: Vec<Leftover>,
    /// Errors that several releases share, each reported once.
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
    /// What distinguishes this release from others of the same name, such as its environment.
    pub variant: Option<String>,
    /// The title of the release whose manifests declare this one.
    pub parent: Option<String>,
    pub passed_on: Vec<PassedOnKey>,
    pub values: Vec<ValueReport>,
    /// Whether the release had findings before `condense` moved the shared ones to another release.
    pub has_findings: bool,
    /// One for each cause, worst first.
    pub findings: Vec<Finding>,
    /// The caveats that are shown, one for each cause.
    pub caveats: Vec<Finding>,
    /// Whether a flag asked for those caveats, which are otherwise shown only for a release with few values.
    pub are_caveats_asked_for: bool,
    /// Whether the text says what each value did, or else where it lands.
    pub shows_effects: bool,
    /// Whether the findings in the chart's own `values.yaml` are listed.
    pub shows_defaults: bool,
    /// Sentences that count the findings which are not listed.
    pub folded: Vec<String>,
    pub summary: Summary,
    /// Whether a limit kept the trace from following all of the chart.
    pub is_cut_short: bool,
    /// The manifests exactly as Helm printed them.
    pub manifests: Option<Vec<u8>>,
    /// The manifests with the comments of `--blame`.
    pub blamed: Option<String>,
    /// The warnings that Helm printed while it rendered.
    pub helm_stderr: String,
    /// Why there are no manifests, or no verdicts at all.
    pub error: Option<Error>,
    /// The key of the supplied value on which the trace fails.
    pub failing_key: Option<Place>,
    /// Whether `error` is reported together with another release's, so that formats leave it out here.
    pub is_error_shared: bool,
    /// The charts that the release needs and that are not available.
    pub missing: Vec<Missing>,
    /// Whether the settings accept that those charts are missing.
    pub is_absence_accepted: bool,
    /// Warnings, which say why its verdicts may not hold.
    pub warnings: Vec<Error>,
    pub notes: Vec<Error>,
    pub explanation: Option<Explanation>,
    pub why: Option<Why>,
    pub audit: Option<Audit>,
    /// The keys that the chart has taken away since `--base`.
    pub interface: Option<Interface>,
    /// Made only for the HTML report, since it costs another trace, and a trial for each switch.
    pub line_map: Option<LineMap>,
    pub upgrade: Option<Upgrade>,
    pub base: Option<Base>,
    /// How the manifests change: since `--base`, with `--upgrade-to`, or through `--fix`.
    pub changes: Option<Changes>,
    /// The release before any edit, kept only when the run may rewrite its files.
    pub snapshot: Option<Snapshot>,
    pub confirmation: ConfirmationStats,
    /// Any text taken from the user's files must pass through this.
    pub secrets: Secrets,
    /// What an edit of its files is measured against. It is snapshot only while edits are tried.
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
        let name = release.name.clone();
        let namespace = release.namespace.clone();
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
        } else if upgrade_fails
            || self.defects().any(|defect| defect.fails)
            || self.findings.iter().any(|finding| finding.fails)
        {
            Outcome::Failed
        } else {
            Outcome::Passed
        }
    }

    pub fn defects(&self) -> impl Iterator<Item = &Defect> {
        self.audit.iter().flat_map(|audit| &audit.defects)
    }

    /// The counts of the verdicts, and what they leave out.
    pub fn summary_line(&self) -> String {
        format!("{}{}", self.summary, if self.is_cut_short { " A limit cut the trace short." } else { "" })
    }

    /// Whether its values have verdicts.
    pub fn was_checked(&self) -> bool {
        self.chart_version.is_some()
    }

    /// Keeps the release from failing the run. Its error becomes a note, after the note `why`.
    pub(crate) fn excuse(&mut self, why: &Error) {
        for finding in &mut self.findings {
            finding.fails = false;
        }
        if let Some(upgrade) = &mut self.upgrade {
            upgrade.fails = false;
        }
        for defect in self.audit.iter_mut().flat_map(|audit| &mut audit.defects) {
            defect.fails = false;
        }
        self.notes.push(why.clone().rule(OFF_BY_DEFAULT));
        let rule = if self.missing.is_empty() { OFF_BY_DEFAULT } else { MISSING_CHART };
        self.notes.extend(self.error.take().map(|error| error.rule(rule)));
    }

    /// `namespace/name` or the name alone, and its variant.
    pub fn title(&self) -> String {
        let variant = self.variant.as_ref().map(|variant| format!(" ({variant})")).unwrap_or_default();
        title(self.namespace.as_deref(), &self.name) + &variant
    }
}
