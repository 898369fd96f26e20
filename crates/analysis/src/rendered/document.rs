//! One rendered document: its text, and the spans that say which values made it.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use values_why_base::source::{Origin, Source};
use values_why_base::yaml::{self, Node};
use values_why_engine::trace::{Kept, Span, Text};

use crate::manifest::{Alignment, Document, documents};

/// The text of one document, which the objects of a `List` share.
pub(super) struct Body {
    /// The index of the trace's output that it is from. A CRD of `crds/` has none.
    pub output: Option<usize>,
    pub source: Arc<Source>,
    /// The values in the text. Their offsets are those of `source`.
    pub spans: Vec<Span>,
    /// The ranges of the output that stand in `source`.
    pub kept: Vec<Kept>,
    node: OnceLock<Option<Node>>,
}

impl Body {
    fn new(output: Option<usize>, text: String, spans: Vec<Span>, kept: Vec<Kept>) -> Self {
        Self { output, source: Source::new("", text, Origin::Stream), spans, kept, node: OnceLock::new() }
    }

    /// A document that no template of the trace made.
    pub(super) fn foreign(text: &str) -> Self {
        Self::new(None, text.to_owned(), Vec::new(), Vec::new())
    }

    /// The documents of one template's text.
    pub(super) fn cut(output: usize, whole: &Text) -> Vec<Self> {
        let ranges: Vec<Range<usize>> =
            documents(&whole.text).iter().map(|document| document.range_in(&whole.text)).collect();
        let mut spans = vec![Vec::new(); ranges.len()];
        for span in &whole.spans {
            let start = span.start as usize;
            let end = span.end as usize;
            let first = ranges.partition_point(|range| range.end < start);
            for (range, spans) in ranges[first..].iter().zip(&mut spans[first..]) {
                if range.start > end {
                    break;
                }
                let inside = |offset: usize| (offset.clamp(range.start, range.end) - range.start) as u32;
                spans.push(Span { start: inside(start), end: inside(end), ..*span });
            }
        }
        let body = |(range, spans): (Range<usize>, _)| {
            Self::new(Some(output), whole.text[range.clone()].to_owned(), spans, vec![Kept { from: range, to: 0 }])
        };
        ranges.into_iter().zip(spans).map(body).collect()
    }

    /// `None` for text that is not valid YAML, or holds only comments.
    pub(super) fn node(&self) -> Option<&Node> {
        self.node.get_or_init(|| yaml::parse_all(&self.source).ok()?.into_iter().next()).as_ref()
    }

    /// Its `kind`. That is nearly always a line of its own, which spares parsing a large CRD.
    pub(super) fn kind(&self) -> Option<String> {
        let written = self.source.text.lines().find_map(|line| line.strip_prefix("kind:")).map(str::trim);
        let word = written.filter(|word| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric()));
        word.map(str::to_owned).or_else(|| self.node()?.text("kind"))
    }
}

/// Helm's `document`, with the spans of the evaluator's text on the lines that the two share.
pub(super) fn carried_over(
    output: usize,
    ours: &Text,
    alignment: &Alignment,
    document: &Document<'_>,
    manifests: &str,
) -> Body {
    let text = document.text_in(manifests);
    let own_lines = line_ranges(&ours.text);
    let their_lines = line_ranges(text);
    let in_document = |(&own, &their): (&usize, &usize)| {
        Some((own, their.checked_sub(document.first_line).filter(|&line| line < their_lines.len())?))
    };
    let mut pairs: Vec<(usize, usize)> = alignment.lines.iter().filter_map(in_document).collect();
    pairs.sort_unstable();
    let mut kept = Vec::new();
    for (position, &(own, their)) in pairs.iter().enumerate() {
        // Lines that differ, as random ones do, still share their keys.
        let (own_end, their_end) = pairs.get(position + 1).copied().unwrap_or((own_lines.len(), their_lines.len()));
        let is_last = position + 1 == pairs.len();
        let following = if is_last || own_end - own == their_end - their { usize::MAX } else { 1 };
        for (own, their) in own_lines[own..own_end].iter().zip(&their_lines[their..their_end]).take(following) {
            let own_text = &ours.text[own.clone()];
            let their_text = &text[their.clone()];
            let is_same = own_text.trim_end() == their_text.trim_end();
            let key = their_text.find(": ").map(|at| at + 2).filter(|&end| own_text.starts_with(&their_text[..end]));
            let length = if is_same { Some(own.len().min(their.len())) } else { key };
            if let Some(length) = length {
                kept.push(Kept { from: own.start..own.start + length, to: their.start });
            }
        }
    }
    let bounds = kept.first().zip(kept.last()).map(|(first, last)| first.from.start..=last.from.end);
    let touches = |span: &&Span| {
        bounds
            .as_ref()
            .is_some_and(|bounds| span.end as usize >= *bounds.start() && span.start as usize <= *bounds.end())
    };
    let spans: Vec<Span> = ours.spans.iter().filter(touches).copied().collect();
    let Text { text, spans } = Text::remapped(text.to_owned(), &spans, &kept);
    Body::new(Some(output), text, spans, kept)
}

/// The range of each line, with its line end.
fn line_ranges(text: &str) -> Vec<Range<usize>> {
    let next = |start: &mut usize, line: &str| Some(std::mem::replace(start, *start + line.len())..*start);
    text.split_inclusive('\n').scan(0, next).collect()
}
