//! The patch of `--diff` holds no secret, and still applies.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::{Sandbox, stderr, stdout, words};

const DEFAULTS: &str = "replicas: 1\nport: 80\nimage: {tag: v1}\npassword: ''\ntoken: Zq7Default\nnote: ''\n";
const TEMPLATE: &str = "a: {{ list .Values.replicas .Values.port .Values.image.tag | toJson | quote }}\n\
                        b: {{ list .Values.password .Values.token .Values.note | toJson | quote }}";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.chart("c", DEFAULTS, TEMPLATE);
    sandbox
}

/// The patch and what the run says beside it. Neither has a secret, and both tools turn `values` into `expected`.
fn patch(values: &str, task: &str, expected: &str) -> (String, String) {
    let sandbox = sandbox();
    let run = sandbox.write("v.yaml", values).plugin(&words(&format!("c -f v.yaml {task} --diff"))).assert().success();
    let (patch, said) = (stdout(&run), stderr(&run));
    assert!(!patch.contains("Zq7") && !said.contains("Zq7"), "{run}");
    for (tool, arguments) in [("git", "apply edits.patch"), ("patch", "-p1 -i edits.patch")] {
        sandbox.write("v.yaml", values).write("edits.patch", &patch);
        sandbox.command(tool, &words(arguments)).assert().success();
        assert_eq!(sandbox.read("v.yaml"), expected, "{tool}: {patch}");
    }
    (patch, said)
}

#[test]
fn context_is_only_what_a_finding_would_show() {
    let values = "note: Zq7 text\nReplicas: 2\nport: 81\n# Zq7 remark\npassword: Zq7\n";
    let (patch, _) = patch(values, "--fix", &values.replace("Replicas", "replicas"));
    assert_eq!(patch, "--- a/v.yaml\n+++ b/v.yaml\n@@ -2,2 +2,2 @@\n-Replicas: 2\n+replicas: 2\n port: 81\n");
}

#[test]
fn an_edit_to_a_secrets_line_is_left_out_and_named() {
    let values = "Password: Zq7\nReplicas: 2\nPort: 81 # token: Zq7\n";
    let (_, said) = patch(values, "--fix", &values.replace("Replicas", "replicas"));
    assert!(said.contains("v.yaml:1: Password and 1 more stay: the patch would show a secret"), "{said}");
    let sandbox = sandbox();
    sandbox.write("v.yaml", values).plugin(&words("c -f v.yaml --fix")).assert().success();
    assert!(sandbox.read("v.yaml").starts_with("password: Zq7\n"));
}

#[test]
fn a_secret_is_not_pruned_in_a_patch() {
    let (_, said) = patch("replicas: 1\ntoken: Zq7Default\nport: 80\n", "--prune", "token: Zq7Default\n");
    assert!(said.contains("token stays"), "{said}");
}

#[test]
fn errors_are_masked_as_in_a_plain_run() {
    let sandbox = sandbox();
    let schema = r#"{"properties": {"image": {"additionalProperties": false}}, "not": {"required": ["x"]},
                     "propertyNames": {"pattern": "^[a-z]+$"}}"#;
    sandbox.write("c/values.schema.json", schema).write("v.yaml", "Replicas: 2\nport: 80\n");
    for task in ["--diff", "--fix", "--prune", "--prune --diff"] {
        let run = sandbox.plugin(&words(&format!("c -f v.yaml --set password=abc,Zq7Rest=x {task}"))).assert().code(2);
        assert!(stderr(&run).contains("Helm failed") && !(stdout(&run) + &stderr(&run)).contains("Zq7"), "{run}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn it_makes_what_fix_makes_wherever_the_secrets_stand(
        entries in Just(vec![
            "password: Zq7", "token: |\n  Zq7\n  Zq7 more", "note: Zq7 text", "Replicas: 2", "Port: 81", "tag: v2",
            "image:\n  other: 1",
        ]).prop_shuffle(),
        line_end in prop::sample::select(&["\n", "\r\n"][..]),
    ) {
        let (sandbox, values) = (sandbox(), (entries.join("\n") + "\n").replace('\n', line_end));
        sandbox.write("v.yaml", &values).plugin(&words("c -f v.yaml --fix --no-render")).assert().success();
        prop_assert!(sandbox.read("v.yaml").contains("replicas"));
        patch(&values, "--no-render", &sandbox.read("v.yaml"));
    }
}
