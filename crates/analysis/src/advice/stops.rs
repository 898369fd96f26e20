//! What would stop Helm after an edit, as far as a trace shows it.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use values_why_base::path::KeyPath;
use values_why_engine::trace::{Problem, Trace};

use crate::Analysis;
use crate::breakage::first_unreadable;
use crate::verdict::Schemas;

/// Compares trials with one release.
pub(super) struct Stops<'a> {
    original: &'a Analysis,
    outputs: FxHashMap<&'a str, &'a str>,
    /// The paths that the chart's schema refuses as the values are.
    refused: OnceCell<Vec<KeyPath>>,
}

/// What became of the YAML of the templates whose text has changed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Yaml {
    Unchanged,
    Readable,
    /// Helm stops at the same line as before.
    StillBroken,
    NewlyBroken,
}

impl<'a> Stops<'a> {
    pub(super) fn new(original: &'a Analysis) -> Self {
        let outputs = original.trace.outputs.iter().map(|output| (&*output.name, &*output.text.text)).collect();
        Self { original, outputs, refused: OnceCell::new() }
    }

    /// Whether a template fails, or passes a limit, on a line on which the original's did not.
    pub(super) fn fails_anew(&self, tried: &Analysis) -> bool {
        let [old, new] = [&self.original.trace, &tried.trace].map(|trace| line_of(trace, trace.failure()));
        (new.is_some() && new != old) || (tried.trace.is_stopped() && !self.original.trace.is_stopped())
    }

    pub(super) fn yaml(&self, tried: &Analysis) -> Yaml {
        let broken_line = |text: &str| first_unreadable(text).map(|unreadable| text[unreadable.line].to_owned());
        let of_output = |name: &str, new: &str| {
            let old = self.outputs.get(name).copied().unwrap_or_default();
            if old == new {
                return Yaml::Unchanged;
            }
            match broken_line(new) {
                None => Yaml::Readable,
                line if line == broken_line(old) => Yaml::StillBroken,
                _ => Yaml::NewlyBroken,
            }
        };
        let printed = tried.trace.outputs.iter().filter(|output| output.is_printed());
        printed.map(|output| of_output(&output.name, &output.text.text)).max().unwrap_or(Yaml::Unchanged)
    }

    pub(super) fn was_refused(&self, path: &KeyPath) -> bool {
        self.refused.get_or_init(|| refused_by_schema(self.original)).contains(path)
    }
}

pub(super) fn refused_by_schema(analysis: &Analysis) -> Vec<KeyPath> {
    Schemas::new(&analysis.merged, &analysis.release).refused_paths()
}

/// The file and line of a problem. Unlike a place, they stay the same when the template is edited.
pub(super) fn line_of(trace: &Trace, problem: Option<&Problem>) -> Option<(String, usize)> {
    let place = trace.place(problem?.site);
    Some((place.source.name.clone(), place.line()))
}
