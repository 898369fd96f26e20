//! `changes`, and the edits behind each.

use super::{SHOP, append, changes, commit, marked, printed, replace, report, repository, repository_with};
use crate::support::HELMS;
use serde_json::json;

#[test]
fn each_change_names_its_own_edit_and_random_output_is_none() {
    for sandbox in HELMS.map(repository_with) {
        sandbox.write("production.yaml", sandbox.read("proposed.yaml"));
        for flags in ["", "--no-render"] {
            assert_eq!(
                changes(&report(&sandbox, &format!("{SHOP} {flags}"))),
                [
                    "added Deployment spec.template.spec.containers[0].env[0] by env.CACHE",
                    r#"changed ConfigMap data."shop.yaml" by config.logLevel"#,
                    "changed Deployment spec.template.metadata.annotations.checksum/config by config.logLevel folded",
                    "changed Deployment spec.template.spec.containers[0].image by image.tag",
                    "removed PersistentVolumeClaim by persistence.enabled deleted",
                ]
            );
        }
    }
}

#[test]
fn a_switch_is_the_cause_and_not_what_it_keeps_out() {
    let sandbox = repository();
    replace(&sandbox, "production.yaml", "replicas: 2", "replicas: 3\nautoscaling: {enabled: true}");
    let report = report(&sandbox, SHOP);
    assert_eq!(changes(&report), ["removed Deployment spec.replicas by autoscaling.enabled"]);
    assert_eq!(report["releases"][0]["changes"][0]["from"], json!(2));
    assert_eq!(marked(&report, "changesNothing"), ["replicas"]);
}

#[test]
fn two_edits_that_are_each_enough_are_both_causes() {
    let sandbox = repository();
    replace(
        &sandbox,
        "shop/templates/ingress.yaml",
        ".Values.ingress.enabled",
        "or .Values.public .Values.ingress.enabled",
    );
    commit(&sandbox);
    append(&sandbox, "production.yaml", "public: true\ningress: {enabled: true}\n");
    assert_eq!(changes(&report(&sandbox, SHOP)), ["added Ingress by ingress.enabled public"]);
}

#[test]
fn a_removed_value_is_a_cause_and_a_selector_is_a_hazard() {
    let sandbox = repository();
    replace(&sandbox, "production.yaml", "replicas: 2", "tier: front");
    assert_eq!(
        changes(&report(&sandbox, SHOP)),
        [
            "changed Deployment spec.replicas by replicas",
            "changed Deployment spec.selector.matchLabels.tier by tier immutable",
            "changed Deployment spec.template.metadata.labels.tier by tier",
        ]
    );
    assert!(printed(&sandbox, SHOP, 0).contains("spec.selector of Deployment/shop cannot be changed in place"));
}

#[test]
fn the_charts_own_change_is_kept_apart_from_an_edit_and_its_labels_are_folded() {
    let sandbox = repository();
    replace(&sandbox, "shop/Chart.yaml", "1.0.0", "1.1.0");
    replace(&sandbox, "shop/templates/deployment.yaml", "  selector:", "  minReadySeconds: 5\n  selector:");
    replace(&sandbox, "production.yaml", "replicas: 2", "replicas: 3");
    let (folded, plain): (Vec<_>, Vec<_>) =
        changes(&report(&sandbox, SHOP)).into_iter().partition(|it| it.ends_with("folded"));
    assert_eq!(
        plain,
        ["added Deployment spec.minReadySeconds by chart", "changed Deployment spec.replicas by replicas"]
    );
    assert!(folded.len() == 5 && folded.iter().all(|line| line.ends_with("by chart folded")), "{folded:?}");
    let text = printed(&sandbox, SHOP, 0);
    assert!(text.contains("4 version labels and 1 checksum") && !text.contains("helm.sh/chart"), "{text}");
}

#[test]
fn helm_finds_the_causes_that_the_evaluator_cannot_follow() {
    let sandbox = repository();
    let unfollowed = "  key: {{ derivePassword 1 \"long\" .Values.seed \"a\" \"b\" | quote }}\n";
    append(&sandbox, "shop/templates/config.yaml", unfollowed);
    append(&sandbox, "production.yaml", "seed: one\n");
    commit(&sandbox);
    replace(&sandbox, "production.yaml", "seed: one", "seed: two");
    replace(&sandbox, "production.yaml", "replicas: 2", "replicas: 3");
    let found = changes(&report(&sandbox, SHOP));
    assert!(found.contains(&"changed ConfigMap data.key by seed".to_owned()), "{found:?}");
}

#[test]
fn no_format_shows_a_secret_of_either_side() {
    let sandbox = repository();
    replace(&sandbox, "production.yaml", "  REGION: eu", "  API_TOKEN: hunter-old-1\n  GONE_TOKEN: hunter-gone");
    replace(&sandbox, "production.yaml", "  logLevel: info", "  dbPassword: hunter-old-2");
    append(&sandbox, "production.yaml", "password: hunter-old-3\n");
    commit(&sandbox);
    let edited = sandbox.read("production.yaml").replace("-old-", "-new-").replace("GONE_TOKEN", "COME_TOKEN");
    sandbox.write("production.yaml", edited);
    assert!(changes(&report(&sandbox, SHOP)).contains(&"changed Secret data.password by password".to_owned()));
    for format in ["text", "json", "markdown", "github", "sarif", "html"] {
        let manifests = if format == "html" { "" } else { "--no-manifests" };
        let output = printed(&sandbox, &format!("{SHOP} {manifests} --output {format}"), 0);
        assert!(!output.contains("hunter") && !output.contains("aHVudGVy"), "{format}: {output}");
    }
}

#[test]
fn an_upgrade_and_a_fix_have_changes_too() {
    let sandbox = repository();
    sandbox.command("cp", &["-r", "shop", "next"]).assert().success();
    replace(&sandbox, "next/values.yaml", "example/shop", "example/store");
    let upgrade = report(&sandbox, "shop shop -f production.yaml --upgrade-to ./next");
    assert_eq!(changes(&upgrade), ["changed Deployment spec.template.spec.containers[0].image by chart"]);

    sandbox.write("typo.yaml", "replicsa: 3\n");
    let fixed = report(&sandbox, "shop shop -f typo.yaml --fix");
    assert_eq!(changes(&fixed), ["changed Deployment spec.replicas by replicas"]);
}

#[test]
fn of_very_many_edits_each_change_still_names_only_its_own() {
    let sandbox = repository();
    let strays: String = (0..400).map(|number| format!("stray{number}: 1\n")).collect();
    sandbox.write("production.yaml", sandbox.read("proposed.yaml"));
    let few = changes(&report(&sandbox, SHOP));
    append(&sandbox, "production.yaml", &strays);
    let report = report(&sandbox, SHOP);
    assert_eq!(changes(&report), few);
    assert_eq!(marked(&report, "changesNothing").iter().filter(|path| path.starts_with("stray")).count(), 400);
}
