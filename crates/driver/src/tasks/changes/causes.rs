//! Finds the factors behind each change, by undoing each in turn.

use values_why_analysis::Analysis;
use values_why_analysis::rendered::Rendered;
use values_why_analysis::what_if::WhatIf;
use values_why_engine::trace::{OutputChange, TraceOptions};

use super::factors::{Factor, MOST_EDITS, mixed};
use super::objects::{self, Delta, Footprint, Render};
use crate::helm::Helm;
use crate::pipeline::Setup;

/// Where the evaluator cannot stand in for Helm, each factor costs a render. With more, the evaluator must do.
const MOST_RENDERS: usize = 24;

/// Renders releases that stand between two others.
pub(super) struct Trials<'a> {
    pub old: &'a Analysis,
    pub new: &'a Analysis,
    /// The evaluator's own objects for the two, in that order.
    pub traced: [Render<'a>; 2],
    pub factors: &'a [Factor],
    pub setup: Setup<'a>,
    /// Whether the evaluator follows both charts in full, and has foreseen every change.
    pub trusts_trace: bool,
}

pub(super) struct Causes {
    /// For each change, the indexes of its factors.
    pub of_changes: Vec<Vec<usize>>,
    /// For each factor, whether the manifests are known to be the same without it.
    pub edit_changes_nothing: Vec<bool>,
}

impl Trials<'_> {
    pub(super) fn causes(&self, deltas: &[Delta<'_>]) -> Causes {
        if let [_] = self.factors {
            return Causes { of_changes: vec![vec![0]; deltas.len()], edit_changes_nothing: vec![deltas.is_empty()] };
        }
        if self.factors.len() > MOST_EDITS {
            return super::many_edits::causes(self, deltas);
        }
        let undone: Vec<Option<Footprint>> = self.factors.iter().map(|factor| self.undo(&[factor])).collect();
        // Two edits may each be enough for a change, so that undoing one shows nothing.
        let alone = std::cell::LazyCell::new(|| self.factors.iter().map(|it| self.apply(it)).collect::<Vec<_>>());
        let find = |delta: &Delta<'_>| {
            let those = |footprints: &[Option<Footprint>], test: &dyn Fn(&Factor, &Footprint) -> bool| {
                let passes = |&at: &usize| footprints[at].as_ref().is_some_and(|it| test(&self.factors[at], it));
                Some((0..footprints.len()).filter(passes).collect::<Vec<_>>()).filter(|found| !found.is_empty())
            };
            // A new object is the work of every edit that shows in it.
            let shapes =
                |factor: &Factor, it: &Footprint| delta.old.is_none() && factor.path().is_some() && it.enters(delta);
            let found = those(&undone, &|factor, it| it.covers(delta) || shapes(factor, it))
                .or_else(|| those(&undone, &|_, it| it.comes_near(delta)))
                .or_else(|| those(&alone, &|_, it| it.comes_near(delta)));
            found.unwrap_or_else(|| self.untried(&undone))
        };
        let of_changes: Vec<Vec<usize>> = deltas.iter().map(find).collect();
        let is_sure = self.trusts_trace || self.helm().is_some();
        let changes_nothing = |(at, undone): (usize, &Option<Footprint>)| {
            is_sure && undone.as_ref().is_some_and(Footprint::is_empty) && !of_changes.iter().any(|it| it.contains(&at))
        };
        Causes { edit_changes_nothing: undone.iter().enumerate().map(changes_nothing).collect(), of_changes }
    }

    /// The factors without which the release does not render. A change that no other explains is theirs.
    fn untried(&self, undone: &[Option<Footprint>]) -> Vec<usize> {
        (0..undone.len()).filter(|&at| undone[at].is_none()).collect()
    }

    fn helm(&self) -> Option<&Helm> {
        self.setup.helm().filter(|_| !self.trusts_trace && self.factors.len() <= MOST_RENDERS)
    }

    pub(super) fn undo(&self, factors: &[&Factor]) -> Option<Footprint> {
        self.footprint(self.new, self.old, self.traced[1], factors)
    }

    fn apply(&self, factor: &Factor) -> Option<Footprint> {
        self.footprint(self.old, self.new, self.traced[0], &[factor])
    }

    /// What differs in `own` when the `taken` factors are as `other` has them. `None` where that does not render.
    fn footprint(&self, own: &Analysis, other: &Analysis, traced: Render<'_>, taken: &[&Factor]) -> Option<Footprint> {
        let (release, chart) = mixed(own, other, taken, self.factors);
        let variant = WhatIf::instead_of(own, release, chart);
        let release = variant.release();
        let dialect = self.setup.dialect();
        if self.helm().is_none() {
            let trial = variant.trial(dialect).ok()?;
            if trial.is_stopped || (trial.failure.is_some() && traced.trace.failure().is_none()) {
                return None;
            }
            // Only a trace knows which part of a text is random, and a random name must not identify its object.
            let is_random = |change: &OutputChange| change.after.as_ref().is_some_and(|it| it.has_random_text);
            if !trial.changes.iter().any(is_random) {
                let mixed = Render { release, trace: traced.trace, rendered: &Rendered::from_trial(&trial) };
                return Some(Footprint::of(&objects::between(mixed, traced)));
            }
        }
        let (merged, trace) = variant.trace(dialect, TraceOptions::default()).ok()?;
        if trace.is_stopped() {
            return None;
        }
        let rendered = Rendered::from_trace(&trace);
        let Some(helm) = self.helm() else {
            let mixed = Render { release, trace: &trace, rendered: &rendered };
            return Some(Footprint::of(&objects::between(mixed, traced)));
        };
        let manifests = super::render(helm, self.setup, release, &merged)?;
        let rendered = rendered.following_helm(&trace, &manifests);
        let mixed = Render { release, trace: &trace, rendered: &rendered };
        let mut deltas = objects::between(mixed, Render::of(own));
        deltas.retain(|delta| !delta.is_random(mixed, Render::of(own)));
        Some(Footprint::of(&deltas))
    }
}
