//! What the rules add to the verdicts.

use rustc_hash::FxHashMap;

use super::{Answer, Remark, RuleId, rule_of_verdict};
use crate::analysis::Analysis;
use crate::error::Error;
use crate::merge::LeafId;
use crate::path::KeyPath;
use crate::verdict::{Entry, Related};

/// A fact about a `used` value. It guesses no intent, so it never fails a run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Caveat {
    pub message: String,
    pub help: Option<String>,
    pub because: Option<KeyPath>,
    pub suggestion: Option<KeyPath>,
    pub related: Vec<Related>,
    /// Whether text shows it however many values there are.
    pub is_loud: bool,
}

/// What is known of one leaf beside its [`Entry`].
#[derive(Clone, Debug, Default)]
pub(crate) struct Detail {
    /// The rule that made it a finding.
    pub rule: Option<RuleId>,
    pub caveats: Vec<(RuleId, Caveat)>,
    pub kubernetes: Option<Answer>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Details {
    leaves: FxHashMap<LeafId, Detail>,
    pub notes: Vec<(RuleId, Error)>,
    /// The place and the help to put beside Helm's error.
    pub failure: Option<Error>,
}

impl Details {
    /// That of an entry, with a rule for every finding.
    pub fn of(&self, entry: &Entry) -> Detail {
        let mut detail = self.leaves.get(&entry.leaf).cloned().unwrap_or_default();
        detail.rule = detail.rule.or_else(|| rule_of_verdict(entry));
        detail
    }

    pub fn of_mut(&mut self, leaf: LeafId) -> &mut Detail {
        self.leaves.entry(leaf).or_default()
    }

    pub fn record(&mut self, rule: RuleId, remark: Remark, analysis: &mut Analysis) {
        match remark {
            Remark::Flaw(flaw) => flaw.record(rule, analysis, self),
            Remark::Caveat(leaf, caveat) => self.of_mut(leaf).caveats.push((rule, caveat)),
            Remark::Note(note) => self.notes.push((rule, note)),
        }
    }
}
