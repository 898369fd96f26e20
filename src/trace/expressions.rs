//! Evaluates pipelines, fields and calls.

use super::functions::{self, Function};
use super::ledger::Cause;
use super::machine::Machine;
use super::members::Step;
use super::paths::Uses;
use super::statements::Frame;
use super::value::{Data, Value};
use crate::template::{Pipeline, Span, Term};

impl Machine<'_> {
    pub fn pipeline(&mut self, frame: &mut Frame<'_>, pipeline: &Pipeline, dot: &Value) -> Value {
        let value = self.commands(frame, pipeline, dot);
        for &slot in &pipeline.targets {
            let mut value = value.clone();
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
        value
    }

    /// A pipeline's value, with no assignment.
    pub fn commands(&mut self, frame: &mut Frame<'_>, pipeline: &Pipeline, dot: &Value) -> Value {
        self.move_to(frame, pipeline.span);
        let mut piped = None;
        for command in &pipeline.commands {
            if let Some((first, rest)) = command.split_first() {
                piped = Some(self.command(frame, first, rest, piped, dot));
            }
        }
        piped.unwrap_or(Value::NIL)
    }

    pub(super) fn operand(&mut self, frame: &mut Frame<'_>, term: &Term, dot: &Value) -> Value {
        self.command(frame, term, &[], None, dot)
    }

    fn arguments(&mut self, frame: &mut Frame<'_>, terms: &[Term], piped: Option<Value>, dot: &Value) -> Vec<Value> {
        if terms.len() > 8 && !self.pay(terms.len()) {
            return Vec::new();
        }
        terms.iter().map(|term| self.operand(frame, term, dot)).chain(piped).collect()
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
            Term::Dot => return dot.clone(),
            Term::Nil => return Value::NIL,
            Term::Bool(value) => return Data::Bool(*value).into(),
            Term::Int(value) => return Data::Int(*value).into(),
            Term::Float(value) => return Data::Float(*value).into(),
            Term::Str(text) => return Data::Str(text.clone()).into(),
            Term::Variable(slot) => return frame.variables[*slot].clone(),
            Term::Group(pipeline) => {
                let site = self.control.site();
                let value = self.nest(|this| this.pipeline(frame, pipeline, dot)).unwrap_or(Value::NIL);
                self.control.move_to(site);
                return value;
            }
            Term::Function(number) => {
                let function = functions::function(*number);
                if let Function::Logic { stops_at } = function {
                    return self.logic(frame, rest, piped, dot, stops_at);
                }
                let arguments = self.arguments(frame, rest, piped, dot);
                return functions::call(self, function, &arguments);
            }
            Term::Fields(names) => (dot.clone(), names),
            Term::VariableFields(slot, names) => (frame.variables[*slot].clone(), names),
            Term::Chain(base, names) => (self.operand(frame, base, dot), names),
        };
        let arguments = self.arguments(frame, rest, piped, dot);
        self.fields(frame.text, receiver, names, &arguments)
    }

    fn fields(&mut self, text: &str, mut value: Value, names: &[Span], arguments: &[Value]) -> Value {
        // Go fails on a field of nil only in the middle of a chain that began with something.
        let is_strict = !value.is_nil();
        for (position, name) in names.iter().enumerate() {
            if position > 8 && !self.pay(1) {
                break;
            }
            let name = &text[name.range()];
            let arguments = if position + 1 == names.len() { arguments } else { &[] };
            // `.Template.Name` is another for each file, in the same context.
            if name == "Name" && value.as_map().is_some_and(|map| map.borrow().entries.contains_key("BasePath")) {
                self.memo.spoil();
            }
            if let Some(result) = self.method(&value, name, arguments) {
                self.pay_for(&result);
                value = result;
                continue;
            }
            if is_strict && position > 0 {
                self.mark(value.path, Uses::NEEDED);
            }
            if value.as_map().is_none() && (is_strict || !value.is_nil()) {
                self.mark(value.path, if value.is_nil() { Uses::TRUTH } else { Uses::WRONG_SHAPE | Uses::KIND });
                self.fail_on_type(&value, || format!("cannot take the field {name} of a value that is not a map"));
            }
            value = self.member(&value, Step::Name(name));
        }
        self.watch(&value);
        value
    }
}
