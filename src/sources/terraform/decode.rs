//! Reads YAML that Terraform put together, around the parts that cannot be known.

use std::sync::Arc;

use super::text::{HOLE, Text};
use super::value::{Kind, Value};
use crate::error::{Error, Result};
use crate::source::{Origin, Place, Source};
use crate::yaml::{self, Data, Entry, Node, Style};

/// A text made ready for the YAML parser.
pub struct Generated<'a> {
    text: &'a Text,
    place: &'a Place,
    /// The text with its wholly unknown lines blanked.
    pub source: Arc<Source>,
    /// Where those lines start.
    blanked: Vec<usize>,
}

impl<'a> Generated<'a> {
    pub fn new(text: &'a Text, place: &'a Place) -> Self {
        let (mut string, mut blanked) = (String::new(), Vec::new());
        for line in text.string.split_inclusive('\n') {
            if line.contains(HOLE) && line.replace(HOLE, "").trim().is_empty() {
                // Empty lines of the same length keep every offset, and suit a `|` block of any indentation.
                blanked.push(string.len());
                string.push_str(&"\n".repeat(line.len()));
            } else {
                string.push_str(line);
            }
        }
        Self { text, place, source: Source::new("", string, Origin::Stream), blanked }
    }

    fn locate(&self, inner: &Place) -> Place {
        self.text.place_of(inner.range()).unwrap_or_else(|| self.place.clone())
    }

    pub fn locate_error(&self, error: Error) -> Error {
        Error { place: error.place.as_ref().map(|inner| self.locate(inner)), ..error }
    }

    /// The place of the first wholly unknown line.
    pub fn unknown_line(&self) -> Option<Place> {
        let hole = self.blanked.first().and_then(|&at| Some(at + self.text.string[at..].find(HOLE)?))?;
        self.text.place_of(hole..hole + HOLE.len())
    }

    /// Marks what is unknown in a tree parsed from the source, and moves it to the places where it was written.
    pub fn restore(&self, tree: &mut Node) {
        tree.walk_mut(&mut |node| {
            let may_run_on = match &node.data {
                Data::Null => node.place.text().is_empty(),
                Data::List(_) => node.style != Style::Flow || node.place.text().contains('\n'),
                _ => node.style == Style::Block,
            };
            if node.as_str().is_some_and(|string| string.contains(HOLE)) || may_run_on && self.meets_blank(&node.place)
            {
                node.data = Data::Unknown;
            }
            if let Data::Map(entries) = &mut node.data {
                for entry in entries.iter_mut().filter(|entry| entry.key.contains(HOLE)) {
                    (entry.key, entry.value.data) = (HOLE.into(), Data::Unknown);
                }
            }
        });
        tree.relocate(&|inner| self.locate(inner));
    }

    /// Whether an unknown line lies in a node, or between it and the next.
    fn meets_blank(&self, place: &Place) -> bool {
        let next = self.blanked.get(self.blanked.partition_point(|&at| at < place.start()));
        next.is_some_and(|&at| {
            let mut between = self.source.text.get(place.range().end..at).unwrap_or_default().lines().map(str::trim);
            between.all(|line| line.is_empty() || line.starts_with('#'))
        })
    }
}

/// `yamldecode` and `jsondecode`.
pub fn decode(text: &Text, place: &Place) -> Result<Value> {
    if let Some(value) = &text.encoded {
        return Ok(value.clone());
    }
    let generated = Generated::new(text, place);
    let mut documents = match yaml::parse_all(&generated.source) {
        Err(_) if text.has_holes() => return Ok(Kind::Unknown.at(place)),
        parsed => parsed.map_err(|error| generated.locate_error(error))?,
    };
    if documents.len() > 1 {
        return Err(Error::new("Terraform decodes only one document, and this text has several").at(place));
    }
    let Some(mut tree) = documents.pop() else {
        return Ok(if text.has_holes() { Kind::Unknown } else { Kind::Null }.at(place));
    };
    generated.restore(&mut tree);
    if let (Some(place), Data::Map(entries)) = (generated.unknown_line(), &mut tree.data) {
        entries.push(Entry { key: HOLE.into(), value: Node::new(Data::Unknown, place.clone()), place });
    }
    Ok(Value::from_node(&tree))
}
