//! The files and releases that one side, or both, could not read.

use rustc_hash::FxHashMap;

use values_why_base::error::Error;
use values_why_base::source::Place;
use values_why_engine::release::Release;
use values_why_sources::{Broken, Declarations, Skipped, paths};

use super::edited_files::EditedFiles;
use crate::findings::{ReleaseReport, State};
use crate::git::revision::Revision;

/// Why the other side could not read this release, or the file that declares it.
pub(super) fn error_of<'a>(release: &Release, other: &'a Declarations, revision: &Revision) -> Option<&'a Error> {
    let declared = release.declared.as_ref().map(|place| revision.name_of(&place.source));
    let is_its = |Broken { name, error }: &&Broken| {
        let whole_file = error.place.as_ref().filter(|place| place.source.name == *name);
        *name == release.name || whole_file.is_some_and(|place| Some(revision.name_of(&place.source)) == declared)
    };
    other.broken.iter().find(is_its).map(|broken| &broken.error)
}

/// Removes from `new` the notes, skips and errors that the base has too in an unchanged file, since the change did not
/// cause them. Returns a report for each broken release among them.
pub(super) fn take_old(
    new: &mut Declarations,
    old: &Declarations,
    revision: &Revision,
    files: &EditedFiles,
) -> Vec<ReleaseReport> {
    let is_same_file = |own: &Place, other: &Place| own.source.text == other.source.text;
    let is_same = |own: &Error, other: &Error| {
        own.message == revision.shown(&other.message)
            && own.place.as_ref().zip(other.place.as_ref()).is_none_or(|(own, other)| is_same_file(own, other))
    };
    new.notes.retain(|note| !old.notes.iter().any(|other| is_same(note, other)));
    // What an unread release depends on is unknown, so any file that its declaration names may change it.
    let mut known: FxHashMap<String, bool> = FxHashMap::default();
    let mut names_edited_file = |place: &Place| {
        let search = || !files.mentioned_in(&place.source.text, &paths::folder_of(place)).edited.is_empty();
        *known.entry(place.source.name.clone()).or_insert_with(search)
    };
    new.skipped.retain(|own| {
        let is_same =
            |other: &Skipped| own.name == revision.shown(&other.name) && is_same_file(&own.source, &other.source);
        !old.skipped.iter().any(is_same) || names_edited_file(&own.source)
    });
    let passed_over = |Broken { name, error }: Broken| {
        let may_differ = error.place.as_ref().is_none_or(&mut names_edited_file);
        let mut checked = ReleaseReport::broken(&name, error);
        checked.pass_over_old_error(if may_differ { State::Changed } else { State::Unchanged });
        checked
    };
    let is_old = |own: &mut Broken| old.broken.iter().any(|other| is_same(&own.error, &other.error));
    new.broken.extract_if(.., is_old).map(passed_over).collect()
}
