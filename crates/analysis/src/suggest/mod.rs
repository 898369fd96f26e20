//! Finds the path that someone meant, among those that the chart reads.

mod blocks;
mod fields;
mod fit;
mod likely;
mod names;
mod rank;
mod regroup;
mod search;

use rustc_hash::FxHashMap;

use values_why_base::path::KeyPath;
use values_why_engine::merge::{Leaf, Merged};
use values_why_engine::release::Syntax;
use values_why_engine::trace::PathId;

pub(super) use self::blocks::{Unread, keep_together};
pub(super) use self::fit::{is_empty, offered_keys};
pub(super) use self::likely::likely_keys;
pub(super) use self::names::{is_other_name, is_switch_name, is_typo};
pub(super) use self::rank::{Ranked, best_of, same_type};
pub(super) use self::search::GENERIC_KEYS;
pub(crate) use self::search::Suggester;
use crate::verdict::Evidence;

pub(crate) const LEADING_DOT: &str = "Helm drops a key that starts with a dot: a path has no `.Values.` before it";

/// The most serious edit on the way from the written path to the right one. The variants are in that order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mistake {
    /// A key with dots in it stands for several.
    Dotted,
    /// Several keys stand for one with dots in it.
    Split,
    Case,
    Typo,
    MissingParent,
    ExtraParent,
    /// A subchart's name stands for its alias.
    Alias,
    WrongParent,
    /// Another word for the same thing, such as `replicas` for `replicaCount`.
    OtherName,
    /// The same words in more or fewer keys, such as `service.type` for `serviceType`.
    Regrouped,
}

/// What a trial has shown of a suggestion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    Untried,
    Stands,
    /// The value then comes out in a field that exists, and Kubernetes refuses it for what it is.
    Arrives,
    /// The path is the one meant, but the value does not work there or has a rival there.
    Fails,
}

#[derive(Clone, Debug)]
pub struct Suggestion {
    pub path: KeyPath,
    pub mistake: Mistake,
    /// Whether it is the only candidate left, and so may be applied unasked.
    pub sure: bool,
    pub proof: Proof,
    /// The other paths that fit about as well.
    pub rivals: Vec<KeyPath>,
    cost: u32,
    /// Whether it rests on more than what the chart reads.
    is_guess: bool,
}

impl Suggestion {
    pub fn new(path: KeyPath, mistake: Mistake) -> Self {
        Self { path, mistake, sure: false, proof: Proof::Untried, rivals: Vec::new(), cost: 0, is_guess: false }
    }

    /// Whether a trial has shown that the value comes out at its path.
    pub fn arrives(&self) -> bool {
        matches!(self.proof, Proof::Stands | Proof::Arrives)
    }

    /// Whether one small mistake explains it.
    pub(crate) fn is_close(&self) -> bool {
        self.cost <= search::ONE_MISTAKE
    }

    /// Whether the name alone shows what was meant, even if the value does not work there.
    pub(crate) fn is_plain_slip(&self) -> bool {
        self.is_close() && !self.is_guess && self.rivals.is_empty()
    }

    pub(crate) fn sure_only_if(self, may_be_sure: bool) -> Self {
        Self { sure: self.sure && may_be_sure, ..self }
    }

    /// One of its rivals, as a guess in its place.
    pub(crate) fn rival(&self, path: &KeyPath, written: &KeyPath) -> Self {
        let mistake = if path.last() == written.last() { Mistake::WrongParent } else { Mistake::OtherName };
        Self { cost: self.cost, is_guess: true, ..Self::new(path.clone(), mistake) }
    }

    /// Whether it only spells a key in another way, and moves nothing.
    pub(crate) fn is_respelling(&self) -> bool {
        self.mistake <= Mistake::Typo || self.mistake >= Mistake::OtherName
    }

    /// How many keys at the start of `written` are wrong, or in the wrong place.
    pub(crate) fn wrong_keys(&self, written: &KeyPath) -> usize {
        (written.len() - self.path.shared_end(written)).max(self.path.shared_start(written) + 1).min(written.len())
    }

