//! Bounds the time and the memory of a trace. A step stands for a small piece of work, or for 32 bytes built.

use std::time::{Duration, Instant};

use cpu_time::ThreadTime;

use values_why_base::host::Cancellation;
use values_why_base::limits::{TRACE_BYTES, TRACE_STEPS, TRACE_TIME};

pub(super) const BYTES_PER_STEP: usize = 32;
/// The steps of a new map, beside those of its entries.
pub(super) const MAP_STEPS: usize = 24;
const CHARGES_PER_AUDIT: u32 = 256;
/// A charge of more steps is audited at once.
const LARGEST_UNAUDITED: usize = 256;
const STEPS_PER_MEMORY_READING: u64 = 500_000;

pub(super) struct Budget {
    /// The steps of evaluation, by which a call counts as costly.
    steps: u64,
    /// The steps for what was built or copied.
    built: u64,
    /// The steps that untaken code asked for and did not get.
    refused: u64,
    next_memory_reading: u64,
    memory_before: usize,
    time: Duration,
    began: (Instant, ThreadTime),
    charges: u32,
    /// By [`Depth`].
    depths: [usize; 2],
    walks_untaken: bool,
    cancellation: Cancellation,
}

/// What the evaluator's stack grows by.
#[derive(Clone, Copy)]
pub(super) enum Depth {
    /// The levels inside a value of the current walk.
    Value,
    /// The blocks and parentheses that are open, in all the calls under way.
    Run,
}

/// A charge at which the limits are looked at.
#[derive(Clone, Copy)]
pub(super) struct Audit {
    asked: u64,
    reads_memory: bool,
}

impl Budget {
    pub(super) fn new(walks_untaken: bool, cancellation: &Cancellation) -> Self {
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
            depths: [0; 2],
            walks_untaken,
            cancellation: cancellation.clone(),
        }
    }

    pub(super) fn spend(&mut self, steps: u64) {
        self.steps += steps;
    }

    pub(super) fn build(&mut self, steps: u64) {
        self.built += steps;
    }

    pub(super) fn spent(&self) -> u64 {
        self.steps
    }

    /// All the steps, with those of what is `kept` elsewhere.
    pub(super) fn total(&self, kept: u64) -> u64 {
        self.steps + self.built + kept - self.refused
    }

    /// Whether code that does not run is walked too.
    pub(super) fn walks_untaken(&self) -> bool {
        self.walks_untaken
    }

    /// Says whether it was walked until now.
    pub(super) fn stop_walking(&mut self) -> bool {
        std::mem::take(&mut self.walks_untaken)
    }

    /// Counts a charge of `asked` steps, and says whether an audit is due.
    pub(super) fn charge(&mut self, asked: usize) -> bool {
        self.charges = self.charges.wrapping_add(1);
        asked > LARGEST_UNAUDITED || self.charges.is_multiple_of(CHARGES_PER_AUDIT)
    }

    pub(super) fn open(&self, total: u64, asked: u64) -> Audit {
        Audit { asked, reads_memory: total > self.next_memory_reading }
    }

    /// Untaken code is skipped once four fifths of a limit are gone, so that running code has the rest.
    pub(super) fn passed_limit(&self, total: u64, audit: Audit) -> Option<String> {
        let fifths = if self.walks_untaken { 4 } else { 5 };
        let bytes = || self.bytes_held(total) + audit.asked * BYTES_PER_STEP as u64;
        if self.cancellation.is_cancelled() {
            // This only ends the trace. The driver then drops it, and returns an error of its own.
            Some("a check that was cancelled".to_owned())
        } else if total > TRACE_STEPS / 5 * fifths {
            Some(format!("{TRACE_STEPS} steps"))
        } else if audit.reads_memory && bytes() > TRACE_BYTES / 5 * fifths {
            Some(format!("{} MiB", TRACE_BYTES >> 20))
        } else {
            self.has_run_for(self.time / 5 * fifths as u32).then(|| format!("{} seconds", TRACE_TIME.as_secs()))
        }
    }

    /// Takes back the steps that were asked for, since the work will not be done.
    pub(super) fn refuse(&mut self, audit: Audit) {
        self.refused += audit.asked;
    }

    pub(super) fn close(&mut self, audit: Audit, total: u64) {
        if audit.reads_memory {
            self.next_memory_reading = total + STEPS_PER_MEMORY_READING;
        }
    }

    pub(super) fn depth(&self, depth: Depth) -> usize {
        self.depths[depth as usize]
    }

    pub(super) fn go_in(&mut self, depth: Depth) {
        self.depths[depth as usize] += 1;
    }

    pub(super) fn come_out(&mut self, depth: Depth) {
        self.depths[depth as usize] -= 1;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_audit_stops_the_trace_of_a_cancelled_check() {
        let cancellation = Cancellation::default();
        let budget = Budget::new(true, &cancellation);
        assert_eq!(budget.passed_limit(0, budget.open(0, 1)), None);
        cancellation.set(true);
        assert!(budget.passed_limit(0, budget.open(0, 1)).is_some());
    }
}
