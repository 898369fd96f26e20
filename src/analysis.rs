//! What goes into the check of one release, and what comes out of it.

pub use crate::compat::analyse;
use crate::confirm::Tally;
use crate::dialect::Dialect;
use crate::helm::{Fetcher, Finished, Helm};
use crate::merge::Merged;
use crate::path::KeyPath;
use crate::release::Release;
use crate::trace::Trace;
use crate::verdict::{Entry, Judge, Secrets};

/// What is the same for every release of a run.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    /// With none, nothing is rendered.
    pub helm: Option<&'a Helm>,
    pub fetcher: &'a Fetcher,
    pub dialect: &'a Dialect,
    pub confirms: bool,
    /// Whether to show the findings in the chart's own `values.yaml`. By default, that depends on the chart.
    pub defaults: Option<bool>,
    /// The key whose readings are recorded.
    pub watched: Option<&'a KeyPath>,
}

/// A release, with the arguments that carried its values if the user typed them.
#[derive(Clone, Debug)]
pub struct Job {
    pub release: Release,
    pub given: Option<Vec<String>>,
}

pub struct Analysis {
    pub release: Release,
    pub merged: Merged,
    pub trace: Trace,
    pub entries: Vec<Entry>,
    pub secrets: Secrets,
    pub render: Option<Finished>,
    pub tally: Tally,
    /// Whether findings in the chart's own `values.yaml` are shown in full, and count.
    pub shows_defaults: bool,
}

impl Analysis {
    pub fn judge<'a>(&'a self, dialect: &'a Dialect) -> Judge<'a> {
        Judge::new(&self.merged, &self.trace, &self.release, dialect, self.secrets.clone())
    }

    pub fn manifests(&self) -> Option<&[u8]> {
        self.render.as_ref().filter(|render| render.succeeded).map(|render| render.stdout.as_slice())
    }

    /// Whether Helm was given less than the release really has.
    pub fn lacks_values(&self) -> bool {
        self.merged.unknown_layer.is_some()
            || self.merged.leaves.iter().any(|leaf| leaf.is_unknown() && leaf.loss.is_none())
    }
}
