//! Whether Helm can read what a template has printed.

use std::ops::Range;

use values_why_base::source::{Origin, Source};
use values_why_base::yaml::{self, Node};

use crate::manifest::documents;

/// The ranges of a document that Helm cannot read, and of the line on which it stops.
pub struct Unreadable {
    pub document: Range<usize>,
    pub line: Range<usize>,
}

pub fn first_unreadable(text: &str) -> Option<Unreadable> {
    documents(text).iter().find_map(|document| {
        let document = document.range_in(text);
        let offset = document.start + unreadable_at(&text[document.clone()])?;
        Some(Unreadable { document, line: line_around(text, offset) })
    })
}

/// The line that holds `offset`, without its line break.
pub fn line_around(text: &str, offset: usize) -> Range<usize> {
    let start = text[..offset].rfind('\n').map_or(0, |end| end + 1);
    start..text[offset..].find('\n').map_or(text.len(), |end| offset + end)
}

/// Where Helm cannot read a document. Of a readable one, it takes only the kind, the name and the annotations.
fn unreadable_at(text: &str) -> Option<usize> {
    let document = match yaml::parse_all(&Source::new("", text, Origin::Stream)) {
        Ok(documents) => documents.into_iter().next()?,
        Err(error) => {
            let at = error.place.map_or(0, |place| place.start());
            // A key with no colon is only noticed on the line after it.
            let is_late = error.message.contains("could not find expected ':'");
            return Some(if is_late { text[..at].trim_end().rfind('\n').map_or(0, |end| end + 1) } else { at });
        }
    };
    let is_no_map = |node: &&Node| !node.is_map() && !node.is_null();
    let annotations = document.find("metadata.annotations");
    let maps = [Some(&document), document.get("metadata"), annotations].into_iter().flatten().filter(is_no_map);
    let names = ["apiVersion", "kind", "metadata.name"].into_iter().filter_map(|field| document.find(field));
    let texts = names.chain(annotations.into_iter().flat_map(Node::entries).map(|entry| &entry.value));
    maps.chain(texts.filter(|node| node.is_container())).next().map(|node| node.place.start())
}
