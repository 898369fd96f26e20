//! Finds which values a whole-values read really uses, by running the templates again without those that nothing else
//! uses.

use rustc_hash::FxHashSet;

use values_why_base::limits::WHOLE_READ_RUNS;

use super::ledger::Ledger;
use super::paths::{PathId, ROOT, Uses};
use crate::merge::{Edit, LeafId, Merged, Tree};

/// Marks the uses by whole-values reads as live, except on supplied values whose removal leaves the output the same.
/// `comes_out_same` runs the templates on other values.
pub(super) fn settle_whole_reads(ledger: &mut Ledger, merged: &Merged, comes_out_same: impl Fn(&Tree) -> bool) {
    let whole_read = |id: PathId| Some((id, ledger.paths.reach(id).whole_read?));
    let whole_read: Vec<_> = ledger.paths.ids().filter_map(whole_read).collect();
    if whole_read.is_empty() {
        return;
    }
    let candidates = (0..merged.leaves.len()).filter(|&leaf| is_only_read_whole(ledger, merged, leaf));
    // Without a value that repeats its default, the templates get the same values.
    let repeats_default = |&leaf: &LeafId| {
        let leaf = &merged.leaves[leaf];
        merged.defaults.get(&leaf.path).is_some_and(|default| default.to_json() == leaf.value.to_json())
    };
    let (mut unused, candidates): (Vec<_>, Vec<_>) = candidates.partition(repeats_default);
    // Keys that no template names are the likeliest to be unused, and the most worth finding.
    let (named, unnamed): (Vec<_>, Vec<_>) = candidates
        .into_iter()
        .partition(|&leaf| nodes(ledger, merged, leaf).any(|id| ledger.paths[id].looked.is_some()));
    let mut needed = Vec::new();
    let mut groups: Vec<&[LeafId]> = [&named[..], &unnamed[..]].into_iter().filter(|group| !group.is_empty()).collect();
    for _ in 0..WHOLE_READ_RUNS {
        let Some(group) = groups.pop() else { break };
        if comes_out_same(&without(merged, &[&unused, group].concat())) {
            unused.extend(group);
        } else if group.len() > 1 {
            let (first, second) = group.split_at(group.len() / 2);
            groups.splice(0..0, [second, first]);
        } else {
            needed.extend(group);
        }
    }
    needed.extend(groups.concat());

    let around = |leaves: &[LeafId]| -> FxHashSet<PathId> {
        let own = leaves.iter().flat_map(|&leaf| nodes(ledger, merged, leaf));
        own.flat_map(|id| ledger.paths.upward(id).chain(ledger.paths.subtree(id))).collect()
    };
    let unused = around(&unused);
    let needed = around(&needed);
    let counts = |id: &PathId| needed.contains(id) || !unused.contains(id);
    for (id, (mut uses, site)) in whole_read.into_iter().filter(|(id, _)| counts(id)) {
        // Asking a map's size normally uses all its keys, but the runs have shown that some are unused.
        if uses.any(Uses::KEYS) && !ledger.paths[id].children().all(|child| counts(&child)) {
            uses = (uses - Uses::KEYS) | Uses::LOOPED;
            let members: Vec<PathId> = ledger.paths[id].named.values().copied().filter(counts).collect();
            for member in members {
                ledger.mark_live(member, Uses::PRESENCE, site);
            }
        }
        ledger.mark_live(id, uses, site);
    }
}

/// The paths at which templates meet a leaf.
fn nodes<'a>(ledger: &'a Ledger, merged: &'a Merged, leaf: LeafId) -> impl Iterator<Item = PathId> + 'a {
    merged.read_paths[leaf].iter().filter_map(|path| ledger.paths.find(path))
}

fn is_only_read_whole(ledger: &Ledger, merged: &Merged, id: LeafId) -> bool {
    let leaf = &merged.leaves[id];
    let paths = &ledger.paths;
    if leaf.is_default || leaf.loss.is_some() || leaf.list.is_some() || leaf.is_unknown() {
        return false;
    }
    // A null that has removed its key is not among the values, so they cannot be tried without it.
    if leaf.value.is_null() && merged.read_paths[id].iter().any(|path| merged.values.get(path).is_none()) {
        return false;
    }
    let within: Vec<PathId> = nodes(ledger, merged, id).flat_map(|id| paths.subtree(id)).collect();
    let mut near =
        nodes(ledger, merged, id).flat_map(|id| paths.upward(id)).chain(within.iter().copied()).chain([ROOT]);
    let is_in_whole_read = |id: PathId| {
        paths.reach(id).whole_read.is_some_and(|(uses, _)| uses.any(Uses::KEYS) || !paths.reach(id).is_root)
    };
    near.any(is_in_whole_read) && !within.iter().any(|&id| paths[id].live.any(Uses::EFFECT))
}

/// The values with the defaults in place of some leaves.
fn without(merged: &Merged, leaves: &[LeafId]) -> Tree {
    let leaves: FxHashSet<LeafId> = leaves.iter().copied().collect();
    let mut edit = |tree: &Tree| match tree.leaf.filter(|leaf| leaves.contains(leaf)) {
        None => Edit::Keep,
        Some(leaf) => match merged.defaults.get(&merged.leaves[leaf].path) {
            Some(default) => Edit::Replace(default.shape),
            None => Edit::Remove,
        },
    };
    merged.values.edited(&mut edit).unwrap_or_else(|| Tree::empty_map(&merged.values.place))
}
