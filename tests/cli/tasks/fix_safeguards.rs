//! `--fix` does no harm.

use super::web;
use crate::support::reports::entry;
use crate::support::{HELMS, Sandbox, stderr, stdout, words};
use serde_json::Value;
use std::fs;

const INGRESS: &str = r#"replicas: {{ .Values.replicas }}
{{- if .Values.ingress.enabled }}
host: {{ required "a host is required" .Values.ingress.host }}
{{- end }}
"#;

fn with_ingress(sandbox: Sandbox) -> Sandbox {
    sandbox.chart("app", "replicas: 1\ningress: {enabled: false, host: ''}\n", INGRESS);
    sandbox
}

fn reasons(report: &Value) -> String {
    report["fixes"].as_array().unwrap().iter().filter_map(|fix| fix["reason"].as_str()).collect()
}

#[test]
fn a_move_that_breaks_a_template_is_not_sure_under_any_flags() {
    let sandbox = with_ingress(Sandbox::new());
    for flags in ["", "--no-render", "--no-confirm", "--no-defaults", "--fix"] {
        sandbox.write("v.yaml", "ingress:\n  enable: true\nreplcas: 2\n");
        let report = sandbox.report(&words(&format!("app -f v.yaml {flags}")));
        assert_eq!(entry(&report, "ingress.enable")["sure"], false, "{flags}");
    }
    assert_eq!(sandbox.read("v.yaml"), "ingress:\n  enable: true\nreplicas: 2\n");
}

