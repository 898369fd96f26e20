//! `--set list[0].x` starts a new list, so the other fields of a default list are gone.

use super::{Case, Mismatch};
use crate::path::KeyPath;
use crate::verdict::Entry;

pub(super) const RULE: Mismatch = Mismatch { id: "list-cut-by-index", check };

fn check(case: &Case<'_>) -> Option<Entry> {
    let patch = case.leaf.patch.as_ref().filter(|patch| patch.base.is_none())?;
    let (default, list) = (case.default.as_ref()?, case.judge.merged.values.get(&case.leaf.path)?);
    let mut lost: Vec<KeyPath> = Vec::new();
    default.walk(&mut |path, tree| {
        let is_gone = list.get(path).is_none_or(|kept| kept.is_null()) && !tree.is_null();
        let counts = path.len() <= 2
            && list.get(&path[..path.len().min(1)]).is_some()
            && case.judge.evidence.is_read(&case.leaf.path.join(path));
        if is_gone && counts && lost.last().is_none_or(|last| !path.starts_with(last)) {
            lost.push(path.clone());
        }
    });
    let listed = lost.iter().take(4).map(ToString::to_string).collect::<Vec<_>>().join(", ");
    let message = format!("setting {} starts a new list, so the default list's {listed} is gone", patch.path);
    (!lost.is_empty())
        .then(|| case.entry(message, "set every field of the item, or put the whole list in a values file"))
}
