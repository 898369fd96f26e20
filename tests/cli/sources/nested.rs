//! Releases that releases render, plain charts, and the dependencies of both.

use super::{findings, items, mentions, names, sandbox, text, with_chart};
use crate::support::{ChartRepository, HELMS, Sandbox, stdout};
use serde_json::Value;

const ALL: [&str; 3] = ["--from", ".", "--offline"];

/// An Application of the chart in `path`, followed by the lines of `helm` inside that block.
fn application(name: &str, path: &str, helm: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: {name}
spec:
  source:
    repoURL: https://git.example.com/shop.git
    path: {path}
    helm:
{helm}
"
    )
}

fn named<'r>(report: &'r Value, name: &str) -> &'r Value {
    items(&report["releases"]).iter().find(|release| release["name"] == name).unwrap_or_else(|| panic!("{report}"))
}

/// A chart that gives each of its `apps` the `shared` values, its own, and a line of the template's.
fn with_parent(helm_block: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let each = application("{{ $name }}", "{{ $name }}", helm_block);
    sandbox.chart("parent", "", &format!("{{{{- range $name, $own := .Values.apps }}}}\n---\n{each}{{{{- end }}}}\n"));
    sandbox.chart("site", "", "kind: Site\ndomain: {{ .Values.domain }}\nport: {{ .Values.port }}\n");
    sandbox.chart("worker", "", "kind: Worker\nqueue: {{ .Values.queue }}\n");
    let values = "shared:\n  domain: a\n  queue: b\n  stale: c\napps:\n  site:\n    prot: 1\n  worker: {}\n";
    sandbox.write("parent/values-live.yaml", values);
    sandbox
}

#[test]
fn a_finding_in_a_rendered_release_is_on_the_line_that_fed_it() {
    let merged = "merge (dict) $own $.Values.shared";
    let blocks = [
        format!("      valuesObject: {{{{- toYaml ({merged}) | nindent 8 }}}}"),
        format!("      values: | {{{{- toYaml ({merged}) | nindent 8 }}}}"),
        format!("      values: {{{{ toYaml ({merged}) | quote }}}}"),
    ];
    for block in blocks {
        let sandbox = with_parent(&block);
        for flags in [&[][..], &["--no-render"]] {
            let report = sandbox.report(&[&ALL[..], flags].concat());
            assert_eq!(names(&report), ["parent", "site", "worker"]);
            let site = named(&report, "site");
            assert_eq!((text(&site["parent"]), text(&site["variant"])), ("parent", "live"));
            let expected = [("prot", 7), ("queue", 3), ("stale", 4)];
            let expected = expected.map(|(key, line)| format!("ignored {key} parent/values-live.yaml:{line}"));
            assert_eq!(findings(site), expected, "{block}");
            let shared = items(&site["values"]).iter().filter(|value| value["usedElsewhere"] == true);
            assert_eq!(shared.map(|value| text(&value["path"][0])).collect::<Vec<_>>(), ["queue"]);
        }
    }
}

#[test]
fn a_line_that_a_parent_hands_to_each_is_one_finding_and_is_never_moved() {
    let sandbox = with_parent("      valuesObject: {{- toYaml (merge (dict) $own $.Values.shared) | nindent 8 }}");
    let report = stdout(&sandbox.plugin(&ALL).arg("--strict").assert().code(1));
    assert_eq!(report.matches("ignored: stale").count(), 1, "{report}");
    assert!(report.contains("also in worker (live)") && !report.contains("ignored: queue"), "{report}");
    let alone = stdout(&sandbox.plugin(&ALL).args(["--only", "site"]).assert().success());
    assert!(alone.contains("ignored: stale") && !alone.contains("ignored: queue"), "{alone}");
    let before = sandbox.read("parent/values-live.yaml");
    sandbox.plugin(&ALL).arg("--fix").assert().success();
    assert_eq!(sandbox.read("parent/values-live.yaml"), before);
}

#[test]
fn what_a_parent_needs_or_its_child_renders_is_no_finding() {
    let sandbox = Sandbox::new();
    let rest =
        "---\nkind: Own\ndata: {{ toJson .Values.printed }}\n{{ if .Values.more }}{{ toYaml .Values.later }}{{ end }}";
    let site = application("site", "site", "      valuesObject: {{- toYaml .Values | nindent 8 }}");
    sandbox.chart("parent", "", &format!("{site}{rest}"));
    sandbox.chart("site", "", "kind: Site\nhost: {{ tpl .Values.host . }}\n");
    let values = "base: &host '{{ .Release.Name }}.example.com'\nhost: *host\nprinted: {a: 1}\nlater: {b: 1}\n";
    sandbox.write("parent/values-live.yaml", values);
    sandbox.plugin(&ALL).arg("--strict").assert().success();
    sandbox.write("parent/values-live.yaml", format!("{values}stale: 1\n"));
    sandbox.plugin(&ALL).arg("--strict").assert().code(1);
}

