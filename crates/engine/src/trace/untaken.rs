//! Walks code that does not run, takes back what it changes, and keeps that as alternatives.

use super::heap::Change;
use super::ledger::GuardId;
use super::machine::Machine;
use super::notes::Note;
use super::statements::Frame;
use super::value::Value;
use crate::template::Statement;

/// The assignments and the changes to maps that untaken code would have made.
#[derive(Default)]
pub(super) struct Effects {
    guard: GuardId,
    variables: Vec<(usize, Value)>,
    /// Each with the value that the key would have had.
    changes: Vec<Change>,
}

impl Machine<'_> {
    pub(super) fn walk(&mut self, frame: &mut Frame<'_>, guard: GuardId, body: &[Statement], dot: &Value) -> Effects {
        if body.iter().all(|statement| matches!(statement, Statement::Text(_)) && self.notes.is_none()) {
            return Effects::default();
        }
        self.walk_untaken(frame, guard, |this, frame| {
            this.block(frame, body, dot);
        })
    }

    /// Evaluates code that does not run, with no output, and takes back whatever it changed.
    pub(super) fn walk_untaken<'t>(
        &mut self,
        frame: &mut Frame<'t>,
        guard: GuardId,
        walk: impl FnOnce(&mut Self, &mut Frame<'t>),
    ) -> Effects {
        let assigned = frame.assigned.len();
        let muted = std::mem::replace(&mut frame.muted, true);
        let printed = std::mem::take(&mut frame.out);
        let mut effects = self.untaken(guard, |this| walk(this, frame));
        frame.muted = muted;
        let kept_out = std::mem::replace(&mut frame.out, printed);
        if !kept_out.spans.is_empty() {
            let end = frame.out.text.len();
            self.note(&mut frame.out, end, Note::KeptOut(guard, kept_out));
        }
        if frame.assigned.len() > assigned {
            effects.variables = frame.assigned.split_off(assigned);
            effects.variables.reverse();
            effects.variables.iter_mut().for_each(|(slot, old)| std::mem::swap(&mut frame.variables[*slot], old));
            // Of several assignments to one variable, the last would have stood.
            effects.variables.sort_by_key(|(slot, _)| *slot);
            effects.variables.dedup_by_key(|(slot, _)| *slot);
        }
        effects
    }

    /// As [`Self::walk_untaken`], for code with no variables in common with the current template.
    pub(super) fn untaken(&mut self, guard: GuardId, walk: impl FnOnce(&mut Self)) -> Effects {
        let mut effects = Effects { guard, ..Effects::default() };
        if !self.budget.walks_untaken() {
            return effects;
        }
        let changes = self.heap.untaken_changes();
        let was_suspended = self.memo.is_suspended();
        let detour = self.control.begin_detour(guard);
        walk(self);
        self.control.end_detour(detour);
        self.memo.set_suspended(was_suspended);
        effects.changes = self.heap.undo_after(changes);
        effects
    }

    /// Keeps what untaken code would have assigned as alternatives. Variables from `first_inner` on are out of scope.
    #[inline]
    pub(super) fn settle(&mut self, frame: &mut Frame<'_>, effects: Effects, first_inner: usize) {
        if !(effects.variables.is_empty() && effects.changes.is_empty()) {
            self.keep_effects(frame, effects, first_inner);
        }
    }

    fn keep_effects(&mut self, frame: &mut Frame<'_>, effects: Effects, first_inner: usize) {
        let reason = self.ledger.reason(self.ledger.guard(effects.guard).why);
        for (slot, would_be) in effects.variables.iter().filter(|(slot, _)| *slot < first_inner) {
            let mut value = frame.variables[*slot].clone();
            self.add_alternative(&mut value, would_be, effects.guard);
            self.add_flow(&mut value.flow, reason);
            self.assign(frame, *slot, value, true);
        }
        for Change { map, key, old: would_be } in effects.changes {
            if !self.pay(0) {
                break;
            }
            self.heap.outdate(&map);
            let present = map.borrow().entries.get(&key).cloned();
            let untaken_key = || map.borrow().untaken_keys.get(&key).cloned();
            let mut value = present.clone().or_else(untaken_key).unwrap_or(Value::NIL);
            self.add_alternative(&mut value, &would_be.unwrap_or(Value::NIL), effects.guard);
            self.add_flow(&mut value.flow, reason);
            match present {
                Some(_) => self.replace(&map, key, Some(value)),
                None => drop(map.borrow_mut().untaken_keys.insert(key, value)),
            }
        }
    }
}
