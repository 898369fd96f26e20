//! The files and releases that one side, or both, could not read.

use crate::error::Error;
use crate::outcome::{Checked, State};
use crate::release::Release;
use crate::source::Place;
use crate::sources::{Broken, Survey};
use crate::workspace::Revision;

/// Why the other side could not read this release, or the file that declares it.
pub fn error_of<'a>(release: &Release, other: &'a Survey, revision: &Revision) -> Option<&'a Error> {
    let declared = release.declared.as_ref().map(|place| revision.name_of(&place.source));
    let is_its = |Broken { name, error }: &&Broken| {
        let whole_file = error.place.as_ref().filter(|place| place.source.name == *name);
        *name == release.name || whole_file.is_some_and(|place| Some(revision.name_of(&place.source)) == declared)
    };
    other.broken.iter().find(is_its).map(|broken| &broken.error)
}

/// Takes out of `new` what the base says too, of a file that is as it was: that is no fault of this change.
/// Gives the broken releases among it, as unchanged ones.
pub fn take_old(new: &mut Survey, old: &Survey, revision: &Revision) -> Vec<Checked> {
    let is_same_file = |own: &Place, other: &Place| own.source.text == other.source.text;
    let is_same = |own: &Error, other: &Error| {
        own.message == revision.shown(&other.message)
            && own.place.as_ref().zip(other.place.as_ref()).is_none_or(|(own, other)| is_same_file(own, other))
    };
    new.notes.retain(|note| !old.notes.iter().any(|other| is_same(note, other)));
    new.skipped.retain(|own| {
        !old.skipped
            .iter()
            .any(|other| own.name == revision.shown(&other.name) && is_same_file(&own.source, &other.source))
    });
    let unchanged = |Broken { name, error }| {
        let note = Error { message: format!("as at the base, this could not be read: {}", error.message), ..error };
        Checked { name, base: Some(State::Unchanged.into()), notes: vec![note], ..Checked::default() }
    };
    let is_old = |own: &mut Broken| old.broken.iter().any(|other| is_same(&own.error, &other.error));
    new.broken.extract_if(.., is_old).map(unchanged).collect()
}
