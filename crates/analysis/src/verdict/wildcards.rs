//! Which keys a wildcard stands for.
//!
//! A computed key, as in `index .Values $name`, is a wildcard in the trace. If it stood for any word, it would hide
//! every typo beside it.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use values_why_base::path::Key;
use values_why_engine::merge::{ChartInstance, Merged, Tree};
use values_why_engine::trace::{PathId, Paths, Uses};

pub(super) struct Wildcards<'a> {
    merged: &'a Merged,
    paths: &'a Paths,
    /// For each node, whether its path has a wildcard.
    are_wild: Vec<bool>,
    /// The words that have been looked for in the templates.
    spelled: RefCell<FxHashMap<String, bool>>,
    /// What each wildcard has been asked to stand for, by the node of that path. All the leaves beneath ask again.
    answers: RefCell<FxHashMap<(PathId, PathId, bool), bool>>,
}

impl<'a> Wildcards<'a> {
    pub(super) fn new(merged: &'a Merged, paths: &'a Paths) -> Self {
        let mut are_wild = vec![false; paths.ids().end as usize];
        for id in paths.ids().skip(1) {
            are_wild[id as usize] = paths[id].key.is_none() || are_wild[paths[id].parent as usize];
        }
        Self { merged, paths, are_wild, spelled: RefCell::default(), answers: RefCell::default() }
    }

    /// Whether the wildcards in the path of `node` could come out as the keys of `path`, which it matches.
    pub(super) fn may_stand_for(&self, node: PathId, path: &[Key]) -> bool {
        let steps = self.paths.upward(node).zip((1..=path.len()).rev());
        let mut is_vague = true;
        steps.take_while(|(id, _)| self.are_wild[*id as usize]).all(|(id, length)| {
            is_vague &= self.paths[id].key.is_none();
            self.paths[id].key.is_some() || self.fits(id, &path[..length], is_vague)
        })
    }

    /// Whether one wildcard could be the last key of `path`. It `is_vague` if no key is named beneath it.
    fn fits(&self, id: PathId, path: &[Key], is_vague: bool) -> bool {
        let needs_word = self.paths.reach(id).is_spelled == Some(true);
        let needs_shape = is_vague && self.paths.reach(self.paths[id].parent).is_root;
        let answer = || (!needs_word || self.is_spelled(path)) && (!needs_shape || self.has_shape(id, path));
        if !needs_word && !needs_shape {
            return true;
        }
        match self.paths.find(path) {
            Some(own) => *self.answers.borrow_mut().entry((id, own, needs_shape)).or_insert_with(answer),
            None => answer(),
        }
    }

    /// Whether a top-level value has the shape that is read through the wildcard `id`. Where nothing beneath it is
    /// named, only the value that is picked now shows that shape.
    fn has_shape(&self, id: PathId, path: &[Key]) -> bool {
        let node = &self.paths[id];
        let Some(value) = self.merged.all_on.get(path) else { return true };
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
        let Some(word) = path.last().and_then(Key::name) else { return true };
        if self.merged.defaults.get(path).is_some() {
            return true;
        }
        *self.spelled.borrow_mut().entry(word.to_owned()).or_insert_with(|| mentions(&self.merged.root, word))
    }
}

fn mentions(part: &ChartInstance, word: &str) -> bool {
    let has_word = |text: &str| {
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
        let is_in_path = |c: char| is_in_word(c) || "./-%".contains(c);
        text.match_indices(word).any(|(at, _)| {
            let before = &text[..at];
            let after = &text[at + word.len()..];
            !before.ends_with(is_in_word)
                && !after.starts_with(is_in_word)
                && before.trim_end_matches(is_in_path).ends_with(['"', '`'])
        })
    };
    part.chart.templates.iter().any(|(_, source)| has_word(&source.text))
        || part.children.iter().any(|child| mentions(child, word))
}
