//! `helm template` for one release. It starts before the trace does, and runs beside it.

use std::path::PathBuf;

use values_why_base::error::Result;
use values_why_base::{unsaved, yaml};
use values_why_engine::merge::Merged;
use values_why_engine::release::Release;

use crate::cleanup::Scratch;
use crate::helm::{Helm, Invocation, hand_over};
use crate::process::Running;

pub struct Renderer {
    pub helm: Helm,
    pub invocation: Invocation,
    /// The arguments that carry the user's values.
    pub given: Vec<String>,
    /// The private files that the invocation and the arguments name. They go when the release is done.
    _scratch: Vec<Scratch>,
}

impl Renderer {
    /// For a release whose values the user typed as Helm's own arguments.
    pub fn typed(helm: &Helm, release: &Release, chart: PathBuf, given: Vec<String>) -> Self {
        Self { helm: helm.clone(), invocation: Invocation::new(release, chart), given, _scratch: Vec::new() }
    }

    /// For a release that another tool's files declare. Its merged values go through a private file.
    pub fn declared(helm: &Helm, release: &Release, chart: PathBuf, merged: &Merged) -> Result<Self> {
        let needs_copy = release.replaced_defaults.is_some() || unsaved::is_any_in(&chart);
        let copy = needs_copy.then(|| with_defaults(merged)).transpose()?;
        let chart = copy.as_ref().map_or(chart, |copy| copy.path().to_owned());
        let (given, file) = hand_over(&merged.supplied, &merged.leaves)?;
        Ok(Self { _scratch: copy.into_iter().chain([file]).collect(), ..Self::typed(helm, release, chart, given) })
    }

    /// The render whose output the user gets.
    pub fn start(&self) -> Result<Running> {
        self.invocation.start(&self.helm, &self.given)
    }

    /// Renders a variant's values, in full and without writing any file.
    pub fn start_variant(&self, merged: &Merged) -> Result<Running> {
        let invocation = self.invocation.without(&["--show-only", "--output-dir", "--release-name"]);
        invocation.start_with(&self.helm, &merged.supplied, &merged.leaves)
    }
}

/// A copy of the chart whose `values.yaml` holds the release's own defaults.
fn with_defaults(merged: &Merged) -> Result<Scratch> {
    let read = merged.root.chart.files.iter().map(|(name, file)| Ok((name.as_str(), file.read()?)));
    let mut files: Vec<(&str, Vec<u8>)> = read.collect::<Result<_>>()?;
    files.retain(|(name, _)| *name != ".helmignore");
    files.push(("values.yaml", (yaml::write::flow(&merged.root.defaults.to_json()) + "\n").into_bytes()));
    Scratch::folder(files.iter().map(|(name, bytes)| (*name, bytes.as_slice())))
}
