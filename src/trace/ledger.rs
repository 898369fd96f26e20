//! What each computed value depends on, and the guards that keep code from running.
//!
//! Reading a value does not use it. It only starts a *flow*, which functions combine. The uses in a flow are
//! entered into the tree of paths once it reaches the output, a branch or a failure.

mod decisions;
mod notes;

use std::ops::BitOr;

use rustc_hash::FxHashSet;

pub(crate) use self::decisions::Test;
use self::notes::Notes;
use super::paths::{Dormant, NO_PATH, PathId, Paths, Site, Uses};

pub type FlowId = u32;
pub type GuardId = u32;

/// The flow of a constant.
pub const NO_FLOW: FlowId = 0;
/// The guard of code that runs.
pub const LIVE: GuardId = 0;

/// Dormant uses kept for one path.
const NEAREST_KEPT: usize = 16;
/// As many are kept however far from running they are, since the nearest may only check the value.
const FARTHER_KEPT: usize = 4;

/// Inputs other than the values, which another render might see differently.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Taint(u8);

impl Taint {
    pub const NONE: Self = Self(0);
    pub const APIS: Self = Self(1);
    pub const KUBE_VERSION: Self = Self(1 << 1);
    pub const LOOKUP: Self = Self(1 << 2);
    pub const UPGRADE: Self = Self(1 << 3);
    pub const RANDOM: Self = Self(1 << 4);
    /// The order of a map's keys, which Go shuffles.
    pub const ORDER: Self = Self(1 << 5);
    /// A value that cannot be known.
    pub const UNKNOWN: Self = Self(1 << 6);

    pub const CLUSTER: Self = Self(0xf);
    pub const CHANCE: Self = Self(Self::RANDOM.0 | Self::ORDER.0);

