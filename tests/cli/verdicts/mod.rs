//! The verdict on each value, with both Helms as the judge.

mod advice;
mod annotated;
mod cases;

use crate::support::reports::{dotted, entries, manifests};
use crate::support::{Sandbox, stdout};
use serde_json::Value;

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
        faults.push("the referee took a verdict back".to_owned());
    }
    for entry in entries(report).iter().filter(|entry| entry["default"] != true) {
        if entry["confirmed"] == (entry["conditional"] == true) {
            faults.push(format!("{} has confirmed: {}", dotted(&entry["path"]), entry["confirmed"]));
        }
    }
    faults
}
