//! The second render, which confirms the verdicts or takes them back.

use serde_json::{Value, json};

use values_why_base::limits::CONFIRMATION_RENDERS;

use crate::support::reports::{entries, entry, manifests};
use crate::support::{ChartRepository, HELM3, HELMS, Sandbox, stdout};

const SIZE: &str = "kind: ConfigMap\nsize: {{ .Values.size }}\n";

/// A report by way of a Helm that logs its calls in `calls`, and runs `after` once it has rendered.
fn watched(sandbox: &Sandbox, after: &str, args: &[&str]) -> Value {
    let body = format!("echo \"$*\" >>calls\nhelm \"$@\" || exit\ncase \"$*\" in *template*) {after};; esac; true");
    sandbox.script("watched-helm", &body).write("calls", "");
    let mut command = sandbox.plugin(args);
    let run = command.args(["--output", "json"]).env("HELM_BIN", sandbox.path("watched-helm")).assert().success();
    serde_json::from_str(&stdout(&run)).unwrap()
}

fn calls_with(sandbox: &Sandbox, word: &str) -> usize {
    sandbox.read("calls").lines().filter(|call| call.contains(word)).count()
}

/// The numbers of values confirmed, and of verdicts taken back.
fn confirmed_and_taken_back(report: &Value) -> [u64; 2] {
    let release = &report["releases"][0];
    [&release["summary"]["confirmed"], &release["referee"]["takenBack"]].map(|number| number.as_u64().unwrap())
}

/// A chart that reads `size`, and a file with this many other keys, each of which holds what `value` gives.
fn strays(count: usize, value: fn(usize) -> String) -> Sandbox {
    let sandbox = Sandbox::new();
    let lines: String = (0..count).map(|number| format!("stray{number}: {}\n", value(number))).collect();
    sandbox.chart("app", "size: 1\n", SIZE).write("values.yaml", lines);
    sandbox
}

/// Makes the output depend on each value with `counts` in it, in a way that the trace cannot see.
const LEAK: &str =
    r#"for word; do file=${word#--values=}; [ ! -f "$file" ] || grep -o 'counts[0-9]*' "$file"; done | sort"#;

#[test]
fn hundreds_of_findings_take_one_render() {
    let sandbox = strays(400, |number| number.to_string());
    assert_eq!(confirmed_and_taken_back(&watched(&sandbox, ":", &["app", "-f", "values.yaml"])), [400, 0]);
    assert_eq!(calls_with(&sandbox, " app"), 2);
}

#[test]
fn nothing_is_rendered_twice_without_a_claim_or_with_no_confirm() {
    let sandbox = strays(1, |_| "1".into());
    sandbox.write(
        "app/templates/api.yaml",
        "a: {{ if .Capabilities.APIVersions.Has \"x/v1\" }}{{ .Values.api }}{{ end }}",
    );
    for args in
        [&["--set", "size=2"][..], &["--set", "api=1", "--fail-on", "inactive"], &["-f", "values.yaml", "--no-confirm"]]
    {
        assert_eq!(confirmed_and_taken_back(&watched(&sandbox, ":", &[&["app"], args].concat())), [0, 0]);
        assert_eq!(calls_with(&sandbox, " app"), 1, "{args:?}");
    }
}

#[test]
fn halving_takes_back_only_the_wrong_claims() {
    let sandbox = strays(16, |number| if number % 9 == 3 { format!("counts{number}") } else { "idle".into() });
    let report = watched(&sandbox, LEAK, &["app", "-f", "values.yaml"]);
    assert_eq!(confirmed_and_taken_back(&report), [14, 2]);
    assert!(["stray3", "stray12"].iter().all(|path| entry(&report, path)["verdict"] == "used"));
}

#[test]
fn past_the_cap_untested_claims_become_unknown() {
    let sandbox = strays(60, |number| format!("counts{number}"));
    let report = watched(&sandbox, LEAK, &["app", "-f", "values.yaml"]);
    assert_eq!(calls_with(&sandbox, " app"), CONFIRMATION_RENDERS + 1);
    assert!(matches!(confirmed_and_taken_back(&report), [0, 1..60]), "{:?}", confirmed_and_taken_back(&report));
    let with = |verdict: &str| entries(&report).iter().filter(|entry| entry["verdict"] == verdict).count();
    assert!(with("unknown") > 0 && with("ignored") == 0, "{report}");
    let mut strict = sandbox.plugin(&["app", "-f", "values.yaml", "--strict"]);
    strict.env("HELM_BIN", sandbox.path("watched-helm")).assert().code(2);
}

