//! The sentences that sum up a run with `--base`.

use super::changes::{self, briefly_listed};
use crate::outcome::{Baseline, Run, State};
use crate::plural::count;

/// The digits of a commit's name that tell it from others.
const SHORT_COMMIT: usize = 10;

/// The base as the user named it, or short if that was by its commit.
pub fn base_name(base: &Baseline) -> &str {
    let is_commit = base.revision == base.commit;
    base.revision.get(..SHORT_COMMIT).filter(|_| is_commit).unwrap_or(&base.revision)
}

/// Such as `2 edits change nothing: a, b`. A line that several releases read counts once.
pub fn idle_edits(report: &Run, quote: fn(&str) -> String) -> Option<String> {
    let idle = report.releases.iter().flat_map(|release| &release.values).filter(|value| value.marks.changes_nothing);
    let lines = changes::gathered(idle.map(|it| ((&it.place.source.name, it.place.start(), &it.path), ())));
    let keys = changes::gathered(lines.iter().map(|((.., path), _)| (*path, ())));
    let keys: Vec<String> = keys.iter().map(|(path, _)| quote(&path.to_string())).collect();
    match lines.len() {
        0 => None,
        1 => Some(format!("1 edit changes nothing: {}", briefly_listed(&keys))),
        many => Some(format!("{many} edits change nothing: {}", briefly_listed(&keys))),
    }
}

/// What follows the base's name.
pub fn summary(report: &Run) -> String {
    let states = [
        (State::Changed, "changed"),
        (State::Added, "added"),
        (State::Removed, "removed"),
        (State::Unchanged, "unchanged"),
    ];
    let number = |state| report.releases.iter().filter(|release| release.state() == Some(state)).count();
    let counts = states.map(|(state, word)| (number(state), word));
    let unread = report.releases.iter().filter(|it| it.state() == Some(State::Unchanged) && !it.notes.is_empty());
    let unread = match unread.count() {
        0 => String::new(),
        some => format!(" As at the base, {some} could not be read."),
    };
    if number(State::Unchanged) == report.releases.len() {
        return format!("{} unchanged, so there is nothing to check.{unread}", count(report.releases.len(), "release"));
    }
    let mut parts = Vec::new();
    if report.releases.len() > 1 || number(State::Changed) == 0 {
        parts.push(changes::counted("release", &counts));
    }
    let all: Vec<_> = report.releases.iter().filter_map(|release| release.changes.as_ref()).collect();
    parts.extend((!all.is_empty()).then(|| changes::summary(all)));
    let findings = report.releases.iter().flat_map(|release| {
        release.findings.iter().map(|it| &it.finding).chain(release.upgrade.iter().flat_map(|it| &it.breaking))
    });
    let new = changes::gathered(findings.map(|it| ((&it.place.source.name, it.place.start(), it.verdict), ()))).len();
    if report.releases.iter().any(|release| release.chart_version.is_some()) {
        parts.push(if new == 0 { "no new finding".to_owned() } else { count(new, "new finding") });
    }
    let errors = report.releases.iter().filter(|release| release.error.is_some()).count();
    parts.extend((errors > 0).then(|| format!("{} could not be checked in full", count(errors, "release"))));
    let older = match report.releases.iter().flat_map(|release| &release.base).map(|base| base.old_findings).sum() {
        0 => String::new(),
        1 => " 1 older finding is not listed.".to_owned(),
        many => format!(" {many} older findings are not listed."),
    };
    format!("{}.{older}{unread}", parts.join("; "))
}
