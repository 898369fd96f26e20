//! Charges the evaluator's work to its budget, and ends the work where it passes a limit.

use std::rc::Rc;

use values_why_base::limits::{LIST_ITEMS, RUN_DEPTH, STRING_BYTES, VALUE_DEPTH};

use super::budget::{Audit, BYTES_PER_STEP, Depth, MAP_STEPS};
use super::ledger::LIVE;
use super::machine::Machine;
use super::value::{Data, Value};

impl Machine<'_> {
    /// Spends steps, and says whether the trace may go on.
    pub(super) fn spend(&mut self, steps: usize) -> bool {
        self.budget.spend(steps as u64);
        self.goes_on(steps)
    }

    /// As [`Self::spend`], for what is built or copied.
    pub(super) fn pay(&mut self, steps: usize) -> bool {
        self.budget.build(steps as u64);
        self.goes_on(steps)
    }

    #[inline]
    fn goes_on(&mut self, asked: usize) -> bool {
        if self.budget.charge(asked) {
            self.audit(self.budget.open(self.total(), asked as u64));
        }
        !self.incidents.is_stopped() && (self.budget.walks_untaken() || self.control.is_live())
    }

    /// The steps by which a call counts as costly.
    pub(super) fn spent(&self) -> u64 {
        self.budget.spent() + self.ledger.size()
    }

    pub(super) fn total(&self) -> u64 {
        self.budget.total(self.ledger.size() + 4 * self.library.tokens() as u64)
    }

    #[cold]
    fn audit(&mut self, audit: Audit) {
        if self.incidents.is_stopped() {
            return;
        }
        if let Some(limit) = self.budget.passed_limit(self.total(), audit) {
            let was_walking = self.budget.stop_walking();
            let problem = self.problem(format!("the templates take more than the limit of {limit}"));
            self.incidents.pass_limit(problem, self.control.is_live() && !was_walking);
            match self.control.guard() {
                LIVE if was_walking => self.audit(audit),
                LIVE => {}
                _ => self.budget.refuse(audit),
            }
        }
        self.budget.close(audit, self.total());
    }

    /// Pays for a string of this size, before it is built.
    #[inline]
    pub(super) fn afford(&mut self, bytes: usize) -> bool {
        if bytes > STRING_BYTES {
            self.give_up(format!("a string is longer than the limit of {} MiB", STRING_BYTES >> 20));
            return false;
        }
        self.spend(bytes / BYTES_PER_STEP)
    }

    /// Whether a list may be this long.
    pub(super) fn allows_items(&mut self, count: usize) -> bool {
        if count > LIST_ITEMS {
            self.give_up(format!("a list is longer than the limit of {LIST_ITEMS} items"));
        }
        count <= LIST_ITEMS
    }

    /// Pays for a function's result, unless it existed before.
    #[inline]
    pub(super) fn pay_for(&mut self, value: &Value) {
        match &value.data {
            Data::List(items, _) if Rc::strong_count(items) == 1 => self.pay(3 + 2 * items.len()),
            Data::Map(map) if Rc::strong_count(map) == 1 => {
                let entries = map.borrow().entries.len_unrecorded() + map.borrow().untaken_keys.len();
                self.pay(MAP_STEPS + 3 * entries)
            }
            Data::Text(text) if text.text.len() > STRING_BYTES => self.afford(text.text.len()),
            Data::Text(_) => self.pay(4),
            _ => true,
        };
    }

    pub(super) fn leave_unfollowed(&mut self, message: String) {
        self.incidents.leave_unfollowed(self.problem(message));
    }

    /// Ends the trace, unless the code that went past a limit does not run.
    #[cold]
    pub(super) fn give_up(&mut self, message: String) {
        if self.control.is_live() {
            self.leave_unread(message);
        }
    }

    /// As [`Self::give_up`], where code is left unread, so that it matters even if it does not run.
    #[cold]
    pub(super) fn leave_unread(&mut self, message: String) {
        self.incidents.pass_limit(self.problem(message), self.control.is_live());
    }

    /// Runs `walk` one level further inside a value, which may hold itself.
    pub(super) fn descend<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.budget.depth(Depth::Value) > VALUE_DEPTH {
            self.give_up(format!("a value is nested deeper than the limit of {VALUE_DEPTH} levels"));
            return None;
        }
        if !self.spend(1) {
            return None;
        }
        self.budget.go_in(Depth::Value);
        let result = walk(self);
        self.budget.come_out(Depth::Value);
        Some(result)
    }

    /// Runs a block or a parenthesis, if the stack has room for it.
    #[inline]
    pub(super) fn nest<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.budget.depth(Depth::Run) >= RUN_DEPTH {
            self.leave_unread(format!("blocks and calls are nested deeper than the limit of {RUN_DEPTH} levels"));
            return None;
        }
        self.budget.go_in(Depth::Run);
        let result = run(self);
        self.budget.come_out(Depth::Run);
        Some(result)
    }
}
