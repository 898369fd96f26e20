//! The prints that a function such as `b64enc` has turned into other text.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use values_why_engine::trace::{PathId, Rewrite, Trace};

use crate::rendered::Print;

/// The most prints that are kept for one path.
const MOST_PRINTS: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct RewrittenPrint<'t> {
    /// The value in the text that the function was given.
    pub given: Print<'t>,
    /// Whether it was all of that text.
    pub is_whole: bool,
    /// What stands for that text in the manifests.
    pub result: Print<'t>,
}

pub(super) struct RewrittenPrints<'t> {
    trace: &'t Trace,
    /// Few values make a rule ask, so this is worked out only then.
    by_path: OnceCell<FxHashMap<PathId, Vec<RewrittenPrint<'t>>>>,
}

impl<'t> RewrittenPrints<'t> {
    pub(super) fn new(trace: &'t Trace) -> Self {
        Self { trace, by_path: OnceCell::new() }
    }

    pub(super) fn of(&self, path: PathId) -> &[RewrittenPrint<'t>] {
        if !self.trace.paths().reach(path).is_rewritten {
            return &[];
        }
        self.by_path.get_or_init(|| by_path(self.trace)).get(&path).map_or(&[], Vec::as_slice)
    }
}

fn by_path(trace: &Trace) -> FxHashMap<PathId, Vec<RewrittenPrint<'_>>> {
    let mut by_path: FxHashMap<PathId, Vec<RewrittenPrint<'_>>> = FxHashMap::default();
    for Rewrite { given: text, output, result } in trace.rewrites() {
        let result = Print::new(output, result);
        for span in &text.spans {
            let given = Print::new(&text.text, span);
            let known = by_path.entry(span.path).or_default();
            if known.len() < MOST_PRINTS && !is_in_comment(given) && !is_in_comment(result) {
                known.push(RewrittenPrint { given, is_whole: given.text() == text.text.trim(), result });
            }
        }
    }
    by_path
}

fn is_in_comment(print: Print<'_>) -> bool {
    print.before().trim_start().starts_with('#')
}
