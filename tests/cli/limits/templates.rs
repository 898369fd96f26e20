//! Templates that pass a limit leave the values `unknown`, with the reason.

use super::chart;
use crate::support::stdout;
use serde_json::Value;

const VALUES: &str = "last: 1\nagain: '{{ tpl .Values.again . }}'\n";
const CYCLE: &str = r#"{{ $x := dict }}{{ $_ := set $x "self" $x }}"#;

/// The entry of a value that is read only after `code`.
fn entry_after(code: &str) -> Value {
    let sandbox = chart(&format!("{code}\nlast: {{{{ .Values.last }}}}"), VALUES);
    sandbox.report(&["app", "-f", "values.yaml", "--no-render"])["releases"][0]["values"][0].clone()
}

fn assert_unknown(entry: &Value, reason: &str) {
    assert_eq!(entry["verdict"], "unknown", "{reason}: {entry}");
    assert!(entry["message"].as_str().unwrap().contains(reason), "{reason}: {entry}");
}

fn looped(first: &str, next: &str) -> String {
    format!("{{{{ $x := {first} }}}}{{{{ range until 100 }}}}{{{{ $x = {next} }}}}{{{{ end }}}}")
}

/// Code that builds too much, with the limit that it meets.
fn oversized() -> Vec<(String, &'static str)> {
    let mut rows = vec![
        (looped("repeat 1000000 `a`", "print $x $x"), "32 MiB"),
        (looped("until 100000", "concat $x $x $x $x"), "1000000 items"),
        (format!("{CYCLE}{{{{ toYaml $x }}}}"), "400 levels"),
        (format!("{CYCLE}{{{{ deepCopy $x }}}}"), "400 levels"),
    ];
    let actions = [
        ("until 2000000000", "1000000 items"),
        ("repeat 2000000000 `a`", "bytes in a string"),
        ("indent 2000000000 `a`", "32 MiB"),
        ("join (repeat 1000000 `a`) (until 40)", "32 MiB"),
        ("regexMatch `(a|b){1000}c` (repeat 1000000 `a`)", "regular expression"),
    ];
    rows.extend(actions.map(|(action, reason)| (format!("{{{{ {action} }}}}"), reason)));
    rows
}

#[test]
fn running_code_that_builds_too_much_ends_the_trace() {
    for (code, reason) in oversized() {
        assert_unknown(&entry_after(&code), reason);
    }
}

#[test]
fn untaken_code_past_a_limit_leaves_the_running_code_its_verdicts() {
    let endless = ["{{ range 2000000000 }}{{ end }}", "{{ tpl .Values.again . }}"].map(String::from);
    for code in oversized().into_iter().map(|(code, _)| code).chain(endless) {
        let entry = entry_after(&format!("{{{{ if .Values.idle }}}}{code}{{{{ end }}}}"));
        assert_eq!(entry["verdict"], "used", "{code}: {entry}");
    }
}

#[test]
fn endless_code_ends_the_trace() {
    let recursive = |depth: usize| {
        let (open, close) = ("{{ if 1 }}".repeat(depth), "{{ end }}".repeat(depth));
        format!("{{{{ define `a` }}}}{open}{{{{ include `a` . }}}}{close}{{{{ end }}}}{{{{ include `a` . }}}}")
    };
    assert_unknown(&entry_after(&recursive(0)), "1100 levels");
    assert_unknown(&entry_after(&recursive(400)), "10000 levels");
    assert_unknown(&entry_after(&recursive(600)), "500 levels");
    assert_unknown(&entry_after("{{ tpl .Values.again . }}"), "1100 levels");
    assert_unknown(&entry_after("{{ range 2000000000 }}{{ end }}"), "steps");
}

#[test]
fn a_value_at_the_end_of_a_long_untaken_chain_is_not_called_ignored() {
    let link = |at: usize| format!("{{{{ define `t{at}` }}}}{{{{ include `t{}` . }}}}{{{{ end }}}}", at + 1);
    let end = "{{ define `t200` }}{{ .Values.far }}{{ end }}{{ if .Values.idle }}{{ include `t0` . }}{{ end }}";
    let sandbox = chart(&((0..200).map(link).collect::<String>() + end), "far: 1");
    let report = sandbox.report(&["app", "-f", "values.yaml", "--no-render"]);
    assert_unknown(&report["releases"][0]["values"][0], "110 levels");
}

#[test]
fn a_strict_run_does_not_pass_on_values_that_a_limit_left_unknown() {
    let sandbox = chart("{{ until 2000000000 }}\nlast: {{ .Values.last }}", "last: 1");
    let run = |flags: &[&str]| sandbox.plugin(&["app", "-f", "values.yaml", "--no-render"]).args(flags).assert();
    run(&["--strict"]).code(2);
    run(&["--fail-on", "inactive"]).code(2);
    run(&["--strict", "--ignore", "last"]).code(0);
    for format in ["text", "json", "sarif", "github", "markdown", "html"] {
        let shown = stdout(&run(&["--output", format]).code(0));
        assert!(shown.contains("the trace was cut short"), "{format}: {shown}");
    }
}
