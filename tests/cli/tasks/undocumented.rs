//! The notes of `--defaults` on keys that `values.yaml` never mentions.

use crate::support::{Sandbox, words};

const DEFAULTS: &str = "image:\n  tag: v1\n  # digest: ''\nresources: {}\n## @param tuning.level How hard to try.\n";
const TEMPLATE: &str = r#"a: {{ .Values.image.tag }}{{ .Values.image.digest }}{{ .Values.image.registry }}
b: {{ toJson .Values.resources }}
c: {{ .Values.resources.limits }}{{ (.Values.tuning).level }}
{{- if .Values.debug }}
d: {{ .Values.probe.path }}{{ .Values.probe.port }}
{{- end }}
{{- if .Values.retired }}{{ fail "retired is gone" }}{{ end }}
"#;

#[test]
fn only_keys_that_no_line_or_comment_shows_are_noted() {
    let sandbox = Sandbox::new();
    sandbox.chart("app", DEFAULTS, TEMPLATE).chart("app/charts/sub", "", "a: {{ .Values.hidden }}");
    let report = sandbox.report(&words("app --defaults --strict"));
    let notes = report["releases"][0]["notes"].as_array().unwrap();
    let expected = "values.yaml never mentions image.registry, debug, probe, which this template reads";
    assert!(notes.len() == 1 && notes[0]["message"] == expected, "{notes:?}");
    assert!(!sandbox.report(&["app"]).to_string().contains("never mentions"));
}
