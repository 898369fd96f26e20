//! One release against itself at the base.

use super::novelty::{self, Account};
use crate::analysis::{Analysis, Job, Setup};
use crate::check::check;
use crate::error::{Error, Result};
use crate::examine::{Examined, Subject};
use crate::merge::merge;
use crate::outcome::{Base, Checked, Motion, State, Wanted, describe};
use crate::plural::count;
use crate::rules::registry::verdicts::CHANGES_NOTHING;
use crate::run::Pipeline;
use crate::tasks::changes;
use crate::verdict::Verdict;
use crate::workspace::Revision;

/// What a release was at the base.
#[derive(Clone, Copy)]
pub enum Earlier<'a> {
    Absent,
    Unreadable(&'a Error),
    Was(&'a Job),
}

#[derive(Clone, Copy)]
pub struct Reviewer<'a> {
    pub pipeline: Pipeline<'a>,
    pub revision: &'a Revision,
}

impl Reviewer<'_> {
    pub fn check(self, job: &Job, earlier: Earlier<'_>) -> Result<Checked> {
        let state = if matches!(earlier, Earlier::Absent) { State::Added } else { State::Changed };
        let compare = |checked: &mut Checked, subject: Subject<'_>| {
            checked.base = Some(state.into());
            let old = match earlier {
                Earlier::Absent => return self.add(checked, subject),
                Earlier::Unreadable(error) => Err(error.clone()),
                Earlier::Was(job) => self.examine(job),
            };
            self.compare(checked, subject, old);
        };
        self.pipeline.check_then(job, compare)
    }

    pub fn removed(self, job: &Job) -> Checked {
        let changes = self.examine(job).ok().and_then(|(old, _)| changes::of_all(old.subject(), Motion::Removed));
        let note = changes.is_none().then(|| Error::new("this release is gone, and what it rendered is not known"));
        Checked { changes, notes: Vec::from_iter(note), declared: None, ..Checked::unchecked(&job.release) }
    }

    /// The base's verdicts only say what is old, so they need no referee.
    fn examine(self, job: &Job) -> Result<(Examined, Checked)> {
        let setup = Setup { confirms: false, watched: None, ..self.pipeline.setup };
        let examined = self.pipeline.examine(job, setup)?;
        let checked = describe(examined.subject(), None, setup, self.pipeline.policy, Wanted::default());
        Ok((examined, checked))
    }

    fn add(self, checked: &mut Checked, subject: Subject<'_>) {
        for value in &mut checked.values {
            (value.marks.edited, value.marks.new) = (true, novelty::is_finding(value));
        }
        checked.changes = changes::of_all(subject, Motion::Added);
    }

    fn compare(self, checked: &mut Checked, subject: Subject<'_>, old: Result<(Examined, Checked)>) {
        let new = subject.analysis;
        if let Ok((old, _)) = &old {
            checked.changes = changes::between(old.subject(), subject, self.pipeline.setup);
            novelty::mark_edits(checked, &old.check.analysis, new, self.revision);
        }
        let failure = old.as_ref().map_or_else(Some, |(_, old)| old.error.as_ref());
        let (Ok((old, old_checked)), None) = (&old, failure) else {
            checked.values.iter_mut().for_each(|value| value.marks.new = novelty::is_finding(value));
            let note = failure.map(|error| self.failure_note(error, checked.error.as_ref()));
            return checked.notes.extend(note);
        };
        let old = Account { checked: old_checked, analysis: &old.check.analysis };
        novelty::mark_findings(checked, new, old, self.revision);
        novelty::drop_old_remarks(checked, old.checked, self.revision);
        if changes::new_versions(old.analysis, new).is_some() {
            self.add_upgrade(checked, old.analysis, subject);
        }
        let old_findings = checked.keep_new_findings(subject);
        let mut idle = novelty::idle_edits(checked, old.analysis, new);
        let policy = self.pipeline.policy;
        idle.retain(|entry| {
            !policy.suppresses(&checked.chart, &new.merged.leaves[entry.leaf], Some(CHANGES_NOTHING.id))
        });
        let idle = checked.list_idle(subject, idle);
        checked.base = Some(Base { state: State::Changed, idle, old_findings });
        checked.notes.extend(blind_spots(checked, old.analysis, new));
    }

    /// `own` is the release's error now.
    fn failure_note(self, error: &Error, own: Option<&Error>) -> Error {
        if own.is_some_and(|own| own.message == self.revision.shown(&error.message)) {
            return Error::new("the base fails in the same way, so every finding counts as new");
        }
        let place = error.place.as_ref().map(|place| format!("{}: ", place.brief())).unwrap_or_default();
        let reason = self.revision.shown(&format!("{place}{}", error.message));
        Error::new(format!("the base does not render, so every finding counts as new: {reason}"))
    }

    /// Gives today's values to the old chart, so that the step from there is what `--upgrade-to` would see.
    fn add_upgrade(self, checked: &mut Checked, old: &Analysis, subject: Subject<'_>) {
        let (new, dialect) = (subject.analysis, self.pipeline.setup.dialect);
        let (old_chart, new_chart) = (&old.merged.root.chart, &new.merged.root.chart);
        // Where only a dependency is new, the chart's own values are its user's.
        let wraps = checked.values.iter().any(|value| value.is_default) && novelty::has_same_templates(old, new);
        let mut release = new.release.clone();
        release.replaced_defaults = match wraps {
            true => release.replaced_defaults.or_else(|| Some(new_chart.defaults.clone())),
            false => old.release.replaced_defaults.clone(),
        };
        if let Ok(merged) = merge(&release, old_chart, dialect, wraps) {
            let before = check(release, merged, dialect, None).analysis;
            checked.add_upgrade(&before, subject, dialect, self.pipeline.policy);
        }
    }
}

/// Notes on what has changed and cannot be shown.
fn blind_spots(checked: &Checked, old: &Analysis, new: &Analysis) -> Vec<Error> {
    let mut notes = Vec::new();
    let edited = checked.values.iter().filter(|value| value.marks.edited && value.entry.verdict != Verdict::Overridden);
    let unknown: Vec<_> = edited.filter(|value| new.merged.leaves[value.entry.leaf].is_unknown()).collect();
    if let Some(first) = unknown.first() {
        let values = count(unknown.len(), "edited value");
        notes.push(
            Error::new(format!("{values} cannot be known, and any change from there is not shown")).at(&first.place),
        );
    }
    if checked.changes.is_none() && checked.error.is_none() {
        notes.push(Error::new("the changes are not shown, since the release does not render on both sides"));
    }
    let versions = [old, new].map(|side| side.release.origin.as_ref().and_then(|chart| chart.version.as_ref()));
    if let [Some(from), Some(to)] = versions
        && from != to
        && old.merged.root.chart.version == new.merged.root.chart.version
    {
        notes.push(Error::new(format!(
            "the chart goes from {from} to {to}, but --chart supplies the same one for both"
        )));
    }
    let titles = [old, new].map(|side| crate::findings::title(side.release.namespace.as_deref(), &side.release.name));
    if titles[0] != titles[1] {
        notes.push(Error::new(format!("this release was {}; under another name it is installed anew", titles[0])));
    }
    notes
}
