//! `--fix` and `--prune`: writes the edits that do no harm.

use values_why_base::error::{Error, Result};
use values_why_base::notes;
use values_why_driver::findings::Report;
use values_why_driver::pipeline::Setup;
use values_why_driver::tasks::changes;
use values_why_driver::tasks::fix::edits::{Draft, Edit};
use values_why_driver::tasks::fix::save;
use values_why_driver::tasks::fix::{DryRun, Task};

use super::args::Args;

/// What the flags ask to have done to the files, in order.
pub(super) fn tasks(flags: &Args) -> Vec<Task> {
    if flags.upgrade_to.is_some() && flags.unsafe_fixes && (flags.fix || flags.diff) {
        return vec![Task::Migrate];
    }
    let mut tasks = Vec::new();
    if flags.fix || (flags.diff && !flags.prune) {
        tasks.push(if flags.unsafe_fixes { Task::UnsafeFix } else { Task::Fix });
    }
    if flags.prune {
        tasks.push(Task::Prune);
    }
    tasks
}

/// Rewrites the files, and gives the report on what they then hold.
pub(super) fn apply(
    mut dry_run: DryRun<'_>,
    tasks: &[Task],
    setup: Setup<'_>,
    check: impl Fn() -> Result<Report>,
) -> Result<Report> {
    let before: Vec<_> = dry_run.run.releases.iter_mut().map(|release| release.snapshot.take()).collect();
    tasks.iter().for_each(|task| dry_run.perform(*task));
    let DryRun { drafts, edits, .. } = dry_run;
    let mut run = write_and_check(&drafts, setup, check)?;
    if edits.is_empty() {
        run.notes.push(Error::new(nothing_to_do(tasks)).rule(notes::NOTHING_TO_EDIT));
    }
    let (moves, deletions): (Vec<Edit>, Vec<Edit>) = edits.into_iter().partition(|edit| edit.change.to.is_some());
    if moves.iter().any(|edit| edit.refusal.is_none()) {
        changes::add_since(&before, &mut run, setup);
    }
    Ok(Report { fixes: moves, pruned: deletions, ..run })
}

pub(super) fn write_and_check(
    drafts: &[Draft],
    setup: Setup<'_>,
    check: impl Fn() -> Result<Report>,
) -> Result<Report> {
    save::write_all(&setup.driver.resources, drafts.iter().map(|draft| (&*draft.source, draft.text.as_str())))?;
    let written: Vec<&str> = drafts.iter().map(|draft| draft.source.name.as_str()).collect();
    check().map_err(|error| save::after_writing(error, &written))
}

pub(super) fn nothing_to_do(tasks: &[Task]) -> String {
    let reason = |task: &Task| match task {
        Task::Fix => "no suggestion for a YAML file is sure (--unsafe-fixes makes the other edits)",
        Task::UnsafeFix => "no finding in a YAML file has an edit that works",
        Task::Migrate => "the new chart needs no edit of a YAML file",
        Task::Prune => "no value in a YAML file only repeats what would apply without it",
    };
    format!("no file changes, since {}", tasks.iter().map(reason).collect::<Vec<_>>().join(", and "))
}
