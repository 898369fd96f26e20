//! Builds up the values and flags that are laid over a release.

use serde_json::Value as Json;

use values_why_analysis::verdict::EXAMPLE;
use values_why_analysis::what_if::WhatIf;
use values_why_base::path::{Key, KeyPath};

use crate::findings::Overlay;

impl Overlay {
    /// An earlier change stands. A list of the user's or the chart's is left alone, since YAML could only replace it whole.
    pub(super) fn set(&mut self, path: &KeyPath, value: Json) {
        if let Some((outer, own)) = self.values.iter_mut().find(|(outer, _)| path.starts_with(outer)) {
            put(own, &path[outer.len()..], value);
        } else if path.iter().all(|key| key.name().is_some()) && !self.values.iter().any(|(it, _)| it.starts_with(path))
        {
            self.values.push((path.clone(), value));
        }
    }

    pub(super) fn with_flags(mut self, mut flags: Vec<String>) -> Self {
        flags.retain(|flag| !self.flags.contains(flag));
        self.flags.extend(flags);
        self
    }

    pub(super) fn without(&self, path: &KeyPath) -> Self {
        Self { values: self.values.iter().filter(|(own, _)| own != path).cloned().collect(), ..self.clone() }
    }

    /// Whether a value in it only stands in for one of the user's.
    pub(super) fn is_made_up(&self) -> bool {
        self.probed.is_some() || self.values.iter().any(|(_, value)| is_example(value))
    }

    pub(super) fn applied_to<'a>(&self, variant: WhatIf<'a>) -> WhatIf<'a> {
        self.values.iter().fold(variant, |variant, (path, value)| variant.set(path, value)).with_flags(&self.flags)
    }
}

/// Whether a value is made up.
pub fn is_example(value: &Json) -> bool {
    value.to_string().contains(&format!("\"{EXAMPLE}\""))
}

/// Adds a member that is not there yet.
fn put(json: &mut Json, path: &[Key], value: Json) {
    match (json, path) {
        (Json::Object(map), [Key::Name(name)]) => drop(map.entry(&**name).or_insert(value)),
        (Json::Object(map), [Key::Name(name), rest @ ..]) => {
            put(map.entry(&**name).or_insert_with(|| Json::Object(Default::default())), rest, value);
        }
        (Json::Array(items), [Key::Index(index), rest @ ..]) if *index < items.len() => {
            put(&mut items[*index], rest, value)
        }
        _ => {}
    }
}
