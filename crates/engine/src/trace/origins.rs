//! How origins pass from a value, and from its alternatives, to what is computed from it.

use std::borrow::Cow;
use std::rc::Rc;

use super::ledger::{Flow, FlowId, GuardId, LIVE, NO_FLOW, Sink, Taint};
use super::machine::Machine;
use super::paths::{NO_PATH, Uses};
use super::text::{Form, Span};
use super::value::{Alternative, Data, Value};

/// Alternatives kept for one value. Further ones count as if all of them were read.
const MOST_ALTERNATIVES: usize = 48;

/// Of those, the maps with the same keys that a template has built anew. A helper may do so at every call.
const MOST_REBUILT: usize = 3;

/// Items of a list that an alternative's are compared with.
const MOST_COMPARED: usize = 256;

impl Machine<'_> {
    /// The flow of one use of a value and of its alternatives, leaving aside what is inside it.
    pub(super) fn aspect(&mut self, value: &Value, uses: Uses) -> FlowId {
        let mut flow = self.using(value.path, uses);
        self.add_flow(&mut flow, value.flow);
        let map = if uses.any(Uses::TRUTH | Uses::MEMBERS) { value.as_map().map(|map| map.borrow()) } else { None };
        for alternative in value.alternatives().iter().chain(map.as_ref().map_or(&[][..], |map| &map.merged)) {
            let own = self.using(alternative.value.path, uses);
            let inner = self.ledger.both(own, alternative.value.flow);
            let guarded = self.ledger.guarded(inner, alternative.guard);
            self.add_flow(&mut flow, guarded);
        }
        if uses.any(Uses::TRUTH | Uses::MEMBERS) {
            let inside = match &value.data {
                Data::Map(map) => map.borrow().shape,
                Data::List(items, _) if value.path == NO_PATH && uses != Uses::LOOPED => {
                    items.iter().fold(NO_FLOW, |all, item| {
                        if self.ledger.is_key(item.flow) { self.ledger.both(all, item.flow) } else { all }
                    })
                }
                Data::Text(text) => self.spans_flow(&text.spans_that_fill()),
                _ => NO_FLOW,
            };
            self.add_flow(&mut flow, inside);
        }
        flow
    }

    /// What a value's emptiness depends on. A random string is never empty.
    pub(super) fn truth(&mut self, value: &Value) -> FlowId {
        let flow = self.aspect(value, Uses::TRUTH);
        let randomness_matters = matches!(value.data, Data::Bool(_) | Data::Int(_) | Data::Int64(_));
        self.ledger.wrap(flow, Flow::Truth, if randomness_matters { Taint::ORDER } else { Taint::NONDETERMINISTIC })
    }

    /// What a value's keys or length depend on.
    pub(super) fn extent(&mut self, value: &Value) -> FlowId {
        let flow = self.aspect(value, Uses::KEYS);
        self.ledger.wrap(flow, Flow::Derived, Taint::NONDETERMINISTIC)
    }

    pub(super) fn spans_flow(&mut self, spans: &[Span]) -> FlowId {
        let mut flow = NO_FLOW;
        if spans.len() > 8 && !self.pay(0) {
            return flow;
        }
        let records = self.records_in(spans);
        let mut recorded = NO_FLOW;
        for span in spans {
            let mut own = self.using_at(span.path, span_uses(span), span.site);
            if let Some(guard) = self.ledger.doubt_of(span.flow) {
                own = self.ledger.doubted(own, guard);
            }
            let flow = if records.cover(span) { &mut recorded } else { &mut flow };
            self.add_flow(flow, own);
            self.add_flow(flow, span.flow);
        }
        let recorded = self.ledger.wrap(recorded, Flow::WholeRead, Taint::NONE);
        self.ledger.both(flow, recorded)
    }

    /// Marks the values in some text as used.
    pub(super) fn enter_spans(&mut self, spans: &[Span], sink: Sink) {
        let records = self.records_in(spans);
        let is_plain = |this: &Self, span: &Span| {
            !records.cover(span) && !this.is_in_whole_read_item(span.path) && this.ledger.doubt_of(span.flow).is_none()
        };
        let mut others = Vec::new();
        for span in spans {
            if is_plain(self, span) {
                self.ledger.mark(span.path, span_uses(span), span.site, self.control.counting_guard());
                self.enter_at(span.flow, sink);
            } else {
                others.push(*span);
            }
        }
        let flow = self.spans_flow(&others);
        self.enter_at(flow, sink);
    }

    /// What all of a value depends on, however deep.
    pub(super) fn content(&mut self, value: &Value) -> FlowId {
        self.content_as(value, Uses::CONTENT)
    }

    pub(super) fn contents(&mut self, values: &[Value]) -> FlowId {
        values.iter().fold(NO_FLOW, |flow, value| {
            let own = self.content(value);
            self.ledger.both(flow, own)
        })
    }

    /// `of_absent` says how an absent value is used: as a scalar, or as a tree.
    fn content_as(&mut self, value: &Value, of_absent: Uses) -> FlowId {
        let uses = match value.data {
            Data::Nil => of_absent,
            _ if value.is_container() => Uses::WHOLE,
            _ => Uses::CONTENT,
        };
        let own = self.using(value.path, uses);
        let around = self.surroundings(value, of_absent);
        if !matches!(value.data, Data::Map(_) | Data::List(..) | Data::Text(_)) {
            return self.ledger.both(own, around);
        }
        let inside = self.inside(value);
        let flow = self.ledger.both(own, around);
        let flow = self.ledger.both(flow, inside);
        if self.root_in(value).is_some() { self.ledger.wrap(flow, Flow::WholeRead, Taint::NONE) } else { flow }
    }

    /// The content of a map's or list's members, or of a text's spans.
    pub(super) fn inside(&mut self, value: &Value) -> FlowId {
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
        if let Some(flow) = self.heap.inside(address) {
            return flow;
        }
        let flow = match &value.data {
            Data::Map(map) => {
                map.borrow().entries.iter_unrecorded().fold(NO_FLOW, |flow, (_, entry)| member(self, flow, entry))
            }
            _ => value.items().iter().fold(NO_FLOW, |flow, item| member(self, flow, item)),
        };
        self.heap.remember_inside(address, value.data.clone(), flow);
        flow
    }

    /// What a value's content depends on, beside its own path and its members.
    #[inline]
    pub(super) fn surroundings(&mut self, value: &Value, of_absent: Uses) -> FlowId {
        let flow = if value.flow == NO_FLOW { NO_FLOW } else { self.ledger.derived(value.flow) };
        let has_rivals = value.alternatives.is_some() || value.as_map().is_some();
        if has_rivals { self.with_rivals(flow, value, of_absent) } else { flow }
    }

    /// Adds the content of whatever would stand in a value's place, or in its map.
    fn with_rivals(&mut self, mut flow: FlowId, value: &Value, of_absent: Uses) -> FlowId {
        let of_absent = if value.is_container() { Uses::WHOLE } else { of_absent };
        let map = value.as_map().map(|map| map.borrow());
        for alternative in value.alternatives().iter().chain(map.as_ref().map_or(&[][..], |map| &map.merged)) {
            let inner = self.descend(|this| this.content_as(&alternative.value, of_absent)).unwrap_or(NO_FLOW);
            let guarded = self.ledger.guarded(inner, alternative.guard);
            self.add_flow(&mut flow, guarded);
        }
        if let Some(map) = map {
            self.add_flow(&mut flow, map.shape);
            for untaken_key in map.untaken_keys.values() {
                let inner = self.descend(|this| this.content_as(untaken_key, Uses::WHOLE)).unwrap_or(NO_FLOW);
                self.add_flow(&mut flow, inner);
            }
        }
        flow
    }

    /// Records that `alternative` would stand in the place of `value`, but for the guard.
    pub(super) fn add_alternative(&mut self, value: &mut Value, alternative: &Value, guard: GuardId) {
        if alternative.alternatives.is_none() {
            self.add_one_alternative(value, alternative, guard);
            return;
        }
        let mut goes_on = self.add_one_alternative(value, &alternative.alone(), guard);
        for further in alternative.alternatives() {
            let guard = self.ledger.stronger(guard, further.guard);
            goes_on = goes_on && self.add_one_alternative(value, &further.value, guard);
        }
    }

    /// For an alternative that has none of its own. Says whether the trace may go on.
    fn add_one_alternative(&mut self, value: &mut Value, other: &Value, guard: GuardId) -> bool {
        if !(self.spend(1 + value.alternatives().len() / 8) && self.pay(value.alternatives().len())) {
            return false;
        }
        let choice = self.choice_between(value, other);
        let rivals = || std::iter::once(&*value).chain(value.alternatives().iter().map(|known| &known.value));
        let mut other = Cow::Borrowed(other);
        // A list that grows by `append` would otherwise keep each of its earlier states.
        if let (Data::List(theirs, kind), NO_PATH) = (&other.data, other.path) {
            let known = || rivals().flat_map(Value::items).take(MOST_COMPARED);
            let is_new = |(at, item): &(usize, &Value)| {
                let in_its_place = if *at < MOST_COMPARED { value.items().get(*at) } else { None };
                !item.is_among(in_its_place.into_iter()) && !item.is_among(known())
            };
            let new: Vec<Value> = theirs.iter().enumerate().filter(is_new).map(|(_, item)| item.clone()).collect();
            self.spend(theirs.len());
            self.pay(new.len());
            let data = if new.is_empty() { Data::Nil } else { Data::List(Rc::new(new), *kind) };
            other = Cow::Owned(Value::computed(data, other.flow));
        }
        let has_parts = other.path != NO_PATH || other.is_container();
        let is_known = other.is_among(rivals());
        if is_known && other.flow == value.flow {
            return true;
        }
        if !is_known && has_parts && has_room(value.alternatives(), &other) {
            value.push_alternative(Alternative { value: other.into_owned(), guard });
            return true;
        }
        let flow = if is_known { other.flow } else { self.content_as(&other, Uses::WHOLE) };
        let guarded = self.ledger.guarded(flow, guard);
        self.add_flow(&mut value.flow, guarded);
        self.add_flow(&mut value.flow, choice);
        true
    }

    /// Records that a new list or map is built from the members of `source`.
    pub(super) fn add_source(&mut self, value: &mut Value, source: &Value) {
        let flow = self.ledger.derived(source.flow);
        self.add_flow(&mut value.flow, flow);
        self.add_alternative(
            value,
            &Value { alternatives: source.alternatives.clone(), ..Value::absent(source.path) },
            LIVE,
        );
    }
}

fn has_room(alternatives: &[Alternative], new: &Value) -> bool {
    let map = match new.as_map() {
        Some(map) if new.path == NO_PATH => map,
        _ => return alternatives.len() < MOST_ALTERNATIVES,
    };
    let built =
        alternatives.iter().filter(|known| known.value.path == NO_PATH).filter_map(|known| known.value.as_map());
    let rebuilt = built.filter(|known| known.borrow().entries.keys().eq(map.borrow().entries.keys()));
    alternatives.len() < MOST_ALTERNATIVES && rebuilt.count() < MOST_REBUILT
}

fn span_uses(span: &Span) -> Uses {
    match span.form {
        Form::Tree | Form::Dumped => Uses::WHOLE,
        Form::Rendered => Uses::CONTENT | Uses::TEMPLATED,
        Form::Bare | Form::Encoded => Uses::CONTENT,
        Form::Note { .. } => Uses::NONE,
    }
}
