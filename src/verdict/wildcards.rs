//! Which keys a wildcard stands for. That a computed key could be any word must not hide every typo.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::merge::{Merged, Part, Tree};
use crate::path::Key;
use crate::trace::{PathId, Paths, Uses};

pub struct Wildcards<'a> {
    merged: &'a Merged,
    paths: &'a Paths,
    /// The words that have been looked for in the templates.
    spelled: RefCell<FxHashMap<String, bool>>,
}

impl<'a> Wildcards<'a> {
    pub fn new(merged: &'a Merged, paths: &'a Paths) -> Self {
        Self { merged, paths, spelled: RefCell::default() }
    }

    /// Whether the wildcards in the path of `node` could come out as the keys of `path`, which it matches.
    pub fn may_stand_for(&self, node: PathId, path: &[Key]) -> bool {
        let mut is_vague = true;
        for (id, length) in self.paths.upward(node).zip((1..=path.len()).rev()) {
            if self.paths[id].key.is_some() {
                is_vague = false;
                continue;
            }
            let own = &path[..length];
            if self.paths.reach(id).is_spelled == Some(true) && !self.is_spelled(own) {
                return false;
            }
            if self.paths.reach(self.paths[id].parent).is_root && !self.has_shape(id, own, is_vague) {
                return false;
            }
        }
        true
    }

    /// Whether a top-level value has the shape that is read through the wildcard `id`. Where nothing beneath it is
    /// named, only the value that is picked now tells that shape.
    fn has_shape(&self, id: PathId, path: &[Key], is_vague: bool) -> bool {
        let (node, Some(value)) = (&self.paths[id], self.merged.all_on.get(path)) else { return true };
        if !is_vague {
            return true;
        }
        if !node.named.is_empty() && !node.uses().any(Uses::DEEP) {
            return value.table().is_some();
        }
        let shape = |tree: &Tree| (tree.table().is_some(), tree.is_list());
        let mut picked = self.paths[node.parent].named.values().filter(|&&id| self.paths.reach(id).is_picked);
        picked.any(|&id| match self.merged.all_on.get(&self.paths.spell(id)) {
            Some(picked) => shape(&picked) == shape(&value),
            None => value.scalar().is_none(),
        })
    }

    /// Whether the chart has the last key of `path` among its defaults, or quoted in a template, alone or in a path.
    fn is_spelled(&self, path: &[Key]) -> bool {
        let Some(word) = path.last().and_then(Key::name).filter(|_| self.merged.defaults.get(path).is_none()) else {
            return true;
        };
        *self.spelled.borrow_mut().entry(word.to_owned()).or_insert_with(|| mentions(&self.merged.root, word))
    }
}

fn mentions(part: &Part, word: &str) -> bool {
    let has_word = |text: &str| {
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
        let is_in_path = |c: char| is_in_word(c) || "./-%".contains(c);
        text.match_indices(word).any(|(at, _)| {
            let (before, after) = (&text[..at], &text[at + word.len()..]);
            !before.ends_with(is_in_word)
                && !after.starts_with(is_in_word)
                && before.trim_end_matches(is_in_path).ends_with(['"', '`'])
        })
    };
    part.chart.templates.iter().any(|(_, source)| has_word(&source.text))
        || part.children.iter().any(|child| mentions(child, word))
}
