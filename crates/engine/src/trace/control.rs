//! The position of the evaluator: at which action, inside which calls and conditions, and whether that code runs.

use values_why_base::source::Str;

use super::ledger::{FlowId, GuardId, LIVE, NO_FLOW};
use super::paths::{PathId, Site};
use super::value::Value;

/// A call of a named template that has not returned.
#[derive(Clone, Debug)]
pub struct Call {
    pub name: Str,
    pub site: Site,
    pub guard: GuardId,
}

/// A condition that held, or a loop that is under way.
#[derive(Clone, Copy, Debug)]
pub struct Held {
    pub site: Site,
    /// What the decision depended on.
    pub why: FlowId,
    pub is_loop: bool,
}

#[derive(Default)]
pub(super) struct Control {
    guard: GuardId,
    doubt: GuardId,
    site: Site,
    /// The decisions made so far in the current call.
    decided: FlowId,
    held: Vec<Held>,
    calls: Vec<Call>,
    /// The argument of each call.
    arguments: Vec<Value>,
    whole_read_item: PathId,
}

/// The position to return to after walking code that does not run.
pub(super) struct Detour {
    guard: GuardId,
    site: Site,
    decided: FlowId,
}

impl Control {
    /// The guard that keeps the current code from running, or `LIVE`.
    pub(super) fn guard(&self) -> GuardId {
        self.guard
    }

    pub(super) fn is_live(&self) -> bool {
        self.guard == LIVE
    }

    /// The guard under which the current code's uses count.
    pub(super) fn counting_guard(&self) -> GuardId {
        if self.is_live() { self.doubt } else { self.guard }
    }

    pub(super) fn begin_detour(&mut self, guard: GuardId) -> Detour {
        Detour { guard: std::mem::replace(&mut self.guard, guard), site: self.site, decided: self.decided }
    }

    pub(super) fn end_detour(&mut self, detour: Detour) {
        Detour { guard: self.guard, site: self.site, decided: self.decided } = detour;
    }

    /// A guard that a real cluster may close, though the current code runs without one.
    pub(super) fn doubt(&self) -> GuardId {
        self.doubt
    }

    pub(super) fn set_doubt(&mut self, doubt: GuardId) {
        self.doubt = doubt;
    }

    /// The action being evaluated.
    pub(super) fn site(&self) -> Site {
        self.site
    }

    pub(super) fn move_to(&mut self, site: Site) {
        self.site = site;
    }

    /// The decisions made so far in the current call.
    pub(super) fn decided(&self) -> FlowId {
        self.decided
    }

    pub(super) fn set_decided(&mut self, decided: FlowId) {
        self.decided = decided;
    }

    /// The conditions that held on the way here, outermost first.
    pub(super) fn held(&self) -> &[Held] {
        &self.held
    }

    pub(super) fn hold(&mut self, held: Held) {
        self.held.push(held);
    }

    pub(super) fn release(&mut self) -> Option<Held> {
        self.held.pop()
    }

    /// Outermost first.
    pub(super) fn calls(&self) -> &[Call] {
        &self.calls
    }

    /// The argument of each of [`Self::calls`].
    pub(super) fn arguments(&self) -> &[Value] {
        &self.arguments
    }

    /// Gives the caller's decisions, which [`Self::end_call`] takes.
    pub(super) fn begin_call(&mut self, name: Str, argument: Value) -> FlowId {
        self.arguments.push(argument);
        self.calls.push(Call { name, site: self.site, guard: self.guard });
        std::mem::replace(&mut self.decided, NO_FLOW)
    }

    /// Gives the decisions that the call made.
    pub(super) fn end_call(&mut self, outer: FlowId) -> FlowId {
        self.calls.pop();
        self.arguments.pop();
        std::mem::replace(&mut self.decided, outer)
    }

    /// The current item of a loop over all of `.Values`, or `NO_PATH` outside such a loop.
    pub(super) fn whole_read_item(&self) -> PathId {
        self.whole_read_item
    }

    /// Returns the previous item.
    pub(super) fn set_whole_read_item(&mut self, path: PathId) -> PathId {
        std::mem::replace(&mut self.whole_read_item, path)
    }
}
