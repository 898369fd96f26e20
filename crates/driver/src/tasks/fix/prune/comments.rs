//! Distinguishes the user's own comments from those that came with a copy of the chart's defaults.
//!
//! A key with a comment of the user's own is never pruned: the comment may give a reason, or be the mark by which a bot
//! finds the line.

use rustc_hash::FxHashSet;

use values_why_base::edit::{has_licence, is_about_file};
use values_why_base::source::{Place, Source};
use values_why_engine::merge::{Leaf, Merged};

/// The comments in the `values.yaml` of a chart and of its subcharts.
pub(super) struct ChartComments<'a> {
    of_root: FxHashSet<&'a str>,
    of_subcharts: FxHashSet<&'a str>,
}

impl<'a> ChartComments<'a> {
    pub(super) fn new(merged: &'a Merged) -> Self {
        let charts = merged.root.chart.all();
        let comments_of = |range: std::ops::Range<usize>| {
            let files = charts[range].iter().filter_map(|chart| chart.values.as_ref());
            files.flat_map(|file| file.text.lines()).flat_map(comments_in).collect()
        };
        Self { of_root: comments_of(0..1), of_subcharts: comments_of(1..charts.len()) }
    }

    /// Whether a leaf, or a key above it, has a comment that no chart has.
    pub(super) fn has_other_on(&self, leaf: &Leaf) -> bool {
        let is_other = |comment: &str| {
            let is_copied = self.of_subcharts.contains(comment) || (!leaf.is_default && self.of_root.contains(comment));
            !comment.is_empty() && !is_copied
        };
        let source = &leaf.place().source;
        let mut lines: Vec<usize> = leaf.keys.iter().filter(|key| key.is_in(source)).flat_map(lines_of_key).collect();
        lines.extend(lines_of_value(leaf));
        lines.into_iter().any(|line| comments_in(text_of(source, line)).next().is_some_and(is_other))
    }
}

/// What follows each `#` of a line that could start a comment.
fn comments_in(line: &str) -> impl Iterator<Item = &str> {
    let starts = line.match_indices('#').map(|(at, _)| at);
    starts
        .filter(|&at| at == 0 || line[..at].ends_with([' ', '\t']))
        .map(|at| line[at..].trim_start_matches('#').trim())
}

fn text_of(source: &Source, line: usize) -> &str {
    &source.text[source.line_range(line)]
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}

/// A key's line, and the lines of comment right above it.
fn lines_of_key(key: &Place) -> std::ops::RangeInclusive<usize> {
    let source = &key.source;
    let own = key.line();
    let is_about_key = |line: &usize| {
        let text = text_of(source, *line);
        is_comment(text) && indent_of(text) < key.column() && !is_about_file(text)
    };
    let first = (1..own).rev().take_while(is_about_key).last().unwrap_or(own);
    let header = &source.text[..key.start()];
    let is_first_key = header.lines().all(|line| line.trim().is_empty() || is_comment(line));
    if is_first_key && has_licence(header) { own..=own } else { first..=own }
}

/// The lines of a value, and the lines of comment that are indented under its key.
fn lines_of_value(leaf: &Leaf) -> std::ops::RangeInclusive<usize> {
    let key = leaf.place();
    let source = &key.source;
    let value = &leaf.value.place;
    let end = if value.is_in(source) { value.start() + value.text().trim_end().len() } else { key.start() };
    let last = source.line_of(end.saturating_sub(1)).max(key.line());
    let is_under_key = |line: &usize| {
        let text = text_of(source, *line);
        is_comment(text) && indent_of(text) >= key.column()
    };
    key.line()..=(last + 1..).take_while(is_under_key).last().unwrap_or(last)
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
