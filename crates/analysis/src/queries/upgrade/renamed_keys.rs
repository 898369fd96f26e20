//! Finds the key of a new chart that has taken over from one of the old.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use values_why_base::path::{Key, KeyPath};
use values_why_base::yaml::Node;
use values_why_engine::merge::Leaf;
use values_why_engine::release::Assignment;
use values_why_engine::trace::{PathId, Uses};

use crate::Analysis;
use crate::manifest::Field;
use crate::rendered::Rendered;
use crate::suggest::{Mistake, Suggestion, same_type};
use crate::verdict::{Assessment, Judge};
use crate::what_if::WhatIf;

/// Words that a name may gain or lose without meaning anything else.
const FILLERS: [&str; 6] = ["use", "enable", "enabled", "create", "is", "default"];

/// The likeness of two keys runs from 0 to this, which means that they are the same but for case.
const SAME_NAME: u8 = 4;
/// The likeness of two keys that share at least half of their letters.
const SIMILAR_NAME: u8 = 2;

/// A field of any object of its kind, at any list index.
type Slot = (String, Vec<Key>);

/// Each value's path, with each field that it fills.
type Filled = BTreeSet<(KeyPath, Field)>;

/// Chooses the new name for each key that the new chart ignores.
pub(super) struct RenamedKeys<'a> {
    new: &'a Analysis,
    old_judge: &'a Judge<'a>,
    new_judge: &'a Judge<'a>,
    /// The filled fields of the old chart and the new. They cost a trace, which most upgrades do not need.
    filled: OnceCell<[Filled; 2]>,
}

impl<'a> RenamedKeys<'a> {
    pub(super) fn new(new: &'a Analysis, old_judge: &'a Judge<'a>, new_judge: &'a Judge<'a>) -> Self {
        Self { new, old_judge, new_judge, filled: OnceCell::new() }
    }

    /// A leaf's assessment under the new chart, with the advice that comes of knowing the old one.
    pub(super) fn advised(&self, leaf: &Leaf, mut after: Assessment) -> Assessment {
        if let Some((message, path)) = self.find(leaf, &after) {
            let suggestion = Suggestion::new(path, Mistake::OtherName);
            after.subject = suggestion.wrong_keys(&leaf.path);
            return reworded(after, message, Some(suggestion));
        }
        // A key that the old chart has too, further up or down, is another setting and not a new name.
        let is_old_key = |near: &Suggestion| {
            (Mistake::MissingParent..=Mistake::WrongParent).contains(&near.mistake)
                && self.old_judge.evidence.is_named(&near.path)
        };
        if after.suggestion.as_ref().is_some_and(is_old_key) {
            return reworded(after, "the new chart does not read this key".into(), None);
        }
        after
    }

    /// A message that gives the key's new name, and that name.
    fn find(&self, leaf: &Leaf, after: &Assessment) -> Option<(String, KeyPath)> {
        let [old, new] = self.filled.get_or_init(|| {
            [
                Rendered::from_trace(self.old_judge.trace).filled_fields(self.old_judge.trace, |_| true),
                fillable_fields(self.new, self.old_judge),
            ]
        });
        let same_field = find_by_field(leaf, after, old, new, self.old_judge);
        if let Some(path) = same_field.or_else(|| find_by_neighbours(leaf, old, new, self.new_judge)) {
            return Some((format!("the new chart fills the same field from {path}"), path));
        }
        if after.suggestion.as_ref().is_some_and(|near| near.mistake <= Mistake::Typo) {
            return None;
        }
        find_by_words(leaf, self.old_judge, self.new_judge)
            .map(|path| (format!("the new chart has {path} instead"), path))
    }
}

fn reworded(assessment: Assessment, message: String, suggestion: Option<Suggestion>) -> Assessment {
    Assessment { message, suggestion, help: None, related: Vec::new(), ..assessment }
}

fn slot(field: &Field) -> Slot {
    let is_workload = matches!(field.kind.as_str(), "Deployment" | "StatefulSet" | "DaemonSet");
    (
        if is_workload { "workload".into() } else { field.kind.clone() },
        field.path.iter().filter(|key| key.name().is_some()).cloned().collect(),
    )
}

/// The fields that the new chart fills, with those that it would fill from its new keys that are empty.
fn fillable_fields(new: &Analysis, old_judge: &Judge<'_>) -> Filled {
    let paths = new.trace.paths();
    let place = &new.merged.root.chart.metadata.place;
    let is_printed_if_set = |&id: &PathId| {
        let node = &paths[id];
        let is_by_name = || paths.upward(id).all(|id| matches!(paths[id].key, Some(Key::Name(_))));
        node.live.any(Uses::TRUTH)
            && node.untaken.any(Uses::CONTENT)
            && node.children().next().is_none()
            && is_by_name()
    };
    let is_unset = |path: &KeyPath| {
        let is_under_maps = (1..path.len())
            .all(|length| new.merged.supplied.get(&path[..length]).is_none_or(|tree| tree.table().is_some()));
        is_under_maps && new.merged.values.get(path).is_none_or(|tree| tree.is_null() || tree.to_json() == "")
    };
    let empty = paths
        .ids()
        .filter(is_printed_if_set)
        .map(|id| paths.spell(id))
        .filter(|path| is_unset(path) && !old_judge.evidence.is_read(path));
    let filled =
        empty.map(|path| Assignment { path, place: place.clone(), value: Node::from_json(&"x".into(), place) });
    let tried = WhatIf::of(new).assign(filled.collect()).check(old_judge.dialect);
    tried
        .iter()
        .chain([new])
        .flat_map(|analysis| Rendered::from_trace(&analysis.trace).filled_fields(&analysis.trace, |_| true))
        .collect()
}

