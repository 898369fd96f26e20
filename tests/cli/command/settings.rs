//! `.values-why.yaml`, and the comment that marks a key as being there on purpose.

use super::{shop, words};
use crate::support::reports::{dotted, entries};
use crate::support::{stderr, stdout};
use serde_json::Value;

fn suppressed(report: &Value) -> Vec<String> {
    entries(report).iter().filter(|entry| entry["suppressed"] == true).map(|entry| dotted(&entry["path"])).collect()
}

#[test]
fn a_file_of_version_1_is_found_upward_and_applies_by_chart_and_file() {
    let sandbox = shop();
    sandbox.copy("settings").write(".values-why.yaml", sandbox.read("version-1.yaml"));
    sandbox
        .write("envs/live.yaml", "notes: {owner: me}\nforShop: 1\nforOther: 1\n")
        .write("envs/legacy-a.yaml", "old: 1\n");
    let run = |flags: &str| {
        let mut command = sandbox.plugin(&words("../shop -f live.yaml -f legacy-a.yaml --output json"));
        command.args(words(flags)).current_dir(sandbox.path("envs")).assert()
    };
    let report: Value = serde_json::from_str(&stdout(&run("").code(1))).unwrap();
    assert_eq!(suppressed(&report), ["notes.owner", "forShop", "old"]);
    assert_eq!(report.get("notes"), None);
    run("--ignore forOther").success();
    run("--fail-on inactive").success();
}

#[test]
fn a_rule_that_matches_nothing_is_reported() {
    let sandbox = shop();
    sandbox.write(".values-why.yaml", "version: 1\nignore:\n  - image.tga\n  - gone.*\n");
    let notes = &sandbox.report(&words("shop -f mistakes.yaml"))["notes"];
    assert_eq!(notes.as_array().unwrap().len(), 1);
    assert!(
        notes[0]["message"] == "the ignore rule gone.* matches no key" && notes[0]["source"]["line"] == 4,
        "{notes}"
    );
}

#[test]
fn a_rule_that_matches_only_a_used_key_is_not_reported() {
    let report = shop().report(&words("shop -f mistakes.yaml --set ingress.enabled=true --ignore ingress.host"));
    assert_eq!((report.get("notes"), suppressed(&report)), (None, Vec::new()));
}

#[test]
fn nothing_in_the_settings_is_passed_over() {
    let sandbox = shop();
    for (text, said) in [
        ("version: 1\nfailOn: ignored", "did you mean fail-on?"),
        ("version: 1\nfail-on: [ignord]", "did you mean ignored?"),
        ("version: 1\nignore: [{keys: a, charts: b}]", "did you mean chart?"),
        ("version: 1\nignore: [{chart: b}]", "this rule names no keys"),
        ("version: 1\nignore: ['a{']", "not a valid pattern"),
        ("version: 1\nignore: a\nignore: b", "ignore is set twice"),
        ("version: 1\n---\nignore: a", "starts a second"),
        ("  version: 1\nignore: a", "YAML"),
        ("version: 2\nnovelty: 1", "reads only version 1"),
        ("ignore: a", "add the line `version: 1`"),
    ] {
        let run = sandbox.write(".values-why.yaml", text).plugin(&["shop", "--no-render"]).assert().code(2);
        assert!(stderr(&run).contains(said) && stderr(&run).contains(".values-why.yaml:"), "{text}: {run}");
    }
}

#[test]
fn a_comment_marks_its_key_and_all_beneath_it() {
    let sandbox = shop();
    let marked = "beside: 1 # values-why: ignore
next: 1
# values-why: ignore (read by the deploy script)
above:
  inner: 1
quoted: \"a # values-why: ignore\"
longer: 1 # values-why: ignored
text: |
  # values-why: ignore
after: 1
tabbed: 1\t# values-why: ignore
";
    let report = sandbox.write("marked.yaml", marked).report(&words("shop -f marked.yaml"));
    assert_eq!(suppressed(&report), ["beside", "above.inner", "tabbed"]);
}

#[test]
fn a_rule_is_suppressed_by_its_id_in_a_flag_a_setting_or_a_comment() {
    let sandbox = shop();
    let template =
        "kind: A\n{{- if .Values.on_ }}\nport: {{ .Values.port }}\n{{- end }}\nlabels: {{ toJson .Values.labels }}";
    sandbox.chart("own", "labels: {team: a}", template);
    let values = |comment: &str| format!("stray: 1{comment}\nport: 2{comment}\nlabels:{comment}\n  app: b\n");
    let seen = |flags: &str| {
        let report = sandbox.report(&words(&format!("own -f own.yaml {flags}")));
        (suppressed(&report).join(" "), report.to_string().contains("merged-with-defaults"))
    };
    sandbox.write("own.yaml", values(""));
    assert_eq!(seen("--no-render"), (String::new(), true));
    assert_eq!(seen("--ignore-rule kept-out,merged-with-defaults"), ("port".into(), false));
    sandbox.write("own.yaml", values(" # values-why: ignore[unread-key, merged-with-defaults]"));
    assert_eq!(seen("--no-render"), ("stray".into(), false));
    sandbox.write("own.yaml", values(""));
    sandbox.write(".values-why.yaml", "version: 1\nignore: [{rules: kept-out}, {keys: labels, rules: unread-key}]");
    assert_eq!(seen("--no-render"), ("port".into(), true));
    let typo = stderr(&sandbox.plugin(&words("own --ignore-rule kept-ot")).assert().code(2));
    assert!(typo.contains("did you mean kept-out?"), "{typo}");
}
