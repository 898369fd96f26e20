//! Finds the path that someone meant, among those that the chart reads.

mod fields;
mod fit;
mod names;
mod search;
pub mod sure;

use rustc_hash::FxHashMap;

use values_why_base::path::{Key, KeyPath};
use values_why_base::yaml::{Data, Node};
use values_why_engine::merge::{Leaf, Merged, Shape, Tree};
use values_why_engine::release::Syntax;
use values_why_engine::trace::{PathId, Uses};

pub(super) use self::fit::offered_keys;
pub(super) use self::names::{is_other_name, is_typo};
pub(super) use self::search::GENERIC_KEYS;
pub(crate) use self::search::Suggester;
use crate::verdict::Evidence;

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
}

#[derive(Clone, Debug)]
pub struct Suggestion {
    pub path: KeyPath,
    pub mistake: Mistake,
    /// Whether it is the only candidate left, and so may be applied unasked.
    pub sure: bool,
    /// The other paths that fit about as well.
    pub rivals: Vec<KeyPath>,
    cost: u32,
    /// Whether it rests on more than what the chart reads.
    is_guess: bool,
}

impl Suggestion {
    pub fn new(path: KeyPath, mistake: Mistake) -> Self {
        Self { path, mistake, sure: false, rivals: Vec::new(), cost: 0, is_guess: false }
    }

    /// Whether one small mistake explains it.
    pub(crate) fn is_close(&self) -> bool {
        self.cost <= search::ONE_MISTAKE
    }

