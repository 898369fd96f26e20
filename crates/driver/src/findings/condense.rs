//! Shortens a run of many releases for a reader: what several of them share is said once.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use values_why_analysis::verdict::Verdict;
use values_why_base::error::Error;
use values_why_base::notes::{MISSING_CHART, OFF_BY_DEFAULT};
use values_why_base::plural::{count, listed};
use values_why_base::source::Place;
use values_why_engine::release::ChartRef;

use super::one_per_line::guard;
use super::routine::FEW_RELEASES;
use super::{ReleaseReport, Report};
use crate::settings::FILE_NAME;

const FLAGS_PER_LINE: usize = 3;
/// Among few releases, a mistake at fewer places than this is shown in full at each.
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
    /// Leaves each finding, note and error in one place, with the names of the releases that have it.
    pub fn condense(&mut self) {
        if self.releases.len() < 2 {
            return;
        }
        self.errors.extend(self.missing_charts(|release| release.error.is_some()));
        let has_note = |release: &ReleaseReport| release.notes.iter().any(|note| note.rule == Some(MISSING_CHART));
        self.notes.extend(self.missing_charts(has_note).map(|note| note.rule(MISSING_CHART)));
        // The list of missing charts says all that matters of the releases which lack one.
        for release in self.releases.iter_mut().filter(|release| !release.missing.is_empty()) {
            release.is_error_shared = true;
            release.notes.retain(|note| !matches!(note.rule, Some(MISSING_CHART | OFF_BY_DEFAULT)));
        }
        self.fold_errors();
        self.fold_routine_findings();
        self.fold_findings(|release| &mut release.findings);
        self.fold_findings(|release| &mut release.caveats);
        self.fold_notes(|release| &mut release.warnings);
        self.fold_notes(|release| &mut release.notes);
        self.fold_passed_on_changes();
    }

    /// Each error once, without its place. Those of missing charts come as one.
    pub fn distinct_errors(&self) -> Vec<Error> {
        let missing = if self.releases.len() > 1 { self.missing_charts(|it| it.error.is_some()) } else { None };
        let own = self.releases.iter().filter(|release| missing.is_none() || release.missing.is_empty());
        let errors = own.filter_map(|release| release.error.as_ref()).map(|error| (&error.message, error));
        let firsts = grouped(errors).into_iter().map(|group| Error { place: None, ..group[0].clone() });
        firsts.chain(missing).collect()
    }

    /// One message for all the charts that some releases lack, with the flags that supply them.
    fn missing_charts(&self, is_wanted: fn(&ReleaseReport) -> bool) -> Option<Error> {
        let lacking: Vec<_> = self.releases.iter().filter(|it| !it.missing.is_empty() && is_wanted(it)).collect();
        if lacking.is_empty() {
            return None;
        }
        let all = lacking.iter().flat_map(|release| &release.missing);
        let by_reason = grouped(all.map(|missing| (missing.reason(), missing)));
        let mut lines = Vec::new();
        for group in &by_reason {
            let mut flags: Vec<String> = group.iter().map(|missing| missing.flag()).collect();
            flags.sort();
            flags.dedup();
            lines.push(format!("{}:", group[0].reason()));
            lines.extend(flags.chunks(FLAGS_PER_LINE).map(|flags| format!("  {}", flags.join(" "))));
        }
        let releases = count(lacking.len(), "release");
        let message = format!("{releases} cannot be checked, for want of a chart\n{}", lines.join("\n"));
        Some(Error::new(message).help(format!(
            "add these flags, each with the folder of a local copy; or in {FILE_NAME}, set `charts`, `chart-folders` \
             or `allow-missing-charts`"
        )))
    }

    /// For a format that is not tied to lines: one mistake that was copied to many places is shown at the first.
    pub fn fold_copies(&mut self) {
        if self.releases.len() < 2 {
            return;
        }
        self.fold_copied_notes();
        self.join_unread_keys();
        let mut all = Vec::new();
        for (index, release) in self.releases.iter_mut().enumerate() {
            for (number, finding) in std::mem::take(&mut release.findings).into_iter().enumerate() {
                let why = if finding.verdict == Verdict::Inactive { guard(&finding) } else { finding.message.clone() };
                all.push(((finding.rule, finding.title(), why, finding.write.clone()), (index, number, finding)));
            }
        }
        let fewest = if self.releases.len() > FEW_RELEASES { 2 } else { MIN_COPIES_TO_FOLD };
        let mut kept = Vec::new();
        for mut group in grouped(all) {
            if group.len() >= fewest {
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

    /// Names the releases after the first, if there are any.
    pub(super) fn others(&self, mut indexes: impl Iterator<Item = usize>) -> Option<String> {
        let first = indexes.next()?;
        Some(format!("also in {}", self.names_after(first, indexes.filter(|index| *index != first))?))
    }

    /// Names some releases, each by its variant alone where it has the name of the `first`.
    pub(super) fn names_after(&self, first: usize, indexes: impl Iterator<Item = usize>) -> Option<String> {
        let mut indexes: Vec<usize> = indexes.collect();
        indexes.dedup();
        let first = &self.releases[first];
        let name = |other: &ReleaseReport| match &other.variant {
            Some(variant) if (&other.name, &other.namespace) == (&first.name, &first.namespace) => variant.clone(),
            _ => other.title(),
        };
        let titles: Vec<String> = indexes.iter().map(|&index| name(&self.releases[index])).collect();
        if titles.is_empty() { None } else { Some(listed(&titles)) }
    }
}

/// The key by which equal notes or errors are grouped. A place that is only the release's declaration is left out.
pub(super) fn cause(note: &Error, release: &ReleaseReport) -> (String, Option<String>, Option<Position>) {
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

pub(super) fn add_to_help(help: &mut Option<String>, more: &Option<String>) {
    if let Some(more) = more {
        *help = Some(help.as_ref().map_or_else(|| more.clone(), |help| format!("{help}; {more}")));
    }
}
