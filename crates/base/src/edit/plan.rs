//! Joins the moves that together move a subtree, and puts all in an order that works.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::path::{Key, KeyPath};
use crate::yaml::Node;

/// A move whose paths start at the root of the document.
#[derive(Clone, Debug)]
pub(super) struct Step {
    /// The index of the caller's move.
    pub index: usize,
    pub from: KeyPath,
    pub to: KeyPath,
    /// In a joined step, the steps of the keys right beneath `from`.
    pub parts: Vec<Step>,
}

impl Step {
    /// Whether a key beneath `from` gets another name.
    pub(super) fn renames_inside(&self) -> bool {
        self.parts.iter().any(|part| part.from.last() != part.to.last() || part.renames_inside())
    }
}

/// Joins and orders the steps. They must be in the order of the text, and no two may have the same `from`.
pub(super) fn plan(root: &Node, steps: &[Step]) -> Vec<Step> {
    let mut pending = join(root, steps);
    let mut ordered = Vec::new();
    while !pending.is_empty() {
        // A key moves after the keys that leave it, and after those that stand in its way.
        let sources: FxHashSet<&[Key]> = pending.iter().map(|step| &*step.from).collect();
        let parents: FxHashSet<&[Key]> = pending.iter().flat_map(|step| prefixes(&step.from).skip(1)).collect();
        let is_leaving = |path: &[Key]| sources.contains(path) || parents.contains(path);
        let waits = |step: &Step| {
            let keys = root.at(&step.from).map_or(&[][..], Node::entries);
            let mut targets = keys.iter().map(|entry| step.to.child(&*entry.key)).chain([step.to.clone()]);
            parents.contains(&*step.from)
                || targets.any(|path| is_leaving(&path) && !step.from.starts_with(&path))
                || prefixes(&step.to).any(|path| path != &*step.from && sources.contains(path))
        };
        let (mut waiting, ready): (Vec<_>, Vec<_>) = pending.iter().cloned().partition(waits);
        if ready.is_empty() {
            ordered.append(&mut waiting);
        }
        ordered.extend(ready);
        pending = waiting;
    }
    ordered
}

/// A path and its parents, longest first.
pub(super) fn prefixes(path: &[Key]) -> impl Iterator<Item = &[Key]> {
    (0..=path.len()).rev().map(|length| &path[..length])
}

/// Replaces the moves of all of a map's keys by one move of the map: `a.x → b.x` and `a.y → b.y` become `a → b`.
fn join(root: &Node, steps: &[Step]) -> Vec<Step> {
    let sources: FxHashSet<&KeyPath> = steps.iter().map(|step| &step.from).collect();
    // A parent that some key moves into has to stay.
    let entered: FxHashSet<&[Key]> = steps.iter().flat_map(|step| prefixes(&step.to).skip(1)).collect();
    let mut steps: Vec<(usize, Step)> = steps.iter().cloned().enumerate().collect();
    for depth in (1..=sources.iter().map(|from| from.len()).max().unwrap_or(0)).rev() {
        let mut families: BTreeMap<KeyPath, Vec<(usize, Step)>> = BTreeMap::new();
        for (order, step) in steps.extract_if(.., |(_, step)| step.from.len() == depth) {
            families.entry(step.from.parent()).or_default().push((order, step));
        }
        for (from, family) in families {
            let (order, first) = &family[0];
            let order = *order;
            let index = first.index;
            let to = first.to.parent();
            let stays_together = |(_, step): &(usize, Step)| match (step.from.last(), step.to.split_last()) {
                (Some(Key::Name(_)), Some((Key::Name(_), parent))) => parent == &*to,
                (old, new) => new.is_some_and(|(new, parent)| old == Some(new) && parent == &*to),
            };
            let targets: FxHashSet<_> = family.iter().map(|(_, step)| &step.to).collect();
            let is_whole = targets.len() == family.len() && root.at(&from).map(width) == Some(family.len());
            if is_whole && family.iter().all(stays_together) && !entered.contains(&*from) && !sources.contains(&from) {
                let parts = family.into_iter().map(|(_, step)| step).collect();
                steps.push((order, Step { index, from, to, parts }));
            } else {
                steps.extend(family);
            }
        }
        steps.sort_by_key(|(order, _)| *order);
    }
    steps.into_iter().map(|(_, step)| step).collect()
}

fn width(node: &Node) -> usize {
    node.items().len() + node.entries().iter().map(|entry| &entry.key).collect::<FxHashSet<_>>().len()
}
