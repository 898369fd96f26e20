//! The text report, as it is read.

use super::{shop, words};
use crate::support::{Sandbox, stdout};

fn report(sandbox: &Sandbox, command: &str) -> String {
    stdout(&sandbox.plugin(&words(command)).arg("--no-manifests").assert().success())
}

#[test]
fn each_verdict_worst_first() {
    let sandbox = shop();
    sandbox.write(
        "shop/templates/api.yaml",
        "{{ if .Capabilities.APIVersions.Has \"x/v1\" }}a: {{ .Values.api }}{{ end }}",
    );
    sandbox.write("live.yaml", "image:\n  tag: 1.10\napi: true\nzebra: 1\n");
    insta::assert_snapshot!(report(
        &sandbox,
        "shop -f mistakes.yaml -f live.yaml --set replicas=3,Ingress.enabled=true"
    ));
}

#[test]
fn a_subtree_with_one_cause_is_one_finding() {
    let sandbox = shop();
    sandbox.write("wrapped.yaml", "shop:\n  replicas: 2\n  image:\n    tag: v2\n");
    insta::assert_snapshot!(report(&sandbox, "shop -f wrapped.yaml"));
}

#[test]
fn a_copy_of_the_defaults_folds_away() {
    let sandbox = Sandbox::new();
    let each = |text: &str| (0..250).map(|number| text.replace('N', &number.to_string())).collect::<String>();
    let defaults = each("partN:\n  enabled: false\n  size: 1\n  relic: 1\n");
    sandbox.chart("big", &defaults, &each("aN: {{ if .Values.partN.enabled }}{{ .Values.partN.size }}{{ end }}\n"));
    sandbox.write("copy.yaml", defaults.replacen("size: 1", "size: 2", 1));
    insta::assert_snapshot!(report(&sandbox, "big -f copy.yaml"));
}