/// A command whose Helm runs `fault` in place of the confirming renders.
fn with_faulty_confirmation(sandbox: &Sandbox, fault: &str) -> assert_cmd::Command {
    let body = format!("case \"$*\" in *values.yaml*) ;; *\" app\") {fault};; esac; exec helm \"$@\"");
    let mut command = sandbox.script("faulty-helm", &body).plugin(&["app", "-f", "values.yaml", "--strict"]);
    command.env("HELM_BIN", sandbox.path("faulty-helm"));
    command
}

#[test]
fn a_helm_that_dies_has_said_nothing() {
    let deaths = ["kill -9 $$", "exit 137", "echo 'fatal error: out of memory' >&2; exit 2", "exit 1"];
    for death in deaths {
        let run = with_faulty_confirmation(&strays(1, |_| "1".into()), death).assert().code(1);
        assert!(stdout(&run).contains("1 ignored. Helm could not confirm this."), "{death}: {run}");
    }
}

#[test]
fn a_render_that_fails_once_is_made_again() {
    for fault in ["kill -9 $$", "echo 'Error: too many open files' >&2; exit 1"] {
        let once = format!("if mkdir once 2>/dev/null; then {fault}; fi");
        let run = with_faulty_confirmation(&strays(1, |_| "1".into()), &once).assert().code(1);
        assert!(stdout(&run).contains("1 ignored. Helm confirms"), "{fault}: {run}");
    }
}

#[test]
fn a_value_that_helm_refuses_to_see_changed_stays_unconfirmed() {
    let sandbox = strays(1, |_| "1".into());
    let picky = r#"for word; do ! grep -qs kindx "${word#--values=}" || { echo Error: no >&2; exit 1; }; done"#;
    sandbox.write("app/values.yaml", "size: 1\nmode: kind\n").write("values.yaml", "stray: 1\nmode: kind\n");
    let report = watched(&sandbox, picky, &["app", "-f", "values.yaml"]);
    assert!(confirmed_and_taken_back(&report) == [1, 0] && entry(&report, "mode")["verdict"] == "ignored", "{report}");
}

#[test]
fn random_output_and_key_order_are_no_effect() {
    let template = r#"{{- $ca := genCA "ca" 1 }}
token: {{ randAlphaNum 20 | b64enc }}
id: {{ uuidv4 }} {{ now | unixEpoch }} {{ randInt 0 1000000 }} {{ .Values.size }}
sum: {{ randAlpha 9 | sha256sum }}
cert: |{{ $ca.Cert | nindent 2 }}
joined: {{ keys .Values.map | join "," }}
listed:{{ range keys .Values.map }}
  - name: {{ . }}
    value: {{ get $.Values.map . }}{{ end }}
"#;
    for helm in HELMS {
        let sandbox = Sandbox::with(helm);
        sandbox.chart("app", "map: {a: 1, b: 2, c: 3, d: 4, e: 5, f: 6, g: 7, h: 8, i: 9, j: 10}\n", template);
        assert_eq!(confirmed_and_taken_back(&sandbox.report(&["app", "--set", "size=1,stray=1,other=2"])), [2, 0]);
    }
}

#[test]
fn documents_in_the_order_of_keys_are_no_effect() {
    let keys: String = ('a'..='p').map(|key| format!("  {key}x: {key}z\n")).collect();
    for line in ["name: {{ . }}", "name: {{ get $.Values.map . }}", "{{ dict `name` . | toYaml | fromYaml | toYaml }}"]
    {
        let template = format!("{{{{ range keys .Values.map }}}}\n---\nkind: ConfigMap\n{line}\n{{{{ end }}}}\n");
        for helm in HELMS {
            let sandbox = Sandbox::with(helm);
            sandbox.chart("app", &format!("map:\n{keys}"), &template);
            let report = sandbox.report(&["app", "--set", "stray=1"]);
            assert_eq!(
                (confirmed_and_taken_back(&report), &report["releases"][0]["referee"]["renders"]),
                ([1, 0], &json!(1)),
                "{line}"
            );
        }
    }
}

#[test]
fn a_random_branch_takes_no_verdict_back() {
    let sandbox = strays(1, |_| "1".into());
    sandbox.write("app/templates/coin.yaml", "{{ if eq (randInt 0 2) 5 }}a: 1{{ end }}");
    // Only the render without the stray key comes out otherwise, as random output may.
    let differs =
        r#"for word; do ! grep -qs stray "${word#--values=}" || exit 0; done; case "$*" in *" app") echo b: 1;; esac"#;
    assert_eq!(entry(&watched(&sandbox, differs, &["app", "-f", "values.yaml"]), "stray0")["verdict"], "ignored");
}

