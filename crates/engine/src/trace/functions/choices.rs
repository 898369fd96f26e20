//! Functions that test values or choose between them, and those that Helm's engine adds.

use super::table::Tracked;
use crate::trace::fault::FaultKind;
use crate::trace::ledger::{Cause, Flow, FlowId, NO_FLOW, Taint};
use crate::trace::machine::Machine;
use crate::trace::paths::{NO_PATH, Uses};
use crate::trace::value::{Data, Map, MapType, Value};

pub(super) fn find(name: &str) -> Option<Tracked> {
    Some(match name {
        "not" | "empty" => |m, a| Some(Value::computed(Data::Bool(!a.first()?.is_true()), m.truth(&a[0]))),
        "all" => |m, a| Some(Value::computed(Data::Bool(a.iter().all(Value::is_true)), truths(m, a))),
        "any" => |m, a| Some(Value::computed(Data::Bool(a.iter().any(Value::is_true)), truths(m, a))),
        "default" => |m, a| Some(first_set(m, &[a.get(1).unwrap_or(&Value::NIL), a.first()?])),
        "coalesce" => |m, a| Some(first_set(m, &a.iter().chain([&Value::NIL]).collect::<Vec<_>>())),
        "ternary" => ternary,
        "kindOf" => |m, a| Some(describe(m, a.first()?, kind_of(&a[0]).into())),
        "kindIs" => |m, a| Some(describe(m, a.get(1)?, Data::Bool(a[0].as_str()? == kind_of(&a[1])).into())),
        "typeOf" => |m, a| Some(describe(m, a.first()?, type_of(m, &a[0]).into())),
        "typeIs" | "typeIsLike" => {
            |m, a| Some(describe(m, a.get(1)?, Data::Bool(a[0].as_str()? == type_of(m, &a[1])).into()))
        }
        "required" => required,
        "fail" => fail,
        "include" => |m, a| Some(m.include_computed(a.first()?, a.get(1)?)),
        "tpl" => |m, a| {
            m.expect_string(a.first()?);
            Some(m.tpl(&a[0], a.get(1)?))
        },
        "lookup" => lookup,
        "call" => |_, _| None,
        _ => return None,
    })
}

fn truths(machine: &mut Machine<'_>, values: &[Value]) -> FlowId {
    values.iter().fold(NO_FLOW, |flow, value| {
        let truth = machine.truth(value);
        machine.ledger.both(flow, truth)
    })
}

/// The first candidate that is not empty, or else the last.
fn first_set(machine: &mut Machine<'_>, candidates: &[&Value]) -> Value {
    let chosen = candidates.iter().position(|value| value.is_true()).unwrap_or(candidates.len() - 1);
    let mut result = candidates[chosen].clone();
    for (position, candidate) in candidates.iter().enumerate().take(candidates.len() - 1).take(chosen + 1) {
        let why = machine.truth(candidate);
        let guard = machine.value_guard(Cause::Rival, why);
        if position < chosen && machine.is_guess(why) {
            machine.doubt_value(&mut result, guard);
        }
        machine.add_flow(&mut result.flow, why);
        if position < chosen {
            machine.swallow(candidate, &mut result);
        }
        let losers = if position < chosen { &candidates[position..=position] } else { &candidates[chosen + 1..] };
        losers.iter().for_each(|loser| machine.add_alternative(&mut result, loser, guard));
    }
    result
}

impl Machine<'_> {
    /// Records that `fallback` replaces a `false` or a `0`, which the user may have meant.
    pub(super) fn swallow(&mut self, empty: &Value, fallback: &mut Value) {
        let is_meant = matches!(empty.data, Data::Bool(_) | Data::Int64(_) | Data::Float(_)) && empty.path != NO_PATH;
        if is_meant && fallback.is_true() && self.control.is_live() {
            self.fallbacks.insert(empty.path, fallback.clone());
            let flow = self.using(empty.path, Uses::SWALLOWED);
            self.add_flow(&mut fallback.flow, flow);
        }
    }
}

