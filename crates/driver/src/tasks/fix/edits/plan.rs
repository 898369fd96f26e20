//! Turns what each release wants changed into new texts. Several releases may share a file.

use std::collections::BTreeMap;
use std::path::Path;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use values_why_base::edit::{self, Change};
use values_why_base::path::Key;
use values_why_base::source::{Origin, Source};
use values_why_base::system::FileId;

use crate::findings::ValueReport;
use crate::tasks::fix::save;

/// A change to a file, and what became of it.
#[derive(Clone)]
pub struct Edit {
    pub file: FileId,
    pub change: Change,
    /// Why it is left undone.
    pub refusal: Option<String>,
}

/// A file's new text.
#[derive(Clone)]
pub struct Draft {
    pub file: FileId,
    pub source: Arc<Source>,
    pub text: String,
}

impl Draft {
    pub fn overlay_file(&self) -> Option<(PathBuf, Vec<u8>)> {
        let Origin::File(path) = &self.source.origin else { return None };
        Some((path.clone(), save::encode(&self.source, &self.text)))
    }
}

pub fn file_of(source: &Source) -> Option<FileId> {
    match &source.origin {
        Origin::File(path) => FileId::of(path),
        _ => None,
    }
}

/// The edits of each file that had one outcome: made, or refused for one reason.
pub fn by_outcome(edits: &[Edit]) -> Vec<Vec<&Edit>> {
    let mut groups: BTreeMap<_, Vec<&Edit>> = BTreeMap::new();
    edits.iter().for_each(|edit| groups.entry((&edit.change.place.source.name, &edit.refusal)).or_default().push(edit));
    groups.into_values().collect()
}

/// A key as it is written: the number of its file, its offset there, and its path.
type Written<'v> = (usize, usize, &'v [Key]);

/// The releases that read one key.
#[derive(Default)]
struct Readers<'v> {
    wishes: Vec<Option<Change>>,
    /// The list that the key is in. A release that finds no fault with such a key has a value only for the list.
    list: Option<Written<'v>>,
}

/// The changes that any release wants, each refused unless all that read its key want the same.
///
/// Each release is given as its values, with the change that it wants for each.
pub fn agreed<'v>(releases: impl IntoIterator<Item = Vec<(&'v ValueReport, Option<Change>)>>) -> Vec<Edit> {
    let mut files = Files::default();
    let mut keys: BTreeMap<Written<'v>, Readers<'v>> = BTreeMap::new();
    for values in releases {
        let mut own: BTreeMap<Written<'v>, Option<Change>> = BTreeMap::new();
        for (value, wish) in values {
            let Some(file) = files.number(&value.place.source) else { continue };
            // A release may be given one file twice, and the later reading is the one that counts.
            own.insert((file, value.place.start(), &value.path[..]), wish);
        }
        for (key, wish) in &own {
            let readers = keys.entry(*key).or_default();
            readers.wishes.push(wish.clone());
            if let Some(length) = key.2.iter().position(|step| step.name().is_none()) {
                let before = own.range(..*key).rev().map(|(other, _)| *other);
                readers.list = before.take_while(|other| other.0 == key.0).find(|other| other.2 == &key.2[..length]);
            }
        }
    }
    let edit = |((file, ..), readers): (&Written<'v>, &Readers<'v>)| {
        let change = readers.wishes.iter().flatten().next()?;
        let agreeing = readers.wishes.iter().flatten().filter(|other| other.to == change.to).count();
        let all = readers.list.map_or(readers, |list| &keys[&list]).wishes.len();
        let refusal = (agreeing < all).then(|| "another release needs this key where it is".to_owned());
        let (file, source) = files.found[*file].clone();
        Some(Edit { file, change: Change { place: source.place(change.place.range()), ..change.clone() }, refusal })
    };
    keys.iter().filter_map(edit).collect()
}

/// Numbers files in the order in which they are met. Each release may have read one for itself, by another name.
#[derive(Default)]
struct Files<'v> {
    found: Vec<(FileId, Arc<Source>)>,
    numbers: FxHashMap<&'v Path, Option<usize>>,
}

impl<'v> Files<'v> {
    fn number(&mut self, source: &'v Arc<Source>) -> Option<usize> {
        let Origin::File(path) = &source.origin else { return None };
        *self.numbers.entry(path.as_path()).or_insert_with(|| {
            let file = FileId::of(path)?;
            if let Some(number) = self.found.iter().position(|(known, _)| *known == file) {
                return Some(number);
            }
            self.found.push((file, Arc::clone(source)));
            Some(self.found.len() - 1)
        })
    }
}

/// Makes the edits that are not refused, and refuses those that cannot be made. Those of one file stand together.
pub fn drafts(edits: &mut [Edit]) -> Vec<Draft> {
    let draft = |edits: &mut [Edit]| {
        let mut open: Vec<&mut Edit> = edits.iter_mut().filter(|edit| edit.refusal.is_none()).collect();
        let (file, source) = open.first().map(|edit| (edit.file.clone(), Arc::clone(&edit.change.place.source)))?;
        let edited = edit::apply(&source, &open.iter().map(|edit| edit.change.clone()).collect::<Vec<_>>());
        edited.refused.into_iter().for_each(|(index, reason)| open[index].refusal = Some(reason));
        (edited.text != source.text).then_some(Draft { file, source, text: edited.text })
    };
    edits.chunk_by_mut(|a, b| a.file == b.file).filter_map(draft).collect()
}
