//! The referee: Helm renders once more without the values that are said to do nothing.
//!
//! If the manifests stay the same, every claim is confirmed. If not, halving finds the wrong ones.

mod claims;
mod noise;

use self::claims::{Claim, values_without};
use self::noise::Noise;
use crate::error::Result;
use crate::helm::{Finished, Helm, Invocation, Running, values_arguments};
use crate::limits::REFEREE_RENDERS;
use crate::merge::Merged;
use crate::trace::Trace;
use crate::verdict::{Entry, Judge, Verdict};

/// Flags that hide a part of the output, have a side effect or call a cluster.
const UNREPEATED_FLAGS: [&str; 10] = [
    "--show-only", "--no-hooks", "--skip-tests", "--output-dir", "--release-name", "--post-renderer",
    "--post-renderer-args", "--validate", "--dry-run", "--enable-dns",
];

/// What the referee did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub renders: usize,
    /// Claims that Helm disproved. Each is a fault in the trace.
    pub taken_back: usize,
}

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

enum Outcome {
    Same,
    Differs,
    Fails(Finished),
}

/// What halving has settled so far.
struct Search {
    baseline: String,
    noise: Noise,
    confirmed: Vec<Claim>,
    skips_schema: bool,
}

impl<'a> Referee<'a> {
    /// Starts rendering at once. `given` are the arguments that carry the user's values.
    pub fn start(
        helm: &'a Helm,
        invocation: &Invocation,
        given: &[String],
        judge: &Judge<'a>,
        entries: &[Entry],
        defaults: bool,
    ) -> Result<Option<Self>> {
        let merged = judge.merged;
        let claims = claims::claims(merged, entries, defaults);
        let is_loser = |entry: &Entry| entry.verdict == Verdict::Overridden && !merged.leaves[entry.leaf].is_default;
        let holders = claims::holders(entries);
        if claims.is_empty() && holders.is_empty() && !entries.iter().any(is_loser) {
            return Ok(None);
        }
        let whole = invocation.without(&UNREPEATED_FLAGS);
        let needs_baseline = whole.flags != invocation.flags;
        let mut referee = Self {
            helm,
            invocation: whole.without(&["--dependency-update"]),
            merged,
            trace: judge.trace,
            can_skip_schema: judge.dialect.can_skip_schema() && merged.root.chart.has_schema(),
            claims,
            trial: None,
            wider_trial: None,
            own_baseline: None,
            tally: Tally::default(),
        };
        referee.trial = Some(referee.render(&referee.claims.clone(), false)?);
        if !holders.is_empty() {
            referee.wider_trial = Some(referee.render(&[&referee.claims[..], &holders].concat(), false)?);
        }
        if needs_baseline {
            referee.tally.renders += 1;
            referee.own_baseline = Some(referee.invocation.start(helm, given)?);
        }
        Ok(Some(referee))
    }

    fn render(&mut self, claims: &[Claim], skips_schema: bool) -> Result<Running> {
        self.tally.renders += 1;
        let mut arguments = values_arguments(&values_without(self.merged, claims), &self.merged.leaves)?;
        arguments.extend(skips_schema.then(|| "--skip-schema-validation".to_owned()));
        self.invocation.start(self.helm, &arguments)
    }

