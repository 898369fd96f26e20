//! What is marked, and the quick fixes.

use serde_json::json;

use super::{Editor, FOR_WEB, helm_release, with_chart};

#[test]
fn a_mistake_is_a_warning_and_what_is_kept_out_is_dimmed() {
    let sandbox = with_chart();
    let mut editor = Editor::start(&sandbox, &[]);
    editor.write("v.yaml", &format!("{FOR_WEB}replicaCont: 3\ningress:\n  className: nginx\n"));
    let found = editor.diagnostics("v.yaml");
    assert_eq!(found.len(), 2, "{found:#?}");
    assert!(found[0]["message"].as_str().unwrap().contains("replicaCount"), "{found:#?}");
    assert_eq!((&found[0]["severity"], &found[0]["tags"]), (&json!(2), &json!(null)));
    assert_eq!((&found[1]["severity"], &found[1]["tags"]), (&json!(4), &json!([1])));
    assert_eq!(found[1]["relatedInformation"][0]["location"]["uri"], editor.uri("web/templates/ingress.yaml"));
    assert!(editor.check("v.yaml", &format!("{FOR_WEB}replicaCount: 3\n")).is_empty());
    assert!(editor.0.shut_down());
}

#[test]
fn positions_hold_with_emoji_crlf_and_block_strings() {
    let sandbox = with_chart();
    let mut editor = Editor::start(&sandbox, &[]);
    let text = format!("{FOR_WEB}# 😀\r\nimage: {{repository: \"😀é\", ‸tga: x}}\r\n");
    assert_eq!(editor.fixed("v.yaml", &text, "Change"), text.replace("‸tga", "tag"));
    assert_eq!(editor.marks("v.yaml"), ["warning tga"]);

    let application =
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: web}\nspec:\n  source:\n    \
        repoURL: https://example.invalid/shop.git\n    path: web\n    helm:\n      values: |\n        \
        image: {repository: \"😀\", ‸tga: x}\n"
            .replace('\n', "\r\n");
    assert_eq!(editor.fixed("app.yaml", &application, "Change"), application.replace("‸tga", "tag"));
    assert_eq!(editor.marks("app.yaml"), ["warning tga"]);
}

#[test]
fn a_quick_fix_moves_a_key_turns_a_switch_on_or_suppresses() {
    let sandbox = with_chart();
    let mut editor = Editor::start(&sandbox, &[]);
    let release = helm_release();
    let cases = [
        ("\n    ‸pullPolicy: Always\n", "Change", "\n    image:\n      pullPolicy: Always\n"),
        ("\n    ‸image: |\n      tag: a\n", "Change", "\n    image:\n      tag: a\n"),
        (
            "\n    ingress:\n      ‸className: a\n",
            "Set ingress.enabled to true",
            "\n    ingress:\n      enabled: true\n      className: a\n",
        ),
        (
            "\n    cache:\n      enabled: false\n      ‸size: 2Gi\n",
            "Set cache.enabled to true",
            "\n    cache:\n      enabled: true\n      size: 2Gi\n",
        ),
    ];
    for (values, title, expected) in cases {
        let fixed = editor.fixed("r.yaml", &format!("{release}{values}"), title);
        assert_eq!(fixed, format!("{release}{expected}"));
        assert!(editor.check("r.yaml", &fixed).is_empty(), "{fixed}");
    }
    let suppressed = editor.fixed("r.yaml", &format!("{release}\n    ‸mine:\n      a: 1\n      b: 2\n"), "Suppress");
    assert!(suppressed.contains("\n    # values-why: ignore["), "{suppressed}");
    assert!(editor.check("r.yaml", &suppressed).is_empty());
}

