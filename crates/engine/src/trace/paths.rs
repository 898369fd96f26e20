//! The tree of every path that the values hold or the templates look for, with how each was used.

use std::sync::Arc;

use bitflags::bitflags;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use values_why_base::path::{Key, KeyPath};
use values_why_base::source::{Place, Source, Str};

pub type PathId = u32;
/// An index into the ledger's guards.
pub type GuardId = u32;

pub type Levels = SmallVec<[SmallVec<[PathId; 4]>; 8]>;

/// The path of a value that is not from `.Values`.
pub const NO_PATH: PathId = 0;
pub const ROOT: PathId = 1;

/// A range of bytes in one of the trace's files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Site {
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

impl Site {
    pub(super) fn place_in(self, files: &[Arc<Source>]) -> Place {
        files[self.file as usize].place(self.start as usize..self.end as usize)
    }
}

/// The properties of a value that a template depended on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Uses(u16);

bitflags! {
    impl Uses: u16 {
        const NONE = 0;
        /// What a scalar says.
        const CONTENT = 1;
        /// A map or list, with whatever is in it.
        const WHOLE = 1 << 1;
        /// Whether it is empty.
        const TRUTH = 1 << 2;
        /// Whether its key exists.
        const PRESENCE = 1 << 3;
        /// Its type.
        const KIND = 1 << 4;
        /// Which keys or how many items it has.
        const KEYS = 1 << 5;
        /// Its content, but only as part of a checksum.
        const HASHED = 1 << 6;
        /// The render would fail if it were absent.
        const NEEDED = 1 << 7;
        /// It is `false` or `0`, and a fallback took its place.
        const SWALLOWED = 1 << 8;
        /// It went through `tpl`.
        const TEMPLATED = 1 << 9;
        /// It is a scalar, and the template failed on it, wanting a map or list.
        const WRONG_SHAPE = 1 << 10;
        /// A loop goes over it. Each member whose iteration had an effect is marked as present.
        const LOOPED = 1 << 11;
        /// The template failed on it, wanting a string.
        const NOT_TEXT = 1 << 12;
        /// The uses that make a value count.
        const EFFECT = 0x7f | Self::LOOPED.bits();
        /// The uses of a map that takes keys of any name.
        const MEMBERS = Self::KEYS.bits() | Self::LOOPED.bits();
        /// The uses that take in everything beneath.
        const DEEP = Self::CONTENT.bits() | Self::WHOLE.bits();
    }
}

impl Uses {
    /// Whether it shares any flag with `other`.
    pub fn any(self, other: Self) -> bool {
        self.intersects(other)
    }
}

/// A use in code that did not run, or whose result was not taken.
#[derive(Clone, Copy, Debug)]
pub struct Untaken {
    pub guard: GuardId,
    pub site: Site,
    pub uses: Uses,
}

#[derive(Debug, Default)]
pub struct PathNode {
    pub parent: PathId,
    /// `None` stands for any key or index.
    pub key: Option<Key>,
    pub named: FxHashMap<Str, PathId>,
    pub items: Vec<PathId>,
    pub any: PathId,
    /// Where a template first asks for it by name, whether or not that code runs.
    pub looked: Option<Site>,
    pub live: Uses,
    /// The first use of its content, or else the first that counts at all.
    pub used_at: Option<Site>,
    /// Every kind of untaken use.
    pub untaken: Uses,
    /// The untaken uses that are nearest to running.
    pub nearest: Vec<Untaken>,
    /// Whether a value that cannot be known might set it.
    pub in_doubt: bool,
}

impl PathNode {
    pub fn children(&self) -> impl Iterator<Item = PathId> {
        self.named.values().chain(&self.items).chain([&self.any]).copied().filter(|&id| id != NO_PATH)
    }

    /// Live and untaken uses together.
    pub fn uses(&self) -> Uses {
        self.live | self.untaken
    }
}

/// How a path is reached by code that takes all of a chart's values, or picks any of them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reach {
    /// Whether it is the `.Values` of the chart or of a subchart.
    pub is_root: bool,
    /// Whether a whole-values read has found a member of it by name, and so is written for values of its shape.
    pub is_recognized: bool,
    /// The uses by whole-values reads, with the first one's place, until it is known whether they affect the output.
    pub whole_read: Option<(Uses, Site)>,
    /// Whether it is printed in a dump of all the values.
    pub is_recorded: bool,
    /// Whether running code uses it other than in a whole-values read.
    pub is_direct: bool,
    /// Whether running code picks it by a computed key.
    pub is_picked: bool,
    /// Whether running code prints it, and passes the text to a function that transforms it.
    pub is_rewritten: bool,
    /// For a wildcard, whether it stands only for the keys that the chart spells out somewhere.
    pub is_spelled: Option<bool>,
}

