//! The text that a chart itself holds, which is no secret of the user's.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::looks::holds_secret;
use crate::merge::Merged;
use crate::source::Source;

#[derive(Default)]
pub struct ChartText {
    templates: Vec<Arc<Source>>,
    subchart_values: Vec<Arc<Source>>,
    /// The root's `values.yaml`, where the user of a wrapper chart writes too.
    own_values: Option<Arc<Source>>,
    terms: OnceLock<FxHashSet<String>>,
    own_terms: OnceLock<FxHashSet<String>>,
}

impl ChartText {
    pub fn of(merged: &Merged) -> Self {
        let parts = merged.root.all();
        Self {
            templates: parts.iter().flat_map(|part| part.chart.templates.values()).cloned().collect(),
            subchart_values: parts.iter().skip(1).filter_map(|part| part.chart.values.clone()).collect(),
            own_values: merged.root.chart.values.clone(),
            ..Self::default()
        }
    }

    /// Whether a template or a subchart's values have this term, whole.
    pub fn has_term(&self, term: &str) -> bool {
        self.terms.get_or_init(|| terms(self.templates.iter().chain(&self.subchart_values))).contains(term)
    }

    /// Whether the root's own values have it, other than on a line that looks secret.
    pub fn has_own_term(&self, term: &str) -> bool {
        let is_plain_line_with_it = |line: &str| line.contains(term) && !holds_secret(line);
        self.own_terms.get_or_init(|| terms(&self.own_values)).contains(term)
            && self.own_values.iter().any(|source| source.text.lines().any(is_plain_line_with_it))
    }

    /// Whether a template has these bytes anywhere.
    pub fn has_phrase(&self, phrase: &str) -> bool {
        let finder = memchr::memmem::Finder::new(phrase);
        self.templates.iter().any(|source| finder.find(source.text.as_bytes()).is_some())
    }
}

/// What stands between blanks, quotes, commas and brackets.
fn terms<'s>(sources: impl IntoIterator<Item = &'s Arc<Source>>) -> FxHashSet<String> {
    let is_between = |c: char| c.is_ascii_whitespace() || "\"'`,()[]{}|".contains(c);
    let all = sources.into_iter().flat_map(|source| source.text.split(is_between));
    let distinct: FxHashSet<&str> = all.map(|term| term.trim_end_matches([':', '.'])).collect();
    distinct.into_iter().map(str::to_owned).collect()
}
