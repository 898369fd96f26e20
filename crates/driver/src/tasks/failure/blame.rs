//! Finds the supplied value that a failure goes back to.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde_json::json;

use values_why_analysis::Analysis;
use values_why_analysis::advice::{Adviser, Repair, ValueEdit};
use values_why_analysis::verdict::Assessment;
use values_why_base::error::Result;
use values_why_base::path::KeyPath;
use values_why_base::yaml::Data;
use values_why_engine::merge::{Leaf, LeafId, Tree};
use values_why_engine::trace::{CONTEXT_FIELDS, FaultKind, PathId, Uses};

use super::breakage::{Breakage, Kind};
use super::remedy::Remedy;
use super::trials::{Effect, Trials};

/// A supplied key, and the leaves at and beneath it.
#[derive(Clone)]
pub(super) struct Suspect {
    pub key: KeyPath,
    pub leaves: Vec<LeafId>,
    /// The leaf that is nearest to what Helm fails on. It may be inside a list.
    nearest: LeafId,
}

pub(super) struct Blame {
    pub suspect: Suspect,
    /// Whether the value itself is at fault. If not, it only leads to a broken line.
    pub is_at_fault: bool,
    /// A key that the broken line needs, and that nothing sets.
    pub missing: Option<KeyPath>,
    pub remedy: Option<(Remedy, Effect)>,
    /// Other keys whose remedies were rendered along with this one.
    pub along_with: Vec<KeyPath>,
    /// A change to the template that gets this value through.
    pub repair: Option<Repair>,
}

impl Blame {
    pub(super) fn new(suspect: Suspect, is_at_fault: bool, remedy: Option<(Remedy, Effect)>) -> Self {
        Self { suspect, is_at_fault, missing: None, remedy, along_with: Vec::new(), repair: None }
    }
}

/// The user's own leaves that reach the chart, and differ from its defaults.
pub(super) struct Suspects<'a> {
    analysis: &'a Analysis,
    adviser: Adviser<'a>,
    changed: Vec<LeafId>,
}

impl<'a> Suspects<'a> {
    pub(super) fn new(adviser: Adviser<'a>) -> Self {
        let analysis = adviser.analysis;
        let is_changed = |leaf: &Leaf| !leaf.is_default && leaf.loss.is_none() && leaf.list.is_none();
        let assessments = analysis
            .assessments
            .iter()
            .filter(|it| !it.is_default_value && is_changed(&analysis.merged.leaves[it.leaf]));
        Self { analysis, adviser, changed: assessments.map(|assessment| assessment.leaf).collect() }
    }

