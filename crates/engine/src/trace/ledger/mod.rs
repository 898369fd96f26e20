//! What each computed value depends on, and the guards that keep code from running.
//!
//! Reading a value does not use it. It only starts a *flow*, which functions combine. The uses in a flow are
//! entered into the tree of paths once it reaches the output, a branch or a failure.

mod choices;
mod decisions;
mod entering;
mod notes;
mod taint;

use std::rc::Rc;

use bitflags::bitflags;
use rustc_hash::{FxHashMap, FxHashSet};

use values_why_base::source::Str;

pub(super) use self::choices::Choice;
pub use self::decisions::Test;
use self::entering::Mode;
pub(super) use self::entering::Sink;
use self::notes::Notes;
pub use self::taint::Taint;
pub use super::paths::GuardId;
use super::paths::{NO_PATH, PathId, Paths, Site, Uses};

pub type FlowId = u32;

/// The flow of a constant.
pub(super) const NO_FLOW: FlowId = 0;
/// The flow of a map's key whose member is not one of the values.
pub(super) const PLAIN_KEY: FlowId = 1;
/// The guard of code that runs.
pub const LIVE: GuardId = 0;
const MOST_FLOWS_AHEAD: usize = 1 << 21;

#[derive(Clone, Copy, Debug)]
pub enum Flow {
    Nothing,
    Use(PathId, Uses, Site),
    /// A use by a loop over all the values.
    WholeReadUse(PathId, Uses, Site),
    Both(FlowId, FlowId),
    /// It would count, but for the guard.
    Guarded(FlowId, GuardId),
    /// An operand that `and` or `or` went past. It counts unless only the result's truth is asked.
    NonDeciding(FlowId, GuardId),
    /// Only the truth of it matters.
    Truth(FlowId),
    /// All of it matters, whatever is asked of the result.
    Derived(FlowId),
    Hashed(FlowId),
    /// All of a chart's values, taken whole.
    WholeRead(FlowId),
    /// What was searched for something that is not in it.
    Searched(FlowId),
    /// It counts here, but the cluster may make the guard keep it out.
    Doubted(FlowId, GuardId),
    /// Decisions that led here. They were entered when they were made, and only serve to explain.
    Reason(FlowId),
    /// Two operands of one `and` or `or` that each decide it. It too only serves to explain.
    Jointly(FlowId, FlowId),
    /// A choice between two of the chart's own strings, by its number, and the flow of the one that lost.
    Chosen(u32, FlowId),
    /// The result of a function that transformed printed text, by that text's index.
    Rewritten(u32),
}

/// A trace makes millions, so it is kept to half a cache line.
struct FlowNode {
    flow: Flow,
    taint: Taint,
    holds: Holds,
    /// The modes in which it has been entered live.
    entered: u64,
    /// The best rank at which it has been entered untaken.
    rank: u8,
    /// The same, as part of a checksum.
    hashed_rank: u8,
}

bitflags! {
    /// What is somewhere in a flow.
    #[derive(Clone, Copy)]
    struct Holds: u8 {
        /// Something that would mark a path if it were entered.
        const USES = 1;
        /// A use by a whole-values read.
        const WHOLE_READ = 1 << 1;
        /// What some value or key says, and not only decisions.
        const CONTENT = 1 << 2;
        /// A choice between two of the chart's own strings.
        const CHOICE = 1 << 3;
        /// Text that a template printed under conditions, so that what else it could have been is not known.
        const UNLISTED = 1 << 4;
        /// What a decision does not pass on.
        const TEXT = Self::CONTENT.bits() | Self::CHOICE.bits() | Self::UNLISTED.bits();
    }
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
    /// The taint of its own decision.
    pub taint: Taint,
    /// How many guards, this and those around it, rest on the values alone.
    pub firm: u8,
}

