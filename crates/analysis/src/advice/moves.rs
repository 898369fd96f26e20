//! Tries each suggested key, with the value as it is and in other shapes. A suggestion that fails gives way to a rival.

use std::cell::LazyCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use values_why_base::path::KeyPath;
use values_why_engine::merge::Leaf;

use super::tester::{KeptOut, Outcome, Tester};
use super::{Adviser, Reshape, Revisions, ValueEdit, ValueOwner};
use crate::suggest::{Mistake, Proof, Suggestion, is_empty};
use crate::verdict::{Assessment, Judge, Verdict};

const MOST_RIVALS_TRIED: usize = 2;
const MOST_RIVALS_OFFERED: usize = 3;
const MOST_SHAPES_TRIED: usize = 3;

impl Adviser<'_> {
    /// Tries the suggestions that have not been tried yet.
    pub fn try_moves(self, owners: &[ValueOwner]) -> Revisions {
        let judge = LazyCell::new(|| self.analysis.judge(self.dialect));
        let mut revisions = Vec::new();
        for &owner in owners {
            let untried: Vec<_> = self.assessments_of(owner).filter(|(_, it)| is_untried(advised(it))).collect();
            if untried.is_empty() {
                continue;
            }
            let written = self.written_keys(owner);
            // Where the key is set already, the user has two values for it, and only they can choose.
            let namesake = |assessment: &Assessment| {
                let other = written.get(&advised(assessment).suggestion.as_ref()?.path)?;
                if other.layer >= self.leaf(assessment.leaf).layer { Some(*other) } else { None }
            };
            let candidates_of = |(_, assessment): &(usize, &Assessment)| match namesake(assessment) {
                Some(_) => Vec::new(),
                None => self.moves_of(advised(assessment)),
            };
            let candidates: Vec<Vec<ValueEdit>> = untried.iter().map(candidates_of).collect();
            for ((index, old), outcome) in untried.into_iter().zip(Tester::new(self).first_standing(&candidates)) {
                let revise = |assessment: Assessment| match namesake(old) {
                    Some(other) if self.is_other_setting(&assessment, other) => {
                        let leaf = self.leaf(assessment.leaf);
                        judge.without_suggestion(assessment, leaf)
                    }
                    Some(other) => with_namesake(assessment, other),
                    None => self.with_outcome(assessment, &outcome, &judge),
                };
                let if_removable = old.if_removable.as_deref().map(|removable| Box::new(revise(removable.clone())));
                revisions.push((index, Assessment { if_removable, ..revise(old.clone()) }));
            }
        }
        Revisions(revisions)
    }

    /// The other homes of leaves that move together, best first. In each, all of them stand.
    pub fn other_moves(self, group: &[&Assessment]) -> Vec<Vec<ValueEdit>> {
        let to_rival = |rank: usize| {
            let edit = |assessment: &&Assessment| {
                let suggestion = assessment.suggestion.as_ref()?;
                let rival = suggestion.rivals.get(rank).filter(|rival| **rival != suggestion.path)?;
                Some(vec![ValueEdit::moving(assessment.leaf, self.leaf(assessment.leaf), rival)])
            };
            let candidates: Vec<Vec<ValueEdit>> = group.iter().map(edit).collect::<Option<_>>()?;
            let outcomes = Tester::new(self).first_standing(&candidates);
            outcomes.iter().map(|outcome| outcome.edit().cloned()).collect()
        };
        (0..MOST_RIVALS_OFFERED).filter_map(to_rival).collect()
    }

    /// Whether an unread key was hardly meant for `other`, given that this is set too.
    fn is_other_setting(self, assessment: &Assessment, other: &Leaf) -> bool {
        let leaf = self.leaf(assessment.leaf);
        // A chart's own defaults that have both keys document two settings.
        let is_documented = leaf.is_default && self.analysis.merged.root.along(&leaf.path).len() == 1;
        (is_unread(assessment) && is_documented) || (is_only_guessed(assessment) && other.path.len() <= leaf.path.len())
    }

    /// The owner's leaves that hold something and stay where they are, by path. Of several, it is the strongest.
    fn written_keys(&self, owner: ValueOwner) -> FxHashMap<&KeyPath, &Leaf> {
        let staying = self.assessments_of(owner).filter(|(_, assessment)| assessment.suggestion.is_none());
        let leaves = staying.map(|(_, assessment)| self.leaf(assessment.leaf));
        leaves.filter(|leaf| !leaf.value.is_null() && !leaf.value.is_map()).map(|leaf| (&leaf.path, leaf)).collect()
    }

    /// Best first: the suggestion, its value in other shapes, and then its rivals.
    fn moves_of(self, assessment: &Assessment) -> Vec<ValueEdit> {
        let moving = |to: &KeyPath| ValueEdit::moving(assessment.leaf, self.leaf(assessment.leaf), to);
        let reshaped = |length: usize, to: KeyPath| -> Vec<ValueEdit> {
            let block = self.block_at(assessment.leaf, length).map(|block| ValueEdit { to, ..block });
            // A template that prints a value bare is a fault of its own, which is reported once the key is in its place.
            let edits = block.iter().flat_map(|block| self.reshaped(block, true));
            edits.filter(|edit| edit.reshape != Some(Reshape::QuoteInside)).take(MOST_SHAPES_TRIED).collect()
        };
        let path = &self.leaf(assessment.leaf).path;
        let Some(suggestion) = &assessment.suggestion else {
            return assessment.near_key.clone().map(|to| reshaped(assessment.subject, to)).unwrap_or_default();
        };
        // Where the new path leads through a list, the map that the leaf is in has the wrong shape.
        let is_in_list = |up: &usize| {
            let parent = suggestion.path.prefix(suggestion.path.len() - up);
            self.analysis.merged.defaults.get(&parent).is_some_and(|default| default.is_list())
        };
        let shared = suggestion.path.shared_end(path).min(path.len() - 1);
        let up = (1..=shared).find(is_in_list).filter(|_| path.iter().all(|key| key.name().is_some())).unwrap_or(0);
        let reshaped = reshaped(path.len() - up, suggestion.path.prefix(suggestion.path.len() - up));
        let rivals = suggestion.rivals.iter().take(MOST_RIVALS_TRIED).map(moving);
        [moving(&suggestion.path)].into_iter().chain(reshaped).chain(rivals).collect()
    }

    fn with_outcome(self, mut assessment: Assessment, outcome: &Outcome<'_>, judge: &Judge<'_>) -> Assessment {
        let leaf = self.leaf(assessment.leaf);
        let is_unread = is_unread(&assessment);
        let near_key = assessment.near_key.take();
        match outcome {
            Outcome::Stands(_, Some(kept_out)) if is_unread && is_far_fetched(&assessment, leaf, kept_out) => {
                judge.without_suggestion(assessment, leaf)
            }
            Outcome::Stands(edit, switch) => {
                if is_unread && assessment.suggestion.as_ref().is_none_or(|first| !first.path.starts_with(&edit.to)) {
                    let other = match &assessment.suggestion {
                        Some(first) => first.rival(&edit.to, &leaf.path),
                        None => Suggestion::new(edit.to.clone(), Mistake::OtherName),
                    };
                    assessment = judge.with_suggestion(assessment, leaf, other);
                    assessment.subject = assessment.subject.min(edit.from.len());
                }
                let Some(suggestion) = &mut assessment.suggestion else { return assessment };
                suggestion.sure &= edit.reshape.is_none() && suggestion.path == edit.to && near_key.is_none();
                suggestion.path = edit.to.clone();
                suggestion.proof = Proof::Stands;
                if let Some(reshape) = edit.reshape {
                    assessment = assessment.with_more_help(reshape.words(&edit.value, leaf));
                    assessment.rewrite = Some(Arc::new(ValueEdit::clone(edit)));
                }
                match switch {
                    Some(KeptOut { reason, .. }) if assessment.verdict.is_mistake() => assessment
                        .with_more_help(format!("after the edits of this report, {} is inactive: {reason}", edit.to)),
                    _ => assessment,
                }
            }
            Outcome::Fails(reason) | Outcome::Refused(reason) => match &mut assessment.suggestion {
                None => assessment,
                Some(suggestion) if is_unread && !is_meant(suggestion, outcome) => {
                    judge.without_suggestion(assessment, leaf)
                }
                Some(suggestion) => {
                    suggestion.sure = false;
                    suggestion.proof =
                        if matches!(outcome, Outcome::Refused(_)) { Proof::Arrives } else { Proof::Fails };
                    let help = format!("at {}, this value does not work either: {reason}", suggestion.path);
                    assessment.help(help)
                }
            },
            Outcome::Untried => {
                assessment.suggestion.iter_mut().for_each(|suggestion| suggestion.sure = false);
                assessment
            }
        }
    }
}

