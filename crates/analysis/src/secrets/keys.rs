//! Values that a chart prints as the keys of its objects.

use rustc_hash::{FxHashMap, FxHashSet};

use values_why_engine::merge::LeafId;

use super::{Redaction, Secrets};

/// The values of a release that may not be shown, as far as they could be keys.
pub struct WithheldKeys<'a> {
    secrets: &'a Secrets,
    leaves_by_text: FxHashMap<&'a str, Vec<LeafId>>,
}

impl Secrets {
    pub fn withheld_keys(&self) -> WithheldKeys<'_> {
        let mut leaves_by_text: FxHashMap<&str, Vec<LeafId>> = FxHashMap::default();
        for (id, scalar) in self.scalars.iter().enumerate() {
            if !scalar.text.is_empty() && (self.has(id) || self.published.is_some()) {
                leaves_by_text.entry(&scalar.text).or_default().push(id);
            }
        }
        if !leaves_by_text.is_empty() {
            // A key of the values is shown anyway.
            let keys: FxHashSet<&str> = self.scalars.iter().filter_map(|scalar| scalar.path.last()?.name()).collect();
            leaves_by_text.retain(|text, _| !keys.contains(text));
        }
        WithheldKeys { secrets: self, leaves_by_text }
    }
}

impl WithheldKeys<'_> {
    /// The key, or what stands for it.
    pub fn shown<'k>(&self, key: &'k str) -> &'k str {
        let Some(leaves) = self.leaves_by_text.get(key) else { return key };
        // A chart may let its user name the keys of a `Secret`, and have `tls.key` as the default.
        if self.secrets.chart.has_term(key) || self.secrets.chart.has_own_term(key) {
            return key;
        }
        leaves.iter().find_map(|&id| self.secrets.instead_of(id, Redaction::Values)).unwrap_or(key)
    }
}
