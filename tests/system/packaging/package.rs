//! `scripts/package`: the archives, their checksums and the krew manifest.

use super::checkout::{BUILT, Checkout, VERSION, printed, this_platform};
use crate::support::{Sandbox, sha256, stderr};
use serde_json::{Value, json};
use std::fs;

/// The krew manifest, parsed by Helm.
fn krew_manifest(sandbox: &Sandbox, checkout: &Checkout) -> Value {
    sandbox
        .write("parser/Chart.yaml", "apiVersion: v2\nname: parser\nversion: 1.0.0\n")
        .write("parser/templates/values.yaml", "{{ toJson .Values }}");
    let mut parse = sandbox.helm(&["template", "parser", "-f"]);
    parse.arg(checkout.path("dist/values-why.yaml"));
    serde_json::from_str(printed(parse).trim_end().lines().last().unwrap()).unwrap()
}

#[test]
fn each_platform_gets_an_archive_a_checksum_and_a_krew_entry() {
    let sandbox = Sandbox::new();
    let checkout = Checkout::new(sandbox.write("a", "for macOS").write("b", "for Windows"));
    checkout.set_remote("git@git.invalid:team/plugin.git");
    checkout.script("package", &["darwin-arm64=a", "windows-amd64=b"]).assert().success();

    let manifest = krew_manifest(&sandbox, &checkout);
    assert_eq!(manifest["spec"]["version"], format!("v{VERSION}"));
    let entries = manifest["spec"]["platforms"].as_array().unwrap();
    let expected = [
        ("darwin", "arm64", "helm-values-why", "for macOS"),
        ("windows", "amd64", "helm-values-why.exe", "for Windows"),
    ];
    assert_eq!(entries.len(), expected.len());
    for (entry, (os, arch, binary, contents)) in entries.iter().zip(expected) {
        let name = format!("helm-values-why-{VERSION}-{os}-{arch}.tar.gz");
        let archive = checkout.path("dist").join(&name);
        let sum = sha256(&fs::read(&archive).unwrap());
        let list = sandbox.read(checkout.path("dist/checksums.txt"));
        assert!(list.contains(&format!("{sum}  {name}\n")), "{list}");
        assert_eq!(entry["sha256"], sum);
        assert_eq!(entry["selector"]["matchLabels"], json!({"os": os, "arch": arch}));
        let uri = format!("https://git.invalid/team/plugin/releases/download/v{VERSION}/{name}");
        assert_eq!(entry["uri"], uri);
        assert_eq!(entry["bin"], binary);

        sandbox.command("tar", &["-xzf"]).arg(archive).assert().success();
        let file = |index: usize| sandbox.read(entry["files"][index]["from"].as_str().unwrap());
        assert_eq!(file(0), contents);
        assert!(file(1).contains("Apache License"));
    }
}

#[test]
fn every_form_of_remote_gives_the_web_address() {
    let sandbox = Sandbox::new();
    let checkout = Checkout::new(sandbox.write("program", ""));
    for remote in [
        "https://git.invalid/team/plugin",
        "https://me:password@git.invalid/team/plugin.git/",
        "ssh://git@git.invalid:2222/team/plugin.git",
        "git@git.invalid:team/plugin.git",
    ] {
        checkout.set_remote(remote);
        checkout.script("package", &["linux-amd64=program"]).assert().success();
        let homepage = &krew_manifest(&sandbox, &checkout)["spec"]["homepage"];
        assert_eq!(homepage, "https://git.invalid/team/plugin", "{remote}");
    }
}

#[test]
fn with_no_arguments_it_builds_for_this_machine_and_invents_no_address() {
    let sandbox = Sandbox::new();
    let checkout = Checkout::new(&sandbox);
    let run = checkout.script("package", &[]).assert().success();
    assert!(stderr(&run).contains("No krew manifest was made"), "{run}");
    assert!(!checkout.path("dist/values-why.yaml").exists());

    let archive = format!("dist/helm-values-why-{VERSION}-{}.tar.gz", this_platform());
    sandbox.command("tar", &["-xzf"]).arg(checkout.path(&archive)).assert().success();
    let program = sandbox.path("values-why/bin/helm-values-why");
    assert_eq!(printed(sandbox.command(program, &[])), BUILT);
}

#[test]
fn a_wrong_platform_or_a_missing_program_is_refused_before_anything_is_written() {
    let sandbox = Sandbox::new();
    let checkout = Checkout::new(sandbox.write("program", ""));
    for (build, message) in
        [("macos-arm64=program", "is not PLATFORM=PROGRAM"), ("linux-arm64=absent", "there is no program at absent")]
    {
        let run = checkout.script("package", &["linux-amd64=program", build]).assert().code(1);
        assert!(stderr(&run).contains(message), "{run}");
        assert!(!checkout.path("dist").exists());
    }
}
