//! What the audit calls a defect, and what it leaves alone.

use serde_json::json;

use super::{audit, config_map, config_map_with, defects};
use crate::support::reports::list;
use crate::support::{HELMS, Sandbox};

#[test]
fn a_failure_behind_a_switch_a_required_value_and_a_mode_has_its_smallest_values() {
    let lines = r#"  {{- if .Values.other }}
  other: "on"
  {{- end }}
  {{- if .Values.backup.enabled }}
  bucket: {{ required "a bucket is needed" .Values.backup.bucket }}
  {{- if eq .Values.backup.mode "remote" }}
  host: {{ .Values.backup.remote.host }}
  {{- end }}
  {{- end }}
"#;
    for helm in HELMS {
        let sandbox = config_map_with(helm, "other: false\nbackup: {enabled: false, bucket: '', mode: local}\n", lines);
        let release = audit(&sandbox, &[]);
        let values = json!({"backup": {"enabled": true, "bucket": "example", "mode": "remote"}});
        assert_eq!(defects(&release), [format!("fails-to-render 12 {values}")]);
        assert_eq!(release["defects"][0]["confirmed"], true);
        sandbox.plugin(&["app", "--audit"]).assert().code(0);
        sandbox.plugin(&["app", "--audit", "--strict"]).assert().code(1);
        sandbox.plugin(&["app", "--audit", "--strict", "--ignore-rule", "fails-to-render"]).assert().code(0);
    }
}

#[test]
fn a_moved_dot_is_reported_at_the_call_that_passes_it() {
    let lines = r#"  {{- range .Values.hosts }}
  host: {{ include "name" . }}
  {{- end }}
{{- define "name" }}{{ .Release.Name }}{{ end }}
"#;
    let found = defects(&audit(&config_map("hosts: []\n", lines), &[]));
    assert!(found.len() == 1 && found[0].starts_with("fails-to-render 7 {\"hosts\":["), "{found:?}");
}

