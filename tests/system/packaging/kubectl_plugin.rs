//! `scripts/install-kubectl`, then `kubectl values-why`.

use super::checkout::{BUILT, Checkout, printed};
use crate::support::{HELMS, Sandbox};

#[test]
fn kubectl_gives_the_programs_own_report_and_exit_code() {
    for helm in HELMS {
        let sandbox = Sandbox::with(helm);
        let checkout = Checkout::with_program(sandbox.copy("greeter"));
        checkout.script("install-kubectl", &[]).assert().success();

        let args = ["greeter", "-f", "typo.yaml", "-n", "lobby"];
        let mut kubectl = sandbox.tool("kubectl", &["values-why"]);
        let json = kubectl.args(args).args(["--output", "json"]).output().unwrap().stdout;
        let report: serde_json::Value = serde_json::from_slice(&json).unwrap();
        assert_eq!(report, sandbox.report(&args));
        let manifests = report["releases"][0]["manifests"].as_str().unwrap();
        assert!(manifests.contains("namespace: lobby"), "{manifests}");
        kubectl.arg("--strict").assert().code(1);
    }
}

#[test]
fn kubectl_completes_a_flag() {
    let sandbox = Sandbox::new();
    Checkout::with_program(&sandbox).script("install-kubectl", &[]).assert().success();
    let candidates = printed(sandbox.tool("kubectl", &["__complete", "values-why", "--stri"]));
    assert!(candidates.starts_with("--strict"), "{candidates}");
}

#[test]
fn the_set_up_gets_the_program_first_and_can_be_repeated() {
    let sandbox = Sandbox::new();
    let checkout = Checkout::new(&sandbox);
    for _ in 0..2 {
        let said = printed(checkout.script("install-kubectl", &[]));
        assert!(!said.contains("export PATH"), "{said}");
        assert_eq!(printed(sandbox.tool("kubectl", &["values-why"])), BUILT);
    }
}

#[test]
fn a_folder_that_is_not_on_the_path_is_pointed_out() {
    let sandbox = Sandbox::new();
    let said = printed(Checkout::with_program(&sandbox).script("install-kubectl", &["links"]));
    assert!(said.contains(&format!("export PATH=\"{}:", sandbox.path("links").display())), "{said}");
    assert!(sandbox.path("links/kubectl-values_why").is_file());
}
