//! `--base`: reads the command line's files as they were at a git revision.

use std::path::{Path, PathBuf};

use super::jobs::Command;
use super::values::{Reader, ValueFlags, Values};
use crate::committed::Committed;
use crate::discovery::{Discovery, local_chart};
use crate::error::{Error, Result};
use crate::input;
use crate::outcome::{Baseline, Run};
use crate::release::{Location, Release};
use crate::review::{review_all, review_one};
use crate::run::Pipeline;
use crate::workspace::Revision;

/// What is needed to find a command line's releases.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub command: &'a Command<'a>,
    pub value_flags: &'a ValueFlags,
    pub reader: &'a Reader<'a>,
    pub pipeline: Pipeline<'a>,
    pub committed: &'a Committed,
}

impl Request<'_> {
    pub fn review(self, name: &str) -> Result<Run> {
        let (options, dialect) = (self.command.options, self.pipeline.setup.dialect);
        if self.command.flags.iter().any(|flag| flag.starts_with("--output-dir")) {
            return Err(Error::new("--base compares what Helm prints, so it does not go with --output-dir"));
        }
        let values = self.value_flags.read(self.reader)?;
        let typed = options.from.is_empty().then(|| self.command.job(&values, None, dialect)).transpose()?;
        let files = self.reader.files();
        let chart = typed.iter().filter_map(|job| local_chart(&job.release));
        let given: Vec<&Path> = options.from.iter().chain(&files).map(PathBuf::as_path).chain(chart).collect();
        let mut revision = Revision::open(name, &given, options.offline)?;
        self.committed.set_base(revision.root(), &revision.copied_root(), revision.commit());

        let reader = self.reader.with_files_from(|path| match revision.locate(path)? {
            copy if copy.exists() => input::file_bytes(&copy),
            _ => Ok(Vec::new()),
        })?;
        let old_values = self.value_flags.read(&reader);
        let run = match typed {
            Some(new) => {
                let mut old = old_values.and_then(|values| self.command.job(&values, None, dialect));
                let has_chart = old.as_mut().map_or(Ok(true), |old| relocate(&mut old.release, &mut revision))?;
                review_one(self.pipeline, &revision, &old.map(|old| has_chart.then_some(old)), &new)?
            }
            None => self.review_folders(&mut revision, &values, old_values)?,
        };
        Ok(Run { base: Some(Baseline { revision: name.to_owned(), commit: revision.commit().to_owned() }), ..run })
    }

    fn review_folders(self, revision: &mut Revision, values: &Values, old_values: Result<Values>) -> Result<Run> {
        let (policy, workspace) = (self.pipeline.policy, self.pipeline.setup.into());
        let mut flags = self.command.options.clone();
        let mut new = self.command.search(&flags.from, values, &|path| policy.excludes(path), workspace)?;

        revision.copy_all()?;
        let releases = new.releases.iter().map(|planned| &planned.release);
        releases.flat_map(|release| release.files().chain(local_chart(release))).for_each(|path| revision.lend(path));
        for paths in [&mut flags.options.from, &mut flags.options.var_file] {
            *paths = paths.iter().map(|path| revision.locate(path)).collect::<Result<_>>()?;
            paths.retain(|path| path.exists() || path.as_os_str() == "-");
        }
        let command = Command { options: &flags, ..self.command.clone() };
        let is_excluded = |copy: &Path| policy.excludes(&revision.nearest_present(copy));
        let mut old = old_values.and_then(|values| command.search(&flags.from, &values, &is_excluded, workspace));
        for planned in old.iter_mut().flat_map(|old| &mut old.releases) {
            relocate(&mut planned.release, revision)?;
        }
        if old.as_ref().is_ok_and(Discovery::is_empty) {
            new = self.command.require_releases(new)?;
        }
        review_all(self.pipeline, revision, &old, new)
    }
}

/// Turns a chart that the command line names into the revision's. Says whether the release has a chart there.
fn relocate(release: &mut Release, revision: &mut Revision) -> Result<bool> {
    let Location::Local(path) = &mut release.chart.location else { return Ok(true) };
    *path = revision.locate(path)?;
    Ok(path.is_file() || path.join("Chart.yaml").is_file())
}
