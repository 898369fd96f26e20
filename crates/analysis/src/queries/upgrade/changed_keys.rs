//! Which keys of an old chart a new one has removed, renamed or changed in shape.
//!
//! A value's new key is the one whose trial fills the same place as before. The search goes in rounds, since a key may
//! land only once its switch has moved.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use values_why_base::bisect::{Answer, Bisection};
use values_why_base::dialect::Dialect;
use values_why_base::path::KeyPath;

use super::dumps::Dumps;
use super::effect::{Effect, Probe};
use super::lines::{self, Line, Lines};
use super::search::{Effort, Found, Search, Sought};
use super::shapes::Shape;
use super::trials::{Setting, Trials};
use super::{is_lost, pairs};
use crate::Analysis;
use crate::rendered::Owners;
use crate::verdict::{Schemas, Verdict};

const ROUNDS: [Effort; 6] =
    [Effort::Names, Effort::Names, Effort::Landings, Effort::Switches, Effort::Landings, Effort::Switches];

/// A key that no longer works as it is written.
#[derive(Clone, Debug)]
pub struct ChangedKey {
    /// That of a leaf, or of a map of leaves that changes its shape as a whole.
    pub path: KeyPath,
    pub fate: Fate,
    /// Whether it had an effect, which it loses as it is written.
    pub stops_working: bool,
    /// Whether no template of the new chart reads it.
    pub is_unread: bool,
    /// Whether it has no new key and no effect, and Helm fails for as long as it stays.
    pub blocks_helm: bool,
}

#[derive(Clone, Debug)]
pub enum Fate {
    /// It was renamed, or changed in shape, or both.
    Moved(NewKey),
    /// Its new key has the same value already.
    Repeated(KeyPath),
    /// Its new key has another value already.
    Taken(KeyPath),
    /// No key was found that does what it did. It names a place that it changed, if there is one.
    Removed(Option<String>),
    /// The trials ran out.
    Untried,
}

#[derive(Clone, Debug)]
pub struct NewKey {
    pub path: KeyPath,
    /// The value in its new shape, if it needs one.
    pub value: Option<Json>,
    /// The switches that must be turned on for it.
    pub switches: Vec<KeyPath>,
    /// A place in the manifests that the value filled, and no longer does.
    pub misses: Option<String>,
}

/// A key whose fate is being sought.
struct Open {
    path: KeyPath,
    value: Json,
    /// What it does with the old chart, if trials can see that.
    effect: Option<(Probe, Effect)>,
    stops_working: bool,
    /// Whether the old chart reads it.
    was_read: bool,
    is_unread: bool,
    /// Whether it still has an effect where it stands, though Helm refuses it or it does not work as meant.
    still_counts: bool,
    fate: Option<Fate>,
}

