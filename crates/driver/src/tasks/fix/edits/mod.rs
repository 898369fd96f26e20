//! Chooses the advice to apply, and works out the user's files with it applied.

mod plan;

use values_why_analysis::verdict::Assessment;
use values_why_base::edit::Change;
use values_why_base::path::KeyPath;
use values_why_base::source::Place;

pub use self::plan::{Draft, Edit, agreed, by_outcome, drafts, file_of};
use crate::findings::ValueReport;

/// The edit that fixes the key at `place`, if it is sure.
pub fn sure_move(assessment: &Assessment, path: &KeyPath, place: &Place) -> Option<Change> {
    let suggestion = assessment.suggestion.as_ref().filter(|suggestion| suggestion.sure)?;
    Some(Change::moving(place, path, &suggestion.path))
}

/// The best edit that has been tried for the key at `place`, sure or not. It may be of a map around the key.
pub fn best_edit(assessment: &Assessment, path: &KeyPath, place: &Place) -> Option<Change> {
    match &assessment.rewrite {
        Some(edit) => {
            Some(Change { value: Some(edit.value.clone()), ..Change::moving(&edit.place, &edit.from, &edit.to) })
        }
        // A value that is wrong in itself still moves with its block, and is then a finding at the right key.
        None => Some(Change::moving(place, path, &assessment.suggestion.as_ref().filter(|it| it.arrives())?.path)),
    }
}

/// What `--fix` would do to a value.
pub fn wanted_move(value: &ValueReport) -> Option<Change> {
    if !value.is_editable || value.suppressed {
        return None;
    }
    sure_move(&value.assessment, &value.path, &value.place)
}

/// What `--fix --unsafe-fixes` would do to a value. A key that only repeats the chart's own dead default stays.
pub fn wanted_edit(value: &ValueReport) -> Option<Change> {
    let ValueReport { assessment, path, place, .. } = value;
    if !value.is_editable || value.suppressed || !assessment.verdict.is_mistake() || assessment.is_default_value {
        return wanted_move(value);
    }
    best_edit(assessment, path, place)
}

/// What `--fix` would make of each sure suggestion, given the values of each release. Nothing is written.
pub fn plan<'v>(releases: impl IntoIterator<Item = Vec<&'v ValueReport>>) -> Vec<Edit> {
    let wanted_changes =
        |values: Vec<&'v ValueReport>| values.into_iter().map(|value| (value, wanted_move(value))).collect();
    let mut edits = agreed(releases.into_iter().map(wanted_changes));
    drafts(&mut edits);
    edits
}
