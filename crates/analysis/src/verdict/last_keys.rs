//! Keeps the findings safe to act on together. Where a map counts just by being there, one of its keys must stay.
//!
//! Take the template `{{ if .Values.tls }}` and the values `tls: {a: 1, b: 2}`. No template reads `a` or `b`, but
//! deleting both would make the test false. So `a` becomes `used`, as the map's last key, and only `b` is `ignored`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use values_why_base::path::{Key, KeyPath};
use values_why_engine::merge::{LeafId, Tree};
use values_why_engine::trace::{Site, Uses};

use super::{Assessment, Judge, Verdict};
use crate::suggest::Suggestion;

impl Judge<'_> {
    /// Changes the verdict of one key in each map that needs one, where acting on the findings would delete them all.
    ///
    /// `of_defaults` picks the chart's own defaults rather than the supplied values. The two are handled apart, since
    /// different people would delete them.
    pub(super) fn keep_last_keys(&self, assessments: &mut [Option<Assessment>], of_defaults: bool) {
        let may_be_deleted = |assessment: &Assessment| {
            matches!(assessment.verdict, Verdict::Ignored | Verdict::Inactive)
                && self.merged.leaves[assessment.leaf].is_default == of_defaults
        };
        if !assessments.iter().flatten().any(may_be_deleted) {
            return;
        }
        let is_deleted = |assessment: &Assessment| {
            let is_finding =
                assessment.verdict == Verdict::Ignored || (assessment.verdict == Verdict::Inactive && !of_defaults);
            is_finding && !assessment.conditional
        };
        // The maps that hold a leaf which stays.
        let mut kept_maps: FxHashSet<&[Key]> = FxHashSet::default();
        // The leaves to be deleted from each map. Deeper maps come first, since a key kept there keeps its parents too.
        let mut deleted_from: BTreeMap<(Reverse<usize>, &[Key]), Vec<LeafId>> = BTreeMap::new();
        for (id, leaf) in self.merged.leaves.iter().enumerate() {
            if leaf.is_default != of_defaults || leaf.loss.is_some() {
                continue;
            }
            let of_list = leaf.list.and_then(|list| assessments[list].as_ref());
            if of_list.is_some_and(|list| list.verdict.has_no_effect()) {
                continue;
            }
            if assessments[id].as_ref().is_some_and(is_deleted) {
                for map in self.maps_around(id) {
                    deleted_from.entry((Reverse(map.len()), map)).or_default().push(id);
                }
            } else {
                self.keep_maps_around(id, &mut kept_maps);
            }
        }
        for ((_, map), leaves) in deleted_from {
            if kept_maps.contains(map) {
                continue;
            }
            let Some(site) = self.needs_last_key(map, of_defaults) else { continue };
            // The finding that is given up is the least useful: one with no suggestion, and then an `inactive` one.
            let usefulness = |id: &&LeafId| {
                let assessment = assessments[**id].as_ref()?;
                Some((assessment.suggestion.is_some(), assessment.verdict == Verdict::Ignored))
            };
            let Some(&id) = leaves.iter().min_by_key(usefulness) else { continue };
            self.keep_maps_around(id, &mut kept_maps);
            assessments[id] = Some(self.last_key_assessment(id, assessments[id].take(), map, site));
        }
    }

    /// The assessment that replaces a leaf's `finding`, now that the leaf is the last key of `map`.
    fn last_key_assessment(&self, id: LeafId, finding: Option<Assessment>, map: &[Key], test: Site) -> Assessment {
        let leaf = &self.merged.leaves[id];
        let map = KeyPath(map.to_vec());
        let tested_at = self.trace.place(test);
        // `helm template` does not print the notes, so it cannot judge what they test.
        let helm_can_judge = !leaf.is_default && !tested_at.source.name.ends_with("NOTES.txt");
        let if_removable = if helm_can_judge { finding.clone().map(Box::new) } else { None };
        let is_near_miss = |finding: &Assessment| {
            finding.verdict == Verdict::Ignored && finding.suggestion.as_ref().is_some_and(Suggestion::is_close)
        };
        let assessment = match finding {
            Some(finding) if is_near_miss(&finding) => {
                let message = format!("{}; all it does is keep {map} from being empty", finding.message);
                Assessment { verdict: Verdict::Mismatched, message, ..finding }
            }
            _ => Assessment::new(id, leaf, Verdict::Used, format!("it keeps {map} from being empty")),
        };
        Assessment { if_removable, ..assessment.see("tested here", Some(tested_at)) }
    }

    /// The paths of the maps that hold a leaf in the merged values: `a` and `a.b` for `a.b.c`.
    fn maps_around(&self, id: LeafId) -> impl Iterator<Item = &[Key]> {
        let present = self.merged.read_paths[id].iter().filter(|path| self.merged.values.get(path).is_some());
        present.flat_map(|path| (1..path.len()).map(|length| &path[..length]))
    }

    /// Adds the maps around a leaf that stays. It stops at a map that is kept already, since its parents are too.
    fn keep_maps_around<'m>(&'m self, id: LeafId, kept_maps: &mut FxHashSet<&'m [Key]>) {
        for path in &self.merged.read_paths[id] {
            if path.len() < 2 || kept_maps.contains(&path[..path.len() - 1]) || self.merged.values.get(path).is_none() {
                continue;
            }
            for length in (1..path.len()).rev() {
                if !kept_maps.insert(&path[..length]) {
                    break;
                }
            }
        }
    }

    /// The template code for which it would matter if the map at `path` lost every supplied key.
    fn needs_last_key(&self, path: &[Key], of_defaults: bool) -> Option<Site> {
        let paths = self.trace.paths();
        let node = &paths[paths.find(path)?];
        let in_list = path.iter().any(|key| key.name().is_none());
        let charts = self.merged.root.along(path);
        let is_off = || charts.iter().any(|chart| chart.enablement.off && path.starts_with(&chart.prefix));
        let is_presence_tested = node.live.any(Uses::TRUTH | Uses::PRESENCE | Uses::KIND | Uses::NEEDED)
            || paths[node.parent].live.any(Uses::KEYS);
        // What would stand at `path` once the keys are deleted.
        let remaining_default = if !is_presence_tested || in_list {
            None
        } else if of_defaults {
            self.merged.subchart_default(path)
        } else if is_off() {
            self.merged.root.defaults.get(path)
        } else {
            self.merged.defaults.get(path)
        };
        let matters = match remaining_default {
            Some(default) if default.table().is_some() => default.width() == 0 && node.live.any(Uses::TRUTH),
            _ if path.last()?.name().is_none() => node.live.any(Uses::TRUTH),
            _ => is_presence_tested,
        };
        let site = node.used_at.or(node.looked).or(paths[node.parent].used_at).unwrap_or_default();
        let is_subchart = !of_defaults && charts.iter().any(|chart| *chart.prefix == *path);
        let is_needed =
            matters || (!of_defaults && self.is_required(path)) || (is_subchart && self.activates_parent_nulls(path));
        if is_needed { Some(site) } else { None }
    }

    /// Helm 4.2 lets a parent's null delete a subchart's default only if some key of that subchart is supplied.
    fn activates_parent_nulls(&self, subchart: &[Key]) -> bool {
        let mut activates = false;
        if let Some(written) = self.merged.root.defaults.get(subchart)
            && self.dialect.drops_null_defaults()
        {
            written.walk(&mut |inner: &KeyPath, tree: &Tree| {
                let path = || [subchart, inner].concat();
                activates |=
                    tree.is_null() && self.merged.defaults.get(&path()).is_some() && self.evidence.is_read(&path());
            });
        }
        activates
    }
}
