//! What a run that edits files keeps of each release, to compare it with what comes after.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use values_why_analysis::secrets::Secrets;
use values_why_engine::chart::Chart;
use values_why_engine::merge::LeafId;
use values_why_engine::release::Release;

use crate::confirm::Noise;

/// How a release stands, as plain data.
pub struct RenderBaseline {
    pub release: Release,
    /// Why the check does not prove what an edit would do to the release that is deployed.
    pub inexact: Option<Inexact>,
    /// Whether Helm renders it or, where Helm was not run, the trace says that it would.
    pub works: bool,
    /// The leaves that `--prune` may delete.
    pub repeats: FxHashSet<LeafId>,
    /// What templates get with every subchart on. Helm's versions differ on nulls, so those are left out.
    pub values: Json,
    pub manifests: Option<String>,
    pub noise: Noise,
}

/// How a check differs from what is deployed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inexact {
    /// `--chart` supplies another chart or version than the release names.
    OtherChart,
    /// Some of its values cannot be known, so Helm did not render what is deployed.
    UnknownValues,
}

/// A release as it was read and rendered, which no later edit of its files alters.
pub struct Snapshot {
    pub release: Release,
    pub chart: Arc<Chart>,
    pub checks_defaults: bool,
    pub shows_defaults: bool,
    pub manifests: Option<Vec<u8>>,
    pub secrets: Secrets,
}
