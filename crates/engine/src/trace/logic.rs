//! `and` and `or`: which operand decides, and what keeps each of the others from counting.

use smallvec::SmallVec;

use super::ledger::{Cause, Flow, FlowId, NO_FLOW, Taint};
use super::machine::Machine;
use super::statements::Frame;
use super::value::Value;
use crate::template::Term;

/// An operand that has a value already, since it was piped in, or one that is yet to be evaluated.
type Operand<'t> = Result<Value, &'t Term>;

/// An operand after the one that decided.
struct Skipped {
    value: Value,
    /// What its truth rests on, if it would decide alike and the values alone say so.
    agrees: Option<FlowId>,
}

impl Machine<'_> {
    /// `and` stops at the first false operand, and `or` at the first true one.
    pub(super) fn logic(
        &mut self,
        frame: &mut Frame<'_>,
        terms: &[Term],
        piped: Option<Value>,
        dot: &Value,
        stops_at: bool,
    ) -> Value {
        let mut non_deciding = SmallVec::<[(Value, FlowId); 3]>::new();
        let mut operands = terms.iter().map(Err).chain(piped.map(Ok));
        let mut decider = None;
        for operand in operands.by_ref() {
            let value = operand.unwrap_or_else(|term| self.operand(frame, term, dot));
            let why = self.truth(&value);
            if value.is_true() == stops_at {
                decider = Some((value, why));
                break;
            }
            non_deciding.push((value, why));
        }
        let is_decided = decider.is_some();
        let Some((mut result, why)) = decider.or_else(|| non_deciding.pop()) else { return Value::NIL };
        let skipped = self.skip(frame, operands, dot, why, stops_at);

        // In `and (.Capabilities.APIVersions.Has "x") .Values.off`, the cluster decides first, but the value would
        // decide the same on any cluster. So the value is the reason.
        let mut agreeing = skipped.iter().filter_map(|operand| operand.agrees);
        let firm = if self.ledger.taint(why) == Taint::NONE { None } else { agreeing.next() };
        let reason = firm.unwrap_or(why);
        let joint = agreeing.fold(NO_FLOW, |all, other| {
            let pair = self.ledger.jointly(reason, other);
            self.ledger.both(all, pair)
        });
        let whole_reason = self.ledger.both(reason, joint);
        let guard = self.value_guard(Cause::Branch, whole_reason);

        let mut own_flow = std::mem::replace(&mut result.flow, joint);
        for (value, truth) in non_deciding {
            let flow = if is_decided { self.ledger.passed(truth, guard) } else { truth };
            self.add_flow(&mut result.flow, flow);
            if stops_at {
                self.add_alternative(&mut result, &value, guard);
            }
        }
        for operand in &skipped {
            let is_reason = firm.is_some() && operand.agrees == firm;
            let guard = if is_reason { self.value_guard(Cause::Branch, why) } else { guard };
            self.add_alternative(&mut result, &operand.value, guard);
        }
        if let Some(firm) = firm {
            let reason = self.ledger.reason(firm);
            let own = self.ledger.wrap(own_flow, Flow::Derived, Taint::CLUSTER);
            own_flow = self.ledger.both(own, reason);
        }
        self.add_flow(&mut result.flow, own_flow);
        result
    }

    /// Walks the operands that the decision `why` keeps from running.
    fn skip<'t>(
        &mut self,
        frame: &mut Frame<'_>,
        operands: impl Iterator<Item = Operand<'t>>,
        dot: &Value,
        why: FlowId,
        stops_at: bool,
    ) -> Vec<Skipped> {
        let mut guard = self.inner_guard(Cause::Branch, why);
        let mut skipped = Vec::new();
        for operand in operands {
            let mut value = Value::NIL;
            let effects = self.walk_untaken(frame, guard, |this, frame| {
                value = operand.unwrap_or_else(|term| this.operand(frame, term, dot));
            });
            self.settle(frame, effects, usize::MAX);
            let truth = if value.is_true() == stops_at { Some(self.truth(&value)) } else { None };
            let agrees = truth.filter(|&truth| self.ledger.taint(truth) == Taint::NONE);
            if let Some(firm) = agrees
                && self.ledger.guard(guard).taint != Taint::NONE
            {
                guard = self.inner_guard(Cause::Branch, firm);
            }
            skipped.push(Skipped { value, agrees });
        }
        skipped
    }
}
