//! Questions about a path, answered from the trace's marks.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use values_why_base::path::{Key, KeyPath};
use values_why_engine::merge::{Leaf, Merged, Tree};
use values_why_engine::trace::{Levels, NO_PATH, PathId, Paths, ROOT, Site, Trace, Untaken, Uses};

use super::wildcards::Wildcards;
use crate::suggest::{is_typo, likely_keys};

/// A map in which the chart reads no more keys than this has them all listed.
const MOST_LISTED: usize = 8;
const NOTHING_LIKE_IT: &str = "no key is like it";
/// More keys than this are not compared with the written one.
const MOST_RANKED: usize = 300;
/// The most unread keys for which likely ones are sought.
const MOST_DESCRIBED: usize = 100;

/// Which paths the templates read, and which of those have an effect.
pub struct Evidence<'a> {
    pub merged: &'a Merged,
    pub paths: &'a Paths,
    /// For each node, the first use that counts, at it or beneath it.
    effect_within: Vec<Option<Site>>,
    /// For each node, where any template reads it or something beneath it, whether or not that code runs.
    read_within: Vec<Option<Site>>,
    wildcards: Wildcards<'a>,
    /// The levels that have been listed, since many findings may share one.
    lists: RefCell<FxHashMap<KeyPath, Vec<String>>>,
    /// What has been said of each unread key, for the other leaves beneath it.
    descriptions: RefCell<FxHashMap<(KeyPath, usize, bool), String>>,
}

impl<'a> Evidence<'a> {
    pub fn new(merged: &'a Merged, trace: &'a Trace) -> Self {
        let paths = trace.paths();
        let mut effect_within = vec![None; paths.ids().end as usize];
        let mut read_within = effect_within.clone();
        for id in paths.ids().rev() {
            let node = &paths[id];
            let at = id as usize;
            effect_within[at] = node.used_at.or(effect_within[at]);
            // A key that only came along with all the values is not one that the chart reads.
            let used_at = if paths.reach(id).is_direct { node.used_at } else { None };
            read_within[at] =
                node.looked.or(used_at).or(node.nearest.first().map(|near| near.site)).or(read_within[at]);
            let parent = node.parent as usize;
            effect_within[parent] = effect_within[at].or(effect_within[parent]);
            read_within[parent] = read_within[at].or(read_within[parent]);
        }
        Self {
            merged,
            paths,
            effect_within,
            read_within,
            wildcards: Wildcards::new(merged, paths),
            lists: RefCell::default(),
            descriptions: RefCell::default(),
        }
    }

    /// As [`Paths::matches`], without the wildcards that no computed key could turn into `path`.
    fn matches(&self, path: &[Key]) -> Levels {
        let mut levels = self.paths.levels(path);
        for (length, level) in levels.iter_mut().enumerate() {
            level.retain(|&mut id| self.wildcards.may_stand_for(id, &path[..length]));
        }
        levels
    }

    pub fn is_node_read(&self, id: PathId) -> bool {
        self.read_within[id as usize].is_some()
    }

    pub(crate) fn has_node_effect(&self, id: PathId) -> bool {
        self.effect_within[id as usize].is_some()
    }

    /// Whether running code uses `path`, something beneath it, or all of a map around it.
    pub(crate) fn would_have_effect(&self, path: &[Key]) -> bool {
        let levels = self.matches(path);
        let mut around = levels[1..path.len()].iter().flatten();
        levels[path.len()].iter().any(|&id| self.has_node_effect(id))
            || around.any(|&id| self.paths[id].live.any(Uses::WHOLE))
    }

    /// Where a leaf that lands at `path` first counts.
    pub fn effect(&self, leaf: &Leaf, path: &KeyPath) -> Option<Site> {
        let levels = self.matches(path);
        let live = |level: &[PathId], uses: Uses| {
            level.iter().map(|&id| &self.paths[id]).find(|node| node.live.any(uses)).and_then(|node| node.used_at)
        };
        let own = &levels[path.len()];
        let parent = &levels[path.len() - 1];
        let is_absent = || leaf.value.is_null() || leaf.is_unknown() || leaf.value.is_map();
        let has_default =
            || self.merged.defaults.get(path).is_some_and(|default| !default.is_null()) && leaf.list.is_none();
        let needed = || {
            let node = own.iter().map(|&id| &self.paths[id]).find(|node| node.live.any(Uses::NEEDED))?;
            if has_default() { None } else { Some(node.looked.unwrap_or_default()) }
        };
        // What a null took away is not there to be marked, so any use of the map around it counts.
        let around = || {
            if !is_absent() {
                return None;
            }
            let whole = levels[..path.len()].iter().find_map(|level| live(level, Uses::WHOLE | Uses::HASHED));
            let may_have_deleted = || leaf.value.is_null() && (has_default() || self.merged.values.get(path).is_none());
            if whole.is_none() && may_have_deleted() { live(parent, Uses::TRUTH | Uses::LOOPED) } else { whole }
        };
        let within = own.iter().find_map(|&id| self.effect_within[id as usize]);
        within.or_else(|| live(parent, Uses::KEYS)).or_else(needed).or_else(around)
    }

