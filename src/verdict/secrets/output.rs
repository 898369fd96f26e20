//! The evaluator's text, without the spans that values made which may not be shown.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::origin::secret_data;
use super::{Cut, MASK, Screen, Secrets, apply};
use crate::merge::Merged;
use crate::trace::{Form, NO_PATH, PathId, Text, Trace};

impl Secrets {
    /// A range of a template's text, with only what `screen` lets through. The data of a `Secret` never is.
    pub(crate) fn output_text(
        &self,
        merged: &Merged,
        trace: &Trace,
        text: &Text,
        range: Range<usize>,
        screen: Screen,
    ) -> String {
        apply(&text.text, range.clone(), &self.output_cuts(merged, trace, text, range, screen))
    }

    /// What may not be shown of a range of a template's text, in order.
    pub(crate) fn output_cuts(
        &self,
        merged: &Merged,
        trace: &Trace,
        text: &Text,
        range: Range<usize>,
        screen: Screen,
    ) -> Vec<Cut> {
        let mut cuts = secret_values(&text.text);
        let mut judged: FxHashMap<PathId, Option<&'static str>> = FxHashMap::default();
        // The scalars of a map that was written out have spans of their own.
        let spans = text.spans.iter().filter(|span| span.form != Form::Tree && span.start < span.end);
        for span in spans.filter(|span| (span.start as usize) < range.end && range.start < span.end as usize) {
            let paths = trace.ledger.contents(span.flow).into_iter().chain([span.path]).filter(|&id| id != NO_PATH);
            let judge = |id: PathId| {
                *judged.entry(id).or_insert_with(|| self.instead_at(merged, trace, &trace.paths().spell(id), screen))
            };
            cuts.extend(paths.filter_map(judge).min_by_key(|instead| *instead != MASK).map(|it| (span.range(), it)));
        }
        cuts.sort_by_key(|(cut, _)| (cut.start, std::cmp::Reverse(cut.end)));
        cuts
    }
}

/// The values under the data of each `Secret` in a text, line by line. Their keys stay.
pub fn secret_values(text: &str) -> Vec<Cut> {
    let mut cuts = Vec::new();
    for data in secret_data(text) {
        let (mut start, mut key_indent) = (data.start, None);
        for (number, line) in text[data].split_inclusive('\n').enumerate() {
            let rest = line.trim();
            let indent = line.len() - line.trim_start().len();
            let is_key_line =
                number > 0 && !rest.is_empty() && indent > 0 && *key_indent.get_or_insert(indent) == indent;
            let is_name = |key: &&str| key.chars().all(|c| c.is_ascii_alphanumeric() || "-._\"'".contains(c));
            let key = rest.split_inclusive(": ").next().map(str::trim_end).and_then(|key| key.strip_suffix(':'));
            let key = key.filter(|key| is_key_line && is_name(key));
            let value = key.map_or(rest, |key| rest[key.len() + 1..].trim_start());
            if !matches!(value, "" | "|" | "|-" | "{}" | "\"\"") {
                let end = start + indent + rest.len();
                cuts.push((end - value.len()..end, MASK));
            }
            start += line.len();
        }
    }
    cuts
}
