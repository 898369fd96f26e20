//! Runs a template's statements, and walks the ones that do not run.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::ledger::{Cause, Flow, FlowId, GuardId, LIVE, NO_FLOW, Taint};
use super::machine::{Change, Machine, Passed};
use super::origins::Step;
use super::paths::{Site, Uses};
use super::text::{Kept, NO_VALUE, Text};
use super::value::{Data, Value};
use crate::limits::STRING_BYTES;
use crate::template::{Branch, Pipeline, Span, Statement, Template};

/// One run of one template.
pub struct Frame<'t> {
    pub text: &'t str,
    /// Its file. A string given to `tpl` has none, and counts as the line that passed it.
    pub file: Option<u32>,
    pub variables: Vec<Value>,
    pub out: Text,
    /// The literal text that was printed, for `tpl`.
    pub kept: Vec<Kept>,
    /// Whether the output goes nowhere.
    muted: bool,
    /// The old values of the variables that dormant code assigned.
    assigned: Vec<(usize, Value)>,
    /// How many conditions had held when it began.
    passed_before: usize,
    /// The outermost variable that running code has assigned in the current turn of a loop.
    pub lowest_assigned: usize,
}

enum Signal {
    Next,
    Break(FlowId),
    Continue(FlowId),
}

/// What dormant code would have left behind.
#[derive(Default)]
pub struct Effects {
    guard: GuardId,
    variables: Vec<(usize, Value)>,
    /// Each with the value that the key would have had.
    changes: Vec<Change>,
}

