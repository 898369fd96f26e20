//! The objects that a chart can make and now does not, from the trace alone.

use serde_json::Value as Json;

use values_why_base::path::KeyPath;
use values_why_engine::trace::Guard;

use super::Draft;
use crate::verdict::Judge;

#[derive(Clone)]
pub struct SwitchedOff {
    pub kind: String,
    /// Its name under the present values.
    pub name: String,
    /// The fewest values to change, each with the likeliest setting. Nothing has tried them.
    pub needs: Vec<(KeyPath, Json)>,
    /// The guards that keep it out, outermost first.
    pub guards: Vec<Guard>,
}

/// The objects that are switched off, by kind and name. The judge's trace must have run with `TraceOptions::notes`.
pub fn switched_off(judge: &Judge<'_>) -> Vec<SwitchedOff> {
    let mut on = Vec::new();
    let mut off = Vec::new();
    for draft in Draft::all(judge.trace) {
        for draft_object in &draft.draft_objects {
            let guards = draft.guards_at(judge.trace, draft_object.at);
            if guards.is_empty() {
                on.push((draft_object.kind.clone(), draft_object.name.clone()));
                continue;
            }
            let changes = judge.needs_of(&guards, &[]).changes.into_iter();
            off.push(SwitchedOff {
                kind: draft_object.kind.clone(),
                name: draft_object.name.clone(),
                needs: changes
                    .filter_map(|need| Some((need.path.clone(), judge.settings(&need).into_iter().next()?)))
                    .collect(),
                guards,
            });
        }
    }
    off.retain(|object| !on.iter().any(|(kind, name)| (kind, name) == (&object.kind, &object.name)));
    off.sort_by_cached_key(|object| {
        (object.kind.clone(), object.name.clone(), object.needs.is_empty(), object.needs.len())
    });
    off.dedup_by(|later, first| (&later.kind, &later.name) == (&first.kind, &first.name));
    off
}
