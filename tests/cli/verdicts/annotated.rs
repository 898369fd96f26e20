//! The files of `testdata/verdicts`, in which each value carries its verdict as a comment.
//!
//! `=== TITLE` starts a case, and `--- PATH` one of its files. The chart is `chart`, and `values.yaml` is passed
//! with `-f`. A chart with no `Chart.yaml` gets a plain one. Between the title and the first file,
//! `$ WORDS` adds arguments, and `PATH #= JUDGEMENT` judges what they set.
//!
//! A key's line ends in `#= JUDGEMENT`, or in `#= ON HELM 3 / ON HELM 4`. Any other supplied value must be `used`.

use super::disagreements;
use crate::support::reports::{dotted, entries, judgement};
use crate::support::{HELMS, Helm, Sandbox, project};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;

/// Writes a case's files, and gives its arguments and its judgements, each by `FILE:LINE` or by a flag's path.
fn lay_out<'a>(sandbox: &Sandbox, helm: Helm, case: &'a str) -> (Vec<&'a str>, BTreeMap<String, &'a str>) {
    let note = |line: &'a str| {
        let (before, wanted) = line.split_once(" #= ")?;
        Some((before, wanted.split_once(" / ").map_or(wanted, |(old, new)| if helm.major == 3 { old } else { new })))
    };
    let mut parts = case.split("\n--- ");
    let head = parts.next().unwrap().lines();
    let mut wanted: BTreeMap<_, _> = head.clone().filter_map(note).map(|(path, it)| (path.to_owned(), it)).collect();
    let mut args = vec!["demo", "chart"];
    for (path, text) in parts.map(|part| part.split_once('\n').unwrap()) {
        sandbox.write(path, format!("{}\n", text.trim_end()));
        args.extend(["-f", path].iter().filter(|_| path == "values.yaml"));
        let notes =
            text.lines().zip(1..).filter_map(|(line, number)| Some((format!("{path}:{number}"), note(line)?.1)));
        wanted.extend(notes);
        let folders = path.match_indices("/templates/").map(|(at, _)| &path[..at]).chain(["chart"]);
        for folder in folders.filter(|folder| !sandbox.path(folder).join("Chart.yaml").exists()) {
            let name = folder.rsplit('/').next().unwrap();
            sandbox.write(format!("{folder}/Chart.yaml"), format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n"));
        }
    }
    args.extend(head.filter_map(|line| line.strip_prefix("$ ")).flat_map(str::split_whitespace));
    (args, wanted)
}

fn faults(helm: Helm, case: &str) -> Vec<String> {
    let sandbox = Sandbox::with(helm);
    let (args, wanted) = lay_out(&sandbox, helm, case);
    let report = sandbox.report(&args);
    let (mut faults, mut seen) = (disagreements(&sandbox, &report, &args), BTreeSet::new());
    for entry in entries(&report) {
        let (file, path) = (entry["source"]["file"].as_str().unwrap(), dotted(&entry["path"]));
        let key = if file.starts_with("--") { path.clone() } else { format!("{file}:{}", entry["source"]["line"]) };
        let expected = wanted.get(&key).copied().or((entry["default"] != true).then_some("used"));
        if let Some(expected) = expected.filter(|&expected| expected != judgement(entry)) {
            faults.push(format!("{path} is `{}`, not `{expected}`: {}", judgement(entry), entry["message"]));
        }
        seen.insert(key);
    }
    faults.extend(wanted.keys().filter(|key| !seen.contains(*key)).map(|key| format!("{key} has no entry")));
    faults.iter().map(|fault| format!("Helm {}, {}: {fault}", helm.major, case.lines().next().unwrap())).collect()
}

fn check(name: &str) {
    let text = fs::read_to_string(project(format!("testdata/verdicts/{name}.txt"))).unwrap();
    let cases = text.strip_prefix("=== ").unwrap().split("\n=== ");
    let faults: Vec<String> = cases.flat_map(|case| HELMS.map(|helm| faults(helm, case))).flatten().collect();
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn values_that_reach_the_output_by_any_road_are_used() {
    check("used");
}

#[test]
fn an_unread_key_gets_the_path_that_was_meant() {
    check("ignored");
}

#[test]
fn an_inactive_value_names_what_keeps_it_out() {
    check("inactive");
}

#[test]
fn advice_names_a_change_that_works() {
    check("advice");
}

#[test]
fn a_mismatch_is_told_from_its_harmless_twin() {
    check("mismatched");
}

#[test]
fn layers_and_subcharts_merge_as_in_helm() {
    check("merging");
}
