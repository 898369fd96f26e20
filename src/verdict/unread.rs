//! The entry of a value that no template reads.

use super::{Entry, Judge, Mistake, Suggestion, Verdict};
use crate::chart::is_partial;
use crate::merge::{Leaf, LeafId};
use crate::path::KeyPath;
use crate::source::Place;

const MOST_RIVALS_NAMED: usize = 3;

/// Keys that are looked for in the text of the chart's helpers.
const MOST_SEARCHES: usize = 200;

impl Judge<'_> {
    pub(super) fn ignored(&self, id: LeafId, leaf: &Leaf) -> Entry {
        let mut entry = Entry::new(id, leaf, Verdict::Ignored, "no template reads this key");
        if let Some(copy) = self.imported_copy(leaf) {
            let message = "import-values copies only a subchart's defaults, so the parent does not see this";
            let read_at = self.evidence.read_at(&copy).map(|site| self.trace.place(site));
            let suggestion = Some(Suggestion::new(copy, Mistake::WrongParent));
            return Entry { message: message.into(), suggestion, ..entry }.see("the chart reads it here", read_at);
        }
        match self.suggest(&leaf.path, Some(leaf)).into_iter().next() {
            Some(suggestion) => {
                entry.subject = suggestion.wrong_keys(&leaf.path);
                entry.message = suggestion.describe(&leaf.path, self.merged, leaf.syntax);
                let read_at = self.evidence.read_at(&suggestion.path).map(|site| self.trace.place(site));
                entry = entry.see("the chart reads it here", read_at);
                let spelled = |rival: &KeyPath| {
                    rival.prefix(rival.len() - (leaf.path.len() - entry.subject).min(rival.len() - 1)).to_string()
                };
                let rivals: Vec<String> = suggestion.rivals.iter().take(MOST_RIVALS_NAMED).map(spelled).collect();
                entry.help = (!rivals.is_empty()).then(|| format!("or you may have meant {}", rivals.join(", ")));
                entry.suggestion = Some(suggestion);
            }
            None => {
                // A global may be read only in a subchart, which has its own copy.
                let unread_keys =
                    |path: &&KeyPath| (path.len() - self.evidence.read_prefix(path)).clamp(1, leaf.path.len());
                let nearest = [&leaf.path]
                    .into_iter()
                    .chain(&self.merged.landings[id])
                    .min_by_key(unread_keys)
                    .unwrap_or(&leaf.path);
                entry.subject = leaf.path.len() + 1 - unread_keys(&nearest);
                entry.help =
                    Some(self.evidence.describe_level(nearest, nearest.len().saturating_sub(unread_keys(&nearest))));
                if let Some(place) = self.dead_mention(leaf) {
                    entry.message = "only a named template that nothing includes reads this key".into();
                    entry = Entry { help: None, subject: leaf.path.len(), ..entry }.see("the dead code", Some(place));
                }
            }
        }
        entry
    }

    /// Where a parent reads its own copy of the subchart's default that `leaf` replaces.
    fn imported_copy(&self, leaf: &Leaf) -> Option<KeyPath> {
        let parts = self.merged.root.along(&leaf.path);
        let mut imports = parts[1..].iter().flat_map(|part| part.imports().into_iter().map(move |pair| (part, pair)));
        imports.find_map(|(part, (from, to))| {
            let rest = leaf.path.strip_prefix(&part.prefix.join(&KeyPath::dotted(&from))[..])?;
            let to: Vec<_> = to.split('.').filter(|key| !key.is_empty()).map(Into::into).collect();
            Some(part.prefix.parent().join(&to).join(rest))
                .filter(|copy| !rest.is_empty() && self.evidence.is_read(copy))
        })
    }

    /// Where a helper spells out a key that the trace never met. Whoever searches for the key will find that.
    fn dead_mention(&self, leaf: &Leaf) -> Option<Place> {
        self.searches.set(self.searches.get() + 1);
        let part = *self
            .merged
            .root
            .along(&leaf.path)
            .last()
            .filter(|_| !leaf.is_default && self.searches.get() <= MOST_SEARCHES)?;
        let wanted = format!(".Values.{}", KeyPath(leaf.path[part.prefix.len()..].to_vec()));
        part.chart.templates.iter().filter(|(name, _)| is_partial(name)).find_map(|(_, source)| {
            let (text, mut hits) = (&source.text, source.text.match_indices(&wanted).map(|(at, _)| at));
            let is_code = |at: usize| {
                text[..at]
                    .rfind("{{")
                    .is_some_and(|open| !text[open..at].contains("/*") && !text[open..at].contains("}}"))
            };
            let at = hits.find(|&at| is_code(at) && !text[at + wanted.len()..].starts_with(char::is_alphanumeric))?;
            Some(source.place(at..at + wanted.len()))
        })
    }
}