    /// Where a loop that wants maps tests the type of the scalar or list at `path`, if nothing else comes of it.
    pub(crate) fn skipped_for_its_type(&self, leaf: &Leaf, path: &KeyPath) -> Option<Site> {
        let id = self.paths.find(path)?;
        let node = &self.paths[id];
        let parent = &self.paths[self.paths[id].parent];
        if node.live != Uses::KIND || node.looked.is_some() || leaf.value.is_map() || leaf.value.is_null() {
            return None;
        }
        // An iteration that printed or changed anything would have marked the member as present.
        let is_only_looped = parent.live.any(Uses::LOOPED) && !parent.live.any(Uses::KEYS | Uses::WHOLE | Uses::HASHED);
        let has_other_effect =
            self.matches(path)[path.len()].iter().any(|&other| other != id && self.has_node_effect(other))
                || node.children().any(|child| self.has_node_effect(child));
        let wants_map = node.named.values().any(|&member| self.is_node_read(member));
        if is_only_looped && wants_map && !has_other_effect { node.used_at } else { None }
    }

    /// Where the chart loops over a map above `path` that lacks the member which `path` is in.
    pub(crate) fn loop_around(&self, path: &[Key]) -> Option<Site> {
        let is_missing = |length: usize| self.merged.values.get(&path[..=length]).is_none();
        let levels = self.matches(path).into_iter().take(path.len()).enumerate();
        let mut maps = levels.filter(|(length, _)| is_missing(*length)).flat_map(|(_, level)| level);
        maps.find(|&id| self.paths[id].uses().any(Uses::MEMBERS)).and_then(|id| self.read_within[id as usize])
    }

    /// The untaken uses that would take in a value at `path`.
    pub fn untaken(&self, path: &KeyPath) -> Vec<Untaken> {
        let levels = self.matches(path);
        let own = levels[path.len()].iter().filter(|&&id| !self.has_other_shape(id, path));
        let own = own.flat_map(|&id| self.paths.subtree(id));
        let mut found: Vec<Untaken> = own.flat_map(|id| self.paths[id].nearest.iter().copied()).collect();
        let is_omitted = found.is_empty() && levels[path.len()].iter().any(|&id| self.paths[id].looked.is_some());
        if is_omitted {
            return found;
        }
        for (length, level) in levels[..path.len()].iter().enumerate() {
            let wanted = if length + 1 == path.len() { Uses::WHOLE | Uses::MEMBERS } else { Uses::WHOLE };
            found.extend(level.iter().flat_map(|&id| &self.paths[id].nearest).filter(|near| near.uses.any(wanted)));
        }
        found
    }

    /// Where a template asks for `path` or for something beneath it, by name or in a loop.
    pub(crate) fn asked_at(&self, path: &[Key]) -> Option<Site> {
        let levels = self.matches(path);
        let mut own = levels[path.len()].iter().filter(|&&id| !self.has_other_shape(id, path));
        own.find_map(|&id| self.read_within[id as usize])
    }

    /// Whether the top-level value at `path` is no map, while a loop over all the values only tries keys beneath it.
    fn has_other_shape(&self, id: PathId, path: &[Key]) -> bool {
        let node = &self.paths[id];
        let is_only_met =
            node.key.is_some() && node.looked.is_none() && node.used_at.is_none() && node.nearest.is_empty();
        is_only_met
            && self.paths.reach(node.parent).is_root
            && !node.items.iter().chain([&node.any]).any(|&item| item != NO_PATH && self.is_node_read(item))
            && self.merged.all_on.get(path).is_some_and(|value| !value.is_null() && value.table().is_none())
    }

    /// As [`Self::asked_at`], or where it takes a map around `path` whole.
    pub(crate) fn read_at(&self, path: &[Key]) -> Option<Site> {
        let levels = self.matches(path);
        let mut around = levels[..path.len()].iter().rev().flatten();
        let whole =
            || around.find(|&&id| self.paths[id].uses().any(Uses::WHOLE)).and_then(|&id| self.read_within[id as usize]);
        self.asked_at(path).or_else(whole)
    }

    pub(crate) fn is_read(&self, path: &[Key]) -> bool {
        self.read_at(path).is_some()
    }

    /// Whether some template spells out the last key of `path`.
    pub fn is_named(&self, path: &[Key]) -> bool {
        self.matches(path)[path.len()].iter().any(|&id| self.paths[id].key.is_some() && self.paths[id].looked.is_some())
    }

