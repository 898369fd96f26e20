//! A map's entries, in the order of their keys.
//!
//! Templates look keys up, and copy and drop small maps, far more often than they add to a large one. So the entries
//! lie side by side, each with the start of its key, and a search reads almost no other memory.
//!
//! Every way to a map's content leads through this file, so this is where a baseline records what templates read. Only
//! code whose result cannot change any text may use the methods that record nothing.

use std::collections::BTreeMap;
use std::rc::Rc;

use values_why_base::source::Str;

use super::reads::{Query, Recorder};
use super::value::Value;

/// A change that would shift more entries than this moves them all into a tree, or a large merge would be quadratic.
const MOST_SHIFTED: usize = 256;

/// Either `row` or `tree` is empty.
#[derive(Clone, Default)]
pub(super) struct Entries {
    row: Vec<Entry>,
    tree: BTreeMap<Str, Value>,
    /// Only the maps of a baseline's values have one.
    recorder: Option<Rc<Recorder>>,
}

#[derive(Clone)]
struct Entry {
    head: u64,
    key: Str,
    value: Value,
}

/// The first eight bytes, as a number that sorts as they do.
fn head(key: &str) -> u64 {
    let bytes = key.as_bytes();
    let four = |bytes: &[u8; 4]| u64::from(u32::from_be_bytes(*bytes));
    match (bytes.first_chunk(), bytes.first_chunk().zip(bytes.last_chunk())) {
        (Some(eight), _) => u64::from_be_bytes(*eight),
        // The two halves overlap, in bytes that they agree on.
        (_, Some((first, last))) => four(first) << 32 | four(last) << (8 * (8 - bytes.len())),
        _ => bytes.iter().zip([56, 48, 40]).fold(0, |head, (byte, shift)| head | u64::from(*byte) << shift),
    }
}

impl Entries {
    pub(super) fn record_with(&mut self, recorder: Recorder) {
        self.recorder = Some(Rc::new(recorder));
    }

    #[inline]
    fn record(&self, query: Query<'_>) {
        if let Some(recorder) = &self.recorder {
            recorder.record(query);
        }
    }

    /// Where a key is in the row, or else where it belongs.
    fn position(&self, key: &str) -> Result<usize, usize> {
        self.record(Query::Key(key));
        let head = head(key);
        let first = self.row.partition_point(|entry| entry.head < head);
        match self.row.get(first).filter(|entry| entry.head == head) {
            None => Err(first),
            Some(entry) if entry.key.len() == key.len() && (key.len() <= 8 || *entry.key == *key) => Ok(first),
            Some(_) => self.row.binary_search_by(|entry| entry.head.cmp(&head).then_with(|| (*entry.key).cmp(key))),
        }
    }

    /// The tree, if a change at this position of the row is to be made there.
    fn tree_for(&mut self, at: usize) -> Option<&mut BTreeMap<Str, Value>> {
        if self.row.len() - at > MOST_SHIFTED {
            self.tree = std::mem::take(&mut self.row).into_iter().map(|entry| (entry.key, entry.value)).collect();
        }
        if self.tree.is_empty() { None } else { Some(&mut self.tree) }
    }

    pub(super) fn get(&self, key: &str) -> Option<&Value> {
        self.position(key).map_or_else(|_| self.tree.get(key), |at| Some(&self.row[at].value))
    }

