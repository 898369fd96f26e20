//! The sentences that sum up a run with `--base`.

use values_why_base::plural::count;
use values_why_base::source::Place;
use values_why_driver::findings::{Baseline, Report, State};

use super::changes::{self, briefly_listed};

/// The digits of a commit's name that tell it from others.
const SHORT_COMMIT: usize = 10;
/// For the releases that were checked, and whose manifests and findings are the base's.
const SAME: &str = "checked and the same";

/// The base as the user named it, or short if that was by its commit.
pub(super) fn base_name(base: &Baseline) -> &str {
    let is_commit = base.revision == base.commit;
    base.revision.get(..SHORT_COMMIT).filter(|_| is_commit).unwrap_or(&base.revision)
}

/// Such as `2 edits change nothing: a, b`. A line that several releases read counts once.
pub(super) fn ineffective_edits(report: &Report, quote: fn(&str) -> String) -> Option<String> {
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
pub(super) fn summary(report: &Report) -> String {
    let mut counts = [(0, "changed"), (0, "added"), (0, "removed"), (0, SAME), (0, "unchanged")];
    let mut unread = 0;
    for (release, base) in report.releases.iter().filter_map(|release| Some((release, release.base.as_ref()?))) {
        unread += usize::from(base.is_unread);
        let word = match base.state {
            State::Changed if base.is_unread => continue,
            State::Changed if release.comes_out_the_same() => SAME,
            State::Changed => "changed",
            State::Added => "added",
            State::Removed => "removed",
            State::Unchanged => "unchanged",
        };
        counts.iter_mut().filter(|(_, own)| *own == word).for_each(|(number, _)| *number += 1);
    }
    let mut last_words = String::new();
    if unread > 0 {
        last_words += &format!(" As at the base, {unread} could not be read.");
    }
    if report.releases.iter().flat_map(|release| &release.base).any(|base| base.has_outside_input) {
        last_words += " Both sides got today's version of the inputs that git does not hold.";
    }
    if let Some(base) = report.base.as_ref().filter(|base| base.is_merge_base) {
        let commit = base.commit.get(..SHORT_COMMIT).unwrap_or(&base.commit);
        last_words += &format!(" The base is its merge base with HEAD, {commit}.");
    }
    let releases = count(report.releases.len(), "release");
    if report.releases.iter().all(|release| release.state() == Some(State::Unchanged)) {
        return format!("{releases} unchanged, so there is nothing to check.{last_words}");
    }
    let mut parts = Vec::new();
    if !matches!(&report.releases[..], [only] if only.state() == Some(State::Changed)) {
        parts.push(changes::counted("release", &counts));
    }
    let notes = report.releases.iter().flat_map(|release| &release.base).flat_map(|base| &base.unapplied);
    let unapplied = changes::gathered(notes.map(|note| ((&note.message, note.place.as_ref().map(Place::brief)), ())));
    let all: Vec<_> = report.releases.iter().filter_map(|release| release.changes.as_ref()).collect();
    // With an edit that is not applied, nothing shows that the manifests stay the same.
    if all.iter().any(|changes| unapplied.is_empty() || !changes.list.is_empty()) {
        parts.push(changes::summary(all));
    }
    if !unapplied.is_empty() {
        parts.push(format!("{} whose effect is not shown", count(unapplied.len(), "edit")));
    }
    let findings = report
        .releases
        .iter()
        .flat_map(|release| release.findings.iter().chain(release.upgrade.iter().flat_map(|it| &it.breaking)));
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
    parts.retain(|part| !part.is_empty());
    if parts.is_empty() {
        parts.push(format!("{releases} not checked"));
    }
    format!("{}.{older}{last_words}", parts.join("; "))
}
