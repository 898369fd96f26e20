//! The changes that a run made itself, by rewriting values files.

use std::sync::Arc;

use values_why_analysis::Analysis;
use values_why_analysis::process_output::ProcessOutput;
use values_why_base::dialect::Dialect;
use values_why_engine::merge::merge;
use values_why_engine::trace::TraceOptions;

use crate::findings::{Changes, Report, Snapshot};
use crate::pipeline::Setup;

impl Snapshot {
    /// `None` for a release that has no objects.
    pub fn of(analysis: &Analysis) -> Option<Self> {
        super::has_objects(analysis).then(|| Self {
            release: analysis.release.clone(),
            chart: Arc::clone(&analysis.merged.root.chart),
            checks_defaults: super::factors::has_own_values(analysis),
            shows_defaults: analysis.shows_defaults,
            manifests: analysis.manifests().map(<[u8]>::to_vec),
            secrets: analysis.secrets.clone(),
        })
    }

    /// Traces it again.
    fn analyse(&self, dialect: &Dialect) -> Option<Analysis> {
        let merged = merge(&self.release, &self.chart, dialect, self.checks_defaults).ok()?;
        let mut analysis = Analysis::of(self.release.clone(), merged, dialect, TraceOptions::default());
        analysis.secrets.inherit(&self.secrets);
        analysis.shows_defaults = self.shows_defaults;
        Some(match self.manifests.clone() {
            Some(stdout) => analysis.with_render(ProcessOutput { succeeded: true, stdout, stderr: String::new() }),
            None => analysis,
        })
    }
}

/// Gives each release of `after` its changes since `before`, which has a snapshot for each in the same order.
pub fn add_since(before: &[Option<Snapshot>], after: &mut Report, setup: Setup<'_>) {
    for (old, checked) in before.iter().zip(&mut after.releases) {
        let Some((old, new)) = old.as_ref().zip(checked.snapshot.as_ref()) else { continue };
        if old.manifests.is_some() && old.manifests == new.manifests {
            checked.changes = Some(Changes::default());
        } else if let (Some(old), Some(new)) = (old.analyse(setup.dialect()), new.analyse(setup.dialect())) {
            checked.changes = super::between(&old, &new, setup);
        }
    }
}
