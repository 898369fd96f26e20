//! A near miss that lands only in a record of all the values. Any other key there may be meant for its reader.

use super::{Case, Mismatch};
use crate::path::{Key, KeyPath};
use crate::verdict::{Entry, Mistake};

pub(super) const RULE: Mismatch = Mismatch { id: "only-in-record", check };

fn check(case: &Case<'_>) -> Option<Entry> {
    let (judge, leaf) = (case.judge, case.leaf);
    if leaf.is_default || leaf.list.is_some() || !case.is_only_recorded() || judge.evidence.is_named(&leaf.path) {
        return None;
    }
    let suggestion = judge.suggest(&leaf.path, Some(leaf)).into_iter().next()?;
    let wrong = leaf.path.get(..=suggestion.path.shared_start(&leaf.path))?;
    let is_slip = suggestion.mistake <= Mistake::Typo && suggestion.is_close();
    if !is_slip || !judge.evidence.is_named(&suggestion.path) || is_offered(case, wrong) {
        return None;
    }
    let message = format!(
        "no template reads this key: it only lands in a record of all the values, while the chart reads {}",
        suggestion.path
    );
    Some(Entry { subject: wrong.len(), suggestion: Some(suggestion), help: None, ..case.entry(message, "") })
}

/// Whether the defaults have these keys, under whatever parent: some charts keep theirs apart and merge them in.
fn is_offered(case: &Case<'_>, keys: &[Key]) -> bool {
    let mut is_offered = false;
    case.judge.merged.defaults.walk(&mut |path: &KeyPath, _| is_offered |= path.ends_with(keys));
    is_offered
}
