//! Remembering calls changes no result. `--explain` turns the memo off.

use std::fs;

use serde_json::Value;

use crate::support::reports::{dotted, entries, judgement};
use crate::support::{Sandbox, project};

/// Each verdict, and the fields that the evaluator's own text gave its value.
fn results(sandbox: &Sandbox, args: &[&str], more: &[&str]) -> Vec<String> {
    let report = sandbox.report(&[args, &["--no-render", "--caveats"], more].concat());
    let line = |entry: &Value| format!("{} {} {}", dotted(&entry["path"]), judgement(entry), entry["lands"]);
    entries(&report).iter().map(line).collect()
}

fn assert_same(sandbox: &Sandbox, args: &[&str], what: &str) -> Vec<String> {
    let remembered = results(sandbox, args, &[]);
    assert_eq!(remembered, results(sandbox, args, &["--explain", "unread"]), "{what}");
    remembered
}

#[test]
fn every_case_with_helpers_has_the_same_verdicts() {
    let mut compared = 0;
    for folder in fs::read_dir(project("testdata/cases")).unwrap().map(|entry| entry.unwrap().path()) {
        let templates = fs::read_dir(folder.join("chart/templates")).into_iter().flatten();
        let mut texts = templates.filter_map(|entry| fs::read_to_string(entry.unwrap().path()).ok());
        // With no memo, this chart's calls multiply past the budget.
        let needs_memo = folder.ends_with("typo-beside-copies-of-the-context");
        if folder.join("values.yaml").is_file() && !needs_memo && texts.any(|text| text.contains("include ")) {
            let sandbox = Sandbox::new();
            sandbox.copy(&folder);
            compared += assert_same(&sandbox, &["chart", "-f", "values.yaml"], &folder.display().to_string()).len();
        }
    }
    assert!(compared > 20, "only {compared} values were compared");
}

#[test]
fn a_call_is_made_again_after_anything_that_it_reads_has_changed() {
    let changes = [
        r#"{{ $_ := set .Values.pick "from" .Values.second }}"#,
        r#"{{ $_ := mergeOverwrite .Values (dict "pick" (dict "from" .Values.second)) }}"#,
        r#"{{ $_ := set . "Values" (deepCopy .Values) }}{{ $_ := include "show" . }}{{ $_ := set .Values.pick "from" .Values.second }}"#,
        r#"{{ $copy := deepCopy . }}{{ $_ := set .Values.pick "from" .Values.second }}{{ $_ := set $copy.Values.pick "from" .Values.third }}"#,
        r#"{{ $_ := deepCopy . }}{{ $_ := set .Values.pick "from" .Values.second }}{{ $_ := set . "Values" (deepCopy .).Values }}"#,
    ];
    for change in changes {
        let (sandbox, call) = (Sandbox::new(), r#"{{ include "show" . }}"#);
        let define = r#"{{ define "show" }}{{ .Values.pick.from }}{{ end }}"#;
        sandbox.chart("app", "", &format!("{define}kind: Example\nbefore: {call}\n{change}\nafter: {call}\n"));
        let found = assert_same(&sandbox, &["app", "--set", "pick.from=a,second=b,third=c"], change);
        let of = |path: &str| found.iter().find(|line| line.starts_with(path)).unwrap();
        assert!(of("second used").contains("after") && !of("third").contains("used"), "{change}: {found:?}");
    }
}
