//! What is known of the maps that templates share, and the changes that have been made to them.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use rustc_hash::FxHashMap;

use values_why_base::source::Str;

use super::ledger::FlowId;
use super::value::{Data, Map, Value};

/// A change to a map that untaken code made, and that must be taken back.
pub(super) struct Change {
    pub map: Rc<RefCell<Map>>,
    pub key: Str,
    pub old: Option<Value>,
}

#[derive(Default)]
pub(super) struct Heap {
    untaken_changes: Vec<Change>,
    /// The maps that running code has changed.
    live_changes: Vec<Weak<RefCell<Map>>>,
    /// The flow of what is inside each map and list, by address, since the last change to any map.
    insides: FxHashMap<usize, (Data, FlowId)>,
    epoch: u64,
}

impl Heap {
    pub(super) fn inside(&self, address: usize) -> Option<FlowId> {
        self.insides.get(&address).map(|(_, flow)| *flow)
    }

    /// It holds on to `data`, so that nothing else gets its address.
    pub(super) fn remember_inside(&mut self, address: usize, data: Data, flow: FlowId) {
        self.insides.insert(address, (data, flow));
    }

    pub(super) fn forget_insides(&mut self) {
        if !self.insides.is_empty() {
            self.insides = FxHashMap::default();
        }
    }

    /// Counts the changes that have outdated the maps' snapshots.
    pub(super) fn epoch(&self) -> u64 {
        self.epoch
    }

    /// Forgets what was worked out from a map that is about to change.
    pub(super) fn outdate(&mut self, map: &RefCell<Map>) {
        self.forget_insides();
        if map.borrow_mut().snapshot.take().is_some_and(|(epoch, _)| epoch == self.epoch) {
            self.epoch += 1;
        }
    }

    pub(super) fn log_live_change(&mut self, map: &Rc<RefCell<Map>>) {
        self.live_changes.push(Rc::downgrade(map));
    }

    pub(super) fn live_changes(&self) -> usize {
        self.live_changes.len()
    }

    /// Whether any change by running code, after the first `count`, is to a map that still exists.
    pub(super) fn has_lasting_change_after(&self, count: usize) -> bool {
        self.live_changes[count..].iter().any(|map| map.strong_count() > 0)
    }

    pub(super) fn log_untaken_change(&mut self, change: Change) {
        self.untaken_changes.push(change);
    }

    pub(super) fn untaken_changes(&self) -> usize {
        self.untaken_changes.len()
    }

    /// Takes back the changes by untaken code after the first `count`. Gives each with the value that it had set.
    pub(super) fn undo_after(&mut self, count: usize) -> Vec<Change> {
        let mut undone = Vec::new();
        while self.untaken_changes.len() > count
            && let Some(Change { map, key, old }) = self.untaken_changes.pop()
        {
            // A map that nothing else holds was made by the untaken code itself.
            if Rc::strong_count(&map) > 1 {
                self.outdate(&map);
                let would_be = map.borrow_mut().put(key.clone(), old);
                undone.push(Change { map, key, old: would_be });
            }
        }
        undone
    }
}