fn ternary(machine: &mut Machine<'_>, arguments: &[Value]) -> Option<Value> {
    let [yes, no, condition] = arguments else { return None };
    let why = machine.truth(condition);
    machine.record_if_random(why);
    machine.mark(condition.path, Uses::NEEDED);
    if !matches!(condition.data, Data::Bool(_)) {
        machine.enter(why);
        machine.fail_on_type(condition, || "ternary takes only true or false as its condition".into());
    }
    let (taken, other) = if condition.is_true() { (yes, no) } else { (no, yes) };
    let mut result = taken.clone();
    let guard = machine.value_guard(Cause::Branch, why);
    if machine.is_guess(why) {
        machine.doubt_value(&mut result, guard);
    }
    machine.add_flow(&mut result.flow, why);
    machine.add_alternative(&mut result, other, guard);
    Some(result)
}

fn describe(machine: &mut Machine<'_>, value: &Value, description: Value) -> Value {
    let flow = machine.aspect(value, Uses::KIND);
    Value { flow: machine.ledger.wrap(flow, Flow::Derived, Taint::NONDETERMINISTIC), ..description }
}

fn kind_of(value: &Value) -> &'static str {
    match &value.data {
        Data::Str(_) | Data::Text(_) => "string",
        Data::Map(map) if matches!(map.borrow().kind, MapType::Struct | MapType::KubeVersion) => "struct",
        _ => value.outline().kind(),
    }
}

fn type_of(machine: &Machine<'_>, value: &Value) -> &'static str {
    match &value.data {
        Data::Str(_) | Data::Text(_) => "string",
        Data::Map(map) if map.borrow().kind != MapType::Values => value.outline().type_name(),
        Data::Map(_) if machine.dialect.is_helm_4() => "common.Values",
        Data::Map(_) => "chartutil.Values",
        _ => value.outline().type_name(),
    }
}

fn required(machine: &mut Machine<'_>, arguments: &[Value]) -> Option<Value> {
    let [message, value] = arguments else { return None };
    let why = machine.truth(value);
    machine.enter(why);
    machine.ledger.decides_failure(why);
    if value.is_nil() || value.as_str() == Some("") {
        machine.fail(FaultKind::Required, &arguments[1..], || message.as_str().unwrap_or_default().to_owned());
        fail(machine, arguments);
    } else if message.as_str().is_some() {
        let flow = machine.content(message);
        let guard = machine.inner_guard(Cause::Branch, why);
        machine.ledger.enter(flow, guard);
    }
    Some(value.clone())
}

fn fail(machine: &mut Machine<'_>, arguments: &[Value]) -> Option<Value> {
    let flow = machine.content(arguments.first()?);
    machine.enter(flow);
    if machine.ledger.are_notes_running() {
        let kept_out_by = machine.ledger.chain(machine.control.guard()).into_iter().map(|guard| guard.why);
        let conditions: Vec<FlowId> = kept_out_by.chain(machine.control.held().iter().map(|held| held.why)).collect();
        conditions.into_iter().for_each(|why| machine.ledger.decides_failure(why));
    }
    machine.fail(FaultKind::Refused, arguments, || arguments[0].as_str().unwrap_or_default().to_owned());
    Some("".into())
}

/// With no cluster there is nothing to find. What is asked for matters only where there is one.
fn lookup(machine: &mut Machine<'_>, arguments: &[Value]) -> Option<Value> {
    let mut flow = machine.ledger.tainted(Taint::LOOKUP);
    let asked = machine.contents(arguments);
    let guard = machine.value_guard(Cause::Branch, flow);
    let asked = machine.ledger.guarded(asked, guard);
    machine.add_flow(&mut flow, asked);
    arguments.iter().for_each(|argument| machine.mark(argument.path, Uses::NEEDED));
    Some(Value { flow, ..Map::default().into() })
}
