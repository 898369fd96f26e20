//! Enters the uses in a flow into the tree of paths, once it has reached the output, a branch or a failure.

use super::{Cause, Flow, FlowId, FlowNode, GuardId, Holds, LIVE, Ledger};
use crate::trace::paths::{NO_PATH, PathId, Site, Untaken, Uses};

/// Untaken uses kept for one path.
const NEAREST_KEPT: usize = 16;
/// As many are kept however far from running they are, since the nearest may only check the value.
const FARTHER_KEPT: usize = 4;

/// Where a flow ends. That matters only to the uses by whole-values reads.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::trace) enum Sink {
    Decision,
    Output,
    /// A search that found nothing, and would find nothing with one value removed.
    Search,
}

#[derive(Clone, Copy)]
pub(super) struct Mode {
    guard: GuardId,
    /// The guard's rank.
    rank: u8,
    truth: bool,
    hashed: bool,
    /// Whether it is part of all the values, taken whole.
    whole_read: bool,
    sink: Sink,
}

impl Mode {
    fn bit(self) -> u64 {
        1 << (u8::from(self.truth) + 2 * u8::from(self.hashed) + 4 * u8::from(self.whole_read) + 8 * self.sink as u8)
    }
}

impl FlowNode {
    /// Whether entering the flow in this mode can mark anything new. It records the mode, so a repeat is skipped.
    fn is_first_entry(&mut self, mode: Mode, is_in_notes: bool) -> bool {
        let best_rank = if mode.hashed { self.rank.min(self.hashed_rank) } else { self.rank };
        if !self.holds.contains(Holds::USES) || (mode.guard != LIVE && best_rank <= mode.rank) {
            return false;
        }
        if self.entered != 0 || mode.guard == LIVE {
            let bit = if is_in_notes { mode.bit() << 32 } else { mode.bit() };
            if self.entered & if self.holds.contains(Holds::WHOLE_READ) { bit } else { bit | 1 } != 0 {
                return false;
            }
            self.entered |= if mode.guard == LIVE { bit } else { 0 };
        }
        if mode.guard != LIVE && (!mode.truth || matches!(self.flow, Flow::Both(..))) {
            if mode.hashed {
                self.hashed_rank = mode.rank;
            } else {
                self.rank = mode.rank;
            }
        }
        true
    }
}

impl Ledger {
    pub fn mark(&mut self, path: PathId, uses: Uses, site: Site, guard: GuardId) {
        if path == NO_PATH {
            return;
        }
        if guard == LIVE {
            self.paths.reach_mut(path).is_direct |= uses.any(Uses::EFFECT);
            return self.mark_live(path, uses, site);
        }
        if self.paths.reach(path).is_root && uses.any(Uses::DEEP | Uses::MEMBERS) && !self.counts_whole_reads(guard) {
            return;
        }
        let node = &mut self.paths[path];
        let first_deep = [Uses::WHOLE, Uses::CONTENT].into_iter().any(|deep| uses.any(deep) && !node.untaken.any(deep));
        node.untaken |= uses;
        if !uses.any(Uses::EFFECT) {
            return;
        }
        let rank = self.rank(guard);
        let best = self.paths[path].nearest.first().map_or(u8::MAX, |untaken| self.rank(untaken.guard));
        let node = &mut self.paths[path];
        if rank < best {
            node.nearest.insert(0, Untaken { guard, site, uses });
        } else if first_deep || node.nearest.len() < if rank == best { NEAREST_KEPT } else { FARTHER_KEPT } {
            node.nearest.push(Untaken { guard, site, uses });
        }
    }

    pub(in crate::trace) fn mark_live(&mut self, path: PathId, uses: Uses, site: Site) {
        let node = &mut self.paths[path];
        if uses.any(Uses::EFFECT) {
            self.notes.record(path, node.live.any(Uses::EFFECT));
        }
        let is_fuller = uses.any(Uses::DEEP) && !node.live.any(Uses::DEEP);
        node.live |= uses;
        if uses.any(Uses::EFFECT) && (is_fuller || node.used_at.is_none()) {
            node.used_at = Some(site);
        }
    }

    /// A whole-values read in code that does not run says nothing about any one key, unless all its chart is off.
    fn counts_whole_reads(&self, guard: GuardId) -> bool {
        guard == LIVE || self.guard(guard).cause == Cause::SubchartOff
    }

