//! `--fix`, `--prune` and `--diff`: writes the edits that do no harm, or prints their patch.

use std::collections::BTreeSet;

use super::flags::Flags;
use super::terminal;
use crate::analysis::Setup;
use crate::error::{Error, Result};
use crate::findings::Outcome;
use crate::fix::{Edit, by_outcome};
use crate::outcome::Run;
use crate::tasks::changes;
use crate::tasks::rewrite::{Rehearsal, Task};
use crate::{edit, escape, report};

/// What the flags ask to have done to the files, in order.
pub(super) fn tasks(flags: &Flags) -> Vec<Task> {
    let fixes = flags.fix || (flags.diff && !flags.prune);
    fixes.then_some(Task::Fix).into_iter().chain(flags.prune.then_some(Task::Prune)).collect()
}

/// Rewrites the files, and gives the report on what they then hold.
pub(super) fn apply(
    mut rehearsal: Rehearsal<'_>,
    tasks: &[Task],
    setup: Setup<'_>,
    check: impl Fn() -> Result<Run>,
) -> Result<Run> {
    let before: Vec<_> = rehearsal.run.releases.iter_mut().map(|release| release.snapshot.take()).collect();
    tasks.iter().for_each(|task| rehearsal.perform(*task));
    let Rehearsal { drafts, edits, .. } = rehearsal;
    edit::write_all(drafts.iter().map(|draft| (&*draft.source, draft.text.as_str())))?;
    let written: Vec<&str> = drafts.iter().map(|draft| draft.source.name.as_str()).collect();
    let mut run = check().map_err(|error| edit::after_writing(error, &written))?;
    run.notes.extend(edits.is_empty().then(|| Error::new(nothing_to_do(tasks))));
    let (moves, deletions): (Vec<Edit>, Vec<Edit>) = edits.into_iter().partition(|edit| edit.change.to.is_some());
    if moves.iter().any(|edit| edit.refusal.is_none()) {
        changes::add_since(&before, &mut run, setup);
    }
    Ok(Run { fixes: moves.into_iter().filter_map(Edit::into_fix).collect(), pruned: deletions, ..run })
}

/// Nothing is written, so the run ends as the files are now.
pub(super) fn print_patch(mut rehearsal: Rehearsal<'_>, tasks: &[Task]) -> Result<Outcome> {
    let outcome = rehearsal.run.outcome();
    let errors = rehearsal.run.releases.iter().filter_map(|release| release.error.as_ref());
    let distinct: BTreeSet<String> = errors.map(|error| report::error_text(error, false)).collect();
    distinct.iter().for_each(|text| terminal::complain(text));
    tasks.iter().for_each(|task| rehearsal.perform(*task));
    terminal::print(|out| {
        let mut patches = rehearsal.drafts.iter().map(|draft| edit::patch(&draft.source, &draft.text));
        patches.try_for_each(|patch| out.write_all(patch.as_bytes()))
    })?;
    for alike in by_outcome(&rehearsal.edits) {
        let Edit { change, refusal: Some(reason), .. } = alike[0] else { continue };
        let rest = if alike.len() == 1 { "stays".to_owned() } else { format!("and {} more stay", alike.len() - 1) };
        let line = format!("{}: {} {rest}: {reason}", change.place.brief(), change.from);
        terminal::complain(&(escape::line(&line) + "\n"));
    }
    if rehearsal.drafts.is_empty() {
        let note = if rehearsal.edits.is_empty() { nothing_to_do(tasks) } else { "no file changes".to_owned() };
        terminal::complain(&format!("note: {note}\n"));
    }
    Ok(outcome)
}

fn nothing_to_do(tasks: &[Task]) -> String {
    let reason = |task: &Task| match task {
        Task::Fix => "no suggestion for a YAML file is sure",
        Task::Prune => "no value in a YAML file only repeats what would apply without it",
    };
    format!("no file changes, since {}", tasks.iter().map(reason).collect::<Vec<_>>().join(", and "))
}
