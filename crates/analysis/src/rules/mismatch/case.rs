//! What a mismatch rule is given.

use smallvec::SmallVec;

use values_why_engine::merge::{Leaf, LeafId, Tree};
use values_why_engine::trace::{PathId, Uses};

use super::rewritten::{RewrittenPrint, RewrittenPrints};
use crate::rendered::{Print, Prints};
use crate::verdict::{Assessment, Judge, Verdict};

/// One used leaf, with what the rules ask about it.
pub(super) struct Case<'c> {
    pub judge: &'c Judge<'c>,
    pub prints: &'c Prints<'c>,
    rewritten: &'c RewrittenPrints<'c>,
    pub id: LeafId,
    pub leaf: &'c Leaf,
    /// How the code that runs uses it.
    pub uses: Uses,
    /// What the chart has at its path, unless that is null.
    pub default: Option<Tree>,
    /// For each path at which templates meet it, the trace's last node on the way, and how many keys lie beyond.
    nearest: SmallVec<[(PathId, usize); 4]>,
}

impl<'c> Case<'c> {
    pub(super) fn new(
        judge: &'c Judge<'c>,
        prints: &'c Prints<'c>,
        rewritten: &'c RewrittenPrints<'c>,
        id: LeafId,
    ) -> Self {
        let merged = judge.merged;
        let leaf = &judge.merged.leaves[id];
        let default =
            if leaf.is_default { merged.subchart_default(&leaf.path) } else { merged.defaults.get(&leaf.path) };
        let default = default.filter(|default| !default.is_null() && leaf.list.is_none());
        let nearest = merged.read_paths[id].iter().map(|path| judge.trace.paths().last_along(path)).collect();
        let case = Self { judge, prints, rewritten, id, leaf, uses: Uses::NONE, default, nearest };
        Self { uses: case.nodes(0).map(|node| judge.trace.paths()[node].live).collect(), ..case }
    }

    /// The `mismatched` assessment that a rule returns.
    pub(super) fn finding(&self, message: impl Into<String>, help: impl Into<String>) -> Assessment {
        let paths = self.judge.trace.paths();
        let site = self.nodes(0).find_map(|node| paths[node].used_at);
        let assessment = Assessment::new(self.id, self.leaf, Verdict::Mismatched, message).help(help);
        assessment.see("used here", site.map(|site| self.judge.trace.place(site)))
    }

    /// Whether all that comes of the leaf is a line in a record of all the values.
    pub(super) fn is_only_recorded(&self) -> bool {
        let mut reaches = self.nodes(0).map(|node| self.judge.trace.paths().reach(node));
        reaches.clone().any(|reach| reach.is_recorded) && !reaches.any(|reach| reach.is_direct)
    }

    /// Each place in the manifests that shows the map or list `height` levels above the leaf, or the leaf itself.
    pub(super) fn prints(&self, height: usize) -> impl Iterator<Item = Print<'_>> {
        self.nodes(height).flat_map(|node| self.prints.of(node))
    }

    /// As [`Self::prints`], where the manifests show only what a function has made of the print.
    pub(super) fn rewritten_prints(&self, height: usize) -> impl Iterator<Item = RewrittenPrint<'_>> {
        self.nodes(height).flat_map(|node| self.rewritten.of(node)).copied()
    }

    /// The trace's nodes that stand `height` levels above the leaf.
    fn nodes(&self, height: usize) -> impl Iterator<Item = PathId> + Clone {
        let paths = self.judge.trace.paths();
        let above = |node: PathId, levels: usize| (0..levels).fold(node, |node, _| paths[node].parent);
        self.nearest.iter().filter_map(move |&(node, beyond)| Some(above(node, height.checked_sub(beyond)?)))
    }

    /// `text`, which the leaf made, in backticks; or `instead` if a finding may not quote the leaf.
    pub(super) fn quoting(&self, text: &str, instead: &str) -> String {
        if self.judge.secrets.may_quote(self.id) { quoted(text) } else { instead.to_owned() }
    }
}

/// The start of a text, in backticks.
pub(super) fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    let first_line = text.trim().lines().next().unwrap_or_default();
    let cut: String = first_line.chars().take(LONGEST).collect();
    format!("`{cut}{}`", if cut.len() < text.trim().len() { "…" } else { "" })
}
