//! The referee: Helm renders once more without the values that are said to do nothing.
//!
//! If the manifests stay the same, every claim is confirmed. If not, halving finds the wrong ones.

mod claims;
mod noise;
mod search;

use self::claims::{Claim, values_without};
pub(crate) use self::noise::Noise;
use self::search::{Baseline, Objection};
use crate::analysis::Tally;
use crate::dialect::Dialect;
use crate::error::Result;
use crate::helm::{Helm, Invocation, Running};
use crate::merge::Merged;
use crate::renderer::Renderer;
use crate::sift::Answer;
use crate::trace::Trace;
use crate::verdict::{Entry, Judge, Verdict};

/// Flags that hide a part of the output, have a side effect or call a cluster.
pub(crate) const UNREPEATED_FLAGS: [&str; 10] = [
    "--show-only", "--no-hooks", "--skip-tests", "--output-dir", "--release-name", "--post-renderer",
    "--post-renderer-args", "--validate", "--dry-run", "--enable-dns",
];

const UNSETTLED: &str = "it seems to do nothing, but Helm shows that some such value does count, and the renders \
                         ran out before this one was tested";

/// Whether the referee had to leave an entry `unknown`.
pub(crate) fn is_unsettled(entry: &Entry) -> bool {
    entry.verdict == Verdict::Unknown && entry.message == UNSETTLED
}

/// The renders that test one release's claims.
pub struct Referee<'a> {
    helm: &'a Helm,
    invocation: Invocation,
    merged: &'a Merged,
    trace: &'a Trace,
    can_skip_schema: bool,
    claims: Vec<Claim>,
    /// The render without all of them.
    trial: Option<Running>,
    /// The same without the holders too, which is only a hope.
    wider_trial: Option<Running>,
    /// A whole render of the user's values, where their own command does not give one.
    own_baseline: Option<Running>,
    tally: Tally,
}

impl<'a> Referee<'a> {
    /// Starts rendering at once.
    pub fn start(
        Renderer { helm, invocation, given, .. }: &'a Renderer,
        merged: &'a Merged,
        trace: &'a Trace,
        dialect: &Dialect,
        entries: &[Entry],
        defaults: bool,
    ) -> Result<Option<Self>> {
        let claims = claims::claims(merged, entries, defaults);
        let is_loser = |entry: &Entry| entry.verdict == Verdict::Overridden && !merged.leaves[entry.leaf].is_default;
        let holders = claims::holders(entries);
        if claims.is_empty() && holders.is_empty() && !entries.iter().any(is_loser) {
            return Ok(None);
        }
        let whole = invocation.without(&UNREPEATED_FLAGS);
        let needs_baseline = whole.flags != invocation.flags;
        let needs_trial = !claims.is_empty() || entries.iter().any(is_loser);
        let mut referee = Self {
            helm,
            invocation: whole.without(&["--dependency-update"]),
            merged,
            trace,
            can_skip_schema: dialect.can_skip_schema() && merged.root.chart.has_schema(),
            claims: claims.clone(),
            trial: None,
            wider_trial: None,
            own_baseline: None,
            tally: Tally::default(),
        };
        if needs_trial {
            referee.trial = Some(referee.render(&claims, false)?);
        }
        if !holders.is_empty() {
            referee.wider_trial = Some(referee.render(&[claims, holders].concat(), false)?);
        }
        if needs_baseline {
            referee.tally.renders += 1;
            referee.own_baseline = Some(referee.invocation.start(helm, given)?);
        }
        Ok(Some(referee))
    }

    fn render(&mut self, claims: &[Claim], skips_schema: bool) -> Result<Running> {
        self.tally.renders += 1;
        let mut invocation = self.invocation.clone();
        invocation.flags.extend(skips_schema.then(|| "--skip-schema-validation".to_owned()));
        invocation.start_with(self.helm, &values_without(self.merged, claims), &self.merged.leaves)
    }

    /// Marks the entries that Helm confirms, and corrects those that it disproves.
    pub fn finish(mut self, manifests: &[u8], entries: &mut [Entry]) -> Result<Tally> {
        let own = self.own_baseline.take().map(|running| running.finish()?.into_output()).transpose();
        let Ok(own) = own else { return Ok(self.tally) };
        let mut baseline = Baseline::new(own.as_deref().unwrap_or(manifests), self.trace);
        let answer = self.trial.take().map(|trial| baseline.judge(trial.finish()));
        let wider_answer = self.wider_trial.take().map(|trial| baseline.judge(trial.finish()));
        let claims = std::mem::take(&mut self.claims);
        let confirmed = match (answer, wider_answer) {
            (None | Some(Answer::Passes), Some(Answer::Passes)) => [claims, claims::release_holders(entries)].concat(),
            (None | Some(Answer::Passes), _) => claims,
            (Some(answer), _) => {
                let Some(sifted) = self.search(&mut baseline, &claims, answer) else { return Ok(self.tally) };
                sifted.faulty.iter().for_each(|(claim, objection)| self.take_back(*claim, objection, entries));
                for (claim, objection) in &sifted.untested {
                    self.leave_open(*claim, objection.as_ref(), entries);
                }
                sifted.sound
            }
        };
        for entry in entries.iter_mut().filter(|entry| entry.verdict == Verdict::Overridden) {
            entry.confirmed = !self.merged.leaves[entry.leaf].is_default && !self.merged.is_supplied(entry.leaf);
        }
        confirmed.iter().for_each(|claim| entries[claim.entry].confirmed = true);
        Ok(self.tally)
    }

    fn take_back(&mut self, claim: Claim, objection: &Objection, entries: &mut [Entry]) {
        let message = match objection {
            _ if !objection.counts_against(claim) => return,
            Objection::Differs(_) => "Helm shows that it changes the manifests",
            Objection::Fails => "Helm fails without it",
            Objection::BreaksSchema => "the chart's schema requires it",
        };
        self.tally.taken_back += usize::from(!matches!(objection, Objection::BreaksSchema));
        self.replace(&mut entries[claim.entry], Verdict::Used, message);
    }

    /// A claim that was never tested apart from a wrong one may be wrong itself.
    fn leave_open(&self, claim: Claim, objection: Option<&Objection>, entries: &mut [Entry]) {
        if objection.is_some_and(|objection| objection.counts_against(claim)) {
            self.replace(&mut entries[claim.entry], Verdict::Unknown, UNSETTLED);
        }
    }

    fn replace(&self, entry: &mut Entry, verdict: Verdict, message: &str) {
        let new = Entry::new(entry.leaf, &self.merged.leaves[entry.leaf], verdict, message);
        *entry = Entry { is_default_value: entry.is_default_value, ..new };
    }
}
