//! Shortens a run of many releases for a reader: what several of them share is said once.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use values_why_analysis::verdict::Verdict;
use values_why_base::error::Error;
use values_why_base::plural::{count, listed};
use values_why_base::source::Place;
use values_why_engine::release::ChartRef;

use super::{Finding, ReleaseReport, Report};

const FLAGS_PER_LINE: usize = 3;
/// A mistake at fewer places than this is shown in full at each.
const MIN_COPIES_TO_FOLD: usize = 3;

/// A chart that is not available, with the error from looking for it.
pub struct Missing {
    pub chart: ChartRef,
    pub error: Error,
}

impl Missing {
    fn flag(&self) -> String {
        format!("--chart {}=DIR", self.chart.name)
    }

    /// The error without the chart's name and version, so that charts which fail alike are listed together.
    fn reason(&self) -> String {
        let named = format!("the chart {}", self.chart.name);
        let with_version = format!("{named} {}", self.chart.version.as_deref().unwrap_or_default());
        self.error.message.replace(with_version.trim_end(), "the chart").replace(&named, "the chart")
    }
}

/// A file's name and an offset, since a file may have been read more than once.
type Position = (String, usize);

fn position(place: &Place) -> Position {
    (place.source.name.clone(), place.start())
}

/// The items that share a key, in the order in which each key first came.
pub fn grouped<K: Eq + Hash, T>(items: impl IntoIterator<Item = (K, T)>) -> Vec<Vec<T>> {
    let mut groups = Vec::<Vec<T>>::new();
    let mut numbers = FxHashMap::default();
    for (key, item) in items {
        let number = *numbers.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(number + 1), Vec::new);
        groups[number].push(item);
    }
    groups
}

impl Report {
    /// Adds a note for each reason for which something was skipped.
    pub fn note_skipped(&mut self) {
        for group in grouped(self.skipped.iter().map(|skipped| (&skipped.reason, skipped))) {
            let names: Vec<String> = group.iter().map(|skipped| skipped.name.clone()).collect();
            self.notes
                .push(Error::new(format!("skipped {}: {}", listed(&names), group[0].reason)).at(&group[0].source));
        }
    }

    /// Leaves each finding, note and error in one place, with the names of the releases that have it.
    pub fn condense(&mut self) {
        self.note_skipped();
        if self.releases.len() < 2 {
            return;
        }
        self.errors.extend(self.missing_charts());
        for release in &mut self.releases {
            release.is_error_shared = !release.missing.is_empty();
        }
        self.fold_errors();
        self.fold_findings(|release| &mut release.findings);
        self.fold_findings(|release| &mut release.caveats);
        self.fold_notes(|release| &mut release.warnings);
        self.fold_notes(|release| &mut release.notes);
    }

    /// Each error once, without its place. Those of missing charts come as one.
    pub fn distinct_errors(&self) -> Vec<Error> {
        let missing = if self.releases.len() > 1 { self.missing_charts() } else { None };
        let own = self.releases.iter().filter(|release| missing.is_none() || release.missing.is_empty());
        let errors = own.filter_map(|release| release.error.as_ref()).map(|error| (&error.message, error));
        let firsts = grouped(errors).into_iter().map(|group| Error { place: None, ..group[0].clone() });
        firsts.chain(missing).collect()
    }

    /// One error for all the charts that are not available, with the flags that supply them.
    fn missing_charts(&self) -> Option<Error> {
        let lacking = self.releases.iter().filter(|release| !release.missing.is_empty()).count();
        if lacking == 0 {
            return None;
        }
        let all = self.releases.iter().flat_map(|release| &release.missing);
        let by_reason = grouped(all.map(|missing| (missing.reason(), missing)));
        let mut lines = Vec::new();
        for group in &by_reason {
            let mut flags: Vec<String> = group.iter().map(|missing| missing.flag()).collect();
            flags.sort();
            flags.dedup();
            lines.push(format!("{}:", group[0].reason()));
            lines.extend(flags.chunks(FLAGS_PER_LINE).map(|flags| format!("  {}", flags.join(" "))));
        }
        let releases = count(lacking, "release");
        let message = format!("{releases} cannot be checked, for want of a chart\n{}", lines.join("\n"));
        Some(Error::new(message).help("add these flags, each with the folder of a local copy"))
    }

    /// For a format that is not tied to lines: one mistake that was copied to many places is shown at the first.
    pub fn fold_copies(&mut self) {
        if self.releases.len() < 2 {
            return;
        }
        let mut all = Vec::new();
        for (index, release) in self.releases.iter_mut().enumerate() {
            for (number, finding) in std::mem::take(&mut release.findings).into_iter().enumerate() {
                // An inactive value's message names its switch's line, which differs by file, so group by the guard.
                let why = match finding.related.first() {
                    Some(guard) if finding.verdict == Verdict::Inactive => guard.place.to_string(),
                    _ => finding.message.clone(),
                };
                all.push(((finding.rule, finding.title(), why, finding.write.clone()), (index, number, finding)));
            }
        }
        let mut kept = Vec::new();
        for mut group in grouped(all) {
            if group.len() >= MIN_COPIES_TO_FOLD {
                let copies = group.split_off(1);
                let first = &mut group[0].2;
                first.fails |= copies.iter().any(|(.., copy)| copy.fails);
                let places = by_folder(copies.iter().map(|(.., copy)| &copy.place));
                add_to_help(&mut first.help, &Some(format!("the same at {places}")));
            }
            kept.extend(group);
        }
        kept.sort_by_key(|(index, number, _)| (*index, *number));
        for (index, _, finding) in kept {
            self.releases[index].findings.push(finding);
        }
    }

