//! What a run that edits files keeps of each release, to compare it with what comes after.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use values_why_analysis::secrets::Secrets;
use values_why_engine::chart::Chart;
use values_why_engine::merge::LeafId;
use values_why_engine::release::Release;

use crate::confirm::Noise;

/// What a release renders before an edit, so that a dry run can show whether the edit changes it.
pub struct RenderBaseline {
    pub release: Release,
    /// Set where the checked release differs from the deployed one, so that a dry run proves nothing about the latter.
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
