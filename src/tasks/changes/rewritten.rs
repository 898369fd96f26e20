//! The changes that a run made itself, by rewriting values files.

use std::sync::Arc;

use crate::analysis::{Analysis, Setup};
use crate::check::check;
use crate::examine::Subject;
use crate::helm::Finished;
use crate::merge::merge;
use crate::outcome::{Changes, Run, Snapshot};
use crate::rendered::Rendered;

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

    /// Traces it again, and lends the result to `work`.
    fn with_subject<T>(&self, setup: Setup<'_>, work: impl FnOnce(Subject<'_>) -> Option<T>) -> Option<T> {
        let merged = merge(&self.release, &self.chart, setup.dialect, self.checks_defaults).ok()?;
        let mut check = check(self.release.clone(), merged, setup.dialect, None);
        check.analysis.secrets.inherit(&self.secrets);
        let mut rendered = Rendered::from_trace(&check.analysis.trace);
        if let Some(manifests) = &self.manifests {
            rendered = rendered.following_helm(&check.analysis.trace, &String::from_utf8_lossy(manifests));
            check.analysis.render = Some(Finished { succeeded: true, stdout: Vec::new(), stderr: String::new() });
        }
        check.analysis.shows_defaults = self.shows_defaults;
        work(Subject { analysis: &check.analysis, details: &check.details, rendered: &rendered })
    }
}

/// Gives each release of `after` its changes since `before`, which has a snapshot for each in the same order.
pub(crate) fn add_since(before: &[Option<Snapshot>], after: &mut Run, setup: Setup<'_>) {
    for (old, checked) in before.iter().zip(&mut after.releases) {
        let Some((old, new)) = old.as_ref().zip(checked.snapshot.as_ref()) else { continue };
        checked.changes = match old.manifests.is_some() && old.manifests == new.manifests {
            true => Some(Changes::default()),
            false => old.with_subject(setup, |old| new.with_subject(setup, |new| super::between(old, new, setup))),
        };
    }
}
