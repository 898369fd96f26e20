//! `--base`: the same releases at a git revision, so that only what is new counts.
//!
//! A release is unchanged only where everything that it depends on is shown to be the same. Any doubt has it checked.

mod deployments;
mod edited_files;
mod inputs;
mod matching;
mod novelty;
mod outside;
mod plan;
mod readers;
mod release;
mod unapplied;
mod unread;

use rustc_hash::FxHashSet;

use values_why_base::error::Result;
use values_why_base::source::Place;
use values_why_engine::release::Layer;

use self::deployments::Deployment;
use self::edited_files::EditedFiles;
use self::plan::{Plan, Planner};
use self::release::Reviewer;
use crate::crds::Crds;
use crate::discovery::{Discovery, PlannedRelease};
use crate::findings::{ReleaseReport, Report, State};
use crate::git::revision::Revision;
use crate::pipeline::{Job, Pipeline};
use crate::settings::Policy;

/// What holds for all the releases of a review.
#[derive(Clone, Copy)]
pub struct Review<'a> {
    pub pipeline: Pipeline<'a>,
    pub revision: &'a Revision,
    /// The layers of the command line.
    pub typed: &'a [Layer],
    pub base_crds: &'a Crds,
    /// The base's settings, unless they are today's.
    pub base_policy: Option<&'a Policy>,
    /// Whether the settings are as they were, and git holds them and the files of CRDs and variables that are named.
    pub has_same_settings: bool,
    /// Whether a CRD that is named may be edited, where the files are not searched for edited ones.
    pub has_edited_crds: bool,
}

impl Review<'_> {
    /// A release that was typed. `old` is `None` where the base lacks its chart.
    pub fn one(self, old: &Result<Option<Job>>, new: &Job) -> Result<Report> {
        let files = EditedFiles::new(self.revision);
        let checked = match Planner::new(self, &files).for_typed(old, new) {
            Some(case) => Reviewer { review: self, lost: &Default::default() }.check(new, &case)?,
            None => ReleaseReport { base: Some(State::Unchanged.into()), ..ReleaseReport::unchecked(&new.release) },
        };
        Ok(Report { releases: vec![checked], ..Report::default() })
    }

    /// The present releases in their order, then those that could not be read, and those that are gone last.
    pub fn all(self, old: &Result<Discovery>, new: Discovery) -> Result<Report> {
        let (none, files) = (Discovery::default(), EditedFiles::new(self.revision));
        let olds = old.as_ref().unwrap_or(&none);
        let Plan { present, gone, lost } = Planner::new(self, &files).for_all(olds, &new, old.as_ref().err());
        let reviewer = Reviewer { review: self, lost: &lost };

        let (mut to_check, mut cases, mut unchanged) = (Vec::new(), Vec::new(), Vec::new());
        let mut left_out = new.left_out.clone();
        for (position, (planned, case)) in present.into_iter().enumerate() {
            if let Some(case) = case {
                to_check.push(planned);
                cases.push(case);
            } else {
                unchanged
                    .push((position, named(ReleaseReport::unchecked(&planned.release), &planned, State::Unchanged)));
                left_out.push(planned);
            }
        }
        let removed = |deployment: &Deployment| {
            let checked = named(reviewer.removed(&deployment.planned.release), deployment.planned, State::Removed);
            ReleaseReport { variant: deployment.variant(self.revision), ..checked }
        };
        let removed = self.pipeline.each(&gone, removed)?;

        let mut rest = new.rest;
        let unread = unread::take_old(&mut rest, &olds.rest, self.revision, &files);
        let found = Discovery { releases: to_check, left_out, rest };
        let mut run = self.pipeline.check_discovered_by(found, &|index, job| reviewer.check(job, &cases[index]))?;
        // What is left without a state could not be checked.
        for release in &mut run.releases {
            release.base.get_or_insert(State::Changed.into());
        }
        settle_shared_lines(&mut run.releases);
        for (position, release) in unchanged {
            run.releases.insert(position, release);
        }
        run.releases.extend(unread);
        run.releases.extend(removed);
        Ok(run)
    }
}

fn named(checked: ReleaseReport, planned: &PlannedRelease, state: State) -> ReleaseReport {
    ReleaseReport {
        variant: planned.variant.clone(),
        parent: planned.parent.clone(),
        base: Some(state.into()),
        ..checked
    }
}

/// A line that several releases read is no finding, and no idle edit, if it counts in any of them.
fn settle_shared_lines(releases: &mut [ReleaseReport]) {
    let line = |place: &Place| (place.source.name.clone(), place.start());
    let mut effective = FxHashSet::default();
    for release in releases.iter_mut() {
        // To be printed into another release's values is no effect in itself.
        let passed_on: FxHashSet<_> =
            release.passed_on.iter().filter(|it| !it.is_read).map(|it| line(&it.place)).collect();
        for value in &mut release.values {
            value.marks.new &= !value.used_elsewhere;
            let counts =
                value.used_elsewhere || !(value.marks.changes_nothing || passed_on.contains(&line(&value.place)));
            effective.extend((value.marks.edited && counts).then(|| line(&value.place)));
        }
    }
    for release in releases {
        release.retain_ineffective(|place| !effective.contains(&line(place)));
    }
}
