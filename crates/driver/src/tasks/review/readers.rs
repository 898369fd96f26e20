//! The lines that a release used at the base and no longer uses.
//! Such a line may now have no effect anywhere, though nobody edited it.

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use values_why_analysis::Analysis;
use values_why_analysis::verdict::Assessment;
use values_why_base::path::KeyPath;
use values_why_engine::merge::Leaf;
use values_why_engine::release::Release;

use crate::git::revision::Revision;
use crate::pipeline::{AnalysedRelease, Job, Pipeline, Setup};

/// A key of a file, by the file's name at the base.
type Line = (String, KeyPath);

#[derive(Default)]
pub(super) struct LostLines(FxHashSet<Line>);

fn line(leaf: &Leaf, revision: &Revision) -> Line {
    (revision.name_of(&leaf.place().source), leaf.path.clone())
}

fn does_not_count(assessment: &Assessment) -> bool {
    assessment.verdict.has_no_effect() && !assessment.conditional
}

/// A release's analysis, without Helm. `None` if its chart is not available.
pub(super) fn traced(pipeline: Pipeline<'_>, release: &Release) -> Option<AnalysedRelease> {
    let job = Job { release: release.clone(), given: None };
    pipeline.analyse(&job, Setup { renders: false, watched: None, ..pipeline.setup }).ok()
}

/// The values files of a release, by their names at the base.
pub(super) fn files_of(release: &Release, revision: &Revision) -> FxHashSet<PathBuf> {
    release.files().map(|file| revision.name_of_file(file)).collect()
}

impl LostLines {
    /// Adds the lines that `old` used and `new` does not. `new` is `None` for a release that is gone.
    pub(super) fn add(&mut self, old: &Release, new: Option<&Release>, pipeline: Pipeline<'_>, revision: &Revision) {
        let counting = |release: &Release| -> Option<FxHashSet<Line>> {
            let Analysis { assessments, merged, .. } = traced(pipeline, release)?.analysis;
            let leaves = assessments
                .iter()
                .filter(|assessment| !does_not_count(assessment))
                .map(|assessment| &merged.leaves[assessment.leaf]);
            Some(leaves.filter(|leaf| !leaf.is_default).map(|leaf| line(leaf, revision)).collect())
        };
        let Some(before) = counting(old) else { return };
        if let Some(now) = new.map_or_else(|| Some(FxHashSet::default()), counting) {
            self.0.extend(before.difference(&now).cloned());
        }
    }

    pub(super) fn has(&self, assessment: &Assessment, analysis: &Analysis, revision: &Revision) -> bool {
        !self.0.is_empty()
            && does_not_count(assessment)
            && self.0.contains(&line(&analysis.merged.leaves[assessment.leaf], revision))
    }

    /// Whether one of the lines does nothing in this release.
    pub(super) fn has_any_in(&self, release: &Release, pipeline: Pipeline<'_>, revision: &Revision) -> bool {
        let files = files_of(release, revision);
        if !self.0.iter().any(|(file, _)| files.contains(&PathBuf::from(file))) {
            return false;
        }
        traced(pipeline, release).is_some_and(|analysed| {
            let analysis = &analysed.analysis;
            analysis.assessments.iter().any(|assessment| self.has(assessment, analysis, revision))
        })
    }
}
