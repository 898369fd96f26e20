//! The cases that are data: each is one test on each Helm, named as in `folders::wrong-case::helm4`.

#![allow(unreachable_pub, reason = "a program exports nothing")]

mod folders;
mod rules;
#[path = "../support/mod.rs"]
mod support;
mod verdicts;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use serde_json::Value;

use crate::support::reports::{dotted, entries, manifests};
use crate::support::{Helm, Sandbox, stdout};

fn main() -> ExitCode {
    let mut tests = Vec::new();
    for group in [folders::tests(), verdicts::tests(), rules::tests()] {
        assert!(!group.is_empty(), "a group of cases is empty");
        tests.extend(group);
    }
    libtest_mimic::run(&Arguments::from_args(), tests).exit_code()
}

/// The test of one case on one Helm. It fails if `find_faults` gives any.
fn test(name: &str, helm: Helm, find_faults: impl FnOnce() -> Vec<String> + Send + 'static) -> Trial {
    Trial::test(format!("{name}::helm{}", helm.major), || {
        let faults = find_faults();
        if faults.is_empty() { Ok(()) } else { Err(faults.join("\n").into()) }
    })
}

/// The names in a folder of `testdata`, in order.
fn names_in(folder: &str) -> Vec<String> {
    let files = support::project("testdata").join(folder).read_dir().unwrap();
    let mut names: Vec<String> = files.map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// What is wrong with a report, whatever its case: Helm must render the same, and agree with every claim.
fn disagreements(sandbox: &Sandbox, report: &Value, helm_args: &[&str]) -> Vec<String> {
    let release = &report["releases"][0];
    if let Some(error) = release.get("error") {
        return vec![error.to_string()];
    }
    let mut faults = Vec::new();
    if manifests(report) != stdout(&sandbox.helm(&["template"]).args(helm_args).assert().success()) {
        faults.push("the manifests are not Helm's".to_owned());
    }
    if release["referee"]["takenBack"] != 0 {
        faults.push("confirmation took a verdict back".to_owned());
    }
    for entry in entries(report).iter().filter(|entry| entry["default"] != true) {
        if entry["confirmed"] == (entry["conditional"] == true) {
            faults.push(format!("{} has confirmed: {}", dotted(&entry["path"]), entry["confirmed"]));
        }
    }
    faults
}
