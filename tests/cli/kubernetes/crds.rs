//! Where the schemas of custom resources come from.

use serde_json::Value;

use crate::support::reports::{entry, judgement};
use crate::support::{Sandbox, stderr, utf16, words};

const CRD: &str = include_str!("../../../testdata/kubernetes/chart/crds/widget.yaml");
const WIDGET: &str =
    "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: app}\nspec: {{- toYaml .Values.widget | nindent 2 }}\n";
const FOUND: &str = "mismatched to widget.colour";

fn with_wrong_field() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.chart("chart", "widget: {size: 1}", WIDGET).write("values.yaml", "widget: {color: red}");
    sandbox
}

fn report(sandbox: &Sandbox, flags: &str) -> Value {
    sandbox.report(&words(&format!("demo chart -f values.yaml {flags}")))
}

fn verdict(sandbox: &Sandbox, flags: &str) -> String {
    judgement(entry(&report(sandbox, flags), "widget.color"))
}

#[test]
fn with_no_crd_nothing_is_said() {
    let report = report(&with_wrong_field(), "");
    assert_eq!(judgement(entry(&report, "widget.color")), "used");
    assert!(report["releases"][0]["notes"].is_null(), "{report}");
}

#[test]
fn a_crd_is_found_in_the_manifests_and_in_the_crds_of_a_chart_or_a_subchart() {
    for file in ["chart/templates/crd.yaml", "chart/crds/deep/crd.yml", "chart/charts/sub/crds/crd.yaml"] {
        let sandbox = with_wrong_field();
        sandbox.chart("chart/charts/sub", "", "").write(file, CRD);
        assert_eq!([verdict(&sandbox, ""), verdict(&sandbox, "--no-render")], [FOUND; 2], "{file}");
    }
}

#[test]
fn the_flag_names_a_file_or_a_folder_saved_in_any_way() {
    let sandbox = with_wrong_field();
    sandbox.write("crds/widget.yaml", CRD).write("crds/README.md", "kind: CustomResourceDefinition: [");
    sandbox.write("windows.txt", utf16(&CRD.replace('\n', "\r\n"))).write("marked.yaml", format!("\u{feff}{CRD}"));
    for flags in ["--crds crds", "--crds=crds/widget.yaml", "--crds windows.txt", "--crds marked.yaml --crds chart"] {
        assert_eq!(verdict(&sandbox, flags), FOUND, "{flags}");
    }
    let run = sandbox.plugin(&words("demo chart --crds nowhere")).assert().code(2);
    assert!(stderr(&run).contains("cannot read the CRDs in nowhere"), "{run}");
}

#[test]
fn the_setting_names_paths_from_its_own_folder() {
    let sandbox = with_wrong_field();
    sandbox.write("../cluster/widget.yaml", CRD).write("../.values-why.yaml", "version: 1\ncrds: [cluster]\n");
    assert_eq!(verdict(&sandbox, ""), FOUND);
}

#[test]
fn a_named_crd_beats_the_charts_own() {
    let sandbox = with_wrong_field();
    sandbox.write("chart/crds/old.yaml", CRD).write("new.yaml", CRD.replace("colour", "color"));
    assert_eq!(verdict(&sandbox, "--crds new.yaml"), "used");
}

#[test]
fn a_crd_is_found_among_the_files_of_a_repository() {
    let sandbox = with_wrong_field();
    sandbox.write("helmfile.yaml", "releases:\n  - {name: demo, chart: ./chart, values: [values.yaml]}\n");
    sandbox.write("cluster/crds.yaml", CRD);
    assert_eq!(judgement(entry(&sandbox.report(&words("--from . --offline")), "widget.color")), FOUND);
}

#[test]
fn a_broken_crd_is_a_note_with_its_line_and_fails_only_a_strict_run() {
    let sandbox = with_wrong_field();
    sandbox.write("crd.yaml", CRD.replace("scope: Namespaced", "scope: a: b"));
    let note = &report(&sandbox, "--crds crd.yaml")["releases"][0]["notes"][0];
    assert_eq!((&note["source"]["file"], &note["source"]["line"]), (&"crd.yaml".into(), &7.into()), "{note}");
    sandbox.plugin(&words("demo chart -f values.yaml --crds crd.yaml --strict")).assert().code(2);
    let excused = "demo chart -f values.yaml --crds crd.yaml --strict --ignore-rule unreadable-crd";
    sandbox.plugin(&words(excused)).assert().success();
}

#[test]
fn a_named_folder_with_no_crd_is_a_note() {
    let report = report(with_wrong_field().write("empty/a.yaml", "a: 1"), "--crds empty");
    assert_eq!(report["notes"][0]["message"], "empty holds no CRD, so it checks nothing", "{report}");
}
