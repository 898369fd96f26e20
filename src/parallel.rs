//! Threads whose stacks are deep enough for a trace.

use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::limits::STACK_BYTES;

/// One thread for each processor.
pub(crate) struct Workers(rayon::ThreadPool);

impl Workers {
    pub fn new() -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
        pool.map(Self).map_err(|error| Error::new(format!("cannot start a thread: {error}")))
    }

    /// The results are in the order of the items.
    pub fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        self.0.install(|| items.par_iter().with_max_len(1).map(&work).collect())
    }
}
