//! A map's entries, in the order of their keys.
//!
//! Templates look keys up, and copy and drop small maps, far more often than they add to a large one. So the entries
//! lie side by side, each with the start of its key, and a search reads almost no other memory.

use super::value::Value;
use crate::source::Str;

#[derive(Clone, Default)]
pub struct Entries(Vec<Entry>);

#[derive(Clone)]
struct Entry {
    head: u64,
    key: Str,
    value: Value,
}

/// The first eight bytes, as a number that sorts as they do.
fn head(key: &str) -> u64 {
    let short = || key.bytes().zip((0..8).rev()).fold(0, |head, (byte, place)| head | u64::from(byte) << (8 * place));
    key.as_bytes().first_chunk().map_or_else(short, |bytes| u64::from_be_bytes(*bytes))
}

impl Entries {
    pub fn with_capacity(count: usize) -> Self {
        Self(Vec::with_capacity(count))
    }

    /// Where a key is, or else where it belongs.
    fn position(&self, key: &str) -> Result<usize, usize> {
        let head = head(key);
        let first = self.0.partition_point(|entry| entry.head < head);
        match self.0.get(first).filter(|entry| entry.head == head) {
            None => Err(first),
            Some(entry) if *entry.key == *key => Ok(first),
            Some(_) => self.0.binary_search_by(|entry| entry.head.cmp(&head).then_with(|| (*entry.key).cmp(key))),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.position(key).ok().map(|at| &self.0[at].value)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Value> {
        self.position(key).ok().map(|at| &mut self.0[at].value)
    }

    pub fn contains_key(&self, key: &str) -> bool {
        self.position(key).is_ok()
    }

    /// Gives the key's old value.
    pub fn insert(&mut self, key: Str, value: Value) -> Option<Value> {
        match self.position(&key) {
            Ok(at) => return Some(std::mem::replace(&mut self.0[at].value, value)),
            Err(at) => self.0.insert(at, Entry { head: head(&key), key, value }),
        }
        None
    }

    pub fn remove(&mut self, key: &str) -> Option<Value> {
        self.position(key).ok().map(|at| self.0.remove(at).value)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Str, &Value)> {
        self.0.iter().map(|entry| (&entry.key, &entry.value))
    }

    pub fn into_pairs(self) -> impl Iterator<Item = (Str, Value)> {
        self.0.into_iter().map(|entry| (entry.key, entry.value))
    }

    pub fn keys(&self) -> impl Iterator<Item = &Str> {
        self.0.iter().map(|entry| &entry.key)
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.0.iter().map(|entry| &entry.value)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.0.iter_mut().map(|entry| &mut entry.value)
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
        Self(entries)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn they_behave_as_a_sorted_map() {
        let keys = ["b", "", "a\0", "a", "é", "abcdefgh", "abcdefghi", "abcdefg", "abcdefgh0", "a", "abcdefghi", "Z"];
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
}
