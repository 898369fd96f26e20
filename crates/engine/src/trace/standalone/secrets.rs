//! Follows the secrets that a tool's template reads to the actions that print them.

use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use values_why_base::path::Key;
use values_why_base::sensitive::is_secret_variable;

use crate::trace::ledger::FlowId;
use crate::trace::machine::Machine;
use crate::trace::paths::{PathId, ROOT};
use crate::trace::text::{Form, Span};
use crate::trace::value::Value;

/// The path of all text from the environment or from a sensitive file. No template can spell it.
const SECRET_INPUT: &str = "%secret";

/// A text that a function has fetched, as a value that is known to be secret wherever it goes.
pub(super) fn secret_input(machine: &mut Machine<'_>, text: &str) -> Value {
    Value { path: machine.ledger.paths.named(ROOT, SECRET_INPUT), ..text.into() }
}

/// The paths of a template's data that are secret.
pub(super) struct SecretPaths {
    scalars: FxHashSet<PathId>,
    /// Those, and the maps and lists that they are in.
    holders: FxHashSet<PathId>,
}

impl SecretPaths {
    /// A scalar of `data` is secret by its key, or if its text is among `secret_texts`.
    pub(super) fn new(machine: &Machine<'_>, data: &Json, secret_texts: &FxHashSet<String>) -> Self {
        let paths = &machine.ledger.paths;
        let mut scalars = FxHashSet::from_iter(paths.child(ROOT, &SECRET_INPUT.into()));
        let mut open = vec![(ROOT, data)];
        while let Some((path, json)) = open.pop() {
            let mut visit = |key: Key, inner| open.extend(paths.child(path, &key).map(|child| (child, inner)));
            let is_secret = match json {
                Json::Object(entries) => {
                    entries.iter().for_each(|(key, inner)| visit(key.as_str().into(), inner));
                    false
                }
                Json::Array(items) => {
                    items.iter().enumerate().for_each(|(index, inner)| visit(Key::Index(index), inner));
                    false
                }
                Json::String(text) => {
                    let name = paths[path].key.as_ref().and_then(Key::name);
                    secret_texts.contains(text) || (!text.is_empty() && name.is_some_and(is_secret_variable))
                }
                Json::Number(number) => secret_texts.contains(&number.to_string()),
                Json::Null | Json::Bool(_) => false,
            };
            if is_secret {
                scalars.insert(path);
            }
        }
        let holders = scalars.iter().flat_map(|&path| paths.upward(path)).collect();
        Self { scalars, holders }
    }

    /// The scalars of a map that was written out have spans of their own.
    pub(super) fn made(&self, machine: &Machine<'_>, span: &Span) -> bool {
        let whole = if span.form == Form::Tree { &self.scalars } else { &self.holders };
        whole.contains(&span.path) || self.are_in(machine, span.flow)
    }

    pub(super) fn are_in(&self, machine: &Machine<'_>, flow: FlowId) -> bool {
        !self.holders.is_empty() && machine.ledger.contents(flow).iter().any(|path| self.holders.contains(path))
    }

    pub(super) fn include(&self, path: PathId) -> bool {
        self.holders.contains(&path)
    }
}
