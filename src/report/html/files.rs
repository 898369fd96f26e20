//! The parts of each file that hold a release's values.
//!
//! The rest of a file may be anything, such as a `Secret` or an old password in a comment, and nothing has judged
//! it. So outside the values themselves only punctuation, anchors and the names of their keys are shown.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use values_why_analysis::secrets::{MASK, Redaction, words};
use values_why_analysis::verdict::Verdict;
use values_why_base::escape;
use values_why_base::path::{Key, KeyPath};
use values_why_base::source::{Origin, Source};
use values_why_driver::findings::{ReleaseReport, ValueReport};

/// Words that other tools put around a value.
const SYNTAX_WORDS: [&str; 3] = ["name", "value", "set"];

#[derive(Serialize)]
pub(super) struct File {
    name: String,
    is_flag: bool,
    is_default: bool,
    /// The chart's own values start folded, unless they hold a finding or stand alone.
    is_open: bool,
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    number: usize,
    parts: Vec<Part>,
}

#[derive(Serialize)]
struct Part {
    text: String,
    role: Role,
    /// The path that a click on it selects.
    key: Option<String>,
    verdict: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    Key,
    Value,
    /// The path of a value whose key is not written out: it came through an alias, or from an encoded text.
    Path,
    /// A key above values.
    Branch,
    Plain,
}

/// What a byte of a file is, and of which value.
type Owner = Option<(Role, u32)>;

/// Whether the page shows a value. A default that the user has replaced would only repeat the user's own line.
pub(super) fn is_on_page(value: &ValueReport) -> bool {
    !(value.is_default && value.assessment.verdict == Verdict::Overridden)
}

pub(super) fn of(release: &ReleaseReport) -> Vec<File> {
    let mut groups = Vec::<Vec<usize>>::new();
    let mut positions = FxHashMap::default();
    for (number, value) in release.values.iter().enumerate().filter(|(_, value)| is_on_page(value)) {
        let position = *positions.entry(Arc::as_ptr(&value.place.source)).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(number);
    }
    groups.sort_by_key(|numbers| release.values[numbers[0]].is_default);
    let file = |numbers: &Vec<usize>| {
        let first = &release.values[numbers[0]];
        let source = &first.place.source;
        let has_finding = || release.findings.iter().any(|finding| finding.place.is_in(source));
        File {
            name: escape::line(&source.name),
            is_default: first.is_default,
            is_flag: source.origin == Origin::Flag,
            is_open: !first.is_default || groups.len() == 1 || has_finding(),
            lines: FileView::new(release, source, numbers).lines(),
        }
    };
    groups.iter().map(file).collect()
}

/// One file, and what in it may be shown.
struct FileView<'r> {
    release: &'r ReleaseReport,
    source: &'r Arc<Source>,
    owners: Vec<Owner>,
    shown: BTreeSet<usize>,
    /// By line, the values that have no key of their own to click on.
    keyless: BTreeMap<usize, Vec<usize>>,
    /// By line, the path of a key above values.
    branches: FxHashMap<usize, KeyPath>,
    key_words: FxHashSet<&'r str>,
}

impl<'r> FileView<'r> {
    fn new(release: &'r ReleaseReport, source: &'r Arc<Source>, numbers: &[usize]) -> Self {
        let values = || numbers.iter().map(|&number| (number, &release.values[number]));
        let mut spans: Vec<_> = values()
            .flat_map(|(number, value)| {
                let key = if value.place == value.value_place { Role::Value } else { Role::Key };
                let own = [(key, &value.place), (Role::Value, &value.value_place)].into_iter();
                own.filter(|(_, place)| place.is_in(source)).map(move |(role, place)| (place.range(), role, number))
            })
            .collect();
        // An inner span is painted over an outer one. Of several alike, the worst verdict's key stays.
        spans.sort_by_key(|(range, role, number)| {
            (Reverse(range.len()), range.start, *role, release.values[*number].assessment.verdict)
        });
        spans.dedup_by_key(|(range, ..)| range.clone());
        let mut owners = vec![None; source.text.len()];
        let mut shown = BTreeSet::new();
        for (range, role, number) in spans {
            shown.extend(source.line_of(range.start)..=source.line_of(range.end.saturating_sub(1).max(range.start)));
            owners[range].fill(Some((role, number as u32)));
        }
        let parents = parents(source);
        let mut keyless = BTreeMap::<_, Vec<_>>::new();
        let mut branches = FxHashMap::default();
        for (number, value) in values() {
            let above = std::iter::successors(parents.get(&value.place.line()), |line| parents.get(line));
            let depths = (1..value.path.len()).rev();
            for (&line, depth) in above.zip(depths).take_while(|(line, _)| opens(source, **line, &value.path)) {
                shown.insert(line);
                if !value.in_list && opens(source, line, &value.path[depth - 1..depth]) {
                    branches.entry(line).or_insert_with(|| value.path.prefix(depth));
                }
            }
            if owners.get(value.place.start()) != Some(&Some((Role::Key, number as u32))) {
                keyless.entry(value.place.line()).or_default().push(number);
            }
        }
        shown.extend(keyless.keys());
        let names = values().flat_map(|(_, value)| value.path.iter().filter_map(Key::name));
        Self {
            release,
            source,
            owners,
            shown,
            keyless,
            branches,
            key_words: names.flat_map(words).chain(SYNTAX_WORDS).collect(),
        }
    }

