//! What a template asks of the maps in `.Values`, and which of those questions other values would answer differently.
//!
//! `{{ .Values.image.tag }}` asks the root for the key `image`, and that map for the key `tag`. `toYaml .Values.image`
//! asks `image` for all its entries. A list counts as one value, which is read by whoever takes it out of its map.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::context::scalar;
use super::value::Value;
use crate::merge::{Shape, Tree};

#[derive(Clone, Copy, Hash)]
pub(super) enum Query<'k> {
    /// Whether the map has this key, and its value.
    Key(&'k str),
    /// How many keys it has.
    Size,
    AllEntries,
}

/// The hash of a map's path and a query. A collision can only make a template run that need not.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Read(u64);

pub(super) type Reads = FxHashSet<Read>;

/// The hash of a map's path.
#[derive(Clone, Copy)]
struct MapId(u64);

impl MapId {
    const ROOT: Self = Self(1);

    fn read(self, query: Query<'_>) -> Read {
        Read(FxBuildHasher.hash_one((self.0, query)))
    }

    fn child(self, key: &str) -> Self {
        Self(self.read(Query::Key(key)).0)
    }
}

/// The reads since they were last taken.
#[derive(Clone, Default)]
pub(super) struct ReadLog(Rc<RefCell<Reads>>);

/// Logs the queries of one map of the values. Copies of the map share it.
pub(super) struct Recorder {
    log: ReadLog,
    map: MapId,
}

impl Recorder {
    #[cold]
    pub(super) fn record(&self, query: Query<'_>) {
        self.log.0.borrow_mut().insert(self.map.read(query));
    }
}

impl ReadLog {
    /// Starts to record the queries of `values`, and of each map beneath it that is not in a list.
    pub(super) fn attach(&self, values: &Value) {
        self.attach_at(values, MapId::ROOT);
    }

    fn attach_at(&self, value: &Value, id: MapId) {
        let Some(map) = value.as_map() else { return };
        for (key, member) in map.borrow().entries.iter_unrecorded() {
            self.attach_at(member, id.child(key));
        }
        map.borrow_mut().entries.record_with(Recorder { log: self.clone(), map: id });
    }

    pub(super) fn take(&self) -> Reads {
        self.0.take()
    }
}

/// The reads whose answers differ between two trees of values.
pub(super) fn changed_reads(old: &Tree, new: &Tree) -> Reads {
    let mut reads = Reads::default();
    compare_maps(old, new, MapId::ROOT, &mut reads);
    reads
}

fn compare_maps(old: &Tree, new: &Tree, id: MapId, reads: &mut Reads) {
    let (Some(old), Some(new)) = (old.table(), new.table()) else { return };
    let old = old.borrow();
    let new = new.borrow();
    let mut old_entries = old.iter().peekable();
    let mut added_or_removed = Vec::new();
    // Both are in the order of their keys.
    for (key, new_child) in new.iter() {
        while let Some((removed, _)) = old_entries.next_if(|(old_key, _)| *old_key < key) {
            added_or_removed.push(removed);
        }
        let Some((_, old_child)) = old_entries.next_if(|(old_key, _)| *old_key == key) else {
            added_or_removed.push(key);
            continue;
        };
        if old_child.table().is_some() && new_child.table().is_some() {
            compare_maps(old_child, new_child, id.child(key), reads);
        } else if !are_equal(old_child, new_child) {
            reads.extend([Query::Key(key), Query::AllEntries].map(|query| id.read(query)));
        }
    }
    added_or_removed.extend(old_entries.map(|(key, _)| key));
    for key in added_or_removed {
        reads.extend([Query::Key(key), Query::Size, Query::AllEntries].map(|query| id.read(query)));
    }
}

/// Whether no template can distinguish them. JSON would not do: it writes `1` for both kinds of number.
fn are_equal(old: &Tree, new: &Tree) -> bool {
    match (&old.shape, &new.shape) {
        (Shape::Scalar(old), Shape::Scalar(new)) => scalar(old).is_identical(&scalar(new)),
        (Shape::List(old), Shape::List(new)) => {
            old.len() == new.len() && old.iter().zip(new.iter()).all(|(old, new)| are_equal(old, new))
        }
        (Shape::Map(old), Shape::Map(new)) => {
            let old = old.borrow();
            let new = new.borrow();
            old.keys().eq(new.keys()) && old.values().zip(new.values()).all(|(old, new)| are_equal(old, new))
        }
        _ => false,
    }
}
