//! Work on other threads, whose stacks are deep enough for a trace.

use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock, Mutex};
use std::thread::JoinHandle;

use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use crate::cleanup::lock;
use crate::error::{Error, Result};
use crate::limits::STACK_BYTES;

/// The thread that works ahead of a single release's. Among [`Workers`] no processor is spare.
fn spare() -> Option<&'static ThreadPool> {
    static SPARE: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
        // Work that has panicked is done again by whoever needs it.
        ThreadPoolBuilder::new().num_threads(1).stack_size(STACK_BYTES).panic_handler(drop).build().ok()
    });
    rayon::current_thread_index().is_none().then(|| SPARE.as_ref())?
}

/// Has the spare thread do something ahead of its need. With none, it is left undone.
pub(crate) fn ahead(work: impl FnOnce() + Send + 'static) {
    if let Some(spare) = spare() {
        spare.spawn(work);
    }
}

/// Does `other` on the spare thread while this one does its `own` work, or else one after the other.
pub(crate) fn join<A: Send, B>(other: impl FnOnce() -> A + Send, own: impl FnOnce() -> B) -> (A, B) {
    let Some(spare) = spare() else { return (other(), own()) };
    let mut result = None;
    let own = spare.in_place_scope(|scope| {
        scope.spawn(|_| result = Some(other()));
        own()
    });
    (result.expect("a scope waits for its work"), own)
}

/// Offers work to the spare thread. The closure gives its result, and does the work itself if that has not begun.
pub(crate) fn offer<R: Send + 'static>(work: impl Fn() -> R + Send + 'static) -> impl FnOnce() -> R {
    let own = Arc::new(Mutex::new((Some(work), None)));
    let shared = Arc::clone(&own);
    ahead(move || {
        let (work, result) = &mut *lock(&shared);
        *result = work.as_ref().map(|work| work());
    });
    move || {
        let (work, result) = std::mem::take(&mut *lock(&own));
        result.or_else(|| work.map(|work| work())).expect("only this closure takes the work")
    }
}

/// One thread for each processor, or fewer where their stacks would not fit under a limit on memory.
pub(crate) struct Workers {
    pool: ThreadPool,
    /// Dropped after the pool, which tells the threads to end.
    _threads: Threads,
}

/// Waits for its threads when it is dropped, so that their stacks are free before the next ones start.
#[derive(Default)]
struct Threads(Vec<JoinHandle<()>>);

impl Drop for Threads {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|thread| drop(thread.join()));
    }
}

/// The bytes that the process may map. A stack counts in full, however little of it is used.
#[cfg(target_os = "linux")]
fn memory_limit() -> Option<u64> {
    use nix::sys::resource::{Resource, getrlimit};
    [Resource::RLIMIT_DATA, Resource::RLIMIT_AS].into_iter().filter_map(|it| Some(getrlimit(it).ok()?.0)).min()
}

#[cfg(not(target_os = "linux"))]
fn memory_limit() -> Option<u64> {
    None
}

fn thread_count() -> usize {
    /// The stacks may take one part in so many of the limit, which leaves the rest for the traces.
    const SHARE: u64 = 4;
    let asked = std::env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse::<NonZeroUsize>().ok());
    let wanted = asked.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let affordable = memory_limit().unwrap_or(u64::MAX) / SHARE / STACK_BYTES as u64;
    affordable.clamp(1, wanted as u64) as usize
}

impl Workers {
    pub fn new() -> Result<Self> {
        let workers = Self::with_threads(thread_count()).or_else(|_| Self::with_threads(1));
        workers.map_err(|error| Error::new(format!("cannot start a thread: {error}")))
    }

    fn with_threads(count: usize) -> std::result::Result<Self, ThreadPoolBuildError> {
        let mut threads = Threads::default();
        let spawn = |thread: ThreadBuilder| {
            threads.0.push(std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| thread.run())?);
            Ok(())
        };
        let pool = ThreadPoolBuilder::new().num_threads(count).spawn_handler(spawn).build()?;
        Ok(Self { pool, _threads: threads })
    }

    /// The results are in the order of the items. On a terminal, a bar counts them as `done`, such as "releases checked".
    pub fn map<T: Sync, R: Send>(&self, items: &[T], done: &'static str, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {msg}");
        let progress = match style {
            Ok(style) if items.len() > 1 => ProgressBar::new(items.len() as u64).with_style(style).with_message(done),
            _ => ProgressBar::hidden(),
        };
        let results =
            self.pool.install(|| items.par_iter().with_max_len(1).map(&work).inspect(|_| progress.inc(1)).collect());
        progress.finish_and_clear();
        results
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn offered_work_is_done_once_whether_or_not_the_spare_thread_is_free() {
        static DONE: AtomicUsize = AtomicUsize::new(0);
        let count = || DONE.fetch_add(1, Ordering::SeqCst);
        let (free, busy) = mpsc::channel::<()>();
        ahead(move || busy.recv().unwrap());
        assert_eq!(offer(count)(), 0);
        free.send(()).unwrap();

        let second = offer(count);
        join(|| (), || ());
        assert_eq!((DONE.load(Ordering::SeqCst), second(), count()), (2, 1, 2));
    }

    #[test]
    fn workers_do_their_own_work() {
        let thread = || std::thread::current().id();
        let same = Workers::new().unwrap().map(&[()], "", |()| offer(thread)() == thread());
        assert_eq!(same, [true]);
    }
}
