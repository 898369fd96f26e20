//! What is kept of a release to tell whether an edit of its files does harm.

use serde_json::Value as Json;

use values_why_analysis::Analysis;
use values_why_base::system::FileId;
use values_why_base::version;
use values_why_engine::release::Location;

use crate::confirm::Noise;
use crate::findings::{Inexact, RenderBaseline};
use crate::settings::Policy;
use crate::tasks::fix::prune;

impl RenderBaseline {
    pub fn of(analysis: &Analysis, policy: &Policy) -> Self {
        let manifests = analysis.manifests().map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        let mut values = analysis.merged.all_on.to_json();
        drop_nulls(&mut values);
        Self {
            release: analysis.release.clone(),
            inexact: inexact(analysis),
            works: analysis.render.as_ref().map_or(analysis.trace.failure().is_none(), |render| render.succeeded),
            repeats: prune::repeats(analysis, policy),
            values,
            noise: manifests
                .as_ref()
                .map(|manifests| Noise::from_trace(&analysis.trace, manifests))
                .unwrap_or_default(),
            manifests,
        }
    }

    /// Whether `after` has the same values, and Helm printed the same for it apart from random output.
    pub fn is_same(&self, after: &Self) -> bool {
        let are_alike = match (&self.manifests, &after.manifests) {
            (Some(old), Some(new)) => old == new || self.noise.are_alike(old, new),
            (old, new) => old == new,
        };
        are_alike && self.values == after.values
    }

    /// Records as random whatever differs in `again`, a second render of the same files.
    pub fn learn_random_output(&mut self, again: &Self) {
        if let (Some(first), Some(second)) = (&self.manifests, &again.manifests) {
            self.noise.learn(first, second);
        }
    }
}

fn inexact(analysis: &Analysis) -> Option<Inexact> {
    if has_other_chart(analysis) {
        Some(Inexact::OtherChart)
    } else if analysis.merged.unknown_layer.is_some() {
        Some(Inexact::UnknownValues)
    } else {
        None
    }
}

/// Whether the chart that `--chart` supplies is known not to be the one that the release names.
fn has_other_chart(analysis: &Analysis) -> bool {
    let Some(named) = &analysis.release.origin else { return false };
    match (&named.location, &analysis.release.chart.location) {
        (Location::Local(named), Location::Local(supplied)) => FileId::of(named) != FileId::of(supplied),
        (Location::Git { source, .. }, _) if source.revision.is_some() => true,
        _ => {
            let supplied = &analysis.merged.root.chart.version;
            named.version.as_ref().is_some_and(|range| version::fits(supplied, range) != Some(true))
        }
    }
}

fn drop_nulls(values: &mut Json) {
    if let Json::Object(entries) = values {
        entries.retain(|_, value| !value.is_null());
        entries.values_mut().for_each(drop_nulls);
    }
}
