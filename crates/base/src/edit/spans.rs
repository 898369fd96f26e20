//! The syntax of one document, with its aliases and `<<` keys as they are written.

use std::ops::Range;

use libyaml_safer::{Encoding, Event, EventData, MappingStyle, Parser, ScalarStyle, SequenceStyle};
use rustc_hash::{FxHashMap, FxHashSet};

use super::slot::Kind;
use super::trivia::{lines, run_length};
use crate::source::Str;
use crate::yaml::Data;
use crate::yaml::scalar::resolve;

pub(super) struct Span {
    pub kind: Kind,
    pub is_flow: bool,
    /// The node with its anchor and tag.
    pub range: Range<usize>,
    /// Where the contents of a map or list start.
    pub inside: usize,
    /// The name that a scalar has as a key.
    pub name: Option<Str>,
    /// A list's items, or a map's keys and values in turn.
    pub children: Vec<Span>,
}

/// The first document's root, and the start of each node that an alias refers to.
///
/// The text must end in a newline and have passed [`crate::yaml::parse_first`], which limits its depth.
pub(super) fn read(text: &str) -> Option<(Span, FxHashSet<usize>)> {
    let mut parser = Parser::new();
    parser.set_encoding(Encoding::Utf8);
    parser.set_input(text.as_bytes());
    let first = parser.nth(2)?.ok()?; // after the starts of the stream and the document
    let mut reader = Reader { text, parser, anchors: FxHashMap::default(), shared: FxHashSet::default() };
    Some((reader.span(first)?, reader.shared))
}

struct Reader<'a> {
    text: &'a str,
    parser: Parser<&'a [u8]>,
    anchors: FxHashMap<String, usize>,
    shared: FxHashSet<usize>,
}

impl Reader<'_> {
    fn span(&mut self, event: Event) -> Option<Span> {
        let start = event.start_mark.index as usize;
        let inside = event.end_mark.index as usize;
        let mut end = inside;
        let mut name = None;
        let mut children = Vec::new();
        let (kind, is_flow, anchor) = match event.data {
            EventData::Alias { anchor } => {
                let original = *self.anchors.get(&anchor)?;
                self.shared.insert(original);
                (Kind::Alias(original), false, None)
            }
            EventData::Scalar { anchor, tag, value, style, .. } => {
                // Empty lines after a block are layout, unless `|+` makes them part of the value.
                if matches!(style, ScalarStyle::Literal | ScalarStyle::Folded) && !value.ends_with("\n\n") {
                    end -= run_length(lines(self.text.get(start..end)?).rev(), |line| matches!(line, "\n" | "\r\n"));
                }
                let typed = if style == ScalarStyle::Plain && tag.is_none() { resolve(&value) } else { None };
                name = Some(Str::from(match typed {
                    Some(Data::Bool(value)) => value.to_string(),
                    Some(Data::Float(value)) => value.to_string(),
                    _ => value,
                }));
                (if matches!(typed, Some(Data::Null)) { Kind::Null } else { Kind::Text }, false, anchor)
            }
            EventData::SequenceStart { anchor, style, .. } => (Kind::List, style == SequenceStyle::Flow, anchor),
            EventData::MappingStart { anchor, style, .. } => (Kind::Map, style == MappingStyle::Flow, anchor),
            _ => return None,
        };
        if matches!(kind, Kind::Map | Kind::List) {
            let closing = loop {
                let event = self.parser.parse().ok()?;
                if matches!(event.data, EventData::MappingEnd | EventData::SequenceEnd) {
                    break event.end_mark.index as usize;
                }
                children.push(self.span(event)?);
            };
            end = match children.last() {
                Some(last) if !is_flow => last.range.end,
                _ => closing,
            };
        }
        self.anchors.extend(anchor.map(|anchor| (anchor, start)));
        Some(Span { kind, is_flow, range: start..end, inside, name, children })
    }
}
