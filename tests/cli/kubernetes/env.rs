//! Two items of one name in `env`.

use crate::support::reports::{dotted, entries};
use crate::support::{Sandbox, words};

const POD: &str = r#"apiVersion: v1
kind: Pod
metadata: {name: a}
spec:
  containers:
    - name: a
      image: a
      env:
        - {name: LEVEL, value: {{ .Values.level | quote }}}
        {{- with .Values.env }}{{ toYaml . | nindent 8 }}{{ end }}
        - {name: PORT, value: "80"}
"#;

/// What the rule says of some values, as `finding PATH` or `caveat PATH`.
fn said(values: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.chart("app", "{level: info, env: []}", POD).write("values.yaml", values);
    let mut lines = Vec::new();
    for entry in entries(&sandbox.report(&words("demo app -f values.yaml"))) {
        if entry["rule"] == "env-written-twice" && entry["verdict"] == "mismatched" {
            lines.push(format!("finding {}", dotted(&entry["path"])));
        }
        if entry["caveats"][0]["rule"] == "env-written-twice" {
            lines.push(format!("caveat {}", dotted(&entry["path"])));
        }
    }
    lines
}

#[test]
fn a_value_in_the_earlier_item_is_lost() {
    assert_eq!(said("env: [{name: A, value: a}, {name: A, value: b}]"), ["finding env.0.value"]);
    assert_eq!(said("env: [{name: PORT, value: '81'}]"), ["finding env.0.value"]);
    assert_eq!(said("{level: debug, env: [{name: LEVEL, value: warn}]}"), ["finding level"]);
}

#[test]
fn a_value_that_reaches_the_container_has_only_a_caveat() {
    assert_eq!(said("env: [{name: LEVEL, value: warn}]"), ["caveat env"]);
    assert_eq!(said("env: [{name: PORT, value: '80'}]"), ["caveat env"]);
    assert_eq!(said("env: [{name: A, value: a}, {name: A, value: '$(A):b'}]"), ["caveat env"]);
    assert_eq!(said("env: [{name: A, value: a}, {name: a, value: b}]"), [""; 0]);
}