pub struct Ledger {
    pub paths: Paths,
    flows: Vec<FlowNode>,
    guards: Vec<Guard>,
    pending: Vec<(FlowId, Mode)>,
    notes: Notes,
    choices: Vec<Choice>,
    /// A cache for [`Self::chosen_among`].
    chosen_strings: FxHashMap<FlowId, Option<Rc<[Str]>>>,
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
            choices: Vec::new(),
            chosen_strings: FxHashMap::default(),
        };
        for constant in [NO_FLOW, PLAIN_KEY] {
            assert_eq!(ledger.tainted(Taint::NONE), constant);
        }
        ledger
    }
}

impl Ledger {
    /// How many flows and guards it holds.
    pub fn size(&self) -> u64 {
        (self.flows.len() + self.guards.len() + 8 * self.paths.ids().len()) as u64
    }

    /// Each caller knows its kind of flow, so that inlining leaves one arm.
    #[inline(always)]
    fn push(&mut self, flow: Flow, taint: Taint) -> FlowId {
        let of_use =
            |uses: Uses| if uses.any(Uses::DEEP | Uses::PRESENCE) { Holds::USES | Holds::CONTENT } else { Holds::USES };
        let holds = match flow {
            Flow::Nothing | Flow::Reason(_) | Flow::Jointly(..) => Holds::empty(),
            Flow::Use(_, uses, _) => of_use(uses),
            Flow::WholeReadUse(_, uses, _) => of_use(uses) | Holds::WHOLE_READ,
            Flow::Both(a, b) => self.holds(a) | self.holds(b),
            Flow::WholeRead(inner) => self.holds(inner) | Holds::WHOLE_READ,
            Flow::Chosen(_, loser) => Holds::CHOICE | (self.holds(loser) & Holds::UNLISTED),
            Flow::Rewritten(_) => Holds::USES | Holds::CONTENT,
            Flow::Truth(inner) | Flow::Searched(inner) | Flow::NonDeciding(inner, _) => self.holds(inner) - Holds::TEXT,
            Flow::Guarded(inner, _) | Flow::Doubted(inner, _) | Flow::Derived(inner) | Flow::Hashed(inner) => {
                self.holds(inner)
            }
        };
        let id = self.flows.len();
        if id == self.flows.capacity() {
            self.make_room();
        }
        self.flows.push(FlowNode { flow, taint, holds, entered: 0, rank: u8::MAX, hashed_rank: u8::MAX });
        id as FlowId
    }

    /// Room that is never written costs nothing, while each move to a larger block costs a copy.
    #[cold]
    fn make_room(&mut self) {
        self.flows.reserve((7 * self.flows.len()).min(MOST_FLOWS_AHEAD));
    }

    fn holds(&self, flow: FlowId) -> Holds {
        self.flows[flow as usize].holds
    }

    pub fn taint(&self, flow: FlowId) -> Taint {
        self.flows[flow as usize].taint
    }

    pub fn has_uses(&self, flow: FlowId) -> bool {
        self.holds(flow).contains(Holds::USES)
    }

    pub(super) fn has_content(&self, flow: FlowId) -> bool {
        self.holds(flow).contains(Holds::CONTENT)
    }

    pub(super) fn has_whole_read(&self, flow: FlowId) -> bool {
        self.holds(flow).contains(Holds::WHOLE_READ)
    }

    /// The member whose key a flow begins with, whatever else has joined it. A plain member's is `NO_PATH`.
    pub(super) fn key_behind(&self, flow: FlowId) -> Option<PathId> {
        const MOST_JOINED: usize = 12;
        let first = |&id: &FlowId| match self.flows[id as usize].flow {
            Flow::Both(first, _) | Flow::Derived(first) => Some(first),
            _ => None,
        };
        let last = std::iter::successors(Some(flow), first).take(MOST_JOINED).last()?;
        if last == PLAIN_KEY { Some(NO_PATH) } else { self.key_path(last) }
    }

