//! `--upgrade-to` with `--fix --unsafe-fixes`: rewrites the files for the new chart.

use values_why_base::error::{Error, Result};
use values_why_base::notes;
use values_why_base::plural::listed;
use values_why_driver::findings::Report;
use values_why_driver::pipeline::Setup;
use values_why_driver::tasks::changes;
use values_why_driver::tasks::fix::migrate::migrate;
use values_why_driver::tasks::fix::{DryRun, Task};

use super::fixing::{nothing_to_do, write_and_check};

/// Rewrites the files. `check` gives the report on what the new chart then makes of them.
pub(super) fn apply(mut dry_run: DryRun<'_>, setup: Setup<'_>, check: impl Fn() -> Result<Report>) -> Result<Report> {
    let before: Vec<_> = dry_run.run.releases.iter_mut().map(|release| release.snapshot.take()).collect();
    let upgrades = dry_run.run.releases.iter().filter_map(|release| release.upgrade.as_ref());
    let mut charts: Vec<String> = upgrades.map(|it| format!("{} {}", it.chart, it.chart_version)).collect();
    charts.sort();
    charts.dedup();
    let left = migrate(&mut dry_run);
    let DryRun { drafts, edits, .. } = dry_run;
    let mut run = write_and_check(&drafts, setup, check)?;
    changes::add_since(&before, &mut run, setup);
    if !drafts.is_empty() {
        let note = Error::new(format!("the values are now those for {}, and so is this report", listed(&charts)));
        let help = "deploy them only with that chart: its version is not changed in any file";
        run.notes.push(note.help(help).rule(notes::OTHER_VERSION));
    } else if left.is_empty() {
        run.notes.push(Error::new(nothing_to_do(&[Task::Migrate])).rule(notes::NOTHING_TO_EDIT));
    }
    Ok(Report { fixes: edits, left, ..run })
}
