//! Checks the releases of a repository together, since they may share lines and files.

use std::path::PathBuf;

use crate::discovery::{Discovery, Planned};
use crate::error::Result;
use crate::outcome::{Checked, Run, Sharing};
use crate::pipeline::{Job, Pipeline, Setup};
use crate::release::{Content, Location, Release};
use crate::sources;

/// What is done for one release.
type Checker<'a> = &'a (dyn Fn(usize, &Job) -> Result<Checked> + Sync);

impl Pipeline<'_> {
    /// One release that cannot be checked does not stop the rest.
    pub fn check_discovered(self, found: Discovery) -> Result<Run> {
        self.check_discovered_by(found, &|_, job| self.check(job))
    }

    /// `check` gets each release with its index.
    pub fn check_discovered_by(self, found: Discovery, check: Checker<'_>) -> Result<Run> {
        let Discovery { releases: planned, left_out, rest } = found;
        let mut releases = self.check_planned(&planned, check)?;
        self.learn_secrets(&planned, &left_out);
        let mut spared = rest.spared;
        let mut sharing = Sharing::new(&releases);
        sharing.add_files(&spared);
        for (Planned { release, .. }, _) in planned.iter().zip(&releases).filter(|(_, it)| !it.was_checked()) {
            sharing.add_unchecked(release);
            spared.extend(files_of(release));
        }
        spared.extend(left_out.iter().flat_map(|it| files_of(&it.release)));
        self.consult(left_out, &mut sharing)?;
        sharing.apply(&mut releases);
        releases.extend(rest.broken.into_iter().map(|broken| Checked::broken(&broken.name, broken.error)));
        Ok(Run {
            releases,
            notes: rest.notes,
            skipped: rest.skipped,
            spared,
            has_unread: rest.has_unread,
            ..Run::default()
        })
    }

    fn check_planned(self, planned: &[Planned], check: Checker<'_>) -> Result<Vec<Checked>> {
        let jobs: Vec<_> =
            planned.iter().map(|it| Job { release: it.release.clone(), given: None }).enumerate().collect();
        let mut releases = self
            .each(&jobs, |(index, job)| check(*index, job).unwrap_or_else(|error| self.broken(&job.release, error)))?;
        for (checked, planned) in releases.iter_mut().zip(planned) {
            checked.variant.clone_from(&planned.variant);
            checked.parent.clone_from(&planned.parent);
            checked.handed.clone_from(&planned.handed);
            planned.off_by_default.iter().for_each(|why| checked.excuse(why));
        }
        Ok(releases)
    }

    /// Traces those releases outside the report that share an idle line with one inside, to see if it counts there.
    fn consult(self, mut others: Vec<Planned>, sharing: &mut Sharing) -> Result<()> {
        let may_count = |other: &Planned| other.handed.iter().any(|it| it.is_read) || sharing.concerns(&other.release);
        others.retain(|other| !sharing.is_empty() && may_count(other));
        let setup = Setup { renders: false, watched: None, ..self.setup };
        let quiet = Self { setup, is_rehearsal: false, ..self.for_rehearsal(false) };
        for (other, checked) in others.iter().zip(quiet.check_planned(&others, &|_, job| quiet.check(job))?) {
            match checked.was_checked() {
                true => sharing.add_checked(&checked),
                false => sharing.add_unchecked(&other.release),
            }
        }
        Ok(())
    }
}

/// The files on disk that a release would read, those in its chart's folder too.
pub(crate) fn files_of(release: &Release) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> = release.files().map(Into::into).collect();
    if let Location::Local(folder) = &release.chart.location {
        let named = release.layers.iter().filter_map(|layer| match &layer.content {
            Content::ChartFile { path, .. } => Some(path.as_str()),
            _ => None,
        });
        files.extend(named.chain(["values.yaml"]).map(|name| sources::paths::join(folder, name)));
    }
    files
}
