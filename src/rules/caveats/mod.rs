//! Facts about values that are used, and may still not do what was wanted.

pub(super) mod merged_with_defaults;

use super::Scene;
use crate::merge::Leaf;
use crate::verdict::{Entry, Verdict};

/// Names in one sentence.
const MOST_NAMED: usize = 4;

impl Scene<'_> {
    /// The user's own leaves that are `used`, in the order in which they were written.
    fn used(&self) -> impl Iterator<Item = (&Entry, &Leaf)> {
        let used = self.entries.iter().filter(|entry| entry.verdict == Verdict::Used);
        used.map(|entry| (entry, &self.judge.merged.leaves[entry.leaf])).filter(|(_, leaf)| !leaf.is_default)
    }
}

/// Such as `a, b, c, d and 2 more`.
fn listed(names: &[String]) -> String {
    let shown = names[..names.len().min(MOST_NAMED)].join(", ");
    if names.len() > MOST_NAMED { format!("{shown} and {} more", names.len() - MOST_NAMED) } else { shown }
}
