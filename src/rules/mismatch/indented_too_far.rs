//! A key of the chart's own that stands inside the free-form map beside it.

use super::{Case, Mismatch};
use crate::verdict::Entry;

pub(super) const RULE: Mismatch = Mismatch { id: "indented-too-far", check };

fn check(case: &Case<'_>) -> Option<Entry> {
    let suggestion = case.judge.misplaced_in_free_form(case.leaf)?;
    let at = suggestion.path.shared_start(&case.leaf.path);
    let (map, own) = (case.leaf.path.prefix(at + 1), suggestion.path.prefix(at + 1));
    // A map that is spliced in beside the chart's own fields is another way to set them.
    let own_prints = case.judge.trace.paths().find(&suggestion.path).into_iter().flat_map(|node| case.prints.of(node));
    if own_prints.into_iter().any(|own| case.prints(0).any(|print| print.keys().eq(own.keys()))) {
        return None;
    }
    if case.prints(0).any(|print| print.slot().is_some_and(|slot| slot.is_field)) {
        return None;
    }
    let message =
        format!("indented too far: it is copied out as a member of {map}, while the chart's own {own} stays unset");
    Some(Entry { subject: at + 2, suggestion: Some(suggestion), help: None, ..case.entry(message, "") })
}
