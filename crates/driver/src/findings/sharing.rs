//! Values files that several releases share. A line in one is reported as having no effect only if no release uses it.

use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use values_why_base::path::{Key, KeyPath};
use values_why_base::plural::count;
use values_why_base::source::Place;
use values_why_base::yaml::Node;
use values_why_engine::release::{Content, Release};

use super::{Finding, ReleaseReport, ValueReport};

/// A key of a release's values that it hands on to a release which it renders.
#[derive(Clone, Debug)]
pub struct PassedOnKey {
    pub place: Place,
    pub key: Key,
    /// Whether the parent release also uses the value itself, or may.
    pub is_read: bool,
}

/// A key in a file. Its name is a part of it, since all the keys that an alias brings in have one place.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Line {
    file: String,
    offset: usize,
    key: Option<Key>,
}

impl Line {
    fn new(place: &Place, key: Option<&Key>) -> Self {
        Self { file: place.source.name.clone(), offset: place.start(), key: key.cloned() }
    }

    fn of(value: &ValueReport) -> Self {
        Self::new(&value.place, value.path.last())
    }
}

/// For each line that has no effect in some release, the releases that use it or may: by their index in the report,
/// or `None` for one that is not in the report.
pub struct Sharing(FxHashMap<Line, Vec<Option<usize>>>);

/// Whether a value surely does nothing in its release, on any cluster.
fn surely_has_no_effect(value: &ValueReport) -> bool {
    value.assessment.verdict.has_no_effect() && !value.assessment.conditional
}

impl Sharing {
    pub fn new(releases: &[ReleaseReport]) -> Self {
        // With a base, what is old is not reported, so no other release has to be traced for it.
        let is_reported = |release: &ReleaseReport, value: &ValueReport| {
            release.base.is_none() || value.marks.new || value.marks.edited
        };
        let values =
            releases.iter().flat_map(|release| release.values.iter().filter(move |value| is_reported(release, value)));
        let without_effect = values.filter(|value| value.assessment.verdict.has_no_effect());
        let mut sharing = Self(without_effect.map(|value| (Line::of(value), Vec::new())).collect());
        for (index, release) in releases.iter().enumerate() {
            sharing.record(release, Some(index));
        }
        sharing
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether a release is given a line that is not yet known to count anywhere.
    pub(crate) fn concerns(&self, release: &Release) -> bool {
        lines_of(release).iter().any(|line| self.0.get(line).is_some_and(Vec::is_empty))
    }

    /// Takes in a release that was checked, and is not in the report.
    pub(crate) fn add_checked(&mut self, release: &ReleaseReport) {
        self.record(release, None);
    }

    /// Takes in a release that was not checked, so that any of its lines may count.
    pub(crate) fn add_unchecked(&mut self, release: &Release) {
        for line in &lines_of(release) {
            self.mark(line, None);
        }
    }

    /// Takes in the files of releases that could not even be read.
    pub(crate) fn add_files(&mut self, files: &[impl AsRef<Path>]) {
        let names: FxHashSet<String> = files.iter().map(|file| file.as_ref().display().to_string()).collect();
        for (_, users) in self.0.iter_mut().filter(|(line, _)| names.contains(&line.file)) {
            users.push(None);
        }
    }

    fn record(&mut self, release: &ReleaseReport, index: Option<usize>) {
        // A value that is only copied into another release's values counts only if that release uses it.
        let line = |passed_on: &PassedOnKey| Line::new(&passed_on.place, Some(&passed_on.key));
        let passed_on: FxHashSet<Line> = release.passed_on.iter().map(line).collect();
        let counting = release.values.iter().filter(|value| !surely_has_no_effect(value)).map(Line::of);
        let read = release.passed_on.iter().filter(|passed_on| passed_on.is_read).map(line);
        for line in counting.filter(|line| !passed_on.contains(line)).chain(read) {
            self.mark(&line, index);
        }
    }

    fn mark(&mut self, line: &Line, user: Option<usize>) {
        // Two users are enough: whichever release asks, at least one of them is another release.
        if let Some(users) = self.0.get_mut(line).filter(|users| users.len() < 2 && !users.contains(&user)) {
            users.push(user);
        }
    }

    /// Marks the values that count in another release, and takes them out of the findings.
    pub fn apply(&self, releases: &mut [ReleaseReport]) {
        for (index, release) in releases.iter_mut().enumerate() {
            let mut shared = FxHashSet::default();
            for value in release.values.iter_mut().filter(|value| value.assessment.verdict.has_no_effect()) {
                let mut users = self.0.get(&Line::of(value)).into_iter().flatten();
                if users.any(|user| *user != Some(index)) {
                    value.used_elsewhere = true;
                    value.is_editable = false;
                    shared.insert((value.path.clone(), value.place.clone()));
                }
            }
            let listed =
                |release: &ReleaseReport| release.findings.iter().map(|finding| finding.members.len()).sum::<usize>();
            let before = listed(release);
            release
                .findings
                .retain_mut(|finding| !finding.verdict.has_no_effect() || remove_shared_members(finding, &shared));
            release.shared = before - listed(release);
            if release.shared > 0 {
                let values = count(release.shared, "value");
                release.folded.push(format!("Not listed: {values} that another release uses, or may use."));
            }
        }
    }
}

/// Takes the `shared` values out of a finding, and says whether any are left.
fn remove_shared_members(finding: &mut Finding, shared: &FxHashSet<(KeyPath, Place)>) -> bool {
    let before = finding.members.len();
    finding.members.retain(|member| !shared.contains(member));
    let Some((first, place)) = finding.members.first().cloned() else { return false };
    if finding.members.len() < before {
        // The key above them is needed elsewhere, so nothing may point at it or advise moving it.
        let common = finding.members.iter().map(|(path, _)| path.shared_start(&first)).min().unwrap_or(0);
        finding.key = first.prefix(common);
        finding.place = place;
        finding.write = None;
        finding.moves.clear();
    }
    true
}

/// Every key that a release's layers hold.
fn lines_of(release: &Release) -> Vec<Line> {
    fn collect(node: &Node, lines: &mut Vec<Line>) {
        for entry in node.entries() {
            lines.push(Line::new(&entry.place, Some(&Key::Name(entry.key.clone()))));
            collect(&entry.value, lines);
        }
        for (index, item) in node.items().iter().enumerate() {
            lines.push(Line::new(&item.place, Some(&Key::Index(index))));
            collect(item, lines);
        }
    }
    let mut lines = Vec::new();
    for layer in release.layers.iter().chain(release.replaced_defaults.iter().flatten()) {
        match &layer.content {
            Content::Tree(tree) => collect(tree, &mut lines),
            Content::Assignments(all) => {
                lines.extend(all.iter().map(|assignment| Line::new(&assignment.place, assignment.path.last())))
            }
            _ => {}
        }
    }
    lines
}