#[test]
fn saving_adds_helm() {
    let sandbox = with_chart();
    sandbox.write("web/values.schema.json", r#"{"properties": {"replicaCount": {"maximum": 5}}}"#);
    let mut editor = Editor::start(&sandbox, &[]);
    assert!(editor.check("v.yaml", &format!("{FOR_WEB}replicaCount: 9\n")).is_empty());
    editor.save(&sandbox, "v.yaml");
    while !editor.marks("v.yaml").contains(&"warning replicaCount".to_owned()) {}
}

#[test]
fn an_unsaved_template_changes_the_findings_in_the_values() {
    let sandbox = with_chart();
    let mut editor = Editor::start(&sandbox, &[]);
    assert_eq!(editor.check("v.yaml", &format!("{FOR_WEB}port: 81\n")), ["warning port"]);
    let template = "web/templates/service.yaml";
    editor.write(template, &sandbox.read(template).replace("80", "{{ .Values.port }}"));
    editor.await_marks("v.yaml", &[]);
    let file = json!({"uri": editor.uri(template)});
    editor.notify("textDocument/didClose", json!({"textDocument": file}));
    editor.await_marks("v.yaml", &["warning port"]);
}

#[test]
fn a_dead_default_is_marked_in_the_charts_own_values() {
    let sandbox = with_chart();
    let mut editor = Editor::start(&sandbox, &[]);
    let defaults = sandbox.read("web/values.yaml");
    assert!(editor.check("web/values.yaml", &defaults).is_empty());
    assert_eq!(editor.check("web/values.yaml", &format!("{defaults}unread: 1\n")), ["warning unread"]);
}

#[test]
fn the_flags_and_the_settings_apply() {
    let sandbox = with_chart();
    sandbox.write(".values-why.yaml", "version: 1\nignore: [first]\n").write("later.yaml", "replicaCount: 5\n");
    let mut editor = Editor::start(&sandbox, &["--ignore", "second", "-f", "later.yaml"]);
    let marks = editor.check("v.yaml", &format!("{FOR_WEB}first: 1\nsecond: 2\nthird: 3\nreplicaCount: 2\n"));
    assert_eq!(marks, ["warning third", "hint replicaCount: 2"]);
}

#[test]
fn each_key_that_may_be_meant_has_its_quick_fix() {
    let sandbox = with_chart();
    let template = "a: {{ .Values.api.disk.size }}{{ .Values.api.disk.class }}\nb: {{ .Values.db.disk.size }}{{ .Values.db.disk.class }}";
    sandbox.chart("two", "api: {disk: {size: 1, class: a}}\ndb: {disk: {size: 1, class: a}}\n", template);
    let mut editor = Editor::start(&sandbox, &[]);
    let head = "# values-why: chart=./two\n";
    for home in ["api", "db"] {
        let title = format!("Move disk (2 values) to {home}.disk");
        let fixed = editor.fixed("v.yaml", &format!("{head}‸disk:\n  size: 2\n  class: b\n"), &title);
        assert_eq!(fixed, format!("{head}{home}:\n  disk:\n    size: 2\n    class: b\n"));
    }
}

#[test]
fn a_failure_stands_at_its_key_and_has_a_fix_before_any_save() {
    let sandbox = with_chart();
    sandbox.chart("hosts", "web: {hosts: [a]}\n", "{{ range .Values.web.hosts }}{{ upper . }}: 1\n{{ end }}");
    let mut editor = Editor::start(&sandbox, &[]);
    let head = "# values-why: chart=./hosts\nweb:\n";
    assert_eq!(editor.check("v.yaml", head), [""; 0]);
    let text = format!("{head}  ‸hosts:\n    - host: b\n");
    assert_eq!(editor.check("v.yaml", &text.replace('‸', "")), ["warning hosts"]);
    assert_eq!(
        editor.fixed("v.yaml", &text, "Change web.hosts: the chart takes"),
        format!("{head}  hosts:\n    - b\n")
    );
}

#[test]
fn a_wrong_unit_has_a_quick_fix() {
    let sandbox = with_chart();
    let mut editor = Editor::start(&sandbox, &[]);
    for (wrong, right) in [("2GB", "2Gi"), ("512m", "512Mi"), ("1 Gi", "1Gi")] {
        let text = |amount: &str| format!("{FOR_WEB}resources:\n  limits:\n    ‸memory: {amount}\n");
        assert_eq!(editor.fixed("v.yaml", &text(wrong), "Change"), text(right).replace('‸', ""));
    }
}

#[test]
fn values_that_nothing_reads_are_offered_the_workspaces_charts() {
    let sandbox = with_chart();
    sandbox.write("live/web-values.yaml", "");
    let mut editor = Editor::start(&sandbox, &[]);
    assert_eq!(editor.check("live/web-values.yaml", "replicaCont: 1\n"), ["note replicaCont: 1"]);
    let named = editor.fixed("live/web-values.yaml", "‸replicaCont: 1\n", "Check as values for ../web");
    assert_eq!(editor.check("live/web-values.yaml", &named), ["warning replicaCont"]);
    assert_eq!(editor.check("live/other.yaml", "replicaCont: 1\n"), [""; 0]);
}
