//! Says why a value that a template would read does not count.

use std::cmp::Reverse;

use super::{Entry, Judge, Mistake, Suggestion, Verdict};
use crate::merge::{Leaf, LeafId};
use crate::path::{Key, KeyPath};
use crate::trace::{Cause, Dormant, Guard, GuardId, Taint, Uses};

/// Each thing that only a cluster knows, and the flag that supplies it.
const CLUSTER_INPUTS: [(Taint, &str, &str); 4] = [
    (Taint::APIS, "the cluster's APIs", "--api-versions GROUP/VERSION"),
    (Taint::KUBE_VERSION, "the cluster's version", "--kube-version VERSION"),
    (Taint::LOOKUP, "what `lookup` finds in the cluster", "--dry-run=server"),
    (Taint::UPGRADE, "whether this is an upgrade", "--is-upgrade"),
];

/// Dormant uses whose cause is worked out, to choose the best.
const MOST_WEIGHED: usize = 24;

impl Judge<'_> {
    /// The entry of a leaf that some template reads. The flag says that only a computed key might reach it.
    pub(super) fn inactive(&self, id: LeafId, leaf: &Leaf, landings: &[KeyPath]) -> Option<(Entry, bool)> {
        let ledger = &self.trace.ledger;
        let uses: Vec<Dormant> = landings.iter().flat_map(|path| self.evidence.dormant(path)).collect();
        let Some(rank) = uses.iter().map(|dormant| ledger.rank(dormant.guard)).min() else {
            let site = landings.iter().find_map(|path| self.evidence.asked_at(path))?;
            let entry = Entry::new(id, leaf, Verdict::Inactive, "a template reads it, but does nothing with it");
            return Some((entry.see("read here", Some(self.trace.place(site))), false));
        };
        let mut nearest = uses.iter().filter(|dormant| ledger.rank(dormant.guard) == rank);
        if rank == 0 {
            let taint = nearest
                .clone()
                .flat_map(|dormant| ledger.chain(dormant.guard))
                .fold(Taint::NONE, |all, guard| all | guard.taint);
            return Some((self.open_question(id, leaf, nearest.next()?, taint), false));
        }
        let weighed = nearest
            .take(if leaf.is_default { 1 } else { MOST_WEIGHED })
            .map(|dormant| (dormant, self.blocker(dormant.guard, &leaf.path)));
        let closeness = |because: &Option<KeyPath>| Reverse(because.as_ref().map(|path| path.shared_start(&leaf.path)));
        let (dormant, (guard, because)) = weighed.min_by_key(|(dormant, (guard, because))| {
            (closeness(because), !dormant.uses.any(Uses::DEEP), guard.site.end - guard.site.start)
        })?;
        let mut entry = Entry::new(id, leaf, Verdict::Inactive, self.explain_guard(guard, because.as_ref()));
        entry = entry.see("decided here", Some(self.trace.place(guard.site)));
        entry = entry
            .see("would be used here", Some(self.trace.place(dormant.site)).filter(|_| dormant.site != guard.site));
        let setter = because.as_ref().and_then(|path| self.merged.values.get(path));
        entry = entry.see("set here", setter.filter(|tree| tree.table().is_none()).map(|tree| tree.place));
        let is_own_switch = |switch: &&KeyPath| {
            let is_beside = leaf.path.len() > 1
                && switch.parent() == leaf.path.prefix(leaf.path.len() - 2)
                && switch.last() == leaf.path.last();
            is_beside
                && !leaf.is_default
                && !self.evidence.is_named(&leaf.path)
                && self.merged.supplied.get(switch).is_none()
        };
        let switch =
            because.as_ref().filter(is_own_switch).map(|switch| Suggestion::new(switch.clone(), Mistake::ExtraParent));
        entry.suggestion = switch.or_else(|| self.misplaced_in_free_form(leaf)).or_else(|| self.near_miss(leaf));
        entry.because = because;
        let is_in_wildcard = self.evidence.paths.find(&leaf.path).is_none_or(|id| !self.evidence.is_node_read(id))
            && leaf.list.is_none();
        Some((
            entry,
            (guard.cause == Cause::Computed || is_in_wildcard)
                && !landings.iter().any(|path| self.evidence.is_named(path)),
        ))
    }

    /// For a key that only a free-form map takes in, one of the chart's own that is nearly the same.
    fn near_miss(&self, leaf: &Leaf) -> Option<Suggestion> {
        if leaf.is_default
            || leaf.list.is_some()
            || self.evidence.is_named(&leaf.path)
            || self.merged.defaults.get(&leaf.path).is_some()
        {
            return None;
        }
        let best = self.suggest(&leaf.path, Some(leaf)).into_iter().next()?;
        let is_slip = best.mistake <= Mistake::Typo || !self.evidence.is_named(&leaf.path[..1]);
        let is_free = best.mistake <= Mistake::Case || self.merged.supplied.get(&best.path).is_none();
        (is_slip && is_free && best.is_close() && self.evidence.is_named(&best.path))
            .then(|| Suggestion::new(best.path, best.mistake))
    }

    /// The entry of a value that no other value keeps out.
    fn open_question(&self, id: LeafId, leaf: &Leaf, dormant: &Dormant, taint: Taint) -> Entry {
        let decided_at = self.trace.ledger.chain(dormant.guard).first().map(|guard| self.trace.place(guard.site));
        let input = CLUSTER_INPUTS.iter().find(|(input, ..)| taint.any(*input));
        let entry = match input {
            _ if taint.any(Taint::UNKNOWN) => {
                Entry::new(id, leaf, Verdict::Unknown, "whether it counts depends on a value that cannot be known")
            }
            Some((input, what, flag)) if !self.release.asks_cluster() || *input == Taint::UPGRADE => {
                let entry = Entry::new(
                    id,
                    leaf,
                    Verdict::Inactive,
                    format!("it depends on {what}, so it may count in a real install"),
                );
                Entry { conditional: true, ..entry.help(format!("keep it; to see what it does, add {flag}")) }
            }
            Some((_, what, _)) => {
                Entry::new(id, leaf, Verdict::Unknown, format!("it depends on {what}, which only Helm has seen"))
            }
            None => Entry::new(id, leaf, Verdict::Unknown, "whether it counts depends on something random"),
        };
        entry.see("decided here", decided_at).see("would be used here", Some(self.trace.place(dormant.site)))
    }

    /// Of a chain of guards, the one to blame, and the value behind it that is nearest to `path`.
    pub fn blocker(&self, innermost: GuardId, path: &[Key]) -> (&Guard, Option<KeyPath>) {
        let ledger = &self.trace.ledger;
        let chain = ledger.chain(innermost);
        let firm = || chain.iter().copied().filter(|guard| guard.taint == Taint::NONE);
        let explained = firm().find_map(|guard| Some((guard, Some(self.decider(guard, path)?))));
        explained.unwrap_or_else(|| (firm().next().unwrap_or(ledger.guard(innermost)), None))
    }

    pub fn decider(&self, guard: &Guard, path: &[Key]) -> Option<KeyPath> {
        let paths = self.trace.paths();
        let deciders = self.trace.ledger.deciders(guard.why).into_iter();
        let real = deciders.filter(|(id, ..)| paths.upward(*id).all(|id| paths[id].key.is_some()));
        let spelled = real.map(|(id, uses, depth)| (self.outermost_global(paths.spell(id)), uses, depth));
        let weight = |(other, uses, depth): &(KeyPath, Uses, usize)| {
            (
                *depth > 0,
                !uses.any(Uses::TRUTH | Uses::CONTENT),
                path.starts_with(other),
                Reverse(other.shared_start(path)),
            )
        };
        spelled.filter(|(other, ..)| **other != *path && !other.is_empty()).min_by_key(weight).map(|(other, ..)| other)
    }

    /// `global.x` for a subchart's copy of it.
    fn outermost_global(&self, path: KeyPath) -> KeyPath {
        let inherited = path.iter().position(|key| key.name() == Some("global")).map(|at| KeyPath(path[at..].to_vec()));
        inherited.filter(|outer| self.merged.values.get(outer).is_some()).unwrap_or(path)
    }

    pub fn explain_guard(&self, guard: &Guard, because: Option<&KeyPath>) -> String {
        let state = because.map(|path| {
            let set = self.merged.values.get(path).filter(|tree| tree.table().is_none() || tree.width() == 0);
            let origin = set.map(|tree| match self.merged.supplier(&tree) {
                Some(leaf) => format!(" ({})", leaf.place().brief()),
                None => " (the chart's default)".to_owned(),
            });
            format!("{path} is {}{}", self.describe_value(path), origin.unwrap_or_default())
        });
        match (guard.cause, state) {
            (Cause::SubchartOff, Some(state)) => format!("the subchart is off, because {state}"),
            (Cause::Rival, Some(state)) => format!("another value takes its place, because {state}"),
            (Cause::Overwritten, Some(state)) => format!("the chart overwrites it, because {state}"),
            (Cause::Overwritten, None) => "the chart overwrites it".into(),
            (Cause::Computed, Some(state)) => format!("the chart picks another key, because {state}"),
            (Cause::Rival, None) => "the chart puts another value in its place".into(),
            (_, Some(state)) => format!("because {state}"),
            (_, None) => "the code that reads it does not run".into(),
        }
    }
}
