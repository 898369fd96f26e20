//! Notices where one template changes what a later one can see, as `set .Values "a" 1` does.

use std::cell::RefCell;

use super::machine::Machine;
use super::value::{Data, Map, Value};

impl Machine<'_> {
    /// Marks every map in a value as one that later templates can reach.
    pub(super) fn share(&mut self, value: &Value) {
        match &value.data {
            // A frozen map never changes. Its thawed copy inherits the mark from its parent.
            data if data.is_frozen() => {}
            Data::List(items, _) => self.share_members(items.iter()),
            Data::Map(map) if !map.borrow().is_shared => {
                map.borrow_mut().is_shared = true;
                self.share_members(map.borrow().entries.iter_unrecorded().map(|(_, member)| member));
            }
            _ => {}
        }
    }

    fn share_members<'v>(&mut self, members: impl Iterator<Item = &'v Value>) {
        for member in members.filter(|member| member.is_container()) {
            self.descend(|this| this.share(member));
        }
    }

    /// Call this before `key` is set to `new`, or removed.
    pub(super) fn notice_shared_change(&mut self, map: &RefCell<Map>, key: &str, new: Option<&Value>) {
        if !map.borrow().is_shared {
            return;
        }
        // `merge` writes the winner back even where it was there already.
        let stays_the_same = match (map.borrow().entries.get(key), new) {
            (Some(old), Some(new)) => old.data.is_identical(&new.data),
            (old, new) => old.is_none() && new.is_none(),
        };
        self.has_changed_shared_map |= !stays_the_same;
        if let Some(new) = new {
            self.share(new);
        }
    }
}
