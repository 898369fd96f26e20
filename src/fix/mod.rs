//! Chooses the suggestions that are safe to apply, and works out the user's files with them applied.

mod plan;
mod sure;

use std::sync::Arc;

pub(crate) use self::plan::{Draft, Edit, agreed, by_outcome, drafts, file_of};
pub(crate) use self::sure::{Doubts, Whose, doubts};
use crate::analysis::Analysis;
use crate::dialect::Dialect;
use crate::edit::{Change, Move};
use crate::findings::{Fix, ReleaseReport, Value};
use crate::path::KeyPath;
use crate::source::{Place, Source};
use crate::verdict::Entry;

/// A file's new text.
pub struct Rewrite {
    pub source: Arc<Source>,
    pub text: String,
}

/// Traces again with the sure suggestions applied, and leaves in doubt any that would not work.
pub fn check_suggestions(analysis: &mut Analysis, dialect: &Dialect) {
    doubts(analysis, dialect, &[Whose::User, Whose::Chart]).cast_on(&mut analysis.entries);
}

/// The move that mends the key at `place`, if its suggestion is sure.
pub(crate) fn sure_move(entry: &Entry, path: &KeyPath, place: &Place) -> Option<Move> {
    let suggestion = entry.suggestion.as_ref().filter(|suggestion| suggestion.sure)?;
    Some(Move { place: place.clone(), from: path.clone(), to: suggestion.path.clone() })
}

/// What `--fix` would do to a value.
pub(crate) fn wanted_move(value: &Value) -> Option<Change> {
    sure_move(&value.entry, &value.path, &value.place)
        .filter(|_| value.is_editable && !value.suppressed)
        .map(Into::into)
}

/// The new texts, and what became of each sure suggestion. Nothing is written.
pub fn plan(releases: &[ReleaseReport]) -> (Vec<Rewrite>, Vec<Fix>) {
    plan_values(releases.iter().map(|release| release.values.iter().collect()))
}

/// As [`plan`], given the values of each release.
pub(crate) fn plan_values<'v>(releases: impl IntoIterator<Item = Vec<&'v Value>>) -> (Vec<Rewrite>, Vec<Fix>) {
    let wishes = |values: Vec<&'v Value>| values.into_iter().map(|value| (value, wanted_move(value))).collect();
    let mut edits = agreed(releases.into_iter().map(wishes));
    let rewrites = drafts(&mut edits).into_iter().map(|Draft { source, text, .. }| Rewrite { source, text }).collect();
    (rewrites, edits.into_iter().filter_map(Edit::into_fix).collect())
}
