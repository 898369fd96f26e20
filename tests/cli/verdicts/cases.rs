//! The folders of `testdata/cases`: situations that people have met, each with a `case.json`.

use super::disagreements;
use crate::support::reports::entries;
use crate::support::{HELM3, HELM4, Helm, Sandbox, project};
use serde::Deserialize;
use serde_json::{Map, Value};
use std::fs;

#[derive(Deserialize)]
struct Case {
    args: Vec<String>,
    /// The arguments of `helm template`, where they differ.
    helm: Option<Vec<String>>,
    /// Fields of entries, or of their `source`, that the report must hold.
    expect: Vec<Map<String, Value>>,
}

fn words(arguments: &[String]) -> Vec<&str> {
    arguments.iter().map(String::as_str).collect()
}

fn faults(helm: Helm, name: &str) -> Vec<String> {
    let sandbox = Sandbox::with(helm);
    let case: Case = serde_json::from_str(&sandbox.copy(format!("cases/{name}")).read("case.json")).unwrap();
    let report = sandbox.report(&words(&case.args));
    let mut faults = disagreements(&sandbox, &report, &words(case.helm.as_ref().unwrap_or(&case.args)));
    for wanted in &case.expect {
        let fits = |entry: &Value| {
            wanted.iter().all(|(key, value)| entry.get(key).or(entry["source"].get(key)) == Some(value))
        };
        faults.extend((!entries(&report).iter().any(fits)).then(|| format!("no entry has {wanted:?}")));
    }
    faults.iter().map(|fault| format!("{name}: {fault}")).collect()
}

fn check_all(helm: Helm) {
    let folders = fs::read_dir(project("testdata/cases")).unwrap();
    let names: Vec<String> = folders.map(|folder| folder.unwrap().file_name().into_string().unwrap()).collect();
    let faults: Vec<String> = names.iter().flat_map(|name| faults(helm, name)).collect();
    assert!(!names.is_empty() && faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn on_helm_3() {
    check_all(HELM3);
}

#[test]
fn on_helm_4() {
    check_all(HELM4);
}
