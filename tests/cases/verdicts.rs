//! The files of `testdata/verdicts`, in which each value carries its verdict as a comment.
//!
//! `=== TITLE` starts a case, and `--- PATH` one of its files. The chart is `chart`, and `values.yaml` is passed
//! with `-f`. A chart with no `Chart.yaml` gets a plain one. Between the title and the first file,
//! `$ WORDS` adds arguments, and `PATH #= JUDGEMENT` judges what they set.
//!
//! A key's line ends in `#= JUDGEMENT`, or in `#= ON HELM 3 / ON HELM 4`. Any other supplied value must be `used`.

use super::{disagreements, names_in, test};
use crate::support::reports::{dotted, entries, judgement};
use crate::support::{HELMS, Helm, Sandbox, project};
use libtest_mimic::Trial;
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
        if path == "values.yaml" {
            args.extend(["-f", path]);
        }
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
    let sandbox = Sandbox::quiet(helm);
    let (args, wanted) = lay_out(&sandbox, helm, case);
    let report = sandbox.report(&args);
    let mut faults = disagreements(&sandbox, &report, &args);
    let mut seen = BTreeSet::new();
    for entry in entries(&report) {
        let file = entry["source"]["file"].as_str().unwrap();
        let path = dotted(&entry["path"]);
        let key = if file.starts_with("--") { path.clone() } else { format!("{file}:{}", entry["source"]["line"]) };
        let expected = wanted.get(&key).copied().or((entry["default"] != true).then_some("used"));
        if let Some(expected) = expected.filter(|&expected| expected != judgement(entry)) {
            faults.push(format!("{path} is `{}`, not `{expected}`: {}", judgement(entry), entry["message"]));
        }
        seen.insert(key);
    }
    faults.extend(wanted.keys().filter(|key| !seen.contains(*key)).map(|key| format!("{key} has no entry")));
    faults
}

/// A case's title as one word, for its test's name: "only in a checksum" gives `only-in-a-checksum`.
fn slug(title: &str) -> String {
    let title = title.replace('\'', "");
    let words = title.split(|character: char| !character.is_alphanumeric());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").to_lowercase()
}

pub fn tests() -> Vec<Trial> {
    let mut tests = Vec::new();
    for file in names_in("verdicts") {
        let text = fs::read_to_string(project("testdata/verdicts").join(&file)).unwrap();
        for case in text.strip_prefix("=== ").unwrap().split("\n=== ") {
            let name = format!("verdicts::{}::{}", file.trim_end_matches(".txt"), slug(case.lines().next().unwrap()));
            for helm in HELMS {
                let case = case.to_owned();
                tests.push(test(&name, helm, move || faults(helm, &case)));
            }
        }
    }
    tests
}
