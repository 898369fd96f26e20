//! Checks every release, several at a time.

use std::sync::atomic::{AtomicUsize, Ordering};

use indicatif::{ProgressBar, ProgressStyle};

use super::jobs::Command;
use crate::analysis::{Job, Setup, analyse};
use crate::error::{Error, Result};
use crate::findings::{Extras, ReleaseReport, release_report};
use crate::fix;
use crate::limits::STACK_BYTES;
use crate::policy::Policy;
use crate::release::{Location, Release};
use crate::report::Format;

#[derive(Clone, Copy)]
pub struct Checker<'a> {
    pub command: &'a Command<'a>,
    pub setup: Setup<'a>,
    pub policy: &'a Policy,
}

impl Checker<'_> {
    pub fn check(self, job: &Job) -> Result<ReleaseReport> {
        let options = self.command.options;
        let mut analysis = analyse(job, self.setup)?;
        if options.fix || options.diff || options.output == Format::Sarif {
            fix::check_suggestions(&mut analysis, self.setup.dialect);
        }
        let analyse_next = |target: &String| {
            let mut job = job.clone();
            job.release.chart = self.command.next_chart(&job.release, target)?;
            job.release.flags.retain(|flag| !["--output-dir", "--show-only"].iter().any(|name| flag.starts_with(name)));
            analyse(&job, Setup { defaults: Some(false), watched: None, ..self.setup })
        };
        let next = options.upgrade_to.as_ref().map(analyse_next).transpose()?;
        let extras = Extras { lines: options.output.needs_lines(), blame: options.blame, next: next.as_ref() };
        let report = release_report(&analysis, self.setup, self.policy, extras);
        if options.from.is_empty() {
            // The program is about to end, and freeing a large trace piece by piece takes a tenth of its time.
            std::mem::forget((analysis, next));
        }
        Ok(report)
    }

    /// One release that cannot be checked does not stop the rest.
    pub fn check_all(self, jobs: &[Job]) -> Vec<ReleaseReport> {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} releases")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let progress =
            if jobs.len() > 1 { ProgressBar::new(jobs.len() as u64).with_style(style) } else { ProgressBar::hidden() };
        let next = AtomicUsize::new(0);
        let work = || {
            let turns = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                .map_while(|index| Some((index, jobs.get(index)?)));
            let check = |(index, job): (usize, &Job)| {
                (index, self.check(job).unwrap_or_else(|error| self.broken(&job.release, error)))
            };
            turns.map(check).inspect(|_| progress.inc(1)).collect::<Vec<_>>()
        };
        let helpers = std::thread::available_parallelism().map_or(1, usize::from).min(jobs.len()).saturating_sub(1);
        let mut reports = std::thread::scope(|scope| {
            let start = |_| std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work).ok();
            let threads: Vec<_> = (0..helpers).filter_map(start).collect();
            let own = work();
            threads
                .into_iter()
                .flat_map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .chain(own)
                .collect::<Vec<_>>()
        });
        progress.finish_and_clear();
        reports.sort_by_key(|(index, _)| *index);
        reports.into_iter().map(|(_, report)| report).collect()
    }

    fn broken(self, release: &Release, mut error: Error) -> ReleaseReport {
        let is_local = matches!(release.chart.location, Location::Local(_));
        if self.setup.fetcher.locate(&release.chart).is_err() {
            let which = if is_local { "the chart" } else { "a local copy" };
            error = error.help(format!("supply {which} with --chart {}=DIR", release.chart.name));
        }
        ReleaseReport {
            namespace: release.namespace.clone(),
            chart: release.chart.name.clone(),
            declared: release.declared.clone(),
            ..ReleaseReport::broken(&release.name, release.declared.iter().fold(error, Error::at))
        }
    }
}