/// What became of each supplied key that the new chart does not take as the old one did.
///
/// Both analyses have the same values. To ask about all the keys of a chart, supply its defaults.
pub fn changed_keys(old: &Analysis, new: &Analysis, dialect: &Dialect) -> Vec<ChangedKey> {
    let spent = Cell::new(0);
    let dumps = [old, new].map(|analysis| Dumps::of(analysis, dialect));
    let old = Trials { analysis: old, dialect, dumps: &dumps[0], spent: &spent };
    let new = Trials { analysis: new, dumps: &dumps[1], ..old };
    let schemas = Schemas::new(&new.analysis.merged, &new.analysis.release);
    let mut keys = open_keys(old, new, &schemas);
    if keys.is_empty() {
        return Vec::new();
    }
    let old_lines = old.edited(&[], &[]).trial(dialect).map(|trial| lines::all(&trial)).unwrap_or_default();
    let upgrade = Upgrade { old, new, schemas, old_lines };
    // For each effort, how many keys had moved when its last round began.
    let mut moved_before = [None; 3];
    for effort in ROUNDS {
        let moved = Some(keys.iter().filter(|key| key.fate.is_some()).count());
        let has_work = keys.iter().any(|key| key.fate.is_none() && key.effect.is_some());
        if has_work && std::mem::replace(&mut moved_before[effort as usize], moved) != moved {
            upgrade.with_search(&mut keys, |search, keys| upgrade.round(search, keys, effort));
        }
    }
    let finish = |search: &Search<'_>, keys: &mut Vec<Open>| {
        follow_neighbours(search, keys);
        note_misses(search, keys);
        blocking(search, keys)
    };
    let blocking = upgrade.with_search(&mut keys, finish).unwrap_or_default();
    let changed = |key: Open| {
        let blocks_helm = blocking.contains(&key.path);
        let fate = match key.fate {
            // It works where it is, once the others have moved.
            Some(Fate::Moved(to)) if to.path == key.path && to.value.is_none() && to.switches.is_empty() => {
                return None;
            }
            Some(fate) => fate,
            None if !key.stops_working && !blocks_helm => return None,
            None if new.are_used_up() => Fate::Untried,
            None => Fate::Removed(key.effect.and_then(|(_, effect)| effect.lines().next().map(Line::place))),
        };
        Some(ChangedKey {
            path: key.path,
            fate,
            stops_working: key.stops_working,
            is_unread: key.is_unread,
            blocks_helm,
        })
    };
    keys.into_iter().filter_map(changed).collect()
}

/// The keys that may not work any more. Those that differ from their defaults come first, in case the trials run out.
fn open_keys(old: Trials<'_>, new: Trials<'_>, schemas: &Schemas) -> Vec<Open> {
    let fails = new.analysis.trace.failure().is_some() && old.analysis.trace.failure().is_none();
    let refusals = schemas.refused_keys(&new.analysis.merged.values);
    let [landed, lands] = [old, new].map(landing_paths);
    let mut pairs = pairs(old.analysis, new.analysis);
    pairs.retain(|(leaf, ..)| leaf.list.is_none() && leaf.loss.is_none() && !leaf.is_unknown());
    pairs.sort_by_key(|(_, before, _)| before.is_default_value);
    let mut keys = Vec::new();
    for (leaf, before, after) in pairs {
        let path = &leaf.path;
        let is_refused = refusals.iter().any(|key| path.overlaps(key));
        let is_lost = is_lost(before, after);
        let is_in_doubt = after.verdict.has_effect() && !lands.contains(path) && (fails || landed.contains(path));
        let is_unread = after.verdict == Verdict::Ignored;
        if !is_lost && !is_refused && !is_in_doubt && !is_unread {
            continue;
        }
        let value = old.analysis.merged.supplied.get(path).map_or_else(|| leaf.value.to_json(), |tree| tree.to_json());
        let effect = if before.verdict.has_effect() { Probe::find(old, path, &value) } else { None };
        let still_counts = match &effect {
            _ if after.verdict.has_no_effect() => after.conditional,
            _ if lands.contains(path) => true,
            Some((probe, was)) => {
                let now = probe.measure(new, path, &value, Shape::Same, &[]);
                now.is_none_or(|now| !now.is_empty() && (now.lands || !was.lands))
            }
            None => !fails || new.are_used_up() || Probe::find(new, path, &value).is_some(),
        };
        if still_counts && !is_lost && !is_refused {
            continue;
        }
        keys.push(Open {
            path: path.clone(),
            stops_working: is_lost || effect.is_some(),
            was_read: before.verdict != Verdict::Ignored,
            is_unread,
            value,
            effect,
            still_counts,
            fate: None,
        });
    }
    keys
}

