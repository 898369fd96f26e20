//! Names the object and the field at a place in rendered text.

use std::fmt;
use std::ops::Range;

use values_why_base::path::{Key, KeyPath};
use values_why_base::yaml::{self, Node};

/// A field of a rendered object, such as `Deployment/web spec.replicas`.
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

/// The path of the innermost field of a document that holds all of a range of bytes.
pub(crate) fn field_at(document: &Node, range: Range<usize>) -> KeyPath {
    let holds = |node: &Node| node.place.start() <= range.start && range.end <= node.place.range().end;
    // A map of one key covers the same text as that entry, so only a key's own text counts as being in it.
    let in_entry = |entry: &&yaml::Entry| holds(&entry.value) || entry.place.range() == range;
    let mut node = document;
    let mut path = KeyPath::default();
    loop {
        let entry = node.entries().iter().find(in_entry).map(|entry| (Key::Name(entry.key.clone()), &entry.value));
        let item = || node.items().iter().position(holds).map(|index| (Key::Index(index), &node.items()[index]));
        let Some((key, inner)) = entry.or_else(item) else { return path };
        path.0.push(key);
        node = inner;
    }
}
