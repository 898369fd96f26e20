//! Code that takes all the values, or whose path the trace can only guess.

use crate::support::reports::{entry, judgement};
use crate::support::{Sandbox, project};

/// The judgements of the keys that `set` gives, by the trace alone.
pub(super) fn judged(template: &str, set: &str, flags: &[&str]) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.chart("app", "", &format!("kind: Example\n{template}\n"));
    let report = sandbox.report(&[&["app", "--set", set, "--no-render"], flags].concat());
    set.split(',').map(|pair| judgement(entry(&report, pair.split_once('=').unwrap().0))).collect()
}

#[test]
fn a_search_uses_the_values_only_where_it_finds_something() {
    let template = r#"found: {{ contains "needle" (toYaml .Values) }}"#;
    assert_eq!(judged(template, "stray=hay", &[]), ["ignored"]);
    assert_eq!(judged(template, "stray=needle", &[]), ["used"]);
}

#[test]
fn a_loop_over_all_values_uses_those_that_make_a_difference() {
    let template =
        "{{ range $key, $value := .Values }}{{ if eq (toString $value) `on` }}\n{{ $key }}: 1{{ end }}{{ end }}";
    assert_eq!(judged(template, "first=off,second=on,third=x", &[]), ["ignored", "used", "ignored"]);
    let maps = "{{ range keys .Values }}{{ if kindIs `map` (get $.Values .) }}\n{{ . }}: 1{{ end }}{{ end }}";
    assert_eq!(judged(maps, "part.any=1,stray=1", &[]), ["used", "ignored"]);
}

#[test]
fn a_computed_key_may_become_another_of_the_same_shape() {
    let template = "config: {{ index .Values .Values.stage | toJson }}";
    let found = judged(template, "stage=live,live.size=1,trial.debug=true,stray=1", &[]);
    assert_eq!(found, ["used", "used", "inactive because stage", "ignored"]);
}

#[test]
fn with_a_cluster_to_ask_either_side_of_a_lookup_is_unknown() {
    let old = r#"{{ $old := lookup "v1" "Secret" "default" "app" }}"#;
    let templates = [
        "key: {{ if $old }}{{ $old.data.key }}{{ else }}{{ .Values.key }}{{ end }}",
        "{{ $key := `` }}{{ if not $old }}{{ $key = .Values.key }}{{ end }}key: {{ $key | b64enc }}",
        "key: {{ $old.data | default .Values.key }}",
    ];
    for template in templates.map(|template| format!("{old}{template}")) {
        assert_eq!(judged(&template, "key=a", &[]), ["used"], "{template}");
        assert_eq!(judged(&template, "key=a", &["--dry-run=server"]), ["unknown"], "{template}");
    }
}

#[test]
fn the_chart_in_the_manual_has_the_verdicts_that_it_gives() {
    let chart = project("testdata/traced");
    let set = "team=red,ingress.host=shop.example,nmae=cart";
    let report = Sandbox::new().report(&[chart.to_str().unwrap(), "--set", set]);
    let found = ["team", "ingress.host", "nmae"].map(|path| judgement(entry(&report, path)));
    assert_eq!(found, ["used", "inactive because ingress.enabled", "ignored to name"]);
}
