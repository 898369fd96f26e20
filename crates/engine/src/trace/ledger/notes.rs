//! Separates the uses of values in `NOTES.txt` from those in the manifests.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::{FlowId, GuardId, Ledger};
use crate::trace::paths::PathId;

/// What has happened while notes were rendered.
#[derive(Default)]
pub(super) struct Notes {
    pub are_running: bool,
    /// The paths that have counted nowhere else.
    only: FxHashSet<PathId>,
    guards: Vec<Range<GuardId>>,
}

impl Notes {
    /// Records that a path counts in the current template.
    pub(super) fn record(&mut self, path: PathId, has_counted: bool) {
        if !self.are_running {
            self.only.remove(&path);
        } else if !has_counted {
            self.only.insert(path);
        }
    }
}

impl Ledger {
    /// Gives the first guard that the notes will make, which [`Self::end_notes`] takes.
    pub fn begin_notes(&mut self) -> GuardId {
        self.notes.are_running = true;
        self.guards.len() as GuardId
    }

    pub fn end_notes(&mut self, first_guard: GuardId) {
        self.notes.are_running = false;
        self.notes.guards.push(first_guard..self.guards.len() as GuardId);
    }

    pub fn are_notes_running(&self) -> bool {
        self.notes.are_running
    }

    /// A failure stops the whole render, so a value that decides one counts even in the notes.
    pub fn decides_failure(&mut self, why: FlowId) {
        if self.notes.are_running {
            for test in self.decision(why).tests {
                self.notes.only.remove(&test.path);
            }
        }
    }

    pub fn counts_only_in_notes(&self, path: PathId) -> bool {
        self.notes.only.contains(&path)
    }

    pub fn is_in_notes(&self, guard: GuardId) -> bool {
        self.notes.guards.iter().any(|range| range.contains(&guard))
    }
}