    fn leaf(&self, id: LeafId) -> &'a Leaf {
        &self.analysis.merged.leaves[id]
    }

    fn alone(&self, id: LeafId) -> Suspect {
        Suspect { key: self.leaf(id).path.clone(), leaves: vec![id], nearest: id }
    }

    fn beneath(&self, key: KeyPath) -> Suspect {
        let leaves: Vec<_> = self.changed.iter().copied().filter(|&id| self.leaf(id).path.starts_with(&key)).collect();
        Suspect { key, nearest: leaves.first().copied().unwrap_or_default(), leaves }
    }

    /// What the user wrote for the value that templates meet at `path`: a leaf at or above it, or a map.
    pub(super) fn at(&self, path: &KeyPath) -> Option<Suspect> {
        let read_paths = |id: LeafId| self.analysis.merged.read_paths[id].iter().chain([&self.leaf(id).path]);
        if let Some(&id) = self.changed.iter().find(|&&id| read_paths(id).any(|own| path.starts_with(own))) {
            let mut leaves = self.analysis.merged.leaves.iter();
            let member = leaves.position(|leaf| leaf.list == Some(id) && leaf.path.starts_with(path));
            return Some(Suspect { nearest: member.unwrap_or(id), ..self.alone(id) });
        }
        self.changed.iter().find_map(|&id| {
            let (inner, own) = (read_paths(id).find(|own| own.starts_with(path))?, &self.leaf(id).path);
            Some(
                self.beneath(own.prefix(own.len().checked_sub(inner.len() - path.len()).filter(|&length| length > 0)?)),
            )
        })
    }

    /// The key at or above a leaf that has another shape than the chart's default, or deletes one.
    pub(super) fn misshapen(&self, id: LeafId) -> Option<Suspect> {
        let (merged, path) = (&self.analysis.merged, &self.leaf(id).path);
        let shape = |tree: &Tree| (tree.table().is_some(), tree.is_list(), tree.is_null());
        let differs = |length: &usize| {
            let default = merged.defaults.get(&path[..*length]).filter(|default| !default.is_null());
            default
                .zip(merged.supplied.get(&path[..*length]))
                .is_some_and(|(default, own)| shape(&default) != shape(&own))
        };
        (1..=path.len()).find(differs).map(|length| self.beneath(path.prefix(length)))
    }

    /// Best first: the advice that the suspect's findings have, or else another shape. Deleting comes last.
    fn remedies(&self, suspect: &Suspect) -> Vec<Remedy> {
        let leaves = &self.analysis.merged.leaves;
        let is_own = |it: &&Assessment| suspect.leaves.contains(&leaves[it.leaf].list.unwrap_or(it.leaf));
        let own: Vec<&Assessment> = self.analysis.assessments.iter().filter(is_own).collect();
        let move_of = |it: &&Assessment| {
            let to = &it.tried_suggestion()?.path;
            Some(it.rewrite.as_deref().cloned().unwrap_or_else(|| ValueEdit::moving(it.leaf, &leaves[it.leaf], to)))
        };
        let moves: Vec<ValueEdit> = own.iter().filter_map(move_of).collect();
        let edit = if moves.is_empty() {
            let known = own.iter().find_map(|it| it.rewrite.clone());
            known.or_else(|| self.adviser.rewrite_of(suspect.nearest).map(Arc::new)).map(Remedy::Rewrite)
        } else {
            Some(Remedy::Move(moves))
        };
        edit.into_iter().chain([Remedy::Delete(suspect.key.clone())]).collect()
    }

    /// For the values that Helm itself refuses, before any template runs. All are fixed in one render.
    pub(super) fn refused(&self, suspects: Vec<Suspect>, trials: &mut Trials<'_>) -> Result<Vec<Blame>> {
        let of_each: Vec<Vec<Remedy>> = suspects.iter().map(|suspect| self.remedies(suspect)).collect();
        let all = |pick: fn(&[Remedy]) -> Option<&Remedy>| -> Vec<Remedy> {
            of_each.iter().filter_map(|remedies| pick(remedies).cloned()).collect()
        };
        let keys: Vec<KeyPath> = suspects.iter().map(|suspect| suspect.key.clone()).collect();
        let mut fixed = None;
        for remedies in [all(<[_]>::first), all(<[_]>::last)] {
            if fixed.is_none() && trials.effect(&remedies)? == Effect::Succeeds {
                fixed = Some(remedies);
            }
        }
        let blame = |(number, suspect): (usize, Suspect)| {
            let remedy = fixed.as_ref().map(|remedies| (remedies[number].clone(), Effect::Succeeds));
            let along_with = keys.iter().filter(|key| **key != suspect.key).cloned().collect();
            Blame { along_with, ..Blame::new(suspect, true, remedy) }
        };
        Ok(suspects.into_iter().enumerate().map(blame).collect())
    }

    pub(super) fn blame(&self, broken: &Breakage, trials: &mut Trials<'_>) -> Result<Option<Blame>> {
        let merged = &self.analysis.merged;
        let at_fault = |suspect, remedy| Blame::new(suspect, true, remedy);
        let missing = missing_key(broken, self.analysis);
        if let Some(remedy @ Remedy::Rename(from, ..)) =
            &missing.as_ref().and_then(|path| Remedy::renaming(path, merged))
            && let Some(remedy) = trials.best(vec![remedy.clone()])?
        {
            return Ok(Some(at_fault(self.beneath(from.clone()), Some(remedy))));
        }
        let given = broken.given.iter().filter_map(|path| self.at(path)).filter(|it| self.is_culpable(it, broken));
        let given = distinct(given);
        let leading = distinct(broken.leading.iter().filter_map(|path| self.at(path)));
        let misshapen = distinct(self.changed.iter().filter_map(|&id| self.misshapen(id)));
        let is_near = |it: &&Suspect| given.iter().chain(&leading).any(|near| near.key.overlaps(&it.key));
        let near_misshapen = misshapen.iter().filter(is_near);
        for suspect in distinct(near_misshapen.chain(&given).chain(misshapen.iter().take(MOST_GUESSES)).cloned()) {
            let remedy = trials.best(self.remedies(&suspect))?;
            if remedy.as_ref().is_some_and(|(_, effect)| *effect == Effect::Succeeds || is_near(&&suspect)) {
                return Ok(Some(at_fault(suspect, remedy)));
            }
        }
        // With no default to go back to, deleting a bad value does not help.
        if let Some(suspect) =
            broken.given.first().and_then(|path| self.at(path)).filter(|it| given.iter().any(|own| own.key == it.key))
            && matches!(broken.kind, Kind::Template(kind) if kind != FaultKind::Refused)
        {
            return Ok(Some(at_fault(suspect, None)));
        }
        self.leading(broken, missing, leading, trials)
    }

    /// Whether a value that a template was given can be what it fails on. A map that lacks a key is not.
    fn is_culpable(&self, suspect: &Suspect, broken: &Breakage) -> bool {
        let leaf = self.leaf(suspect.leaves[0]);
        match broken.kind {
            Kind::Template(FaultKind::Refused) => false,
            Kind::Template(FaultKind::Nil | FaultKind::Required) => {
                leaf.path == suspect.key && (leaf.value.is_null() || leaf.value.to_text().is_some())
            }
            // A number or a boolean breaks no YAML, but deleting a switch may take a broken line away.
            Kind::Yaml => {
                leaf.path != suspect.key || !matches!(leaf.value.data, Data::Bool(_) | Data::Int(_) | Data::Float(_))
            }
            _ => true,
        }
    }

    /// The value without which the broken line does not run.
    fn leading(
        &self,
        broken: &Breakage,
        missing: Option<KeyPath>,
        near: Vec<Suspect>,
        trials: &mut Trials<'_>,
    ) -> Result<Option<Blame>> {
        let leaves = near.iter().flat_map(|suspect| suspect.leaves.iter().copied());
        let given = broken.given.iter().filter_map(|path| self.at(path)).flat_map(|suspect| suspect.leaves);
        let ranked = distinct(leaves.chain(given).chain(self.changed.iter().copied()).map(|id| self.alone(id)));
        let Some((suspect, effect)) = needed_to_fail(&ranked, trials)? else { return Ok(None) };
        // Deleting a value far from the line may only make Helm fail sooner.
        let is_far = !near.iter().any(|it| it.key.overlaps(&suspect.key));
        if let Some(nearest) = near.first().filter(|_| is_far && effect != Effect::Succeeds && missing.is_none()) {
            return Ok(Some(Blame::new(self.alone(nearest.leaves[0]), false, None)));
        }
        let filler =
            if broken.kind == Kind::Template(FaultKind::Nil) { vec![json!({}), json!("x")] } else { vec![json!("x")] };
        let settable = missing.as_ref().filter(|path| out_of_scope(path).is_none());
        // An empty map would get Helm past the line, and leave a field blank.
        let printed = settable.and_then(|map| self.printed_member(map)).map(|path| Remedy::Add(path, json!("x")));
        let additions = settable.iter().flat_map(|&path| filler.iter().map(|it| Remedy::Add(path.clone(), it.clone())));
        let additions = printed.into_iter().chain(additions);
        let remedy = trials.best(additions.collect())?.or(Some((Remedy::Delete(suspect.key.clone()), effect)));
        Ok(Some(Blame { missing, ..Blame::new(suspect, false, remedy) }))
    }

    /// A member of an absent map that the chart prints, and never tests.
    fn printed_member(&self, map: &KeyPath) -> Option<KeyPath> {
        let paths = self.analysis.trace.paths();
        let is_printed = |&id: &PathId| paths[id].live.any(Uses::CONTENT) && !paths[id].live.any(Uses::TRUTH);
        paths[paths.find(map)?].named.values().copied().filter(is_printed).min().map(|id| paths.spell(id))
    }
}

