//! Confirmation: Helm renders once more without the values that are said to do nothing.
//!
//! If the manifests stay the same, every claim is confirmed. If not, bisection finds the wrong ones.

mod claims;
mod noise;
mod search;

use values_why_analysis::ConfirmationStats;
use values_why_analysis::verdict::{Assessment, UnknownReason, Verdict};
use values_why_base::bisect::Answer;
use values_why_base::dialect::Dialect;
use values_why_base::error::Result;
use values_why_engine::merge::Merged;
use values_why_engine::trace::Trace;

use self::claims::{Claim, values_without};
pub use self::noise::Noise;
use self::search::{Baseline, Objection};
use crate::helm::flags::Property;
use crate::helm::renderer::Renderer;
use crate::helm::{Helm, Invocation};
use crate::process::Running;

const UNTESTED_MESSAGE: &str = "it seems to do nothing, but Helm shows that some such value does count, and the renders \
                         ran out before this one was tested";

/// Whether a value was left `unknown` because the limit on renders was reached before it was tested.
pub(crate) fn is_untested(assessment: &Assessment) -> bool {
    assessment.verdict == Verdict::Unknown && assessment.unknown_reason == Some(UnknownReason::RendersRanOut)
}

/// The renders that test one release's claims.
pub(crate) struct Confirmer<'a> {
    helm: &'a Helm,
    invocation: Invocation,
    merged: &'a Merged,
    trace: &'a Trace,
    can_skip_schema: bool,
    claims: Vec<Claim>,
    /// The render without any of the claimed values.
    trial: Option<Running>,
    /// As `trial`, and also without the keys that only keep a map from being empty. If it differs, they stay `used`.
    trial_without_last_keys: Option<Running>,
    /// A whole render of the user's values, where their own command does not give one.
    own_baseline: Option<Running>,
    confirmation: ConfirmationStats,
}

impl<'a> Confirmer<'a> {
    /// Starts the renders in the background. `None` if there is nothing to confirm.
    pub(crate) fn start(
        Renderer { helm, invocation, given, .. }: &'a Renderer,
        merged: &'a Merged,
        trace: &'a Trace,
        dialect: &Dialect,
        assessments: &[Assessment],
        defaults: bool,
    ) -> Result<Option<Self>> {
        let claims = claims::claims(merged, assessments, defaults);
        let is_overridden = |assessment: &Assessment| {
            assessment.verdict == Verdict::Overridden && !merged.leaves[assessment.leaf].is_default
        };
        let last_keys = claims::last_keys(assessments);
        if claims.is_empty() && last_keys.is_empty() && !assessments.iter().any(is_overridden) {
            return Ok(None);
        }
        let whole = invocation.without(Property::Unrepeated);
        let needs_baseline = whole.flags != invocation.flags;
        let needs_trial = !claims.is_empty() || assessments.iter().any(is_overridden);
        let mut confirmer = Self {
            helm,
            invocation: whole,
            merged,
            trace,
            can_skip_schema: dialect.can_skip_schema() && merged.root.chart.has_schema(),
            claims: claims.clone(),
            trial: None,
            trial_without_last_keys: None,
            own_baseline: None,
            confirmation: ConfirmationStats::default(),
        };
        if needs_trial {
            confirmer.trial = Some(confirmer.render(&claims, false)?);
        }
        if !last_keys.is_empty() {
            confirmer.trial_without_last_keys = Some(confirmer.render(&[claims, last_keys].concat(), false)?);
        }
        if needs_baseline {
            confirmer.confirmation.renders += 1;
            confirmer.own_baseline = Some(confirmer.invocation.start(helm, given)?);
        }
        Ok(Some(confirmer))
    }

    fn render(&mut self, claims: &[Claim], skips_schema: bool) -> Result<Running> {
        self.confirmation.renders += 1;
        let mut invocation = self.invocation.clone();
        if skips_schema {
            invocation.flags.push("--skip-schema-validation".to_owned());
        }
        invocation.start_with(self.helm, &values_without(self.merged, claims), &self.merged.leaves)
    }

    /// Marks the assessments that Helm confirms, and corrects those that it disproves.
    pub(crate) fn finish(mut self, manifests: &[u8], assessments: &mut [Assessment]) -> Result<ConfirmationStats> {
        let own = self.own_baseline.take().map(|running| running.finish()?.into_output()).transpose();
        let Ok(own) = own else { return Ok(self.confirmation) };
        let mut baseline = Baseline::new(own.as_deref().unwrap_or(manifests), self.trace);
        let answer = self.trial.take().map(|trial| baseline.judge(trial.finish()));
        let answer_without_last_keys = self.trial_without_last_keys.take().map(|trial| baseline.judge(trial.finish()));
        let claims = std::mem::take(&mut self.claims);
        let confirmed = match (answer, answer_without_last_keys) {
            (None | Some(Answer::Passes), Some(Answer::Passes)) => {
                [claims, claims::mark_last_keys_removable(assessments)].concat()
            }
            (None | Some(Answer::Passes), _) => claims,
            (Some(answer), _) => {
                let Some(bisection) = self.search(&mut baseline, &claims, answer) else { return Ok(self.confirmation) };
                for (claim, objection) in &bisection.faulty {
                    self.mark_used(*claim, objection, assessments);
                }
                for (claim, objection) in &bisection.untested {
                    self.mark_untested(*claim, objection.as_ref(), assessments);
                }
                bisection.sound
            }
        };
        // An overridden value that is not among the supplied ones was absent from every trial, which confirms it.
        for assessment in assessments.iter_mut().filter(|assessment| assessment.verdict == Verdict::Overridden) {
            assessment.confirmed =
                !self.merged.leaves[assessment.leaf].is_default && !self.merged.is_supplied(assessment.leaf);
        }
        for claim in &confirmed {
            assessments[claim.assessment].confirmed = true;
        }
        Ok(self.confirmation)
    }

    fn mark_used(&mut self, claim: Claim, objection: &Objection, assessments: &mut [Assessment]) {
        let message = match objection {
            _ if !objection.counts_against(claim) => return,
            Objection::Differs(_) => "Helm shows that it changes the manifests",
            Objection::Fails => "Helm fails without it",
            Objection::BreaksSchema => "the chart's schema requires it",
        };
        self.confirmation.taken_back += usize::from(!matches!(objection, Objection::BreaksSchema));
        self.replace(&mut assessments[claim.assessment], Verdict::Used, message);
    }

    /// Makes a claim `unknown` if it was only ever tested in a group that failed, since it may be the wrong one.
    fn mark_untested(&self, claim: Claim, objection: Option<&Objection>, assessments: &mut [Assessment]) {
        if objection.is_some_and(|objection| objection.counts_against(claim)) {
            let assessment = &mut assessments[claim.assessment];
            self.replace(assessment, Verdict::Unknown, UNTESTED_MESSAGE);
            assessment.unknown_reason = Some(UnknownReason::RendersRanOut);
        }
    }

    fn replace(&self, assessment: &mut Assessment, verdict: Verdict, message: &str) {
        let new = Assessment::new(assessment.leaf, &self.merged.leaves[assessment.leaf], verdict, message);
        *assessment = Assessment { is_default_value: assessment.is_default_value, ..new };
    }
}
