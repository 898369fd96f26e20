use super::{findings, text, with_chart};
use crate::support::{HELMS, stdout};
use helm_values_why::source::{Origin, Source};
use helm_values_why::yaml::{self, Node};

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