    pub fn describe(&self, written: &KeyPath, merged: &Merged, syntax: Syntax) -> String {
        let start = self.path.shared_start(written).min(written.len() - 1).min(self.path.len() - 1);
        let wrong = &written[start];
        let right = &self.path[start];
        let is_subchart = merged.root.along(&self.path).len() > start + 1;
        let moved = self.path.len().saturating_sub(self.path.shared_end(written));
        let parent = self.path.prefix(moved);
        let is_other_switch = self.path.shared_end(written) == 1
            && self.path.last().and_then(|key| key.name()).is_some_and(is_switch_name);
        let is_in_doubt = (is_other_switch && self.mistake == Mistake::ExtraParent)
            || self.is_guess
            || !self.rivals.is_empty()
            || !self.is_close();
        let belongs = if is_in_doubt { "perhaps it belongs" } else { "it belongs" };
        match self.mistake {
            _ if written[0].name() == Some("") => LEADING_DOT.into(),
            Mistake::Dotted
                if matches!(syntax, Syntax::Flag | Syntax::TerraformSet | Syntax::PathField(_) | Syntax::SetMap) =>
            {
                "the escaped dot makes this one key, where the chart reads two".into()
            }
            Mistake::Dotted => "one key with a dot in it: dots nest only in --set".into(),
            Mistake::Split => "the chart's key has a dot in it, which is read here as nesting".into(),
            Mistake::Case => format!("the chart spells it {right}"),
            Mistake::Typo => format!("no template reads {wrong}; the chart has {right}"),
            Mistake::OtherName => format!("no template reads {wrong}; perhaps you meant {right}"),
            Mistake::Regrouped => format!("not read here: the chart has {}", self.path),
            Mistake::Alias => format!("this subchart goes by its alias, {right}"),
            Mistake::MissingParent if is_subchart && !is_in_doubt => {
                format!("only the subchart {right} reads it, so it belongs under {parent}")
            }
            Mistake::WrongParent if is_subchart && start == 0 && wrong.name() != Some("global") => {
                format!("no template reads it under {wrong}; the subchart {right} does")
            }
            Mistake::ExtraParent if moved > start => format!("not read here: the chart has {}", self.path),
            Mistake::ExtraParent if start == 0 && moved == 0 => {
                format!("the chart reads these keys at the top level, not under {wrong}")
            }
            Mistake::ExtraParent if is_in_doubt => format!("not read here: {belongs} beside {wrong}, not under it"),
            Mistake::ExtraParent => format!("indented too far: it belongs beside {wrong}, not under it"),
            Mistake::MissingParent | Mistake::WrongParent => format!("not read here: {belongs} under {parent}"),
        }
    }
}

/// A path that the search reached.
struct Candidate {
    suggestion: Suggestion,
    /// The last node that the chart names on the way.
    node: PathId,
    /// Whether the path goes on from there into a free-form map.
    is_free: bool,
}

impl Suggester {
    /// The paths that may be meant for `path`, best first. `leaf` is what was written there, if anything.
    pub(crate) fn ranked(&self, evidence: &Evidence<'_>, path: &KeyPath, leaf: Option<&Leaf>) -> Vec<Ranked> {
        let mut best: FxHashMap<KeyPath, Ranked> = FxHashMap::default();
        for candidate in self.plausible(evidence, path, leaf) {
            if leaf.is_some_and(|leaf| fit::wanted_instead(evidence, &candidate, &leaf.value).is_some()) {
                continue;
            }
            let Some(ranked) = Ranked::new(evidence, candidate, path, leaf) else { continue };
            if best.get(&ranked.suggestion.path).is_none_or(|known| ranked.rank < known.rank) {
                best.insert(ranked.suggestion.path.clone(), ranked);
            }
        }
        rank::sorted(evidence, path, best.into_values().collect())
    }

    /// The nearest path that is no suggestion only because of the value, and what the chart takes there.
    pub(super) fn misfit(&self, evidence: &Evidence<'_>, leaf: &Leaf) -> Option<(Suggestion, &'static str)> {
        let near = self.plausible(evidence, &leaf.path, Some(leaf)).filter(|near| near.suggestion.is_respelling());
        let misfits =
            near.filter_map(|near| Some((fit::wanted_instead(evidence, &near, &leaf.value)?, near.suggestion)));
        let (wanted, nearest) = misfits.min_by_key(|(_, near)| (near.cost, near.path.clone()))?;
        Some((nearest, wanted))
    }

    fn plausible(
        &self,
        evidence: &Evidence<'_>,
        path: &KeyPath,
        leaf: Option<&Leaf>,
    ) -> impl Iterator<Item = Candidate> {
        let is_offered = offered_keys(evidence, path).is_some();
        let is_own =
            leaf.is_some_and(|leaf| leaf.is_default && leaf.value.to_text().is_some_and(|text| !text.is_empty()));
        let found = self.search(evidence, path).into_iter().chain(fields::usual_parents(evidence, path));
        let found = found.chain(regroup::regrouped(evidence, path));
        found.filter(move |candidate| !is_offered || fit::is_same_setting(evidence, candidate, path, is_own))
    }
}