    fn lines(&self) -> Vec<Line> {
        self.shown.iter().map(|&number| Line { number, parts: self.parts(number) }).collect()
    }

    fn parts(&self, number: usize) -> Vec<Part> {
        let line = self.source.line_range(number);
        let mut at = line.start + indent(&self.source.text[line.clone()]);
        let mut parts = vec![self.part(&self.source.text[line.start..at], None)];
        for run in self.owners[at..line.end].chunk_by(|a, b| a == b) {
            parts.push(self.part(&self.text(at..at + run.len(), run[0]), run[0]));
            at += run.len();
        }
        if let (Some(path), [_, part]) = (self.branches.get(&number), &mut parts[..]) {
            part.role = Role::Branch;
            part.key = Some(escape::line(&path.to_string()));
        }
        for &value in self.keyless.get(&number).into_iter().flatten() {
            parts.push(self.part(&self.release.values[value].path.to_string(), Some((Role::Path, value as u32))));
        }
        parts
    }

    fn part(&self, text: &str, owner: Owner) -> Part {
        let value = owner.map(|(_, number)| &self.release.values[number as usize]);
        Part {
            text: escape::line(&text.replace('\t', " ")),
            role: owner.map_or(Role::Plain, |(role, _)| role),
            key: value.map(|value| escape::line(&value.path.to_string())),
            verdict: value.map(|value| if value.suppressed { "suppressed" } else { value.assessment.verdict.name() }),
        }
    }

    fn text(&self, range: Range<usize>, owner: Owner) -> String {
        // Where an unread value was meant to go is not known, so it is masked more strictly.
        let verdict = owner.map(|(_, number)| self.release.values[number as usize].assessment.verdict);
        let is_read = matches!(verdict, Some(Verdict::Used | Verdict::Inactive));
        let redaction = if is_read { Redaction::Values } else { Redaction::Finding };
        let text = self.release.secrets.source_text(&self.source.place(range), redaction);
        if owner.is_some() { text } else { self.without_unknown_words(without_comment(&text)) }
    }

    /// Text between values, with one ellipsis from its first unknown word to its last, since those may be secret.
    fn without_unknown_words(&self, text: &str) -> String {
        let offset = |word: &str| word.as_ptr() as usize - text.as_ptr() as usize;
        let is_anchor = |word: &str| text[..offset(word)].ends_with(": &");
        let is_known = |word: &str| self.key_words.contains(word) || words(MASK).eq([word]) || is_anchor(word);
        let unknown: Vec<&str> = words(text).filter(|word| !is_known(word)).collect();
        let Some((first, last)) = unknown.first().zip(unknown.last()) else { return text.to_owned() };
        let is_attached = |c: char| !" \"',{}[]".contains(c);
        let before = &text[..offset(first)];
        let after = &text[offset(last)..];
        format!("{}…{}", before.trim_end_matches(is_attached), after.trim_start_matches(is_attached))
    }
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

fn without_comment(text: &str) -> &str {
    if text.starts_with('#') { "" } else { text.split(" #").next().unwrap_or(text) }
}

/// For each line, the nearest line above it that is indented less.
fn parents(source: &Source) -> FxHashMap<usize, usize> {
    let mut parents = FxHashMap::default();
    let mut open = Vec::<(usize, usize)>::new();
    for number in 1..=source.line_of(source.text.len()) {
        let line = &source.text[source.line_range(number)];
        if !without_comment(line.trim()).is_empty() {
            open.truncate(open.partition_point(|&(depth, _)| depth < indent(line)));
            parents.extend(open.last().map(|&(_, parent)| (number, parent)));
            open.push((indent(line), number));
        }
    }
    parents
}

/// Whether a line begins with one of these keys.
fn opens(source: &Source, line: usize, keys: &[Key]) -> bool {
    let text = source.text[source.line_range(line)].trim_start_matches([' ', '\t', '"', '\'']);
    keys.iter().filter_map(Key::name).any(|name| text.starts_with(name))
}
