//! Moves, rewrites and deletes keys inside a YAML file, and changes nothing else.
//!
//! Each document that holds a change is cut into slots that keep all of its text. The slots are rearranged and
//! printed, and the result counts only if it reads back with the right values and comments.

mod check;
mod cut;
mod document;
mod locate;
mod plan;
mod removal;
mod replacement;
mod slot;
mod spans;
#[cfg(test)]
mod tests;
mod transplant;
mod trivia;

use std::fmt;
use std::sync::Arc;

pub use self::cut::{has_licence, is_about_file};
use crate::path::KeyPath;
use crate::source::{Place, Source};
use crate::yaml::Node;

/// How SOPS begins each value that it encrypts. It binds each to its path, and signs the plain ones too.
const SOPS_MARK: &str = "ENC[AES256_GCM,";

/// A key to move, to give another value or to delete, with all beneath it. Both paths start at the root of the values.
#[derive(Clone, Debug)]
pub struct Change {
    /// The place of the last key of `from`.
    pub place: Place,
    pub from: KeyPath,
    /// With none, the key is deleted.
    pub to: Option<KeyPath>,
    /// The value that the key gets in place of its own. For a key that stays where it is, `to` equals `from`.
    pub value: Option<Node>,
}

impl Change {
    pub fn moving(place: &Place, from: &KeyPath, to: &KeyPath) -> Self {
        Self { to: Some(to.clone()), ..Self::deleting(place, from) }
    }

    pub fn deleting(place: &Place, path: &KeyPath) -> Self {
        Self { place: place.clone(), from: path.clone(), to: None, value: None }
    }

    /// Whether both make the same of their key.
    pub fn has_same_result(&self, other: &Self) -> bool {
        self.to == other.to && self.value.as_ref().map(Node::to_json) == other.value.as_ref().map(Node::to_json)
    }
}

impl fmt::Display for Change {
    /// `from → to`, or for a deletion the key alone. It never quotes a value.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.from)?;
        if let Some(to) = self.to.as_ref().filter(|to| **to != self.from) {
            write!(formatter, " → {to}")?;
        }
        match &self.value {
            Some(value) => write!(formatter, " as {}", value.data.shape()),
            None => Ok(()),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Edited {
    pub text: String,
    /// The index of each move that was left undone, in order, with the reason to give the user.
    pub refused: Vec<(usize, String)>,
}

/// Makes every change that is safe: first the new values, then the moves, then the deletions.
pub fn apply(source: &Arc<Source>, changes: &[Change]) -> Edited {
    if source.text.contains(SOPS_MARK) {
        let reason = "SOPS could not decrypt the file after such an edit: make it with `sops edit`";
        let refused = (0..changes.len()).map(|index| (index, reason.to_owned())).collect();
        return Edited { text: source.text.clone(), refused };
    }
    let (here, elsewhere): (Vec<_>, Vec<_>) =
        changes.iter().enumerate().partition(|(_, change)| change.place.is_in(source));
    let mut refused = elsewhere.iter().map(|(index, _)| (*index, "the key is in another file".to_owned())).collect();
    let text = locate::edit_stream(source, 0..source.text.len(), None, &here, &mut refused);
    refused.sort();
    Edited { text, refused }
}

type Refusals = Vec<(usize, String)>;

/// The error is the reason for a refusal.
type Attempt<T = ()> = Result<T, String>;
