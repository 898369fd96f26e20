//! What the driver lends to the code beneath it: the files, the time, and the signal to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use crate::error::{Error, Result};
use crate::system::System;

#[derive(Clone, Debug)]
pub struct Host {
    pub system: Arc<dyn System>,
    /// What templates get as the present. It is read once, so that two traces of one release agree.
    pub started: SystemTime,
    pub cancellation: Cancellation,
}

impl Host {
    pub fn new(system: Arc<dyn System>) -> Self {
        Self { system, started: SystemTime::now(), cancellation: Cancellation::default() }
    }
}

/// Says whether the running check is still wanted. All clones share one state.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    pub fn set(&self, is_cancelled: bool) {
        self.0.store(is_cancelled, Ordering::SeqCst);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }

    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::cancelled()) } else { Ok(()) }
    }
}
