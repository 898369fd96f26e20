//! Fields of a declaration that were meant to carry values, and that its tool does not read.

use values_why_base::yaml::{Data, Entry, Node};
use values_why_engine::release::{Content, Layer, LossKind, Syntax};

/// The most edits between a typo and the field that was meant.
const MOST_EDITS: usize = 2;

/// A discarded layer for each key that is a typo of one of `fields`, or is one of them in the wrong map.
///
/// `home` is the path from `root` of the map where the fields belong, and `nearby` are the other maps to search.
pub(crate) fn layers(root: &Node, home: &str, nearby: &[&str], fields: &[&str]) -> Vec<Layer> {
    let mut layers = Vec::new();
    for &path in nearby.iter().chain([&home]) {
        let map = if path.is_empty() { Some(root) } else { root.find(path) };
        for entry in map.map(Node::entries).unwrap_or_default() {
            let edits = |field: &str| strsim::osa_distance(&entry.key.to_lowercase(), &field.to_lowercase());
            let meant = fields.iter().filter(|field| edits(field) <= MOST_EDITS).min_by_key(|field| edits(field));
            if let Some(meant) = meant.filter(|meant| path != home || **meant != &*entry.key) {
                let key = &entry.key;
                let reason =
                    format!("`{key}` is not read here, so this never reaches Helm: the field is {home}.{meant}");
                let content =
                    Content::Discarded { tree: values_in(entry), reason, winner: None, kind: LossKind::Misplaced };
                layers.push(Layer::new(content, Syntax::GeneratedYaml));
            }
        }
    }
    layers
}

/// A field's map of values. A field that lists files or parameters stands as one value, under its own name.
fn values_in(field: &Entry) -> Node {
    match field.value.entries() {
        [] => Node::new(Data::Map(vec![field.clone()]), field.place.clone()),
        _ => field.value.clone(),
    }
}
