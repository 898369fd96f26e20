//! `{}` over a default map, whose keys all stay.

use super::{Case, Mismatch};
use crate::path::Key;
use crate::trace::Uses;
use crate::verdict::Entry;

pub(super) const RULE: Mismatch = Mismatch { id: "empty-map-clears-nothing", check };

fn check(case: &Case<'_>) -> Option<Entry> {
    let default =
        case.default.as_ref().filter(|_| case.leaf.value.is_map() && case.uses.any(Uses::WHOLE | Uses::MEMBERS))?;
    let kept = case.judge.merged.values.get(&case.leaf.path)?;
    let keys: Vec<String> = default
        .table()?
        .borrow()
        .keys()
        .filter(|key| kept.child(&Key::Name((*key).clone())).is_some())
        .map(ToString::to_string)
        .collect();
    let listed =
        keys.iter().take(4).cloned().collect::<Vec<_>>().join(", ") + if keys.len() > 4 { ", …" } else { "" };
    let message = format!("{{}} clears nothing: Helm merges it with the chart's defaults, so these stay: {listed}");
    (!keys.is_empty()).then(|| case.entry(message, "write null to remove the defaults"))
}
