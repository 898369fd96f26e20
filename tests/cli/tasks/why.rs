//! `--why`: each answer is followed as a user would, and Helm shows that it works.

use crate::support::{HELMS, Sandbox, stdout};
use serde_json::{Value, json};

const DEFAULTS: &str = "\
image: {repository: shop, tag: v1}
kind: Deployment
mode: single
replicas: 1
hostNetwork: false
tolerations: []
podLabels: {}
resources: {}
password: ''
ingress: {enabled: false, className: ''}
cache: {enabled: false}
";

const WORKLOAD: &str = r#"apiVersion: apps/v1
kind: {{ .Values.kind }}
metadata:
  name: {{ .Release.Name }}
spec:
  revisionHistoryLimit: 3
  template:
    metadata:
      labels:
        {{- range $key, $value := .Values.podLabels }}
        {{ $key }}: {{ $value }}
        {{- end }}
    spec:
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      {{- with .Values.unlisted }}
      priorityClassName: {{ . }}
      {{- end }}
      serviceAccountName: {{ .Values.account | default .Values.password | default "shop" }}
      {{- include "scheduling" . | nindent 6 }}
      containers:
        - name: shop
          image: {{ .Values.image.repository }}:{{ .Values.image.tag }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
"#;

const HELPERS: &str = r#"{{- define "scheduling" }}
{{- with .Values.tolerations -}}
tolerations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}"#;

const OPTIONAL: &str = r#"{{- if .Values.ingress.enabled }}
kind: Ingress
metadata:
  name: {{ .Release.Name }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ . }}
  {{- end }}
{{- end }}
{{- if and (eq .Values.mode "cluster") (gt (int .Values.replicas) 1) }}
---
kind: PodDisruptionBudget
metadata:
  name: {{ .Release.Name }}
{{- end }}
{{- if .Values.backup }}
---
kind: CronJob
metadata:
  name: {{ .Release.Name }}-backup
spec:
  schedule: {{ required "a schedule is needed" .Values.schedule }}
{{- end }}
{{- if and (.Capabilities.APIVersions.Has "example.com/v1") .Values.monitor }}
---
kind: Monitor
metadata:
  name: {{ .Release.Name }}
{{- end }}
"#;

fn shop(sandbox: Sandbox) -> Sandbox {
    sandbox.chart("chart", DEFAULTS, WORKLOAD);
    sandbox.write("chart/templates/_helpers.tpl", HELPERS).write("chart/templates/optional.yaml", OPTIONAL);
    let metadata = "apiVersion: v2\nname: shop\nversion: 1.0.0\n\
        dependencies: [{name: cache, version: 1.0.0, condition: cache.enabled}]\n";
    sandbox.write("chart/Chart.yaml", metadata);
    sandbox.write("chart/charts/cache/Chart.yaml", "apiVersion: v2\nname: cache\nversion: 1.0.0\n");
    let service =
        "kind: Service\nmetadata:\n  name: cache\nspec:\n  type: {{ .Values.type | default \"ClusterIP\" }}\n";
    sandbox.write("chart/charts/cache/templates/service.yaml", service);
    sandbox
}

fn ask(sandbox: &Sandbox, question: &str, more: &[&str]) -> Value {
    sandbox.report(&[&["demo", "chart", "--why", question], more].concat())["releases"][0].clone()
}

fn dotted(path: &Value) -> String {
    crate::support::reports::dotted(path)
}

/// A way as `PATH NEED=VALUE…`.
fn spelled(way: &Value) -> String {
    let needs =
        way["needs"].as_array().unwrap().iter().map(|need| format!("{}={}", dotted(&need["path"]), need["value"]));
    way.get("path").map(dotted).into_iter().chain(needs).collect::<Vec<_>>().join(" ")
}

