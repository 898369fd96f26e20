//! Decisions that the trace can only guess: random ones, and those that depend on what `lookup` finds in a cluster.

use std::rc::Rc;

use super::ledger::{FlowId, GuardId, LIVE, Taint};
use super::machine::Machine;
use super::text::{Span, Text};
use super::value::{Data, Value};

impl Machine<'_> {
    /// Whether Helm may make this decision of running code the other way.
    pub(super) fn is_guess(&self, why: FlowId) -> bool {
        self.doubts_lookup && self.control.is_live() && self.ledger.taint(why).any(Taint::LOOKUP)
    }

    /// Records a decision that another render may make the other way.
    pub(super) fn record_if_random(&mut self, why: FlowId) {
        if self.control.is_live() && self.ledger.taint(why).any(Taint::RANDOM) {
            self.incidents.record_random_branch();
        }
    }

    /// Makes the values in some text count only as far as the guard lets them.
    pub(super) fn doubt_spans(&mut self, spans: &mut [Span], guard: GuardId) {
        for span in spans.iter_mut().filter(|span| !span.is_note()) {
            span.flow = self.ledger.doubted(span.flow, guard);
        }
    }

    /// As [`Self::doubt_spans`], for a string. What is computed from any other value still counts.
    pub(super) fn doubt_value(&mut self, value: &mut Value, guard: GuardId) {
        if guard == LIVE {
            return;
        }
        let Some(shown) = value.as_str() else { return };
        let mut text = Text::default();
        self.write_as(&mut text, value, shown);
        self.doubt_spans(&mut text.spans, guard);
        *value = Value::computed(Data::Text(Rc::new(text)), self.ledger.reason(value.flow));
    }
}
