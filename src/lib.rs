//! Explains which Helm values changed the manifests, and why the others did not.

pub mod dialect;
pub mod error;
pub mod input;
pub mod limits;
pub mod path;
pub mod release;
pub mod source;
pub mod sources;
pub mod yaml;
