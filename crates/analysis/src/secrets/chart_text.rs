//! The text that a chart itself holds, which is no secret of the user's.

use std::sync::Arc;

use memchr::memmem;

use values_why_base::source::Source;
use values_why_engine::merge::Merged;

use super::appearance::holds_secret;

#[derive(Default)]
pub(super) struct ChartText {
    templates: Vec<Arc<Source>>,
    subchart_values: Vec<Arc<Source>>,
    /// The root's `values.yaml`, where the user of a wrapper chart writes too.
    own_values: Option<Arc<Source>>,
}

impl ChartText {
    pub(super) fn of(merged: &Merged) -> Self {
        let parts = merged.root.all();
        Self {
            templates: parts.iter().flat_map(|part| part.chart.templates.values()).cloned().collect(),
            subchart_values: parts.iter().skip(1).filter_map(|part| part.chart.values.clone()).collect(),
            own_values: merged.root.chart.values.clone(),
        }
    }

    /// Whether a template or a subchart's values have this term, whole.
    pub(super) fn has_term(&self, term: &str) -> bool {
        let finder = memmem::Finder::new(term);
        self.templates.iter().chain(&self.subchart_values).any(|source| places_of(&finder, source).next().is_some())
    }

    /// Whether the root's own values have it, other than on a line that looks secret.
    pub(super) fn has_own_term(&self, term: &str) -> bool {
        let finder = memmem::Finder::new(term);
        self.own_values.iter().any(|source| {
            places_of(&finder, source).any(|at| !holds_secret(&source.text[source.line_range(source.line_of(at))]))
        })
    }

    /// Whether a template has these bytes anywhere.
    pub(super) fn has_phrase(&self, phrase: &str) -> bool {
        let finder = memmem::Finder::new(phrase);
        self.templates.iter().any(|source| finder.find(source.text.as_bytes()).is_some())
    }
}

/// Where a source has a term: all that stands between blanks, quotes, commas and brackets, less a final `:` or `.`.
fn places_of<'a>(finder: &'a memmem::Finder<'_>, source: &'a Source) -> impl Iterator<Item = usize> + 'a {
    let is_separator = |c: char| c.is_ascii_whitespace() || "\"'`,()[]{}|".contains(c);
    let term = finder.needle();
    let is_term =
        !(matches!(term.last(), None | Some(b':' | b'.')) || term.iter().any(|&byte| is_separator(byte.into())));
    let text = if is_term { source.text.as_str() } else { "" };
    finder.find_iter(text.as_bytes()).filter(move |&at| {
        let after = text[at + term.len()..].trim_start_matches([':', '.']);
        text[..at].chars().next_back().is_none_or(is_separator) && after.chars().next().is_none_or(is_separator)
    })
}
