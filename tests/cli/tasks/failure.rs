//! Which value is blamed when Helm fails, where the chart is at fault or a deletion only makes Helm fail sooner.

use serde_json::Value;

use crate::support::reports::entry;
use crate::support::{HELMS, Sandbox, words};

/// The `breaks-render` caveat of a key, on each Helm.
fn caveats(defaults: &str, template: &str, values: &str, key: &str) -> [Value; 2] {
    HELMS.map(|helm| {
        let sandbox = Sandbox::with(helm);
        let report = sandbox.chart("c", defaults, template).write("v.yaml", values).report(&words("c -f v.yaml"));
        let caveat = entry(&report, key)["caveats"][0].clone();
        assert_eq!(caveat["rule"], "breaks-render", "{report}");
        caveat
    })
}

#[test]
fn a_list_that_the_template_indents_wrongly_is_not_at_fault() {
    let template = "spec:\n  env:\n    - name: A\n  {{- with .Values.more }}{{ toYaml . | nindent 2 }}{{ end }}";
    for caveat in caveats("more: []", template, "more: [{name: B}]", "more") {
        assert_eq!(caveat["message"], "it leads to a fault of the chart: the template indents it wrongly");
    }
}

#[test]
fn a_template_that_has_lost_its_context_is_reported() {
    let template = "a: {{ range .Values.items }}{{ .name }}{{ .Values.label }}{{ end }}";
    for caveat in caveats("items: []", template, "items: [{name: a}]", "items") {
        assert!(caveat["help"].as_str().unwrap().contains("{{ $.Values.label }}"), "{caveat}");
    }
}

#[test]
fn a_missing_map_is_fixed_by_the_member_that_is_printed() {
    let template = "port: {{ if .Values.metrics }}{{ .Values.ports.http }}{{ end }}";
    for caveat in caveats("", template, "metrics: true", "metrics") {
        assert_eq!(caveat["help"], "set ports.http: Helm then succeeds");
    }
}

#[test]
fn a_required_value_is_not_blamed_for_a_later_refusal() {
    let template = "a: {{ required \"an image\" .Values.image }}\n\
        {{ if ne .Values.mode \"daemon\" }}{{ fail \"set the mode\" }}{{ end }}";
    for caveat in caveats("mode: ''", template, "{image: app, mode: demon}", "mode") {
        assert_eq!(caveat["message"], "with it, the chart refuses to render");
    }
}

#[test]
fn with_no_helm_a_strict_run_does_not_pass_invalid_yaml() {
    let sandbox = Sandbox::new();
    sandbox.chart("c", "size: 1", "kind: App\nsize: {{ .Values.size }}\n---\n# only a comment\n");
    sandbox.plugin(&["c", "--no-render", "--strict", "--set=size=2"]).assert().success();
    let run = sandbox.plugin(&["c", "--no-render", "--strict", "--set=size=a: b"]).assert().code(2);
    assert!(run.to_string().contains("is not valid YAML"), "{run}");
}