#[test]
fn yaml_that_no_shape_of_a_value_mends_is_a_defect() {
    let lines = "  {{- with .Values.more }}\n  {{ toYaml . | indent 2 }}\n  {{- end }}\n";
    let release = audit(&config_map("more: {}\n", lines), &[]);
    assert_eq!(defects(&release), [r#"fails-to-render 7 {"more":{"example":"example"}}"#]);
}

#[test]
fn a_wrong_guess_and_the_charts_own_refusals_are_no_defects() {
    let defaults =
        "text: ''\nitems: []\nold: false\nauth:\n  enabled: false\n  # password: ''\nprobe: {port: {number: 1}}\n";
    let lines = r#"  {{- if .Values.text }}
  {{- .Values.text | nindent 2 }}
  {{- end }}
  {{- range .Values.items }}
  {{ .a.b.c.d.e }}: {{ .a.f | b64enc }}
  {{- end }}
  {{- if .Values.old }}{{ fail "old is gone" }}{{ end }}
  {{- if .Values.auth.enabled }}
  password: {{ .Values.auth.password | b64enc }}
  {{- end }}
  {{- if .Values.probe }}
  probe: "on"
  {{- end }}
  port: {{ .Values.probe.port.number | quote }}
"#;
    assert_eq!(defects(&audit(&config_map(defaults, lines), &[])), [""; 0]);
}

#[test]
fn a_field_that_kubernetes_drops_is_the_charts_fault_only_in_its_own_text() {
    let template = r#"apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  {{- with .Values.odd }}
  tolerations: {{ toJson . }}
  {{- end }}
  containers:
    - name: app
      image: app
      {{- if .Values.pinned }}
      nodeName: one
      {{- end }}
"#;
    let sandbox = Sandbox::new();
    sandbox.chart("app", "odd: []\npinned: false\n", template);
    let release = audit(&sandbox, &[]);
    assert_eq!(defects(&release), [r#"dropped-field 12 {"pinned":true}"#]);
    assert_eq!(release["defects"][0]["confirmed"], true);
}

#[test]
fn a_chart_that_requires_values_is_audited_without_them() {
    let lines =
        "  key: {{ required \"a key\" .Values.key }}\n  {{- if .Values.tls }}{{ include \"gone\" . }}{{ end }}\n";
    let sandbox = config_map("key: ''\ntls: false\n", lines);
    let release = audit(&sandbox, &[]);
    assert!(release["error"].is_null(), "{release}");
    assert_eq!(release["scenarios"][0], json!({"key": "example"}));
    assert_eq!(defects(&release), [r#"fails-to-render 7 {"key":"example","tls":true}"#]);
}

#[test]
fn a_schema_that_is_out_of_step_is_reported_both_ways_and_every_scenario_obeys_it() {
    let lines = "  {{- if .Values.extra }}\n  extra: \"on\"\n  {{- end }}\n  {{- if .Values.debug }}\n  debug: \"on\"\n  {{- end }}\n";
    let sandbox = config_map("debug: false\n", lines);
    let schema = r#"{"additionalProperties": false, "properties": {"debug": {}, "old": {"deprecated": true},
        "unread": {}}}"#;
    sandbox.write("app/values.schema.json", schema);
    let release = audit(&sandbox, &[]);
    assert_eq!(defects(&release), [r#"schema-forbids-key 6 {"extra":true}"#, "schema-offers-unread-key 2 {}"]);
    assert_eq!(release["defects"][0]["confirmed"], true);
    assert_eq!(list(&release["scenarios"]), [json!({}), json!({"debug": true})]);
}

#[test]
fn dead_defaults_and_undocumented_keys_come_with_the_audit() {
    let sandbox = config_map("dead: 1\n", "  b: {{ .Values.hidden | quote }}\n");
    let release = audit(&sandbox, &["--set", "hidden=x"]);
    assert!(release["notes"][0]["message"].as_str().unwrap().contains("never mentions hidden"), "{release}");
    sandbox.plugin(&["app", "--audit", "--strict", "--set", "hidden=x"]).assert().code(1);
}

#[test]
fn the_given_values_are_where_the_search_starts_and_are_never_printed() {
    let lines = r#"  {{- range .Values.users }}
  {{- if .admin }}
  admin: {{ .name }}
  {{- end }}
  {{- end }}
  {{- if and .Values.token .Values.debug }}{{ .Values.log.level }}{{ end }}
"#;
    let sandbox = config_map("users: []\ntoken: ''\ndebug: false\n", lines);
    sandbox.write("mine.yaml", "token: hunter2\nusers: [{name: hunter2}]\n");
    let release = audit(&sandbox, &["-f", "mine.yaml", "--no-manifests"]);
    assert_eq!(defects(&release), [r#"fails-to-render 11 {"debug":true}"#]);
    assert!(!release.to_string().contains("hunter2"), "{release}");
}

#[test]
fn an_object_that_is_still_named_is_missed_unless_its_own_switch_is_off() {
    let template = r#"apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  serviceAccountName: app
  containers:
    - name: app
      image: app
      envFrom:
        - secretRef: {name: app}
{{- if not (or .Values.existingSecret .Values.license.external) }}
---
{apiVersion: v1, kind: Secret, metadata: {name: app}}
{{- end }}
{{- if .Values.serviceAccount.create }}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: app}}
{{- end }}
"#;
    let sandbox = Sandbox::new();
    sandbox.chart("app", "existingSecret: ''\nlicense: {external: false}\nserviceAccount: {create: true}\n", template);
    let release = audit(&sandbox, &[]);
    assert_eq!(defects(&release), [r#"broken-reference 10 {"existingSecret":"example"}"#]);
    assert_eq!(release["defects"][0]["confirmed"], true);
}

#[test]
fn a_false_that_stands_for_not_set_is_no_switch() {
    let sandbox = crate::support::Sandbox::new();
    let template = "apiVersion: v1\nkind: Pod\nmetadata: {name: app}\nspec:
  {{- with .Values.grace }}\n  terminationGracePeriodSeconds: {{ . }}\n  {{- end }}
  containers:\n  - name: app\n    image: app
    {{- with .Values.debug }}\n    env:\n    - name: DEBUG\n      value: {{ . }}\n    {{- end }}
    {{- if .Values.zoned }}\n    workingDir: {{ index .Values.zones 0 }}\n    {{- end }}\n";
    sandbox.chart("app", "grace: false\ndebug: false\nzoned: false\nzones: []\n", template);
    assert_eq!(defects(&audit(&sandbox, &[])), [r#"rejected-field 14 {"debug":true}"#]);
}