/// The assessment whose advice is tried. For the last key of a map, that is the one which Helm may bring back.
fn advised(assessment: &Assessment) -> &Assessment {
    assessment.if_removable.as_deref().unwrap_or(assessment)
}

/// Whether a key is the one meant although the value does not work there. A field that takes it speaks for a guess.
fn is_meant(suggestion: &Suggestion, outcome: &Outcome<'_>) -> bool {
    suggestion.is_plain_slip() || (suggestion.is_close() && matches!(outcome, Outcome::Refused(_)))
}

fn is_unread(assessment: &Assessment) -> bool {
    assessment.verdict == Verdict::Ignored && assessment.found_by.is_none()
}

/// Whether nothing but a likeness speaks for the suggestion of an unread key.
fn is_only_guessed(assessment: &Assessment) -> bool {
    is_unread(assessment) && assessment.suggestion.as_ref().is_some_and(|it| !it.is_close() && !it.is_respelling())
}

/// Whether a move is too unlikely for advice, given that the value would still do nothing there.
fn is_far_fetched(assessment: &Assessment, leaf: &Leaf, kept_out: &KeptOut) -> bool {
    let is_move = assessment.suggestion.as_ref().is_some_and(|it| !it.is_respelling());
    is_only_guessed(assessment) || (is_move && (!kept_out.has_way_in || is_empty(&leaf.value)))
}

fn is_untried(assessment: &Assessment) -> bool {
    (assessment.near_key.is_some() && !assessment.is_default_value)
        || assessment.suggestion.as_ref().is_some_and(|it| it.proof == Proof::Untried)
}

fn with_namesake(mut assessment: Assessment, other: &Leaf) -> Assessment {
    let Some(suggestion) = &mut assessment.suggestion else { return assessment };
    suggestion.sure = false;
    suggestion.proof = Proof::Fails;
    assessment.help(format!("{} is set too, at {}: keep one value, there", other.path, other.place().brief()))
}
