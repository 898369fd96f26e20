//! `--prune`.

use crate::support::{HELM3, HELMS, Sandbox, stderr, stdout, utf16, words};
use std::fs;

const DEFAULTS: &str =
    "# How many.\nreplicas: 1\nimage:\n  name: web # ours\n  tag: v1\nports: [80]\nlabels:\n  team:\nnote:\n";
const TEMPLATE: &str = "replicas: {{ .Values.replicas }}
image: {{ .Values.image.name }}:{{ .Values.image.tag }}
ports: {{ toJson .Values.ports }}
labels: {{ toJson .Values.labels }}
note: '{{ .Values.note }}'
token: {{ randAlphaNum 12 }}
";

fn app(sandbox: Sandbox) -> Sandbox {
    sandbox.chart("app", DEFAULTS, TEMPLATE);
    sandbox
}

/// What `v.yaml` holds after a run on this text.
fn pruned(sandbox: &Sandbox, text: &str, flags: &str) -> String {
    sandbox.write("v.yaml", text).plugin(&words(&format!("{flags} --prune"))).assert().success();
    sandbox.read("v.yaml")
}

const COPY: &str = "# Production.\n\n# How many.\nreplicas: 1\nimage:\n    name: web # ours\n    tag: 'v2' # pinned\nports:\n- 80\nnote:\n";
const LEFT: &str = "# Production.\n\nimage:\n    tag: 'v2' # pinned\n";

#[test]
fn repeats_go_with_the_charts_comments_and_all_else_stays_as_it_was_saved() {
    let sandbox = app(Sandbox::with(HELM3));
    let savers: [fn(&str) -> Vec<u8>; 4] =
        [|text| text.into(), |text| text.replace('\n', "\r\n").into(), |text| format!("\u{feff}{text}").into(), utf16];
    for save in savers {
        sandbox.write("v.yaml", save(COPY));
        for count in [4, 0] {
            let report = sandbox.report(&words("app -f v.yaml --prune"));
            assert_eq!(report["pruned"].as_array().map_or(0, Vec::len), count, "{report}");
            assert_eq!(fs::read(sandbox.path("v.yaml")).unwrap(), save(LEFT));
        }
    }
}

#[test]
fn the_patch_is_what_pruning_would_write() {
    let sandbox = app(Sandbox::new());
    let run = sandbox.write("v.yaml", COPY).plugin(&words("app -f v.yaml --prune --diff")).assert().success();
    assert_eq!(sandbox.read("v.yaml"), COPY);
    sandbox.command("git", &["apply"]).write_stdin(stdout(&run)).assert().success();
    assert_eq!(sandbox.read("v.yaml"), LEFT);
    let run = sandbox.write("v.yaml", COPY).plugin(&words("app -f v.yaml --prune")).assert().success();
    assert!(stdout(&run).contains("pruned: 4 values"), "{run}");
}

#[test]
fn a_copy_of_the_defaults_goes_but_for_a_null_that_is_printed() {
    for helm in HELMS {
        assert_eq!(pruned(&app(Sandbox::with(helm)), DEFAULTS, "app -f v.yaml"), "labels:\n  team:\n");
    }
}

#[test]
fn a_wrapper_chart_loses_what_repeats_its_subchart() {
    for helm in HELMS {
        let sandbox = Sandbox::with(helm);
        sandbox.chart("wrap/charts/app", DEFAULTS, TEMPLATE);
        sandbox.write("wrap/Chart.yaml", "{apiVersion: v2, name: wrap, version: 1.0.0}");
        sandbox.write("wrap/values.yaml", "app:\n  replicas: 1\n  image:\n    name: web\n    tag: v2\n");
        sandbox.plugin(&words("wrap --prune")).assert().success();
        assert_eq!(sandbox.read("wrap/values.yaml"), "app:\n  image:\n    tag: v2\n");
    }
}

#[test]
fn a_value_is_compared_with_the_weaker_file_first() {
    let sandbox = app(Sandbox::new());
    sandbox.write("base.yaml", "replicas: 3\nimage: {tag: v2}\n");
    assert_eq!(pruned(&sandbox, "replicas: 1\nimage: {tag: v2}\n", "app -f base.yaml -f v.yaml"), "replicas: 1\n");
    assert_eq!(sandbox.read("base.yaml"), "replicas: 3\nimage: {tag: v2}\n");
}

