//! The folders of `testdata/cases`: situations that people have met, each with a `case.json` or a `check.sh`.

use super::{disagreements, names_in, test};
use crate::support::reports::entries;
use crate::support::tools::BINARY;
use crate::support::{HELMS, Helm, Sandbox, project, stderr, stdout};
use libtest_mimic::Trial;
use serde::Deserialize;
use serde_json::Value;
use std::fs;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Case {
    args: Vec<String>,
    /// The arguments of `helm template`, where they differ.
    helm: Option<Vec<String>>,
    /// Fields of entries, of their `source` or of one of their caveats, that the report must hold.
    expect: Vec<Value>,
    #[serde(default)]
    never: Vec<Value>,
    #[serde(default)]
    notes: Vec<Value>,
    #[serde(default)]
    exit: i32,
}

fn words(arguments: &[String]) -> Vec<&str> {
    arguments.iter().map(String::as_str).collect()
}

/// A map may have more fields than are wanted, and an absent field counts as null or false.
fn holds(got: &Value, wanted: &Value) -> bool {
    match (got, wanted) {
        (Value::Object(_), Value::Object(wanted)) => wanted.iter().all(|(field, value)| holds(&got[field], value)),
        (Value::Array(got), Value::Array(wanted)) => {
            got.len() == wanted.len() && got.iter().zip(wanted).all(|(got, wanted)| holds(got, wanted))
        }
        _ => got == wanted || (*wanted == false && got.is_null()),
    }
}

fn fits(item: &Value, wanted: &Value) -> bool {
    let joined = |base: &Value, more: &Value| {
        let fields = [base, more].into_iter().filter_map(Value::as_object).flatten();
        fields.map(|(name, value)| (name.clone(), value.clone())).collect::<Value>()
    };
    let mut flat = joined(item, &item["source"]);
    flat["file"] = flat["file"].as_str().map(|file| file.trim_start_matches("./")).into();
    let with_caveat = |caveat: &Value| {
        let mut view = joined(&flat, caveat);
        view["caveat"] = caveat["rule"].clone();
        holds(&view, wanted)
    };
    holds(&flat, wanted) || item["caveats"].as_array().is_some_and(|caveats| caveats.iter().any(with_caveat))
}

fn case_faults(sandbox: &Sandbox) -> Vec<String> {
    let case: Case = serde_json::from_str(&sandbox.read("case.json")).unwrap();
    let run = sandbox.plugin(&words(&case.args)).args(["--output", "json"]).assert();
    if run.get_output().status.code() != Some(case.exit) {
        return vec![format!("{}: {}", run.get_output().status, stderr(&run))];
    }
    let report: Value = serde_json::from_str(&stdout(&run)).unwrap();
    let mut faults = match case.exit {
        2 => Vec::new(),
        _ => disagreements(sandbox, &report, &words(case.helm.as_ref().unwrap_or(&case.args))),
    };
    let has_entry = |wanted: &&Value| entries(&report).iter().any(|entry| fits(entry, wanted));
    let notes = report["releases"][0]["notes"].as_array().cloned().unwrap_or_default();
    faults.extend(case.expect.iter().filter(|it| !has_entry(it)).map(|it| format!("no entry has {it}")));
    faults.extend(case.never.iter().filter(has_entry).map(|it| format!("an entry has {it}")));
    let lacks_note = |wanted: &&Value| !notes.iter().any(|note| fits(note, wanted));
    faults.extend(case.notes.iter().filter(lacks_note).map(|it| format!("no note has {it}")));
    faults
}

/// A case that needs several runs is a script, which gets the program as `$BIN`.
fn script_faults(sandbox: &Sandbox) -> Vec<String> {
    let run = sandbox.command("bash", &["check.sh"]).env("BIN", BINARY).assert();
    if run.get_output().status.success() {
        return Vec::new();
    }
    vec![format!("check.sh failed: {}{}", stdout(&run), stderr(&run))]
}

fn faults(helm: Helm, name: &str) -> Vec<String> {
    let sandbox = Sandbox::quiet(helm);
    sandbox.copy(format!("cases/{name}"));
    if sandbox.path("check.sh").exists() { script_faults(&sandbox) } else { case_faults(&sandbox) }
}

/// Whether a case is for this Helm. With `helmVersion`, a `case.json` names the only one on which it holds.
fn runs_on(helm: Helm, name: &str) -> bool {
    // A script has no such file, and a broken one is left for its own test to report.
    let text = fs::read_to_string(project(format!("testdata/cases/{name}/case.json"))).unwrap_or_default();
    let case: Value = serde_json::from_str(&text).unwrap_or_default();
    case["helmVersion"].as_str().is_none_or(|version| version.starts_with(&helm.major.to_string()))
}

pub fn tests() -> Vec<Trial> {
    let mut tests = Vec::new();
    for name in names_in("cases") {
        for helm in HELMS {
            if runs_on(helm, &name) {
                let folder = name.clone();
                tests.push(test(&format!("folders::{name}"), helm, move || faults(helm, &folder)));
            }
        }
    }
    tests
}
