//! What a whole run may show: who will read it, and what any of its releases has found to be secret.

use std::sync::{Arc, Mutex};

use values_why_base::source::Place;
use values_why_base::sync::lock;
use values_why_engine::merge::Merged;
use values_why_engine::trace::Trace;

use super::chart_files::WithheldFiles;
use super::known::KnownSecrets;
use super::{Redaction, Secrets};

/// The text that all readers of a report have seen before.
pub trait Published: Send + Sync {
    /// Whether they have seen a value, which is written or computed at `place`.
    fn has_value(&self, place: &Place, text: &str) -> bool;

    /// Whether their repository has the chart in which a default is written.
    fn has_chart_of(&self, default: &Place) -> bool;
}

#[derive(Default)]
pub struct Disclosure {
    /// Whether a finding may show all that is not secret.
    shows_values: bool,
    /// Whether any part of the report shows values that are not on the allow-list.
    prints_values: bool,
    /// For a report that others will read. Beyond the allow-list, it shows only this.
    published: Option<Arc<dyn Published>>,
    /// The secrets of the releases as they were last checked.
    known: Mutex<Arc<KnownSecrets>>,
    /// Each release that has been checked since, on either side of a change.
    checked: Mutex<Vec<Secrets>>,
}

impl Disclosure {
    /// `redaction` applies to findings. `prints_values` says that a task or the format shows values too.
    pub fn new(redaction: Redaction, prints_values: bool, published: Option<Arc<dyn Published>>) -> Self {
        let shows_values = redaction == Redaction::Values;
        Self { shows_values, prints_values: prints_values || shows_values, published, ..Self::default() }
    }

    pub fn prints_values(&self) -> bool {
        self.prints_values
    }

    /// One release's secrets, with those of the other releases and the limits of the report's readers.
    pub fn apply(&self, mut secrets: Secrets, merged: &Merged, trace: &Trace) -> Secrets {
        secrets.shows_values = self.shows_values;
        secrets.published.clone_from(&self.published);
        let known = Arc::clone(&lock(&self.known));
        secrets.mask_known(&known);
        if self.prints_values {
            secrets.files = WithheldFiles::of(merged, trace, self.published.as_deref());
        }
        secrets
    }

    /// Records the secrets of a release that has its verdicts, so that the other releases can hide them too.
    pub fn record(&self, secrets: &Secrets, merged: &Merged, trace: &Trace) {
        let mut secrets = secrets.clone();
        if self.prints_values {
            secrets.find_handed_on(merged, trace);
        }
        lock(&self.checked).push(secrets);
    }

    /// Checks the releases, and does so once more if one of them would show what another hides.
    ///
    /// A second pass is needed because releases are checked in parallel, so none can wait for the others' secrets.
    pub fn check_with_shared_secrets<T>(&self, check: impl Fn() -> T) -> (T, Arc<KnownSecrets>) {
        let first = check();
        let checked = std::mem::take(&mut *lock(&self.checked));
        let known = Arc::new(KnownSecrets::of_run(&checked));
        let would_leak = |secrets: &Secrets| {
            let is_quoted = |id: usize| !secrets.scalars[id].is_default && secrets.may_quote(id);
            secrets.leaves_with(&known).into_iter().any(|id| self.prints_values || is_quoted(id))
        };
        if !checked.iter().any(would_leak) {
            return (first, known);
        }
        drop((first, checked));
        *lock(&self.known) = Arc::clone(&known);
        let second = check();
        lock(&self.checked).clear();
        (second, known)
    }
}
