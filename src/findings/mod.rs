//! What a run found, as the plain data of the library's interface.

mod summary;

pub use self::summary::Summary;
pub use crate::compat::{Extras, release_report};
use crate::confirm::Tally;
use crate::edit::Move;
use crate::error::Error;
use crate::explain::Explanation;
use crate::path::KeyPath;
pub use crate::plural::count;
use crate::source::Place;
use crate::upgrade::ChangedDefault;
use crate::verdict::{Entry, Related, Secrets, Verdict};

#[derive(Default)]
pub struct Report {
    pub releases: Vec<ReleaseReport>,
    /// What concerns no one release.
    pub notes: Vec<Error>,
    /// What `--fix` moved, or could not.
    pub fixes: Vec<Fix>,
}

#[derive(Default)]
pub struct ReleaseReport {
    pub name: String,
    pub namespace: Option<String>,
    pub chart: String,
    pub chart_version: Option<String>,
    /// Where a file declares the release.
    pub declared: Option<Place>,
    pub values: Vec<Value>,
    /// One for each cause, worst first.
    pub findings: Vec<Finding>,
    /// Sentences that each stand for findings which are not listed.
    pub folded: Vec<String>,
    pub summary: Summary,
    /// Helm's own bytes.
    pub manifests: Option<Vec<u8>>,
    /// The manifests with the comments of `--blame`.
    pub blamed: Option<String>,
    /// What Helm said beside them.
    pub warnings: String,
    /// Why there are no manifests, or no verdicts at all.
    pub error: Option<Error>,
    pub notes: Vec<Error>,
    pub explanation: Option<Explanation>,
    pub upgrade: Option<Upgrade>,
    pub tally: Tally,
    /// Any text taken from the user's files must pass through this.
    pub secrets: Secrets,
}

/// One leaf with its verdict.
#[derive(Clone)]
pub struct Value {
    pub path: KeyPath,
    /// The place of its key.
    pub place: Place,
    pub value_place: Place,
    pub entry: Entry,
    /// Whether it is in the chart's own `values.yaml`.
    pub is_default: bool,
    /// Whether it is inside a list, which has an entry of its own.
    pub in_list: bool,
    /// Whether an ignore rule covers it.
    pub suppressed: bool,
    /// Whether `--fix` may move it.
    pub is_editable: bool,
    /// The 1-based lines of the manifests that hold it, if they were asked for.
    pub lines: Option<Vec<usize>>,
    /// Its entry under the chart of `--upgrade-to`.
    pub after: Option<Entry>,
}

/// The values that share one cause.
#[derive(Clone)]
pub struct Finding {
    pub verdict: Verdict,
    /// The key at fault, or what the values' paths have in common.
    pub key: KeyPath,
    pub place: Place,
    /// Each value's path and key.
    pub members: Vec<(KeyPath, Place)>,
    pub message: String,
    pub help: Option<String>,
    /// What to write instead, in the user's own syntax, perhaps over several lines.
    pub write: Option<String>,
    pub related: Vec<Related>,
    pub conditional: bool,
    /// Whether it fails this run.
    pub fails: bool,
    /// The edits that mend it, if all are sure.
    pub moves: Vec<Move>,
}

#[derive(Clone)]
pub struct Upgrade {
    pub chart: String,
    pub chart_version: String,
    /// The values that work today, and would not.
    pub breaking: Vec<Finding>,
    /// The values that do nothing today, and would count.
    pub waking: Vec<(KeyPath, Place)>,
    pub changed_defaults: Vec<ChangedDefault>,
    /// Helm's error, if it cannot render the new chart with these values.
    pub error: Option<Error>,
    pub fails: bool,
}

#[derive(Clone)]
pub struct Fix {
    pub change: Move,
    /// Why it was left undone.
    pub refusal: Option<String>,
}

/// How a run ends, mildest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Passed = 0,
    Failed = 1,
    Error = 2,
}

impl Outcome {
    /// That of one release.
    pub(crate) fn of<'f>(
        error: Option<&Error>,
        findings: impl IntoIterator<Item = &'f Finding>,
        upgrade: Option<&Upgrade>,
    ) -> Self {
        let fails = findings.into_iter().any(|finding| finding.fails) || upgrade.is_some_and(|upgrade| upgrade.fails);
        match error {
            Some(_) => Self::Error,
            None if fails => Self::Failed,
            None => Self::Passed,
        }
    }
}

impl Report {
    pub fn outcome(&self) -> Outcome {
        self.releases.iter().map(ReleaseReport::outcome).max().unwrap_or(Outcome::Passed)
    }
}

impl ReleaseReport {
    /// A release that could not be analysed.
    pub fn broken(name: &str, error: Error) -> Self {
        Self { name: name.to_owned(), error: Some(error), ..Self::default() }
    }

    pub fn outcome(&self) -> Outcome {
        Outcome::of(self.error.as_ref(), &self.findings, self.upgrade.as_ref())
    }

    /// `namespace/name`, or the name alone.
    pub fn title(&self) -> String {
        title(self.namespace.as_deref(), &self.name)
    }
}

pub(crate) fn title(namespace: Option<&str>, name: &str) -> String {
    namespace.map_or_else(|| name.to_owned(), |namespace| format!("{namespace}/{name}"))
}

impl Finding {
    /// Such as `controller.service (2 values)`.
    pub fn title(&self) -> String {
        match self.members.len() {
            1 => self.members[0].0.to_string(),
            many if self.key.is_empty() => format!("{many} values"),
            many => format!("{} ({many} values)", self.key),
        }
    }
}
