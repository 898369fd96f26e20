//! `--blame`.

use super::{web, web_with};
use crate::support::reports::{entry, manifests};
use crate::support::{HELMS, Sandbox, stdout, words};

/// What each document of a stream means, as Helm reads it.
fn meaning(sandbox: &Sandbox, stream: &str) -> String {
    let template = r#"all: {{ range .Files.Get "stream" | splitList "\n---\n" }}{{ with fromYaml (print . "\n") }}{{ toJson . | b64enc }}{{ end }}{{ end }}"#;
    sandbox.chart("reader", "", template).write("reader/stream", format!("\n{stream}"));
    stdout(&sandbox.helm(&["template", "reader"]).assert().success())
}

#[test]
fn comments_name_the_values() {
    insta::assert_snapshot!(stdout(&web().plugin(&words("demo web -f values.yaml --blame")).assert().success()));
}

#[test]
fn comments_change_no_meaning() {
    let template = r#"kind: ConfigMap
data:
  literal: |+
    {{ .Values.word }}

  folded: >-
    one {{ .Values.word }}
    two
  quoted: "one {{ .Values.word }}
    two {{ .Values.word }}"
  plain: one {{ .Values.word }}
    two {{ .Values.word }}
  noted: {{ .Values.word }} # a comment
  long: {{- toYaml .Values.long | nindent 4 }}
  flow: [{{ .Values.word }},
    '{{ .Values.word }}
    ']
  items:
    - |
      {{ .Values.word }}
    - {{ .Values.word }}
"#;
    for sandbox in HELMS.map(web_with) {
        sandbox.write("web/templates/scalars.yaml", template);
        let long = format!("long.plain={0},long.quoted=a: {0},word=w", "some words ".repeat(20).trim());
        let args = ["demo", "web", "-f", "values.yaml", "--set", &long];
        let plain = stdout(&sandbox.helm(&["template"]).args(args).assert().success());
        let blamed = stdout(&sandbox.plugin(&args).arg("--blame").assert().success());
        assert!(blamed.matches("word (").count() >= 4, "{blamed}");
        assert_eq!(meaning(&sandbox, &blamed), meaning(&sandbox, &plain), "{blamed}");
    }
}

#[test]
fn json_gives_each_value_its_lines_and_leaves_the_manifests_alone() {
    for sandbox in HELMS.map(web_with) {
        let report = sandbox.report(&words("demo web -f values.yaml --blame"));
        assert_eq!(manifests(&report), stdout(&sandbox.helm(&words("template demo web -f values.yaml")).assert()));
        let lines: Vec<&str> = manifests(&report).lines().map(str::trim).collect();
        for (path, expected) in [
            ("replicas", &["replicas: 2"][..]),
            ("image.tag", &["- image: web:v2"]),
            ("resources.limits.cpu", &["cpu: 1"]),
            ("script", &["echo one", "echo two"]),
        ] {
            let numbers = entry(&report, path)["lines"].as_array().unwrap().iter();
            assert_eq!(
                numbers.map(|number| lines[number.as_u64().unwrap() as usize - 1]).collect::<Vec<_>>(),
                expected
            );
        }
    }
}
