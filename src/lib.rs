//! Explains which Helm values changed the manifests, and why the others did not.

pub mod chart;
pub mod dialect;
pub mod edit;
pub mod error;
pub mod input;
pub mod limits;
pub mod merge;
pub mod path;
pub mod pattern;
pub mod release;
pub mod source;
pub mod sources;
pub mod sprig;
pub mod template;
pub mod trace;
pub mod verdict;
pub mod version;
pub mod yaml;
