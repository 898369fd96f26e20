//! A cache whose values are each computed once, however many threads ask.

use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use values_why_base::error::Result;
use values_why_base::sync::lock;

pub struct Memo<K, V>(Mutex<FxHashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// The value for `key`, computed by `make` if it is new. Only threads that ask for the same key wait for it.
    pub fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        let cell = Arc::clone(lock(&self.0).entry(key).or_default());
        cell.get_or_init(make).clone()
    }

    pub fn clear(&self) {
        lock(&self.0).clear();
    }

    /// Forgets the answers that `is_stale` picks, and says whether there were any.
    pub fn forget(&self, is_stale: impl Fn(&K, &V) -> bool) -> bool {
        let mut answers = lock(&self.0);
        let before = answers.len();
        answers.retain(|key, cell| !cell.get().is_some_and(|answer| is_stale(key, answer)));
        answers.len() < before
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, Result<V>> {
    pub fn forget_failures(&self) {
        self.forget(|_, answer| answer.is_err());
    }
}
