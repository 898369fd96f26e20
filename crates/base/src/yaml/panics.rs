//! libyaml-safer panics on a few malformed inputs, such as `[!!str, x]`. Those panics become errors, in silence.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

thread_local! {
    /// Whether this thread is inside [`catch`]. A panic hook has no other way to know that a panic will be caught.
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
}

/// `None` if `parse` panics.
pub(super) fn catch<T>(parse: impl FnOnce() -> T) -> Option<T> {
    let was_catching = IS_CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(parse));
    IS_CATCHING.set(was_catching);
    result.ok()
}

/// Keeps the parser's caught panics from the panic hook that is set now. Every other panic still reaches it.
pub fn mute_caught_panics() {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let is_in_library = panic.location().is_some_and(|place| place.file().contains("libyaml-safer"));
        if !(is_in_library && IS_CATCHING.get()) {
            hook(panic);
        }
    }));
}
