//! What a report says of each value, and of the values that share a cause.

use serde::Serialize;

use values_why_analysis::manifest::Field;
use values_why_analysis::verdict::{Assessment, Related, RuleId, Verdict};
use values_why_base::edit::Change;
use values_why_base::path::KeyPath;
use values_why_base::source::Place;

use super::{Distance, Effects, Marks};

/// One leaf with its verdict.
#[derive(Clone)]
pub struct ValueReport {
    pub path: KeyPath,
    /// The place of its key.
    pub place: Place,
    pub value_place: Place,
    pub assessment: Assessment,
    /// Whether it is in the chart's own `values.yaml`.
    pub is_default: bool,
    /// Whether it is inside a list, which has an assessment of its own.
    pub in_list: bool,
    /// Whether an ignore rule covers it.
    pub suppressed: bool,
    /// Whether `--fix` may move it.
    pub is_editable: bool,
    /// The 1-based lines of the manifests that hold it, if they were asked for.
    pub lines: Option<Vec<usize>>,
    /// Its assessment under the chart of `--upgrade-to`.
    pub after: Option<Assessment>,
    /// The fields that it fills, if they were asked for.
    pub lands: Vec<Field>,
    /// What it did, if that was asked for and can be known.
    pub effects: Option<Effects>,
    /// Whether it has no effect here, and its line counts in another release or may.
    pub used_elsewhere: bool,
    /// Whether another release comes nearer to using its line, and so has the line's finding.
    pub explained_elsewhere: bool,
    /// `None` if it has an effect, or may have.
    pub distance: Option<Distance>,
    /// For an ignored value of a declared release, how many keys at the start of its path the templates name.
    pub named_keys: usize,
    pub marks: Marks,
}

/// The values that share one cause. A caveat is one too, whose verdict is `used`.
#[derive(Clone)]
pub struct Finding {
    pub verdict: Verdict,
    pub rule: RuleId,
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
    /// The edits that fix it, if all are sure.
    pub moves: Vec<Change>,
    /// The best edits that have been tried for it, sure or not.
    pub best_edits: Vec<Change>,
}

/// How a run ends, mildest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Passed = 0,
    Failed = 1,
    Error = 2,
}

pub fn title(namespace: Option<&str>, name: &str) -> String {
    namespace.map_or_else(|| name.to_owned(), |namespace| format!("{namespace}/{name}"))
}

/// How serious a finding, an error or a note is, worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
    Note,
}

impl Level {
    /// The level of a finding that does not fail the run.
    pub fn of(verdict: Verdict) -> Self {
        if verdict.is_mistake() { Self::Warning } else { Self::Note }
    }
}

impl Finding {
    pub fn level(&self) -> Level {
        if self.fails { Level::Error } else { Level::of(self.verdict) }
    }

    /// Such as `controller.service (2 values)`.
    pub fn title(&self) -> String {
        match self.members.len() {
            1 => self.members[0].0.to_string(),
            many if self.key.is_empty() => format!("{many} values"),
            many => format!("{} ({many} values)", self.key),
        }
    }
}