#[test]
fn a_move_that_breaks_the_schema_or_the_yaml_is_not_sure() {
    let sandbox = Sandbox::new();
    sandbox.chart("app", "title: a\nlevel: info\n", "title: {{ .Values.title }}\nlevel: {{ .Values.level }}\n");
    sandbox.write("app/values.schema.json", r#"{"properties": {"level": {"enum": ["info", "debug"]}}}"#);
    for (value, key) in [("titel: 'a: b'", "titel"), ("levle: loud", "levle")] {
        let report = sandbox.write("v.yaml", value).report(&words("app -f v.yaml --no-render"));
        assert_eq!(entry(&report, key)["sure"], false, "{report}");
    }
}

#[test]
fn moves_that_work_only_together_are_made_together_or_not_at_all() {
    for helm in HELMS {
        let sandbox = with_ingress(Sandbox::with(helm));
        sandbox.write("a.yaml", "ingress:\n  enable: true\nreplcas: 2\n");
        let report = sandbox.report(&words("app -f a.yaml --set ingress.Host=example.com --fix"));
        assert!(reasons(&report).contains("a host is required"), "{report}");
        assert_eq!(sandbox.read("a.yaml"), "ingress:\n  enable: true\nreplicas: 2\n");

        sandbox.write("b.yaml", "ingress:\n  Host: example.com\n");
        sandbox.plugin(&words("app -f a.yaml -f b.yaml --fix --strict")).assert().success();
        assert_eq!(sandbox.read("b.yaml"), "ingress:\n  host: example.com\n");
    }
}

#[test]
fn a_wrapper_charts_own_file_is_tried_on_a_copy() {
    let sandbox = with_ingress(Sandbox::new());
    sandbox.write("wrap/Chart.yaml", "{apiVersion: v2, name: wrap, version: 1.0.0}");
    fs::create_dir(sandbox.path("wrap/charts")).unwrap();
    fs::rename(sandbox.path("app"), sandbox.path("wrap/charts/app")).unwrap();
    sandbox.write("wrap/values.yaml", "app:\n  replcas: 2\n");
    sandbox.script(
        "picky",
        r#"out=$(helm "$@") || exit; case "$out" in *"replicas: 2"*) echo Error: no >&2; exit 1;; esac; echo "$out""#,
    );
    sandbox.plugin(&words("wrap --fix")).env("HELM_BIN", sandbox.path("picky")).assert().success();
    assert_eq!(sandbox.read("wrap/values.yaml"), "app:\n  replcas: 2\n");
    sandbox.plugin(&words("wrap --fix")).assert().success();
    assert_eq!(sandbox.read("wrap/values.yaml"), "app:\n  replicas: 2\n");
}

#[test]
fn a_file_that_an_unchecked_release_reads_is_left_alone() {
    let others = [
        ("{name: b, chart: ./web, values: [common.yaml]}", "--only a"),
        ("{name: b, chart: ./web, values: [link.yaml]}", "--only a"),
        ("{name: b, chart: ./absent, values: [common.yaml]}", ""),
        ("{name: b, chart: ./web, values: [common.yaml], installed: false}", ""),
    ];
    for (other, flags) in others {
        let sandbox = web();
        sandbox.write("common.yaml", "Replicas: 2\n").write("own.yaml", "image: {tga: v2}\n");
        fs::hard_link(sandbox.path("common.yaml"), sandbox.path("link.yaml")).unwrap();
        let own = "{name: a, chart: ./web, values: [common.yaml, own.yaml]}";
        sandbox.write("helmfile.yaml", format!("releases:\n- {own}\n- {other}\n"));
        sandbox.report(&words(&format!("--from helmfile.yaml --offline --fix {flags}")));
        assert_eq!(sandbox.read("common.yaml"), "Replicas: 2\n", "{other}");
        assert_eq!(sandbox.read("own.yaml"), "image: {tag: v2}\n", "{other}");
    }
}

#[test]
fn while_a_release_cannot_be_read_only_inline_values_are_fixed() {
    let helmfile = "releases:
- {name: a, chart: ./web, values: [common.yaml, {image: {tga: v2}}]}
- {name: b, chart: ./web, values: [absent.yaml, common.yaml]}\n";
    for flags in ["", "--only a"] {
        let sandbox = web();
        sandbox.write("common.yaml", "Replicas: 2\n").write("helmfile.yaml", helmfile);
        let report = sandbox.report(&words(&format!("--from helmfile.yaml --offline --fix {flags}")));
        assert!(reasons(&report).contains("could not be read"), "{report}");
        assert_eq!(sandbox.read("common.yaml"), "Replicas: 2\n");
        assert_eq!(sandbox.read("helmfile.yaml"), helmfile.replace("tga", "tag"));
    }
}

#[test]
fn a_field_in_a_list_stays_where_another_release_reads_it() {
    let sandbox = Sandbox::new();
    let template =
        |field: &str| format!("a: {{{{ range .Values.items }}}}{{{{ .name }}}}{{{{ .{field} }}}}{{{{ end }}}}");
    sandbox.chart("one", "", &template("port")).chart("two", "", &template("Port"));
    let values = "items:\n- name: a\n  Port: 1\n";
    let releases =
        "releases:\n- {name: a, chart: ./one, values: [v.yaml]}\n- {name: b, chart: ./two, values: [v.yaml]}";
    sandbox.write("v.yaml", values).write("helmfile.yaml", releases);
    sandbox.plugin(&words("--from helmfile.yaml --offline --fix")).assert().success();
    assert_eq!(sandbox.read("v.yaml"), values);
    fs::remove_file(sandbox.path("helmfile.yaml")).unwrap();
    sandbox.plugin(&words("one -f v.yaml --fix")).assert().success();
    assert_eq!(sandbox.read("v.yaml"), values.replace("Port", "port"));
}

#[test]
fn an_encrypted_or_read_only_file_is_left_and_the_others_are_fixed() {
    let sandbox = web();
    let encrypted = "Replicas: 2\nsops:\n  mac: ENC[AES256_GCM,data:AA==,iv:AA==,tag:AA==,type:str]\n";
    sandbox
        .write("sops.yaml", encrypted)
        .write("locked.yaml", "image: {tga: v2}\n")
        .write("v.yaml", "service.port: 81\n");
    let mut permissions = fs::metadata(sandbox.path("locked.yaml")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(sandbox.path("locked.yaml"), permissions).unwrap();
    let report = sandbox.report(&words("web -f sops.yaml -f locked.yaml -f v.yaml --fix"));
    assert!(reasons(&report).contains("SOPS") && reasons(&report).contains("read-only"), "{report}");
    let texts = ["sops.yaml", "locked.yaml", "v.yaml"].map(|name| sandbox.read(name));
    assert_eq!(texts, [encrypted, "image: {tga: v2}\n", "service:\n  port: 81\n"]);
}

#[test]
fn every_name_of_a_file_gets_the_new_text() {
    let sandbox = web();
    sandbox.write("v.yaml", "web:\n  replicas: 2\n");
    fs::hard_link(sandbox.path("v.yaml"), sandbox.path("other.yaml")).unwrap();
    sandbox.plugin(&words("web -f v.yaml -f other.yaml --fix --strict")).assert().success();
    assert_eq!([sandbox.read("v.yaml"), sandbox.read("other.yaml")], ["replicas: 2\n"; 2]);
}

#[test]
fn a_file_that_is_edited_meanwhile_stops_every_write() {
    let sandbox = web();
    sandbox.write("a.yaml", "Replicas: 2\n").write("b.yaml", "image: {tga: v2}\n");
    // Only a trial renders a.yaml from a copy, and by then both files have been read.
    sandbox.script("editing", r#"case "$*" in *a.yaml*) ;; *" web") echo '# edit' >>b.yaml;; esac; exec helm "$@""#);
    let mut command = sandbox.plugin(&words("web -f a.yaml -f b.yaml --fix --no-confirm"));
    let run = command.env("HELM_BIN", sandbox.path("editing")).assert().code(2);
    assert!(stderr(&run).contains("b.yaml has changed since it was read (no file was written)"), "{run}");
    assert_eq!(sandbox.read("a.yaml"), "Replicas: 2\n");
}

#[test]
fn a_stream_is_read_once_and_the_files_beside_it_are_fixed() {
    let sandbox = web();
    let application = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: a}
spec: {source: {repoURL: 'https://git.example.com/a.git', path: web, helm: {valueFiles: [live.yaml]}}}\n";
    let runs = [
        ("--from - --offline", application),
        ("--from /dev/stdin --offline --chart web", application),
        ("web -f web/live.yaml -f -", "image: {tga: v2}"),
    ];
    for (flags, input) in runs {
        sandbox.write("web/live.yaml", "Replicas: 2\n");
        let run = sandbox.plugin(&words(&format!("{flags} --fix"))).write_stdin(input).assert().success();
        assert!(stdout(&run).contains("fixed: Replicas"), "{run}");
        assert_eq!(sandbox.read("web/live.yaml"), "replicas: 2\n");
    }
}
