use std::process::ExitCode;

/// A trace makes millions of small values, and the C library's allocator takes a fifth of its time.
#[cfg(not(windows))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    helm_values_why::cli::run(std::env::args_os().skip(1).collect()).into()
}
