//! Which values stand in which parts of a rendered text, and whose they are.

use std::ops::Range;

use rustc_hash::FxHashMap;

use values_why_engine::merge::{LeafId, Merged};
use values_why_engine::trace::{Form, NO_PATH, PathId, Span, Trace};

/// A value that shows in a range of a text.
#[derive(Clone, Debug)]
pub struct Occurrence {
    pub path: PathId,
    pub range: Range<usize>,
    /// Whether the text is the value itself, rather than something computed from it.
    pub is_direct: bool,
    /// Whether it is a map or list, whose members have occurrences of their own.
    pub is_tree: bool,
}

/// For each span, the value that it prints and the values that it was computed from.
pub fn occurrences<'t>(trace: &'t Trace, spans: &'t [Span]) -> impl Iterator<Item = Occurrence> + 't {
    spans.iter().filter(|span| span.start < span.end).flat_map(|span| {
        let at = |path, is_direct| Occurrence {
            path,
            range: span.range(),
            is_direct,
            is_tree: is_direct && span.form == Form::Tree,
        };
        let own = if span.path == NO_PATH { None } else { Some(at(span.path, true)) };
        let computed = trace.ledger.contents(span.flow).into_iter().filter(|&path| path != span.path);
        own.into_iter().chain(computed.map(move |path| at(path, false)))
    })
}

/// The leaves that stand at each path of a trace.
pub struct Owners(FxHashMap<PathId, Vec<LeafId>>);

impl Owners {
    pub fn new(merged: &Merged, trace: &Trace) -> Self {
        let mut owners: FxHashMap<PathId, Vec<LeafId>> = FxHashMap::default();
        for (leaf, read_paths) in merged.read_paths.iter().enumerate() {
            for path in read_paths.iter().filter_map(|path| trace.paths().find(path)) {
                owners.entry(path).or_default().push(leaf);
            }
        }
        Self(owners)
    }

    pub fn of(&self, path: PathId) -> &[LeafId] {
        self.0.get(&path).map_or(&[], Vec::as_slice)
    }
}
