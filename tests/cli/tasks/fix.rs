//! `--fix` and `--diff`.

use super::{web, web_with};
use crate::support::{HELM3, Sandbox, stderr, stdout, utf16, words};
use std::fs;

const WRONG: &str =
    "# How many.\nReplicas: 2 # for now\n\nimage:\n    tga: 'v2'\nservice.port: 81\nmetrics:\n    port: 1\nzebra: 1\n";
const RIGHT: &str = "# How many.\nreplicas: 2 # for now\n\nimage:\n    tag: 'v2'\nservice:\n    port: 81\nmetrics:\n    port: 1\nzebra: 1\n";

#[test]
fn only_the_keys_change_and_a_second_run_changes_nothing() {
    let sandbox = web_with(HELM3);
    let savers: [fn(&str) -> Vec<u8>; 4] =
        [|text| text.into(), |text| text.replace('\n', "\r\n").into(), |text| format!("\u{feff}{text}").into(), utf16];
    for save in savers {
        sandbox.write("v.yaml", save(WRONG));
        for fixes in [3, 0] {
            let report = sandbox.report(&words("web -f v.yaml --fix"));
            assert_eq!(report["fixes"].as_array().map_or(0, Vec::len), fixes);
            assert_eq!(fs::read(sandbox.path("v.yaml")).unwrap(), save(RIGHT), "{}", sandbox.read("v.yaml"));
        }
    }
}

#[test]
fn the_patch_is_what_a_fix_would_write() {
    let sandbox = web();
    for end in ["\n", "\r\n"] {
        let run =
            sandbox.write("v.yaml", WRONG.replace('\n', end)).plugin(&words("web -f v.yaml --diff")).assert().success();
        assert_eq!(sandbox.read("v.yaml"), WRONG.replace('\n', end));
        sandbox.command("git", &["apply"]).write_stdin(stdout(&run)).assert().success();
        assert_eq!(sandbox.read("v.yaml"), RIGHT.replace('\n', end));
    }
}

#[test]
fn a_clash_or_a_doubt_is_left_alone() {
    let sandbox = web();
    for text in ["replicas: 2\nReplicas: 3\n", "port: 81\n", "Replicas: 3 # values-why: ignore\n"] {
        sandbox.write("v.yaml", text).plugin(&words("web -f v.yaml --fix")).assert().success();
        assert_eq!(sandbox.read("v.yaml"), text);
        let run = sandbox.plugin(&words("web -f v.yaml --diff")).assert().success().stdout("");
        assert!(stderr(&run).contains("no file changes"), "{run}");
    }
}

#[test]
fn a_flag_is_only_printed_corrected() {
    let run = web().plugin(&words("web --set image.tga=v2 --fix")).assert().success();
    assert!(stdout(&run).contains("--set image.tag=v2"), "{run}");
}

#[test]
fn a_strict_run_judges_the_fixed_file() {
    let sandbox = web();
    sandbox.write("v.yaml", "web:\n  replicas: 2\n");
    sandbox.plugin(&words("web -f v.yaml --strict --diff")).assert().code(1);
    sandbox.plugin(&words("web -f v.yaml --strict --fix")).assert().success();
    assert_eq!(sandbox.read("v.yaml"), "replicas: 2\n");
}

#[test]
fn a_scalar_is_not_moved_to_where_a_list_belongs() {
    let sandbox = Sandbox::new();
    for defaults in ["hosts: []", ""] {
        sandbox.chart("c", defaults, "hosts: {{ range .Values.hosts }}{{ . }}{{ end }}").write("v.yaml", "host: a\n");
        let run = sandbox.plugin(&words("c -f v.yaml --fix")).assert().success();
        assert!(stdout(&run).contains("no file changes"), "{run}");
        assert_eq!(sandbox.read("v.yaml"), "host: a\n");
    }
}
