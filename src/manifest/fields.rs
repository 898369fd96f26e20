//! Names the object and the field at a place in rendered text.

use std::fmt;

use crate::path::{Key, KeyPath};
use crate::source::{Origin, Source};
use crate::yaml::{self, Node};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Field {
    pub kind: String,
    pub name: String,
    pub path: KeyPath,
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{} {}", self.kind, self.name, self.path)
    }
}

/// The documents of one template's text. Text that is not valid YAML has none.
pub struct Fields(Vec<Node>);

impl Fields {
    pub fn new(text: &str) -> Self {
        Self(yaml::parse_all(&Source::new("", text, Origin::Stream)).unwrap_or_default())
    }

    /// The innermost field that holds all of a range of bytes.
    pub fn at(&self, range: std::ops::Range<usize>) -> Option<Field> {
        let holds = |start: usize, node: &Node| start <= range.start && range.end <= node.place.range().end;
        let document = self.0.iter().rfind(|node| node.place.start() <= range.start)?;
        let (mut node, mut path) = (document, KeyPath::default());
        loop {
            // A map of one key covers the same text as that entry, so only a key's own text counts as being in it.
            let in_entry =
                |entry: &&yaml::Entry| holds(entry.value.place.start(), &entry.value) || entry.place.range() == range;
            let entry = node.entries().iter().find(in_entry).map(|entry| (Key::Name(entry.key.clone()), &entry.value));
            let item = || {
                node.items()
                    .iter()
                    .enumerate()
                    .find(|(_, item)| holds(item.place.start(), item))
                    .map(|(index, item)| (Key::Index(index), item))
            };
            let Some((key, inner)) = entry.or_else(item) else { break };
            path.0.push(key);
            node = inner;
        }
        Some(Field { kind: document.text("kind")?, name: document.text("metadata.name").unwrap_or_default(), path })
    }
}
