//! The errors, limits and unknown code that a trace has met.

use super::fault::Fault;
use super::paths::Site;

/// Something that went wrong at a place in a template.
#[derive(Clone, Debug)]
pub struct Problem {
    pub site: Site,
    pub message: String,
}

#[derive(Default)]
pub(super) struct Incidents {
    failure: Option<(Problem, Fault)>,
    unfollowed: Option<Problem>,
    blurred: Option<Problem>,
    is_cut_short: bool,
    is_stopped: bool,
    has_random_branch: bool,
}

impl Incidents {
    /// The first error in running code, at which Helm would stop.
    pub(super) fn failure(&self) -> Option<&Problem> {
        self.failure.as_ref().map(|(problem, _)| problem)
    }

    pub(super) fn fault(&self) -> Option<&Fault> {
        self.failure.as_ref().map(|(_, fault)| fault)
    }

    pub(super) fn fail(&mut self, problem: Problem, fault: Fault) {
        self.failure.get_or_insert((problem, fault));
    }

    /// Makes room for the next template's first error.
    pub(super) fn take_failure(&mut self) -> Option<(Problem, Fault)> {
        self.failure.take()
    }

    /// Why the outputs may not be Helm's.
    pub(super) fn gap(&self) -> Option<&Problem> {
        self.unfollowed().or(self.blurred())
    }

    /// Why some code was not followed.
    pub(super) fn unfollowed(&self) -> Option<&Problem> {
        self.unfollowed.as_ref()
    }

    pub(super) fn leave_unfollowed(&mut self, problem: Problem) {
        self.unfollowed.get_or_insert(problem);
    }

    /// The first call of an unknown function in running code. Its arguments are known, and its result is not.
    pub(super) fn blurred(&self) -> Option<&Problem> {
        self.blurred.as_ref()
    }

    pub(super) fn blur(&mut self, problem: Problem) {
        self.blurred.get_or_insert(problem);
    }

    /// Whether a limit kept some code from being followed.
    pub(super) fn is_cut_short(&self) -> bool {
        self.is_cut_short
    }

    /// Whether running code went past a limit.
    pub(super) fn is_stopped(&self) -> bool {
        self.is_stopped
    }

    pub(super) fn pass_limit(&mut self, problem: Problem, stops: bool) {
        self.leave_unfollowed(problem);
        self.is_cut_short = true;
        self.is_stopped |= stops;
    }

    /// Whether something random has decided a branch, a loop or a key in running code.
    pub(super) fn has_random_branch(&self) -> bool {
        self.has_random_branch
    }

    pub(super) fn record_random_branch(&mut self) {
        self.has_random_branch = true;
    }
}
