//! The difference between two sequences, such as the lines of two texts.

use std::hash::Hash;
use std::time::Instant;

use rustc_hash::FxHashMap;
use similar::Algorithm;
pub use similar::{DiffOp, DiffTag};

/// The steps that turn `old` into `new`.
pub fn diff<T: Eq + Hash>(old: &[T], new: &[T]) -> Vec<DiffOp> {
    diff_until(old, new, None)
}

/// Like [`diff`]. After the deadline the steps are still right, but may not be the fewest.
pub fn diff_until<T: Eq + Hash>(old: &[T], new: &[T], deadline: Option<Instant>) -> Vec<DiffOp> {
    let mut ids = FxHashMap::default();
    let mut id_of = |item| {
        let next = ids.len();
        *ids.entry(item).or_insert(next)
    };
    let old: Vec<usize> = old.iter().map(&mut id_of).collect();
    let new: Vec<usize> = new.iter().map(&mut id_of).collect();
    diff_ids(&old, &new, deadline)
}

/// Not generic, because `similar` compiles all its algorithms again for each type of item, which slows the build.
fn diff_ids(old: &[usize], new: &[usize], deadline: Option<Instant>) -> Vec<DiffOp> {
    similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline)
}