    /// Whether a map takes keys of any name.
    pub fn is_free_form(&self, id: PathId) -> bool {
        let node = &self.paths[id];
        id != ROOT && node.uses().any(Uses::WHOLE | Uses::MEMBERS)
    }

    /// Whether `path` is a field of a list's item of which the chart reads other fields.
    pub(crate) fn is_field_of_read_item(&self, path: &KeyPath) -> bool {
        let Some(last_index) = path.iter().rposition(|key| key.name().is_none()) else { return false };
        let item = self.paths.find(&path[..=last_index]);
        let has_read_field = |id: PathId| self.paths[id].named.values().any(|&field| self.is_node_read(field));
        last_index + 1 < path.len() && item.is_some_and(has_read_field)
    }

    /// How many of a path's keys lead somewhere that the chart reads.
    pub(crate) fn read_prefix(&self, path: &[Key]) -> usize {
        self.matches(path)[1..].iter().take_while(|level| level.iter().any(|&id| self.is_node_read(id))).count()
    }

    /// The keys that the chart reads directly beneath `path`.
    pub(crate) fn keys_at(&self, path: &[Key]) -> Vec<&str> {
        let level = self.matches(path).pop().unwrap_or_default();
        let named = level.iter().flat_map(|&id| &self.paths[id].named).filter(|(_, id)| self.is_node_read(**id));
        let mut keys: Vec<&str> = named.map(|(name, _)| &**name).collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    /// The help for a key, at `level` of `written`, that is like none that the chart has there.
    pub(crate) fn describe_level(&self, written: &KeyPath, level: usize) -> String {
        let is_parent = level + 1 < written.len();
        let describe = || {
            let name = written.get(level).and_then(Key::name).unwrap_or_default();
            let parent = written.prefix(level);
            let listed = self.list_level(written, level);
            let lists = self.lists.borrow();
            let mut known = lists[&parent].iter().take(if is_parent { MOST_RANKED } else { 0 });
            match known.find(|key| *key != name && is_typo(name, key)) {
                Some(key) => format!("the chart has {}, but reads no such key beneath it", parent.child(key.as_str())),
                None if listed == NOTHING_LIKE_IT => {
                    format!("{listed}; --explain WORD searches the chart's keys and their comments")
                }
                None if lists[&parent].len() > MOST_LISTED => listed,
                None => format!("no key is close to it; {listed}"),
            }
        };
        let key = (written.prefix(level + 1), level, is_parent);
        if let Some(known) = self.descriptions.borrow().get(&key) {
            return known.clone();
        }
        let description = describe();
        self.descriptions.borrow_mut().insert(key, description.clone());
        description
    }

    /// Lists the keys that the chart reads in place of the one at `level` of `written`. Of many, the few most like it.
    pub(crate) fn list_level(&self, written: &KeyPath, level: usize) -> String {
        let parent = written.prefix(level);
        let mut lists = self.lists.borrow_mut();
        let place = if parent.is_empty() { "at the top level".to_owned() } else { format!("under {parent}") };
        let all = lists
            .entry(parent.clone())
            .or_insert_with(|| self.keys_at(&parent).into_iter().map(str::to_owned).collect());
        if all.len() <= MOST_LISTED {
            let name = written.get(level).map(Key::to_string).unwrap_or_default();
            let others: Vec<&str> = all.iter().map(String::as_str).filter(|key| *key != name).collect();
            if others.is_empty() {
                return format!("the chart reads no key {place}");
            }
            return format!("{place} the chart reads {}", others.join(", "));
        }
        let may_search = self.descriptions.borrow().len() < MOST_DESCRIBED && level < written.len();
        let likely = if may_search { likely_keys(self, written, level) } else { Vec::new() };
        if likely.is_empty() {
            return NOTHING_LIKE_IT.to_owned();
        }
        format!("the keys most like it: {}", likely.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
    }
}

/// For a field that a template names in each member of a map, its default in one of the chart's own members. That shows
/// the shape for a member which the user adds.
pub(crate) fn default_of_other_member(merged: &Merged, paths: &Paths, field: &[Key]) -> Option<Tree> {
    let member = (1..field.len().checked_sub(1)?).find(|&length| merged.defaults.get(&field[..=length]).is_none())?;
    paths[paths.find(field)?].looked?;
    let is_looped = paths[paths.find(&field[..member])?].live.any(Uses::LOOPED);
    let map = merged.defaults.get(&field[..member]).filter(|_| is_looped)?;
    let names: Vec<Key> = map.table()?.borrow().keys().cloned().map(Key::Name).collect();
    names.iter().find_map(|name| map.child(name)?.get(&field[member + 1..]))
}
