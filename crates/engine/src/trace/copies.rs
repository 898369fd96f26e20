//! `deepCopy`, at the cost of what is read of the copy. Charts copy their whole context for each helper.
//!
//! A copy shares *frozen* maps with other copies. A frozen map is never changed: where a template takes one out
//! of its parent, it is *thawed*, which puts a shallow copy in its place.

use std::cell::RefCell;
use std::rc::Rc;

use super::budget::MAP_STEPS;
use super::machine::Machine;
use super::value::{Data, ListType, Map, Value};

impl Data {
    pub(super) fn is_frozen(&self) -> bool {
        match self {
            Self::Map(map) => map.borrow().is_frozen,
            Self::List(_, kind) => *kind == ListType::Frozen,
            _ => false,
        }
    }
}

impl Machine<'_> {
    pub(super) fn deep_copy(&mut self, value: &Value) -> Value {
        let data = match &value.data {
            Data::Map(map) => Value::from(self.with_frozen_members(map)).data,
            other => {
                let frozen = self.frozen(other);
                self.thawed(&frozen, &Map::default())
            }
        };
        Value { data, ..value.clone() }
    }

    fn with_frozen_members(&mut self, map: &RefCell<Map>) -> Map {
        if !self.pay(MAP_STEPS + 3 * map.borrow().entries.len_unrecorded()) {
            return Map::default();
        }
        let mut copy = map.borrow().copy();
        for entry in copy.entries.values_mut_unrecorded().filter(|entry| entry.is_container()) {
            entry.data = self.descend(|this| this.frozen(&entry.data)).unwrap_or(Data::Nil);
        }
        copy
    }

    fn frozen(&mut self, data: &Data) -> Data {
        match data {
            _ if data.is_frozen() => data.clone(),
            Data::Map(map) => {
                if let Some((_, snapshot)) =
                    map.borrow().snapshot.as_ref().filter(|(epoch, _)| *epoch == self.heap.epoch())
                {
                    return snapshot.clone();
                }
                let frozen = Value::from(Map { is_frozen: true, ..self.with_frozen_members(map) }).data;
                map.borrow_mut().snapshot = Some((self.heap.epoch(), frozen.clone()));
                frozen
            }
            Data::List(items, _) if self.pay(2 * items.len()) && items.iter().any(Value::is_container) => {
                let freeze = |item: &Value| {
                    let data = self.descend(|this| this.frozen(&item.data)).unwrap_or(Data::Nil);
                    Value { data, ..item.clone() }
                };
                Data::List(Rc::new(items.iter().map(freeze).collect()), ListType::Frozen)
            }
            _ => data.clone(),
        }
    }

    /// The parent's own copy of a frozen member. It inherits the parent's marks, since changing it changes the parent.
    fn thawed(&mut self, data: &Data, parent: &Map) -> Data {
        match data {
            Data::Map(map) if data.is_frozen() && self.pay(MAP_STEPS + 3 * map.borrow().entries.len_unrecorded()) => {
                let snapshot = parent.snapshot.as_ref().map(|(epoch, _)| (*epoch, data.clone()));
                let Map { pinned_at, is_shared, .. } = *parent;
                Value::from(Map { pinned_at, is_shared, snapshot, ..map.borrow().copy() }).data
            }
            Data::List(items, ListType::Frozen) if self.pay(2 * items.len()) => {
                let thaw = |item: &Value| Value { data: self.thawed(&item.data, parent), ..item.clone() };
                Value::list(items.iter().map(thaw).collect()).data
            }
            _ => data.clone(),
        }
    }

    /// Makes the member at `key` the map's own, before a template gets hold of it.
    pub(super) fn thaw(&mut self, map: &RefCell<Map>, key: &str) {
        let parent = map.borrow();
        let Some(member) = parent.entries.get(key).filter(|member| !parent.is_frozen && member.data.is_frozen()) else {
            return;
        };
        let thawed = self.thawed(&member.data, &parent);
        drop(parent);
        if let Some(member) = map.borrow_mut().entries.get_mut(key) {
            member.data = thawed;
        }
    }

    /// As [`Self::thaw`], for every member of a value that is a map.
    pub(super) fn thaw_members(&mut self, value: &Value) {
        let Some(map) = value.as_map() else { return };
        let mut frozen_keys = Vec::new();
        for (key, member) in map.borrow().entries.iter() {
            if member.data.is_frozen() {
                frozen_keys.push(key.clone());
            }
        }
        for key in frozen_keys {
            self.thaw(map, &key);
        }
    }
}
