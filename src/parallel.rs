//! Threads whose stacks are deep enough for a trace.

use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::limits::STACK_BYTES;

/// Has a spare processor do something ahead of its need. Among [`Workers`] none is spare, and it is left undone.
pub(crate) fn ahead(work: impl FnOnce() + Send + 'static) {
    if rayon::current_thread_index().is_none() {
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).ok();
    }
}

/// One thread for each processor.
pub(crate) struct Workers(rayon::ThreadPool);

impl Workers {
    pub fn new() -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
        pool.map(Self).map_err(|error| Error::new(format!("cannot start a thread: {error}")))
    }

    /// The results are in the order of the items. On a terminal, a bar counts them as `done`, such as "releases checked".
    pub fn map<T: Sync, R: Send>(&self, items: &[T], done: &'static str, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {msg}");
        let progress = match style {
            Ok(style) if items.len() > 1 => ProgressBar::new(items.len() as u64).with_style(style).with_message(done),
            _ => ProgressBar::hidden(),
        };
        let results =
            self.0.install(|| items.par_iter().with_max_len(1).map(&work).inspect(|_| progress.inc(1)).collect());
        progress.finish_and_clear();
        results
    }
}
