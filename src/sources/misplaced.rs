//! Fields of a declaration that were meant to carry values, and that its tool does not read.

use crate::error::Error;
use crate::yaml::Node;

/// The most edits between a slip and the field that was meant.
const MOST_EDITS: usize = 2;

/// A note for each key that is spelled nearly as one of `fields` is, or that stands in a map near their own.
///
/// `home` is the path of their map from `root`, and `nearby` are those of the others.
pub fn notes(root: &Node, home: &str, nearby: &[&str], fields: &[&str]) -> Vec<Error> {
    let mut notes = Vec::new();
    for &path in nearby.iter().chain([&home]) {
        let map = if path.is_empty() { Some(root) } else { root.find(path) };
        for entry in map.map(Node::entries).unwrap_or_default() {
            let edits = |field: &str| strsim::osa_distance(&entry.key.to_lowercase(), &field.to_lowercase());
            let meant = fields.iter().filter(|field| edits(field) <= MOST_EDITS).min_by_key(|field| edits(field));
            notes.extend(meant.filter(|meant| path != home || **meant != &*entry.key).map(|meant| {
                let note = Error::new(format!("`{}` is not read here, so its values never reach Helm", entry.key));
                note.at(&entry.place).help(format!("the field is {home}.{meant}"))
            }));
        }
    }
    notes
}
