//! Keeps the findings safe to act on together. Where a map counts just by being there, one of its keys must stay.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use values_why_base::path::{Key, KeyPath};
use values_why_engine::merge::{LeafId, Tree};
use values_why_engine::trace::{Site, Uses};

use super::{Assessment, Judge, Verdict};

impl Judge<'_> {
    /// The chart's own defaults are another person's to delete, so they are a round of their own.
    pub(super) fn keep_last_keys(&self, assessments: &mut [Option<Assessment>], of_defaults: bool) {
        let may_go = |assessment: &Assessment| {
            matches!(assessment.verdict, Verdict::Ignored | Verdict::Inactive)
                && self.merged.leaves[assessment.leaf].is_default == of_defaults
        };
        if !assessments.iter().flatten().any(may_go) {
            return;
        }
        let mut held: FxHashSet<&[Key]> = FxHashSet::default();
        let mut at_risk: BTreeMap<(Reverse<usize>, &[Key]), Vec<LeafId>> = BTreeMap::new();
        let parents = |id: LeafId| {
            let present = self.merged.read_paths[id].iter().filter(|path| self.merged.values.get(path).is_some());
            present.flat_map(|path| (1..path.len()).map(|length| &path[..length]))
        };
        for (id, leaf) in self
            .merged
            .leaves
            .iter()
            .enumerate()
            .filter(|(_, leaf)| leaf.is_default == of_defaults && leaf.loss.is_none())
        {
            let is_finding = |assessment: &Assessment| {
                assessment.verdict == Verdict::Ignored || (assessment.verdict == Verdict::Inactive && !of_defaults)
            };
            let goes =
                assessments[id].as_ref().is_some_and(|assessment| is_finding(assessment) && !assessment.conditional);
            let list_goes =
                |list: LeafId| assessments[list].as_ref().is_some_and(|assessment| assessment.verdict.has_no_effect());
            match goes {
                _ if leaf.list.is_some_and(list_goes) => {}
                true => {
                    parents(id).for_each(|parent| at_risk.entry((Reverse(parent.len()), parent)).or_default().push(id))
                }
                false => self.hold_parents(id, &mut held),
            }
        }
        for ((_, parent), leaves) in at_risk {
            let Some(site) = (!held.contains(parent)).then(|| self.needs_last_key(parent, of_defaults)).flatten()
            else {
                continue;
            };
            let badness = |id: &&LeafId| {
                assessments[**id]
                    .as_ref()
                    .map(|assessment| (assessment.suggestion.is_some(), assessment.verdict == Verdict::Ignored))
            };
            let Some(&id) = leaves.iter().min_by_key(badness) else { continue };
            self.hold_parents(id, &mut held);
            let (leaf, parent) = (&self.merged.leaves[id], KeyPath(parent.to_vec()));
            // `helm template` does not print the notes, so it cannot judge what they test.
            let tested_at = self.trace.place(site);
            let if_removable = assessments[id]
                .clone()
                .filter(|_| !of_defaults && !tested_at.source.name.ends_with("NOTES.txt"))
                .map(Box::new);
            let near_miss = assessments[id].take().filter(|assessment| {
                assessment.verdict == Verdict::Ignored && assessment.suggestion.as_ref().is_some_and(|s| s.is_close())
            });
            let assessment = match near_miss {
                Some(assessment) => {
                    let message = format!("{}; all it does is keep {parent} from being empty", assessment.message);
                    Assessment { verdict: Verdict::Mismatched, message, ..assessment }
                }
                None => Assessment::new(id, leaf, Verdict::Used, format!("it keeps {parent} from being empty")),
            };
            assessments[id] = Some(Assessment { if_removable, ..assessment.see("tested here", Some(tested_at)) });
        }
    }

    /// Adds the maps around a leaf that stays. Those around a map that is held are held already.
    fn hold_parents<'m>(&'m self, id: LeafId, held: &mut FxHashSet<&'m [Key]>) {
        for path in &self.merged.read_paths[id] {
            let mut parents = (1..path.len()).rev().map(|length| &path[..length]);
            if parents.clone().next().is_some_and(|it| !held.contains(it)) && self.merged.values.get(path).is_some() {
                parents.all(|parent| held.insert(parent));
            }
        }
    }

    /// Where it would matter if the map at `path` lost every supplied key.
    fn needs_last_key(&self, path: &[Key], of_defaults: bool) -> Option<Site> {
        let paths = self.trace.paths();
        let node = &paths[paths.find(path)?];
        let in_list = path.iter().any(|key| key.name().is_none());
        let parts = self.merged.root.along(path);
        let is_off = || parts.iter().any(|part| part.enablement.off && path.starts_with(&part.prefix));
        let counts = node.live.any(Uses::TRUTH | Uses::PRESENCE | Uses::KIND | Uses::NEEDED)
            || paths[node.parent].live.any(Uses::KEYS);
        let left = || match of_defaults {
            true => self.merged.subchart_default(path),
            false if is_off() => self.merged.root.defaults.get(path),
            false => self.merged.defaults.get(path),
        };
        let matters = match (counts && !in_list).then(left).flatten() {
            Some(default) if default.table().is_some() => default.width() == 0 && node.live.any(Uses::TRUTH),
            _ if path.last()?.name().is_none() => node.live.any(Uses::TRUTH),
            _ => counts,
        };
        let site = node.used_at.or(node.looked).or(paths[node.parent].used_at).unwrap_or_default();
        let is_subchart = !of_defaults && parts.iter().any(|part| *part.prefix == *path);
        (matters || (!of_defaults && self.is_required(path)) || (is_subchart && self.wakes_parent_nulls(path)))
            .then_some(site)
    }

    /// Helm 4.2 lets a parent's null delete a subchart's default only if some key of that subchart is supplied.
    fn wakes_parent_nulls(&self, subchart: &[Key]) -> bool {
        let mut wakes = false;
        if let Some(written) = self.merged.root.defaults.get(subchart).filter(|_| self.dialect.drops_null_defaults()) {
            written.walk(&mut |inner: &KeyPath, tree: &Tree| {
                let path = || [subchart, inner].concat();
                wakes |=
                    tree.is_null() && self.merged.defaults.get(&path()).is_some() && self.evidence.is_read(&path());
            });
        }
        wakes
    }
}
