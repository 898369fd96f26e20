//! What a flag asks for beside the verdicts.

pub mod changes;
pub mod failure;
pub mod fix;
pub mod line_map;
pub mod review;
pub mod why;
