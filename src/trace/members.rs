//! Takes a member out of a map or list, and out of each of its rivals.

use super::budget::BYTES_PER_STEP;
use super::ledger::{Cause, LIVE, NO_FLOW, Taint};
use super::machine::Machine;
use super::paths::{NO_PATH, PathId, ROOT};
use super::value::{Data, Value};

/// A step into a map or list.
#[derive(Clone, Copy)]
pub enum Step<'k> {
    Name(&'k str),
    Index(usize),
    Any,
}

impl Machine<'_> {
    fn step_path(&mut self, parent: PathId, step: Step<'_>) -> PathId {
        let path = match step {
            Step::Name(name) if name.len() > 8 * BYTES_PER_STEP && !self.afford(name.len()) => NO_PATH,
            Step::Name(name) => self.ledger.paths.named(parent, name),
            Step::Index(index) if index < self.ledger.paths[parent].items.len() => {
                self.ledger.paths.item(parent, index)
            }
            Step::Index(_) | Step::Any => self.ledger.paths.any(parent),
        };
        self.look(path);
        path
    }

    /// A member of a map or list, or the hole where it would be.
    pub fn member(&mut self, value: &Value, step: Step<'_>) -> Value {
        let (found, has_merged) = match (&value.data, step) {
            (Data::Map(map), Step::Name(name)) => {
                let map = map.borrow();
                let ghost = || map.ghosts.get(name).map(|ghost| (ghost.clone(), false));
                (map.entries.get(name).map(|entry| (entry.clone(), true)).or_else(ghost), !map.merged.is_empty())
            }
            (Data::Map(map), _) => (None, !map.borrow().merged.is_empty()),
            (Data::List(items, _), Step::Index(index)) => (items.get(index).map(|item| (item.clone(), true)), false),
            _ => (None, false),
        };
        let mut member = match found {
            Some((member, true)) if value.path == NO_PATH => member,
            Some((member, true)) if self.ledger.paths[member.path].parent == value.path => {
                self.look(member.path);
                member
            }
            Some((member, true)) => {
                self.step_path(value.path, step);
                member
            }
            Some((ghost, false)) if value.path == NO_PATH => ghost,
            Some((ghost, false)) => Value { path: self.step_path(value.path, step), ..ghost },
            None => Value::hole(self.step_path(value.path, step)),
        };
        if value.flow != NO_FLOW {
            let flow = self.ledger.derived(value.flow);
            self.add_flow(&mut member.flow, flow);
        }
        if value.rivals.is_some() || has_merged {
            self.add_rival_members(&mut member, value, step);
        }
        member
    }

    fn add_rival_members(&mut self, member: &mut Value, parent: &Value, step: Step<'_>) {
        for rival in self.all_rivals(parent, true) {
            let Some(theirs) = self.descend(|this| this.member(&rival.value, step)) else { return };
            self.add_rival(member, &theirs, rival.guard);
            if matches!(step, Step::Any) {
                let entries =
                    rival.value.as_map().map(|map| map.borrow().entries.values().cloned().collect::<Vec<_>>());
                let members = entries.as_deref().unwrap_or(rival.value.items());
                for theirs in members.iter().filter(|_| rival.value.path == NO_PATH) {
                    self.add_rival(member, theirs, rival.guard);
                }
            }
        }
    }

    /// Whether other settings would give a map or list members that it lacks now.
    pub fn has_dormant_members(&self, value: &Value) -> bool {
        let has_ghosts = value.as_map().is_some_and(|map| !map.borrow().ghosts.is_empty());
        has_ghosts || self.all_rivals(value, true).iter().any(|rival| rival.guard != LIVE)
    }

    /// The member at a key that a template computed. Any other member might have been picked instead.
    pub fn member_at(&mut self, value: &Value, key: &Value) -> Value {
        let flow = self.content(key);
        let step = match (&key.data, key.as_str()) {
            (_, Some(name)) => Step::Name(name),
            (Data::Int(index) | Data::Int64(index), _) => Step::Index(*index as usize),
            _ => Step::Any,
        };
        let is_computed = self.ledger.has_uses(flow) || self.ledger.taint(flow) != Taint::NONE;
        let holds = |name: &str| value.as_map().is_some_and(|map| map.borrow().entries.contains_key(name));
        let is_guess = match step {
            Step::Name(name) => is_computed && self.guard != LIVE && !holds(name),
            Step::Index(_) => false,
            Step::Any => true,
        };
        // Code that does not run computes keys from holes. That says nothing about all of a chart's values.
        let is_aimless = self.guard != LIVE && (value.path == ROOT || holds("global"));
        let mut member = if is_guess { Value::NIL } else { self.member(value, step) };
        if is_computed && !is_aimless {
            let (other, guard) = (self.member(value, Step::Any), self.value_guard(Cause::Computed, flow));
            self.add_rival(&mut member, &other, guard);
        }
        self.add_flow(&mut member.flow, flow);
        self.watch(&member);
        member
    }
}