    /// Marks the entries that Helm confirms, and corrects those that it disproves.
    pub fn finish(mut self, manifests: &[u8], entries: &mut [Entry]) -> Result<Tally> {
        let own = self.own_baseline.take().map(Running::finish).transpose()?;
        let (Some(trial), true) = (self.trial.take(), own.as_ref().is_none_or(|own| own.succeeded)) else {
            return Ok(self.tally);
        };
        let baseline = text(own.as_ref().map_or(manifests, |own| &own.stdout));
        let mut search = Search { noise: Noise::default(), baseline, confirmed: Vec::new(), skips_schema: false };
        let trial = trial.finish()?;
        if trial.stdout != search.baseline.as_bytes() || self.wider_trial.is_some() {
            search.noise = Noise::from_trace(self.trace, &search.baseline);
        }
        let claims = std::mem::take(&mut self.claims);
        let wider_trial = self.wider_trial.take().map(Running::finish).transpose()?;
        if trial.succeeded && search.is_same(&trial) {
            search.confirmed = claims;
            if wider_trial.is_some_and(|render| render.succeeded && search.is_same(&render)) {
                for holder in claims::holders(entries) {
                    let idle = entries[holder.entry].if_idle.take();
                    idle.into_iter().for_each(|idle| entries[holder.entry] = *idle);
                    search.confirmed.push(holder);
                }
            }
        } else {
            // Two renders of the merged values tell chance from effect, and whether the merge itself is right.
            let controls = [self.render(&[], false)?, self.render(&[], false)?];
            let [Ok(first), Ok(second)] = controls.map(|control| control.finish()?.into_output()) else {
                return Ok(self.tally);
            };
            let first = text(&first);
            search.noise.learn(&first, &text(&second));
            if !search.noise.are_alike(&search.baseline, &first) {
                return Ok(self.tally);
            }
            self.settle(&mut search, claims, trial, entries)?;
        }
        for entry in entries.iter_mut().filter(|entry| entry.verdict == Verdict::Overridden) {
            entry.confirmed = !self.merged.leaves[entry.leaf].is_default && !self.merged.is_supplied(entry.leaf);
        }
        search.confirmed.iter().for_each(|claim| entries[claim.entry].confirmed = true);
        Ok(self.tally)
    }

    fn settle(
        &mut self,
        search: &mut Search,
        claims: Vec<Claim>,
        trial: Finished,
        entries: &mut [Entry],
    ) -> Result<()> {
        let outcome = search.judge(trial);
        let (changes, removals): (Vec<Claim>, Vec<Claim>) = claims.iter().partition(|claim| claim.changes);
        if !matches!(outcome, Outcome::Fails(_)) || changes.is_empty() || !self.can_skip_schema {
            return self.halve(search, &claims, Some(outcome), entries);
        }
        // A schema may refuse a made-up value, which says nothing about the real one.
        self.halve(search, &removals, None, entries)?;
        search.skips_schema = true;
        self.halve(search, &changes, None, entries)
    }

    /// Tests `claims` on top of those confirmed so far, unless the outcome is known already.
    fn halve(
        &mut self,
        search: &mut Search,
        claims: &[Claim],
        known: Option<Outcome>,
        entries: &mut [Entry],
    ) -> Result<()> {
        let outcome = match known {
            _ if claims.is_empty() => return Ok(()),
            Some(outcome) => outcome,
            None if self.tally.renders >= REFEREE_RENDERS => return Ok(()),
            None => search.judge(self.render(&[&search.confirmed, claims].concat(), search.skips_schema)?.finish()?),
        };
        match (outcome, claims) {
            (Outcome::Same, _) => search.confirmed.extend(claims),
            (outcome, [claim]) => self.take_back(*claim, &outcome, &mut entries[claim.entry]),
            (outcome, _) => {
                let ((first, second), before) = (claims.split_at(claims.len() / 2), search.confirmed.len());
                self.halve(search, first, None, entries)?;
                let first_is_clear = search.confirmed.len() == before + first.len();
                self.halve(search, second, first_is_clear.then_some(outcome), entries)?;
            }
        }
        Ok(())
    }

    fn take_back(&mut self, claim: Claim, outcome: &Outcome, entry: &mut Entry) {
        let is_schema =
            |render: &Finished| render.stderr.contains("values don't meet the specifications of the schema");
        let message = match outcome {
            Outcome::Fails(_) if claim.changes => return,
            Outcome::Fails(render) if is_schema(render) => "the chart's schema requires it",
            Outcome::Fails(_) => "Helm fails without it",
            _ => "Helm shows that it changes the manifests",
        };
        self.tally.taken_back += usize::from(!matches!(outcome, Outcome::Fails(render) if is_schema(render)));
        let used = Entry::new(entry.leaf, &self.merged.leaves[entry.leaf], Verdict::Used, message);
        *entry = Entry { is_default_value: entry.is_default_value, ..used };
    }
}

impl Search {
    fn is_same(&self, render: &Finished) -> bool {
        render.stdout == self.baseline.as_bytes() || self.noise.are_alike(&self.baseline, &text(&render.stdout))
    }

    fn judge(&self, render: Finished) -> Outcome {
        match render.succeeded {
            true if self.is_same(&render) => Outcome::Same,
            true => Outcome::Differs,
            false => Outcome::Fails(render),
        }
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
