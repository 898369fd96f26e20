//! Ctrl-C, and a request to terminate.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use values_why_driver::resources::Resources;

/// The exit code of a program that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

pub(super) struct Interrupts {
    is_paging: Arc<AtomicBool>,
}

impl Interrupts {
    /// Makes an interrupt end the children and remove the scratch files, before it ends the program.
    pub(super) fn handle(resources: Resources) -> Self {
        let is_paging = Arc::new(AtomicBool::new(false));
        let interrupts = Self { is_paging: Arc::clone(&is_paging) };
        // Without the handler, the program still works.
        let _ = ctrlc::set_handler(move || {
            resources.clean_up_then(|| {
                if !is_paging.load(Ordering::Relaxed) {
                    std::process::exit(INTERRUPTED);
                }
            });
        });
        interrupts
    }

    /// In a pager, Ctrl-C only stops a search, and this program must go on waiting for it.
    pub(super) fn leave_to_pager(&self) {
        self.is_paging.store(true, Ordering::Relaxed);
    }
}