    /// Whether it is the flow of a map's key, which depends on nothing but being there.
    pub fn is_key(&self, flow: FlowId) -> bool {
        self.key_path(flow).is_some()
    }

    /// The path of the key whose flow this is.
    pub fn key_path(&self, flow: FlowId) -> Option<PathId> {
        match self.flows[flow as usize].flow {
            Flow::Use(path, Uses::PRESENCE, _) | Flow::WholeReadUse(path, Uses::PRESENCE, _) => Some(path),
            _ => None,
        }
    }

    pub fn tainted(&mut self, taint: Taint) -> FlowId {
        self.push(Flow::Nothing, taint)
    }

    #[inline]
    pub fn using(&mut self, path: PathId, uses: Uses, site: Site) -> FlowId {
        self.add_use(path, Flow::Use(path, uses, site))
    }

    pub(super) fn using_in_whole_read(&mut self, path: PathId, uses: Uses, site: Site) -> FlowId {
        self.add_use(path, Flow::WholeReadUse(path, uses, site))
    }

    #[inline(always)]
    fn add_use(&mut self, path: PathId, flow: Flow) -> FlowId {
        if path == NO_PATH {
            return NO_FLOW;
        }
        let taint = if self.paths[path].in_doubt { Taint::UNKNOWN } else { Taint::NONE };
        self.push(flow, taint)
    }

    #[inline]
    pub fn both(&mut self, a: FlowId, b: FlowId) -> FlowId {
        if a == NO_FLOW || b == NO_FLOW || a == b { a.max(b) } else { self.join(a, b) }
    }

    #[inline(never)]
    fn join(&mut self, a: FlowId, b: FlowId) -> FlowId {
        self.push(Flow::Both(a, b), self.taint(a) | self.taint(b))
    }

    /// `wrap(inner)`, with the taint of `inner` less `dropped`.
    #[inline]
    pub fn wrap(&mut self, inner: FlowId, wrap: fn(FlowId) -> Flow, dropped: Taint) -> FlowId {
        if inner == NO_FLOW {
            return NO_FLOW;
        }
        self.push(wrap(inner), self.taint(inner).without(dropped))
    }

    #[inline]
    pub fn derived(&mut self, inner: FlowId) -> FlowId {
        match self.flows[inner as usize].flow {
            Flow::Both(..) | Flow::NonDeciding(..) if self.has_uses(inner) => {
                self.wrap(inner, Flow::Derived, Taint::NONE)
            }
            _ => inner,
        }
    }

    pub fn reason(&mut self, inner: FlowId) -> FlowId {
        self.wrap(inner, Flow::Reason, Taint::NONDETERMINISTIC)
    }

    #[inline]
    pub fn guarded(&mut self, inner: FlowId, guard: GuardId) -> FlowId {
        match (guard, self.has_uses(inner)) {
            (LIVE, _) => inner,
            (_, false) => NO_FLOW,
            (_, true) => self.push(Flow::Guarded(inner, guard), Taint::NONE),
        }
    }

    pub(super) fn doubted(&mut self, inner: FlowId, guard: GuardId) -> FlowId {
        self.push(Flow::Doubted(inner, guard), self.taint(inner))
    }

    /// The guard by which a real cluster may keep out all of a flow.
    pub(super) fn doubt_of(&self, flow: FlowId) -> Option<GuardId> {
        match self.flows[flow as usize].flow {
            Flow::Doubted(_, guard) => Some(guard),
            _ => None,
        }
    }

    pub fn passed(&mut self, inner: FlowId, guard: GuardId) -> FlowId {
        if self.has_uses(inner) { self.push(Flow::NonDeciding(inner, guard), Taint::NONE) } else { NO_FLOW }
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
        const COMPUTED_KEY_RANK: u8 = 200;
        const MAX_OTHER_RANK: u8 = 100;
        if guard.cause == Cause::Computed && guard.firm > 0 {
            COMPUTED_KEY_RANK
        } else {
            guard.firm.min(MAX_OTHER_RANK)
        }
    }

