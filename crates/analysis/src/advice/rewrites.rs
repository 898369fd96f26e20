//! Tries a `mismatched` value, and the maps and lists around it, in other shapes.

use std::sync::Arc;

use values_why_base::path::{Key, KeyPath};
use values_why_base::yaml::{Data, Node};
use values_why_engine::merge::{Leaf, LeafId};
use values_why_engine::release::{Assignment, Content, Layer, Syntax};
use values_why_engine::trace::Uses;

use super::shapes::{Reshape, Wanted, reshapes, with_right_unit};
use super::tester::{Outcome, Tester};
use super::{Adviser, Revisions, ValueEdit, ValueOwner};
use crate::rules::registry::failures::FAILS_HELM;
use crate::rules::registry::kubernetes::{FRACTION_OF_A_BYTE, REJECTED_LATER};
use crate::verdict::{Assessment, Verdict};

/// The most maps above a leaf that may be the one in the wrong shape.
const MOST_PARENTS: usize = 5;
/// The most findings of one release for which a rewrite is sought.
const MOST_FINDINGS: usize = 200;

impl Adviser<'_> {
    pub(super) fn try_rewrites(self, owners: &[ValueOwner]) -> Revisions {
        let lacks_advice = |it: &Assessment| {
            it.verdict == Verdict::Mismatched && it.tried_suggestion().is_none() && !self.is_only_hashed(it.leaf)
        };
        let mut revisions = Vec::new();
        for &owner in owners {
            let findings: Vec<_> =
                self.assessments_of(owner).filter(|(_, it)| lacks_advice(it)).take(MOST_FINDINGS).collect();
            let candidates: Vec<Vec<_>> = findings
                .iter()
                .map(|(_, it)| {
                    self.unit_of(it).into_iter().chain(self.rewrites_of(it.leaf, it.has_refused_shape())).collect()
                })
                .collect();
            for ((index, assessment), outcome) in
                findings.into_iter().zip(Tester::new(self).first_standing(&candidates))
            {
                if let Outcome::Stands(edit, None) = outcome {
                    revisions.push((
                        index,
                        assessment.clone().with_rewrite(Arc::new(edit.clone()), self.leaf(assessment.leaf)),
                    ));
                }
            }
        }
        Revisions(revisions)
    }

    /// The edit of a quantity that Kubernetes refuses, or takes for a fraction of a byte.
    fn unit_of(self, finding: &Assessment) -> Option<ValueEdit> {
        let is_refused = finding.kubernetes.as_ref().is_some_and(|answer| answer.is_about_content);
        if !is_refused && ![Some(FRACTION_OF_A_BYTE), Some(REJECTED_LATER)].contains(&finding.found_by) {
            return None;
        }
        let edit = self.block_at(finding.leaf, self.leaf(finding.leaf).path.len())?;
        // `500m` is a sound amount of anything but bytes, and is then refused for another reason.
        let is_milli = edit.value.as_str()?.ends_with('m') && finding.found_by != Some(FRACTION_OF_A_BYTE);
        Some(ValueEdit {
            value: with_right_unit(&edit.value).filter(|_| !is_milli)?,
            reshape: Some(Reshape::Unit),
            ..edit
        })
    }

    /// Where no Helm is at hand to say so, blames the value on which the trace fails, if another shape of it works.
    pub(super) fn try_failing_value(self) -> Revisions {
        let blame = || {
            let id = self.analysis.failing_leaf().filter(|_| self.analysis.render.is_none())?;
            let (index, _) =
                self.assessments_of(ValueOwner::User).find(|(_, it)| it.leaf == id && it.verdict == Verdict::Used)?;
            let (trace, leaf) = (&self.analysis.trace, self.leaf(id));
            let finding = Assessment::new(id, leaf, Verdict::Mismatched, "a template fails on it, and so would Helm");
            let finding = Assessment { found_by: Some(FAILS_HELM), ..finding };
            let finding = finding.see("Helm would fail here", Some(trace.place(trace.failure()?.site)));
            Some((index, finding.with_rewrite(Arc::new(self.rewrite_of(id)?), leaf)))
        };
        Revisions(Vec::from_iter(blame()))
    }

    /// Whether a leaf comes out only in a checksum, which takes any shape.
    fn is_only_hashed(self, id: LeafId) -> bool {
        let paths = self.analysis.trace.paths();
        paths.find(&self.leaf(id).path).is_some_and(|node| paths[node].live == Uses::HASHED)
    }

    /// The best rewrite that stands for a leaf on which Helm fails.
    pub fn rewrite_of(self, id: LeafId) -> Option<ValueEdit> {
        match Tester::new(self).first_standing(&[self.rewrites_of(id, true)]).pop()? {
            Outcome::Stands(edit, None) => Some(edit.clone()),
            _ => None,
        }
    }

    /// Best first. `is_refused` says that Helm or Kubernetes refuses the leaf, so that a trial can tell shapes apart.
    fn rewrites_of(self, id: LeafId, is_refused: bool) -> Vec<ValueEdit> {
        let leaf = self.leaf(id);
        let lengths = (1..=leaf.path.len()).rev().take(MOST_PARENTS + 1);
        let whole = self.leaf(leaf.list.unwrap_or(id));
        let may_be_wrong = |length: &usize| {
            *length >= whole.path.len() || self.wanted_at(&leaf.path.prefix(*length)).may_be_other_than_map()
        };
        let mut blocks: Vec<ValueEdit> =
            lengths.filter(may_be_wrong).filter_map(|length| self.block_at(id, length)).collect();
        // A key whose shape is not the default's is the likeliest to be at fault, and then a list as a whole.
        blocks.sort_by_key(|block| {
            let is_whole_list = leaf.list.is_some_and(|list| self.leaf(list).path == block.from);
            let is_bare_item = matches!(leaf.path.last(), Some(Key::Index(_)));
            (!self.wanted_at(&block.from).differs_from(&block.value), !(is_whole_list && is_bare_item))
        });
        blocks.iter().flat_map(|block| self.reshaped(block, is_refused)).collect()
    }

    /// An edit with its value in each other shape that the chart may take at its new key.
    pub(super) fn reshaped(self, edit: &ValueEdit, is_refused: bool) -> Vec<ValueEdit> {
        let mut has_unknown = false;
        edit.value.clone().walk_mut(&mut |node| has_unknown |= matches!(node.data, Data::Unknown));
        if has_unknown {
            return Vec::new();
        }
        let found = reshapes(&edit.value, &self.wanted_at(&edit.to), is_refused).into_iter();
        found.map(|(reshape, value)| ValueEdit { value, reshape: Some(reshape), ..edit.clone() }).collect()
    }

    fn wanted_at(self, path: &KeyPath) -> Wanted {
        Wanted::at(&self.analysis.merged, self.analysis.trace.paths(), path)
    }

    /// The key that the first `length` keys of a leaf's path lead to, as an edit that changes nothing yet.
    pub(super) fn block_at(self, id: LeafId, length: usize) -> Option<ValueEdit> {
        let leaf = self.leaf(id);
        let from = leaf.path.prefix(length);
        let place = leaf.keys.get(length.checked_sub(1)?)?.clone();
        let whole = leaf.list.unwrap_or(id);
        let (leaves, value) = match from.strip_prefix(&self.leaf(whole).path[..]) {
            Some(rest) => (vec![whole], self.leaf(whole).value.at(rest)?.clone()),
            None => self.map_at(&from, leaf)?,
        };
        // A list that a flag edits is partly another layer's.
        let is_shared = leaves.iter().any(|&id| self.leaf(id).patch.as_ref().is_some_and(|patch| patch.base.is_some()));
        if is_shared { None } else { Some(ValueEdit { leaves, place, to: from.clone(), from, value, reshape: None }) }
    }

    /// The leaves that are written in one map with `member`, and that map. `None` if a later layer replaces any.
    fn map_at(self, path: &KeyPath, member: &Leaf) -> Option<(Vec<LeafId>, Node)> {
        let key_place = |leaf: &Leaf| leaf.keys.get(path.len() - 1).cloned();
        let is_together = |leaf: &Leaf| match member.syntax {
            Syntax::Flag | Syntax::TerraformSet => leaf.syntax == member.syntax,
            _ => key_place(leaf) == key_place(member),
        };
        let mut layer = Layer::new(Content::Tree(Node::new(Data::Map(Vec::new()), key_place(member)?)), member.syntax);
        let mut ids = Vec::new();
        for (id, leaf) in self.analysis.merged.leaves.iter().enumerate() {
            let Some(rest) = leaf.path.strip_prefix(&path[..]) else { continue };
            if leaf.list.is_some() || leaf.is_default != member.is_default || !is_together(leaf) {
                continue;
            }
            if leaf.loss.is_some() {
                return None;
            }
            layer.put(Assignment {
                path: KeyPath(rest.to_vec()),
                place: leaf.place().clone(),
                value: leaf.value.clone(),
            });
            ids.push(id);
        }
        Some((ids, layer.tree_mut()?.clone()))
    }
}

impl Assessment {
    /// The same finding, about the key that `rewrite` edits. The words for the edit replace the rule's guess.
    pub fn with_rewrite(self, rewrite: Arc<ValueEdit>, leaf: &Leaf) -> Self {
        let help = rewrite.reshape.map(|reshape| reshape.words(&rewrite.value, leaf));
        Self { subject: rewrite.from.len(), help, suggestion: None, rewrite: Some(rewrite), ..self }
    }
}
