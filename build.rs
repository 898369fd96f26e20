//! Links the program at a fixed address where the C library is shared, as Helm itself is linked.
//!
//! Otherwise the loader rewrites 13,000 pointers at each start, which takes 6% of a small chart's time.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |name: &str, value: &str| std::env::var(name).is_ok_and(|all| all.split(',').any(|it| it == value));
    if is("TARGET", "x86_64-unknown-linux-gnu") && !is("CARGO_CFG_TARGET_FEATURE", "crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
