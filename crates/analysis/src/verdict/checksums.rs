//! Keys that only a checksum of the map around them takes in. That is no use of a value.

use values_why_base::path::KeyPath;
use values_why_engine::merge::LeafId;
use values_why_engine::trace::{PathId, Uses};

use super::Evidence;

impl Evidence<'_> {
    /// Whether a checksum, running or not, takes in a leaf that no template names, from a map that has other uses.
    pub(crate) fn is_unread_key_in_checksum(&self, id: LeafId) -> bool {
        let leaf = &self.merged.leaves[id];
        let paths = self.paths;
        let is_read = |path: &KeyPath| {
            let is_meant = |&id: &PathId| paths[id].uses().any(Uses::DEEP);
            let parent_is_looped = paths.find(&path.parent()).is_some_and(|id| paths[id].uses().any(Uses::MEMBERS));
            self.is_named(path) || parent_is_looped || paths.levels(path).iter().flatten().any(is_meant)
        };
        // A map that only feeds a checksum is there to restart pods, and any key in it is meant.
        let has_other_uses = |map: PathId| {
            paths[map].uses().any(Uses::HASHED) && paths[map].named.values().any(|&id| paths[id].looked.is_some())
        };
        let mut maps = (0..leaf.path.len()).filter_map(|length| paths.find(&leaf.path[..length]));
        leaf.list.is_none() && !self.merged.read_paths[id].iter().any(is_read) && maps.any(has_other_uses)
    }
}
