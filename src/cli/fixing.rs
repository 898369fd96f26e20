//! `--fix` and `--diff`: writes the sure suggestions, or prints their patch.

use super::terminal;
use crate::error::{Error, Result};
use crate::findings::{Fix, Outcome};
use crate::outcome::Run;
use crate::{edit, escape, fix, report};

const NOTHING_TO_FIX: &str = "no file changes, since no suggestion for a YAML file is sure";
/// One round of `--fix` can leave a single candidate for a key that had two.
const FIX_ROUNDS: usize = 4;

/// Rewrites the files, and gives the report on what they then hold.
pub(super) fn apply(mut report: Run, check_again: impl Fn() -> Result<Run>) -> Result<Run> {
    let mut fixes: Vec<Fix> = Vec::new();
    for _ in 0..FIX_ROUNDS {
        let (rewrites, round) = fix::plan_values(report.values());
        fixes.retain(|fix| fix.refusal.is_none());
        fixes.extend(round);
        if rewrites.is_empty() {
            break;
        }
        rewrites.iter().try_for_each(|rewrite| edit::write(&rewrite.source, &rewrite.text))?;
        report = check_again()?;
    }
    report.notes.extend(fixes.is_empty().then(|| Error::new(NOTHING_TO_FIX)));
    Ok(Run { fixes, ..report })
}

pub(super) fn print_patch(report: &Run) -> Result<Outcome> {
    let (rewrites, fixes) = fix::plan_values(report.values());
    terminal::print(|out| {
        rewrites.iter().try_for_each(|rewrite| out.write_all(edit::patch(&rewrite.source, &rewrite.text).as_bytes()))
    })?;
    for (change, reason) in fixes.iter().filter_map(|fix| Some((&fix.change, fix.refusal.as_ref()?))) {
        terminal::complain(
            &(escape::line(&format!("{}: {} stays: {reason}", change.place.brief(), change.from)) + "\n"),
        );
    }
    let errors = report.releases.iter().filter_map(|release| release.error.as_ref());
    errors.for_each(|error| terminal::complain(&report::error_text(error, false)));
    if rewrites.is_empty() {
        terminal::complain(&format!("note: {NOTHING_TO_FIX}\n"));
    }
    Ok(report.outcome())
}
