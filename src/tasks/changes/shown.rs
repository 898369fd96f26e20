//! A field's value as a report may show it.

use std::ops::Range;

use serde_json::Value as Json;

use super::fields::Side;
use super::objects::Parsed;
use crate::analysis::Analysis;
use crate::trace::Text;
use crate::verdict::{MASK, Screen};
use crate::yaml::{Data, Node, Style};

/// Masks the fields of one object.
pub struct Mask<'a> {
    own: &'a Analysis,
    text: Text,
    /// The ranges of the text that secret values made.
    cuts: Vec<Range<usize>>,
    /// Those made by values that are secret only on the other side, as one that has just moved into a `Secret`.
    others: Vec<Range<usize>>,
    is_secret: bool,
    /// Whether the trace knows where every value went. Where not, secrets are searched for.
    is_followed: bool,
}

impl<'a> Mask<'a> {
    /// `own` rendered the object, and `other` is the release that it is compared with.
    pub fn new(Parsed { object, .. }: Parsed<'_>, own: &'a Analysis, other: &Analysis, is_followed: bool) -> Self {
        let text = Text { text: object.text().to_owned(), spans: object.spans().to_vec() };
        let cuts = own.secrets.output_cuts(
            &own.merged,
            &own.trace,
            &text.text,
            &text.spans,
            0..text.text.len(),
            Screen::Values,
        );
        let hides = |side: &Analysis, id| {
            side.secrets.instead_at(&side.merged, &side.trace, &own.trace.paths().spell(id), Screen::Values).is_some()
        };
        let others =
            object.occurrences(&own.trace).filter(|it| !it.is_tree && hides(other, it.path) && !hides(own, it.path));
        let (cuts, others) = (cuts.into_iter().map(|(cut, _)| cut).collect(), others.map(|it| it.range).collect());
        Self { own, text, cuts, others, is_secret: object.kind == "Secret", is_followed }
    }

    pub fn shown(&self, side: &Side<'_>) -> Json {
        let is_data = matches!(side.path.first().and_then(|key| key.name()), Some("data" | "stringData"));
        self.node(side.node, self.is_secret && is_data)
    }

    fn node(&self, node: &Node, hides_all: bool) -> Json {
        let range = node.place.range();
        let is_in = |cuts: &[Range<usize>]| cuts.iter().any(|cut| cut.start < range.end && range.start < cut.end);
        let quotes_secret = || node.to_text().is_some_and(|text| self.own.secrets.scrubbed(&text) != text);
        match &node.data {
            Data::Map(entries) => {
                entries.iter().map(|it| (it.key.to_string(), self.node(&it.value, hides_all))).collect()
            }
            Data::List(items) => items.iter().map(|item| self.node(item, hides_all)).collect(),
            Data::Null | Data::Bool(_) => node.to_json(),
            Data::Str(text) if text.is_empty() => node.to_json(),
            _ if hides_all || is_in(&self.others) => MASK.into(),
            _ if is_in(&self.cuts) && node.style == Style::Block && self.is_followed => self.block(node).into(),
            _ if is_in(&self.cuts) || (!self.is_followed && quotes_secret()) => MASK.into(),
            _ => node.to_json(),
        }
    }

    /// The lines of a `|` scalar, of which only the secret parts are left out.
    fn block(&self, node: &Node) -> String {
        let (own, range) = (self.own, node.place.range());
        let start = node.place.text().find('\n').map_or(range.end, |at| range.start + at + 1);
        let masked = own.secrets.output_text(&own.merged, &own.trace, &self.text, start..range.end, Screen::Values);
        let first = masked.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        let indent = &first[..first.len() - first.trim_start().len()];
        masked.lines().map(|line| line.strip_prefix(indent).unwrap_or(line).to_owned() + "\n").collect()
    }
}
