//! From a chart and its values to a trace: Helm's merge, Go templates, and the evaluator.
//!
//! This is a part of `helm values-why`. Its API is internal, and may change in any release.

pub mod chart;
pub mod merge;
pub mod release;
pub mod sprig;
pub mod template;
pub mod trace;
