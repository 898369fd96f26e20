//! `--base` with `--from`: which releases are checked at all.

use super::{changes, commit, git, marked, printed, replace, report, repository, states};
use crate::support::{ChartRepository, Sandbox, words};

const ALL: &str = "--from apps --base HEAD";

fn release(name: &str, values: &str) -> String {
    format!(
        "---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: {name}}}\nspec:\n  \
         chart: {{spec: {{chart: ./shop, sourceRef: {{kind: GitRepository, name: here}}}}}}\n  values: {{{values}}}\n"
    )
}

/// Three releases with an old mistake each, two of them in one file.
fn apps() -> Sandbox {
    let sandbox = repository();
    sandbox.write("apps/both.yaml", release("a", "replicas: 1, old: 1") + &release("b", "replicas: 2, old: 1"));
    sandbox.write("apps/c.yaml", release("c", "old: 1"));
    commit(&sandbox);
    sandbox
}

#[test]
fn an_unchanged_release_is_never_rendered() {
    let sandbox = apps();
    replace(&sandbox, "apps/both.yaml", "replicas: 2", "replicas: 3");
    sandbox.script(
        "spy",
        r#"for last; do [ "$before" = -- ] && echo "$last" >>rendered; before=$last; done; exec helm "$@""#,
    );
    sandbox.plugin(&words(ALL)).arg("--strict").env("HELM_BIN", sandbox.path("spy")).assert().success();
    let rendered = sandbox.read("rendered");
    assert!(
        rendered.lines().any(|name| name == "b") && !rendered.lines().any(|name| ["a", "c"].contains(&name)),
        "{rendered}"
    );
    assert_eq!(states(&report(&sandbox, ALL)), ["a unchanged", "b changed", "c unchanged"]);
    let text = printed(&sandbox, ALL, 0);
    assert!(text.contains("1 release changed, 2 unchanged") && !text.contains("not checked"), "{text}");
}

#[test]
fn a_release_comes_goes_or_moves() {
    let sandbox = apps();
    sandbox.write("apps/both.yaml", release("b", "replicas: 2, old: 1"));
    sandbox.write("apps/deep/d.yaml", release("d", "fresh: 1"));
    git(&sandbox, "mv apps/c.yaml apps/moved.yaml");
    assert_eq!(states(&report(&sandbox, ALL)), ["b unchanged", "d added", "c unchanged", "a removed"]);
    assert_eq!(marked(&report(&sandbox, &format!("{ALL} --only d")), "new"), ["fresh"]);
    assert!(printed(&sandbox, &format!("{ALL} --strict"), 1).contains("an upgrade deletes"));
}

#[test]
fn the_first_release_is_added_and_the_last_is_removed() {
    let sandbox = repository();
    sandbox.write("apps/a.yaml", release("a", "replicas: 1")).write("apps/notes.yaml", "a: 1\n");
    assert_eq!(states(&report(&sandbox, ALL)), ["a added"]);
    commit(&sandbox);
    git(&sandbox, "rm --quiet apps/a.yaml");
    let report = report(&sandbox, ALL);
    assert_eq!(states(&report), ["a removed"]);
    assert!(changes(&report).contains(&"removed Deployment by deleted".to_owned()));
}

#[test]
fn a_template_changes_every_release_and_a_readme_none() {
    let sandbox = apps();
    sandbox.write("shop/README.md", "A shop.\n");
    assert_eq!(states(&report(&sandbox, ALL)), ["a unchanged", "b unchanged", "c unchanged"]);
    replace(&sandbox, "shop/templates/deployment.yaml", "  selector:", "  paused: true\n  selector:");
    assert_eq!(states(&report(&sandbox, ALL)), ["a changed", "b changed", "c changed"]);
    let comment = printed(&sandbox, &format!("{ALL} --strict --output markdown"), 0);
    assert_eq!(comment.matches("spec.paused").count(), 1, "{comment}");
    assert!(comment.contains("In `a`, `b`, `c`:") && comment.contains("Deployment/<release>"), "{comment}");
}

#[test]
fn a_release_that_was_broken_before_fails_only_once_it_is_touched() {
    let sandbox = apps();
    sandbox.write("apps/broken.yaml", "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nspec: [\n");
    commit(&sandbox);
    replace(&sandbox, "apps/both.yaml", "replicas: 2", "replicas: 3");
    assert!(printed(&sandbox, &format!("{ALL} --strict"), 0).contains("could not be read"));
    replace(&sandbox, "apps/broken.yaml", "spec: [", "spec: [a");
    printed(&sandbox, ALL, 2);
}

#[test]
fn a_bumped_version_downloads_both_charts() {
    let sandbox = repository();
    sandbox.command("cp", &["-r", "shop", "next"]).assert().success();
    replace(&sandbox, "next/Chart.yaml", "1.0.0", "2.0.0");
    replace(&sandbox, "next/templates/deployment.yaml", ".Values.replicas", ".Values.pods");
    replace(&sandbox, "next/values.yaml", "replicas", "pods");
    let charts = ChartRepository::new(&sandbox, &["shop", "next"]);
    let application = format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: shop}}\nspec:\n  source:\n    repoURL: {}\n    \
         chart: shop\n    targetRevision: 1.0.0\n    helm: {{valuesObject: {{replicas: 2}}}}\n",
        charts.url()
    );
    sandbox.write("apps/shop.yaml", application);
    commit(&sandbox);
    replace(&sandbox, "apps/shop.yaml", "1.0.0", "2.0.0");
    let comment = printed(&sandbox, &format!("{ALL} --strict --output markdown"), 1);
    assert!(
        comment.contains("stops working") && comment.contains("pods: 2") && comment.contains("1.0.0 → 2.0.0"),
        "{comment}"
    );
}
