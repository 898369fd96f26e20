//! The strings of the chart's own between which decisions have chosen.

use values_why_base::source::Str;

use super::{Flow, FlowId, Holds, Ledger, NO_FLOW, Taint};

/// Two strings that come from no value, of which a decision took one.
#[derive(Clone)]
pub(in crate::trace) struct Choice {
    pub winner: Str,
    pub loser: Str,
}

impl Ledger {
    /// The flow of a choice. The loser's flow says what else the loser could have been.
    pub(in crate::trace) fn chosen(&mut self, choice: Choice, loser_flow: FlowId) -> FlowId {
        self.choices.push(choice);
        self.push(Flow::Chosen(self.choices.len() as u32 - 1, loser_flow), Taint::NONE)
    }

    /// As [`Self::reason`], for decisions that may have had a template print any other text.
    pub(in crate::trace) fn reason_for_unlisted_text(&mut self, decided: FlowId) -> FlowId {
        let flow = self.reason(decided);
        if flow != NO_FLOW {
            self.flows[flow as usize].holds |= Holds::UNLISTED;
        }
        flow
    }

    pub(in crate::trace) fn has_choice(&self, flow: FlowId) -> bool {
        self.holds(flow).contains(Holds::CHOICE)
    }

    /// The choices behind a text, or none if it could also have been something that they do not list.
    pub(in crate::trace) fn choices_behind(&self, flow: FlowId) -> Vec<Choice> {
        let mut choices = Vec::new();
        if !self.has_choice(flow) || self.holds(flow).intersects(Holds::CONTENT | Holds::UNLISTED) {
            return choices;
        }
        self.collect(
            flow,
            |id| self.has_choice(id),
            |flow, depth| match flow {
                Flow::Derived(inner) | Flow::Guarded(inner, _) => Some((inner, depth)),
                Flow::Chosen(number, loser_flow) => {
                    choices.push(self.choices[number as usize].clone());
                    Some((loser_flow, depth))
                }
                _ => None,
            },
        );
        choices
    }
}
