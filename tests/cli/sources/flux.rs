use super::{findings, helm_release, mentions, names, sandbox, text, with_chart};
use crate::support::{HELMS, stdout};

const FROM: [&str; 4] = ["--from", "app.yaml", "--chart", "web"];

#[test]
fn a_release_from_standard_input_renders_as_with_helm() {
    for helm in HELMS {
        let sandbox = with_chart(helm);
        let release = helm_release("site", "1.0.0", "  values:\n    replicas: 2\n    image.tag: v2\n");
        let ours = stdout(&sandbox.plugin(&["--from=-", "--chart=web"]).write_stdin(release).assert().success());
        let theirs = stdout(&sandbox.helm(&["template", "site", "web", "-n", "shop", "--set=replicas=2"]).assert());
        assert!(ours.ends_with(&theirs) && ours.contains("-:9:5"), "{ours}");
    }
}

#[test]
fn a_missing_config_map_may_turn_any_switch_on() {
    let rest = "  valuesFrom: [{kind: ConfigMap, name: absent}]\n  values:\n    ingress: {host: a}\n    replcas: 2\n";
    let release = &sandbox().write("app.yaml", helm_release("site", "1.0.0", rest)).report(&FROM)["releases"][0];
    assert_eq!(findings(release), ["unknown ingress.host app.yaml:9", "ignored replcas app.yaml:10"]);
    assert_eq!(mentions(release, "absent"), 1);
}

#[test]
fn encrypted_values_are_mentioned_once_and_never_rendered() {
    let rest = "  values:
    password: ENC[AES256_GCM,data:eA==]
    ingress:
      enabled: ENC[AES256_GCM,data:eA==]
      host: a
sops: {mac: x}
";
    let release = &sandbox().write("app.yaml", helm_release("site", "1.0.0", rest)).report(&FROM)["releases"][0];
    assert_eq!(findings(release), ["unknown ingress.host app.yaml:11"]);
    assert_eq!(mentions(release, "SOPS"), 1);
    assert!(!text(&release["manifests"]).contains("ENC["));
}

#[test]
fn fix_edits_inline_values_and_a_config_map() {
    let files = |inline: &str, embedded: &str| {
        let rest = format!(
            "  valuesFrom: [{{kind: ConfigMap, name: more}}]\n  values:\n{inline}---
apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: more, namespace: shop}}\ndata:\n  values.yaml: |\n{embedded}"
        );
        helm_release("site", "1.0.0", &rest)
    };
    let sandbox = sandbox();
    sandbox.write("app.yaml", files("    image.tag: v2 # pinned\n", "    replcas: 2\n"));
    sandbox.plugin(&FROM).args(["--fix", "--strict"]).assert().success();
    assert_eq!(sandbox.read("app.yaml"), files("    image:\n      tag: v2 # pinned\n", "    replicas: 2\n"));
}

#[test]
fn with_no_variables_an_unset_one_counts_only_where_substitution_is_forced() {
    for (post_build, expected) in
        [("{}", &[][..]), ("{substituteStrategy: Always}", &["mismatched image.tag app/web.yaml:7"])]
    {
        let applier = format!(
            "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: app}}
spec: {{path: ./app, postBuild: {post_build}}}"
        );
        let sandbox = sandbox();
        sandbox.write("applier.yaml", applier);
        sandbox.write("app/web.yaml", helm_release("site", "1.0.0", "  values: {image: {tag: 'v${TAG}'}}"));
        assert_eq!(findings(&sandbox.report(&["--from=.", "--chart=web", "--no-render"])["releases"][0]), expected);
    }
}

#[test]
fn the_paths_of_one_source_start_at_one_root() {
    let applier = |path: &str| {
        format!(
            "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {path}}}
spec: {{path: {path}, sourceRef: {{kind: GitRepository, name: own}}}}\n---\n"
        )
    };
    let sandbox = sandbox();
    sandbox.write("site/cluster/all.yaml", applier("apps") + &applier("tools"));
    for (folder, name) in [("site/apps", "app"), ("site/tools", "tool"), ("site/cluster/apps", "namesake")] {
        sandbox.write(format!("{folder}/release.yaml"), helm_release(name, "1.0.0", ""));
    }
    let report = sandbox.report(&["--from=site/cluster/all.yaml", "--chart=web", "--no-render"]);
    assert_eq!(names(&report), ["app", "tool"]);
}
