//! Deletes keys from one document, each with its own comments.

use std::mem::take;

use rustc_hash::FxHashSet;

use super::Refusals;
use super::document::{Document, apply_safe_edits, entries_at};
use super::plan::prefixes;
use super::slot::{Kind, Slot};
use super::trivia::is_blank;
use crate::path::{Key, KeyPath};

const NEEDED: &str = "an alias needs it, it comes from one, or it hides another key of the same name";

/// A key to delete, by its path from the root of the document.
#[derive(Clone, Debug)]
pub(super) struct Removal {
    /// The index of the caller's change.
    pub index: usize,
    pub path: KeyPath,
    /// How many keys of the path lead to the values. Those stay.
    pub root: usize,
}

/// Gives the new text. `block` is the header of the block scalar that the document stands in, if any.
pub(super) fn remove(text: String, block: Option<&str>, removals: &[Removal], refused: &mut Refusals) -> String {
    apply_safe_edits(text, block, removals, refused, |removal| removal.index, attempt)
}

/// The new text and the removals that were refused, unless the text fails the check.
fn attempt(document: &Document<'_>, removals: &[Removal]) -> Option<(String, Refusals)> {
    let to_delete: FxHashSet<&[Key]> = removals.iter().map(|removal| &*removal.path).collect();
    let others = document.contents.paths().filter(|path| !prefixes(path).any(|prefix| to_delete.contains(prefix)));
    let roots = removals.iter().flat_map(|removal| prefixes(&removal.path[..removal.root]));
    let mut pruner = Pruner {
        document,
        entered: to_delete.iter().flat_map(|path| prefixes(path)).collect(),
        staying: others.flat_map(|path| prefixes(path)).chain(roots).collect(),
        gone: FxHashSet::default(),
        emptied: Vec::new(),
    };
    let mut tree = document.tree.clone();
    pruner.prune(&mut tree, &KeyPath::default());
    let is_gone = |path: &[Key]| prefixes(path).any(|prefix| pruner.gone.contains(prefix));
    let text = document.print_checked(&tree, |new| document.contents.shrinks_to(new, is_gone, &pruner.emptied))?;
    let left = removals.iter().filter(|removal| !is_gone(&removal.path));
    Some((text, left.map(|removal| (removal.index, NEEDED.to_owned())).collect()))
}

/// One walk over a document's slots.
struct Pruner<'a> {
    document: &'a Document<'a>,
    /// The keys to delete, and their parents.
    entered: FxHashSet<&'a [Key]>,
    /// The keys that hold something else too.
    staying: FxHashSet<&'a [Key]>,
    gone: FxHashSet<Vec<Key>>,
    /// The roots of values that have lost every key.
    emptied: Vec<KeyPath>,
}

impl Pruner<'_> {
    /// Takes out each highest key that holds nothing else, so that no parent is left as a null.
    fn prune(&mut self, slot: &mut Slot, path: &KeyPath) {
        if slot.anchor.is_some() || slot.children.is_empty() {
            return;
        }
        for at in 0..slot.children.len() {
            let Some(inner) = slot.children[at].name.clone().map(|name| path.child(name)) else { continue };
            if !self.entered.contains(&*inner) || entries_at(&self.document.contents.root, &inner).count() > 1 {
                continue;
            }
            let child = slot.child_mut(at);
            if self.staying.contains(&*inner) || child.any(&mut |slot| slot.anchor.is_some()) {
                self.prune(child, &inner);
            } else {
                child.leave();
                self.gone.insert(inner.0);
            }
        }
        if slot.is_empty() {
            self.emptied.push(path.clone());
            if !slot.is_flow() {
                write_empty_map(slot, self.document.newline());
            }
        }
    }
}

/// Writes `{}` for a map without brackets that has lost its keys. Comments that stood apart from them stay.
fn write_empty_map(map: &mut Slot, newline: &str) {
    let children = take(&mut map.children);
    let comments: String = children.iter().map(|child| child.gap.as_str()).filter(|gap| !is_blank(gap)).collect();
    let rest_of_line = take(&mut map.beside);
    map.kind = Kind::Text;
    if map.key.is_empty() {
        let indent = children.first().map_or("", |child| &child.indent);
        map.head += &format!("{rest_of_line}{comments}{indent}{{}}{newline}");
    } else {
        map.head += " {}";
        map.trail = if rest_of_line.is_empty() { newline.to_owned() } else { rest_of_line };
        map.below.insert_str(0, &comments);
    }
}
