use values_why_base::source::{Origin, Source};
use values_why_base::yaml::{self, Node};

use super::{findings, helm_release, sandbox, text, with_chart};
use crate::support::{HELMS, Sandbox, stdout};

fn objects(manifests: &str) -> Vec<serde_json::Value> {
    yaml::parse_all(&Source::new("", manifests, Origin::Stream)).unwrap().iter().map(Node::to_json).collect()
}

#[test]
fn the_manifests_are_those_of_kustomize_in_each_mode() {
    let lost = [
        "overridden replicas base.yaml:1",
        "overridden replicas kustomization.yaml:10",
        "overridden replicas base.yaml:1",
    ];
    for (helm, (mode, lost)) in HELMS.into_iter().cycle().zip(["override", "merge", "replace"].into_iter().zip(lost)) {
        let sandbox = with_chart(helm);
        let kustomization = format!(
            "helmGlobals: {{chartHome: .}}
helmCharts:
  - name: web
    releaseName: site
    namespace: shop
    valuesFile: base.yaml
    additionalValuesFiles: [last.yaml]
    valuesMerge: {mode}
    valuesInline:
      replicas: 3
      extra: {{inline: 1, last: 1}}
"
        );
        sandbox.write("kustomization.yaml", kustomization).write("last.yaml", "extra: {last: 2}\n");
        sandbox.write("base.yaml", "replicas: 2\nextra: {base: 1}\n");
        let theirs = stdout(&sandbox.tool("kustomize", &["build", "--enable-helm"]).assert().success());
        let release = &sandbox.report(&["--from", "kustomization.yaml"])["releases"][0];
        assert_eq!(objects(text(&release["manifests"])), objects(&theirs), "{mode}");
        assert!(findings(release).iter().any(|line| line == lost), "{mode}: {:?}", findings(release));
    }
}

/// Checks that the first release's manifests are what kustomize builds, and gives its findings.
fn inflated(sandbox: &Sandbox) -> Vec<String> {
    let theirs = stdout(&sandbox.tool("kustomize", &["build", "--enable-helm"]).assert().success());
    let release = &sandbox.report(&["--from", "."])["releases"][0];
    assert_eq!(objects(text(&release["manifests"])), objects(&theirs));
    findings(release)
}

#[test]
fn a_generator_is_a_release_in_a_file_or_inline() {
    let generator = "apiVersion: builtin
kind: HelmChartInflationGenerator
metadata: {name: any}
name: web
chartHome: .
releaseName: site
valuesInline: {replcas: 2, extra: {word: off}}
";
    let sandbox = sandbox();
    sandbox.write("generator.yaml", generator).write("kustomization.yaml", "generators: [generator.yaml]");
    assert_eq!(inflated(&sandbox), ["ignored replcas generator.yaml:7"]);
    sandbox.write("generator.yaml", "");
    sandbox.write("kustomization.yaml", format!("generators:\n- |\n  {}", generator.replace('\n', "\n  ")));
    assert_eq!(inflated(&sandbox), ["ignored replcas kustomization.yaml:9"]);
}

#[test]
fn a_file_that_is_joined_with_inline_values_keeps_its_words_as_text() {
    for more in
        ["", "valuesFile: v.yaml", "valuesInline: {replicas: 2}", "valuesFile: v.yaml, valuesInline: {replicas: 2}"]
    {
        let sandbox = sandbox();
        sandbox.write("v.yaml", "extra: {file: no}\n");
        sandbox.write("web/values.yaml", sandbox.read("web/values.yaml").replace("extra: {}", "extra: {own: off}"));
        let chart = format!("name: web, namespace: shop, {more}");
        inflated(
            sandbox.write("kustomization.yaml", format!("helmGlobals: {{chartHome: .}}\nhelmCharts: [{{{chart}}}]")),
        );
    }
}

/// The manifests for a HelmRelease in the folder `app`: as it is read here, and once kustomize has built it.
fn read_and_built(sandbox: &Sandbox) -> [String; 2] {
    let built = stdout(&sandbox.tool("kustomize", &["build", "app"]).assert().success());
    sandbox.write("built.yaml", built);
    ["app", "built.yaml"].map(|from| {
        text(&sandbox.report(&["--from", from, "--chart=web", "--no-confirm"])["releases"][0]["manifests"]).to_owned()
    })
}