    pub(super) fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        self.position(key).map_or_else(|_| self.tree.get_mut(key), |at| Some(&mut self.row[at].value))
    }

    pub(super) fn contains_key(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// Gives the key's old value.
    pub(super) fn insert(&mut self, key: Str, value: Value) -> Option<Value> {
        let at = match self.position(&key) {
            Ok(at) => return Some(std::mem::replace(&mut self.row[at].value, value)),
            Err(at) => at,
        };
        match self.tree_for(at) {
            Some(tree) => return tree.insert(key, value),
            None => self.row.insert(at, Entry { head: head(&key), key, value }),
        }
        None
    }

    pub(super) fn remove(&mut self, key: &str) -> Option<Value> {
        let Ok(at) = self.position(key) else { return self.tree.remove(key) };
        match self.tree_for(at) {
            Some(tree) => tree.remove(key),
            None => Some(self.row.remove(at).value),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.record(Query::Size);
        self.len_unrecorded()
    }

    pub(super) fn len_unrecorded(&self) -> usize {
        self.row.len() + self.tree.len()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&Str, &Value)> {
        self.record(Query::AllEntries);
        self.iter_unrecorded()
    }

    pub(super) fn iter_unrecorded(&self) -> impl Iterator<Item = (&Str, &Value)> {
        self.row.iter().map(|entry| (&entry.key, &entry.value)).chain(&self.tree)
    }

    pub(super) fn into_pairs(self) -> impl Iterator<Item = (Str, Value)> {
        self.record(Query::AllEntries);
        self.row.into_iter().map(|entry| (entry.key, entry.value)).chain(self.tree)
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &Str> {
        self.iter().map(|(key, _)| key)
    }

    pub(super) fn values(&self) -> impl Iterator<Item = &Value> {
        self.iter().map(|(_, value)| value)
    }

    pub(super) fn values_mut_unrecorded(&mut self) -> impl Iterator<Item = &mut Value> {
        self.row.iter_mut().map(|entry| &mut entry.value).chain(self.tree.values_mut())
    }
}

/// Of a repeated key the last counts.
impl FromIterator<(Str, Value)> for Entries {
    fn from_iter<I: IntoIterator<Item = (Str, Value)>>(pairs: I) -> Self {
        let mut entries: Vec<Entry> =
            pairs.into_iter().map(|(key, value)| Entry { head: head(&key), key, value }).collect();
        let order = |a: &Entry, b: &Entry| a.head.cmp(&b.head).then_with(|| a.key.cmp(&b.key));
        if !entries.is_sorted_by(|a, b| order(a, b).is_lt()) {
            entries.reverse();
            entries.sort_by(order);
            entries.dedup_by(|a, b| order(a, b).is_eq());
        }
        Self { row: entries, ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_behave_as_a_sorted_map() {
        let keys = [
            "b", "", "a\0", "a", "é", "abcdefgh", "abcdefghi", "abcdefg", "abcdefgh0", "a", "abcdefghi", "Z", "abce",
            "abcd", "abcde", "abcd\0", "abc", "abcdez",
        ];
        let pairs = || keys.iter().enumerate().map(|(at, key)| (Str::from(*key), Value::from(at.to_string().as_str())));
        let listed = |entries: &Entries| -> Vec<(String, String)> {
            entries.iter().map(|(key, value)| (key.to_string(), value.as_str().unwrap().into())).collect()
        };
        let model: BTreeMap<_, _> =
            keys.iter().enumerate().map(|(at, key)| (key.to_string(), at.to_string())).collect();
        let mut entries = Entries::default();
        assert_eq!(pairs().filter_map(|(key, value)| entries.insert(key, value)).count(), 2);
        assert_eq!(listed(&entries), Vec::from_iter(model.clone()));
        assert_eq!(listed(&pairs().collect()), listed(&entries));
        for (key, value) in &model {
            assert_eq!(entries.remove(key).unwrap().as_str(), Some(value.as_str()));
            assert!(entries.get(key).is_none());
        }
    }

    #[test]
    fn a_change_at_the_front_of_many_moves_them_into_a_tree() {
        let key = |at: usize| Str::from(format!("{at:04}"));
        let many: Entries = (1..1000).map(|at| (key(at), Value::NIL)).collect();
        let mut grown = many.clone();
        let mut shrunk = many;
        assert!(grown.insert(key(1000), Value::NIL).is_none() && grown.tree.is_empty());
        assert!(grown.insert(key(0), Value::NIL).is_none() && grown.insert(key(5), "five".into()).is_some());
        assert!(shrunk.remove(&key(1)).is_some() && shrunk.remove(&key(2)).is_some());
        assert!(grown.row.is_empty() && shrunk.row.is_empty());
        assert!(grown.keys().cloned().eq((0..=1000).map(key)) && shrunk.keys().cloned().eq((3..1000).map(key)));
        assert_eq!((grown.len(), grown.get(&key(5)).and_then(Value::as_str)), (1001, Some("five")));
    }
}
