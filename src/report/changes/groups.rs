//! The changes of a release by cause, with version labels and checksums folded into one sentence.

use std::collections::BTreeSet;

use values_why_base::path::KeyPath;
use values_why_base::plural::count;
use values_why_base::source::Place;
use values_why_driver::findings::{Change, Changes, FoldedChange};

use super::lines::{Line, lines};
use super::{MOST_NAMED, briefly_listed, gathered, place_of};

/// The changes that have one cause. Its texts are not yet escaped.
pub(crate) struct Group {
    /// The edited keys, the chart, or both.
    pub cause: String,
    /// Where the first edit is.
    pub place: Option<Place>,
    pub lines: Vec<Line>,
    /// A sentence for the changes that are not in `lines`.
    pub folded: Option<String>,
}

/// The edits first, in the order of the files, and the chart last.
pub(crate) fn groups<'c>(changes: &'c Changes) -> Vec<Group> {
    let (folded_changes, plain): (Vec<&Change>, Vec<&Change>) =
        changes.list.iter().partition(|change| change.folded.is_some());
    let together = gathered(plain.into_iter().map(|change| ((copied_from(change), change.by_chart), change)));
    let with_cause = |((_, by_chart), members): ((_, bool), Vec<&'c Change>)| {
        let by: BTreeSet<&KeyPath> = members.iter().flat_map(|change| &change.by).collect();
        ((by.into_iter().cloned().collect::<Vec<_>>(), by_chart), members)
    };
    let mut groups: Vec<_> = together.into_iter().map(with_cause).collect();
    for change in folded_changes {
        // A checksum of several edits has no group of its own: it stands under each.
        let own = (change.by.clone(), change.by_chart);
        let has_own = groups.iter().any(|(cause, _)| *cause == own);
        let belongs_to = |cause @ (by, by_chart): &(Vec<KeyPath>, bool)| {
            if has_own {
                *cause == own
            } else {
                by.iter().any(|path| change.by.contains(path)) || (by.is_empty() && *by_chart && change.by_chart)
            }
        };
        let positions: Vec<usize> = (0..groups.len()).filter(|&at| belongs_to(&groups[at].0)).collect();
        for &at in &positions {
            groups[at].1.push(change);
        }
        if positions.is_empty() {
            groups.push((own, vec![change]));
        }
    }
    groups.sort_by_key(|((by, _), _)| {
        (by.is_empty(), place_of(changes, by).map(|place| (&place.source.name, place.start())), by.len())
    });
    let group = |((by, by_chart), members): ((Vec<KeyPath>, bool), Vec<&Change>)| Group {
        cause: cause(changes, &by, by_chart),
        place: place_of(changes, &by).cloned(),
        lines: lines(&members),
        folded: folded(&members),
    };
    groups.into_iter().map(group).collect()
}

/// The keys by which a change is grouped: its causes, or the map that was copied into the manifest as a whole.
/// So `resources.limits.cpu` and `resources.limits.memory`, whose fields end in the same keys, form one group.
fn copied_from(change: &Change) -> Vec<KeyPath> {
    let ([path], Some(field)) = (&change.by[..], &change.field) else { return change.by.clone() };
    let up_to_item: KeyPath = field.iter().rev().skip_while(|key| key.name().is_none()).cloned().collect();
    let shared = path.iter().rev().zip(up_to_item.iter()).take_while(|(key, field)| key == field).count();
    vec![path.prefix((path.len() - shared).max(1))]
}

fn cause(changes: &Changes, by: &[KeyPath], by_chart: bool) -> String {
    let name = |path: &KeyPath| match place_of(changes, std::slice::from_ref(path)) {
        Some(_) => path.to_string(),
        None => format!("{path} (removed)"),
    };
    let shared = by.iter().map(|path| by[0].shared_start(path)).min().unwrap_or(0);
    let keys = if by.len() > MOST_NAMED && shared > 0 {
        format!("{} ({} values)", by[0].prefix(shared), by.len())
    } else {
        briefly_listed(&by.iter().map(name).collect::<Vec<_>>())
    };
    match (by.is_empty(), by_chart) {
        (true, true) => {
            changes.chart.as_ref().map_or("the chart".to_owned(), |versions| format!("the chart, {versions}"))
        }
        (true, false) => "the release".to_owned(),
        (false, true) => format!("the chart and {keys}"),
        (false, false) => keys,
    }
}

/// Such as `2 version labels and 1 checksum, restarting Deployment/web`.
fn folded(members: &[&Change]) -> Option<String> {
    let number = |kind| members.iter().filter(|change| change.folded == Some(kind)).count();
    let counts = [(number(FoldedChange::Version), "version label"), (number(FoldedChange::Checksum), "checksum")];
    let counts: Vec<String> = counts.iter().filter(|(n, _)| *n > 0).map(|(n, noun)| count(*n, noun)).collect();
    let in_pods = KeyPath::dotted("spec.template.metadata");
    let restarts = |change: &&&Change| {
        change.folded.is_some()
            && matches!(change.kind.as_str(), "Deployment" | "StatefulSet" | "DaemonSet")
            && change.field.as_ref().is_some_and(|field| field.starts_with(&in_pods))
    };
    let mut restarted: Vec<String> = members.iter().filter(restarts).map(|change| change.object()).collect();
    restarted.dedup();
    let effect =
        if restarted.is_empty() { String::new() } else { format!(", restarting {}", briefly_listed(&restarted)) };
    if counts.is_empty() { None } else { Some(format!("{}{effect}", counts.join(" and "))) }
}
