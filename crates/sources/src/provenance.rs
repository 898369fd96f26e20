//! Turns the fields of a declaration into inputs. A field counts unless its reader lists it as applied or harmless.

use std::path::Path;

use values_why_base::source::Place;
use values_why_base::yaml::Node;
use values_why_engine::release::{Bearing, Input, InputContent};

/// What a reader knows about the fields of one map.
pub(crate) struct Fields {
    /// The prefix of a field's name in a note, such as `spec.`.
    pub prefix: &'static str,
    /// The fields that end up in the release's name, flags or values, or that cannot change an object.
    pub accounted_for: &'static [&'static str],
    pub of_chart: &'static [&'static str],
    /// The fields that may name files or programs.
    pub with_paths: &'static [&'static str],
}

impl Fields {
    pub(crate) const NONE: Self = Self { prefix: "", accounted_for: &[], of_chart: &[], with_paths: &[] };

    /// The paths in `map` start at `folder`.
    pub(crate) fn inputs(&self, map: Option<&Node>, folder: &Path) -> Vec<Input> {
        let mut inputs = Vec::new();
        for entry in map.map_or(&[][..], Node::entries) {
            let key = &*entry.key;
            if self.accounted_for.contains(&key) {
                continue;
            }
            let name = format!("`{}{key}`", self.prefix);
            if self.with_paths.contains(&key) {
                inputs.push(paths_in(&name, &entry.place, &entry.value, folder));
            }
            let bearing = if self.of_chart.contains(&key) { Bearing::Chart } else { Bearing::Manifests };
            inputs.push(whole(&name, &entry.place, &entry.value).bearing_on(bearing));
        }
        inputs
    }
}

pub(crate) fn whole(name: &str, place: &Place, node: &Node) -> Input {
    Input::text(name, place, node.to_json().to_string())
}

/// The files that the strings in a node name. A string of several lines is an inline patch, and what stands under
/// a patch's `target` or `metadata` names objects.
pub(crate) fn paths_in(name: &str, place: &Place, node: &Node, folder: &Path) -> Input {
    let mut words = Vec::from_iter(node.as_str());
    for (path, _, scalar) in node.scalars() {
        if !path.iter().any(|key| matches!(key.name(), Some("target" | "targets" | "source" | "metadata" | "spec"))) {
            words.extend(scalar.as_str().filter(|text| !text.trim_end().contains('\n')));
        }
    }
    Input::new(name, place, InputContent::Paths { text: words.join(" "), folder: folder.to_owned() })
}
