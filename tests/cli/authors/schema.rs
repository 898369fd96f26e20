//! `--schema`, as Helm enforces it.

use serde_json::{Value, json};

use crate::support::{HELMS, Helm, Sandbox, stdout};

const DEFAULTS: &str = "# -- How many pods to run
replicas: 1
dead: 1
unset:
labels: {}
tolerations: []
note: '{{ .Values.metrics.enabled }}'
metrics: {enabled: false}
routes:
  main: {host: a}
";

const TEMPLATE: &str = r#"apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
  labels: {{ toJson .Values.labels }}
  annotations:
    note: {{ tpl .Values.note . | quote }}
    {{- if .Values.metrics.enabled }}
    path: {{ .Values.metrics.path | quote }}
    {{- end }}
    {{- range $name, $route := .Values.routes }}
    {{ $name }}: {{ $route.host | quote }}
    {{- end }}
    {{- if .Values.any }}
    any: {{ .Values.any.name | quote }}
    {{- end }}
spec:
  replicas: {{ .Values.replicas }}
  template:
    spec:
      {{- with .Values.tolerations }}
      tolerations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
"#;

const WORKING: [&str; 9] = [
    "{}",
    "{replicas: '2', dead: 2, unset: 1}",
    "{replicas: null, tolerations: {}}",
    "{metrics: {path: /m}}",
    "{labels: {any: x}, any: {other: 1}, tolerations: [{key: a}]}",
    "{routes: {second: {host: b}}}",
    "{global: {team: shop}, enabled: true}",
    "{x-anchors: {a: 1}}",
    "{domain: shop, note: '{{ .Values.domain }}'}",
];

const MISTAKES: [&str; 6] = [
    "{replica: 2}", "{metrics: {enabeld: true}}", "{metrics.enabled: true}", "{routes: {second: {hots: b}}}",
    "{replicas: [2]}", "{tolerations: {key: a}}",
];

fn schema_of(helm: Helm) -> (Sandbox, String) {
    let sandbox = Sandbox::with(helm);
    sandbox.chart("outer/charts/app", DEFAULTS, TEMPLATE);
    let schema = stdout(&sandbox.plugin(&["outer/charts/app", "--schema"]).assert().success());
    (sandbox, schema)
}

#[test]
fn helm_takes_what_works_and_refuses_mistakes_alone_and_in_a_subchart() {
    let outer = "apiVersion: v2\nname: outer\nversion: 1.0.0\ndependencies: [{name: app, version: 1.0.0}]\n";
    for helm in HELMS {
        let (sandbox, schema) = schema_of(helm);
        sandbox.write("outer/charts/app/values.schema.json", schema).write("outer/Chart.yaml", outer);
        for values in WORKING.into_iter().chain(MISTAKES) {
            for (chart, text) in [("outer/charts/app", values.to_owned()), ("outer", format!("app: {values}"))] {
                let run = sandbox.write("v.yaml", &text).helm(&["template", chart, "-f", "v.yaml"]).output().unwrap();
                let error = String::from_utf8_lossy(&run.stderr);
                assert_eq!(run.status.success(), WORKING.contains(&values), "{text}: {error}");
                assert!(run.status.success() || error.contains("specifications of the schema"), "{text}: {error}");
            }
        }
    }
}

#[test]
fn the_bytes_are_the_same_with_each_helm_and_hold_types_and_descriptions() {
    let [first, second] = HELMS.map(|helm| schema_of(helm).1);
    assert_eq!(first, second);
    let replicas = &serde_json::from_str::<Value>(&first).unwrap()["properties"]["replicas"];
    assert_eq!([&replicas["description"], &replicas["type"][0]], [&json!("How many pods to run"), &json!("integer")]);
}

#[test]
fn code_that_may_read_any_key_leaves_every_map_open() {
    let sandbox = Sandbox::new();
    for template in
        ["a: {{ toJson .Values | quote }}{{ .Values.b.c }}", "a: {{ futureFunction .Values }}{{ .Values.b.c }}"]
    {
        sandbox.chart("app", "b: {c: 1}\n", template);
        let schema = stdout(&sandbox.plugin(&["app", "--schema"]).assert().success());
        assert!(!schema.contains("additionalProperties"), "{template}: {schema}");
    }
}

#[test]
fn a_schema_that_would_pass_helms_limit_loses_its_descriptions() {
    let comment = "word ".repeat(76);
    let defaults: String = (0..13_000).map(|number| format!("# {comment}\nkey{number}: 1\n")).collect();
    let sandbox = Sandbox::new();
    sandbox.chart("app", &defaults, "a: {{ .Values.key1 }}\n");
    let schema = stdout(&sandbox.plugin(&["app", "--schema"]).assert().success());
    assert!(!schema.contains("description"));
    sandbox.write("app/values.schema.json", schema);
    sandbox.helm(&["template", "app", "--set=key1=2"]).assert().success();
    sandbox.helm(&["template", "app", "--set=kye1=2"]).assert().failure();
}
