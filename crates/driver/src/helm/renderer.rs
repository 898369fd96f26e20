//! `helm template` for one release. It starts before the trace does, and runs beside it.

use std::path::PathBuf;
use std::sync::Arc;

use values_why_base::error::Result;
use values_why_base::yaml;
use values_why_engine::merge::Merged;
use values_why_engine::release::Release;

use crate::charts::fetch::ChartPath;
use crate::helm::flags::Property;
use crate::helm::{Helm, Invocation, values_arguments};
use crate::process::Running;
use crate::resources::Scratch;

/// Helm's own arguments for the values that the user typed.
#[derive(Clone, Debug, Default)]
pub struct GivenValues {
    pub arguments: Vec<String>,
    /// The private files that the arguments name, in place of streams and unsaved text.
    pub files: Vec<Arc<Scratch>>,
}

pub struct Renderer {
    pub helm: Helm,
    pub invocation: Invocation,
    /// The arguments that carry the user's values.
    pub given: Vec<String>,
    /// The private files that the invocation and the arguments name. They are removed when this is dropped.
    _scratch: Vec<Arc<Scratch>>,
}

impl Renderer {
    /// For a release whose values the user typed as Helm's own arguments.
    pub fn typed(helm: &Helm, release: &Release, chart: PathBuf, given: GivenValues) -> Self {
        Self {
            helm: helm.clone(),
            invocation: Invocation::new(release, chart),
            given: given.arguments,
            _scratch: given.files,
        }
    }

    /// For a release that another tool's files declare. Its merged values go through a private file.
    pub fn declared(helm: &Helm, release: &Release, chart: ChartPath, merged: &Merged) -> Result<Self> {
        let needs_copy = release.replaced_defaults.is_some() || helm.resources.overlay.has_any_in(&chart.path);
        let chart = if needs_copy { ChartPath::from(with_defaults(helm, merged)?) } else { chart };
        let (arguments, file) = values_arguments(helm, &merged.supplied, &merged.leaves)?;
        let files = chart.copy.into_iter().chain([Arc::new(file)]).collect();
        Ok(Self::typed(helm, release, chart.path, GivenValues { arguments, files }))
    }

    /// The render whose output the user gets.
    pub fn start(&self) -> Result<Running> {
        self.invocation.start(&self.helm, &self.given)
    }

    /// Renders a variant's values, in full and without writing any file.
    pub fn start_variant(&self, merged: &Merged) -> Result<Running> {
        let invocation = self.invocation.without(Property::DivertsOutput);
        invocation.start_with(&self.helm, &merged.supplied, &merged.leaves)
    }
}

/// A copy of the chart whose `values.yaml` holds the release's own defaults.
fn with_defaults(helm: &Helm, merged: &Merged) -> Result<Scratch> {
    let read = merged.root.chart.files.iter().map(|(name, file)| Ok((name.as_str(), file.read()?)));
    let mut files: Vec<(&str, Vec<u8>)> = read.collect::<Result<_>>()?;
    files.retain(|(name, _)| *name != ".helmignore");
    files.push(("values.yaml", (yaml::write::flow(&merged.root.defaults.to_json()) + "\n").into_bytes()));
    helm.resources.scratch_folder(files.iter().map(|(name, bytes)| (*name, bytes.as_slice())))
}
