//! The command that `.pre-commit-hooks.yaml` gives to pre-commit.

use super::checkout::{BUILT, Checkout, printed};
use crate::support::{Sandbox, project, stdout};

#[test]
fn the_hook_fails_on_a_misspelt_key_and_passes_once_it_is_fixed() {
    let sandbox = Sandbox::new();
    let manifest = sandbox.read(project(".pre-commit-hooks.yaml"));
    let field = |key| manifest.lines().find_map(|line| line.trim().strip_prefix(key)).unwrap();
    let entry: Vec<&str> = field("entry: scripts/").split(' ').collect();
    let mut hook = Checkout::with_program(&sandbox).script(entry[0], &entry[1..]);
    hook.args(field("args: ").trim_matches(['[', ']']).split(", "));

    let helmfile = "releases:\n  - name: hi\n    chart: ./greeter\n    values: [typo.yaml]\n";
    sandbox.copy("greeter").write("helmfile.yaml", helmfile);
    let run = hook.assert().code(1);
    assert!(stdout(&run).contains("greting"), "{run}");
    sandbox.write("typo.yaml", "greeting: welcome\n");
    hook.assert().success();
}

#[test]
fn the_first_run_builds_the_program_from_the_lock_file() {
    let sandbox = Sandbox::new();
    let checkout = Checkout::new(&sandbox);
    let (path, lock) = (checkout.path("Cargo.lock"), sandbox.read(checkout.path("Cargo.lock")));
    sandbox.write(&path, "not a lock file");
    checkout.script("pre-commit-hook", &[]).assert().failure();
    sandbox.write(&path, lock);
    assert_eq!(printed(checkout.script("pre-commit-hook", &[])), BUILT);
}