/// The member of Helm's context that a template looks for in a value, having forgotten that its dot has moved.
pub(super) fn out_of_scope(missing: &KeyPath) -> Option<&str> {
    missing.last()?.name().filter(|name| missing.len() > 1 && CONTEXT_FIELDS.contains(name))
}

/// Misshapen values that are tried although the broken line does not name them.
const MOST_GUESSES: usize = 8;

/// The first of `ranked` whose deletion, with those before it, gets Helm past the failure. Halving finds it.
fn needed_to_fail(ranked: &[Suspect], trials: &mut Trials<'_>) -> Result<Option<(Suspect, Effect)>> {
    let deletions: Vec<Remedy> = ranked.iter().map(|suspect| Remedy::Delete(suspect.key.clone())).collect();
    for (suspect, deletion) in ranked.iter().zip(&deletions).take(MOST_GUESSES) {
        let effect = trials.effect(std::slice::from_ref(deletion))?;
        if effect != Effect::None {
            return Ok(Some((suspect.clone(), effect)));
        }
    }
    if ranked.len() <= MOST_GUESSES || trials.effect(&deletions)? == Effect::None {
        return Ok(None);
    }
    let (mut failing, mut passing) = (0, ranked.len());
    while passing - failing > 1 {
        let middle = failing.midpoint(passing);
        *if trials.effect(&deletions[..middle])? == Effect::None { &mut failing } else { &mut passing } = middle;
    }
    let effect = trials.effect(&deletions[failing..passing])?;
    Ok((effect != Effect::None).then(|| (ranked[failing].clone(), effect)))
}

/// The key that a template needs and finds absent or empty.
pub(super) fn missing_key(broken: &Breakage, analysis: &Analysis) -> Option<KeyPath> {
    let is_unset =
        |path: &&KeyPath| analysis.merged.values.get(path).is_none_or(|it| it.is_null() || it.to_json() == "");
    let needs_key = matches!(broken.kind, Kind::Template(FaultKind::Nil | FaultKind::Required));
    broken.given.iter().filter(|_| needs_key).find(is_unset).cloned()
}

pub(super) fn distinct(suspects: impl Iterator<Item = Suspect>) -> Vec<Suspect> {
    let mut seen = FxHashSet::default();
    suspects.filter(|suspect| !suspect.leaves.is_empty() && seen.insert(suspect.key.clone())).collect()
}
