//! Text that knows which values made which of its bytes.

use std::ops::Range;

use super::ledger::FlowId;
use super::paths::{NO_PATH, PathId, Site};

/// How a value became text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A scalar as it is, or in quotes.
    Bare,
    /// A scalar that `toYaml` or `toJson` wrote.
    Encoded,
    /// A map or list that `toYaml` or `toJson` wrote, or the place of an absent one. Its scalars have own spans.
    Tree,
    /// A map or list in Go's own notation, such as `map[a:1]`.
    Dumped,
    /// A string that `tpl` has rendered.
    Rendered,
    /// No value, but a note on this range. The outputs of a trace hold none.
    Note {
        /// Its position among the trace's notes.
        index: u32,
        /// How far `indent` has moved the lines of its text.
        indentation: u16,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub start: u32,
    pub end: u32,
    /// The value that stands here, if it is one of `.Values`.
    pub path: PathId,
    /// What else the text depends on.
    pub flow: FlowId,
    pub form: Form,
    pub site: Site,
}

impl Span {
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub(super) fn is_note(&self) -> bool {
        matches!(self.form, Form::Note { .. })
    }

    /// Whether its bytes are a value's own, and not a frame around other spans.
    pub(super) fn holds_text(&self) -> bool {
        !matches!(self.form, Form::Tree | Form::Note { .. })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Text {
    pub text: String,
    pub spans: Vec<Span>,
}

/// A range of an old text that stands unchanged in a new one.
#[derive(Clone, Debug)]
pub struct Kept {
    pub from: Range<usize>,
    pub to: usize,
}

impl Text {
    /// An empty text with room for one line, which saves four reallocations.
    pub(super) fn with_line_capacity() -> Self {
        Self { text: String::with_capacity(96), spans: Vec::new() }
    }

    pub fn append(&mut self, other: &Self) {
        let shift = self.text.len() as u32;
        self.spans.extend(other.spans.iter().map(|span| Span {
            start: span.start + shift,
            end: span.end + shift,
            ..*span
        }));
        self.text.push_str(&other.text);
    }

    /// Carries spans over to a text that was made from theirs. `kept` is in order. No span is lost, only emptied.
    pub fn remapped(text: String, spans: &[Span], kept: &[Kept]) -> Self {
        let moved = |piece: &Kept, offset: usize| piece.to + offset - piece.from.start;
        let remap = |span: &Span| {
            let Range { start, end } = span.range();
            let first = kept.partition_point(|piece| piece.from.end <= start);
            let start = match kept.get(first).filter(|piece| piece.from.start <= start) {
                Some(piece) => moved(piece, start),
                None => kept[..first].last().map_or(0, |piece| moved(piece, piece.from.end)),
            };
            let last = kept.partition_point(|piece| piece.from.end < end);
            let end = kept.get(last).map_or(text.len(), |piece| moved(piece, end.max(piece.from.start)));
            let end = if span.start == span.end { start } else { end.max(start) };
            Span { start: start as u32, end: end as u32, ..*span }
        };
        Self { spans: spans.iter().map(remap).collect(), text }
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        Self::remapped(self.text[range.clone()].to_owned(), &self.spans, &[Kept { from: range, to: 0 }])
    }

    pub fn replaced(&self, old: &str, new: &str) -> Self {
        let mut text = String::with_capacity(self.text.len());
        let mut kept = Vec::new();
        let mut from = 0;
        let mut keep = |range: Range<usize>, then: &str| {
            if !self.spans.is_empty() {
                kept.push(Kept { from: range.clone(), to: text.len() });
            }
            text.push_str(&self.text[range]);
            text.push_str(then);
        };
        for at in memchr::memmem::find_iter(self.text.as_bytes(), old).filter(|&at| self.text.is_char_boundary(at)) {
            keep(from..at, new);
            from = at + old.len();
        }
        keep(from..self.text.len(), "");
        Self::remapped(text, &self.spans, &kept)
    }

    /// The spans that keep the text from being empty. If it starts or ends with literal text, only the spans over that
    /// byte matter.
    pub fn spans_that_fill(&self) -> Vec<Span> {
        let over = |at: usize| self.spans.iter().filter(move |span| span.range().contains(&at) && span.holds_text());
        let Some(last) = self.text.len().checked_sub(1) else { return self.spans.clone() };
        let literal = [0, last].into_iter().find(|&at| over(at).all(|span| span.path == NO_PATH));
        literal.map_or_else(|| self.spans.clone(), |at| over(at).copied().collect())
    }

    /// Helm deletes what an absent value prints as.
    pub fn without_no_value(self) -> Self {
        if self.text.contains(NO_VALUE) { self.replaced(NO_VALUE, "") } else { self }
    }
}

pub const NO_VALUE: &str = "<no value>";

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(text: &str, word: &str) -> Text {
        let start = text.find(word).unwrap() as u32;
        let end = start + word.len() as u32;
        Text {
            text: text.into(),
            spans: vec![Span { start, end, path: 2, flow: 0, form: Form::Bare, site: Site::default() }],
        }
    }

    #[test]
    fn a_span_follows_its_word() {
        let shown = |text: Text| text.text[text.spans[0].range()].to_owned();
        assert_eq!(shown(marked("a\nword\nb", "word").replaced("\n", "\n  ")), "word");
        assert_eq!(shown(marked("a two-part b", "two-part").replaced("-", "__")), "two__part");
        assert_eq!(shown(marked("a word", "word").slice(1..4)), "wo");
        assert_eq!(shown(marked("a word", "word").slice(0..1)), "");
    }
}
