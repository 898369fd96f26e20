//! The keys that a `values.schema.json` requires, which count even where no template reads them.

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use crate::merge::{Merged, Part};
use crate::path::{Key, KeyPath};
use crate::release::Release;

/// Each chart's schema, by where its values are.
pub struct Schemas(FxHashMap<KeyPath, Json>);

impl Schemas {
    pub fn new(merged: &Merged, release: &Release) -> Self {
        let parts = merged
            .root
            .all()
            .into_iter()
            .filter(|part| !part.gate.off && !release.has_switch("--skip-schema-validation"));
        let read = |part: &Part| {
            let source = part.chart.text("values.schema.json").ok()??;
            Some((part.prefix.clone(), serde_json::from_str(&source.text).ok()?))
        };
        Self(parts.filter_map(read).collect())
    }

    /// Follows `properties`, `items` and references within the file. The referee finds what other rules require.
    pub fn require(&self, path: &[Key]) -> bool {
        let Some((Key::Name(name), parent)) = path.split_last().filter(|_| !self.0.is_empty()) else { return false };
        (0..=parent.len()).any(|length| {
            let Some(root) = self.0.get(&KeyPath(parent[..length].to_vec())) else { return false };
            let resolved = |schema| resolve(root, schema);
            let step = |schema, key: &Key| {
                resolved(schema)
                    .get(key.name().map_or("items", |_| "properties"))
                    .and_then(|inner| key.name().map_or(Some(inner), |name| inner.get(name)))
            };
            let required =
                parent[length..].iter().try_fold(root, step).and_then(|schema| resolved(schema)["required"].as_array());
            required.is_some_and(|names| names.iter().any(|required| required == &**name))
        })
    }
}

fn resolve<'j>(root: &'j Json, schema: &'j Json) -> &'j Json {
    schema["$ref"].as_str().and_then(|target| root.pointer(target.strip_prefix('#')?)).unwrap_or(schema)
}
