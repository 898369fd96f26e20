//! Any bytes read as a values file or give an error. Every place lies in the file, and a string that is written out
//! reads back the same.

#![no_main]

use helm_values_why_fuzz::{allow_caught_panics, on_large_stack};

use values_why_base::dialect::Dialect;
use values_why_base::source::{Origin, Source};
use values_why_base::yaml::{self, Node};

libfuzzer_sys::fuzz_target!(init: allow_caught_panics(), |bytes: &[u8]| on_large_stack(|| read(bytes)));

fn read(bytes: &[u8]) {
    let (source, _) = Source::decode("values.yaml", bytes, Origin::Stream);
    for version in [(3, 19, 0), (4, 2, 0)] {
        let dialect = Dialect { version, kube_version: String::new(), api_versions: Vec::new() };
        match yaml::read_values(&source, &dialect) {
            Ok(file) => file.documents.iter().chain(file.dropped.iter().map(|part| &part.tree)).for_each(check_places),
            Err(error) => assert!(error.place.is_some_and(|place| place.column() > 0), "an error has a place"),
        }
    }
    for document in yaml::parse_all(&source).unwrap_or_default() {
        document.scalars().iter().filter_map(|(_, _, node)| node.as_str()).for_each(check_round_trip);
    }
}

fn check_places(tree: &Node) {
    for (_, key, value) in tree.scalars() {
        assert!(key.column() > 0 && value.place.text().len() == value.place.range().len());
    }
}

fn check_round_trip(text: &str) {
    let source = Source::new("written.yaml", format!("key: {}\n", yaml::write::inline(text)), Origin::Stream);
    let documents = yaml::parse_all(&source).expect("what was written is YAML");
    assert_eq!(documents[0].get("key").and_then(Node::as_str), Some(text), "written as {}", source.text);
}
