//! Compares what the same values do under an old chart and a new one.

mod renamed_keys;

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;

use values_why_base::dialect::Dialect;
use values_why_base::path::KeyPath;
use values_why_engine::merge::{Leaf, LeafId, Tree};
use values_why_engine::trace::Uses;

use self::renamed_keys::RenamedKeys;
use crate::Analysis;
use crate::secrets::MASK;
use crate::verdict::{Assessment, Judge, Verdict};

pub struct Comparison {
    /// For each leaf of the old analysis, its assessment in the new one.
    pub after: FxHashMap<LeafId, Assessment>,
    /// The new assessments of the values that work with the old chart, and would not with the new.
    pub breaking: Vec<Assessment>,
    /// The old leaves that do nothing today, and would count.
    pub starts_to_count: Vec<LeafId>,
    pub changed_defaults: Vec<ChangedDefault>,
}

#[derive(Clone, Debug)]
pub struct ChangedDefault {
    pub path: KeyPath,
    /// The old default, or null where there is none.
    pub from: Json,
    pub to: Json,
}

/// Pairs the leaves by path and place. So a chart's own defaults are compared only if both analyses were given them.
pub fn compare(old: &Analysis, new: &Analysis, dialect: &Dialect) -> Comparison {
    let identity = |leaf: &Leaf| (leaf.path.clone(), leaf.place().source.name.clone(), leaf.place().start());
    let new_by_identity: FxHashMap<_, &Assessment> =
        new.assessments.iter().map(|assessment| (identity(&new.merged.leaves[assessment.leaf]), assessment)).collect();
    let old_judge = old.judge(dialect);
    let new_judge = new.judge(dialect);
    let mut comparison = Comparison {
        after: FxHashMap::default(),
        breaking: Vec::new(),
        starts_to_count: Vec::new(),
        changed_defaults: changed_defaults(&old_judge, &new_judge),
    };
    let renamed_keys = RenamedKeys::new(new, &old_judge, &new_judge);
    let mut paired = FxHashSet::default();
    for before in &old.assessments {
        let leaf = &old.merged.leaves[before.leaf];
        let Some(mut after) = new_by_identity.get(&identity(leaf)).map(|&assessment| assessment.clone()) else {
            continue;
        };
        let is_lost = (after.verdict.has_no_effect() && !after.conditional)
            || (after.verdict == Verdict::Mismatched && before.verdict == Verdict::Used);
        if before.verdict.has_effect() && is_lost {
            if after.verdict == Verdict::Ignored {
                after = renamed_keys.advised(leaf, after);
            }
            comparison.breaking.push(after.clone());
        } else if before.verdict.has_no_effect() && after.verdict.has_effect() {
            comparison.starts_to_count.push(before.leaf);
        }
        paired.insert(after.leaf);
        comparison.after.insert(before.leaf, after);
    }
    // A field of a list's item is assessed only where it is a finding, so one that breaks has no old assessment.
    let is_new_finding = |assessment: &&&Assessment| {
        new.merged.leaves[assessment.leaf].list.is_some_and(|list| paired.contains(&list))
            && !paired.contains(&assessment.leaf)
    };
    let in_lists = new_by_identity
        .values()
        .filter(is_new_finding)
        .filter(|assessment| old_judge.evidence.is_read(&new.merged.leaves[assessment.leaf].path));
    comparison.breaking.extend(in_lists.map(|&assessment| assessment.clone()));
    comparison.breaking.sort_by_key(|assessment| assessment.leaf);
    comparison
}

/// The defaults that differ, that no supplied value hides, and that reach the manifests.
fn changed_defaults(old: &Judge<'_>, new: &Judge<'_>) -> Vec<ChangedDefault> {
    let mut paths = BTreeSet::new();
    for judge in [old, new] {
        judge.merged.defaults.walk(&mut |path, tree| {
            if (tree.table().is_none() || tree.width() == 0)
                && !path.is_empty()
                && path.iter().all(|key| key.name().is_some())
            {
                paths.insert(path.clone());
            }
        });
    }
    let has_effect = |judge: &Judge<'_>, path: &KeyPath| {
        let nodes = judge.evidence.paths.levels(path);
        let is_taken_whole = || nodes.iter().flatten().any(|&id| judge.evidence.paths[id].live.any(Uses::WHOLE));
        nodes[path.len()].iter().any(|&id| judge.evidence.has_node_effect(id))
            || (judge.merged.values.get(path).is_none() && is_taken_whole())
    };
    let is_supplied = |path: &KeyPath| {
        (1..=path.len())
            .any(|length| new.merged.supplied.get(&path[..length]).is_some_and(|tree| tree.table().is_none()))
    };
    let changed = |path: KeyPath| {
        let from = old.merged.defaults.get(&path);
        let to = new.merged.defaults.get(&path);
        let is_blank = |tree: &Option<Tree>| {
            tree.as_ref().is_none_or(|tree| {
                tree.table().is_some()
                    || (tree.width() == 0 && tree.is_list())
                    || tree.is_null()
                    || tree.to_json() == ""
            })
        };
        let json = |tree: &Option<Tree>| tree.as_ref().map_or(Json::Null, Tree::to_json);
        // A key that only one chart reads is a new or a dropped feature, not a default that changes.
        let is_shared = || (from.is_some() && to.is_some()) || old.evidence.is_read(&path);
        if json(&from) == json(&to)
            || (is_blank(&from) && is_blank(&to))
            || is_supplied(&path)
            || !has_effect(new, &path)
            || !is_shared()
        {
            return None;
        }
        let shown = |judge: &Judge<'_>, tree: &Option<Tree>| match tree {
            Some(tree) if judge.secrets.hides_in(&judge.merged.defaults, judge.trace, &path, tree) => MASK.into(),
            _ => json(tree),
        };
        Some(ChangedDefault { from: shown(old, &from), to: shown(new, &to), path })
    };
    paths.into_iter().filter_map(changed).collect()
}
