//! The rest of a secret that `--set` cut at a comma, which has become a key of its own.

use rustc_hash::FxHashMap;

use super::MASK;
use super::harmless::{is_plain_word, words};
use super::lines::Mark;
use crate::analysis::Analysis;
use crate::merge::{Leaf, LeafId};
use crate::path::KeyPath;
use crate::release::Content;
use crate::verdict::Verdict;

const MESSAGE: &str = "no template reads this key, which may be the rest of the value before it, cut at a comma";
const HELP: &str = r"write each comma inside a value as \, or pass the value with --set-literal";

impl Analysis {
    /// Renames each such key, but for those that `is_meant`. Nothing may be rendered from the leaves after this.
    pub(crate) fn hide_tails(&mut self, is_meant: impl Fn(&Leaf) -> bool) {
        for id in self.tails(is_meant) {
            let leaf = &mut self.merged.leaves[id];
            let hidden = KeyPath::default().child(MASK);
            let spelled = std::mem::replace(&mut leaf.path, hidden.clone()).to_plain();
            leaf.keys.truncate(1);
            self.secrets.marks.set(leaf.place(), Mark::Masked);
            self.secrets.masked.insert(id);
            self.secrets.scalars[id].path = hidden;
            self.secrets.tails.push(spelled.clone());
            for entry in self.entries.iter_mut().filter(|entry| entry.leaf == id) {
                entry.subject = 1;
                (entry.message, entry.help) = match entry.verdict {
                    Verdict::Ignored => (MESSAGE.to_owned(), Some(HELP.to_owned())),
                    _ => (entry.message.replace(&spelled, MASK), Some(HELP.to_owned())),
                };
            }
        }
    }

    fn tails(&self, is_meant: impl Fn(&Leaf) -> bool) -> Vec<LeafId> {
        let (leaves, paths, secrets) = (&self.merged.leaves, self.trace.paths(), &self.secrets);
        let advised: FxHashMap<LeafId, bool> =
            self.entries.iter().map(|it| (it.leaf, it.suggestion.is_some())).collect();
        let mut tails: Vec<LeafId> = Vec::new();
        for (id, leaf) in leaves.iter().enumerate().take(secrets.scalars.len()).skip(1) {
            let is_pair = |layer: usize| matches!(self.release.layers[layer].content, Content::Assignments(_));
            if leaf.is_default || leaf.layer != leaves[id - 1].layer || !is_pair(leaf.layer) {
                continue;
            }
            // A list that is set in one go is one pair.
            if leaf.list.is_some_and(|list| !tails.contains(&list)) {
                continue;
            }
            let is_known = paths.find(&leaf.path[..1]).is_some_and(|first| paths[first].looked.is_some())
                || self.merged.defaults.get(&leaf.path[..1]).is_some();
            let is_odd = !words(&leaf.path.to_plain()).all(is_plain_word) || secrets.scalars[id].text.is_empty();
            let follows_secret = secrets.has(id - 1) || tails.last() == Some(&(id - 1));
            let may_be_tail = follows_secret || (is_odd && leaf.value.as_str().is_some() && !secrets.may_quote(id - 1));
            if may_be_tail && !is_known && advised.get(&id) != Some(&true) && !is_meant(leaf) {
                tails.push(id);
            }
        }
        tails
    }
}
