//! Bounds the time and the memory of a trace. A step stands for a small piece of work, or for 32 bytes built.

use std::rc::Rc;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;

use super::ledger::LIVE;
use super::machine::{Machine, Problem};
use super::value::{Data, Value};
use crate::limits::{LIST_ITEMS, RUN_DEPTH, STRING_BYTES, TRACE_BYTES, TRACE_STEPS, TRACE_TIME, VALUE_DEPTH};

pub const BYTES_PER_STEP: usize = 32;
/// The steps of a new map, whose first entry brings room for a dozen.
pub const MAP_STEPS: usize = 24;
const CHARGES_PER_CLOCK_READING: u32 = 64;
const STEPS_PER_MEMORY_READING: u64 = 500_000;

pub struct Budget {
    /// The steps of evaluation, by which a call counts as costly.
    pub steps: u64,
    /// The steps for what was built or copied.
    built: u64,
    /// The steps that dormant code asked for and did not get.
    refused: u64,
    next_memory_reading: u64,
    memory_before: usize,
    time: Duration,
    began: (Instant, ThreadTime),
    charges: u32,
    /// How deep inside a value the current walk is.
    value_depth: usize,
    /// How many blocks and parentheses are open, in all the calls under way.
    run_depth: usize,
}

impl Budget {
    pub fn new() -> Self {
        // A build without optimisation is about ten times slower.
        let time = if cfg!(debug_assertions) { 10 * TRACE_TIME } else { TRACE_TIME };
        let began = (Instant::now(), ThreadTime::now());
        Self {
            steps: 0,
            built: 0,
            refused: 0,
            next_memory_reading: STEPS_PER_MEMORY_READING,
            memory_before: memory_in_use().unwrap_or(0),
            time,
            began,
            charges: 0,
            value_depth: 0,
            run_depth: 0,
        }
    }

    /// Only processor time counts, so that a busy machine gives the same report. The wall clock is quicker to read.
    fn has_run_for(&self, time: Duration) -> bool {
        self.began.0.elapsed() > time && self.began.1.elapsed() > time
    }

    /// Most of what steps build is soon freed, and the process also holds other releases, so the lesser figure counts.
    fn bytes_held(&self, steps: u64) -> u64 {
        let grown = memory_in_use().map_or(u64::MAX, |bytes| bytes.saturating_sub(self.memory_before) as u64);
        grown.min(2 * steps * BYTES_PER_STEP as u64)
    }
}

fn memory_in_use() -> Option<usize> {
    memory_stats::memory_stats().map(|memory| memory.physical_mem)
}

impl Machine<'_> {
    /// Spends steps, and says whether the trace may go on.
    pub fn spend(&mut self, steps: usize) -> bool {
        self.budget.steps += steps as u64;
        self.goes_on(steps)
    }

    /// As [`Self::spend`], for what is built or copied.
    pub fn pay(&mut self, steps: usize) -> bool {
        self.budget.built += steps as u64;
        self.goes_on(steps)
    }

    fn goes_on(&mut self, asked: usize) -> bool {
        self.budget.charges = self.budget.charges.wrapping_add(1);
        let is_due = self.total() > self.budget.next_memory_reading;
        if is_due || self.budget.charges.is_multiple_of(CHARGES_PER_CLOCK_READING) {
            self.audit(asked as u64, is_due);
        }
        !self.stopped && (self.walks_dormant || self.guard == LIVE)
    }

    pub fn spent(&self) -> u64 {
        self.budget.steps + self.ledger.size()
    }

    pub fn total(&self) -> u64 {
        self.spent() + self.budget.built + 4 * self.library.tokens as u64 - self.budget.refused
    }

    /// Dormant code is skipped once four fifths of a limit are gone, so that running code has the rest.
    #[cold]
    fn audit(&mut self, asked: u64, reads_memory: bool) {
        let (total, fifths) = (self.total(), if self.walks_dormant { 4 } else { 5 });
        let bytes = || self.budget.bytes_held(total) + asked * BYTES_PER_STEP as u64;
        let limit = match () {
            () if self.stopped => return,
            () if total > TRACE_STEPS / 5 * fifths => Some(format!("{TRACE_STEPS} steps")),
            () if reads_memory && bytes() > TRACE_BYTES / 5 * fifths => Some(format!("{} MiB", TRACE_BYTES >> 20)),
            () if self.budget.has_run_for(self.budget.time / 5 * fifths as u32) => {
                Some(format!("{} seconds", TRACE_TIME.as_secs()))
            }
            () => None,
        };
        if let Some(limit) = limit {
            self.is_cut_short = true;
            self.note_gap(format!("the templates take more than the limit of {limit}"));
            let was_walking = std::mem::take(&mut self.walks_dormant);
            match self.guard {
                LIVE if was_walking => self.audit(asked, reads_memory),
                LIVE => self.stopped = true,
                _ => self.budget.refused += asked,
            }
        }
        if reads_memory {
            self.budget.next_memory_reading = self.total() + STEPS_PER_MEMORY_READING;
        }
    }

    /// Pays for a string of this size, before it is built.
    pub fn afford(&mut self, bytes: usize) -> bool {
        if bytes > STRING_BYTES {
            self.give_up(format!("a string is longer than the limit of {} MiB", STRING_BYTES >> 20));
            return false;
        }
        self.spend(bytes / BYTES_PER_STEP)
    }

    /// Whether a list may be this long.
    pub fn allows_items(&mut self, count: usize) -> bool {
        if count > LIST_ITEMS {
            self.give_up(format!("a list is longer than the limit of {LIST_ITEMS} items"));
        }
        count <= LIST_ITEMS
    }

    /// Pays for a function's result, unless it existed before.
    pub fn pay_for(&mut self, value: &Value) {
        match &value.data {
            Data::List(items, _) if Rc::strong_count(items) == 1 => self.pay(3 + 2 * items.len()),
            Data::Map(map) if Rc::strong_count(map) == 1 => {
                let entries = map.borrow().entries.len() + map.borrow().ghosts.len();
                self.pay(MAP_STEPS + 3 * entries)
            }
            Data::Text(text) if text.text.len() > STRING_BYTES => self.afford(text.text.len()),
            Data::Text(_) => self.pay(4),
            _ => true,
        };
    }

    pub fn note_gap(&mut self, message: String) {
        self.gap.get_or_insert(Problem { site: self.site, message });
    }

    /// Ends the trace, unless the code that went past a limit does not run.
    pub fn give_up(&mut self, message: String) {
        if self.guard == LIVE {
            self.leave_unread(message);
        }
    }

    /// As [`Self::give_up`], where code is left unread, so that it matters even if it does not run.
    pub fn leave_unread(&mut self, message: String) {
        self.note_gap(message);
        self.is_cut_short = true;
        self.stopped |= self.guard == LIVE;
    }

    /// Runs `walk` one level further inside a value, which may hold itself.
    pub fn descend<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.budget.value_depth > VALUE_DEPTH {
            self.give_up(format!("a value is nested deeper than the limit of {VALUE_DEPTH} levels"));
            return None;
        }
        if !self.spend(1) {
            return None;
        }
        self.budget.value_depth += 1;
        let result = walk(self);
        self.budget.value_depth -= 1;
        Some(result)
    }

    /// Runs a block or a parenthesis, if the stack has room for it.
    pub fn nest<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.budget.run_depth >= RUN_DEPTH {
            self.leave_unread(format!("blocks and calls are nested deeper than the limit of {RUN_DEPTH} levels"));
            return None;
        }
        self.budget.run_depth += 1;
        let result = run(self);
        self.budget.run_depth -= 1;
        Some(result)
    }
}