impl Machine<'_> {
    pub fn run<'t>(&mut self, template: &Template, text: &'t str, file: Option<u32>, dot: &Value) -> Frame<'t> {
        let mut frame = Frame {
            text,
            file,
            variables: vec![Value::NIL; template.slots.max(1)],
            out: Text::default(),
            kept: Vec::new(),
            muted: false,
            assigned: Vec::new(),
            passed_before: self.passed.len(),
            lowest_assigned: usize::MAX,
        };
        self.pay(template.slots);
        frame.variables[0] = dot.clone();
        let site = self.site;
        self.block(&mut frame, &template.body, dot);
        self.site = site;
        frame
    }

    pub fn move_to(&mut self, frame: &Frame<'_>, span: Span) {
        if let Some(file) = frame.file {
            self.site = Site { file, start: span.start, end: span.end };
        }
    }

    fn block(&mut self, frame: &mut Frame<'_>, body: &[Statement], dot: &Value) -> Signal {
        self.nest(|this| this.statements(frame, body, dot)).unwrap_or(Signal::Next)
    }

    fn statements(&mut self, frame: &mut Frame<'_>, body: &[Statement], dot: &Value) -> Signal {
        for (position, statement) in body.iter().enumerate() {
            if !self.spend(1) {
                break;
            }
            let signal = self.statement(frame, statement, dot);
            if let Signal::Break(why) | Signal::Continue(why) = signal {
                let guard = self.inner_guard(Cause::Branch, why);
                let effects = self.walk(frame, guard, &body[position + 1..], dot);
                self.settle(frame, effects, usize::MAX);
                return signal;
            }
        }
        Signal::Next
    }

    fn statement(&mut self, frame: &mut Frame<'_>, statement: &Statement, dot: &Value) -> Signal {
        match statement {
            Statement::Text(_) if frame.muted => {}
            Statement::Text(span) => {
                if frame.file.is_none() && frame.kept.last().is_none_or(|last| last.from.end <= span.start as usize) {
                    frame.kept.push(Kept { from: span.range(), to: frame.out.text.len() });
                }
                if self.afford(span.range().len()) {
                    frame.out.text.push_str(&frame.text[span.range()]);
                }
            }
            Statement::Action(pipeline) => {
                let value = self.pipeline(frame, pipeline, dot);
                if pipeline.targets.is_empty() {
                    self.print(frame, &value);
                }
            }
            Statement::If(branch) => return self.branch(frame, branch, dot, false),
            Statement::With(branch) => return self.branch(frame, branch, dot, true),
            Statement::Range(branch) => return self.range(frame, branch, dot),
            Statement::Call(name, argument) => {
                let argument = self.pipeline(frame, argument, dot);
                let output = self.include(name, &argument);
                self.print(frame, &output);
            }
            Statement::Break => return Signal::Break(self.control(frame)),
            Statement::Continue => return Signal::Continue(self.control(frame)),
        }
        if frame.out.text.len() > STRING_BYTES {
            self.afford(frame.out.text.len());
        }
        Signal::Next
    }

    fn print(&mut self, frame: &mut Frame<'_>, value: &Value) {
        if frame.muted {
            if let Data::Text(text) = &value.data {
                self.enter_spans(&text.spans);
            }
            let flow = match value.data {
                Data::Text(_) => self.aspect(value, Uses::CONTENT),
                _ => self.content(value),
            };
            let flow = self.ledger.derived(flow);
            return self.enter(flow);
        }
        self.decided = self.ledger.both(self.decided, value.flow);
        match value.data {
            Data::Nil => self.write_as(&mut frame.out, value, NO_VALUE),
            _ => self.write(&mut frame.out, value),
        }
    }

    /// The innermost condition that held in this template.
    pub fn control(&self, frame: &Frame<'_>) -> FlowId {
        self.passed[frame.passed_before..].last().map_or(NO_FLOW, |passed| passed.why)
    }

    /// Whether the innermost block is an `if` or `with` that other values or another cluster would skip.
    pub fn is_optional(&self, frame: &Frame<'_>) -> bool {
        let varies = |why: FlowId| self.ledger.has_uses(why) || self.ledger.taint(why) != Taint::NONE;
        self.passed[frame.passed_before..].last().is_some_and(|passed| !passed.is_loop && varies(passed.why))
    }

    /// Lets a decision count, and gives the guard of whatever it rules out.
    fn decide(&mut self, why: FlowId) -> GuardId {
        self.enter(why);
        self.decided = self.ledger.both(self.decided, why);
        self.inner_guard(Cause::Branch, why)
    }

    fn branch(&mut self, frame: &mut Frame<'_>, branch: &Branch, dot: &Value, moves_dot: bool) -> Signal {
        let value = self.pipeline(frame, &branch.test, dot);
        let why = self.truth(&value);
        let (guard, site) = (self.decide(why), self.site);
        let first = (&branch.body, if moves_dot { &value } else { dot });
        let second = (&branch.otherwise, dot);
        let (taken, other) = if value.is_true() { (first, second) } else { (second, first) };
        let effects = self.walk(frame, guard, other.0, other.1);
        self.passed.push(Passed { site, why, is_loop: false });
        let signal = self.block(frame, taken.0, taken.1);
        self.passed.pop();
        self.settle(frame, effects, branch.first_slot);
        signal
    }

    fn range(&mut self, frame: &mut Frame<'_>, branch: &Branch, dot: &Value) -> Signal {
        let collection = self.commands(frame, &branch.test, dot);
        let collection = self.files_as_map(collection);
        let why = match collection.data {
            Data::Int(_) | Data::Int64(_) => self.content(&collection),
            _ => {
                let uses = if branch.otherwise.is_empty() { Uses::LOOPED } else { Uses::LOOPED | Uses::TRUTH };
                let flow = self.aspect(&collection, uses);
                self.ledger.wrap(flow, Flow::Derived, Taint::CHANCE)
            }
        };
        let (guard, site) = (self.decide(why), self.site);
        let keys = self.range_keys(&collection);
        if keys.is_empty() || self.has_dormant_members(&collection) {
            // With members at hand, the extra turn is only for the rivals, which bring their own guards.
            let guard = if keys.is_empty() { guard } else { self.rival_guard(&collection).unwrap_or(guard) };
            let effects = self.aside(frame, guard, |this, frame| this.turn_for_any(frame, branch, &collection, why));
            self.settle(frame, effects, branch.first_slot);
        }
        if keys.is_empty() {
            return self.block(frame, &branch.otherwise, dot);
        }
        let effects = self.walk(frame, guard, &branch.otherwise, dot);
        self.passed.push(Passed { site, why, is_loop: true });
        let mut broken = None;
        for key in &keys {
            if !self.spend(1) {
                break;
            }
            self.site = site;
            match broken {
                Some(guard) => {
                    self.aside(frame, guard, |this, frame| {
                        this.turn(frame, branch, &collection, key);
                    });
                }
                None => {
                    if let Signal::Break(why) = self.turn(frame, branch, &collection, key) {
                        broken = Some(self.inner_guard(Cause::Branch, why));
                    }
                }
            }
        }
        self.passed.pop();
        self.settle(frame, effects, branch.first_slot);
        Signal::Next
    }

    fn rival_guard(&mut self, collection: &Value) -> Option<GuardId> {
        let any = self.member(collection, Step::Any);
        let ghosts = collection.as_map().map(|map| map.borrow().ghosts.values().cloned().collect::<Vec<_>>());
        let rivals = any.rivals().iter().chain(ghosts.iter().flatten().flat_map(Value::rivals));
        let nearest =
            rivals.map(|rival| rival.guard).filter(|&guard| guard != LIVE).min_by_key(|&id| self.ledger.rank(id))?;
        Some(self.ledger.stronger(self.guard, nearest))
    }

    fn range_keys(&mut self, collection: &Value) -> Vec<Value> {
        let count = match &collection.data {
            Data::Map(map) => {
                self.pay(map.borrow().entries.len());
                return map.borrow().entries.keys().map(|key| Data::Str(key.clone()).into()).collect();
            }
            Data::List(items, _) => items.len(),
            Data::Int(count) | Data::Int64(count) => (*count).max(0) as usize,
            Data::Nil => 0,
            _ => {
                self.mark(collection.path, Uses::WRONG_SHAPE);
                self.fail(|| "range cannot iterate over a scalar".into());
                0
            }
        };
        let count = if self.pay(count.min(u32::MAX as usize) / 2 * 3) && self.spend(count) { count } else { 0 };
        (0..count as i64).map(|index| Data::Int(index).into()).collect()
    }

    fn turn(&mut self, frame: &mut Frame<'_>, branch: &Branch, collection: &Value, key: &Value) -> Signal {
        let item = match (&collection.data, &key.data) {
            (Data::List(..), Data::Int(index)) => self.item_of(collection, Step::Index(*index as usize)),
            (Data::Map(_), Data::Str(name)) => self.item_of(collection, Step::Name(name)),
            _ => key.clone(),
        };
        let key = Value { flow: self.using(item.path, Uses::PRESENCE), ..key.clone() };
        self.bind(frame, &branch.test, key, &item);
        let (printed, changed, site) = (frame.out.text.len(), self.changed.len(), self.site);
        let outer_lowest = std::mem::replace(&mut frame.lowest_assigned, usize::MAX);
        let signal = self.block(frame, &branch.body, &item);
        let lowest = frame.lowest_assigned;
        frame.lowest_assigned = lowest.min(outer_lowest);
        let mut has_effect =
            frame.out.text.len() > printed || lowest < branch.first_slot || matches!(signal, Signal::Break(_));
        if !has_effect && self.changed.len() > changed {
            // A changed map that only this turn's variables hold leaves no trace.
            frame.variables.iter_mut().skip(branch.first_slot).for_each(|variable| *variable = Value::NIL);
            self.forget_insides();
            has_effect = self.changed[changed..].iter().any(|map| map.strong_count() > 0);
        }
        if has_effect || self.guard != LIVE || self.failure.is_some() {
            self.site = site;
            let present = self.aspect(&item, Uses::PRESENCE);
            self.enter(present);
        }
        signal
    }

    /// A member that `range` reaches, which is not the same as asking for it by name.
    fn item_of(&mut self, collection: &Value, step: Step<'_>) -> Value {
        let own = match step {
            Step::Name(name) => self.ledger.paths[collection.path].named.get(name).copied(),
            _ => None,
        };
        let looked = own.map(|path| (path, self.ledger.paths[path].looked));
        let item = self.member(collection, step);
        if let Some((path, looked)) = looked {
            self.ledger.paths[path].looked = looked;
        }
        item
    }

    /// A turn for a member that is not there.
    fn turn_for_any(&mut self, frame: &mut Frame<'_>, branch: &Branch, collection: &Value, why: FlowId) {
        let mut item = self.member(collection, Step::Any);
        let ghosts = collection.as_map().map(|map| map.borrow().ghosts.values().cloned().collect::<Vec<_>>());
        for ghost in ghosts.iter().flatten() {
            self.add_rival(&mut item, ghost, self.guard);
        }
        if collection.is_true() {
            item.path = super::paths::NO_PATH;
        }
        self.bind(frame, &branch.test, Value::computed(Data::Str("".into()), why), &item);
        self.block(frame, &branch.body, &item);
    }

    fn bind(&mut self, frame: &mut Frame<'_>, pipeline: &Pipeline, key: Value, item: &Value) {
        if let [first, _] = pipeline.targets[..] {
            self.assign(frame, first, key, pipeline.reassigns);
        }
        if let Some(&last) = pipeline.targets.last() {
            self.assign(frame, last, item.clone(), pipeline.reassigns);
        }
    }

    pub fn assign(&mut self, frame: &mut Frame<'_>, slot: usize, value: Value, is_declared: bool) {
        let old = std::mem::replace(&mut frame.variables[slot], value);
        if is_declared && self.guard != LIVE {
            self.pay(2);
            frame.assigned.push((slot, old));
        }
    }

    fn walk(&mut self, frame: &mut Frame<'_>, guard: GuardId, body: &[Statement], dot: &Value) -> Effects {
        if body.iter().all(|statement| matches!(statement, Statement::Text(_))) {
            return Effects::default();
        }
        self.aside(frame, guard, |this, frame| {
            this.block(frame, body, dot);
        })
    }

    /// Evaluates code that does not run, with no output, and takes back whatever it changed.
    pub fn aside<'t>(
        &mut self,
        frame: &mut Frame<'t>,
        guard: GuardId,
        walk: impl FnOnce(&mut Self, &mut Frame<'t>),
    ) -> Effects {
        let (assigned, muted) = (frame.assigned.len(), std::mem::replace(&mut frame.muted, true));
        let mut effects = self.dormant(guard, |this| walk(this, frame));
        frame.muted = muted;
        let mut seen = FxHashSet::default();
        for (slot, old) in frame.assigned.drain(assigned..).rev() {
            let would_be = std::mem::replace(&mut frame.variables[slot], old);
            if seen.insert(slot) {
                effects.variables.push((slot, would_be));
            }
        }
        effects
    }

    /// As [`Self::aside`], for code with no variables in common with the current template.
    pub fn dormant(&mut self, guard: GuardId, walk: impl FnOnce(&mut Self)) -> Effects {
        let mut effects = Effects { guard, ..Effects::default() };
        if !self.walks_dormant {
            return effects;
        }
        let (outer, site, decided, changes) = (self.guard, self.site, self.decided, self.changes.len());
        let was_suspended = self.memo.is_suspended;
        self.guard = guard;
        walk(self);
        self.memo.is_suspended = was_suspended;
        (self.guard, self.site, self.decided) = (outer, site, decided);
        for Change { map, key, old } in self.changes.split_off(changes).into_iter().rev() {
            // A map that nothing else holds was made by the dormant code itself.
            if Rc::strong_count(&map) > 1 {
                self.forget_insides();
                let entries = &mut map.borrow_mut().entries;
                let would_be = match old {
                    Some(old) => entries.insert(key.clone(), old),
                    None => entries.remove(&key),
                };
                effects.changes.push(Change { map: Rc::clone(&map), key, old: would_be });
            }
        }
        effects
    }

    /// Keeps what dormant code would have assigned as rivals. Variables from `first_inner` on are out of scope.
    pub fn settle(&mut self, frame: &mut Frame<'_>, effects: Effects, first_inner: usize) {
        if effects.variables.is_empty() && effects.changes.is_empty() {
            return;
        }
        let reason = self.ledger.reason(self.ledger.guard(effects.guard).why);
        for (slot, would_be) in effects.variables.iter().filter(|(slot, _)| *slot < first_inner) {
            let mut value = frame.variables[*slot].clone();
            self.add_rival(&mut value, would_be, effects.guard);
            self.add_flow(&mut value.flow, reason);
            self.assign(frame, *slot, value, true);
        }
        for Change { map, key, old: would_be } in effects.changes {
            if !self.pay(0) {
                break;
            }
            self.forget_insides();
            let present = map.borrow().entries.get(&key).cloned();
            let ghost = || map.borrow().ghosts.get(&key).cloned();
            let mut value = present.clone().or_else(ghost).unwrap_or(Value::NIL);
            self.add_rival(&mut value, &would_be.unwrap_or(Value::NIL), effects.guard);
            self.add_flow(&mut value.flow, reason);
            match present {
                Some(_) => self.replace(&map, key, Some(value)),
                None => drop(map.borrow_mut().ghosts.insert(key, value)),
            }
        }
    }
}
