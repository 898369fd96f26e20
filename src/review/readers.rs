//! The lines that a change takes a reader from. Such a line may now count nowhere, though nobody touched it.

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use crate::analysis::Analysis;
use crate::merge::Leaf;
use crate::path::KeyPath;
use crate::pipeline::{Examined, Job, Pipeline, Setup};
use crate::release::Release;
use crate::verdict::Entry;
use crate::workspace::Revision;

/// A key of a file, by the file's name at the base.
type Line = (String, KeyPath);

#[derive(Default)]
pub struct LostLines(FxHashSet<Line>);

fn line(leaf: &Leaf, revision: &Revision) -> Line {
    (revision.name_of(&leaf.place().source), leaf.path.clone())
}

fn is_idle(entry: &Entry) -> bool {
    entry.verdict.has_no_effect() && !entry.conditional
}

/// A release's trace, with no Helm. `None` if its chart cannot be had.
pub fn traced(pipeline: Pipeline<'_>, release: &Release) -> Option<Examined> {
    let job = Job { release: release.clone(), given: None };
    pipeline.examine(&job, Setup { renders: false, watched: None, ..pipeline.setup }).ok()
}

/// The values files of a release, by their names at the base.
pub fn files_of(release: &Release, revision: &Revision) -> FxHashSet<PathBuf> {
    release.files().map(|file| revision.name_of_file(file)).collect()
}

impl LostLines {
    /// Takes in a release as it was, and as it is unless it is gone.
    pub fn add(&mut self, old: &Release, new: Option<&Release>, pipeline: Pipeline<'_>, revision: &Revision) {
        let counting = |release: &Release| -> Option<FxHashSet<Line>> {
            let Analysis { entries, merged, .. } = traced(pipeline, release)?.analysis;
            let leaves = entries.iter().filter(|entry| !is_idle(entry)).map(|entry| &merged.leaves[entry.leaf]);
            Some(leaves.filter(|leaf| !leaf.is_default).map(|leaf| line(leaf, revision)).collect())
        };
        let Some(before) = counting(old) else { return };
        if let Some(now) = new.map_or_else(|| Some(FxHashSet::default()), counting) {
            self.0.extend(before.difference(&now).cloned());
        }
    }

    pub fn has(&self, entry: &Entry, analysis: &Analysis, revision: &Revision) -> bool {
        !self.0.is_empty() && is_idle(entry) && self.0.contains(&line(&analysis.merged.leaves[entry.leaf], revision))
    }

    /// Whether one of the lines does nothing in this release.
    pub fn concern(&self, release: &Release, pipeline: Pipeline<'_>, revision: &Revision) -> bool {
        let files = files_of(release, revision);
        if !self.0.iter().any(|(file, _)| files.contains(&PathBuf::from(file))) {
            return false;
        }
        traced(pipeline, release).is_some_and(|examined| {
            let analysis = &examined.analysis;
            analysis.entries.iter().any(|entry| self.has(entry, analysis, revision))
        })
    }
}
