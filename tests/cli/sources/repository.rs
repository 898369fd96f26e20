//! A folder with many releases.

use super::{helm_release, names, sandbox};
use crate::support::{Sandbox, stderr, stdout, words};

const ALL: [&str; 5] = ["--from", ".", "--offline", "--chart", "web=web"];

fn repository() -> Sandbox {
    let sandbox = sandbox();
    sandbox.write("apps/api.yaml", helm_release("api", "1.0.0", "  values: {replcas: 2}\n"));
    sandbox.write("apps/bad.yaml", helm_release("bad", "1.0.0", "  values: [1]\n"));
    sandbox.write("apps/helmfile.yaml", "releases: [{name: site, chart: ../web, values: [{replicas: 2}]}]");
    sandbox.write("build/copy.yaml", helm_release("copy", "1.0.0", "")).write(".gitignore", "build/\n");
    sandbox
}

#[test]
fn a_broken_release_does_not_stop_the_rest_and_a_table_ends_the_report() {
    let report = stdout(&repository().plugin(&ALL).assert().code(2));
    assert!(report.contains("apps/bad.yaml:7") && report.contains("ignored: replcas"), "{report}");
    assert!(report.lines().all(|line| line.starts_with('#')) && !report.contains("copy"), "{report}");
    let table: Vec<_> = report.lines().rev().take(7).filter_map(|line| line.split_whitespace().nth(1)).collect();
    assert!(["api", "site", "bad"].iter().all(|name| table.iter().any(|row| row.ends_with(name))), "{report}");
}

#[test]
fn only_picks_releases_by_name_or_namespace() {
    let sandbox = repository();
    for (glob, expected) in [("*i*", &["api", "site"][..]), ("shop/a*", &["api"]), ("bad", &["bad"])] {
        assert_eq!(names(&sandbox.report(&[&ALL[..], &["--only", glob]].concat())), expected);
    }
    sandbox.plugin(&ALL).args(["--only", "api", "--strict"]).assert().code(1);
    assert!(stderr(&sandbox.plugin(&ALL).args(["--only", "x"]).assert().code(2)).contains("api, site"));
}

#[test]
fn the_manifests_of_several_releases_are_printed_on_request() {
    let run = repository().plugin(&ALL).args(["--only", "*i*", "--manifests"]).assert().success();
    assert_eq!(stdout(&run).matches("kind: Web").count(), 2);
}

#[test]
fn excluded_paths_are_not_searched() {
    let sandbox = repository();
    let found = |flags: &[&str]| names(&sandbox.report(&[&ALL[..], flags].concat())).join(" ");
    assert_eq!(found(&["--exclude", "bad.yaml", "--exclude", "apps/helm*"]), "api");
    sandbox.write(".values-why.yaml", "version: 1\nexclude: [apps/b*]\n");
    assert_eq!(found(&[]), "api site");
    let nothing = stderr(&sandbox.plugin(&["--from", "apps", "--exclude", "apps/"]).assert().code(2));
    assert!(nothing.contains("no release is declared in apps, which holds 3 excluded files"), "{nothing}");
}

#[test]
fn every_format_says_what_was_skipped() {
    let sandbox = repository();
    let head = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: custom}";
    sandbox.write("apps/bad.yaml", format!("{head}\nspec: {{source: {{path: web, plugin: {{name: own}}}}}}\n"));
    assert_eq!(sandbox.report(&ALL)["skipped"][0]["source"]["file"], "apps/bad.yaml");
    for format in ["text", "github", "markdown", "sarif", "html"] {
        let report = stdout(&sandbox.plugin(&ALL).args(["--no-render", "--output", format]).assert().success());
        assert!(report.contains("skipped custom") && report.contains("1 skipped"), "{format}: {report}");
    }
}

#[test]
fn one_error_and_one_copied_mistake_are_each_shown_once() {
    let sandbox = sandbox();
    for name in ["a", "b", "c"] {
        sandbox.write(format!("apps/{name}.yaml"), helm_release(name, "1.0.0", "  values: {replcas: 2}\n"));
    }
    let report = stdout(&sandbox.plugin(&ALL).assert().success());
    assert_eq!(report.matches("ignored: replcas").count(), 1, "{report}");
    assert!(report.contains("the same at apps/b.yaml:7, c.yaml:7") && report.contains("3 with findings"), "{report}");

    sandbox.write("web/Chart.yaml", "");
    let run = sandbox.plugin(&ALL).assert().code(2);
    assert_eq!([stdout(&run), stderr(&run)].map(|text| text.matches("missing or empty").count()), [1, 1], "{run}");
}

#[test]
fn a_field_that_was_meant_to_carry_values_makes_them_ignored() {
    let sandbox = Sandbox::new();
    let flux = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: a}\nspec:\n  chart:\n    \
        spec: {chart: ./c, sourceRef: {kind: GitRepository, name: here}, values: {a: 1}}\n";
    let argo = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: b}\nspec:\n  source:\n    \
        {repoURL: here, path: c, helm: {valueObject: {a: 1}, parameters: []}}\n";
    sandbox.chart("c", "", "a: {{ .Values.a }}").write("apps.yaml", format!("{flux}---\n{argo}"));
    let report = sandbox.report(&words("--from apps.yaml --chart c"));
    for (release, field) in report["releases"].as_array().unwrap().iter().zip(["spec.values", "helm.valuesObject"]) {
        let entry = &release["values"][0];
        assert_eq!((&entry["path"][0], &entry["verdict"]), (&"a".into(), &"ignored".into()), "{release}");
        assert!(entry["message"].as_str().unwrap().ends_with(&format!("the field is {field}")), "{entry}");
    }
    sandbox.plugin(&words("--from apps.yaml --chart c --strict")).assert().code(1);
}
