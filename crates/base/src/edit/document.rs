//! Applies moves to one document, and refuses those that would change anything else in it.

use rustc_hash::FxHashSet;

use super::check::Contents;
use super::cut::cut;
use super::plan::{Step, plan, prefixes};
use super::slot::Slot;
use super::transplant::Layout;
use super::{Attempt, Refusals};
use crate::bisect::{Answer, Bisection};
use crate::path::Key;
use crate::yaml::{Entry, Node};

const ODD_FILE: &str = "the file is laid out in a way that cannot be edited safely";

/// Gives the new text. `block` is the header of the block scalar that the document stands in, if any.
pub(super) fn edit(text: String, block: Option<&str>, steps: &[Step], refused: &mut Refusals) -> String {
    apply_safe_edits(text, block, steps, refused, |step| step.index, Document::attempt)
}

/// Gives the text with as many of the edits made as `attempt` finds sound together.
pub(super) fn apply_safe_edits<'a, Edit: Clone>(
    text: String,
    block: Option<&'a str>,
    edits: &[Edit],
    refused: &mut Refusals,
    index: fn(&Edit) -> usize,
    attempt: impl Fn(&Document<'a>, &[Edit]) -> Option<(String, Refusals)>,
) -> String {
    let Some(document) = Document::read(&text, block) else {
        refused.extend(edits.iter().map(|edit| (index(edit), ODD_FILE.to_owned())));
        return text;
    };
    let mut best = (text, Vec::new());
    let mut bisection = Bisection::default();
    bisection.add(edits, &mut |edits| match attempt(&document, edits) {
        Some(result) => {
            best = result;
            Answer::Passes
        }
        None => Answer::Fails("that would change another value or a comment"),
    });
    refused.extend(bisection.faulty.iter().map(|(edit, reason)| (index(edit), reason.to_string())));
    refused.append(&mut best.1);
    best.0
}

/// A document that can be edited, as it was read.
pub(super) struct Document<'a> {
    block: Option<&'a str>,
    pub contents: Contents,
    pub tree: Slot,
    layout: Layout,
    lacks_final_newline: bool,
}

impl<'a> Document<'a> {
    fn read(text: &str, block: Option<&'a str>) -> Option<Self> {
        let contents = Contents::read(text, block)?;
        let newline = if text.matches("\r\n").count() * 2 > text.matches('\n').count() { "\r\n" } else { "\n" };
        let lacks_final_newline = !text.ends_with('\n');
        let padded = format!("{text}{}", if lacks_final_newline { newline } else { "" });
        let tree = cut(&padded).filter(|tree| tree.print(newline) == padded)?;
        Some(Self { block, contents, layout: Layout::of(&tree, newline), tree, lacks_final_newline })
    }

    /// The new text and the steps that were refused, unless the text fails the check.
    fn attempt(&self, steps: &[Step]) -> Option<(String, Refusals)> {
        let mut tree = self.tree.clone();
        let mut refused = Vec::new();
        let mut pending = plan(&self.contents.root, steps);
        pending.reverse();
        while let Some(step) = pending.pop() {
            match self.check_keys(&step).and_then(|()| self.layout.transplant(&tree, &step)) {
                Ok(moved) => tree = moved,
                Err(reason) if step.parts.is_empty() => refused.push((step.index, reason)),
                Err(_) => pending.extend(step.parts.into_iter().rev()),
            }
        }
        let undone: FxHashSet<usize> = refused.iter().map(|(index, _)| *index).collect();
        let made: Vec<&Step> = steps.iter().filter(|step| !undone.contains(&step.index)).collect();
        Some((self.print_checked(&tree, |new| self.contents.becomes(new, &made))?, refused))
    }

    pub(super) fn newline(&self) -> &'static str {
        self.layout.newline
    }

    /// The text of an edited tree, if it reads back as it should.
    pub(super) fn print_checked(&self, tree: &Slot, is_right: impl Fn(&Contents) -> bool) -> Option<String> {
        let text = tree.print(self.newline());
        // A block scalar that now ends the file needs the final newline to keep its value.
        let bare = if self.lacks_final_newline { text.strip_suffix("\r\n").or(text.strip_suffix('\n')) } else { None };
        let reads_back = |text: &&str| Contents::read(text, self.block).is_some_and(|new| is_right(&new));
        bare.into_iter().chain([text.as_str()]).find(reads_back).map(str::to_owned)
    }

    /// Finds the clashes that the slots do not show: with a repeated key, and with one that `<<` brings in.
    fn check_keys(&self, step: &Step) -> Attempt {
        let root = &self.contents.root;
        if entries_at(root, &step.from).count() > 1 {
            return Err("the key overrides another of the same name, which would start to count".into());
        }
        let mut targets =
            prefixes(&step.to).filter(|path| !step.from.starts_with(path) && !path.starts_with(&step.from));
        if targets.any(|path| entries_at(root, path).last().is_some_and(|entry| entry.place.text().starts_with('*'))) {
            return Err("the new key would clash with one that comes from an alias or `<<`".into());
        }
        Ok(())
    }
}

/// Every entry that gives the key at `path`. The last one counts.
pub(super) fn entries_at<'a>(root: &'a Node, path: &'a [Key]) -> impl Iterator<Item = &'a Entry> {
    let parent = path.split_last().and_then(|(_, parent)| root.at(parent));
    let name = path.last().and_then(Key::name);
    parent.map_or(&[][..], Node::entries).iter().filter(move |entry| Some(&*entry.key) == name)
}
