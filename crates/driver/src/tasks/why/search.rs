//! Looks for the fewest changes that reach a goal: the trace tries each, and Helm confirms the one that works.

use std::cell::{Cell, OnceCell};

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use values_why_analysis::Analysis;
use values_why_analysis::rendered::{Object, Rendered};
use values_why_analysis::secrets::Secrets;
use values_why_analysis::verdict::{Judge, Literal, Need};
use values_why_analysis::what_if::WhatIf;
use values_why_base::dialect::Dialect;
use values_why_base::error::Result;
use values_why_base::limits::{WHY_OBJECTS, WHY_TRACES};
use values_why_engine::merge::Merged;
use values_why_engine::trace::{Cause, FaultKind, Guard, LIVE, Taint, Trace, TraceOptions};

use super::KindAndName;
use crate::findings::Overlay;
use crate::helm::flags::Property;
use crate::helm::renderer::Renderer;
use crate::pipeline::{AnalysedRelease, Setup};

/// Other ways to open one guard that are tried.
const MOST_WAYS: usize = 4;
/// Ways that work in the trace and not in Helm, before the first of them is given as it is.
const MOST_REFUSALS: usize = 3;
/// What one more change costs, beside the steps down a list of likely ones.
const CHANGE: usize = 4;

/// The release with some changes, traced.
pub(super) struct State {
    pub changes: Overlay,
    pub merged: Merged,
    pub trace: Trace,
    pub rendered: Rendered,
    /// Where in `rendered` the first object of each kind and name is.
    positions: OnceCell<FxHashMap<KindAndName, usize>>,
}

pub(super) trait Goal {
    /// `rendered` is the state's own, or Helm's.
    fn is_met(&self, state: &State, rendered: &Rendered) -> bool;

    /// Chains of guards, each of which alone may be what stands in the way.
    fn obstacles(&self, state: &State, judge: &Judge<'_>) -> Vec<Vec<Guard>>;
}

/// A state in which a goal is met.
pub(super) struct Solution {
    pub state: State,
    pub confirmed: bool,
}

pub(super) struct Search<'a> {
    analysis: &'a Analysis,
    dialect: &'a Dialect,
    /// With none, nothing is confirmed.
    renderer: Option<&'a Renderer>,
    traces: Cell<usize>,
    objects: Cell<usize>,
}

impl State {
    pub(super) fn object(&self, kind: &str, name: &str) -> Option<&Object> {
        let objects = &self.rendered.objects;
        let positions = self.positions.get_or_init(|| {
            objects.iter().enumerate().rev().map(|(at, object)| ((object.kind.clone(), object.name()), at)).collect()
        });
        positions.get(&(kind.to_owned(), name.to_owned())).map(|&at| &objects[at])
    }
}

pub(super) fn find<'r>(rendered: &'r Rendered, kind: &str, name: &str) -> Option<&'r Object> {
    rendered.objects.iter().find(|object| object.kind == kind && object.name() == name)
}

impl<'a> Search<'a> {
    pub(super) fn new(analysed: &'a AnalysedRelease, setup: Setup<'a>) -> Self {
        let renderer = analysed.renderer.as_ref().filter(|_| setup.confirms);
        Self {
            analysis: &analysed.analysis,
            dialect: setup.dialect(),
            renderer,
            traces: Cell::new(0),
            objects: Cell::new(0),
        }
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.traces.get() >= WHY_TRACES
    }

    /// Counts one more object, and says whether changes may still be tried for it. Each trial traces all the objects.
    pub(super) fn admits_object(&self) -> bool {
        self.objects.set(self.objects.get() + 1);
        !self.has_left_objects_out()
    }

    pub(super) fn has_left_objects_out(&self) -> bool {
        self.objects.get() > WHY_OBJECTS
    }

