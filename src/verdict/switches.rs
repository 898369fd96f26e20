//! A switch that is misspelled, or indented too far, and so lands in a map that it would itself let in.
//!
//! No template asks for such a key, and it is kept out only because the switch that was meant stays unset.

use super::suggest::is_typo;
use super::{Entry, Judge, Mistake, Suggestion, Verdict};
use crate::merge::{Leaf, LeafId};
use crate::path::KeyPath;

impl Judge<'_> {
    /// The way to `switch`, which keeps `leaf` out, if the leaf was meant to set it.
    pub(super) fn meant_switch(&self, leaf: &Leaf, switch: &KeyPath) -> Option<Suggestion> {
        let (path, at) = (&leaf.path, switch.shared_start(&leaf.path));
        if leaf.is_default || leaf.list.is_some() || leaf.is_unknown() {
            return None;
        }
        let (written, meant) = (path.get(at)?.name()?, switch.get(at)?.name()?);
        let mistake = if path[at + 1..] == switch[at..] {
            Mistake::ExtraParent
        } else if path[at + 1..] != switch[at + 1..] {
            return None;
        } else if written.eq_ignore_ascii_case(meant) {
            Mistake::Case
        } else if is_typo(written, meant) {
            Mistake::Typo
        } else {
            return None;
        };
        let is_stranger = !self.evidence.is_named(path) && self.merged.defaults.get(path).is_none();
        let current = self.merged.values.get(switch).map_or(false.into(), |value| value.to_json());
        let given = leaf.value.to_json();
        let would_turn = given != current && given.is_boolean() == current.is_boolean();
        if !is_stranger || !would_turn || self.merged.supplied.get(switch).is_some() {
            return None;
        }
        Some(Suggestion::new(switch.clone(), mistake))
    }

    pub(super) fn slip_of_switch(&self, id: LeafId, leaf: &Leaf, switch: Suggestion) -> Entry {
        let (subject, read_at) = (switch.wrong_keys(&leaf.path), self.cite_reading(&switch.path));
        let entry = Entry::new(id, leaf, Verdict::Ignored, switch.describe(&leaf.path, self.merged, leaf.syntax));
        Entry { subject, suggestion: Some(switch), ..entry }.see("the chart reads it here", read_at)
    }
}
