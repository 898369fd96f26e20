//! Compares the confirming renders with the user's own, and bisects for the wrong claims when they differ.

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

/// Renders of the unchanged values. It takes two to see which parts of the output are random.
const CONTROL_RENDERS: usize = 2;

/// The manifests of the user's own values.
pub(super) struct Baseline<'a> {
    manifests: String,
    trace: &'a Trace,
    /// Worked out only when a render is not the same byte for byte.
    noise: OnceCell<Noise>,
    /// Whether the merged values, unchanged, render as these manifests. `None` until an objection makes it matter.
    is_reproducible: Option<bool>,
}

/// How a render contradicts the claims that it tested.
#[derive(Clone)]
pub(super) enum Objection {
    /// Helm printed these other manifests.
    Differs(Rc<str>),
    Fails,
    BreaksSchema,
}

impl Objection {
    /// Whether this disproves `claim`. Helm's refusing a made-up value says nothing about the real one.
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
            is_reproducible: None,
        }
    }

    /// Compares a render with the baseline. If Helm was killed, crashed or did not start, there is no answer.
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

    /// Treats whatever differs between two renders of the same values as random.
    fn learn(&mut self, first: &str, second: &str) {
        let mut noise = self.noise.take().unwrap_or_else(|| Noise::from_trace(self.trace, &self.manifests));
        noise.learn(first, second);
        self.noise = noise.into();
    }
}

impl Confirmer<'_> {
    /// Separates right claims from wrong ones, after the `first` render failed to confirm them all.
    /// `None` where no render can be relied on.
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
                    bisection.add_failing(claims, objection, &mut |claims| self.test_claims(baseline, claims, false));
                }
                Answer::Passes => bisection.sound = claims.to_vec(),
                Answer::Unanswered => {}
            }
        } else {
            // The failure may be the machine's, or that of a made-up value, so the search starts afresh.
            bisection.add(&removals, &mut |claims| self.test_claims(baseline, claims, false));
            bisection.add(&changes, &mut |claims| self.test_claims(baseline, claims, self.can_skip_schema));
        }
        // Failures prove nothing until some render has matched the baseline.
        let is_reliable = baseline.is_reproducible.unwrap_or(!bisection.sound.is_empty());
        if is_reliable { Some(bisection) } else { None }
    }

    /// Renders without these claims, if the limit allows.
    fn test_claims(&mut self, baseline: &mut Baseline<'_>, claims: &[Claim], skips_schema: bool) -> Answer<Objection> {
        let kept_for_controls = if baseline.is_reproducible.is_none() { CONTROL_RENDERS } else { 0 };
        if self.confirmation.renders + kept_for_controls >= CONFIRMATION_RENDERS
            || baseline.is_reproducible == Some(false)
        {
            return Answer::Unanswered;
        }
        let render = self.render(claims, skips_schema).and_then(Running::finish);
        match baseline.judge(render) {
            Answer::Fails(objection) => self.cross_check(baseline, objection),
            answer => answer,
        }
    }

    /// Keeps an objection only if neither random output nor a fault in our own merge explains it.
    fn cross_check(&mut self, baseline: &mut Baseline<'_>, objection: Objection) -> Answer<Objection> {
        if baseline.is_reproducible.is_none() {
            baseline.is_reproducible = Some(self.run_controls(baseline));
        }
        match objection {
            _ if baseline.is_reproducible == Some(false) => Answer::Unanswered,
            Objection::Differs(manifests) => match baseline.compare(&manifests) {
                // A random branch may come out alike in the controls, and differently in a later render.
                Answer::Fails(_) if self.trace.has_random_branch() => Answer::Unanswered,
                answer => answer,
            },
            refusal => Answer::Fails(refusal),
        }
    }

    /// Renders the merged values twice, and says whether both are the baseline apart from random output.
    fn run_controls(&mut self, baseline: &mut Baseline<'_>) -> bool {
        let controls: [_; CONTROL_RENDERS] = [self.render(&[], false), self.render(&[], false)];
        let [Ok(first), Ok(second)] = controls.map(|control| control?.finish()?.into_output()) else { return false };
        let first = String::from_utf8_lossy(&first);
        baseline.learn(&first, &String::from_utf8_lossy(&second));
        matches!(baseline.compare(&first), Answer::Passes)
    }
}
