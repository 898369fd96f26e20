//! A value that a flag's parser or another tool changed on its way to Helm.

use super::{Case, Mismatch};
use crate::release::Mangled;
use crate::verdict::Entry;

pub(super) const RULE: Mismatch = Mismatch { id: "mangled-value", check };

fn check(case: &Case<'_>) -> Option<Entry> {
    let layer = case.judge.release.layers.get(case.leaf.layer).filter(|_| !case.leaf.is_default)?;
    let applies = |mangled: &&Mangled| {
        let is_stray = mangled.stray.as_ref().is_none_or(|stray| !case.judge.evidence.is_read(stray));
        let wants_text =
            || case.wanted_container().is_none() && case.default.as_ref().is_none_or(|tree| tree.scalar().is_some());
        mangled.path == case.leaf.path && is_stray && !(mangled.message == Mangled::ENCODED && wants_text())
    };
    layer.mangled.iter().find(applies).map(|mangled| case.entry(&mangled.message, &mangled.help))
}