    pub fn any(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOr for Taint {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Flow {
    Nothing,
    Use(PathId, Uses, Site),
    Both(FlowId, FlowId),
    /// It would count, but for the guard.
    Guarded(FlowId, GuardId),
    /// An operand that `and` or `or` went past. It counts unless only the result's truth is asked.
    Passed(FlowId, GuardId),
    /// Only the truth of it matters.
    Truth(FlowId),
    /// All of it matters, whatever is asked of the result.
    Derived(FlowId),
    Hashed(FlowId),
    /// Decisions that led here. They were entered when they were made, and only serve to explain.
    Reason(FlowId),
    /// Two operands of one `and` or `or` that each decide it. It too only serves to explain.
    Jointly(FlowId, FlowId),
}

struct FlowNode {
    flow: Flow,
    taint: Taint,
    /// Whether entering it would mark any path.
    has_uses: bool,
    /// The modes in which it has been entered live.
    entered: u8,
    /// The best rank at which it has been entered dormant.
    rank: u8,
}

/// Why code did not run, or a value was not taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Branch,
    /// Another value was preferred, by `default`, `merge` or the like.
    Rival,
    /// The template sets the key itself.
    Overwritten,
    /// A key or a template's name is computed, and came out as another.
    Computed,
    SubchartOff,
}

#[derive(Clone, Copy, Debug)]
pub struct Guard {
    pub cause: Cause,
    pub site: Site,
    /// What the decision depended on.
    pub why: FlowId,
    /// The guard around this one.
    pub outer: GuardId,
    /// That of its own decision.
    pub taint: Taint,
    /// How many guards, this and those around it, rest on the values alone.
    pub firm: u8,
}

#[derive(Clone, Copy)]
struct Mode {
    guard: GuardId,
    truth: bool,
    hashed: bool,
}

pub struct Ledger {
    pub paths: Paths,
    flows: Vec<FlowNode>,
    guards: Vec<Guard>,
    pending: Vec<(FlowId, Mode)>,
    notes: Notes,
}

impl Default for Ledger {
    fn default() -> Self {
        let live = Guard {
            cause: Cause::Branch,
            site: Site::default(),
            why: NO_FLOW,
            outer: LIVE,
            taint: Taint::NONE,
            firm: 0,
        };
        let mut ledger = Self {
            paths: Paths::default(),
            flows: Vec::new(),
            guards: vec![live],
            pending: Vec::new(),
            notes: Notes::default(),
        };
        ledger.tainted(Taint::NONE);
        ledger
    }
}

impl Ledger {
    /// How many flows and guards it holds.
    pub fn size(&self) -> u64 {
        (self.flows.len() + self.guards.len() + 8 * self.paths.ids().len()) as u64
    }

    fn push(&mut self, flow: Flow, taint: Taint, has_uses: bool) -> FlowId {
        self.flows.push(FlowNode { flow, taint, has_uses, entered: 0, rank: u8::MAX });
        self.flows.len() as FlowId - 1
    }

    pub fn taint(&self, flow: FlowId) -> Taint {
        self.flows[flow as usize].taint
    }

    pub fn has_uses(&self, flow: FlowId) -> bool {
        self.flows[flow as usize].has_uses
    }

    /// Whether it is the flow of a map's key, which depends on nothing but being there.
    pub fn is_key(&self, flow: FlowId) -> bool {
        self.key_path(flow).is_some()
    }

    /// The path of the key whose flow this is.
    pub(crate) fn key_path(&self, flow: FlowId) -> Option<PathId> {
        match self.flows[flow as usize].flow {
            Flow::Use(path, Uses::PRESENCE, _) => Some(path),
            _ => None,
        }
    }

    pub fn tainted(&mut self, taint: Taint) -> FlowId {
        self.push(Flow::Nothing, taint, false)
    }

    pub fn using(&mut self, path: PathId, uses: Uses, site: Site) -> FlowId {
        if path == NO_PATH {
            return NO_FLOW;
        }
        let taint = if self.paths[path].in_doubt { Taint::UNKNOWN } else { Taint::NONE };
        self.push(Flow::Use(path, uses, site), taint, true)
    }

    pub fn both(&mut self, a: FlowId, b: FlowId) -> FlowId {
        if a == NO_FLOW || b == NO_FLOW || a == b {
            return a.max(b);
        }
        self.push(Flow::Both(a, b), self.taint(a) | self.taint(b), self.has_uses(a) || self.has_uses(b))
    }

    /// `wrap(inner)`, with the taint of `inner` less `dropped`.
    pub fn wrap(&mut self, inner: FlowId, wrap: fn(FlowId) -> Flow, dropped: Taint) -> FlowId {
        if inner == NO_FLOW {
            return NO_FLOW;
        }
        let flow = wrap(inner);
        let has_uses = self.has_uses(inner) && !matches!(flow, Flow::Reason(_));
        self.push(flow, self.taint(inner).without(dropped), has_uses)
    }

    pub fn derived(&mut self, inner: FlowId) -> FlowId {
        match self.flows[inner as usize].flow {
            Flow::Both(..) | Flow::Passed(..) if self.has_uses(inner) => self.wrap(inner, Flow::Derived, Taint::NONE),
            _ => inner,
        }
    }

    pub fn reason(&mut self, inner: FlowId) -> FlowId {
        self.wrap(inner, Flow::Reason, Taint::CHANCE)
    }

    pub fn guarded(&mut self, inner: FlowId, guard: GuardId) -> FlowId {
        match (guard, self.has_uses(inner)) {
            (LIVE, _) => inner,
            (_, false) => NO_FLOW,
            (_, true) => self.push(Flow::Guarded(inner, guard), Taint::NONE, true),
        }
    }

    pub fn passed(&mut self, inner: FlowId, guard: GuardId) -> FlowId {
        if self.has_uses(inner) { self.push(Flow::Passed(inner, guard), Taint::NONE, true) } else { NO_FLOW }
    }

    pub fn add_guard(&mut self, cause: Cause, site: Site, why: FlowId, outer: GuardId) -> GuardId {
        let taint = self.taint(why).without(Taint::ORDER);
        let firm = self.guard(outer).firm.saturating_add(u8::from(taint == Taint::NONE));
        self.guards.push(Guard { cause, site, why, outer, taint, firm });
        self.guards.len() as GuardId - 1
    }

    pub fn guard(&self, id: GuardId) -> &Guard {
        &self.guards[id as usize]
    }

    /// A guard and those around it, outermost first.
    pub fn chain(&self, id: GuardId) -> Vec<&Guard> {
        let ids = std::iter::successors(Some(id), |&id| Some(self.guard(id).outer)).take_while(|&id| id != LIVE);
        let mut chain: Vec<&Guard> = ids.map(|id| self.guard(id)).collect();
        chain.reverse();
        chain
    }

    /// How far from running the guarded code is. A guess about a computed key is the farthest.
    pub fn rank(&self, id: GuardId) -> u8 {
        let guard = self.guard(id);
        if guard.cause == Cause::Computed && guard.firm > 0 { 200 } else { guard.firm.min(100) }
    }

    /// The guard that better explains something that is behind both.
    pub fn stronger(&self, outer: GuardId, inner: GuardId) -> GuardId {
        let decisive = self.rank(outer) == 0 || self.guard(inner).cause == Cause::Computed;
        if outer == LIVE || (decisive && self.rank(inner) > 0) { inner } else { outer }
    }

    pub fn mark(&mut self, path: PathId, uses: Uses, site: Site, guard: GuardId) {
        if path == NO_PATH {
            return;
        }
        if guard == LIVE {
            let node = &mut self.paths[path];
            if uses.any(Uses::EFFECT) {
                self.notes.record(path, node.live.any(Uses::EFFECT));
            }
            let is_fuller = uses.any(Uses::DEEP) && !node.live.any(Uses::DEEP);
            node.live = node.live | uses;
            node.used_at = node.used_at.filter(|_| !is_fuller).or(uses.any(Uses::EFFECT).then_some(site));
            return;
        }
        let rank = self.rank(guard);
        let best = self.paths[path].nearest.first().map_or(u8::MAX, |dormant| self.rank(dormant.guard));
        let node = &mut self.paths[path];
        let first_deep = [Uses::WHOLE, Uses::CONTENT].into_iter().any(|deep| uses.any(deep) && !node.dormant.any(deep));
        node.dormant = node.dormant | uses;
        if !uses.any(Uses::EFFECT) {
            return;
        }
        if rank < best {
            node.nearest.insert(0, Dormant { guard, site, uses });
        } else if first_deep || node.nearest.len() < if rank == best { NEAREST_KEPT } else { FARTHER_KEPT } {
            node.nearest.push(Dormant { guard, site, uses });
        }
    }

    /// Enters every use in a flow, as counting or as kept out by `guard`. Gives the steps that it took.
    pub fn enter(&mut self, flow: FlowId, guard: GuardId) -> u64 {
        let mut steps = 0;
        self.pending.push((flow, Mode { guard, truth: false, hashed: false }));
        while let Some((id, mode)) = self.pending.pop() {
            steps += 1;
            let rank = self.rank(mode.guard);
            let node = &mut self.flows[id as usize];
            let bit = 1 << (u8::from(mode.truth) + 2 * u8::from(mode.hashed) + 4 * u8::from(self.notes.are_running));
            if !node.has_uses || node.entered & (bit | 1) != 0 || (mode.guard != LIVE && node.rank <= rank) {
                continue;
            }
            match mode.guard {
                LIVE => node.entered |= bit,
                _ if !mode.hashed && !mode.truth => node.rank = rank,
                _ if matches!(node.flow, Flow::Both(..)) => node.rank = rank,
                _ => {}
            }
            let behind = |this: &Self, guard: GuardId| Mode { guard: this.stronger(mode.guard, guard), ..mode };
            match node.flow {
                Flow::Nothing | Flow::Reason(_) | Flow::Jointly(..) => {}
                Flow::Use(path, uses, site) => {
                    self.mark(
                        path,
                        if mode.hashed && uses.any(Uses::DEEP) { Uses::HASHED } else { uses },
                        site,
                        mode.guard,
                    );
                }
                Flow::Both(a, b) => self.pending.extend([(b, mode), (a, mode)]),
                Flow::Guarded(inner, guard) => self.pending.push((inner, behind(self, guard))),
                Flow::Passed(inner, guard) if mode.truth => self.pending.push((inner, behind(self, guard))),
                Flow::Passed(inner, _) => self.pending.push((inner, mode)),
                Flow::Truth(inner) => self.pending.push((inner, Mode { truth: true, ..mode })),
                Flow::Derived(inner) => self.pending.push((inner, Mode { truth: false, ..mode })),
                Flow::Hashed(inner) => self.pending.push((inner, Mode { hashed: true, truth: false, ..mode })),
            }
        }
        steps
    }

    /// The paths that a decision rested on, each with how many steps of reasoning lie between.
    pub fn deciders(&self, flow: FlowId) -> Vec<(PathId, Uses, usize)> {
        self.decision(flow).tests.into_iter().map(|test| (test.path, test.uses, test.depth)).collect()
    }

    /// The paths whose content a flow carries in a form that can still be read.
    pub fn contents(&self, flow: FlowId) -> Vec<PathId> {
        let found = self.collect(flow, |flow, depth| match flow {
            Flow::Derived(inner) => Some((inner, depth)),
            _ => None,
        });
        found.into_iter().filter(|test| test.uses.any(Uses::DEEP)).map(|test| test.path).collect()
    }

    /// As [`Self::contents`], and after those the paths that would stand in their place. Each comes once.
    pub fn printed(&self, flow: FlowId) -> Vec<PathId> {
        let mut found = self.collect(flow, |flow, depth| match flow {
            Flow::Derived(inner) => Some((inner, depth)),
            Flow::Guarded(inner, _) => Some((inner, depth + 1)),
            _ => None,
        });
        found.sort_by_key(|test| test.depth);
        let mut seen = FxHashSet::default();
        found.retain(|test| test.uses.any(Uses::DEEP) && seen.insert(test.path));
        found.into_iter().map(|test| test.path).collect()
    }

    fn collect(&self, flow: FlowId, mut follow: impl FnMut(Flow, usize) -> Option<(FlowId, usize)>) -> Vec<Test> {
        const MOST_VISITED: usize = 5_000;
        let (mut found, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![(flow, 0)]);
        while let Some((id, depth)) = pending.pop().filter(|_| seen.len() < MOST_VISITED) {
            if id == NO_FLOW || !seen.insert((id, depth.min(1))) {
                continue;
            }
            match self.flows[id as usize].flow {
                Flow::Use(path, uses, site) => found.push(Test { path, uses, site, depth }),
                Flow::Both(a, b) => pending.extend([(b, depth), (a, depth)]),
                other => pending.extend(follow(other, depth)),
            }
        }
        found
    }
}