#[derive(Debug)]
pub struct Paths(Vec<PathNode>, Vec<Reach>);

impl Default for Paths {
    fn default() -> Self {
        Self(vec![PathNode::default(), PathNode::default()], vec![Reach::default(); 2])
    }
}

impl std::ops::Index<PathId> for Paths {
    type Output = PathNode;

    fn index(&self, id: PathId) -> &PathNode {
        &self.0[id as usize]
    }
}

impl std::ops::IndexMut<PathId> for Paths {
    fn index_mut(&mut self, id: PathId) -> &mut PathNode {
        &mut self.0[id as usize]
    }
}

impl Paths {
    /// Every node, parents before their children.
    pub fn ids(&self) -> std::ops::Range<PathId> {
        ROOT..self.0.len() as PathId
    }

    pub fn reach(&self, id: PathId) -> &Reach {
        &self.1[id as usize]
    }

    pub(super) fn reach_mut(&mut self, id: PathId) -> &mut Reach {
        &mut self.1[id as usize]
    }

    fn add(&mut self, parent: PathId, key: Option<Key>) -> PathId {
        self.1.push(Reach::default());
        self.0.push(PathNode { parent, key, in_doubt: self[parent].in_doubt, ..PathNode::default() });
        self.0.len() as PathId - 1
    }

    pub fn named(&mut self, parent: PathId, name: &str) -> PathId {
        if parent == NO_PATH {
            return NO_PATH;
        }
        if let Some(&id) = self[parent].named.get(name) {
            return id;
        }
        let name = Str::from(name);
        let id = self.add(parent, Some(Key::Name(name.clone())));
        self[parent].named.insert(name, id);
        id
    }

    /// The next item of a list, or an item that it has already.
    pub fn item(&mut self, parent: PathId, index: usize) -> PathId {
        if parent == NO_PATH || index > self[parent].items.len() {
            return self.any(parent);
        }
        if index == self[parent].items.len() {
            let id = self.add(parent, Some(Key::Index(index)));
            self[parent].items.push(id);
        }
        self[parent].items[index]
    }

    pub fn any(&mut self, parent: PathId) -> PathId {
        if parent != NO_PATH && self[parent].any == NO_PATH {
            self[parent].any = self.add(parent, None);
        }
        self[parent].any
    }

    pub fn intern(&mut self, path: &[Key]) -> PathId {
        path.iter().fold(ROOT, |parent, key| match key {
            Key::Name(name) => self.named(parent, name),
            Key::Index(index) => self.item(parent, *index),
        })
    }

    pub fn child(&self, parent: PathId, key: &Key) -> Option<PathId> {
        match key {
            Key::Name(name) => self[parent].named.get(name).copied(),
            Key::Index(index) => self[parent].items.get(*index).copied(),
        }
    }

    pub fn find(&self, path: &[Key]) -> Option<PathId> {
        path.iter().try_fold(ROOT, |parent, key| self.child(parent, key))
    }

    /// The last node on the way along a path, and how many of the keys lie beyond it.
    pub fn last_along(&self, path: &[Key]) -> (PathId, usize) {
        let step = |parent, (at, key)| self.child(parent, key).ok_or((parent, path.len() - at));
        path.iter().enumerate().try_fold(ROOT, step).map_or_else(|short| short, |node| (node, 0))
    }

    /// For each length of prefix, from 0 to the whole path, the nodes that stand for it, wildcards too.
    pub fn levels(&self, path: &[Key]) -> Levels {
        let mut levels: Levels = smallvec![smallvec![ROOT]];
        for key in path {
            let mut level = SmallVec::new();
            for &id in &levels[levels.len() - 1] {
                for next in [self.child(id, key).unwrap_or(NO_PATH), self[id].any] {
                    if next != NO_PATH {
                        level.push(next);
                    }
                }
            }
            levels.push(level);
        }
        levels
    }

    /// The keys from the root, with `*` for a wildcard.
    pub fn spell(&self, id: PathId) -> KeyPath {
        let mut keys: Vec<Key> = self.upward(id).map(|id| self[id].key.clone().unwrap_or_else(|| "*".into())).collect();
        keys.reverse();
        KeyPath(keys)
    }

    /// A node and its ancestors, without the root.
    pub fn upward(&self, id: PathId) -> impl Iterator<Item = PathId> {
        std::iter::successors(Some(id), |&id| Some(self[id].parent)).take_while(|&id| id > ROOT)
    }

    /// A node and all beneath it.
    pub fn subtree(&self, id: PathId) -> Vec<PathId> {
        let mut ids = vec![id];
        let mut next = 0;
        while let Some(&id) = ids.get(next) {
            ids.extend(self[id].children());
            next += 1;
        }
        ids
    }
}