#[test]
fn the_best_way_is_the_fewest_changes_and_helm_confirms_it() {
    let cases = [
        ("ing", "ingress.enabled=true"),
        ("Ingress/demo:ingressClassName", "ingress.className ingress.enabled=true"),
        ("pdb", "mode=\"cluster\" replicas=2"),
        ("cronjobs/backup", "backup=true schedule=\"example\""),
        ("svc:type", "cache.type cache.enabled=true"),
        ("DaemonSet", "kind=\"DaemonSet\""),
        ("deploy:tolerations", "tolerations"),
        ("deploy:priorityClassName", "unlisted"),
        ("deploy:hostNetwork", "hostNetwork"),
        ("deploy:limits.cpu", "resources.limits.cpu"),
        ("deploy:spec.containers[0].resources", "resources"),
        ("deploy:dnsPolicy", ""),
        ("deploy:resources.limits.cpu", "resources.limits.cpu"),
        ("deploy:spec.template.metadata.labels.team", "podLabels.team"),
    ];
    for helm in HELMS {
        let sandbox = shop(Sandbox::with(helm));
        for (question, wanted) in cases {
            let best = &ask(&sandbox, question, &[])["why"][0]["ways"][0];
            let found = if best.is_null() { String::new() } else { spelled(best) };
            assert_eq!(found, wanted, "{question}");
            assert_eq!(best["confirmed"] == true, !wanted.is_empty(), "{question}");
        }
    }
}

#[test]
fn the_yaml_of_an_answer_can_be_pasted() {
    let sandbox = shop(Sandbox::new());
    let text = stdout(&sandbox.plugin(&["demo", "chart", "--why", "pdb"]).assert().success());
    assert!(text.contains("not rendered, because mode is \"single\" (the chart's default)"), "{text}");
    let after_lead = text.lines().skip_while(|line| !line.contains("(Helm confirms it):")).skip(1);
    let yaml: Vec<&str> = after_lead.map_while(|line| line.strip_prefix("#       ")).collect();
    sandbox.write("pasted.yaml", yaml.join("\n"));
    let manifests = stdout(&sandbox.helm(&["template", "demo", "chart", "-f", "pasted.yaml"]).assert().success());
    assert!(manifests.contains("kind: PodDisruptionBudget"), "{text}");
}

#[test]
fn a_field_has_each_of_its_sources_or_the_line_that_fixes_it() {
    let sandbox = shop(Sandbox::new());
    let image = &ask(&sandbox, "deploy:image", &[])["why"][0];
    assert_eq!((&image["field"], &image["present"]), (&json!("spec.template.spec.containers[0].image"), &json!(true)));
    let ways: Vec<String> = image["ways"].as_array().unwrap().iter().map(spelled).collect();
    assert_eq!(ways, ["image.repository", "image.tag"]);
    let fixed = &ask(&sandbox, "deploy:revisionHistoryLimit", &[])["why"][0];
    assert_eq!((&fixed["ways"], &fixed["fixed"]["line"]), (&json!([]), &json!(6)));
}

#[test]
fn what_the_cluster_must_have_is_named() {
    let way = &ask(&shop(Sandbox::new()), "monitors", &[])["why"][0]["ways"][0];
    assert_eq!((spelled(way), &way["flags"]), ("monitor=true".into(), &json!(["--api-versions=example.com/v1"])));
    assert_eq!(way["confirmed"], true);
}

#[test]
fn with_no_render_nothing_is_confirmed() {
    let way = &ask(&shop(Sandbox::new()), "ing", &["--no-render"])["why"][0]["ways"][0];
    assert_eq!((spelled(way), &way["confirmed"]), ("ingress.enabled=true".into(), &json!(false)));
}

#[test]
fn with_no_match_the_objects_are_listed() {
    let sandbox = shop(Sandbox::new());
    let release = ask(&sandbox, "Gateway", &[]);
    assert_eq!(release["why"], json!([]));
    let objects = release["objects"].as_array().unwrap();
    assert_eq!((&objects[0]["kind"], &objects[0]["present"]), (&json!("Deployment"), &json!(true)));
    let service = objects.iter().find(|object| object["kind"] == "Service").unwrap();
    assert_eq!((spelled(service), &service["present"]), ("cache.enabled=true".into(), &json!(false)));
    sandbox.plugin(&["demo", "chart", "--why", ":image"]).assert().code(2);
}

