//! `helm plugin install`, then `helm values-why`, on each Helm.

use super::checkout::{BUILT, Checkout, VERSION, printed, this_platform};
use crate::support::tools::BINARY;
use crate::support::{HELM4, HELMS, Helm, Sandbox, stdout};
use assert_cmd::Command;

fn install_from_git(sandbox: &Sandbox, helm: Helm, address: &str) {
    let mut install = sandbox.helm(&["plugin", "install", address]);
    if helm == HELM4 {
        install.arg("--verify=false");
    }
    install.assert().success();
}

fn install_folder(sandbox: &Sandbox, checkout: &Checkout) -> Command {
    let mut install = sandbox.helm(&["plugin", "install"]);
    install.arg(checkout.root());
    install
}

/// Installs the program under test from a local folder and a release on the site.
fn install_program(sandbox: &Sandbox) {
    let checkout = Checkout::new(sandbox);
    checkout.release(VERSION, &this_platform(), BINARY);
    let mut install = install_folder(sandbox, &checkout);
    install.env("HELM_VALUES_WHY_REPOSITORY", checkout.address()).assert().success();
}

#[test]
fn installed_from_a_folder_it_reports_completes_and_gets_the_namespace() {
    for helm in HELMS {
        let sandbox = Sandbox::with(helm);
        install_program(sandbox.copy("greeter"));

        let args = ["values-why", "hi", "greeter", "-f", "typo.yaml", "-n", "lobby"];
        let report = printed(sandbox.helm(&args));
        assert!(report.contains("greting"), "{report}");
        assert!(report.contains("namespace: lobby"), "{report}");
        sandbox.helm(&args).arg("--strict").assert().code(1);

        let candidates = printed(sandbox.helm(&["__complete", "values-why", "greeter", "--stri"]));
        assert!(candidates.starts_with("--strict"), "{candidates}");
    }
}

#[test]
fn installed_from_git_it_takes_the_release_at_that_address() {
    for helm in HELMS {
        let sandbox = Sandbox::with(helm);
        let checkout = Checkout::new(&sandbox);
        checkout.release(VERSION, &this_platform(), BINARY);
        install_from_git(&sandbox, helm, &checkout.push());
        let version = printed(sandbox.helm(&["values-why", "--version"]));
        assert_eq!(version, format!("helm-values-why {VERSION}\n"));
    }
}

#[test]
fn with_no_release_it_is_built_and_an_update_takes_the_next_release() {
    for helm in HELMS {
        let sandbox = Sandbox::with(helm);
        let checkout = Checkout::new(&sandbox);
        install_from_git(&sandbox, helm, &checkout.push());
        assert_eq!(printed(sandbox.helm(&["values-why"])), BUILT);

        let manifest = sandbox.read(checkout.path("plugin.yaml")).replace(VERSION, "99.0.0");
        sandbox.write(checkout.path("plugin.yaml"), manifest).script("next", "echo next");
        checkout.release("99.0.0", &this_platform(), "next");
        checkout.push();
        sandbox.helm(&["plugin", "update", "values-why"]).assert().success();
        assert_eq!(printed(sandbox.helm(&["values-why"])), "next\n");
    }
}

#[test]
fn a_folder_with_no_remote_is_built_and_names_the_kubectl_command() {
    for helm in HELMS {
        let sandbox = Sandbox::with(helm);
        let run = install_folder(&sandbox, &Checkout::new(&sandbox)).assert().success();
        assert!(stdout(&run).contains("scripts/install-kubectl"), "{run}");
        assert_eq!(printed(sandbox.helm(&["values-why"])), BUILT);
    }
}

#[test]
fn an_unpacked_archive_installs_with_no_download_and_no_cargo() {
    for helm in HELMS {
        let sandbox = Sandbox::with(helm);
        let checkout = Checkout::new(sandbox.script("program", r#"printf '[%s]\n' "$@""#));
        checkout.release(VERSION, &this_platform(), "program");
        let archive = format!("dist/helm-values-why-{VERSION}-{}.tar.gz", this_platform());
        sandbox.command("tar", &["-xzf"]).arg(checkout.path(&archive)).assert().success();

        let mut install = sandbox.helm(&["plugin", "install", "./values-why"]);
        install.env("HELM_VALUES_WHY_REPOSITORY", checkout.address()).env("CARGO", "no-cargo");
        install.assert().success();
        assert_eq!(checkout.site.requests(), [""; 0]);
        assert_eq!(printed(sandbox.helm(&["values-why", "a b"])), "[a b]\n");
        let words = printed(sandbox.helm(&["__complete", "values-why", "a b", ""]));
        assert!(words.starts_with("[__complete]\n[a b]\n[]\n"), "{words}");
    }
}
