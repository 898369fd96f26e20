//! Orders the paths that may be meant, and decides whether the best is good enough to suggest, or to apply unasked.

use values_why_base::path::{Key, KeyPath};
use values_why_base::yaml::{Data, Node};
use values_why_engine::merge::{Leaf, Shape, Tree};
use values_why_engine::trace::Uses;

use super::{Candidate, Mistake, Suggestion, fit, search};
use crate::verdict::Evidence;

#[derive(Clone)]
pub(crate) struct Ranked {
    pub(super) rank: Rank,
    pub(crate) suggestion: Suggestion,
}

/// How good a candidate is. Lower is better, field by field.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    pub cost: u32,
    /// Whether it drops a key that may have been meant, and so keeps less of what was written.
    pub is_guess: bool,
    lacks_parent: bool,
    pub is_untaken: bool,
    is_undocumented: bool,
    /// Whether it is in a map that takes any key.
    pub is_catch_all: bool,
    depth: usize,
    /// Whether it is `true` for a switch that is off, one or two levels further in.
    turns_on: bool,
    is_other_type: bool,
}

impl Ranked {
    pub(super) fn new(
        evidence: &Evidence<'_>,
        candidate: Candidate,
        written: &KeyPath,
        leaf: Option<&Leaf>,
    ) -> Option<Self> {
        let rank = rank(evidence, &candidate, written, leaf)?;
        Some(Self { rank, suggestion: Suggestion { cost: rank.cost, ..candidate.suggestion } })
    }

    pub(super) fn is_rival_of(&self, best: &Self) -> bool {
        let [own, best] = [self.rank, best.rank];
        // A map disappears with its only key, so an existing parent decides only where the key is its missing switch.
        own.cost <= best.cost + search::TOO_CLOSE && !(own.lacks_parent && !best.lacks_parent && best.turns_on)
    }
}

/// Best first. Of two that the same kind of mistake explains, the chart's own comes before a subchart's, and one that
/// is on before one that is off.
pub(super) fn sorted(evidence: &Evidence<'_>, written: &KeyPath, mut ranked: Vec<Ranked>) -> Vec<Ranked> {
    ranked.sort_by(|a, b| (a.rank, &a.suggestion.path).cmp(&(b.rank, &b.suggestion.path)));
    let Some(best) = ranked.first() else { return ranked };
    let is_alike = |(at, other): &(usize, &Ranked)| {
        let is_plain = !other.rank.is_guess && !other.rank.is_other_type;
        *at == 0 || (other.suggestion.mistake == best.suggestion.mistake && is_plain && other.is_rival_of(best))
    };
    let preference =
        |(_, it): &(usize, &Ranked)| (enters_subchart(evidence, written, &it.suggestion.path), it.rank.is_untaken);
    let first = ranked.iter().enumerate().filter(is_alike).min_by_key(preference).map_or(0, |(at, _)| at);
    ranked[..=first].rotate_right(1);
    ranked
}

pub(super) fn enters_subchart(evidence: &Evidence<'_>, written: &KeyPath, path: &KeyPath) -> bool {
    evidence.merged.root.along(path).len() > evidence.merged.root.along(written).len()
}

/// The first candidate, with its rivals. `None` where many fit, and none well.
pub(crate) fn best_of(
    evidence: &Evidence<'_>,
    ranked: &[Ranked],
    path: &KeyPath,
    leaf: Option<&Leaf>,
) -> Option<Suggestion> {
    let (best @ Ranked { rank, suggestion: first }, others) = ranked.split_first()?;
    let rivals = others.iter().filter(|other| other.is_rival_of(best));
    let rivals: Vec<KeyPath> = rivals.map(|other| other.suggestion.path.clone()).collect();
    // An empty value shows nothing of what was meant.
    let is_empty_guess = first.is_guess && leaf.is_some_and(|leaf| fit::is_empty(&leaf.value));
    // Nor does a copy of one of the chart's own dead defaults.
    let is_copy = leaf.is_some_and(|leaf| {
        !leaf.is_default
            && evidence.merged.defaults.get(path).is_some_and(|default| default.to_json() == leaf.value.to_json())
    });
    if (rivals.len() > 1 || is_empty_guess || is_copy) && rank.cost > search::ONE_MISTAKE {
        return None;
    }
    let judged = if first.mistake == Mistake::ExtraParent {
        path.len().min(first.path.shared_start(path) + 2)
    } else {
        path.len()
    };
    // A key in the chart's own defaults is one that it documents, so the user made no mistake.
    let is_documented = evidence.merged.defaults.get(&path[..judged]).is_some()
        && leaf.is_some_and(|leaf| !leaf.is_default && leaf.list.is_none());
    let is_guess =
        first.is_guess || (first.mistake == Mistake::ExtraParent && fit::leaves_component(evidence, path, &first.path));
    let sure = !is_guess
        && !rank.is_other_type
        && rivals.is_empty()
        && !is_documented
        && !leaf.is_some_and(|leaf| fit::is_risky(path, &first.path, first.mistake, &leaf.value))
        && first.mistake < Mistake::WrongParent
        && rank.cost <= search::ONE_MISTAKE;
    Some(Suggestion { sure, rivals, is_guess, ..first.clone() })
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
        is_untaken: !evidence.has_node_effect(candidate.node),
        is_catch_all: candidate.is_free,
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
