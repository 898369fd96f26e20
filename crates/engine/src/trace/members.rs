//! Takes a member out of a map or list, and out of each of its alternatives.

use values_why_base::path::Key;

use super::budget::BYTES_PER_STEP;
use super::ledger::{Cause, FlowId, LIVE, NO_FLOW, Taint};
use super::machine::Machine;
use super::paths::{NO_PATH, PathId, ROOT, Uses};
use super::value::{Data, Value};

/// A step into a map or list.
#[derive(Clone, Copy)]
pub(super) enum Step<'k> {
    Name(&'k str),
    /// A member that is reached by the map's own key, which is not the same as asking for it by name.
    Own(&'k str),
    Index(usize),
    Any,
    /// Any key that the chart holds as a literal.
    Spelled,
}

impl Machine<'_> {
    fn step_path(&mut self, parent: &Value, step: Step<'_>) -> PathId {
        let paths = &mut self.ledger.paths;
        let path = match step {
            Step::Name(name) | Step::Own(name) if name.len() > 8 * BYTES_PER_STEP => {
                if self.afford(name.len()) {
                    self.ledger.paths.named(parent.path, name)
                } else {
                    NO_PATH
                }
            }
            Step::Name(name) | Step::Own(name) => paths.named(parent.path, name),
            Step::Index(index) if index < paths[parent.path].items.len() => paths.item(parent.path, index),
            Step::Index(_) | Step::Any | Step::Spelled => {
                let any = paths.any(parent.path);
                *paths.reach_mut(any).is_spelled.get_or_insert(true) &= matches!(step, Step::Spelled);
                any
            }
        };
        self.ask(parent, step, path);
        path
    }

    /// Records that a template asks for a member. A whole-values read tries every key on every value, so few of its
    /// lookups count.
    #[inline]
    fn ask(&mut self, parent: &Value, step: Step<'_>, path: PathId) {
        match (step, parent.as_map()) {
            (Step::Own(_), _) => {}
            _ if self.control.whole_read_item() == NO_PATH => self.look(path),
            (Step::Name(name), Some(map)) if self.is_in_whole_read_item(parent.path) => {
                self.ledger.paths.reach_mut(parent.path).is_recognized |= map.borrow().entries.contains_key(name);
                self.look(path);
            }
            _ if self.is_in_whole_read(parent.path, Uses::KIND) => {}
            _ => self.look(path),
        }
    }

    /// A member of a map or list, or the absent value where it would be.
    pub(super) fn member(&mut self, value: &Value, step: Step<'_>) -> Value {
        let (found, has_merged) = match (&value.data, step) {
            (Data::Map(map), Step::Name(name) | Step::Own(name)) => {
                let held = map.borrow();
                let found = match held.entries.get(name) {
                    Some(entry) if entry.data.is_frozen() && !held.is_frozen => {
                        drop(held);
                        self.thaw(map, name);
                        map.borrow().entries.get(name).map(|entry| (entry.clone(), true))
                    }
                    Some(entry) => Some((entry.clone(), true)),
                    None => held.untaken_keys.get(name).map(|untaken_key| (untaken_key.clone(), false)),
                };
                (found, !map.borrow().merged.is_empty())
            }
            (Data::Map(map), _) => (None, !map.borrow().merged.is_empty()),
            (Data::List(items, _), Step::Index(index)) => (items.get(index).map(|item| (item.clone(), true)), false),
            _ => (None, false),
        };
        let mut member = match found {
            Some((member, true)) if value.path == NO_PATH => member,
            Some((member, true)) if self.ledger.paths[member.path].parent == value.path => {
                self.ask(value, step, member.path);
                member
            }
            Some((member, true)) => {
                self.step_path(value, step);
                member
            }
            Some((untaken_key, false)) if value.path == NO_PATH => untaken_key,
            Some((untaken_key, false)) => Value { path: self.step_path(value, step), ..untaken_key },
            None if value.path == NO_PATH => Value::NIL,
            None => Value::absent(self.step_path(value, step)),
        };
        if value.flow != NO_FLOW {
            let flow = self.ledger.derived(value.flow);
            self.add_flow(&mut member.flow, flow);
        }
        if value.alternatives.is_some() || has_merged {
            self.add_alternative_members(&mut member, value, step);
        }
        member
    }

    fn add_alternative_members(&mut self, member: &mut Value, parent: &Value, step: Step<'_>) {
        for alternative in parent.all_alternatives().iter() {
            let Some(theirs) = self.descend(|this| this.member(&alternative.value, step)) else { return };
            self.add_alternative(member, &theirs, alternative.guard);
            if matches!(step, Step::Any | Step::Spelled) && alternative.value.path == NO_PATH {
                for theirs in alternative.value.members() {
                    self.add_alternative(member, &theirs, alternative.guard);
                }
            }
        }
    }

    /// Whether other settings would give a map or list members that it lacks now.
    pub(super) fn has_untaken_members(&self, value: &Value) -> bool {
        let has_untaken_keys = value.as_map().is_some_and(|map| !map.borrow().untaken_keys.is_empty());
        has_untaken_keys || value.all_alternatives().iter().any(|alternative| alternative.guard != LIVE)
    }

    /// The member whose key a string is, where a loop or `keys` gave it.
    pub(super) fn owner_of_key(&self, key: &Value) -> Option<PathId> {
        let name = key.as_str()?;
        let owner = self.ledger.key_behind(key.flow)?;
        let own_name = self.ledger.paths[owner].key.as_ref().and_then(Key::name);
        if owner == NO_PATH || own_name == Some(name) { Some(owner) } else { None }
    }

    /// The member at a key that a template computed. Any other member might have been picked instead.
    pub(super) fn member_at(&mut self, value: &Value, key: &Value) -> Value {
        let flow = self.content(key);
        let path_at = |name: &str| Some(value.as_map()?.borrow().entries.get(name)?.path);
        let owner = self.owner_of_key(key);
        let step = match (&key.data, key.as_str()) {
            (_, Some(name)) if owner.is_some() && owner == path_at(name) => Step::Own(name),
            (_, Some(name)) => Step::Name(name),
            (Data::Int(index) | Data::Int64(index), _) => Step::Index(*index as usize),
            _ => Step::Any,
        };
        let taint = self.ledger.taint(flow);
        let is_computed = (self.ledger.has_uses(flow) || taint != Taint::NONE) && !matches!(step, Step::Own(_));
        if let Step::Name(name) = step
            && let Some(others) = self.other_keys(value, name, flow)
        {
            let mut member = self.member(value, step);
            self.record_if_random(flow);
            self.add_other_members(&mut member, value, &others, flow);
            return self.picked_by(member, flow);
        }
        if taint.any(Taint::UNFOLLOWED) && self.root_in(value).is_some() {
            self.leave_unfollowed("a key of the values comes from code that it does not know".into());
        }
        let is_guess = match step {
            Step::Name(name) => is_computed && !self.control.is_live() && path_at(name).is_none(),
            Step::Any => true,
            _ => false,
        };
        // Code that does not run computes keys from absent values. That says nothing about all of a chart's values.
        let is_on_all_values = !self.control.is_live() && (value.path == ROOT || path_at("global").is_some());
        let mut member = if is_guess { Value::NIL } else { self.member(value, step) };
        self.record_if_random(flow);
        if is_computed && !is_on_all_values {
            self.ledger.paths.reach_mut(member.path).is_picked = true;
            // A key that only decisions have chosen is one of the chart's own words.
            let is_open =
                self.ledger.has_content(flow) || taint.any(Taint::RANDOM | Taint::UNKNOWN | Taint::KUBE_VERSION);
            let is_spelled = !is_open && key.as_str().is_some_and(|name| !name.is_empty());
            let guard = self.value_guard(Cause::Computed, flow);
            let other = self.member(value, if is_spelled { Step::Spelled } else { Step::Any });
            self.add_alternative(&mut member, &other, guard);
            if value.path == NO_PATH && taint.any(Taint::RANDOM) {
                for other in value.members() {
                    self.add_alternative(&mut member, &other, guard);
                }
            }
        }
        self.picked_by(member, flow)
    }

    fn picked_by(&mut self, mut member: Value, key_flow: FlowId) -> Value {
        self.add_flow(&mut member.flow, key_flow);
        self.watch(&member);
        member
    }
}
