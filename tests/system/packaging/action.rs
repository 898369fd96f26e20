//! The GitHub Action's script. actionlint checks `action.yml` itself.

use super::checkout::{Checkout, printed};
use crate::support::{Sandbox, project, stdout, words};
use assert_cmd::Command;

/// The script, in a checkout whose program prints its arguments.
fn echoing_action(sandbox: &Sandbox) -> Command {
    let checkout = Checkout::new(sandbox);
    sandbox.script(checkout.path("bin/helm-values-why"), r#"printf '[%s]' "$@""#);
    let mut action = checkout.script("action", &[]);
    action.env("INPUT_STRICT", "false");
    action
}

#[test]
fn a_misspelt_key_is_annotated_and_fails_the_step() {
    let sandbox = Sandbox::new();
    let mut action = Checkout::with_program(sandbox.copy("greeter")).script("action", &[]);
    action.envs([
        ("INPUT_CHART", "greeter"),
        ("INPUT_VALUES", "typo.yaml"),
        ("INPUT_OUTPUT", "github"),
        ("INPUT_STRICT", "true"),
    ]);
    let run = action.assert().code(1);
    assert!(stdout(&run).contains("file=typo.yaml,line=1"), "{run}");
}

#[test]
fn each_line_of_an_input_is_one_argument_and_never_shell_text() {
    let sandbox = Sandbox::new();
    let mut action = echoing_action(&sandbox);
    action.envs([
        ("INPUT_NAME", "hi"),
        ("INPUT_CHART", "my chart"),
        ("INPUT_VALUES", "a b.yaml\r\n\n  *\n"),
        ("INPUT_ARGS", "--set\nnote=$(echo x); 'y' a\\,b"),
    ]);
    assert_eq!(
        printed(action),
        r"[hi][my chart][--values=a b.yaml][--values=*][--set][note=$(echo x); 'y' a\,b][--no-manifests]"
    );
}

#[test]
fn with_no_chart_it_reads_the_working_folder_and_can_write_a_file() {
    let sandbox = Sandbox::new();
    let mut action = echoing_action(&sandbox);
    action.env("INPUT_OUTPUT_FILE", "report");
    assert_eq!(printed(action), "");
    assert_eq!(sandbox.read("report"), "[--from=.][--no-manifests]");
}

#[test]
fn the_base_of_a_pull_request_is_fetched_into_a_shallow_checkout() {
    let sandbox = Sandbox::new();
    let git = |line: &str| stdout(&sandbox.command("git", &words(line)).assert().success()).trim().to_owned();
    git("init --quiet --initial-branch=main origin");
    git("-C origin commit --allow-empty -m opened");
    let stale = git("-C origin rev-parse HEAD");
    git("-C origin switch --create topic");
    git("-C origin commit --allow-empty -m change");
    git("-C origin switch main");
    git("-C origin commit --allow-empty -m later");
    let tip = git("-C origin rev-parse HEAD");
    git("-C origin switch --create merged");
    git("-C origin merge --no-ff -m merge topic");
    git(&format!("clone --depth=1 file://{} clone", sandbox.path("origin").display()));

    let mut action = echoing_action(&sandbox);
    action.current_dir(sandbox.path("clone")).envs([
        ("INPUT_BASE", "pull-request"),
        ("EVENT_BASE", &stale),
        ("GITHUB_REF", "refs/pull/1/merge"),
        ("GITHUB_SHA", &git("-C clone rev-parse HEAD")),
    ]);
    assert_eq!(printed(action), format!("[--from=.][--base={tip}][--no-manifests]"));
    git(&format!("-C clone cat-file -e {tip}"));
}

#[test]
fn a_checkout_of_the_head_is_deepened_to_the_merge_base() {
    let sandbox = Sandbox::new();
    let git = |line: &str| stdout(&sandbox.command("git", &words(line)).assert().success()).trim().to_owned();
    git("init --quiet --initial-branch=main origin");
    git("-C origin commit --allow-empty -m opened");
    let start = git("-C origin rev-parse HEAD");
    git("-C origin commit --allow-empty -m later");
    let tip = git("-C origin rev-parse HEAD");
    git("-C origin switch --create topic HEAD~1");
    git("-C origin commit --allow-empty -m change");
    let mut action = echoing_action(&sandbox);
    for (clone, input, base) in [("event", "pull-request", &*tip), ("named", "origin/main", "origin/main")] {
        git(&format!("clone --depth=1 file://{} {clone}", sandbox.path("origin").display()));
        action.current_dir(sandbox.path(clone)).envs([("INPUT_BASE", input), ("EVENT_BASE", &tip)]);
        assert_eq!(stdout(&action.assert().success()), format!("[--from=.][--base={base}][--no-manifests]"));
        assert_eq!(git(&format!("-C {clone} merge-base {base} HEAD")), start);
    }
}

#[test]
fn an_early_error_leaves_no_report() {
    let sandbox = Sandbox::new();
    let mut action = Checkout::with_program(sandbox.copy("greeter")).script("action", &[]);
    action.envs([("INPUT_CHART", "greeter"), ("INPUT_OUTPUT_FILE", "report"), ("INPUT_STRICT", "true")]);
    action.env("INPUT_VALUES", "typo.yaml").assert().code(1);
    assert!(sandbox.read("report").contains("greting"));
    action.env("INPUT_VALUES", "absent.yaml").assert().code(2);
    assert!(!sandbox.path("report").exists());
}

#[test]
fn a_base_is_only_used_when_asked_for_and_known() {
    let zeros = "0".repeat(40);
    for (input, event, expected) in [("", "abc", ""), ("pull-request", &*zeros, ""), ("v1", "abc", "[--base=v1]")] {
        let sandbox = Sandbox::new();
        let mut action = echoing_action(&sandbox);
        action.envs([("INPUT_BASE", input), ("EVENT_BASE", event)]);
        assert_eq!(printed(action), format!("[--from=.]{expected}[--no-manifests]"));
    }
}

#[test]
fn strict_is_true_or_false() {
    let sandbox = Sandbox::new();
    let run = echoing_action(&sandbox).env("INPUT_STRICT", "yes").assert().code(2);
    assert!(stdout(&run).contains("must be true or false"), "{run}");
}

#[test]
fn every_input_reaches_the_script_as_a_variable() {
    let sandbox = Sandbox::new();
    let manifest = sandbox.read(project("action.yml"));
    let script = sandbox.read(project("scripts/action"));
    let inputs = manifest.split_once("inputs:\n").unwrap().1.split_once("\nruns:").unwrap().0;
    let names: Vec<_> = inputs.lines().filter_map(|line| line.trim().strip_suffix(':')).collect();
    assert_eq!(manifest.matches("${{ inputs.").count(), names.len());
    for name in names {
        let variable = format!("INPUT_{}", name.to_uppercase().replace('-', "_"));
        assert!(manifest.contains(&format!("{variable}: ${{{{ inputs.{name} }}}}\n")), "{name}");
        assert!(script.contains(&format!("${{{variable}:")), "{name}");
    }
}
