//! Finds the secret leaves: first by the leaves alone, and then with the other values and the trace.

use std::cell::Cell;
use std::sync::Arc;

use values_why_base::path::Key;
use values_why_engine::merge::{Leaf, Merged};
use values_why_engine::trace::Trace;

use super::chart_text::ChartText;
use super::known::KnownSecrets;
use super::lines::Marks;
use super::origin::{self, Destinations};
use super::{Scalar, Secrets, appearance, is_number, neighbour, text_of};

/// What the leaves alone show of their secrets. It needs no trace, and so can be worked out in parallel with one.
pub(crate) struct SecretHints {
    secrets: Secrets,
    /// For each leaf, whether it is secret by its source, key or text. `None` where that depends on its neighbours.
    are_secret: Vec<Option<bool>>,
}

impl SecretHints {
    pub(crate) fn of(leaves: &[Leaf]) -> Self {
        let mut secrets = Secrets::default();
        let mut marks = Marks::default();
        let mut scalars = Vec::new();
        for (id, leaf) in leaves.iter().enumerate() {
            marks.add(id, leaf);
            scalars.push(Scalar {
                path: leaf.path.clone(),
                text: text_of(&leaf.value.data),
                is_number: is_number(&leaf.value.data),
                is_default: leaf.is_default,
                list: leaf.list,
                place: leaf.value.place.clone(),
            });
            if let Some(list) = leaf.list {
                secrets.members.entry(list).or_default().push(id);
            }
        }
        let judge_alone = |(leaf, Scalar { text, .. }): (&Leaf, &Scalar)| {
            let needs_neighbours = Cell::new(false);
            let no_neighbour = |_: &[Key]| {
                needs_neighbours.set(true);
                None
            };
            let is_secret = !text.is_empty()
                && (origin::has_secret_source(leaf) || appearance::is_secret(&leaf.path, text, &no_neighbour));
            if needs_neighbours.get() { None } else { Some(is_secret) }
        };
        let are_secret = leaves.iter().zip(&scalars).map(judge_alone).collect();
        Self { secrets: Secrets { marks: marks.into(), scalars: scalars.into(), ..secrets }, are_secret }
    }

    /// Completes the search with the other values and the trace.
    pub(crate) fn with(self, merged: &Merged, trace: &Trace) -> Secrets {
        let destinations = Destinations::of(trace);
        let chart = Arc::new(ChartText::of(merged));
        let mut secrets = Secrets { destinations, chart, ..self.secrets };
        for (id, leaf) in merged.leaves.iter().enumerate() {
            let text = &secrets.scalars[id].text;
            let among_neighbours = || appearance::is_secret(&leaf.path, text, &|path| neighbour(merged, leaf, path));
            let is_secret = || {
                self.are_secret[id].unwrap_or_else(among_neighbours)
                    || merged.read_paths[id]
                        .iter()
                        .chain([&leaf.path])
                        .any(|path| secrets.goes_to_secret(trace, path, text))
            };
            if !text.is_empty() && is_secret() {
                secrets.mask(id);
            }
        }
        secrets.mask_anchors(merged);
        secrets.mask_known(&KnownSecrets::of_release(&secrets));
        secrets
    }
}
