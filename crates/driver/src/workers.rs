//! Work on other threads, whose stacks are deep enough for a trace.

use std::num::NonZeroUsize;
use std::thread::JoinHandle;

use rayon::prelude::*;
use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use values_why_base::error::{Error, Result};
use values_why_base::limits::STACK_BYTES;

/// Shows how many of `total` items are `done`, such as "releases checked".
///
/// The function that it returns is called after each item, and dropped after the last.
pub type ShowProgress = fn(total: usize, done: &'static str) -> Box<dyn Fn() + Sync>;

/// One thread for each processor, or fewer where their stacks would not fit under a limit on memory.
pub struct Workers {
    show_progress: ShowProgress,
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
    /// The stacks may take the limit divided by this, which leaves the rest for the traces.
    const SHARE: u64 = 4;
    let asked = std::env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse::<NonZeroUsize>().ok());
    let wanted = asked.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let affordable = memory_limit().unwrap_or(u64::MAX) / SHARE / STACK_BYTES as u64;
    affordable.clamp(1, wanted as u64) as usize
}

impl Workers {
    pub fn new(show_progress: ShowProgress) -> Result<Self> {
        let workers =
            Self::with_threads(thread_count(), show_progress).or_else(|_| Self::with_threads(1, show_progress));
        workers.map_err(|error| Error::new(format!("cannot start a thread: {error}")))
    }

    fn with_threads(count: usize, show_progress: ShowProgress) -> std::result::Result<Self, ThreadPoolBuildError> {
        let mut threads = Threads::default();
        let spawn = |thread: ThreadBuilder| {
            threads.0.push(std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| thread.run())?);
            Ok(())
        };
        let pool = ThreadPoolBuilder::new().num_threads(count).spawn_handler(spawn).build()?;
        Ok(Self { show_progress, pool, _threads: threads })
    }

    /// Runs `work` on each item, and returns the results in the items' order. `done` labels the progress.
    pub fn map<T: Sync, R: Send>(&self, items: &[T], done: &'static str, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let advance = (self.show_progress)(items.len(), done);
        self.pool.install(|| items.par_iter().with_max_len(1).map(&work).inspect(|_| advance()).collect())
    }
}