#[test]
fn a_helm_release_and_its_patches_are_typed_as_kustomize_types_them() {
    let kustomization = "resources: [release.yaml]
patches:
  - target: {kind: HelmRelease}
    patch: '{kind: HelmRelease, metadata: {name: any}, spec: {values: {extra: {merged: no}}}}'
  - target: {kind: HelmRelease}
    patch: |
      - {op: add, path: /spec/values/extra/added, value: no}
";
    let sandbox = sandbox();
    sandbox.write("app/kustomization.yaml", kustomization);
    sandbox.write("app/release.yaml", helm_release("site", "1.0.0", "  values: {extra: {on: off}}\n"));
    let [ours, theirs] = read_and_built(&sandbox);
    assert_eq!(ours, theirs);
    assert!(ours.contains(r#"{"added":false,"merged":"no","on":"off"}"#), "{ours}");
}

#[test]
fn a_reference_finds_a_generated_name_only_where_kustomize_makes_it() {
    let configuration = "nameReference:
  - {kind: ConfigMap, version: v1, fieldSpecs: [{kind: HelmRelease, path: spec/valuesFrom/name}]}";
    let (plain, merged) =
        ("generatorOptions: {disableNameSuffixHash: true}\n", "configMapGenerator: [{name: more, behavior: merge}]");
    let configured = "configurations: [names.yaml]\n";
    let rows = [
        ("", "", false),
        (plain, "", true),
        (plain, merged, true),
        (plain, "namePrefix: live-", false),
        (configured, "namePrefix: live-", true),
        ("", configured, true),
    ];
    for (base, overlay, is_found) in rows {
        let sandbox = sandbox();
        let rest = "  valuesFrom: [{kind: ConfigMap, name: more, optional: true}]\n";
        sandbox
            .write("base/release.yaml", helm_release("site", "1.0.0", rest))
            .write("base/values.yaml", "replicas: 7");
        let generator = "configMapGenerator: [{name: more, files: [values.yaml]}]";
        sandbox.write(
            "base/kustomization.yaml",
            format!("namespace: shop\nresources: [release.yaml]\n{generator}\n{base}"),
        );
        sandbox.write("app/kustomization.yaml", format!("resources: [../base]\n{overlay}"));
        sandbox.write("base/names.yaml", configuration).write("app/names.yaml", configuration);
        let [ours, theirs] = read_and_built(&sandbox);
        assert_eq!((ours.contains("replicas: 7"), &ours), (is_found, &theirs), "{base} {overlay}");
    }
}

#[test]
fn a_base_alone_keeps_the_values_that_an_overlay_lets_it_find() {
    let sandbox = Sandbox::new();
    let release = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web}\nspec:\n  \
        chart: {spec: {chart: ./web, sourceRef: {kind: GitRepository, name: here}}}\n  \
        valuesFrom: [{kind: ConfigMap, name: own}]\n";
    sandbox
        .chart("web", "", "kind: ConfigMap\ndata: {size: '{{ .Values.size }}'}\n")
        .write("apps/base/release.yaml", release)
        .write("apps/base/values.yaml", "size: 2\nsise: 3\n")
        .write(
            "apps/base/kustomization.yaml",
            "resources: [release.yaml]\nconfigMapGenerator: [{name: own, files: [values.yaml]}]\n",
        )
        .write("apps/middle/kustomization.yaml", "resources: [../base]\n");
    sandbox.command("git", &["init", "--quiet"]).assert().success();
    let verdicts = || {
        let report = sandbox.report(&["--from", "apps/base", "--offline", "--no-render"]);
        ["size", "sise"].map(|key| crate::support::reports::entry(&report, key)["verdict"].clone())
    };
    assert_eq!(verdicts(), ["overridden", "overridden"]);
    sandbox.write("clusters/live/kustomization.yaml", "resources: [../../apps/middle]\nconfigurations: [names.yaml]\n");
    assert_eq!(verdicts(), ["used", "ignored"]);
}
