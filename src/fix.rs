//! Chooses the suggestions that are safe to apply, and applies them to the user's files.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::analysis::Analysis;
use crate::dialect::Dialect;
use crate::edit::{self, Move};
use crate::findings::{Fix, ReleaseReport, Value};
use crate::merge::Leaf;
use crate::release::Assignment;
use crate::source::{Origin, Source};
use crate::variant::Variant;
use crate::verdict::Suggestion;

/// A file's new text.
pub struct Rewrite {
    pub source: Arc<Source>,
    pub text: String,
}

/// Traces again with each sure suggestion applied, and leaves in doubt any whose new key is still not read, or not as meant.
pub fn check_suggestions(analysis: &mut Analysis, dialect: &Dialect) {
    let leaves = &analysis.merged.leaves;
    let sure = analysis
        .entries
        .iter()
        .filter_map(|entry| Some((&leaves[entry.leaf], entry.suggestion.as_ref().filter(|it| it.sure)?)));
    let assign = |(leaf, suggestion): (&Leaf, &Suggestion)| Assignment {
        path: suggestion.path.clone(),
        place: leaf.place().clone(),
        value: leaf.value.clone(),
    };
    // A list in the chart's own values.yaml cannot be edited from outside, so its fields are not tried.
    let moved: Vec<Assignment> =
        sure.filter(|(leaf, _)| !(leaf.is_default && leaf.list.is_some())).map(assign).collect();
    if moved.is_empty() {
        return;
    }
    let layer = analysis.release.layers.len();
    let unread: Option<FxHashSet<_>> = Variant::of(analysis).assign(moved).check(dialect).ok().map(|tried| {
        let tried = tried.analysis;
        let ignored = tried
            .entries
            .iter()
            .filter(|entry| entry.verdict.is_mistake())
            .map(|entry| &tried.merged.leaves[entry.leaf]);
        ignored.filter(|leaf| leaf.layer == layer).map(|leaf| leaf.path.clone()).collect()
    });
    for suggestion in analysis.entries.iter_mut().filter_map(|entry| entry.suggestion.as_mut()) {
        suggestion.sure &= unread.as_ref().is_some_and(|unread| !unread.contains(&suggestion.path));
    }
}

fn sure_move(value: &Value) -> Option<Move> {
    let suggestion = value.entry.suggestion.as_ref().filter(|it| it.sure && value.is_editable && !value.suppressed)?;
    Some(Move { place: value.place.clone(), from: value.path.clone(), to: suggestion.path.clone() })
}

/// The new texts, and what became of each sure suggestion. Nothing is written.
pub fn plan(releases: &[ReleaseReport]) -> (Vec<Rewrite>, Vec<Fix>) {
    plan_values(releases.iter().flat_map(|release| &release.values))
}

pub(crate) fn plan_values<'v>(values: impl Iterator<Item = &'v Value>) -> (Vec<Rewrite>, Vec<Fix>) {
    // Several releases may share a file, and each may have read it for itself.
    let mut files: BTreeMap<PathBuf, BTreeMap<_, Vec<&Value>>> = BTreeMap::new();
    let mut real_paths = BTreeMap::new();
    for value in values {
        if let Origin::File(path) = &value.place.source.origin {
            let real = real_paths.entry(path).or_insert_with(|| path.canonicalize().unwrap_or_else(|_| path.clone()));
            files.entry(real.clone()).or_default().entry((value.place.start(), &value.path)).or_default().push(value);
        }
    }
    let (mut rewrites, mut fixes) = (Vec::new(), Vec::new());
    for keys in files.values() {
        let mut moves: Vec<Move> = Vec::new();
        for readers in keys.values() {
            let Some(mut change) = readers.iter().find_map(|value| sure_move(value)) else { continue };
            if readers.iter().all(|value| sure_move(value).is_some_and(|other| other.to == change.to)) {
                change.place =
                    moves.first().map_or(&change.place, |first| &first.place).source.place(change.place.range());
                moves.push(change);
            } else {
                fixes.push(Fix { change, refusal: Some("another release reads this key where it is".into()) });
            }
        }
        let Some(source) = moves.first().map(|first| Arc::clone(&first.place.source)) else { continue };
        let edited = edit::apply(&source, &moves);
        let mut refusals: BTreeMap<usize, String> = edited.refused.into_iter().collect();
        fixes.extend(
            moves.into_iter().enumerate().map(|(index, change)| Fix { change, refusal: refusals.remove(&index) }),
        );
        rewrites.extend((edited.text != source.text).then_some(Rewrite { source, text: edited.text }));
    }
    (rewrites, fixes)
}
