//! The strings of the chart's own between which decisions have chosen.

use std::rc::Rc;

use smallvec::SmallVec;

use values_why_base::source::Str;

use super::{Flow, FlowId, Holds, Ledger, NO_FLOW, Taint};

/// A text that was chosen among more strings than this counts as any text.
const MOST_STRINGS: usize = 256;

/// Two strings that come from no value, of which a decision took one.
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

    /// The strings among which a text was chosen, sorted. `None` if it could also have been something else.
    ///
    /// The result for each flow is kept, because a chart may ask about thousands of texts that share their choices.
    pub(in crate::trace) fn chosen_among(&mut self, flow: FlowId) -> Option<Rc<[Str]>> {
        if !self.has_choice(flow) || self.holds(flow).intersects(Holds::CONTENT | Holds::UNLISTED) {
            return None;
        }
        let mut pending = vec![flow];
        while let Some(&id) = pending.last() {
            let inner_flows = self.inner_flows_with_choices(id);
            if let Some(&inner) = inner_flows.iter().find(|inner| !self.chosen_strings.contains_key(inner)) {
                pending.push(inner);
                continue;
            }
            pending.pop();
            if !self.chosen_strings.contains_key(&id) {
                let strings = self.join_chosen_strings(id, &inner_flows);
                self.chosen_strings.insert(id, strings);
            }
        }
        self.chosen_strings[&flow].clone()
    }

    fn inner_flows_with_choices(&self, id: FlowId) -> SmallVec<[FlowId; 2]> {
        let inner_flows = match self.flows[id as usize].flow {
            Flow::Both(first, second) => [first, second],
            Flow::WholeRead(inner)
            | Flow::Doubted(inner, _)
            | Flow::Derived(inner)
            | Flow::Guarded(inner, _)
            | Flow::Chosen(_, inner) => [inner, NO_FLOW],
            _ => [NO_FLOW; 2],
        };
        inner_flows.into_iter().filter(|&inner| self.has_choice(inner)).collect()
    }

    /// A flow's own strings with those of the flows inside it, which are known already.
    fn join_chosen_strings(&self, id: FlowId, inner_flows: &[FlowId]) -> Option<Rc<[Str]>> {
        let mut lists = inner_flows.iter().map(|inner| self.chosen_strings[inner].clone());
        let first = lists.next().unwrap_or(Some(Rc::from([])))?;
        let second = lists.next().unwrap_or(Some(Rc::from([])))?;
        let mut own = Vec::new();
        if let Flow::Chosen(number, _) = self.flows[id as usize].flow {
            let choice = &self.choices[number as usize];
            own.extend([&choice.winner, &choice.loser]);
        }
        if own.is_empty() && Rc::ptr_eq(&first, &second) {
            return Some(first);
        }
        let is_new = |string: &&Str| !string.is_empty() && first.binary_search(string).is_err();
        let mut strings: Vec<Str> = second.iter().chain(own).filter(is_new).cloned().collect();
        if strings.is_empty() {
            return Some(first);
        }
        strings.extend_from_slice(&first);
        strings.sort();
        strings.dedup();
        if strings.len() <= MOST_STRINGS { Some(strings.into()) } else { None }
    }
}
