//! A Terraform string that knows where each of its parts was written.

use std::ops::Range;
use std::sync::Arc;

use super::value::Value;
use crate::limits::STRING_BYTES;
use crate::source::{Place, Source};

/// Stands in a string for a part that cannot be known. It is a private-use character, which YAML takes as a letter.
pub const HOLE: &str = "\u{10FFFD}";

#[derive(Clone, Default)]
pub struct Text {
    pub string: String,
    /// The offset at which each part starts, and its place.
    parts: Vec<(usize, Place)>,
    /// The file of which this is the whole, unchanged.
    pub file: Option<Arc<Source>>,
    /// The value that `yamlencode` or `jsonencode` made this from.
    pub encoded: Option<Value>,
}

impl Text {
    pub fn new(string: &str, place: &Place) -> Self {
        let mut text = Self::default();
        text.push(string, place);
        text
    }

    /// Stops growing once past the size limit, for which the evaluator then refuses it.
    pub fn push(&mut self, string: &str, place: &Place) {
        if !string.is_empty() && self.weight() <= STRING_BYTES {
            self.parts.push((self.string.len(), place.clone()));
            self.string.push_str(string);
        }
    }

    /// Appends a range of another text, which keeps its places.
    pub fn copy(&mut self, other: &Self, range: Range<usize>) {
        for (index, (start, _)) in other.parts.iter().enumerate().skip(other.part_at(range.start)) {
            let from = range.start.max(*start);
            if from >= range.end {
                break;
            }
            let to = other.end_of(index).min(range.end);
            self.push(&other.string[from..to], &other.place_in(index, from..to));
        }
    }

    /// Appends another text. Whole lines keep their own places, and a mere word is placed where it is used.
    pub fn embed(&mut self, other: &Self, used_at: &Place) {
        if other.string.contains('\n') || other.encoded.is_some() {
            self.copy(other, 0..other.string.len());
        } else {
            self.push(&other.string, used_at);
        }
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        let mut text = Self::default();
        text.copy(self, range);
        text
    }

    pub fn has_holes(&self) -> bool {
        self.string.contains(HOLE)
    }

    pub fn weight(&self) -> usize {
        self.string.len() + self.parts.len() * size_of::<(usize, Place)>()
    }

    /// Where a range of the string was written.
    pub fn place_of(&self, range: Range<usize>) -> Option<Place> {
        self.parts.first()?;
        let first = self.place_in(self.part_at(range.start), range.clone());
        let last = self.place_in(self.part_at(range.end.saturating_sub(1).max(range.start)), range);
        let runs_on = last.is_in(&first.source) && last.start() > first.start();
        Some(if runs_on { first.source.place(first.start()..last.range().end) } else { first })
    }

    fn part_at(&self, offset: usize) -> usize {
        self.parts.partition_point(|(start, _)| *start <= offset).saturating_sub(1)
    }

    fn end_of(&self, part: usize) -> usize {
        self.parts.get(part + 1).map_or(self.string.len(), |(start, _)| *start)
    }

    /// A part as long as its place stands there as it is, so a range of it has an exact place.
    fn place_in(&self, part: usize, range: Range<usize>) -> Place {
        let ((start, place), end) = (&self.parts[part], self.end_of(part));
        let shift = |offset: usize| place.start() + offset.clamp(*start, end) - start;
        if end - start == place.range().len() {
            place.source.place(shift(range.start)..shift(range.end))
        } else {
            place.clone()
        }
    }
}