#[test]
fn a_repeat_that_is_pinned_or_needed_stays() {
    let sandbox = app(Sandbox::new());
    let rows = [
        ("replicas: 1 # values-why: ignore\n", ""),
        ("replicas: 1 # the queue takes one reader\n", ""),
        ("note: a\n# renovate: datasource=docker\nreplicas: 1\n", ""),
        ("# Ask before changing these.\nimage:\n  name: web\n", ""),
        ("ports:\n- 80 # the probe\n", ""),
        ("replicas: 1\n  # one reader\n", ""),
        ("replicas: 1\n", "--ignore replicas"),
        ("replicas: &count 1\nnote: *count\n", ""),
        ("ports: [80]\n", "--set ports[1]=81"),
        ("replicas: 2\nreplicas: 1\n", ""),
        ("replicas: 1\nsops: {mac: 'ENC[AES256_GCM,data:AA==]'}\n", ""),
    ];
    for (text, flags) in rows {
        assert_eq!(pruned(&sandbox, text, &format!("app -f v.yaml {flags}")), text);
    }
    sandbox.plugin(&words("app -f app/values.yaml --prune")).assert().success();
    sandbox.helm(&["package", "app"]).assert().success();
    sandbox.plugin(&words("app-1.0.0.tgz -f app/values.yaml --prune")).assert().success();
    assert_eq!(sandbox.read("app/values.yaml"), DEFAULTS);
}

#[test]
fn a_shared_file_loses_only_what_no_release_needs() {
    let sandbox = app(Sandbox::new());
    sandbox.chart("other", &DEFAULTS.replace("v1", "v9"), TEMPLATE);
    let releases =
        "releases:\n- {name: a, chart: ./app, values: [v.yaml]}\n- {name: b, chart: ./other, values: [v.yaml]}";
    let text = "replicas: 1\nimage: {tag: v1}\n";
    sandbox.write("helmfile.yaml", releases);
    assert_eq!(pruned(&sandbox, text, "--from helmfile.yaml --offline"), "image: {tag: v1}\n");
    assert_eq!(pruned(&sandbox, text, "--from helmfile.yaml --offline --only a"), text);
}

#[test]
fn a_patch_that_restores_a_default_stays() {
    let sandbox = app(Sandbox::new());
    let head = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: a}\nspec:\n";
    sandbox.write("site/release.yaml", format!("{head}  chart: {{spec: {{chart: app}}}}\n  values: {{replicas: 3}}\n"));
    sandbox.write("site/patch.yaml", format!("{head}  values:\n    replicas: 1\n"));
    sandbox.write("site/kustomization.yaml", "resources: [release.yaml]\npatches: [{path: patch.yaml}]\n");
    sandbox.plugin(&words("--from site --chart app --offline --prune")).assert().success();
    assert_eq!(sandbox.read("site/patch.yaml"), format!("{head}  values:\n    replicas: 1\n"));
}

#[test]
fn halving_keeps_the_one_repeat_that_helm_would_miss() {
    let sandbox = app(Sandbox::new());
    sandbox.write("app/templates/text.yaml", r#"a: {{ .Files.Get "live.yaml" | contains "ports" }}"#);
    let report = sandbox.write("app/live.yaml", COPY).report(&words("app -f app/live.yaml --prune"));
    assert_eq!(sandbox.read("app/live.yaml"), format!("{LEFT}ports:\n- 80\n"));
    let left: Vec<_> = report["pruned"].as_array().unwrap().iter().filter(|it| it["applied"] == false).collect();
    assert!(left.len() == 1 && left[0]["reason"] == "the release would not stay the same", "{left:?}");
}

#[test]
fn nothing_goes_that_helm_has_not_confirmed() {
    let sandbox = app(Sandbox::new());
    let run = sandbox.write("v.yaml", COPY).plugin(&words("app -f v.yaml --prune --no-render")).assert().code(2);
    assert!(stderr(&run).contains("--prune needs Helm"), "{run}");
    sandbox
        .write("app/templates/bad.yaml", "{{ fail \"no\" }}")
        .plugin(&words("app -f v.yaml --prune"))
        .assert()
        .code(2);
    assert_eq!(sandbox.read("v.yaml"), COPY);
}