#[test]
fn a_schema_neither_blocks_confirmation_nor_loses_a_key_that_it_requires() {
    let schema = json!({"required": ["owner"], "properties": {"mode": {"enum": ["a", "b"]}}});
    for helm in HELMS {
        let sandbox = Sandbox::with(helm);
        sandbox.chart("app", "mode: a\n", SIZE).write("app/values.schema.json", schema.to_string());
        let report = sandbox.report(&["app", "--set", "owner=me,mode=a,stray=1"]);
        assert_eq!(entry(&report, "owner")["message"], "the chart's schema requires it");
        assert_eq!(confirmed_and_taken_back(&report), [2, 0]);
    }
}

#[test]
fn values_keep_their_types_in_the_second_render() {
    for helm in HELMS {
        let sandbox = Sandbox::with(helm);
        sandbox.chart(
            "app",
            "",
            "a: {{ printf \"%#v\" .Values.all | quote }}\nb: {{ eq .Values.all.one 1 }} {{ .Values.all.big }}",
        );
        sandbox.write("values.yaml", "all: {float: 2000000, text: \"no\", lines: \"a\\nb\\n\", \"a.b,c\": [1]}\n");
        let set = r"all.one=1,all.big=2000000,all.list={1,x},all.odd\.key\,=7,all.items[1].port=80,stray=1";
        assert_eq!(confirmed_and_taken_back(&sandbox.report(&["app", "-f", "values.yaml", "--set", set])), [1, 0]);
    }
}

#[test]
fn flags_that_hide_output_hide_no_effect() {
    let hook = "kind: Pod\nmetadata:\n  name: {{ .Values.name }}\n  annotations: {helm.sh/hook: test}\n";
    for helm in HELMS {
        let sandbox = Sandbox::with(helm);
        sandbox.chart("app", "", SIZE).write("app/templates/hook.yaml", hook);
        for flag in ["--show-only=templates/main.yaml", "--no-hooks", "--skip-tests"] {
            let args = ["app", "--set", "name=hidden,stray=1", flag];
            let report = sandbox.report(&args);
            assert_eq!(manifests(&report), stdout(&sandbox.helm(&["template"]).args(args).assert().success()));
            assert!(
                entry(&report, "name")["verdict"] == "used" && confirmed_and_taken_back(&report) == [1, 0],
                "{report}"
            );
        }
    }
}

#[test]
fn the_output_folder_is_written_once() {
    let sandbox = strays(1, |_| "1".into());
    assert_eq!(
        confirmed_and_taken_back(&watched(&sandbox, ":", &["app", "-f", "values.yaml", "--output-dir", "out"])),
        [1, 0]
    );
    assert_eq!(calls_with(&sandbox, "--output-dir"), 1);
    assert!(sandbox.read("out/app/templates/main.yaml").contains("size: 1"));
}

#[test]
fn a_post_renderer_runs_once() {
    let sandbox = Sandbox::with(HELM3);
    sandbox.chart("app", "size: 1\n", SIZE).script("post", "echo ran >>runs; sed s/size/weight/");
    let report = sandbox.report(&["app", "--set", "stray=1", "--post-renderer", "./post"]);
    assert!(manifests(&report).contains("weight: 1") && confirmed_and_taken_back(&report) == [1, 0], "{report}");
    assert_eq!(sandbox.read("runs"), "ran\n");
}

#[test]
fn dependencies_are_downloaded_once() {
    for helm in HELMS {
        let sandbox = Sandbox::with(helm);
        let repository = ChartRepository::new(sandbox.chart("sub", "", SIZE), &["sub"]);
        let dependency = json!({"name": "sub", "version": "1.0.0", "repository": repository.url()});
        let chart = json!({"apiVersion": "v2", "name": "app", "version": "1.0.0", "dependencies": [dependency]});
        sandbox.write("app/Chart.yaml", chart.to_string());
        let report = sandbox.report(&["app", "--dependency-update", "--set", "sub.size=2,sub.stray=1"]);
        assert!(manifests(&report).contains("size: 2") && confirmed_and_taken_back(&report) == [1, 0], "{report}");
        assert_eq!(repository.server.requests().iter().filter(|request| request.ends_with(".tgz")).count(), 1);
    }
}
