//! What a flag asks for beside the verdicts.

mod prune;
pub(crate) mod rewrite;
pub(crate) mod undocumented;
pub(crate) mod why;