    fn fold_errors(&mut self) {
        let unreported = self.releases.iter().enumerate().filter(|(_, release)| !release.is_error_shared);
        let causes = unreported.filter_map(|(index, release)| Some((cause(release.error.as_ref()?, release), index)));
        for group in grouped(causes).iter().filter(|group| group.len() > 1) {
            let others = self.others(group.iter().copied());
            if let Some(error) = &mut self.releases[group[0]].error {
                add_to_help(&mut error.help, &others);
            }
            for &index in &group[1..] {
                self.releases[index].is_error_shared = true;
            }
        }
    }

    fn fold_notes(&mut self, notes: fn(&mut ReleaseReport) -> &mut Vec<Error>) {
        let mut all = Vec::new();
        for (index, release) in self.releases.iter_mut().enumerate() {
            let own = std::mem::take(notes(release));
            all.extend(own.into_iter().map(|note| (cause(&note, release), (index, note))));
        }
        for mut group in grouped(all) {
            let others = self.others(group.iter().map(|(index, _)| *index));
            let (index, mut note) = group.swap_remove(0);
            add_to_help(&mut note.help, &others);
            notes(&mut self.releases[index]).push(note);
        }
    }

    fn fold_findings(&mut self, findings_of: fn(&mut ReleaseReport) -> &mut Vec<Finding>) {
        let mut all = Vec::new();
        for (index, release) in self.releases.iter_mut().enumerate() {
            release.has_findings |= !release.findings.is_empty();
            for finding in std::mem::take(findings_of(release)) {
                // An ignored key is one mistake even if each chart suggests another name, so its message is left out.
                let message = if finding.verdict == Verdict::Ignored { None } else { Some(finding.message.clone()) };
                let cause = (finding.rule, position(&finding.place), finding.key.clone(), message);
                all.push((cause, (index, finding)));
            }
        }
        for mut group in grouped(all) {
            group.sort_by_key(|(_, finding)| finding.write.is_none());
            let others = self.others(group.iter().map(|(index, _)| *index));
            let (index, mut first) = group.swap_remove(0);
            for (_, repeat) in group {
                first.fails |= repeat.fails;
                let is_new = |(path, _): &_| !first.members.iter().any(|(known, _)| known == path);
                let further: Vec<_> = repeat.members.into_iter().filter(is_new).collect();
                first.members.extend(further);
            }
            add_to_help(&mut first.help, &others);
            findings_of(&mut self.releases[index]).push(first);
        }
    }

    /// Names the releases after the first, if there are any.
    fn others(&self, indexes: impl Iterator<Item = usize>) -> Option<String> {
        let mut indexes: Vec<usize> = indexes.collect();
        indexes.dedup();
        let first = &self.releases[indexes[0]];
        let name = |other: &ReleaseReport| match &other.variant {
            Some(variant) if (&other.name, &other.namespace) == (&first.name, &first.namespace) => variant.clone(),
            _ => other.title(),
        };
        let titles: Vec<String> = indexes[1..].iter().map(|&index| name(&self.releases[index])).collect();
        if titles.is_empty() { None } else { Some(format!("also in {}", listed(&titles))) }
    }
}

/// The key by which equal notes or errors are grouped. A place that is only the release's declaration is left out.
fn cause(note: &Error, release: &ReleaseReport) -> (String, Option<String>, Option<Position>) {
    let place = note.place.as_ref().filter(|place| Some(*place) != release.declared.as_ref());
    (note.message.clone(), note.help.clone(), place.map(position))
}

/// Such as `envs/a.yaml:3, b.yaml:4; other/c.yaml:1`: a folder is named once.
fn by_folder<'p>(places: impl Iterator<Item = &'p Place>) -> String {
    let split = |place: &Place| {
        let mut folder = place.brief();
        let file = folder.split_off(folder.rfind('/').map_or(0, |slash| slash + 1));
        (folder.clone(), (folder, file))
    };
    let spell = |group: Vec<(String, String)>| {
        let files: Vec<&str> = group.iter().map(|(_, file)| file.as_str()).collect();
        format!("{}{}", group[0].0, files.join(", "))
    };
    grouped(places.map(split)).into_iter().map(spell).collect::<Vec<_>>().join("; ")
}

fn add_to_help(help: &mut Option<String>, more: &Option<String>) {
    if let Some(more) = more {
        *help = Some(help.as_ref().map_or_else(|| more.clone(), |help| format!("{help}; {more}")));
    }
}