    /// `None` where Helm would refuse the changes, or the limit is reached.
    pub(super) fn state(&self, changes: Overlay) -> Option<State> {
        if self.is_exhausted() {
            return None;
        }
        self.traces.set(self.traces.get() + 1);
        let wanted = TraceOptions { notes: true, ..TraceOptions::default() };
        let (merged, trace) = changes.applied_to(WhatIf::of(self.analysis)).trace(self.dialect, wanted).ok()?;
        Some(State { changes, rendered: Rendered::from_trace(&trace), merged, trace, positions: OnceCell::new() })
    }

    /// A judge that is only asked what the chart does, and so need not know the secrets.
    pub(super) fn judge<'s>(&'s self, state: &'s State) -> Judge<'s> {
        Judge::new(&state.merged, &state.trace, &self.analysis.release, self.dialect, Secrets::default())
    }

    /// Tries up to `most_trials` sets of changes, the smallest and likeliest first. Each holds those of `given`.
    pub(super) fn solve(
        &self,
        goal: &dyn Goal,
        given: &Overlay,
        mut pending: Vec<(usize, Overlay)>,
        most_trials: usize,
    ) -> Result<Option<Solution>> {
        let (mut tried, mut refused): (Vec<Overlay>, Vec<State>) = (Vec::new(), Vec::new());
        while tried.len() < most_trials && refused.len() < MOST_REFUSALS {
            let Some(best) = (0..pending.len()).min_by_key(|&at| pending[at].0) else { break };
            let (cost, changes) = pending.remove(best);
            if tried.contains(&changes) {
                continue;
            }
            tried.push(changes.clone());
            let Some(state) = self.state(changes) else { continue };
            if !self.works(goal, &state) {
                let judge = self.judge(&state);
                // A failure is fixed only where all else is right, and is then the nearest thing to an answer.
                let steps = match goal.is_met(&state, &state.rendered) {
                    true => fixings(&judge, &state.changes).into_iter().map(|(more, it)| (more / 2, it)).collect(),
                    false => steps(&judge, &goal.obstacles(&state, &judge), &state.changes),
                };
                pending.extend(steps.into_iter().map(|(more, changes)| (cost + more, changes)));
                continue;
            }
            let state = self.fewest(goal, state, given);
            match self.helm_agrees(goal, &state)? {
                Some(false) => refused.push(state),
                agrees => return Ok(Some(Solution { state, confirmed: agrees.is_some() })),
            }
        }
        Ok(refused.into_iter().next().map(|state| Solution { state, confirmed: false }))
    }

    /// A release that fails already may go on failing.
    fn works(&self, goal: &dyn Goal, state: &State) -> bool {
        (state.trace.failure().is_none() || self.analysis.trace.failure().is_some())
            && goal.is_met(state, &state.rendered)
    }

    /// Drops each change that turns out not to be needed.
    fn fewest(&self, goal: &dyn Goal, mut state: State, given: &Overlay) -> State {
        let added: Vec<_> = state.changes.values.iter().filter(|it| !given.values.contains(it)).cloned().collect();
        for (path, _) in added.iter().filter(|_| added.len() > 1) {
            let fewer = self.state(state.changes.without(path));
            state = fewer.filter(|fewer| self.works(goal, fewer)).unwrap_or(state);
        }
        state
    }

    /// `None` where Helm is not to be asked.
    fn helm_agrees(&self, goal: &dyn Goal, state: &State) -> Result<Option<bool>> {
        let Some(renderer) = self.renderer.filter(|_| !state.trace.is_stopped()) else { return Ok(None) };
        let mut invocation = renderer.invocation.without(Property::Unrepeated);
        invocation.flags.extend_from_slice(&state.changes.flags);
        // A schema may refuse a made-up value, which says nothing about the real one.
        if state.changes.is_made_up() && self.dialect.can_skip_schema() {
            invocation.flags.push("--skip-schema-validation".to_owned());
        }
        let render = invocation.start_with(&renderer.helm, &state.merged.supplied, &state.merged.leaves)?.finish()?;
        let manifests = String::from_utf8_lossy(&render.stdout);
        let rendered = || Rendered::from_trace(&state.trace).following_helm(&state.trace, &manifests);
        Ok(Some(render.succeeded && goal.is_met(state, &rendered())))
    }
}

