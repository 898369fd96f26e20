//! The harness itself: each Helm is the one asked for, is kept apart, and accepts the mock servers.

use crate::support::{ChartRepository, HELM3, HELM4, HELMS, OciRegistry, Sandbox, stdout};

#[test]
fn the_chosen_helm_is_first_on_the_path_and_has_its_own_folders() {
    for (helm, expected) in [(HELM3, "v3."), (HELM4, "v4.")] {
        let sandbox = Sandbox::with(helm);
        let version = stdout(&sandbox.command("helm", &["version", "--short"]).assert().success());
        assert!(version.starts_with(expected), "{version}");
        let plugins = stdout(&sandbox.helm(&["env", "HELM_PLUGINS"]).assert().success());
        assert!(plugins.starts_with(sandbox.home().to_str().unwrap()), "{plugins}");
    }
}

#[test]
fn helm_renders_from_the_chart_repository() {
    for helm in HELMS {
        let sandbox = Sandbox::with(helm);
        let repository = ChartRepository::new(sandbox.copy("greeter"), &["greeter"]);
        std::fs::remove_dir_all(sandbox.path("greeter")).unwrap();
        let run = sandbox.helm(&["template", "greeter", "--repo", &repository.url()]).assert();
        assert!(stdout(&run.success()).contains("greeting: hello"));
        assert_eq!(repository.server.requests(), ["GET /index.yaml", "GET /greeter-1.0.0.tgz"]);
    }
}

#[test]
fn helm_renders_the_newest_version_in_the_registry() {
    for helm in HELMS {
        let sandbox = Sandbox::with(helm);
        sandbox.copy("greeter");
        let metadata = sandbox.read("greeter/Chart.yaml").replace("1.0.0", "2.0.0");
        sandbox.write("next/Chart.yaml", metadata).write("next/templates/a.yaml", "kind: Next");
        let registry = OciRegistry::new(&sandbox, &["greeter", "next"]);
        let chart = format!("{}/greeter", registry.url());
        let mut template = sandbox.helm(&["template", &chart, "--plain-http"]);
        assert!(stdout(&template.assert().success()).contains("kind: Next"));
        template.args(["--version", "1.0.0"]);
        assert!(stdout(&template.assert().success()).contains("greeting: hello"));
    }
}
