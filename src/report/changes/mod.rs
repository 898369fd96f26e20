//! The changes of a release as a reader wants them, for every format that shows them.

mod groups;
mod lines;

use values_why_base::path::KeyPath;
use values_why_base::plural::{count, listed_up_to};
use values_why_base::source::Place;
use values_why_driver::findings::{Change, ChangeKind, Changes, FoldedChange, Hazard, grouped};

pub(super) use self::groups::{Group, groups};
pub(super) use self::lines::Line;

/// Objects or keys that are named in one phrase.
const MOST_NAMED: usize = 3;

/// The harm that some changes would do on a live cluster, in one sentence.
pub(super) struct Warning<'c> {
    pub message: String,
    /// The edit behind it.
    pub place: Option<&'c Place>,
}

/// Such as `a, b and 2 more`.
pub(super) fn briefly_listed(names: &[String]) -> String {
    listed_up_to(MOST_NAMED - 1, names)
}

/// As [`grouped`], with each group's key.
pub(super) fn gathered<T, K: Eq + std::hash::Hash + Clone>(
    items: impl IntoIterator<Item = (K, T)>,
) -> Vec<(K, Vec<T>)> {
    let with_key = |group: Vec<(K, T)>| (group[0].0.clone(), group.into_iter().map(|(_, item)| item).collect());
    grouped(items.into_iter().map(|(key, item)| (key.clone(), (key, item)))).into_iter().map(with_key).collect()
}

fn place_of<'c>(changes: &'c Changes, by: &[KeyPath]) -> Option<&'c Place> {
    changes.edits.iter().filter(|edit| by.contains(&edit.path)).find_map(|edit| edit.place.as_ref())
}

pub(super) fn warnings(changes: &Changes) -> Vec<Warning<'_>> {
    let key = |change: &Change| {
        let hazard = change.hazard?;
        let field = match &change.field {
            Some(field) if hazard == Hazard::Immutable => field.prefix(2),
            _ => KeyPath::default(),
        };
        Some((hazard, field, change.by.clone()))
    };
    let warning = |((hazard, field, by), members): ((Hazard, KeyPath, Vec<KeyPath>), Vec<&Change>)| {
        // Objects that hold data are named first, since losing them does the most harm.
        let mut members = members;
        members.sort_by_key(|change| {
            !matches!(&*change.kind, "PersistentVolumeClaim" | "Namespace" | "CustomResourceDefinition")
        });
        let mut objects: Vec<String> = members.iter().map(|change| change.object()).collect();
        objects.dedup();
        let objects = briefly_listed(&objects);
        let message = match hazard {
            Hazard::Deleted => format!("an upgrade deletes {objects}"),
            Hazard::Pruned => format!("an upgrade deletes {objects} when it prunes"),
            Hazard::Immutable => format!("{field} of {objects} cannot be changed in place, so an upgrade fails"),
            Hazard::Shrunk => format!("{objects} cannot be made smaller, so an upgrade fails"),
            Hazard::Unowned => format!("the release does not own the existing {objects}, so an upgrade fails"),
        };
        Warning { message, place: place_of(changes, &by) }
    };
    gathered(changes.list.iter().filter_map(|change| Some((key(change)?, change)))).into_iter().map(warning).collect()
}

/// Such as `2 objects changed, 1 added`.
pub(super) fn summary<'c>(all: impl IntoIterator<Item = &'c Changes>) -> String {
    let mut counts =
        [(ChangeKind::Changed, "changed", 0), (ChangeKind::Added, "added", 0), (ChangeKind::Removed, "removed", 0)];
    let mut has_folded = false;
    for changes in all {
        has_folded |= changes.list.iter().any(|change| change.folded.is_some());
        let plain = changes.list.iter().filter(|change| change.folded != Some(FoldedChange::Version));
        for (_, members) in gathered(plain.map(|change| (change.object(), change))) {
            let change_kind = if members[0].field.is_some() { ChangeKind::Changed } else { members[0].change_kind };
            for (.., number) in counts.iter_mut().filter(|(own, ..)| *own == change_kind) {
                *number += 1;
            }
        }
    }
    match counted("object", &counts.map(|(_, word, number)| (number, word))) {
        none if none.is_empty() && has_folded => "only version labels change".to_owned(),
        none if none.is_empty() => "the manifests stay the same".to_owned(),
        counts => counts,
    }
}

/// Such as `2 objects changed, 1 added`, without the counts that are zero.
pub(super) fn counted(noun: &str, counts: &[(usize, &str)]) -> String {
    let spell = |(position, (number, word)): (usize, &(usize, &str))| match position {
        0 => format!("{} {word}", count(*number, noun)),
        _ => format!("{number} {word}"),
    };
    counts.iter().filter(|(number, _)| *number > 0).enumerate().map(spell).collect::<Vec<_>>().join(", ")
}