    /// The guard that better explains something that is behind both.
    pub fn stronger(&self, outer: GuardId, inner: GuardId) -> GuardId {
        let decisive = self.rank(outer) == 0 || self.guard(inner).cause == Cause::Computed;
        if outer == LIVE || (decisive && self.rank(inner) > 0) { inner } else { outer }
    }

    /// The paths that a decision rested on, each with how many steps of reasoning lie between.
    pub fn deciders(&self, flow: FlowId) -> Vec<(PathId, Uses, usize)> {
        self.decision(flow).tests.into_iter().map(|test| (test.path, test.uses, test.depth)).collect()
    }

    /// The paths whose content a flow carries in a form that can still be read.
    pub fn contents(&self, flow: FlowId) -> Vec<PathId> {
        let found = self.collect(
            flow,
            |id| self.may_show(id),
            |flow, depth| match flow {
                Flow::Derived(inner) | Flow::Searched(inner) => Some((inner, depth)),
                _ => None,
            },
        );
        found.into_iter().filter(|test| test.uses.any(Uses::DEEP)).map(|test| test.path).collect()
    }

    /// As [`Self::contents`], and after those the paths that would stand in their place. Each comes once.
    pub fn printed(&self, flow: FlowId) -> Vec<PathId> {
        let mut found = self.collect(
            flow,
            |id| self.may_show(id),
            |flow, depth| match flow {
                Flow::Derived(inner) | Flow::Searched(inner) => Some((inner, depth)),
                Flow::Guarded(inner, _) => Some((inner, depth + 1)),
                _ => None,
            },
        );
        found.sort_by_key(|test| test.depth);
        let mut seen = FxHashSet::default();
        found.retain(|test| test.uses.any(Uses::DEEP) && seen.insert(test.path));
        found.into_iter().map(|test| test.path).collect()
    }

    pub(super) fn rewritten(&mut self, number: usize) -> FlowId {
        self.push(Flow::Rewritten(number as u32), Taint::NONE)
    }

    /// The numbers of the transformed texts whose result a flow carries as text.
    pub(super) fn rewritten_in(&self, flow: FlowId) -> Vec<usize> {
        let mut numbers = Vec::new();
        self.collect(
            flow,
            |id| self.may_show(id),
            |flow, depth| match flow {
                Flow::Derived(inner) => Some((inner, depth)),
                Flow::Rewritten(number) => {
                    numbers.push(number as usize);
                    None
                }
                _ => None,
            },
        );
        numbers
    }

    /// What was searched has no content to pass on, but may still show what it holds.
    fn may_show(&self, flow: FlowId) -> bool {
        self.holds(flow).intersects(Holds::CONTENT | Holds::WHOLE_READ)
    }

    fn collect(
        &self,
        flow: FlowId,
        may_hold: impl Fn(FlowId) -> bool,
        mut follow: impl FnMut(Flow, usize) -> Option<(FlowId, usize)>,
    ) -> Vec<Test> {
        const MOST_VISITED: usize = 5_000;
        let mut found = Vec::new();
        let mut seen = FxHashSet::default();
        let mut pending = vec![(flow, 0)];
        while seen.len() < MOST_VISITED
            && let Some((id, depth)) = pending.pop()
        {
            if id == NO_FLOW || !may_hold(id) || !seen.insert((id, depth.min(1))) {
                continue;
            }
            match self.flows[id as usize].flow {
                Flow::Use(path, uses, site) | Flow::WholeReadUse(path, uses, site) => {
                    found.push(Test { path, uses, site, depth })
                }
                Flow::WholeRead(inner) | Flow::Doubted(inner, _) => pending.push((inner, depth)),
                Flow::Both(a, b) => pending.extend([(b, depth), (a, depth)]),
                other => pending.extend(follow(other, depth)),
            }
        }
        found
    }
}
