//! Threads whose stacks are deep enough for a trace.

use std::thread::Builder;

use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::limits::STACK_BYTES;

/// Has a spare processor do something ahead of its need. Among [`Workers`] none is spare, and it is left undone.
pub(crate) fn ahead(work: impl FnOnce() + Send + 'static) {
    spare().map(|thread| thread.spawn(work));
}

/// As [`ahead`], for as long as this thread's `own` work takes, or longer.
pub(crate) fn beside<R>(work: impl FnOnce() + Send, own: impl FnOnce() -> R) -> R {
    std::thread::scope(|scope| {
        spare().map(|thread| thread.spawn_scoped(scope, work));
        own()
    })
}

fn spare() -> Option<Builder> {
    rayon::current_thread_index().is_none().then(|| Builder::new().stack_size(STACK_BYTES))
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
