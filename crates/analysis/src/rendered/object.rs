//! One Kubernetes object, and the fields at places in its text.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use values_why_base::source::Source;
use values_why_base::yaml::Node;
use values_why_engine::trace::{Form, Span, Taint, Trace};

use super::document::Body;
use super::{Occurrence, occurrences};
use crate::manifest::{Field, field_at};

pub struct Object {
    pub kind: String,
    /// The line of Helm's manifests on which its text begins, from 0. With no render there is none.
    pub first_line: Option<usize>,
    body: Arc<Body>,
    /// Its index, if it is an item of a `List`.
    item: Option<usize>,
}

impl Object {
    /// The object of a document, or each item if the document is a `List`.
    pub(super) fn all_in(body: &Arc<Body>, first_line: Option<usize>) -> Vec<Self> {
        let object = |kind: String, item| Self { kind, first_line, body: Arc::clone(body), item };
        let kind = body.kind().unwrap_or_default();
        let items = if kind.ends_with("List") { body.node().and_then(|list| list.get("items")) } else { None };
        match items {
            Some(items) => {
                let items = items.items().iter().enumerate();
                items.map(|(index, item)| object(item.text("kind").unwrap_or_default(), Some(index))).collect()
            }
            None => vec![object(kind, None)],
        }
    }

    /// Its fields, whose places are ranges of [`Self::text`]. Text that is not valid YAML has none.
    pub fn node(&self) -> Option<&Node> {
        let document = self.body.node()?;
        self.item.map_or(Some(document), |index| document.list("items").get(index))
    }

    /// The text of its document.
    pub fn text(&self) -> &str {
        &self.body.source.text
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.body.source
    }

    /// The template that printed it.
    pub fn template<'t>(&self, trace: &'t Trace) -> Option<&'t Arc<Source>> {
        // Helm's name for a template starts with the chart's name, and a file's with the chart's folder.
        let name = &trace.outputs[self.body.output?].name;
        let shared_end =
            |file: &Source| file.name.rsplit('/').zip(name.rsplit('/')).take_while(|(a, b)| a == b).count();
        let base = name.rsplit('/').next()?;
        let files = trace.files().iter().filter(|file| file.name.ends_with(base) && shared_end(file) >= 2);
        files.min_by_key(|file| (Reverse(shared_end(file)), file.name.len()))
    }

    /// Whether a byte of its text is in a map or list that `toYaml` or `toJson` wrote.
    pub(crate) fn is_copied(&self, offset: usize) -> bool {
        self.body.spans.iter().any(|span| span.form == Form::Tree && span.range().contains(&offset))
    }

    /// Whether a range of its text is one value, printed with no quotes and no encoding.
    pub(crate) fn is_bare(&self, range: Range<usize>) -> bool {
        self.body.spans.iter().any(|span| span.form == Form::Bare && span.range() == range)
    }

    /// Whether any of a field's text differs from one render to the next.
    pub fn is_random(&self, trace: &Trace, field: &Node) -> bool {
        let range = field.place.range();
        let mut spans =
            self.body.spans.iter().filter(|span| span.range().start < range.end && range.start < span.range().end);
        spans.any(|span| trace.ledger.taint(span.flow).any(Taint::NONDETERMINISTIC))
    }

    pub fn name(&self) -> String {
        self.node().and_then(|node| node.text("metadata.name")).unwrap_or_default()
    }

    /// The index of the trace's output that it is from. A CRD of `crds/` has none.
    pub fn output(&self) -> Option<usize> {
        self.body.output
    }

    /// Where a byte of its text stands in that output, and so in the output's layout.
    pub fn offset_in_output(&self, offset: usize) -> Option<usize> {
        let piece = self.body.kept.iter().rfind(|piece| piece.to <= offset)?;
        Some((piece.from.start + offset - piece.to).min(piece.from.end))
    }

    /// The spans of the trace, at their offsets in [`Self::text`].
    pub fn spans(&self) -> &[Span] {
        &self.body.spans
    }

    /// Each value that shows in it.
    pub fn occurrences<'o>(&'o self, trace: &'o Trace) -> impl Iterator<Item = Occurrence> + 'o {
        let own = self.item.and_then(|_| self.node()).map(|item| item.place.range());
        self.occurrences_where(trace, move |range| {
            own.as_ref().is_none_or(|own| range.start < own.end && own.start < range.end)
        })
    }

    /// The occurrences in the wanted ranges. Ranges are tested first, since finding the values behind a span is slow.
    pub(crate) fn occurrences_where<'o>(
        &'o self,
        trace: &'o Trace,
        is_wanted: impl Fn(&Range<usize>) -> bool + 'o,
    ) -> impl Iterator<Item = Occurrence> + 'o {
        let spans = self.body.spans.iter().map(|span| (span, trimmed(self.text(), span.range())));
        spans.filter(move |(_, range)| !range.is_empty() && is_wanted(range)).flat_map(|(span, range)| {
            occurrences(trace, std::slice::from_ref(span))
                .map(move |found| Occurrence { range: range.clone(), ..found })
        })
    }

    /// The innermost field that holds all of an occurrence.
    pub fn field_of(&self, occurrence: &Occurrence) -> Option<Field> {
        if self.kind.is_empty() {
            return None;
        }
        let path = field_at(self.node()?, occurrence.range.clone());
        if path.is_empty() {
            return None;
        }
        Some(Field { kind: self.kind.clone(), name: self.name(), path })
    }

    /// The lines of its text that a range touches, from 0.
    pub fn lines_of(&self, range: Range<usize>) -> std::ops::RangeInclusive<usize> {
        let source = &self.body.source;
        source.line_of(range.start) - 1..=source.line_of(range.end.saturating_sub(1).max(range.start)) - 1
    }

    /// A line of its text, from 0.
    pub fn line(&self, line: usize) -> &str {
        &self.text()[self.body.source.line_range(line + 1)]
    }
}

/// A range without the blanks at its ends.
fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let shown = text.get(range.clone()).unwrap_or_default();
    let start = range.end - shown.trim_start().len();
    start..start + shown.trim().len()
}
