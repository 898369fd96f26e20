//! Reads the known parts of YAML that a tool generates from a template or an expression.

use std::sync::Arc;

use values_why_base::error::{Error, Result};
use values_why_base::placeholder;
use values_why_base::source::{Origin, Place, Source};
use values_why_base::source_map::SourceMap;
use values_why_base::yaml::{Data, Node, Style};
use values_why_engine::release::{Content, Layer, Syntax};
use values_why_engine::trace::standalone::Rendered;

/// A text with placeholders, made ready for the YAML parser.
pub(crate) struct Generated<'a> {
    text: &'a str,
    places: &'a SourceMap,
    /// What produced the text.
    whole: &'a Place,
    /// The text with its wholly unknown lines blanked.
    source: Arc<Source>,
    /// The offset of the placeholder in each of those lines.
    blanked: Vec<usize>,
    /// The first branch that was left out because its test cannot be known.
    skipped: Option<&'a Place>,
    /// Whether a list that may lack items keeps those that are known, or is unknown as a whole.
    pub keeps_lists: bool,
}

impl<'a> From<&'a Rendered> for Generated<'a> {
    fn from(rendered: &'a Rendered) -> Self {
        Self { skipped: rendered.skipped.as_ref(), ..Self::new(&rendered.text, &rendered.places, &rendered.template) }
    }
}

impl<'a> Generated<'a> {
    pub(crate) fn new(text: &'a str, places: &'a SourceMap, whole: &'a Place) -> Self {
        let mut kept = String::new();
        let mut blanked = Vec::new();
        for line in text.split_inclusive('\n') {
            if placeholder::is_all(line) {
                // Empty lines of the same length keep every offset, and suit a `|` block of any indentation.
                blanked.push(kept.len() + line.len() - line.trim_start().len());
                kept.push_str(&"\n".repeat(line.len()));
            } else {
                kept.push_str(line);
            }
        }
        let source = Source::new("", kept, Origin::Stream);
        Self { text, places, whole, source, blanked, skipped: None, keeps_lists: false }
    }

    /// Where some of the text is missing, since it cannot be known.
    pub(crate) fn missing(&self) -> Option<Place> {
        self.skipped.cloned().or_else(|| self.blanked.first().and_then(|&at| self.places.place_of(at..at + 1)))
    }

    /// The trees that `parse` gives, at the places where they were written.
    ///
    /// `None` if the text is not YAML, and what cannot be known may be the reason.
    pub(crate) fn trees(&self, parse: impl Fn(&Arc<Source>) -> Result<Vec<Node>>) -> Result<Option<Vec<Node>>> {
        let mut trees = self.parse(parse)?;
        trees.iter_mut().flatten().for_each(|tree| self.restore(tree));
        Ok(trees)
    }

    /// The text as a values file, which `read` reads. `unknown` names what is missing from it.
    pub(crate) fn layers(
        &self,
        read: impl Fn(&Arc<Source>) -> Result<Vec<Layer>>,
        unknown: &str,
    ) -> Result<Vec<Layer>> {
        let missing = self.missing();
        // Without its unknown lines, a text may only seem to start with an indented key.
        let is_usable =
            |layers: &Vec<Layer>| missing.is_none() || layers.iter().all(|it| matches!(it.content, Content::Tree(_)));
        let Some(mut layers) = self.parse(read)?.filter(is_usable) else {
            let start = self.whole.source.place(self.whole.start()..self.whole.start());
            return Ok(vec![Layer::unknown(&missing.unwrap_or(start), unknown)]);
        };
        for layer in &mut layers {
            layer.syntax = Syntax::GeneratedYaml;
            layer.tree_mut().into_iter().for_each(|tree| self.restore(tree));
        }
        layers.extend(missing.map(|at| Layer::unknown(&at, unknown)));
        Ok(layers)
    }

    fn parse<T>(&self, parse: impl Fn(&Arc<Source>) -> Result<T>) -> Result<Option<T>> {
        match parse(&self.source) {
            Err(_) if placeholder::is_in(self.text) => Ok(None),
            Err(error) => Err(Error { place: error.place.as_ref().map(|inner| self.locate(inner)), ..error }),
            Ok(parsed) => Ok(Some(parsed)),
        }
    }

    fn locate(&self, inner: &Place) -> Place {
        self.places.place_of(inner.range()).unwrap_or_else(|| self.whole.clone())
    }

    /// Moves a parsed tree to where it was written. A value that an unknown line may belong to becomes that
    /// line's placeholder.
    fn restore(&self, tree: &mut Node) {
        tree.walk_mut(&mut |node| {
            let may_continue = match &node.data {
                Data::Null => node.place.text().is_empty(),
                Data::List(_) => !self.keeps_lists && (node.style != Style::Flow || node.place.text().contains('\n')),
                _ => node.style == Style::Block,
            };
            if may_continue && let Some(at) = self.blank_after(&node.place) {
                node.data = Data::Str(self.text[at..].lines().next().unwrap_or_default().into());
            }
        });
        tree.relocate(&|inner| self.locate(inner));
    }

    /// An unknown line that lies in a node, or between it and the next.
    fn blank_after(&self, place: &Place) -> Option<usize> {
        let next = *self.blanked.get(self.blanked.partition_point(|&at| at < place.start()))?;
        let mut between = self.source.text.get(place.range().end..next).unwrap_or_default().lines().map(str::trim);
        if between.all(|line| line.is_empty() || line.starts_with('#')) { Some(next) } else { None }
    }
}
