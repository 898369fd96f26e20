//! Each mistake in `testdata/kubernetes/mistakes.txt` is found, and its corrected form is not.

use serde_json::Value;

use crate::support::Sandbox;
use crate::support::kubernetes_mistakes::{self, KUBE_VERSION};
use crate::support::reports::entries;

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
fn each_mistake_is_found_at_its_key_and_its_correction_is_not() {
    let sandbox = Sandbox::new();
    sandbox.copy("kubernetes");
    let mut misses = Vec::new();
    for mistake in kubernetes_mistakes::all() {
        let wanted = vec![format!("{} {} {}", mistake.outcome, mistake.key, mistake.suggestion)];
        for (values, wanted) in [(&mistake.wrong, wanted), (&mistake.right, Vec::new())] {
            let found = findings(&sandbox, values);
            if found != wanted {
                misses.push(format!("{values}\n  wanted {wanted:?}\n  found {found:?}"));
            }
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}
