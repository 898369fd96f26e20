//! The command that `.pre-commit-hooks.yaml` gives to pre-commit.

use crate::support::{Sandbox, project, stdout};

#[test]
fn the_hook_fails_on_a_misspelt_key_and_passes_once_it_is_mended() {
    let sandbox = Sandbox::new();
    let manifest = sandbox.read(project(".pre-commit-hooks.yaml"));
    let field = |key| manifest.lines().find_map(|line| line.trim().strip_prefix(key)).unwrap();
    let mut hook = sandbox.plugin(&[]);
    hook.args(field("entry: helm-values-why ").split(' '));
    hook.args(field("args: ").trim_matches(['[', ']']).split(", "));

    let helmfile = "releases:\n  - name: hi\n    chart: ./greeter\n    values: [typo.yaml]\n";
    sandbox.copy("greeter").write("helmfile.yaml", helmfile);
    let run = hook.assert().code(1);
    assert!(stdout(&run).contains("greting"), "{run}");
    sandbox.write("typo.yaml", "greeting: welcome\n");
    hook.assert().success();
}
