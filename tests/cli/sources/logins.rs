//! A login reaches the server that it is for, and no other server, report or command line.

use super::{application, items, sandbox, with_chart};
use crate::support::{ChartRepository, HELM4, HELMS, OciRegistry, Sandbox, stderr, stdout};
use std::fs;

const LOGIN: &str = "me:made-up";
const FLAGS: [&str; 4] = ["--username", "me", "--password", "made-up"];
const NONE: [&str; 0] = [];

fn private_repository(sandbox: &Sandbox) -> ChartRepository {
    let repository = ChartRepository::new(sandbox, &["web"]);
    repository.server.require_login(LOGIN);
    repository
}

fn declare(sandbox: &Sandbox, name: &str, url: &str) {
    sandbox.write(format!("apps/{name}.yaml"), application(name, &format!("{{repoURL: '{url}', chart: web}}")));
}

/// Whether each release was checked.
fn checked(sandbox: &Sandbox, flags: &[&str]) -> Vec<bool> {
    let report = sandbox.report(&[&["--from=apps"], flags].concat());
    assert!(!report.to_string().contains("made-up"), "{report}");
    items(&report["releases"]).iter().map(|release| release["error"].is_null()).collect()
}

#[test]
fn an_archive_on_another_host_gets_the_login_only_with_pass_credentials() {
    for helm in HELMS {
        let sandbox = with_chart(helm);
        let (private, other) = (private_repository(&sandbox), ChartRepository::new(&sandbox, &["web"]));
        fs::copy(other.path("index.yaml"), private.path("index.yaml")).unwrap();
        fs::remove_dir_all(sandbox.path("web")).unwrap();
        let run = || sandbox.plugin(&[&["web", "--repo", &private.url()], &FLAGS[..]].concat());
        run().assert().success();
        assert_eq!((other.server.requests().len(), other.server.logins_seen()), (1, Vec::new()));
        fs::remove_dir_all(sandbox.home().join(".cache")).unwrap();
        run().arg("--pass-credentials").assert().success();
        assert_eq!(other.server.logins_seen(), [LOGIN]);
    }
}

#[test]
fn a_typed_login_goes_to_the_named_repository_or_to_the_only_one_if_that_asks() {
    for helm in HELMS {
        let sandbox = with_chart(helm);
        let (private, public) = (private_repository(&sandbox), ChartRepository::new(&sandbox, &["web"]));
        declare(&sandbox, "a", &public.url());
        assert_eq!(checked(&sandbox, &FLAGS), [true]);
        declare(&sandbox, "a", &private.url());
        assert_eq!(checked(&sandbox, &FLAGS), [true]);

        let stranger = private_repository(&sandbox);
        declare(&sandbox, "b", &public.url());
        declare(&sandbox, "c", &stranger.url());
        assert_eq!(checked(&sandbox, &FLAGS), [false, true, false]);
        assert_eq!(checked(&sandbox, &[&FLAGS[..], &["--repo", &private.url()]].concat()), [true, true, false]);
        assert_eq!([public.server.logins_seen(), stranger.server.logins_seen()].concat(), NONE);
    }
}

#[test]
fn the_next_chart_of_an_upgrade_gets_the_login_only_on_the_same_server() {
    let sandbox = sandbox();
    let (private, other) = (private_repository(&sandbox), ChartRepository::new(&sandbox, &["web"]));
    let archive = |repository: &ChartRepository| format!("{}/web-1.0.0.tgz", repository.url());
    for next in [&private, &other] {
        sandbox.plugin(&[&archive(&private), "--upgrade-to", &archive(next)]).args(FLAGS).assert().success();
    }
    assert_eq!(other.server.logins_seen(), NONE);
}

#[test]
fn a_stored_login_serves_its_own_repository() {
    for helm in HELMS {
        let sandbox = with_chart(helm);
        let (private, stranger) = (private_repository(&sandbox), private_repository(&sandbox));
        sandbox.helm(&["repo", "add", "own", &format!("{}/", private.url())]).args(FLAGS).assert().success();
        declare(&sandbox, "a", &private.url());
        declare(&sandbox, "b", &stranger.url());
        assert_eq!(checked(&sandbox, &[]), [true, false]);
        assert_eq!(stranger.server.logins_seen(), NONE);
    }
}

#[test]
fn the_logins_in_files_work_and_stay_off_every_command_line() {
    for helm in HELMS {
        let sandbox = with_chart(helm);
        let [of_helmfile, of_terraform, in_address] = [(); 3].map(|()| private_repository(&sandbox));
        let (registry, public) = (OciRegistry::new(&sandbox, &["web"]), ChartRepository::new(&sandbox, &["web"]));
        registry.server.require_login(LOGIN);
        let dependencies = |url: String| format!("dependencies: [{{name: web, version: 1.x, repository: '{url}'}}]");
        for (name, url) in [("inside", of_helmfile.url()), ("outside", public.url())] {
            let metadata = format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\n{}", dependencies(url));
            sandbox.write(format!("{name}/Chart.yaml"), metadata);
        }
        let with_login = format!("http://{LOGIN}@{}", in_address.server.host());
        let helmfile = format!(
            "repositories:
- {{name: own, url: '{}', username: me, password: made-up}}
- {{name: own-images, url: '{}/charts', oci: true}}
releases:
- {{name: a, chart: own/web}}
- {{name: b, chart: own-images/web, version: 1.0.0, plainHttp: true}}
- {{name: c, chart: ../inside}}
- {{name: d, chart: ../outside}}
- {{name: e, chart: '{with_login}/web-1.0.0.tgz'}}",
            of_helmfile.url(),
            registry.server.host()
        );
        let terraform = format!(
            "resource \"helm_release\" \"f\" {{\n  repository = \"{}\"\n  chart = \"web\"
  repository_username = \"me\"\n  repository_password = \"made-up\"\n}}\n",
            of_terraform.url()
        );
        sandbox.write("apps/helmfile.yaml", helmfile).write("apps/main.tf", terraform);
        sandbox.script("logged", r#"echo "$@" >>commands; exec helm "$@""#);
        let mut run = sandbox.plugin(&["--from=apps"]);
        run.env("HELM_BIN", sandbox.path("logged"));
        run.envs([("OWN_IMAGES_USERNAME", "me"), ("OWN_IMAGES_PASSWORD", "made-up")]).assert().success();
        let commands = sandbox.read("commands");
        assert!(commands.contains("pull") && !commands.contains("made-up"), "{commands}");
        assert_eq!(public.server.logins_seen(), NONE);
    }
}

#[test]
fn a_refused_login_is_in_no_report() {
    let sandbox = with_chart(HELM4);
    let private = ChartRepository::new(&sandbox, &["web"]);
    private.server.require_login("me:another");
    let host = private.server.host();
    declare(&sandbox, "a", &format!("http://{LOGIN}@{host}"));
    let helmfile = format!(
        "repositories: [{{name: own, url: 'http://{host}', username: me, password: made-up}}]
releases:\n- {{name: b, chart: own/web}}\n- {{name: c, chart: 'http://{host}/web-1.0.0.tgz?token=made-up'}}"
    );
    sandbox.write("apps/helmfile.yaml", helmfile);
    for format in ["text", "json", "markdown", "sarif", "github", "html"] {
        let run = sandbox.plugin(&["--from=apps", "--output", format]).assert().code(2);
        let said = stdout(&run) + &stderr(&run);
        assert!(said.contains("401") && !said.contains("made-up"), "{said}");
    }
}
