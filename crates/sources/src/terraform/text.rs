//! A Terraform string that knows where each of its parts was written.

use std::ops::Range;
use std::sync::Arc;

use values_why_base::limits::STRING_BYTES;
use values_why_base::placeholder;
use values_why_base::source::{Place, Source};
use values_why_base::source_map::SourceMap;

use super::value::Value;
use crate::generated::Generated;

/// A string with the place of each part. A part that cannot be known is a placeholder.
#[derive(Clone, Default)]
pub(super) struct Text {
    pub string: String,
    pub places: SourceMap,
    /// The file, if this text is exactly its content.
    pub file: Option<Arc<Source>>,
    /// The value that `yamlencode` or `jsonencode` made this from.
    pub encoded: Option<Value>,
}

impl Text {
    pub(super) fn new(string: &str, place: &Place) -> Self {
        let mut text = Self::default();
        text.push(string, place);
        text
    }

    /// Appends a string. Past the size limit it appends nothing, and the evaluator then reports the limit.
    pub(super) fn push(&mut self, string: &str, place: &Place) {
        if !string.is_empty() && self.weight() <= STRING_BYTES {
            self.places.push(string.len(), place.clone());
            self.string.push_str(string);
        }
    }

    /// Appends a range of another text, which keeps its places.
    pub(super) fn copy(&mut self, other: &Self, range: Range<usize>) {
        other.places.pieces(range).for_each(|(piece, place)| self.push(&other.string[piece], &place));
    }

    /// Appends another text. Several lines or an encoded value keep their own places; a single line gets `used_at`.
    pub(super) fn embed(&mut self, other: &Self, used_at: &Place) {
        if other.string.contains('\n') || other.encoded.is_some() {
            self.copy(other, 0..other.string.len());
        } else {
            self.push(&other.string, used_at);
        }
    }

    pub(super) fn slice(&self, range: Range<usize>) -> Self {
        let mut text = Self::default();
        text.copy(self, range);
        text
    }

    pub(super) fn has_placeholder(&self) -> bool {
        placeholder::is_in(&self.string)
    }

    pub(super) fn weight(&self) -> usize {
        self.string.len() + self.places.bytes()
    }

    /// The text as YAML. `whole` is the expression that gave it.
    pub(super) fn generated<'a>(&'a self, whole: &'a Place) -> Generated<'a> {
        Generated::new(&self.string, &self.places, whole)
    }
}
