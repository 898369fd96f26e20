//! One finding for a line that several releases read.

use super::{findings, items};
use crate::support::{Sandbox, stdout, words};

const ALL: &str = "--from . --offline --no-manifests";
const WEB: &str =
    "kind: Web\nsize: {{ .Values.size }}\n{{ if .Values.jobs.enabled }}jobs: {{ .Values.jobs.count }}{{ end }}";

fn with_charts() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.chart("web", "size: 1\njobs: {enabled: false, count: 1}\n", WEB);
    sandbox.chart("mirror", "count: 1\n", "kind: Mirror\ncount: {{ .Values.count }}\n");
    sandbox
}

fn printed(sandbox: &Sandbox, flags: &str, code: i32) -> String {
    stdout(&sandbox.plugin(&words(ALL)).args(words(flags)).assert().code(code))
}

fn headings(report: &str) -> Vec<&str> {
    let is_heading = |line: &&str| ["ignored: ", "inactive: ", "overridden: "].iter().any(|it| line.starts_with(it));
    report.lines().filter_map(|line| line.strip_prefix("# ")).filter(is_heading).collect()
}

#[test]
fn a_line_has_the_finding_of_the_release_that_comes_nearest_to_using_it() {
    let sandbox = with_charts();
    let releases = "releases:\n  - {name: m, chart: ./mirror, values: [common.yaml]}\n  \
                    - {name: w, chart: ./web, values: [common.yaml]}\n";
    sandbox.write("helmfile.yaml", releases).write("common.yaml", "jobs:\n  count: 3\n");
    assert_eq!(headings(&printed(&sandbox, "--strict", 0)), ["inactive: jobs.count"]);
    assert_eq!(headings(&printed(&sandbox, "--strict --only m", 0)), [""; 0]);
    assert_eq!(sandbox.report(&words(ALL))["releases"][0]["values"][0]["explainedElsewhere"], true);
    printed(&sandbox, "--fix", 0);
    assert_eq!(sandbox.read("common.yaml"), "jobs:\n  count: 3\n");

    // Both charts ignore this one, and the finding is that of the chart which reads `jobs`.
    let report = printed(sandbox.write("common.yaml", "jobs:\n  cuont: 3\n"), "--strict", 1);
    assert_eq!(headings(&report), ["ignored: jobs.cuont"]);
    assert!(report.contains("common.yaml:2:3") && report.contains("also in m"), "{report}");
}

#[test]
fn a_dead_key_is_ignored_although_one_release_replaces_it() {
    let sandbox = with_charts();
    let releases = "releases:\n  - {name: a, chart: ./web, values: [common.yaml, {stale: 2}]}\n  \
                    - {name: b, chart: ./web, values: [common.yaml]}\n";
    sandbox.write("helmfile.yaml", releases).write("common.yaml", "stale: 1\n");
    assert_eq!(headings(&printed(&sandbox, "--strict", 1)), ["ignored: stale"; 2]);
}

#[test]
fn a_base_that_every_environment_replaces_is_counted_and_the_wrong_order_is_listed() {
    let sandbox = with_charts();
    let helmfile = |files: &str| {
        format!(
            "environments: {{live: {{}}, test: {{}}}}\n---\nreleases: [{{name: w, chart: ./web, values: [{files}]}}]"
        )
    };
    sandbox.write("base.yaml", "size: 2\n").write("live.yaml", "size: 3\n").write("test.yaml", "size: 4\n");
    sandbox.write("helmfile.yaml.gotmpl", helmfile("base.yaml, '{{ .Environment.Name }}.yaml'"));
    let report = printed(&sandbox, "", 0);
    assert!(headings(&report).is_empty() && report.contains("1 value that more specific files replace"), "{report}");
    assert_eq!(headings(&printed(&sandbox, "--fail-on overridden", 1)), ["overridden: size"]);

    sandbox.write("helmfile.yaml.gotmpl", helmfile("'{{ .Environment.Name }}.yaml', base.yaml"));
    assert_eq!(headings(&printed(&sandbox, "", 0)), ["overridden: size"; 2]);
}

#[test]
fn many_blocks_that_are_switched_off_on_purpose_are_counted() {
    let sandbox = with_charts();
    let release =
        |number, switch| format!("  - {{name: r{number}, chart: ./web, values: [jobs: {{{switch}count: 2}}]}}\n");
    let parked: String = (0..10).map(|number| release(number, "enabled: false, ")).collect();
    let report = printed(sandbox.write("helmfile.yaml", format!("releases:\n{parked}{}", release(10, ""))), "", 0);
    assert_eq!(headings(&report), ["inactive: jobs.count"]);
    assert!(
        report.contains("helmfile.yaml:12") && report.contains("10 values that a setting in the same file keeps out"),
        "{report}"
    );
}

