//! The pipeline: each release is examined, the tasks that were asked for run on it, and it becomes plain data.

use crate::analysis::{Analysis, Job, Setup};
use crate::crds::Crds;
use crate::discovery::unfollowed_releases;
use crate::error::{Error, Result};
use crate::examine::{Examined, Subject, examine_showing};
use crate::fix::{self, Whose};
use crate::outcome::{Checked, Footing, Missing, Snapshot, Wanted, describe};
use crate::parallel::Workers;
use crate::policy::Policy;
use crate::release::{ChartRef, Location, Release};
use crate::tasks::changes;
use crate::tasks::rewrite;
use crate::tasks::undocumented;
use crate::tasks::why::{self, Question};
use crate::tasks::{atlas, failure};
use crate::verdict::{Disclosure, Tails, Verdict};
use crate::workspace::Workspace;

/// Gives the chart that `--upgrade-to` names for a release.
pub(crate) type NextChart<'a> = &'a (dyn Fn(&Release) -> Result<ChartRef> + Sync);

/// What a run does with each release.
#[derive(Clone, Copy)]
pub(crate) struct Pipeline<'a> {
    pub setup: Setup<'a>,
    pub policy: &'a Policy,
    pub crds: &'a Crds,
    pub wanted: Wanted,
    /// How much of the values the report may show.
    pub disclosure: &'a Disclosure,
    /// Whether edits to the files are being tried, so that each release needs its [`Footing`].
    pub is_rehearsal: bool,
    pub next_chart: Option<NextChart<'a>>,
    pub question: Option<&'a Question>,
    /// Whether each release is kept as it was read, to say later what a rewrite has changed.
    pub keeps_snapshots: bool,
    /// Whether the program ends soon after its one release.
    pub is_single: bool,
}

impl Pipeline<'_> {
    /// The same with no task, for trying edits. Only a move needs the referee, which may take its verdict back.
    pub fn for_rehearsal(self, moves_keys: bool) -> Self {
        let setup = Setup { confirms: self.setup.confirms && moves_keys, watched: None, ..self.setup };
        Self { setup, wanted: Wanted::default(), is_rehearsal: true, next_chart: None, is_single: false, ..self }
    }

    pub fn check(self, job: &Job) -> Result<Checked> {
        self.check_then(job, |_, _| ())
    }

    /// `add` may add to the report while the trace is still at hand.
    pub fn check_then(self, job: &Job, add: impl FnOnce(&mut Checked, Subject<'_>)) -> Result<Checked> {
        let whole = self.is_rehearsal.then(|| rewrite::whole(job));
        let mut examined = self.examine(whole.as_ref().unwrap_or(job), self.setup)?;
        if let Some(renderer) = examined.renderer.as_ref().filter(|_| !self.is_rehearsal) {
            failure::explain(&mut examined.check, renderer, self.setup.dialect)?;
        }
        let analysis = &mut examined.check.analysis;
        if self.wanted.lands && !analysis.shows_defaults {
            // These suggestions are folded away but in a format that lists every value.
            fix::doubts(analysis, self.setup.dialect, &[Whose::Chart]).cast_on(&mut analysis.entries);
        }
        let next = self.next_chart.map(|next_chart| {
            let mut job = job.clone();
            job.release.chart = next_chart(&job.release)?;
            job.release.flags.retain(|flag| !["--output-dir", "--show-only"].iter().any(|name| flag.starts_with(name)));
            self.examine(&job, Setup { defaults: Some(false), watched: None, ..self.setup })
        });
        let next = next.transpose()?;
        let mut checked = describe(
            examined.subject(),
            next.as_ref().map(|next| next.subject()),
            self.setup,
            self.policy,
            self.wanted,
        );
        self.require_named_crds(&mut checked);
        if self.setup.defaults == Some(true) {
            checked.notes.extend(undocumented::notes(&examined.check.analysis));
        }
        checked.atlas = self.wanted.lines.then(|| atlas::draw(examined.subject(), self.setup.dialect)).transpose()?;
        checked.footing = self.is_rehearsal.then(|| Footing::of(&examined.check.analysis, self.policy));
        let question = self.question.filter(|_| !self.is_rehearsal);
        checked.why = question.map(|it| why::answer(it, &examined, self.setup)).transpose()?;
        checked.notes.extend(unfollowed_releases(&job.release, &examined.rendered));
        let shows_all = job.release.flag_values("--show-only").next().is_none();
        if let Some(next) = next.as_ref().filter(|_| shows_all) {
            checked.changes = changes::between(examined.subject(), next.subject(), self.setup);
        }
        checked.snapshot = self.keeps_snapshots.then(|| Snapshot::of(&examined.check.analysis)).flatten();
        add(&mut checked, examined.subject());
        if self.is_single {
            drop(examined.renderer.take());
            // Freeing a large trace piece by piece takes a tenth of the program's time.
            std::mem::forget((examined, next));
        }
        Ok(checked)
    }

    /// A run that is meant to fail on findings must not pass without a check that was asked for.
    fn require_named_crds(self, checked: &mut Checked) {
        if self.policy.fail_on.is_empty() || checked.error.is_some() {
            return;
        }
        if let Some(position) = checked.notes.iter().position(|note| self.crds.is_about_named(note)) {
            let help = "mend that file, or add --ignore-rule unreadable-crd to let the objects pass unchecked";
            checked.error = Some(checked.notes.remove(position).help(help));
        }
    }

    pub fn examine(self, job: &Job, setup: Setup<'_>) -> Result<Examined> {
        let mut examined = examine_showing(job, setup, self.disclosure, self.crds)?;
        let analysis = &mut examined.check.analysis;
        let chart = analysis.merged.root.chart.name.clone();
        let Analysis { release, trace, merged, entries, secrets, .. } = analysis;
        Tails { release, trace, merged, entries, secrets }
            .hide(|leaf| self.policy.ignores(&chart, leaf, Verdict::Ignored));
        self.disclosure.record(secrets, merged, trace);
        Ok(examined)
    }

    /// Does the work for several releases at a time, and shows how far it is.
    pub fn each<T: Sync>(self, jobs: &[T], work: impl Fn(&T) -> Checked + Sync) -> Result<Vec<Checked>> {
        Ok(Workers::new()?.map(jobs, "releases checked", work))
    }

    pub fn broken(self, release: &Release, mut error: Error) -> Checked {
        let mut missing = Workspace::from(self.setup).missing_charts(&release.chart);
        let is_local = |chart: &ChartRef| matches!(chart.location, Location::Local(_));
        if let Some((chart, _)) = missing.first() {
            let which = if is_local(chart) { "the chart" } else { "a local copy" };
            error = error.help(format!("supply {which} with --chart {}=DIR", chart.name));
        }
        // A path that leads nowhere is a fault in the files, and is told at its line.
        missing.retain(|(chart, _)| !is_local(chart));
        Checked {
            error: Some(release.declared.iter().fold(error, Error::at)),
            missing: missing.into_iter().map(|(chart, error)| Missing { chart, error }).collect(),
            ..Checked::unchecked(release)
        }
    }
}
