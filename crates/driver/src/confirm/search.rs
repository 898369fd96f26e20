//! Reads the referee's renders, and looks for the wrong claims when the first one does not confirm all.

use std::cell::OnceCell;
use std::rc::Rc;

use values_why_analysis::process_output::ProcessOutput;
use values_why_base::bisect::{Answer, Bisection};
use values_why_base::error::Result;
use values_why_base::limits::CONFIRMATION_RENDERS;
use values_why_engine::trace::Trace;

use super::claims::Claim;
use super::{Confirmer, Noise};
use crate::process::Running;

/// The manifests of the user's own values.
pub(super) struct Baseline<'a> {
    manifests: String,
    trace: &'a Trace,
    /// Worked out only when a render is not the same byte for byte.
    noise: OnceCell<Noise>,
    /// Whether the merged values, with nothing taken away, render as these manifests. It is asked only on an objection.
    is_steady: Option<bool>,
}

/// What Helm has against some claims.
#[derive(Clone)]
pub(super) enum Objection {
    /// It printed these other manifests.
    Differs(Rc<str>),
    Fails,
    BreaksSchema,
}

impl Objection {
    /// That Helm refuses a made-up value says nothing about the real one.
    pub(super) fn counts_against(&self, claim: Claim) -> bool {
        matches!(self, Self::Differs(_)) || !claim.changes
    }
}

impl<'a> Baseline<'a> {
    pub(super) fn new(manifests: &[u8], trace: &'a Trace) -> Self {
        Self {
            manifests: String::from_utf8_lossy(manifests).into_owned(),
            trace,
            noise: OnceCell::new(),
            is_steady: None,
        }
    }

    /// A Helm that was killed, crashed or did not start has said nothing.
    pub(super) fn judge(&self, render: Result<ProcessOutput>) -> Answer<Objection> {
        match render {
            Ok(render) if render.succeeded => self.compare(&String::from_utf8_lossy(&render.stdout)),
            Ok(render) if render.stderr.contains("values don't meet the specifications of the schema") => {
                Answer::Fails(Objection::BreaksSchema)
            }
            Ok(render) if render.is_refusal() => Answer::Fails(Objection::Fails),
            _ => Answer::Unanswered,
        }
    }

    fn compare(&self, other: &str) -> Answer<Objection> {
        let noise = || self.noise.get_or_init(|| Noise::from_trace(self.trace, &self.manifests));
        if other == self.manifests || noise().are_alike(&self.manifests, other) {
            Answer::Passes
        } else {
            Answer::Fails(Objection::Differs(other.into()))
        }
    }

    /// Takes what two renders of the same values differ in for chance.
    fn learn(&mut self, first: &str, second: &str) {
        let mut noise = self.noise.take().unwrap_or_else(|| Noise::from_trace(self.trace, &self.manifests));
        noise.learn(first, second);
        self.noise = noise.into();
    }
}

impl Confirmer<'_> {
    /// Sorts the claims, of which the `first` render did not confirm all. `None` where no render can be relied on.
    pub(super) fn search(
        &mut self,
        baseline: &mut Baseline<'_>,
        claims: &[Claim],
        first: Answer<Objection>,
    ) -> Option<Bisection<Claim, Objection>> {
        let mut bisection = Bisection::default();
        let (changes, removals): (Vec<Claim>, Vec<Claim>) = claims.iter().partition(|claim| claim.changes);
        if let Answer::Fails(objection @ Objection::Differs(_)) = first {
            match self.cross_check(baseline, objection) {
                Answer::Fails(objection) => {
                    bisection.add_failing(claims, objection, &mut |claims| self.ask(baseline, claims, false));
                }
                Answer::Passes => bisection.sound = claims.to_vec(),
                Answer::Unanswered => {}
            }
        } else {
            // The failure may be the machine's, or that of a made-up value, so the search starts afresh.
            bisection.add(&removals, &mut |claims| self.ask(baseline, claims, false));
            bisection.add(&changes, &mut |claims| self.ask(baseline, claims, self.can_skip_schema));
        }
        let is_heard = !bisection.sound.is_empty() || baseline.is_steady == Some(true);
        (is_heard && baseline.is_steady != Some(false)).then_some(bisection)
    }

    /// Renders without these claims, if the limit allows.
    fn ask(&mut self, baseline: &mut Baseline<'_>, claims: &[Claim], skips_schema: bool) -> Answer<Objection> {
        let kept_for_controls = if baseline.is_steady.is_none() { 2 } else { 0 };
        if self.confirmation.renders + kept_for_controls >= CONFIRMATION_RENDERS || baseline.is_steady == Some(false) {
            return Answer::Unanswered;
        }
        let render = self.render(claims, skips_schema).and_then(Running::finish);
        match baseline.judge(render) {
            Answer::Fails(objection) => self.cross_check(baseline, objection),
            answer => answer,
        }
    }

    /// What is left of an objection once chance, and a fault in the merge itself, are ruled out.
    fn cross_check(&mut self, baseline: &mut Baseline<'_>, objection: Objection) -> Answer<Objection> {
        if baseline.is_steady.is_none() {
            baseline.is_steady = Some(self.run_controls(baseline));
        }
        match objection {
            _ if baseline.is_steady == Some(false) => Answer::Unanswered,
            Objection::Differs(manifests) => match baseline.compare(&manifests) {
                // A random branch may come out alike in the controls, and otherwise in any later render.
                Answer::Fails(_) if self.trace.branches_on_chance() => Answer::Unanswered,
                answer => answer,
            },
            refusal => Answer::Fails(refusal),
        }
    }

    /// Renders the merged values twice, and says whether both are the baseline but for chance.
    fn run_controls(&mut self, baseline: &mut Baseline<'_>) -> bool {
        let controls = [self.render(&[], false), self.render(&[], false)];
        let [Ok(first), Ok(second)] = controls.map(|control| control?.finish()?.into_output()) else { return false };
        let first = String::from_utf8_lossy(&first);
        baseline.learn(&first, &String::from_utf8_lossy(&second));
        matches!(baseline.compare(&first), Answer::Passes)
    }
}
