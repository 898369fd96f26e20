//! A key that no template reads, and that only changes a checksum of the map around it.

use super::{Case, Mismatch};
use crate::trace::Uses;
use crate::verdict::Entry;

pub(super) const RULE: Mismatch = Mismatch { id: "only-in-checksum", check };

fn check(case: &Case<'_>) -> Option<Entry> {
    let evidence = &case.judge.evidence;
    if case.uses != Uses::HASHED || !evidence.is_stranger_in_checksum(case.id) {
        return None;
    }
    let suggestion = case.judge.suggest(&case.leaf.path, Some(case.leaf)).into_iter().next();
    let entry = case.entry(
        "no template reads this key: it only changes a checksum of the map around it",
        evidence.describe_level(&case.leaf.path, case.leaf.path.len() - 1),
    );
    Some(Entry { help: entry.help.clone().filter(|_| suggestion.is_none()), suggestion, ..entry })
}