/// The changes that may open one of the chains of guards, each with its cost.
pub(super) fn steps(judge: &Judge<'_>, chains: &[Vec<Guard>], so_far: &Overlay) -> Vec<(usize, Overlay)> {
    let mut steps = Vec::new();
    for guards in chains {
        let flagged =
            guards.iter().fold(so_far.clone(), |changes, guard| changes.with_flags(cluster_flags(judge, guard)));
        let likeliest = judge.needs_of(guards, &[]).changes;
        let cost = CHANGE * (likeliest.len() + flagged.flags.len() - so_far.flags.len());
        steps.extend(settings(judge, &likeliest, &flagged).map(|(rank, changes)| (cost + rank, changes)));
        for guard in guards {
            for (position, way) in judge.ways_to_open(guard, &[]).iter().take(MOST_WAYS).enumerate() {
                let others = likeliest.iter().filter(|need| need.guard.site != guard.site);
                let needs: Vec<Need> = way.iter().chain(others).cloned().collect();
                let cost = CHANGE * needs.len() + position + 1;
                steps.extend(settings(judge, &needs, so_far).map(|(rank, changes)| (cost + rank, changes)));
            }
        }
    }
    steps.retain(|(_, changes)| changes != so_far);
    steps
}

/// Every need at its likeliest setting, and then each at another. A made-up value is the last resort.
fn settings(judge: &Judge<'_>, needs: &[Need], so_far: &Overlay) -> impl Iterator<Item = (usize, Overlay)> {
    let options: Vec<Vec<Json>> = needs.iter().map(|need| judge.settings(need)).collect();
    let others = options.iter().enumerate().flat_map(|(at, all)| (1..all.len()).map(move |rank| (at, rank)));
    let with = |(varied, rank): (usize, usize)| {
        let mut changes = so_far.clone();
        for (at, need) in needs.iter().enumerate() {
            changes.set(&need.path, options[at].get(if at == varied { rank } else { 0 })?.clone());
        }
        Some((rank + 2 * usize::from(changes.is_made_up() && !so_far.is_made_up()), changes))
    };
    [(0, 0)].into_iter().chain(others).filter_map(with).collect::<Vec<_>>().into_iter()
}

/// The flags that tell Helm what a guard asks of the cluster.
fn cluster_flags(judge: &Judge<'_>, guard: &Guard) -> Vec<String> {
    let api = |literal: Literal| match literal {
        Literal::Text(text) if text.contains('/') && guard.taint.any(Taint::APIS) => {
            Some(format!("--api-versions={text}"))
        }
        _ => None,
    };
    let upgrade = guard.taint.any(Taint::UPGRADE).then(|| "--is-upgrade".to_owned());
    judge.literals(guard.site).into_iter().find_map(api).into_iter().chain(upgrade).collect()
}

/// The changes after which a template may no longer fail.
fn fixings(judge: &Judge<'_>, so_far: &Overlay) -> Vec<(usize, Overlay)> {
    let Some(fault) = judge.trace.fault() else { return Vec::new() };
    let mut steps = Vec::new();
    if let Some(&missing) = fault.paths.first().filter(|_| fault.kind != FaultKind::Refused) {
        let path = judge.outermost_global(judge.trace.paths().spell(missing));
        for (rank, example) in judge.examples(&path).into_iter().enumerate() {
            let mut changes = so_far.clone();
            changes.set(&path, example);
            steps.push((CHANGE + rank, changes));
        }
    }
    for (distance, held) in fault.held.iter().rev().take(2).enumerate() {
        let guard =
            Guard { cause: Cause::Branch, site: held.site, why: held.why, outer: LIVE, taint: Taint::NONE, firm: 1 };
        let turned = self::steps(judge, &[vec![guard]], so_far);
        steps.extend(turned.into_iter().map(|(cost, changes)| (cost + 2 + distance, changes)));
    }
    steps
}