/// The paths of the leaves whose own text comes out in the manifests.
fn landing_paths(Trials { analysis, dumps, .. }: Trials<'_>) -> BTreeSet<&KeyPath> {
    let owners = Owners::new(&analysis.merged, &analysis.trace);
    let leaves = &analysis.merged.leaves;
    let mut paths = BTreeSet::new();
    for object in &analysis.rendered.objects {
        for occurrence in object.occurrences(&analysis.trace) {
            let is_in_dump =
                || object.field_of(&occurrence).is_some_and(|at| dumps.contain(&at.kind, &at.name, &at.path));
            let ids = owners.of(occurrence.path);
            if !ids.is_empty() && (dumps.is_empty() || !is_in_dump()) {
                paths.extend(ids.iter().map(|&id| &leaves[leaves[id].list.unwrap_or(id)].path));
            }
        }
    }
    paths
}

struct Upgrade<'a> {
    old: Trials<'a>,
    new: Trials<'a>,
    schemas: Schemas,
    old_lines: Lines,
}

impl Upgrade<'_> {
    /// Does some work on the new chart, with the open keys taken out and the moved ones in their new places.
    fn with_search<T>(&self, keys: &mut Vec<Open>, work: impl FnOnce(&Search<'_>, &mut Vec<Open>) -> T) -> Option<T> {
        let removed: Vec<&KeyPath> = keys.iter().map(|key| &key.path).collect();
        let mut settings = Vec::new();
        for key in keys.iter() {
            let Some(Fate::Moved(to)) = &key.fate else { continue };
            settings.push((to.path.clone(), to.value.as_ref().unwrap_or(&key.value).clone()));
            settings.extend(to.switches.iter().map(|switch| (switch.clone(), Json::Bool(true))));
        }
        let analysis = self.new.edited(&removed, &settings).check(self.new.dialect).ok()?;
        let search = Search::new(Trials { analysis: &analysis, ..self.new }, &self.schemas, &self.old_lines)?;
        Some(work(&search, keys))
    }

    fn round(&self, search: &Search<'_>, keys: &mut Vec<Open>, effort: Effort) {
        let mut moves = moves(keys);
        let mut found = Vec::new();
        for (index, key) in keys.iter().enumerate().filter(|(_, key)| key.fate.is_none()) {
            if let Some(new_key) = key.find(search, &moves, effort) {
                moves.push((key.path.clone(), new_key.setting.0.clone()));
                found.push((index, new_key));
            }
        }
        found.sort_by_key(|(_, new_key)| Reverse(new_key.rank()));
        // Of two that want one key, the loser tries again in the next round.
        let mut given = Vec::<KeyPath>::new();
        for (index, new_key) in found {
            let path = new_key.setting.0.clone();
            if !given.iter().any(|other| path.overlaps(other)) {
                keys[index].settle(new_key, search);
                given.push(path);
            }
        }
        if effort == Effort::Landings {
            self.move_whole_maps(search, keys, &given);
        }
    }

    /// Tries each map of which no leaf has found a key as one value, which may have become a list.
    fn move_whole_maps(&self, search: &Search<'_>, keys: &mut Vec<Open>, given: &[KeyPath]) {
        let mut open_leaves = BTreeMap::<KeyPath, usize>::new();
        for key in keys.iter().filter(|key| key.fate.is_none() && key.effect.is_some() && key.path.len() > 1) {
            *open_leaves.entry(key.path.parent()).or_default() += 1;
        }
        let mut given = given.to_vec();
        for (path, count) in open_leaves {
            let Some(map) = self.old.analysis.merged.supplied.get(&path) else { continue };
            if map.width() != count {
                continue;
            }
            let value = map.to_json();
            let effect = Probe::find(self.old, &path, &value).filter(|(_, effect)| effect.lands);
            let mut whole = Open {
                path,
                value,
                effect,
                stops_working: true,
                was_read: true,
                is_unread: false,
                still_counts: false,
                fate: None,
            };
            let Some(new_key) = whole.find(search, &[], Effort::Landings) else { continue };
            let is_free = !new_key.is_taken && !given.contains(&new_key.setting.0);
            if is_free && new_key.setting.1.is_array() && new_key.overlap.missing == 0 {
                given.push(new_key.setting.0.clone());
                whole.settle(new_key, search);
                keys.retain(|key| !key.path.starts_with(&whole.path));
                keys.push(whole);
            }
        }
    }
}