#[test]
fn every_format_has_the_answer_and_no_secret() {
    let sandbox = shop(Sandbox::new());
    sandbox.write("values.yaml", "password: tr0ub4dor-horse");
    for format in ["text", "json", "sarif", "github", "markdown", "html"] {
        let args = ["demo", "chart", "-f", "values.yaml", "--no-manifests", "--output", format];
        let run = sandbox.plugin(&[&args[..], &["--why", "deploy:serviceAccountName"]].concat()).assert().success();
        let report = stdout(&run);
        assert!(report.contains("spec.serviceAccountName") && !report.contains("tr0ub4dor"), "{format}: {report}");
    }
}

#[test]
fn past_the_limit_of_objects_a_field_still_names_the_value_that_fills_it() {
    let template = "{{ range $name, $text := .Values.maps }}---\nkind: ConfigMap\nmetadata:\n  name: {{ $name }}\n\
        data:\n  text: {{ $text }}\n{{ end }}";
    let sandbox = crate::support::Sandbox::new();
    let maps: String = (10..50).map(|number| format!("  m{number}: a\n")).collect();
    sandbox.chart("app", &format!("maps:\n{maps}"), template);
    let report = sandbox.report(&["demo", "app", "--no-render", "--why", "cm:data.text"]);
    let answers = report["releases"][0]["why"].as_array().unwrap();
    assert!(answers.len() == 40 && report["releases"][0]["whyNote"].is_string(), "{report}");
    for answer in answers {
        assert_eq!(answer["ways"][0]["path"], serde_json::json!(["maps", answer["name"]]), "{answer}");
    }
}

#[test]
fn a_rendered_object_names_what_lets_it_in_and_how_to_leave_it_out() {
    let sandbox = shop(Sandbox::new());
    let flags = ["--set", "mode=cluster,replicas=3,cache.enabled=true", "--why", "svc", "--why", "deploy"];
    let answers = &ask(&sandbox, "pdb", &flags)["why"];
    assert_eq!((&answers[0]["because"], &answers[0]["ways"]), (&json!([["mode"], ["replicas"]]), &json!([])));
    assert_eq!(
        (spelled(&answers[1]["removal"]), &answers[1]["removal"]["confirmed"]),
        ("cache.enabled=false".into(), &json!(true))
    );
    assert_eq!(answers[2]["message"], "it is rendered: no condition stands around it");
}

#[test]
fn only_the_templates_own_text_is_called_fixed() {
    let template = r#"kind: ConfigMap
metadata:
  name: web
data:
  own: text
  chosen: {{ ternary "a" "b" .Values.first }}
  {{- if .Values.first }}
  branch: a
  {{- else }}
  branch: b
  {{- end }}
  inline: {{ if eq .Values.mode "x" }}a{{ else }}b{{ end }}
  odd: {{ if eq (sha1sum .Values.word) "0" }}a{{ else }}b{{ end }}
"#;
    let sandbox = Sandbox::new();
    sandbox.chart("chart", "first: true\nmode: x\nword: w", template);
    for (field, key) in
        [("own", None), ("chosen", Some("first")), ("branch", Some("first")), ("inline", Some("mode")), ("odd", None)]
    {
        let answer = &ask(&sandbox, &format!("cm:data.{field}"), &[])["why"][0];
        assert_eq!(answer["ways"][0].get("path").map(dotted).as_deref(), key, "{answer}");
        assert_eq!(answer.get("fixed").is_some(), field == "own", "{answer}");
    }
}

#[test]
fn a_text_that_is_printed_inside_a_list_is_not_offered_as_yaml() {
    let sandbox = Sandbox::new();
    let template = "kind: App\nmetadata: {name: a}\nenv:\n- name: DIR\n  value: {{ .Values.dir | quote }}\n";
    sandbox.chart("app", "dir: /data", template);
    let report = stdout(&sandbox.plugin(&["app", "--why=App:env"]).assert().success());
    assert!(report.contains("dir: \"\"  # your value"), "{report}");
}
