//! What a flag asks for beside the verdicts.

pub(crate) mod changes;
pub(crate) mod failure;
pub(crate) mod line_map;
mod prune;
pub(crate) mod rewrite;
pub(crate) mod undocumented;
pub(crate) mod why;
