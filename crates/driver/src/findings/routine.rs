//! Findings that are true, and that come of the ordinary ways to lay out a repository. A run of many releases counts
//! them, and lists only those that fail it.

use std::cmp::Ordering;

use rustc_hash::{FxHashMap, FxHashSet};

use values_why_analysis::verdict::Verdict;
use values_why_base::plural::count;

use super::lines::Line;
use super::{ReleaseReport, Report, ValueReport};

/// The report on so few releases has room for all their findings.
pub(super) const FEW_RELEASES: usize = 10;

/// How many lines of each sort a run does not list.
#[derive(Default)]
pub struct Unlisted {
    /// Those that another release uses, or may.
    pub shared: usize,
    /// Those of a common file, which more specific files replace.
    pub layered: usize,
    /// Those that a setting in their own file keeps out.
    pub switched_off: usize,
    /// Those with a caveat that is shown only where there are few values.
    pub with_caveats: usize,
}

impl Unlisted {
    /// `None` if everything is listed.
    pub fn sentence(&self) -> Option<String> {
        let sorts = [
            (self.shared, "that another release uses, or may use"),
            (self.layered, "that more specific files replace"),
            (self.switched_off, "that a setting in the same file keeps out"),
            (self.with_caveats, "on which --caveats has a remark"),
        ];
        let counted = sorts.iter().filter(|(number, _)| *number > 0);
        let parts: Vec<String> = counted.map(|(number, sort)| format!("{} {sort}", count(*number, "value"))).collect();
        if parts.is_empty() { None } else { Some(format!("Not listed: {}.", parts.join("; "))) }
    }
}

impl Report {
    pub(super) fn fold_routine_findings(&mut self) {
        let readers = readers_of_files(&self.releases);
        let readers_of = |file: &str| readers.get(file).map_or(&[][..], Vec::as_slice);
        // How the number of releases that read a value's winner compares with the number that read the value.
        let winners_reach = |value: &ValueReport| {
            let own = &value.place.source.name;
            let winner = &value.assessment.related.first()?.place.source.name;
            let is_layered = value.assessment.verdict == Verdict::Overridden && winner != own;
            if is_layered { Some(readers.get(winner)?.len().cmp(&readers_of(own).len())) } else { None }
        };
        // A base that the environments of one release replace is never worth a finding.
        let is_base = |release: &ReleaseReport, value: &ValueReport| {
            let is_one_release = || are_environments(readers_of(&value.place.source.name));
            winners_reach(value).is_some_and(Ordering::is_lt) && (release.variant.is_some() || is_one_release())
        };
        if self.releases.len() <= FEW_RELEASES {
            self.unlisted.layered = self.unlist(is_base);
            return;
        }
        self.unlisted.layered = self.unlist(|_, value| winners_reach(value).is_some_and(Ordering::is_le));
        self.unlisted.switched_off = self.unlist(is_kept_out_by_own_file);
        self.unlisted.with_caveats = self.unlist_caveats();
        // The summary counts these in any case.
        self.unlist(|_, value| value.assessment.verdict == Verdict::Unknown);
    }

    /// Takes out the caveats that are shown only because their own release has few values, and gives on how many lines.
    fn unlist_caveats(&mut self) -> usize {
        let mut lines = FxHashSet::default();
        for release in self.releases.iter_mut().filter(|it| !it.are_caveats_asked_for && it.base.is_none()) {
            let all = release.values.iter().flat_map(|value| &value.assessment.caveats);
            let always: FxHashSet<_> = all.filter(|(_, it)| it.is_always_shown).map(|(rule, _)| *rule).collect();
            for caveat in release.caveats.extract_if(.., |caveat| !always.contains(&caveat.rule)) {
                lines.extend(caveat.members.iter().map(Line::of_member));
            }
        }
        lines.len()
    }

    /// Takes out of the findings the lines that are routine wherever they are listed, and gives how many. A line that
    /// the change under review edits always stays.
    fn unlist(&mut self, is_routine: impl Fn(&ReleaseReport, &ValueReport) -> bool) -> usize {
        let mut lines: FxHashMap<Line, bool> = FxHashMap::default();
        for release in &self.releases {
            let members = release.findings.iter().flat_map(|it| it.members.iter().map(|member| (member, it.fails)));
            let fails: FxHashMap<_, bool> = members.map(|((path, place), fails)| ((path, place), fails)).collect();
            for value in &release.values {
                if let Some(fails) = fails.get(&(&value.path, &value.place)) {
                    *lines.entry(Line::of(value)).or_insert(true) &=
                        !fails && !value.marks.edited && is_routine(release, value);
                }
            }
        }
        lines.retain(|_, is_routine| *is_routine);
        let stays = |member: &_| !lines.contains_key(&Line::of_member(member));
        for release in &mut self.releases {
            release.findings.retain_mut(|finding| finding.retain_members(&release.values, stays));
        }
        lines.len()
    }
}

/// A release that has values from a file.
struct Reader {
    name: String,
    namespace: Option<String>,
    chart: String,
}

fn readers_of_files(releases: &[ReleaseReport]) -> FxHashMap<String, Vec<Reader>> {
    let mut readers: FxHashMap<String, Vec<Reader>> = FxHashMap::default();
    for ReleaseReport { name, namespace, chart, values, .. } in releases {
        let files: FxHashSet<&String> = values.iter().map(|value| &value.place.source.name).collect();
        for file in files {
            let reader = Reader { name: name.clone(), namespace: namespace.clone(), chart: chart.clone() };
            readers.entry(file.clone()).or_default().push(reader);
        }
    }
    readers
}

/// Whether some releases are one application: they have one name, or one chart and a namespace each.
fn are_environments(readers: &[Reader]) -> bool {
    let namespaces: FxHashSet<&String> = readers.iter().filter_map(|reader| reader.namespace.as_ref()).collect();
    readers.iter().all(|reader| reader.name == readers[0].name)
        || (namespaces.len() == readers.len() && readers.iter().all(|reader| reader.chart == readers[0].chart))
}

/// Whether the switch, mode or rival that keeps a value out is set in the value's own file, whose author has then chosen so.
fn is_kept_out_by_own_file(release: &ReleaseReport, value: &ValueReport) -> bool {
    let Some(cause) = &value.assessment.because else { return false };
    let is_cause = |other: &ValueReport| {
        other.path.starts_with(cause)
            && other.place.source.name == value.place.source.name
            && other.assessment.verdict != Verdict::Overridden
    };
    value.assessment.verdict == Verdict::Inactive && release.values.iter().any(is_cause)
}