#[test]
fn a_key_that_a_parent_loads_is_on_its_line_in_the_releases_own_file() {
    let load = r#"$.Files.Get (printf "apps/%s.yaml" .)"#;
    for printed in [load.to_owned(), format!("{load} | fromYaml | toYaml"), format!("tpl ({load}) $")] {
        let sandbox = with_charts();
        let helm =
            format!("\n    repoURL: here\n    path: web\n    helm:\n      values: | {{{{- {printed} | nindent 8 }}}}");
        let each = super::application("'{{ . }}'", &helm);
        sandbox.chart("root", "", &format!("{{{{- range list \"shop\" \"cart\" }}}}\n---\n{each}{{{{- end }}}}"));
        sandbox.write("root/apps/shop.yaml", "size: 2\nsiez: '{{ .Release.Name }}'\n");
        sandbox.write("root/apps/cart.yaml", "# cart\n\nsize: 2\nsiez: '{{ .Release.Name }}'\n");
        let report = sandbox.report(&words(ALL));
        let found: Vec<String> = items(&report["releases"]).iter().flat_map(findings).collect();
        assert_eq!(found, ["ignored siez root/apps/shop.yaml:2", "ignored siez root/apps/cart.yaml:4"], "{printed}");
    }
}

#[test]
fn the_keys_that_one_action_prints_are_one_finding_and_a_whole_environment_is_none() {
    let sandbox = with_charts();
    let state = "environments: {default: {values: [{region: north, spare: {one: 1, two: 2}}]}}\n---\nreleases:\n  \
                 - name: m\n    chart: ./mirror\n    values:\n      - {{ toYaml .Values | nindent 8 }}\n  \
                 - {name: w, chart: ./web, values: [web.yaml.gotmpl]}\n";
    sandbox.write("helmfile.yaml.gotmpl", state);
    sandbox.write("web.yaml.gotmpl", "jobs: {{ toYaml .Values.spare | nindent 2 }}\n");
    assert_eq!(headings(&printed(&sandbox, "--strict", 1)), ["ignored: jobs (2 values)"]);
}

#[test]
fn among_many_releases_the_lesser_caveats_wait_for_their_flag() {
    let sandbox = Sandbox::new();
    sandbox.chart("web", "ports: [{name: http}]\n", "kind: Web\nports: {{ toJson .Values.ports }}\n");
    let releases: String =
        (0..11).map(|at| format!("  - {{name: r{at}, chart: ./web, values: [own.yaml]}}\n")).collect();
    sandbox.write("helmfile.yaml", format!("releases:\n{releases}")).write("own.yaml", "ports: [{name: grpc}]\n");
    let report = printed(&sandbox, "--no-render", 0);
    assert!(!report.contains("# caveat") && report.contains("1 value on which --caveats has a remark"), "{report}");
    assert_eq!(printed(&sandbox, "--no-render --caveats", 0).matches("# caveat (replaces-defaults)").count(), 1);
}

#[test]
fn among_many_releases_the_dead_defaults_that_a_file_copies_are_one_finding() {
    let sandbox = Sandbox::new();
    let defaults = "old: 1\nolder: 2\nsize: 1\n";
    sandbox.chart("web", defaults, "kind: Web\nsize: {{ .Values.size }}\n");
    let releases: String =
        (0..11).map(|at| format!("  - {{name: r{at}, chart: ./web, values: [own.yaml]}}\n")).collect();
    sandbox.write("helmfile.yaml", format!("releases:\n{releases}")).write("own.yaml", format!("{defaults}stray: 3\n"));
    assert_eq!(headings(&printed(&sandbox, "--no-render --strict", 1)), ["ignored: stray", "ignored: 2 values"]);
}

#[test]
fn among_many_releases_the_unread_keys_of_one_map_are_one_finding() {
    let sandbox = with_charts();
    let releases: String =
        (0..11).map(|at| format!("  - {{name: r{at}, chart: ./web, values: [own.yaml]}}\n")).collect();
    sandbox.write("helmfile.yaml", format!("releases:\n{releases}"));
    sandbox.write("own.yaml", "jobs:\n  queue: a\n  window: b\n");
    assert_eq!(headings(&printed(&sandbox, "--no-render --strict", 1)), ["ignored: jobs (2 values)"]);
    assert_eq!(printed(&sandbox, "--no-render -o github", 0).matches("file=own.yaml").count(), 2);
}

#[test]
fn a_base_that_one_charts_releases_in_several_namespaces_replace_is_counted() {
    let sandbox = with_charts();
    sandbox.write("base.yaml", "size: 2\n").write("live.yaml", "size: 3\n").write("test.yaml", "size: 4\n");
    let release =
        |name| format!("  - {{name: web-{name}, namespace: {name}, chart: ./web, values: [base.yaml, {name}.yaml]}}\n");
    sandbox.write("helmfile.yaml", format!("releases:\n{}{}", release("live"), release("test")));
    let report = printed(&sandbox, "", 0);
    assert!(headings(&report).is_empty() && report.contains("1 value that more specific files replace"), "{report}");
}

#[test]
fn a_file_that_is_given_twice_is_not_overridden_by_itself() {
    let sandbox = with_charts();
    sandbox.write("own.yaml", "size: 2\n");
    let run = sandbox.plugin(&words("web -f own.yaml -f own.yaml --fail-on overridden")).assert().success();
    assert!(stdout(&run).contains("1 value, and it is used"), "{run}");
}
