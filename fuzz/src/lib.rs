//! What every fuzz target needs in order to run the library as the program does.

use values_why_base::limits::STACK_BYTES;

/// libFuzzer aborts at any panic. The YAML library reports some malformed input by one, which the reader catches.
pub fn allow_caught_panics() {
    values_why_base::yaml::mute_caught_panics();
}

/// Runs `work` on the stack that the limits of depth are made for.
pub fn on_large_stack(work: impl FnOnce() + Send) {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        thread.expect("a thread starts").join().expect("no panic escapes");
    });
}
