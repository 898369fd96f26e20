//! Keys that a switch keeps out only because they are misspelt or misplaced. They are `ignored`, not `inactive`.

use values_why_base::path::KeyPath;
use values_why_engine::merge::{Leaf, LeafId};

use super::{Assessment, Judge, Verdict};
use crate::suggest::{Mistake, Suggestion, is_typo};

impl Judge<'_> {
    /// The assessment of a leaf that `switch` keeps out, if a mistake in the leaf's own path is to blame for that.
    pub(super) fn typo_behind_switch(&self, id: LeafId, leaf: &Leaf, switch: &KeyPath) -> Option<Assessment> {
        if leaf.is_default || leaf.list.is_some() || leaf.is_unknown() || self.merged.supplied.get(switch).is_some() {
            return None;
        }
        let meant = self.meant_switch(leaf, switch).or_else(|| self.meant_member(leaf, switch))?;
        let subject = meant.wrong_keys(&leaf.path);
        let read_at = self.cite_reading(&meant.path);
        let assessment =
            Assessment::new(id, leaf, Verdict::Ignored, meant.describe(&leaf.path, self.merged, leaf.syntax));
        Some(Assessment { subject, suggestion: Some(meant), ..assessment }.see("the chart reads it here", read_at))
    }

    /// For the switch itself, misspelled or indented too far into a map that it would let in.
    fn meant_switch(&self, leaf: &Leaf, switch: &KeyPath) -> Option<Suggestion> {
        let path = &leaf.path;
        let at = switch.shared_start(&leaf.path);
        let written = path.get(at)?.name()?;
        let meant = switch.get(at)?.name()?;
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
        let is_unknown_key = !self.evidence.is_named(path) && self.merged.defaults.get(path).is_none();
        let current = self.merged.values.get(switch).map_or(false.into(), |value| value.to_json());
        let given = leaf.value.to_json();
        let would_flip = given != current && given.is_boolean() == current.is_boolean();
        if !is_unknown_key || !would_flip {
            return None;
        }
        Some(Suggestion::new(switch.clone(), mistake))
    }

    /// For a key under a member's name in the wrong case, which makes a new member that nothing switches on.
    fn meant_member(&self, leaf: &Leaf, switch: &KeyPath) -> Option<Suggestion> {
        let path = &leaf.path;
        let shared = switch.shared_start(&leaf.path);
        if shared == 0 || shared >= path.len() {
            return None;
        }
        let at = shared - 1;
        if self.evidence.is_named(&path[..shared]) || self.merged.defaults.get(&path[..shared]).is_some() {
            return None;
        }
        let written = path[at].name()?;
        let map = self.merged.values.get(&path[..at])?;
        let members = map.table()?.borrow();
        let member = members.keys().find(|name| ***name != *written && name.eq_ignore_ascii_case(written))?;
        let meant = path.prefix(at).child(&**member).join(&path[shared..]);
        if self.merged.supplied.get(&meant).is_some() {
            return None;
        }
        Some(Suggestion::new(meant, Mistake::Case))
    }
}
