//! How origins pass from a value to its parts, and to what is computed from it.

use std::rc::Rc;

use super::budget::{BYTES_PER_STEP, MAP_STEPS};
use super::ledger::{Cause, Flow, FlowId, GuardId, LIVE, NO_FLOW, Taint};
use super::machine::Machine;
use super::paths::{NO_PATH, PathId, ROOT, Uses};
use super::text::{Form, Span, Text};
use super::value::{Data, ListType, MapType, Rival, Value};
use crate::limits::STRING_BYTES;
use crate::sprig::Plain;

/// Rivals kept for one value. Further ones count as if all of them were read.
const MOST_RIVALS: usize = 48;

/// Items of a list that a rival's are compared with.
const MOST_COMPARED: usize = 256;

/// A step into a map or list.
#[derive(Clone, Copy)]
pub enum Step<'k> {
    Name(&'k str),
    Index(usize),
    Any,
}

impl Machine<'_> {
    /// The flow of one use of a value and of its rivals, leaving aside what is inside it.
    pub fn aspect(&mut self, value: &Value, uses: Uses) -> FlowId {
        let mut flow = self.using(value.path, uses);
        self.add_flow(&mut flow, value.flow);
        for rival in self.all_rivals(value, uses.any(Uses::TRUTH | Uses::MEMBERS)) {
            let own = self.using(rival.value.path, uses);
            let inner = self.ledger.both(own, rival.value.flow);
            let guarded = self.ledger.guarded(inner, rival.guard);
            self.add_flow(&mut flow, guarded);
        }
        if uses.any(Uses::TRUTH | Uses::MEMBERS) {
            let inside = match &value.data {
                Data::Map(map) => map.borrow().shape,
                Data::List(items, _) if value.path == NO_PATH && uses != Uses::LOOPED => {
                    let keys: Vec<FlowId> =
                        items.iter().map(|item| item.flow).filter(|&flow| self.ledger.is_key(flow)).collect();
                    keys.into_iter().fold(NO_FLOW, |all, key| self.ledger.both(all, key))
                }
                Data::Text(text) => self.spans_flow(&text.spans_that_fill()),
                _ => NO_FLOW,
            };
            self.add_flow(&mut flow, inside);
        }
        flow
    }

    fn all_rivals(&self, value: &Value, with_merged: bool) -> Vec<Rival> {
        let mut rivals = value.rivals().to_vec();
        if let Some(map) = value.as_map().filter(|_| with_merged) {
            rivals.extend_from_slice(&map.borrow().merged);
        }
        rivals
    }

    /// What a value's emptiness depends on. A random string is never empty.
    pub fn truth(&mut self, value: &Value) -> FlowId {
        let flow = self.aspect(value, Uses::TRUTH);
        let chance_matters = matches!(value.data, Data::Bool(_) | Data::Int(_) | Data::Int64(_));
        self.ledger.wrap(flow, Flow::Truth, if chance_matters { Taint::ORDER } else { Taint::CHANCE })
    }

    /// What a value's keys or length depend on.
    pub fn extent(&mut self, value: &Value) -> FlowId {
        let flow = self.aspect(value, Uses::KEYS);
        self.ledger.wrap(flow, Flow::Derived, Taint::CHANCE)
    }

    pub fn spans_flow(&mut self, spans: &[Span]) -> FlowId {
        let mut flow = NO_FLOW;
        if spans.len() > 8 && !self.pay(0) {
            return flow;
        }
        for span in spans {
            let own = self.ledger.using(span.path, span_uses(span), span.site);
            self.add_flow(&mut flow, own);
            self.add_flow(&mut flow, span.flow);
        }
        flow
    }

    /// Lets the values in some text count.
    pub fn enter_spans(&mut self, spans: &[Span]) {
        for span in spans {
            self.ledger.mark(span.path, span_uses(span), span.site, self.guard);
            self.enter(span.flow);
        }
    }

    /// What all of a value depends on, however deep.
    pub fn content(&mut self, value: &Value) -> FlowId {
        self.content_as(value, Uses::CONTENT)
    }

    pub fn contents(&mut self, values: &[Value]) -> FlowId {
        values.iter().fold(NO_FLOW, |flow, value| {
            let own = self.content(value);
            self.ledger.both(flow, own)
        })
    }

    /// `of_hole` says how a hole is used: as a scalar, or as a tree.
    fn content_as(&mut self, value: &Value, of_hole: Uses) -> FlowId {
        let uses = match value.data {
            Data::Nil => of_hole,
            _ if value.is_container() => Uses::WHOLE,
            _ => Uses::CONTENT,
        };
        let (own, around) = (self.using(value.path, uses), self.surroundings(value, of_hole));
        let inside = self.inside(value);
        let flow = self.ledger.both(own, around);
        self.ledger.both(flow, inside)
    }

    /// The content of a map's or list's members, or of a text's spans.
    pub fn inside(&mut self, value: &Value) -> FlowId {
        let member = |this: &mut Self, flow: FlowId, member: &Value| {
            let own = this.descend(|this| this.content_as(member, Uses::WHOLE)).unwrap_or(NO_FLOW);
            this.ledger.both(flow, own)
        };
        let address = match &value.data {
            Data::Text(text) => return self.spans_flow(&text.spans),
            Data::List(items, _) => Rc::as_ptr(items) as usize,
            Data::Map(map) => Rc::as_ptr(map) as usize,
            _ => return NO_FLOW,
        };
        if let Some((_, flow)) = self.insides.get(&address) {
            return *flow;
        }
        let flow = match &value.data {
            Data::Map(map) => map.borrow().entries.values().fold(NO_FLOW, |flow, entry| member(self, flow, entry)),
            _ => value.items().iter().fold(NO_FLOW, |flow, item| member(self, flow, item)),
        };
        self.insides.insert(address, (value.data.clone(), flow));
        flow
    }

    /// What a value's content depends on, beside its own path and its members.
    pub fn surroundings(&mut self, value: &Value, of_hole: Uses) -> FlowId {
        let mut flow = self.ledger.derived(value.flow);
        let of_hole = if value.is_container() { Uses::WHOLE } else { of_hole };
        for rival in self.all_rivals(value, true) {
            let inner = self.descend(|this| this.content_as(&rival.value, of_hole)).unwrap_or(NO_FLOW);
            let guarded = self.ledger.guarded(inner, rival.guard);
            self.add_flow(&mut flow, guarded);
        }
        if let Some(map) = value.as_map() {
            self.add_flow(&mut flow, map.borrow().shape);
            for ghost in map.borrow().ghosts.values() {
                let inner = self.descend(|this| this.content_as(ghost, Uses::WHOLE)).unwrap_or(NO_FLOW);
                self.add_flow(&mut flow, inner);
            }
        }
        flow
    }

    /// Records that `rival` would stand in the place of `value`, but for the guard.
    pub fn add_rival(&mut self, value: &mut Value, rival: &Value, guard: GuardId) {
        let bare = Value { rivals: None, ..rival.clone() };
        let further =
            rival.rivals().iter().map(|next| Rival { guard: self.ledger.stronger(guard, next.guard), ..next.clone() });
        for mut rival in std::iter::once(Rival { value: bare, guard }).chain(further).collect::<Vec<_>>() {
            if !(self.spend(1 + value.rivals().len() / 8) && self.pay(value.rivals().len())) {
                return;
            }
            // A list that grows by `append` would otherwise keep each of its earlier states.
            if let (Data::List(theirs, kind), NO_PATH) = (&rival.value.data, rival.value.path) {
                let lists = || std::iter::once(&*value).chain(value.rivals().iter().map(|known| &known.value));
                let is_new = |item: &&Value| {
                    !lists().flat_map(Value::items).take(MOST_COMPARED).any(|known| known.is_same(item))
                };
                let new: Vec<Value> = theirs.iter().filter(is_new).cloned().collect();
                self.spend(theirs.len());
                self.pay(new.len());
                rival.value.data = if new.is_empty() { Data::Nil } else { Data::List(Rc::new(new), *kind) };
            }
            let has_parts = rival.value.path != NO_PATH || rival.value.is_container();
            let is_known =
                value.is_same(&rival.value) || value.rivals().iter().any(|known| known.value.is_same(&rival.value));
            if has_parts && !is_known && value.rivals().len() < MOST_RIVALS {
                Rc::make_mut(value.rivals.get_or_insert_default()).push(rival);
                continue;
            }
            let flow = match is_known {
                true if rival.value.flow == value.flow => continue,
                true => rival.value.flow,
                false => self.content_as(&rival.value, Uses::WHOLE),
            };
            let guarded = self.ledger.guarded(flow, rival.guard);
            self.add_flow(&mut value.flow, guarded);
        }
    }

    /// Records that a new list or map is built from the members of `source`.
    pub fn add_source(&mut self, value: &mut Value, source: &Value) {
        let flow = self.ledger.derived(source.flow);
        self.add_flow(&mut value.flow, flow);
        self.add_rival(value, &Value { rivals: source.rivals.clone(), ..Value::hole(source.path) }, LIVE);
    }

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

    /// The value without its origins.
    pub fn plain(&mut self, value: &Value) -> Plain {
        self.plain_within(value, self.total() + STRING_BYTES as u64 / 4)
    }

    /// A list may hold one long string many times, and whoever prints it makes that many copies.
    fn plain_within(&mut self, value: &Value, most_steps: u64) -> Plain {
        let inner = |this: &mut Self, member: &Value| {
            this.pay(1 + member.as_str().map_or(0, str::len) / 8);
            this.descend(|this| this.plain_within(member, most_steps)).unwrap_or(Plain::Nil)
        };
        let size = match &value.data {
            Data::List(items, ListType::Any) => items.len(),
            Data::List(items, _) => items.iter().map(|item| 2 + item.length().unwrap_or(0) / 8).sum(),
            Data::Map(map) => map.borrow().entries.keys().fold(MAP_STEPS, |size, key| size + 2 + key.len() / 8),
            _ => value.length().unwrap_or(0) / 64,
        };
        match &value.data {
            _ if !self.pay(size) => Plain::Nil,
            _ if self.total() > most_steps => {
                self.give_up(format!("a value is too large to print within the limit of {} MiB", STRING_BYTES >> 20));
                Plain::Nil
            }
            Data::List(items, ListType::Any) => Plain::List(items.iter().map(|item| inner(self, item)).collect()),
            Data::List(items, _) => Plain::Strings(items.iter().filter_map(Value::as_str).map(Into::into).collect()),
            Data::Map(map) if map.borrow().kind == MapType::KubeVersion => {
                let version = map.borrow().entries.get("String").map(Value::outline);
                version.unwrap_or(Plain::Nil)
            }
            Data::Map(map) => {
                Plain::Map(map.borrow().entries.iter().map(|(key, entry)| (key.clone(), inner(self, entry))).collect())
            }
            _ if self.spend(value.length().unwrap_or(0) / 64) => value.outline(),
            _ => Plain::Nil,
        }
    }

    /// Appends `shown`, which is how `value` looks, and the spans that say so.
    pub fn write_as(&mut self, out: &mut Text, value: &Value, shown: &str) {
        if !self.afford(shown.len()) {
            return;
        }
        let start = out.text.len() as u32;
        let mut flow = self.surroundings(value, Uses::CONTENT);
        match &value.data {
            Data::Text(text) if !self.pay(text.spans.len()) => return,
            Data::Text(text) if text.text == shown => out.append(text),
            _ => {
                out.text.push_str(shown);
                let inside = self.inside(value);
                self.add_flow(&mut flow, inside);
            }
        }
        let form = if value.is_container() { Form::Dumped } else { Form::Bare };
        self.add_span(out, start, value.path, flow, form);
    }

    /// Covers the text from `start` on, unless nothing about it is worth knowing.
    pub fn add_span(&mut self, out: &mut Text, start: u32, path: PathId, flow: FlowId, form: Form) {
        if path != NO_PATH || self.ledger.has_uses(flow) || self.ledger.taint(flow) != Taint::NONE {
            out.spans.push(Span { start, end: out.text.len() as u32, path, flow, form, site: self.site });
            self.pay(1);
        }
    }

    /// Appends a value as Go's `%v` shows it.
    pub fn write(&mut self, out: &mut Text, value: &Value) {
        match value.as_str() {
            Some(text) => self.write_as(out, value, text),
            None => {
                let shown = self.plain(value).to_string();
                self.write_as(out, value, &shown);
            }
        }
    }
}

fn span_uses(span: &Span) -> Uses {
    match span.form {
        Form::Tree | Form::Dumped => Uses::WHOLE,
        Form::Rendered => Uses::CONTENT | Uses::TEMPLATED,
        Form::Bare | Form::Encoded => Uses::CONTENT,
    }
}
