//! A key that only holds a YAML anchor counts as much as its best alias does.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use values_why_base::path::Key;
use values_why_base::source::Source;
use values_why_base::yaml::Sharing;
use values_why_engine::merge::{Leaf, LeafId};

use super::{Assessment, Judge, Verdict};

/// A file, a layer, and the number that a node shares with its copies.
type Anchor = (*const Source, usize, u32);

fn anchor(leaf: &Leaf) -> Option<Anchor> {
    let (Sharing::Original(number) | Sharing::Copy(number)) = leaf.value.sharing else { return None };
    Some((Arc::as_ptr(&leaf.value.place.source), leaf.layer, number))
}

/// The keys at the end of a leaf's path that an alias has brought in.
fn copied_keys(leaf: &Leaf) -> &[Key] {
    &leaf.path[leaf.keys.iter().position(|key| key.text().starts_with('*')).unwrap_or(leaf.path.len())..]
}

impl Judge<'_> {
    /// Gives each anchored value without effect the verdict of its best alias.
    ///
    /// In `common: &size 2` with `replicas: *size`, no template reads `common`, but it is `used` through `replicas`.
    pub(super) fn follow_anchors(&self, assessments: &mut [Option<Assessment>]) {
        let leaves = &self.merged.leaves;
        let mut copies: FxHashMap<Anchor, Vec<(LeafId, Assessment)>> = FxHashMap::default();
        for (id, leaf) in leaves.iter().enumerate().filter(|(_, leaf)| matches!(leaf.value.sharing, Sharing::Copy(_))) {
            // What has no verdict of its own inside a list shares that of the list.
            let assessment = assessments[id].as_ref().or_else(|| assessments[leaf.list?].as_ref());
            if let Some((anchor, assessment)) = anchor(leaf).zip(assessment) {
                copies.entry(anchor).or_default().push((id, assessment.clone()));
            }
        }
        for of_anchor in copies.values_mut() {
            of_anchor.sort_by_key(|(_, assessment)| distance_from_effect(assessment));
        }
        for (id, leaf) in leaves.iter().enumerate() {
            // An alias may itself stand in an anchor, whose aliases then bring in more of its keys.
            let is_own_copy = |(copy, _): &&(LeafId, Assessment)| {
                let keys = copied_keys(&leaves[*copy]);
                matches!(leaf.value.sharing, Sharing::Original(_))
                    || (keys.len() > copied_keys(leaf).len() && leaf.path.ends_with(keys))
            };
            // A list that is copied into a list is known only by its items.
            let id = if assessments[id].is_none() { leaf.list.unwrap_or(id) } else { id };
            let Some(assessment) = assessments[id].as_mut().filter(|assessment| !assessment.verdict.has_effect())
            else {
                continue;
            };
            let mut own = anchor(leaf).and_then(|anchor| copies.get(&anchor)).into_iter().flatten();
            let Some((copy, best)) = own.find(is_own_copy) else { continue };
            let leaf = &leaves[id];
            let alias = Some(leaves[*copy].place().clone());
            if best.verdict.has_effect() {
                *assessment = Assessment::new(id, leaf, Verdict::Used, "").see("used through this alias", alias);
            } else if assessment.verdict == Verdict::Ignored && best.verdict != Verdict::Ignored {
                *assessment = Assessment { leaf: id, subject: leaf.path.len(), suggestion: None, ..best.clone() }
                    .see("its alias", alias);
            }
        }
    }
}

/// Orders the aliases of one anchor, so that the one which counts most comes first.
fn distance_from_effect(assessment: &Assessment) -> u8 {
    match assessment.verdict {
        Verdict::Used | Verdict::Mismatched => 0,
        Verdict::Unknown => 1,
        Verdict::Inactive => 2,
        Verdict::Ignored => 3,
        Verdict::Overridden => 4,
    }
}