/// How well a key of the new chart matches one of the old. Higher is better, field by field.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    /// How alike the last keys are, from 0 to [`SAME_NAME`].
    likeness: u8,
    is_same_field: bool,
    /// How many keys the two paths share at their starts and ends.
    shared_keys: usize,
}

/// The path of the new chart that feeds the fields which `leaf` feeds in the old one.
fn find_by_field(
    leaf: &Leaf,
    after: &Assessment,
    old: &Filled,
    new: &Filled,
    old_judge: &Judge<'_>,
) -> Option<KeyPath> {
    let fed: Vec<&Field> = old.iter().filter(|(path, _)| *path == leaf.path).map(|(_, field)| field).collect();
    let slots: FxHashSet<Slot> = fed.iter().map(|field| slot(field)).collect();
    let is_same_field = |field: &Field| fed.contains(&field);
    // A path that the old chart read too has a job of its own, unless it now takes over the very same field.
    let is_candidate = |candidate: &&(KeyPath, Field)| {
        let (path, field) = candidate;
        let is_free = !old_judge.evidence.is_read(path) || (is_same_field(field) && !old.contains(candidate));
        slots.contains(&slot(field)) && is_free && path.iter().all(|key| key.name().is_some())
    };
    let last = leaf.path.last()?.name()?.to_lowercase();
    let fit = |(path, field): &(KeyPath, Field)| {
        let name = path.last().map(Key::to_string).unwrap_or_default().to_lowercase();
        let likeness = (strsim::normalized_levenshtein(&last, &name) * f64::from(SAME_NAME)) as u8;
        Fit {
            likeness,
            is_same_field: is_same_field(field),
            shared_keys: path.shared_end(&leaf.path) + path.shared_start(&leaf.path),
        }
    };
    let candidates: Vec<&(KeyPath, Field)> = new.iter().filter(is_candidate).collect();
    let best = candidates.iter().copied().max_by_key(|candidate| fit(candidate))?;
    let is_alone = candidates.iter().all(|candidate| candidate.0 == best.0 || fit(candidate) < fit(best));
    // A list such as `env` or `args` is fed by many values, so there the names must be similar too.
    let is_crowded =
        best.1.path.iter().rev().take(2).any(|key| key.name().is_none()) && fit(best).likeness < SIMILAR_NAME;
    let has_near_name = after.suggestion.as_ref().is_some_and(|near| {
        near.is_close()
            && (fit(best).likeness < SAME_NAME || candidates.iter().any(|candidate| candidate.0 == near.path))
    });
    if is_alone && !is_crowded && !has_near_name { Some(best.0.clone()) } else { None }
}

/// For a key that is copied out under its own name, the free-form map whose keys now land beside that field.
fn find_by_neighbours(leaf: &Leaf, old: &Filled, new: &Filled, new_judge: &Judge<'_>) -> Option<KeyPath> {
    let is_copied = |(path, field): &&(KeyPath, Field)| path.last() == field.path.last();
    let (_, own) = old.iter().filter(is_copied).find(|(path, _)| *path == leaf.path)?;
    let is_beside = |(_, field): &&(KeyPath, Field)| {
        (&field.kind, &field.name, field.path.parent()) == (&own.kind, &own.name, own.path.parent())
    };
    let is_free_form =
        |map: &KeyPath| new_judge.evidence.paths.find(map).is_some_and(|id| new_judge.evidence.is_free_form(id));
    let mut maps: BTreeSet<KeyPath> =
        new.iter().filter(is_copied).filter(is_beside).map(|(path, _)| path.parent()).filter(is_free_form).collect();
    if maps.len() != 1 {
        return None;
    }
    Some(maps.pop_first()?.child(leaf.path.last()?.clone()))
}

/// The words in some keys: `useHostPort` has `host` and `port`.
fn words(keys: &[Key]) -> BTreeSet<String> {
    let mut text = String::new();
    for name in keys.iter().filter_map(Key::name) {
        for c in name.chars() {
            if c.is_uppercase() {
                text.push(' ');
            }
            text.push(if c.is_alphanumeric() { c } else { ' ' });
        }
        text.push(' ');
    }
    let text = text.to_lowercase();
    text.split_whitespace().filter(|word| !FILLERS.contains(word)).map(str::to_owned).collect()
}

/// The one new key of the same type whose path, where it parts from the old one, has the words of the old key. For
/// `controller.useHostPort`, that is `controller.hostPort.enabled`.
fn find_by_words(leaf: &Leaf, old: &Judge<'_>, new: &Judge<'_>) -> Option<KeyPath> {
    let own = words(&leaf.path[leaf.path.len() - 1..]);
    let all = words(&leaf.path);
    let mut found: Vec<(usize, KeyPath)> = Vec::new();
    new.merged.defaults.walk(&mut |path, default| {
        let shared = path.shared_start(&leaf.path);
        if same_type(default, &leaf.value) && default.table().is_none() && path.iter().all(|key| key.name().is_some()) {
            let theirs = words(&path[shared..]);
            let is_alike = !own.is_empty()
                && own.is_subset(&theirs)
                && theirs.is_subset(&all)
                && (own.len() > 1 || theirs.len() > 1);
            if is_alike && new.evidence.is_read(path) && !old.evidence.is_read(path) {
                found.push((shared, path.clone()));
            }
        }
    });
    let nearest = found.iter().map(|(shared, _)| *shared).max()?;
    found.retain(|(shared, _)| *shared == nearest);
    if found.len() == 1 { found.pop().map(|(_, path)| path) } else { None }
}
