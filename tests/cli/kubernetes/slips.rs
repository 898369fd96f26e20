//! The table of slips, each with its harmless twin.

use serde_json::Value;

use crate::support::Sandbox;
use crate::support::reports::entries;

pub const KUBE_VERSION: &str = "--kube-version=1.34.0";

/// A row of `testdata/kubernetes/slips.txt`.
pub struct Slip {
    pub outcome: &'static str,
    key: &'static str,
    suggestion: &'static str,
    pub wrong: String,
    pub twin: String,
}

pub fn all() -> Vec<Slip> {
    let rows = include_str!("../../../testdata/kubernetes/slips.txt").lines();
    rows.filter(|row| !row.is_empty() && !row.starts_with('#')).map(slip).collect()
}

fn slip(row: &'static str) -> Slip {
    let [outcome, key, suggestion, values] = row.splitn(4, ' ').collect::<Vec<_>>()[..] else { panic!("{row}") };
    let [before, wrong, twin, after] = values.split(['<', '|', '>']).collect::<Vec<_>>()[..] else { panic!("{row}") };
    Slip { outcome, key, suggestion, wrong: [before, wrong, after].concat(), twin: [before, twin, after].concat() }
}

/// The entries that are not `used`, each as `OUTCOME KEY SUGGESTION`, and then the notes.
fn findings(sandbox: &Sandbox, values: &str) -> Vec<String> {
    let spell = |path: &Value| match path.as_array() {
        Some(keys) => keys.iter().map(|key| key.to_string().replace('"', "")).collect::<Vec<_>>().join("."),
        None => "-".to_owned(),
    };
    sandbox.write("values.yaml", values);
    let report = sandbox.report(&["demo", "chart", "-f", "values.yaml", "--no-render", KUBE_VERSION]);
    let found = entries(&report).iter().filter(|entry| entry["verdict"] == "mismatched").map(|entry| {
        let outcome = entry["kubernetes"]["outcome"].as_str().unwrap_or("-");
        format!("{outcome} {} {}", spell(&entry["path"]), spell(&entry["suggestion"]))
    });
    let notes = report["releases"][0]["notes"].as_array().into_iter().flatten();
    found.chain(notes.map(Value::to_string)).collect()
}

#[test]
fn each_slip_is_found_at_its_key_and_its_twin_is_not() {
    let sandbox = Sandbox::new();
    sandbox.copy("kubernetes");
    let mut misses = Vec::new();
    for slip in all() {
        let wanted = vec![format!("{} {} {}", slip.outcome, slip.key, slip.suggestion)];
        for (values, wanted) in [(&slip.wrong, wanted), (&slip.twin, Vec::new())] {
            let found = findings(&sandbox, values);
            misses.extend((found != wanted).then(|| format!("{values}\n  wanted {wanted:?}\n  found {found:?}")));
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}