impl Open {
    fn find(&self, search: &Search<'_>, moves: &[(KeyPath, KeyPath)], effort: Effort) -> Option<Found> {
        let (probe, effect) = self.effect.as_ref()?;
        let likely: Vec<KeyPath> =
            [self.path.clone()].into_iter().chain(beside_neighbours(&self.path, moves)).collect();
        search.find(&Sought { path: &self.path, value: &self.value, probe, effect }, &likely, effort)
    }

    fn settle(&mut self, found: Found, search: &Search<'_>) {
        let (path, value) = found.setting;
        self.fate = Some(if !found.is_taken {
            let value = if value == self.value { None } else { Some(value) };
            Fate::Moved(NewKey { path, value, switches: found.switches, misses: None })
        } else if search.supplied(&path) == Some(value) {
            Fate::Repeated(path)
        } else {
            Fate::Taken(path)
        });
    }
}

/// Each old path that has moved, with its new one.
fn moves(keys: &[Open]) -> Vec<(KeyPath, KeyPath)> {
    let moved = |key: &Open| match &key.fate {
        Some(Fate::Moved(to)) => Some((key.path.clone(), to.path.clone())),
        _ => None,
    };
    keys.iter().filter_map(moved).collect()
}

/// Where a key would go with the nearest map around it that another key has taken along.
fn beside_neighbours(path: &KeyPath, moves: &[(KeyPath, KeyPath)]) -> Option<KeyPath> {
    let along = |(from, to): &(KeyPath, KeyPath)| {
        let shared = from.shared_start(path);
        let below = from.len() - shared;
        if from == to || shared == 0 || below > from.shared_end(to) {
            return None;
        }
        Some((shared, to.prefix(to.len() - below).join(&path[shared..])))
    };
    let (_, new_path) = moves.iter().filter_map(along).max()?;
    if new_path.is_empty() { None } else { Some(new_path) }
}

/// Moves the keys whose effect cannot be seen, such as those behind a switch that is off, with their neighbours.
fn follow_neighbours(search: &Search<'_>, keys: &mut [Open]) {
    let moves = moves(keys);
    let mut given = BTreeSet::new();
    for key in keys.iter_mut().filter(|key| key.fate.is_none() && key.effect.is_none() && key.was_read) {
        let Some(path) = beside_neighbours(&key.path, &moves) else { continue };
        if search.is_harmless(&(path.clone(), key.value.clone())) && given.insert(path.clone()) {
            key.fate = Some(Fate::Moved(NewKey { path, value: None, switches: Vec::new(), misses: None }));
        }
    }
}

/// Says which moved keys do only a part of what they did. A marker's lines are not those of the real value.
fn note_misses(search: &Search<'_>, keys: &mut [Open]) {
    for key in keys {
        if let (Some(Fate::Moved(to)), Some((Probe::Against(_), effect))) = (&mut key.fate, &key.effect) {
            to.misses = search.missing_line(effect).map(Line::place);
        }
    }
}

/// The keys that have no new place and do nothing, and that Helm refuses.
fn blocking(search: &Search<'_>, keys: &[Open]) -> BTreeSet<KeyPath> {
    let stays = |key: &&Open| matches!(key.fate, None | Some(Fate::Taken(_))) && !key.still_counts;
    let staying: Vec<Setting> = keys.iter().filter(stays).map(|key| (key.path.clone(), key.value.clone())).collect();
    let mut bisection = Bisection::default();
    bisection.add(&staying, &mut |chosen| if search.accepts(chosen) { Answer::Passes } else { Answer::Fails(()) });
    bisection.faulty.into_iter().map(|((path, _), ())| path).collect()
}
