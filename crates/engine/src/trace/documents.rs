//! The YAML that templates have read back. A helper that merges labels reads the same few lines for each object.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use values_why_base::error::Result;
use values_why_base::source::{Origin, Source};
use values_why_base::yaml::{self, Node};

/// The bytes of all the texts that are kept.
const MOST_BYTES: usize = 256 << 10;

/// An empty text has no node.
type Parsed = Result<Option<Rc<Node>>>;

#[derive(Default)]
pub(super) struct Documents {
    known: FxHashMap<String, Parsed>,
    bytes: usize,
}

impl Documents {
    /// The first document of a text.
    pub(super) fn parse(&mut self, text: String) -> Parsed {
        if let Some(known) = self.known.get(&text) {
            return known.clone();
        }
        let source = Source::new("", text, Origin::Stream);
        let parsed = yaml::parse_first(&source, 0..source.text.len());
        let parsed = parsed.map(|(node, _)| node.map(Rc::new));
        // An alias makes a short text stand for any number of nodes.
        if self.bytes + source.text.len() <= MOST_BYTES && !source.text.contains('&') {
            self.bytes += source.text.len();
            self.known.insert(source.text.clone(), parsed.clone());
        }
        parsed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_short_texts_with_no_anchor_are_read_once() {
        let mut documents = Documents::default();
        let mut is_shared = |text: &str| {
            let [first, second] = [(); 2].map(|()| documents.parse(text.into()).unwrap().unwrap());
            assert_eq!(first.to_json(), second.to_json());
            Rc::ptr_eq(&first, &second)
        };
        assert!(is_shared("a: 1") && is_shared("a: 2"));
        assert!(!is_shared("a: &x 1\nb: *x") && !is_shared(&"a".repeat(MOST_BYTES)));
    }
}
