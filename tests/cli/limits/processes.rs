//! No Helm runs forever, and none outlives the program.

use super::chart;
use crate::support::tools::BINARY;
use crate::support::{HELM4, Sandbox, stderr, stdout};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

const ENDLESS: &str = "{{ range 2000000000 }}{{ range 2000000000 }}{{ end }}{{ end }}";

fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let pause = || std::thread::sleep(Duration::from_millis(10));
    assert!((0..6_000).inspect(|_| pause()).any(|_| holds()), "{what}");
}

fn is_running(id: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|status| !status.contains(") Z "))
}

fn is_empty(folder: &Path) -> bool {
    folder.read_dir().unwrap().next().is_none()
}

/// A Helm whose renders start a child and wait for it. Each adds both ids to `ids`.
fn add_stuck_helm(sandbox: &Sandbox) {
    let render = r#"sleep 120 & echo "$$ $!" >>ids; wait"#;
    let body = format!(r#"case "$*" in *" app") {render} ;; *) exec '{}' "$@" ;; esac"#, HELM4.path().display());
    sandbox.script("stuck-helm", &body).write("ids", "");
}

#[test]
fn a_signal_leaves_no_process_and_no_scratch_file() {
    for signal in ["INT", "TERM"] {
        let sandbox = chart("a: 1", "password: hunter2");
        add_stuck_helm(&sandbox);
        let mut command = sandbox.process(BINARY, &["app", "-f", "values.yaml"]);
        let mut program = command.env("HELM_BIN", sandbox.path("stuck-helm")).stdout(Stdio::null()).spawn().unwrap();
        wait_until("the render and the confirming render to start", || sandbox.read("ids").lines().count() == 2);
        assert!(!is_empty(&sandbox.home().join("tmp")));

        sandbox.command("sh", &["-c", &format!("kill -{signal} {}", program.id())]).assert().success();
        assert_eq!(program.wait().unwrap().code(), Some(130));
        assert!(is_empty(&sandbox.home().join("tmp")));
        wait_until("every process ends", || !sandbox.read("ids").split_whitespace().any(is_running));
    }
}

#[test]
fn a_helm_that_runs_without_end_is_stopped() {
    let sandbox = chart(ENDLESS, "a: 1");
    let run = sandbox.plugin(&["app", "-f", "values.yaml"]).timeout(Duration::from_secs(60)).assert().code(2);
    let said = stdout(&run) + &stderr(&run);
    assert!(said.contains("stopped") && said.contains("unknown"), "{said}");
}
