//! Facts about values that are used, and may still not do what was wanted.

pub(super) mod broken_reference;
pub(super) mod falls_back;
pub(super) mod merged_with_defaults;
pub(super) mod only_tested;
pub(super) mod partial;
pub(super) mod pods;
mod ports;

use values_why_base::path::KeyPath;
use values_why_base::yaml::Node;
use values_why_engine::merge::{Leaf, LeafId};
use values_why_engine::trace::{PathId, Site};

use super::RuleContext;
use crate::rendered::Object;
use crate::verdict::{Assessment, Related, Verdict};

impl RuleContext<'_> {
    /// The user's own leaves that are `used`, in the order in which they were written.
    fn used(&self) -> impl Iterator<Item = (&Assessment, &Leaf)> {
        let used = self.assessments.iter().filter(|assessment| assessment.verdict == Verdict::Used);
        used.map(|assessment| (assessment, &self.judge.merged.leaves[assessment.leaf]))
            .filter(|(_, leaf)| !leaf.is_default)
    }

    /// The nodes of the trace at which templates meet a leaf.
    fn nodes_of(&self, leaf: LeafId) -> impl Iterator<Item = PathId> {
        self.judge.merged.read_paths[leaf].iter().filter_map(|path| self.judge.trace.paths().find(path))
    }

    /// The used leaf by which the user changed the value at a path: its own, or the list that it is in.
    ///
    /// `None` for a value that only repeats the chart's default. [`Self::used`] has those too.
    fn changed_leaf(&self, path: &KeyPath) -> Option<LeafId> {
        let merged = self.judge.merged;
        let id = merged.values.get(path)?.leaf?;
        let id = merged.leaves[id].list.unwrap_or(id);
        let assessment =
            &self.assessments[self.assessments.binary_search_by_key(&id, |assessment| assessment.leaf).ok()?];
        let is_changed =
            assessment.verdict == Verdict::Used && !assessment.is_default_value && !merged.leaves[id].is_default;
        if is_changed { Some(id) } else { None }
    }

    /// The paths of the values that are printed in a scalar of an object.
    fn printed_in(&self, object: &Object, scalar: &Node) -> Vec<KeyPath> {
        let trace = self.judge.trace;
        let range = scalar.place.range();
        let inside = object.occurrences_where(trace, |inner| range.start <= inner.start && inner.end <= range.end);
        inside.map(|occurrence| trace.paths().spell(occurrence.path)).collect()
    }

    fn related(&self, label: &str, site: Site) -> Related {
        Related { label: label.to_owned(), place: self.judge.trace.place(site) }
    }

    /// An object's name in a message, such as `Deployment/web`.
    fn title(&self, object: &Object) -> String {
        format!("{}/{}", object.kind, object.name())
    }
}