    /// As [`Self::mark`], for a use by a whole-values read. In running code it is decided after the run.
    pub(in crate::trace) fn mark_whole_read(&mut self, path: PathId, uses: Uses, site: Site, guard: GuardId) {
        if guard == LIVE {
            let (all, _) = self.paths.reach_mut(path).whole_read.get_or_insert((uses, site));
            *all |= uses;
        } else if self.counts_whole_reads(guard) {
            self.mark(path, uses, site, guard);
        }
    }

    /// Enters every use in a flow, as counting or as kept out by `guard`. Gives the steps that it took.
    pub fn enter(&mut self, flow: FlowId, guard: GuardId) -> u64 {
        self.enter_at(flow, guard, Sink::Decision)
    }

    pub(in crate::trace) fn enter_at(&mut self, flow: FlowId, guard: GuardId, sink: Sink) -> u64 {
        let mut mode = Mode { guard, rank: self.rank(guard), truth: false, hashed: false, whole_read: false, sink };
        let mut id = flow;
        let mut steps = 0;
        loop {
            steps += 1;
            let is_without_effect =
                mode.whole_read && mode.sink != Sink::Output && !self.counts_whole_reads(mode.guard);
            let node = &mut self.flows[id as usize];
            if !mode.whole_read && !node.holds.contains(Holds::WHOLE_READ) {
                mode.sink = Sink::Decision;
            }
            let inner = if !is_without_effect && node.is_first_entry(mode, self.notes.are_running) {
                let flow = node.flow;
                self.enter_one(flow, mode)
            } else {
                None
            };
            let Some(next) = inner.or_else(|| self.pending.pop()) else { return steps };
            (id, mode) = next;
        }
    }

    /// Gives the flow inside it that comes next.
    fn enter_one(&mut self, flow: Flow, mode: Mode) -> Option<(FlowId, Mode)> {
        let behind = |guard: GuardId| {
            let guard = self.stronger(mode.guard, guard);
            Mode { guard, rank: self.rank(guard), ..mode }
        };
        Some(match flow {
            Flow::Nothing | Flow::Reason(_) | Flow::Jointly(..) | Flow::Chosen(..) | Flow::Rewritten(_) => return None,
            Flow::Use(path, uses, site) | Flow::WholeReadUse(path, uses, site) => {
                self.enter_use(path, uses, site, mode, mode.whole_read || matches!(flow, Flow::WholeReadUse(..)));
                return None;
            }
            Flow::Both(a, b) => {
                self.pending.push((b, mode));
                (a, mode)
            }
            Flow::Guarded(inner, guard) | Flow::Doubted(inner, guard) => (inner, behind(guard)),
            Flow::NonDeciding(inner, guard) if mode.truth => (inner, behind(guard)),
            Flow::NonDeciding(inner, _) => (inner, mode),
            Flow::Truth(inner) if mode.sink == Sink::Search => (inner, Mode { truth: true, ..mode }),
            Flow::Truth(inner) => (inner, Mode { truth: true, sink: Sink::Decision, ..mode }),
            Flow::Derived(inner) => (inner, Mode { truth: false, ..mode }),
            Flow::Hashed(inner) => (inner, Mode { hashed: true, truth: false, ..mode }),
            Flow::WholeRead(_) if !self.counts_whole_reads(mode.guard) => return None,
            Flow::WholeRead(_) if mode.sink == Sink::Search && mode.guard == LIVE => return None,
            Flow::WholeRead(inner) => (inner, Mode { whole_read: true, ..mode }),
            Flow::Searched(inner) => (inner, Mode { sink: Sink::Search, ..mode }),
        })
    }

    fn enter_use(&mut self, path: PathId, uses: Uses, site: Site, mode: Mode, is_in_whole_read: bool) {
        let is_printed = mode.sink == Sink::Output && uses.any(Uses::DEEP);
        let uses = if mode.hashed && uses.any(Uses::DEEP) { Uses::HASHED } else { uses };
        match mode.guard {
            _ if !is_in_whole_read => self.mark(path, uses, site, mode.guard),
            LIVE if is_printed => {
                self.paths.reach_mut(path).is_recorded |= mode.whole_read && !mode.hashed;
                self.mark_live(path, uses, site);
            }
            // An alternative of something in a dump of all the values.
            _ if is_printed && mode.whole_read => self.mark(path, uses, site, mode.guard),
            _ => self.mark_whole_read(path, uses, site, mode.guard),
        }
    }
}
