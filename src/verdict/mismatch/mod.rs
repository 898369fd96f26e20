//! Values that take effect, but not as meant. Each rule judges by what came out, and has a harmless twin.

mod keys;
mod prints;
mod scalars;
mod shapes;

use self::prints::{Print, Prints};
use super::{Entry, Judge, Verdict};
use crate::merge::{Leaf, LeafId, Tree};
use crate::trace::Uses;

/// One used leaf, with what the rules ask about it.
struct Case<'c> {
    judge: &'c Judge<'c>,
    prints: &'c Prints<'c>,
    id: LeafId,
    leaf: &'c Leaf,
    /// Its live uses.
    uses: Uses,
    /// What the chart has at its path, unless that is null.
    default: Option<Tree>,
}

type Rule = fn(&Case<'_>) -> Option<Entry>;

const RULES: [Rule; 14] = [
    scalars::mangled,
    shapes::scalar_for_container,
    shapes::wrong_container,
    keys::indented_into_free_form,
    shapes::nested_in_flat_map,
    shapes::dumped,
    shapes::empty_map_over_defaults,
    shapes::list_cut_by_index,
    scalars::false_as_text,
    scalars::swallowed,
    scalars::respelled,
    scalars::not_text,
    scalars::unrendered_template,
    keys::only_in_checksum,
];

impl Judge<'_> {
    pub(super) fn find_mismatches(&self, entries: &mut [Option<Entry>]) {
        let prints = Prints::new(self.trace);
        for (id, leaf) in self.merged.leaves.iter().enumerate().filter(|(_, leaf)| !leaf.is_unknown()) {
            // Inside a used list, a leaf has no entry unless it is a finding.
            if entries[id].as_ref().is_some_and(|entry| entry.verdict == Verdict::Used && entry.if_idle.is_none()) {
                let default = if leaf.is_default {
                    self.merged.subchart_default(&leaf.path)
                } else {
                    self.merged.defaults.get(&leaf.path)
                };
                let default = default.filter(|default| !default.is_null() && leaf.list.is_none());
                let case = Case { judge: self, prints: &prints, id, leaf, uses: self.uses_of(id), default };
                if let Some(entry) = RULES.iter().find_map(|rule| rule(&case)) {
                    entries[id] = Some(entry);
                }
            }
        }
    }
}

impl Case<'_> {
    fn entry(&self, message: impl Into<String>, help: impl Into<String>) -> Entry {
        let paths = self.judge.trace.paths();
        let site = self.judge.merged.landings[self.id].iter().find_map(|path| paths[paths.find(path)?].used_at);
        let entry = Entry::new(self.id, self.leaf, Verdict::Mismatched, message).help(help);
        entry.see("used here", site.map(|site| self.judge.trace.place(site)))
    }

    /// Each place in the manifests that shows the map or list `height` levels above the leaf, or the leaf itself.
    fn prints(&self, height: usize) -> impl Iterator<Item = Print<'_>> {
        let landings = self.judge.merged.landings[self.id].iter();
        let nodes =
            landings.filter_map(move |path| self.judge.trace.paths().find(&path[..path.len().checked_sub(height)?]));
        nodes.flat_map(|node| self.prints.of(node))
    }

    /// `text` in backticks, or `instead` if it might show a secret.
    fn quoting(&self, text: &str, instead: &str) -> String {
        const LONGEST: usize = 60;
        let first_line = text.trim().lines().next().unwrap_or_default();
        let cut: String = first_line.chars().take(LONGEST).collect();
        match self.judge.secrets.has(self.id) || self.judge.secrets.scrubbed(text) != text {
            true => instead.to_owned(),
            false => format!("`{cut}{}`", if cut.len() < text.trim().len() { "…" } else { "" }),
        }
    }
}
