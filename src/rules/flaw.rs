//! A value that is found `mismatched` only once the objects are rendered, and how that changes its verdict.

use super::{Answer, Details, RuleId};
use crate::analysis::Analysis;
use crate::merge::{Leaf, LeafId};
use crate::verdict::{Entry, Verdict};

pub(crate) struct Flaw {
    pub entry: Entry,
    /// A list inside a list, which is no leaf so far. It gets the entry in place of the scalar that it holds.
    pub part: Option<Leaf>,
    pub kubernetes: Option<Answer>,
    /// If it is given, an earlier finding on the leaf stands, and gains these words.
    pub consequence: Option<String>,
}

impl Flaw {
    pub(super) fn new(entry: Entry) -> Self {
        Self { entry, part: None, kubernetes: None, consequence: None }
    }

    pub(super) fn is_sure(&self) -> bool {
        self.entry.suggestion.as_ref().is_some_and(|suggestion| suggestion.sure)
    }

    pub fn record(mut self, rule: RuleId, analysis: &mut Analysis, details: &mut Details) {
        let is_sure = self.is_sure();
        let position = |entries: &[Entry], leaf: LeafId| entries.binary_search_by_key(&leaf, |entry| entry.leaf);
        let listed = analysis.merged.leaves[self.entry.leaf].list.unwrap_or(self.entry.leaf);
        let Ok(listed) = position(&analysis.entries, listed).map(|at| &analysis.entries[at]) else { return };
        if !listed.verdict.has_effect() {
            return;
        }
        let mut entry =
            Entry { related: listed.related.clone(), is_default_value: listed.is_default_value, ..self.entry };
        if let Some(part) = self.part.take() {
            entry.leaf = analysis.merged.leaves.len();
            analysis.secrets.mask_like(entry.leaf, part.list);
            analysis.merged.landings.push(vec![part.path.clone()]);
            analysis.merged.leaves.push(part);
        }
        let detail = details.of_mut(entry.leaf);
        detail.caveats.clear();
        detail.kubernetes = detail.kubernetes.take().or(self.kubernetes);
        let stands = |earlier: &Entry| {
            let says_more = self.consequence.is_some() || earlier.suggestion.is_some();
            earlier.verdict == Verdict::Mismatched && says_more && !is_sure
        };
        match position(&analysis.entries, entry.leaf) {
            Ok(at) if stands(&analysis.entries[at]) => {
                analysis.entries[at].message.extend(self.consequence.iter().map(|words| format!("; {words}")));
                return;
            }
            Ok(at) => analysis.entries[at] = entry,
            Err(at) => analysis.entries.insert(at, entry),
        }
        detail.rule = Some(rule);
    }
}
