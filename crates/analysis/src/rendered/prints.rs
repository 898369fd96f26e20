//! Where each value stands in the evaluator's manifests, and what surrounds it there.

use rustc_hash::FxHashMap;

use values_why_engine::trace::{Form, NO_PATH, PathId, Span, Trace, Uses};
use values_why_kubernetes::{Slot, is_release_kind, slot};

/// The most prints that are kept for one path.
const MOST_PRINTS: usize = 16;
/// How far back the keys around a value are looked for.
const MOST_LINES_BACK: usize = 200;

/// An index of the places where the templates print each value.
pub(crate) struct Prints<'t> {
    by_path: FxHashMap<PathId, Vec<Print<'t>>>,
    /// Where the index of a list's first item is printed, by that item.
    first_indexes: FxHashMap<PathId, Print<'t>>,
    trace: &'t Trace,
}

/// One place where a template prints a value. In `image: "app:1.2"`, the print of a tag has the text `1.2`, with
/// `image: "app:` before it and `"` after it.
#[derive(Clone, Copy)]
pub(crate) struct Print<'t> {
    output: &'t str,
    span: &'t Span,
}

impl<'t> Prints<'t> {
    pub(crate) fn new(trace: &'t Trace) -> Self {
        let mut prints = Self { by_path: FxHashMap::default(), first_indexes: FxHashMap::default(), trace };
        for output in trace.outputs.iter().filter(|output| output.is_printed()) {
            for print in output.text.spans.iter().map(|span| Print { output: &output.text.text, span }) {
                if print.span.path != NO_PATH && !print.text().is_empty() {
                    let known = prints.by_path.entry(print.span.path).or_default();
                    if known.len() < MOST_PRINTS {
                        known.push(print);
                    }
                } else if print.text() == "0"
                    && let [(item, Uses::PRESENCE, 0), ..] = trace.ledger.deciders(print.span.flow)[..]
                {
                    prints.first_indexes.entry(item).or_insert(print);
                }
            }
        }
        prints
    }

    pub(crate) fn of(&self, path: PathId) -> impl Iterator<Item = Print<'t>> {
        self.by_path
            .get(&path)
            .into_iter()
            .flatten()
            .copied()
            .filter(|print| !print.before().trim_start().starts_with('#'))
    }

    pub(crate) fn first_index(&self, item: PathId) -> Option<Print<'t>> {
        self.first_indexes.get(&item).copied()
    }

    pub(crate) fn contain(&self, text: &str) -> bool {
        self.trace.outputs.iter().any(|output| output.is_printed() && output.text.text.contains(text))
    }
}

impl<'t> Print<'t> {
    pub(crate) fn new(output: &'t str, span: &'t Span) -> Self {
        Self { output, span }
    }

    /// Whether it is in an Application or a HelmRelease, which hands it to another chart.
    pub(crate) fn feeds_release(&self) -> bool {
        let kind = self.output[..self.span.start as usize].lines().rev().find_map(|line| line.strip_prefix("kind:"));
        kind.is_some_and(|kind| is_release_kind(kind.trim().trim_matches(['"', '\''])))
    }

    pub(crate) fn form(&self) -> Form {
        self.span.form
    }

    pub(crate) fn text(&self) -> &'t str {
        &self.output[self.span.range()]
    }

    /// What precedes it on its first line.
    pub(crate) fn before(&self) -> &'t str {
        let earlier = &self.output[..self.span.start as usize];
        &earlier[memchr::memrchr(b'\n', earlier.as_bytes()).map_or(0, |at| at + 1)..]
    }

    /// What follows it on its last line.
    pub(crate) fn after(&self) -> &'t str {
        self.output[self.span.end as usize..].split('\n').next().unwrap_or_default().trim_end()
    }

    /// Whether nothing but a key or a dash shares its line, so that YAML gives it a type.
    pub(crate) fn stands_alone(&self) -> bool {
        let before = self.before().trim();
        (before.is_empty() || before.ends_with([':', '-']))
            && (before.is_empty() || self.before().ends_with(' '))
            && (self.after().is_empty() || self.after().starts_with(" #"))
    }

    pub(crate) fn is_quoted(&self) -> bool {
        ['"', '\''].into_iter().any(|quote| self.before().ends_with(quote) && self.after().starts_with(quote))
    }

    /// The lines that it is nested under, innermost first, starting with its own if that has a key.
    fn outer_lines(&self) -> impl Iterator<Item = &'t str> {
        let start = |line: &str| line.bytes().take_while(|byte| matches!(byte, b' ' | b'-')).count();
        // The lines of a `- |` block may start beneath its bar.
        let column = move |line: &str| {
            let (dashes, rest) = line.split_at(start(line));
            dashes.len() - usize::from(dashes.ends_with("- ") && rest.starts_with(['|', '>']))
        };
        let own = self.before();
        let mut depth = start(own) + if own.trim().is_empty() && self.text().starts_with("- ") { 2 } else { 0 };
        let mut earlier = self.output[..self.span.start as usize - own.len()].lines().rev().take(MOST_LINES_BACK);
        let is_code = |line: &str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
        let outer = std::iter::from_fn(move || {
            if depth == 0 {
                return None;
            }
            let line = earlier.find(|line| column(line) < depth && is_code(line))?;
            depth = column(line);
            Some(line)
        });
        std::iter::once(own).filter(|own| own.contains(':')).chain(outer)
    }

    /// The keys that it is nested under, innermost first.
    pub(crate) fn keys(&self) -> impl Iterator<Item = &'t str> {
        self.outer_lines()
            .map(|line| line.trim_start_matches([' ', '-']).split(':').next().unwrap_or_default().trim_matches('"'))
    }

    /// Whether it is inside a `|` or `>` block, where it is only text.
    pub(crate) fn is_in_block(&self) -> bool {
        self.outer_lines().any(|line| line.trim_end().trim_end_matches(['-', '+']).ends_with(['|', '>']))
    }

    /// What the Kubernetes schema says of its field, if the kind is built in and the print is the field's whole value.
    pub(crate) fn slot(&self) -> Option<Slot> {
        self.field()?;
        let document = &self.output[self.output[..self.span.start as usize].rfind("\n---").map_or(0, |at| at + 4)..];
        let head = |key: &str| {
            let mut lines = document.lines().take_while(|line| !line.starts_with("---"));
            lines.find_map(|line| line.strip_prefix(key)).map(|word| word.trim().trim_matches(['"', '\'']))
        };
        let mut keys: Vec<&str> = self.keys().collect();
        keys.reverse();
        slot(head("apiVersion:")?, head("kind:")?, &keys)
    }

    /// The Kubernetes field that it is the value of.
    pub(crate) fn field(&self) -> Option<&'t str> {
        let is_whole_value = self.stands_alone() && !self.is_in_block() && !self.before().trim_end().ends_with('-');
        if is_whole_value { self.keys().next() } else { None }
    }
}
