//! Charts from a repository, a registry and git.

use super::{helm_release, items, sandbox, text, with_chart};
use crate::support::{ChartRepository, HELMS, OciRegistry, Sandbox, sandbox::copy_tree, stdout};

/// Adds version 2.0.0 of the chart as `next`.
fn add_next(sandbox: &Sandbox) {
    copy_tree(&sandbox.path("web"), &sandbox.path("next"));
    sandbox.write("next/Chart.yaml", sandbox.read("web/Chart.yaml").replace("1.0.0", "2.0.0"));
}

fn declare(sandbox: &Sandbox, source: &str) {
    let head =
        "apiVersion: source.toolkit.fluxcd.io/v1\nkind: HelmRepository\nmetadata: {name: charts, namespace: shop}";
    sandbox.write("apps/source.yaml", format!("{head}\nspec: {source}\n"));
    for (name, version) in [("a", "1.0.0"), ("b", "1.0.0"), ("c", "2.0.0")] {
        sandbox.write(format!("apps/{name}.yaml"), helm_release(name, version, ""));
    }
}

fn versions(sandbox: &Sandbox, flags: &[&str]) -> Vec<String> {
    let report = sandbox.report(&[&["--from", "apps"], flags].concat());
    let version = |it: &serde_json::Value| format!("{}{}", text(&it["chartVersion"]), text(&it["error"]["message"]));
    items(&report["releases"]).iter().map(version).collect()
}

#[test]
fn each_version_is_downloaded_once_and_kept() {
    for helm in HELMS {
        let sandbox = with_chart(helm);
        add_next(&sandbox);
        let repository = ChartRepository::new(&sandbox, &["web", "next"]);
        declare(&sandbox, &format!("{{url: '{}'}}", repository.url()));
        let refusal = stdout(&sandbox.plugin(&["--from", "apps", "--offline"]).assert().code(2));
        assert!(refusal.contains("--chart web=DIR"), "{refusal}");
        assert_eq!(versions(&sandbox, &["--chart", "web=next"]), ["2.0.0"; 3]);
        assert_eq!(repository.server.requests(), [""; 0]);

        assert_eq!(versions(&sandbox, &[]), ["1.0.0", "1.0.0", "2.0.0"]);
        let requests = repository.server.requests();
        assert_eq!(requests.iter().filter(|request| request.ends_with(".tgz")).count(), 2, "{requests:?}");
        for flags in [&[][..], &["--offline"]] {
            assert_eq!(versions(&sandbox, flags), ["1.0.0", "1.0.0", "2.0.0"]);
        }
        assert_eq!(repository.server.requests(), requests);
    }
}

#[test]
fn a_registry_serves_flux_and_helmfile() {
    for helm in HELMS {
        let sandbox = with_chart(helm);
        add_next(&sandbox);
        let registry = OciRegistry::new(&sandbox, &["web", "next"]);
        declare(&sandbox, &format!("{{type: oci, insecure: true, url: '{}'}}", registry.url()));
        let helmfile = format!(
            "repositories: [{{name: own, oci: true, plainHttp: true, url: '{}/charts'}}]
releases: [{{name: d, chart: own/web, version: 2.0.0}}]",
            registry.server.host()
        );
        sandbox.write("apps/helmfile.yaml", helmfile);
        assert_eq!(versions(&sandbox, &[]), ["1.0.0", "1.0.0", "2.0.0", "2.0.0"]);
        let requests = registry.server.requests();
        let blobs: Vec<_> = requests.iter().filter(|it| it.starts_with("GET") && it.contains("/blobs/")).collect();
        assert_eq!(blobs.len(), blobs.iter().collect::<std::collections::BTreeSet<_>>().len(), "{requests:?}");
        assert_eq!(versions(&sandbox, &["--offline"]).len(), 4);
        assert_eq!(registry.server.requests(), requests);
    }
}

#[test]
fn a_chart_in_git_is_taken_at_its_revision() {
    let (origin, sandbox) = (sandbox(), Sandbox::new());
    let commit = "git init -q && git add . && git commit -qm one && git tag old \
                  && sed s/1.0.0/2.0.0/ web/Chart.yaml >new && mv new web/Chart.yaml && git commit -qam two \
                  && git rev-parse --short old";
    let hash = stdout(&origin.command("sh", &["-c", commit]).assert().success());
    for (name, revision) in [("a", "old"), ("b", "HEAD"), ("c", hash.trim()), ("d", "absent")] {
        let application = format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}}}
spec:\n  source: {{repoURL: 'file://{}', targetRevision: '{revision}', path: web, helm: {{}}}}\n",
            origin.dir().display()
        );
        sandbox.write(format!("apps/{name}.yaml"), application);
    }
    let versions = versions(&sandbox, &[]);
    assert_eq!(versions[..3], ["1.0.0", "2.0.0", "1.0.0"]);
    assert!(versions[3].starts_with("cannot fetch the chart's git repository"), "{versions:?}");
}