    /// Whether it only spells a key in another way, and moves nothing.
    fn is_respelling(&self) -> bool {
        self.mistake <= Mistake::Typo || self.mistake == Mistake::OtherName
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
        let is_in_doubt = self.is_guess || !self.rivals.is_empty() || !self.is_close();
        let belongs = if is_in_doubt { "perhaps it belongs" } else { "it belongs" };
        match self.mistake {
            Mistake::Dotted if matches!(syntax, Syntax::Flag | Syntax::TerraformSet | Syntax::PathField(_)) => {
                "the escaped dot makes this one key, where the chart reads two".into()
            }
            Mistake::Dotted => "one key with a dot in it: dots nest only in --set".into(),
            Mistake::Split => "the chart's key has a dot in it, which is read here as nesting".into(),
            Mistake::Case => format!("the chart spells it {right}"),
            Mistake::Typo => format!("no template reads {wrong}; the chart has {right}"),
            Mistake::OtherName => format!("no template reads {wrong}; perhaps you meant {right}"),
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
    pub(crate) fn candidates(&self, evidence: &Evidence<'_>, path: &KeyPath, leaf: Option<&Leaf>) -> Vec<Suggestion> {
        let mut best: FxHashMap<KeyPath, (Rank, Suggestion)> = FxHashMap::default();
        for candidate in self.plausible(evidence, path, leaf) {
            let fits = leaf.is_none_or(|leaf| fit::wanted_instead(evidence, &candidate, &leaf.value).is_none());
            if !fits {
                continue;
            }
            let Some(rank) = rank(evidence, &candidate, path, leaf) else { continue };
            let known =
                best.entry(candidate.suggestion.path.clone()).or_insert_with(|| (rank, candidate.suggestion.clone()));
            if rank < known.0 {
                *known = (rank, candidate.suggestion);
            }
        }
        let mut ranked: Vec<(Rank, Suggestion)> = best.into_values().collect();
        ranked.sort_by(|a, b| (a.0, &a.1.path).cmp(&(b.0, &b.1.path)));
        prefer_own_chart(evidence, path, &mut ranked);
        let rivals = ranked.iter().skip(1).filter(|(other, _)| other.is_rival_of(&ranked[0].0));
        let rivals: Vec<KeyPath> = rivals.map(|(_, other)| other.path.clone()).collect();
        if rivals.len() > 1 && ranked[0].0.cost > search::ONE_MISTAKE {
            return Vec::new();
        }
        if let Some((rank, first)) = ranked.first_mut() {
            let judged = if first.mistake == Mistake::ExtraParent {
                path.len().min(first.path.shared_start(path) + 2)
            } else {
                path.len()
            };
            // A key in the chart's own defaults is one that it documents, so the user made no mistake.
            let is_documented = evidence.merged.defaults.get(&path[..judged]).is_some()
                && leaf.is_some_and(|leaf| !leaf.is_default && leaf.list.is_none());
            first.sure = !first.is_guess
                && !rank.is_other_type
                && rivals.is_empty()
                && !is_documented
                && !leaf.is_some_and(|leaf| fit::is_risky(path, &first.path, first.mistake, &leaf.value))
                && first.mistake < Mistake::WrongParent
                && rank.cost <= search::ONE_MISTAKE;
            first.rivals = rivals;
        }
        ranked.into_iter().map(|(rank, suggestion)| Suggestion { cost: rank.cost, ..suggestion }).collect()
    }

    /// The nearest path that is no suggestion only because of the value, and what the chart takes there.
    pub(super) fn misfit(&self, evidence: &Evidence<'_>, leaf: &Leaf) -> Option<(KeyPath, &'static str)> {
        let near = self.plausible(evidence, &leaf.path, Some(leaf)).filter(|near| near.suggestion.is_respelling());
        let misfits =
            near.filter_map(|near| Some((fit::wanted_instead(evidence, &near, &leaf.value)?, near.suggestion)));
        let (wanted, nearest) = misfits.min_by_key(|(_, near)| (near.cost, near.path.clone()))?;
        Some((nearest.path, wanted))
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
        found.filter(move |candidate| !is_offered || fit::is_same_setting(evidence, candidate, path, is_own))
    }
}

/// Where the best path is a subchart's, and the same kind of mistake explains one of the chart's own, that comes first.
fn prefer_own_chart(evidence: &Evidence<'_>, written: &KeyPath, ranked: &mut [(Rank, Suggestion)]) {
    let depth = |path: &KeyPath| evidence.merged.root.along(path).len();
    let Some((_, best)) = ranked.first().filter(|(_, best)| depth(&best.path) > depth(written)) else { return };
    let is_own = |(rank, other): &(Rank, Suggestion)| {
        depth(&other.path) == depth(written)
            && (other.mistake, other.is_guess, rank.is_other_type) == (best.mistake, false, false)
            && other.cost <= best.cost + search::TOO_CLOSE
    };
    if let Some(own) = ranked.iter().position(is_own) {
        ranked[..=own].rotate_right(1);
    }
}

/// How good a candidate is. Lower is better, field by field.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    cost: u32,
    /// Whether it drops a key that may have been meant, and so keeps less of what was written.
    is_guess: bool,
    lacks_parent: bool,
    is_undocumented: bool,
    repeats_default: bool,
    is_untaken: bool,
    depth: usize,
    /// Whether it is `true` for a switch that is off, one or two levels further in.
    turns_on: bool,
    is_other_type: bool,
}

impl Rank {
    fn is_rival_of(&self, best: &Self) -> bool {
        // A map disappears with its only key, so an existing parent decides only where the key is its missing switch.
        self.cost <= best.cost + search::TOO_CLOSE && !(self.lacks_parent && !best.lacks_parent && best.turns_on)
    }
}

/// Ranks a candidate. `None` where the value cannot be meant for its path.
fn rank(evidence: &Evidence<'_>, candidate: &Candidate, written: &KeyPath, leaf: Option<&Leaf>) -> Option<Rank> {
    /// The extra cost of a path that already has a value of the user's.
    const ALREADY_SET: u32 = 15;
    /// The extra cost of a path whose default has another type.
    const OTHER_TYPE: u32 = 14;
    /// The extra cost of a path that the chart reads, and does nothing with.
    const ONLY_MENTIONED: u32 = 6;
    let merged = evidence.merged;
    let path = &candidate.suggestion.path;
    let is_default = leaf.is_some_and(|leaf| leaf.is_default);
    let own = if is_default { &merged.root.defaults } else { &merged.supplied };
    let default = merged.defaults.get(path).filter(|default| !default.is_null());
    let node = &evidence.paths[candidate.node];
    let mut cost = candidate.suggestion.cost;
    let mut is_other_type = false;
    if !node.uses().any(Uses::EFFECT) && node.children().next().is_none() {
        cost += ONLY_MENTIONED;
    }
    // Two keys that one values.yaml documents are two settings, however alike.
    let owner_of = |path: &[Key]| {
        let owners = merged.root.along(path).into_iter().rev();
        owners
            .into_iter()
            .find(|part| part.defaults.get(&path[part.prefix.len()..]).is_some())
            .map(|part| part.prefix.len())
    };
    let stays_in_chart = || merged.root.along(path).len() == merged.root.along(written).len();
    let is_other_setting = || match candidate.suggestion.mistake {
        Mistake::WrongParent => owner_of(written).is_some() && stays_in_chart(),
        _ => owner_of(written).is_some_and(|owner| Some(owner) == owner_of(path) && stays_in_chart()),
    };
    if candidate.suggestion.mistake > Mistake::Typo && is_other_setting() {
        return None;
    }
    let passes_list = |length: usize| {
        path[length].name().is_some() && merged.defaults.get(&path[..length]).is_some_and(|tree| tree.is_list())
    };
    if (1..path.len()).any(passes_list)
        && !path.iter().any(|key| key.name().is_none())
        && path.shared_start(written) == 0
    {
        return None;
    }
    if let Some(value) = leaf.map(|leaf| &leaf.value).filter(|value| !matches!(value.data, Data::Null | Data::Unknown))
    {
        is_other_type = default.as_ref().is_some_and(|default| !same_type(default, value));
        if is_other_type && candidate.suggestion.mistake == Mistake::ExtraParent && path.shared_start(written) > 0 {
            return None;
        }
        cost += if is_other_type { OTHER_TYPE } else { 0 };
    }
    if own.get(path).is_some_and(|set| set.table().is_none() || leaf.is_some_and(|leaf| leaf.value.is_map())) {
        cost += ALREADY_SET;
    }
    let repeats_default =
        leaf.zip(default.as_ref()).is_some_and(|(leaf, default)| default.to_json() == leaf.value.to_json());
    let parent: &[Key] = &path[..path.len() - 1];
    if cost > search::MOST_COST || path == written {
        return None;
    }
    Some(Rank {
        cost,
        is_guess: candidate.suggestion.is_guess,
        lacks_parent: own.get(parent).is_none(),
        repeats_default,
        is_untaken: !evidence.has_node_effect(candidate.node),
        is_undocumented: default.is_none(),
        depth: path.len(),
        is_other_type,
        turns_on: candidate.suggestion.mistake == Mistake::MissingParent
            && !repeats_default
            && default.as_ref().is_some_and(|default| default.to_json() == false),
    })
}

/// Whether a value has the type of a default. A default of `""` takes any scalar.
pub(crate) fn same_type(default: &Tree, value: &Node) -> bool {
    match (&default.shape, &value.data) {
        (Shape::Map(_), Data::Map(_)) | (Shape::List(_), Data::List(_)) => true,
        (Shape::Scalar(Data::Bool(_)), Data::Bool(_)) | (Shape::Scalar(Data::Str(_)), Data::Str(_)) => true,
        (Shape::Scalar(Data::Str(text)), Data::Int(_) | Data::Float(_) | Data::Bool(_)) => text.is_empty(),
        (Shape::Scalar(Data::Int(_) | Data::Float(_)), Data::Int(_) | Data::Float(_)) => true,
        _ => false,
    }
}
