//! Chooses the template line to show for a value: one that puts it into a manifest, and that names it.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use values_why_base::path::{Key, KeyPath};
use values_why_base::source::Place;
use values_why_engine::chart::is_partial;
use values_why_engine::trace::{NO_PATH, Output, PathId, Site, Trace, Untaken, Uses};

use super::Judge;

/// The most lines that are kept for one path.
const MOST_PRINTS: usize = 24;
/// The most actions after a condition that are searched for a `fail`.
const MOST_ACTIONS: usize = 8;

/// The lines that print each path, with the output that each writes to.
pub(super) struct PrintSites {
    by_path: FxHashMap<PathId, Vec<(usize, Site)>>,
    outputs: Vec<Outline>,
}

/// Whether each action that has been asked about can lead only to a note or a failure.
#[derive(Default)]
pub(super) struct Checks(RefCell<FxHashMap<Site, bool>>);

/// The facts about a template's output by which its lines are ranked.
struct Outline {
    kind: String,
    is_hook: bool,
    has_pods: bool,
}

impl PrintSites {
    fn new(trace: &Trace) -> Self {
        let mut by_path: FxHashMap<PathId, Vec<(usize, Site)>> = FxHashMap::default();
        for (number, output) in trace.outputs.iter().enumerate().filter(|(_, output)| output.is_printed()) {
            for span in output.text.spans.iter().filter(|span| span.path != NO_PATH) {
                let known = by_path.entry(span.path).or_default();
                if known.len() < MOST_PRINTS && !known.contains(&(number, span.site)) {
                    known.push((number, span.site));
                }
            }
        }
        Self { by_path, outputs: trace.outputs.iter().map(Outline::new).collect() }
    }
}

impl Outline {
    fn new(output: &Output) -> Self {
        let text = &output.text.text;
        let kind = text.lines().find_map(|line| line.strip_prefix("kind:")).unwrap_or_default();
        Self { kind: kind.trim().to_owned(), is_hook: text.contains("helm.sh/hook"), has_pods: has_pods(text) }
    }
}

/// Whether a template, or what it prints, holds a pod's specification.
pub(crate) fn has_pods(text: &str) -> bool {
    text.contains(" containers:")
}

impl Judge<'_> {
    /// Where a value that counts matters most. `first` is where it first counted.
    pub(super) fn cite_use(&self, read_paths: &[KeyPath], first: Site) -> Place {
        let printed = read_paths.iter().find_map(|path| Some(self.cite(path, self.best_print(path)?)));
        printed.unwrap_or_else(|| {
            read_paths.first().map_or_else(|| self.trace.place(first), |path| self.cite(path, first))
        })
    }

    /// Where a value at `path` would matter most.
    pub(super) fn cite_reading(&self, path: &KeyPath) -> Option<Place> {
        let would_print = || {
            let uses = self.evidence.untaken(path).into_iter();
            let prints = uses.filter(|untaken| untaken.uses.any(Uses::DEEP) && !self.only_checks(untaken));
            // A template that tests the value as it runs would print it with no other change.
            let paths = self.trace.paths();
            let testing = paths.find(path).and_then(|id| paths[id].used_at).map(|site| site.file);
            let weight =
                |untaken: &Untaken| (Some(untaken.site.file) != testing, self.trace.ledger.rank(untaken.guard));
            prints.min_by_key(weight).map(|untaken| untaken.site)
        };
        let site = self.best_print(path).or_else(would_print).or_else(|| self.evidence.read_at(path))?;
        Some(self.cite(path, site))
    }

    /// The place of a use, or where it is in a helper that takes any value, the line that passes this one.
    pub(super) fn cite(&self, path: &[Key], site: Site) -> Place {
        let names_value = |place: &Place| {
            let line = || &place.source.text[place.source.line_range(place.line())];
            !is_partial(&place.source.name) || line().contains(".Values")
        };
        let paths = self.trace.paths();
        let place = self.trace.place(site);
        if names_value(&place) {
            return place;
        }
        let nodes = paths.levels(path).into_iter().skip(1).rev().flatten();
        nodes.filter_map(|id| Some(self.trace.place(paths[id].looked?))).find(names_value).unwrap_or(place)
    }

    /// The best line that prints a path: one in an object that the path is named for, as `service.port` is, or else in
    /// a workload.
    fn best_print(&self, path: &[Key]) -> Option<Site> {
        let prints = self.prints.get_or_init(|| PrintSites::new(self.trace));
        let known = prints.by_path.get(&self.trace.paths().find(path)?)?;
        let weight = |(output, site): &&(usize, Site)| {
            let Outline { kind, is_hook, has_pods } = &prints.outputs[*output];
            let is_named_for_kind = path.iter().filter_map(Key::name).any(|name| name.eq_ignore_ascii_case(kind));
            (!is_named_for_kind, *is_hook, !has_pods, is_partial(&self.trace.files()[site.file as usize].name))
        };
        known.iter().min_by_key(weight).map(|(_, site)| *site)
    }

    /// Whether a use could lead only to a note or a failure, and so brings nothing into the manifests.
    pub(super) fn only_checks(&self, untaken: &Untaken) -> bool {
        let site = untaken.site;
        let mut known = self.checks.0.borrow_mut();
        let by_text = || {
            let source = &self.trace.files()[site.file as usize];
            let bytes = source.text.as_bytes();
            let end = site.start as usize;
            let action = memchr::memrchr_iter(b'{', &bytes[..end]).find(|&at| bytes[at..end].starts_with(b"{{"));
            source.name.ends_with("NOTES.txt") || action.is_some_and(|start| leads_to_fail(&source.text[start..]))
        };
        self.trace.ledger.is_in_notes(untaken.guard) || *known.entry(site).or_insert_with(by_text)
    }
}

/// Whether nothing but conditions and assignments stand between the start of some code and a `fail`.
fn leads_to_fail(code: &str) -> bool {
    for piece in code.split("{{").skip(1).take(MOST_ACTIONS) {
        let Some((action, text)) = piece.split_once("}}") else { break };
        let action = action.trim_matches(['-', ' ']);
        let mut words = action.split(|c: char| c.is_whitespace() || matches!(c, '(' | '|' | ')'));
        if action.contains("fail") && words.clone().any(|word| word == "fail") {
            return true;
        }
        let prints_nothing = matches!(words.next(), Some("if" | "else" | "with" | "range")) || action.contains(":=");
        if !prints_nothing || !text.trim().is_empty() {
            break;
        }
    }
    false
}