#[test]
fn what_a_chart_renders_without_its_values_is_skipped_and_no_error() {
    let sandbox = sandbox();
    let helm = "      valueFiles: ['values-{{ .Values.stage }}.yaml']";
    let run = sandbox.chart("parent", "", &application("shop", "web", helm)).plugin(&ALL).assert().success();
    assert!(stdout(&run).contains("skipped shop: as the defaults of parent render it"), "{run}");
}

#[test]
fn a_key_that_the_parents_template_writes_is_on_its_line() {
    let sandbox = with_parent("      parameters:\n        - name: prot\n          value: '1'");
    assert_eq!(findings(named(&sandbox.report(&ALL), "site")), ["ignored prot parent/templates/main.yaml:13"]);
}

#[test]
fn a_typed_chart_of_applications_gets_a_note() {
    let report = with_parent("      skipCrds: true").report(&["parent", "-f", "parent/values-live.yaml"]);
    assert_eq!(mentions(&report["releases"][0], "renders 2 releases"), 1, "{report}");
}

#[test]
fn a_chart_that_renders_itself_ends() {
    let sandbox = Sandbox::new();
    sandbox.chart("own", "", &application("root", "own", "      skipCrds: true"));
    sandbox.write("root.yaml", application("root", "own", "      skipCrds: true"));
    assert_eq!(names(&sandbox.report(&ALL)), ["root"]);

    let next = "      valuesObject: {depth: {{ add1 .Values.depth }}}";
    sandbox.chart("own", "depth: 0", &application("root", "own", next));
    let report = stdout(&sandbox.plugin(&ALL).arg("--no-render").assert().code(2));
    assert!(report.contains("pass the limit of 16"), "{report}");
}

#[test]
fn a_chart_may_render_a_helm_release_or_an_application_set() {
    let sandbox = sandbox();
    let set = "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: set}\nspec:
  generators: [{list: {elements: [{id: a}, {id: b}]}}]
  template:
    metadata: {name: '{{ `{{id}}` }}'}
    spec: {source: {repoURL: here, path: web}}\n";
    let release = super::helm_release("flux", "1.0.0", "  values: {{ toJson .Values.web }}\n");
    sandbox.chart("parent", "web:\n  replcas: 2\n", &format!("{set}---\n{release}"));
    let report = sandbox.report(&[&ALL[..], &["--chart", "web=web"]].concat());
    assert_eq!(names(&report), ["parent", "a", "b", "flux"]);
    assert_eq!(findings(named(&report, "flux")), ["ignored replcas parent/values.yaml:2"]);
}

#[test]
fn beside_declared_releases_plain_charts_are_counted_until_asked_for() {
    let sandbox = sandbox();
    sandbox.write("app.yaml", application("shop", "web", "      skipCrds: true"));
    sandbox.chart("plain", "", "kind: Plain").write("plain/values-a.yaml", "").write("plain/values.b.yaml", "");
    sandbox.chart("plain/charts/inner", "", "kind: Inner");
    sandbox.write("library/Chart.yaml", "apiVersion: v2\nname: library\nversion: 1.0.0\ntype: library\n");
    let report = sandbox.report(&ALL);
    assert_eq!(names(&report), ["shop"]);
    assert_eq!(mentions(&report, "no release names 1 chart: plain"), 1, "{report}");
    assert_eq!(names(&sandbox.report(&[&ALL[..], &["--charts"]].concat())), ["shop", "plain", "plain"]);
}

#[test]
fn a_wrappers_dependency_is_fetched_or_supplied_and_the_checkout_stays_as_it_is() {
    for helm in HELMS {
        let sandbox = with_chart(helm);
        let repository = ChartRepository::new(&sandbox, &["web"]);
        let dependency = format!("dependencies: [{{name: web, version: 1.x, repository: '{}'}}]", repository.url());
        sandbox
            .write("apps/wrapper/Chart.yaml", format!("apiVersion: v2\nname: wrapper\nversion: 1.0.0\n{dependency}"));
        sandbox.write("apps/wrapper/values-a.yaml", "web: {replcas: 2}").write("apps/wrapper/values-b.yaml", "");
        let refusal = stdout(&sandbox.plugin(&["--from", "apps", "--offline"]).assert().code(2));
        assert_eq!(refusal.matches("--chart web=DIR").count(), 1, "{refusal}");
        for flags in [&["--offline", "--chart", "web=web"][..], &[], &["--offline"]] {
            let report = sandbox.report(&[&["--from", "apps", "--manifests"], flags].concat());
            assert_eq!(findings(&report["releases"][0]), ["ignored web.replcas apps/wrapper/values-a.yaml:1"]);
            assert!(text(&report["releases"][0]["manifests"]).contains("kind: Web"), "{report}");
        }
        assert_eq!(std::fs::read_dir(sandbox.path("apps/wrapper")).unwrap().count(), 3);
    }
}
