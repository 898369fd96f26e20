//! Evaluates pipelines, fields and calls.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::functions::{self, Function};
use super::ledger::Cause;
use super::machine::Machine;
use super::members::Step;
use super::paths::Uses;
use super::statements::Frame;
use super::value::{Data, Value};
use crate::template::{Pipeline, Span, Term};

/// The arguments of a call, or the fields of a chain, that cost no steps of their own.
const FREE_TERMS: usize = 8;

impl Machine<'_> {
    #[inline]
    pub(super) fn pipeline(&mut self, frame: &mut Frame<'_>, pipeline: &Pipeline, dot: &Value) -> Value {
        if pipeline.targets.is_empty() {
            return self.commands(frame, pipeline, dot);
        }
        let value = self.commands(frame, pipeline, dot);
        self.assign_targets(frame, pipeline, &value);
        value
    }

    pub(super) fn assign_targets(&mut self, frame: &mut Frame<'_>, pipeline: &Pipeline, value: &Value) {
        pipeline.targets.iter().for_each(|&slot| self.assign_target(frame, pipeline, slot, value.clone()));
    }

    pub(super) fn assign_target(&mut self, frame: &mut Frame<'_>, pipeline: &Pipeline, slot: usize, mut value: Value) {
        if pipeline.reassigns {
            if self.control.is_live() {
                self.doubt_value(&mut value, self.control.doubt());
            }
            let control = self.innermost_condition(frame);
            let reason = self.ledger.reason(control);
            self.add_flow(&mut value.flow, reason);
            if self.control.is_live() {
                frame.lowest_assigned = frame.lowest_assigned.min(slot);
            }
            if self.is_optional(frame) {
                let guard = self.value_guard(Cause::Rival, control);
                self.add_alternative(&mut value, &frame.variables[slot], guard);
            }
        }
        self.assign(frame, slot, value, pipeline.reassigns);
    }

    /// A pipeline's value, with no assignment.
    pub(super) fn commands(&mut self, frame: &mut Frame<'_>, pipeline: &Pipeline, dot: &Value) -> Value {
        self.move_to(frame, pipeline.span);
        if let [only] = &pipeline.commands[..]
            && let Some((first, rest)) = only.split_first()
        {
            return if rest.is_empty() {
                self.operand(frame, first, dot)
            } else {
                self.command(frame, first, rest, None, dot)
            };
        }
        let mut piped = None;
        for (first, rest) in pipeline.commands.iter().filter_map(|command| command.split_first()) {
            piped = Some(self.command(frame, first, rest, piped, dot));
        }
        piped.unwrap_or(Value::NIL)
    }

    pub(super) fn operand(&mut self, frame: &mut Frame<'_>, term: &Term, dot: &Value) -> Value {
        match term {
            Term::Dot => dot.clone(),
            Term::Nil => Value::NIL,
            Term::Bool(value) => Data::Bool(*value).into(),
            Term::Int(value) => Data::Int(*value).into(),
            Term::Float(value) => Data::Float(*value).into(),
            Term::Str(text) => Data::Str(text.clone()).into(),
            Term::Variable(slot) => frame.variables[*slot].clone(),
            Term::Fields(names) => self.fields(frame.text, dot, names, &[]),
            Term::VariableFields(slot, names) => self.fields(frame.text, &frame.variables[*slot], names, &[]),
            Term::Group(pipeline) => {
                let site = self.control.site();
                let value = self.nest(|this| this.pipeline(frame, pipeline, dot)).unwrap_or(Value::NIL);
                self.control.move_to(site);
                value
            }
            Term::Function(_) | Term::Chain(..) => self.command(frame, term, &[], None, dot),
        }
    }

    /// Evaluates the arguments of a function or a method, and then calls it.
    fn with_arguments(
        &mut self,
        frame: &mut Frame<'_>,
        terms: &[Term],
        piped: Option<Value>,
        dot: &Value,
        call: impl FnOnce(&mut Self, &[Value]) -> Value,
    ) -> Value {
        let mut arguments = SmallVec::<[Value; 4]>::new();
        if terms.len() <= FREE_TERMS || self.pay(terms.len()) {
            if terms.len() > 4 {
                arguments.reserve_exact(terms.len() + 1);
            }
            for term in terms {
                arguments.push(self.operand(frame, term, dot));
            }
            if let Some(piped) = piped {
                arguments.push(piped);
            }
        }
        call(self, &arguments)
    }

    fn command(
        &mut self,
        frame: &mut Frame<'_>,
        first: &Term,
        rest: &[Term],
        piped: Option<Value>,
        dot: &Value,
    ) -> Value {
        let (receiver, names) = match first {
            Term::Function(number) => {
                return match functions::function(*number) {
                    Function::Logic { stops_at } => self.logic(frame, rest, piped, dot, stops_at),
                    function => self.with_arguments(frame, rest, piped, dot, |this, arguments| {
                        functions::call(this, function, arguments)
                    }),
                };
            }
            Term::Fields(names) => (dot.clone(), names),
            Term::VariableFields(slot, names) => (frame.variables[*slot].clone(), names),
            Term::Chain(base, names) => (self.operand(frame, base, dot), names),
            _ => return self.operand(frame, first, dot),
        };
        let text = frame.text;
        self.with_arguments(frame, rest, piped, dot, |this, arguments| this.fields(text, &receiver, names, arguments))
    }

    fn fields(&mut self, text: &str, receiver: &Value, names: &[Span], arguments: &[Value]) -> Value {
        let mut value = Cow::Borrowed(receiver);
        // Go fails on a field of nil only in the middle of a chain that began with something.
        let is_strict = !value.is_nil();
        for (position, name) in names.iter().enumerate() {
            if position > FREE_TERMS && !self.pay(1) {
                break;
            }
            let name = &text[name.range()];
            let arguments = if position + 1 == names.len() { arguments } else { &[] };
            // `.Template.Name` differs for each file, though the context is the same map, so the memo must not keep it.
            if name == "Name" && value.as_map().is_some_and(|map| map.borrow().entries.contains_key("BasePath")) {
                self.memo.spoil();
            }
            if let Some(result) = self.method(&value, name, arguments) {
                self.pay_for(&result);
                value = Cow::Owned(result);
                continue;
            }
            if is_strict && position > 0 {
                self.mark(value.path, Uses::NEEDED);
            }
            if value.as_map().is_none() && (is_strict || !value.is_nil()) {
                self.mark(value.path, if value.is_nil() { Uses::TRUTH } else { Uses::WRONG_SHAPE | Uses::KIND });
                self.fail_on_type(&value, || format!("cannot take the field {name} of a value that is not a map"));
            }
            value = Cow::Owned(self.member(&value, Step::Name(name)));
        }
        self.watch(&value);
        value.into_owned()
    }
}
