//! Values and charts, in each form that `helm template` takes.

use super::{shop_with, words};
use crate::support::reports::{entries, entry, manifests, supplied};
use crate::support::{ChartRepository, HELMS, OciRegistry, Server, stdout};

#[test]
fn values_come_from_files_lists_of_files_stdin_and_urls() {
    for sandbox in HELMS.map(shop_with) {
        for name in ["a.yaml", "b.yaml", "c,d.yaml", "served.yaml"] {
            sandbox.write(name, format!("replicas: {name}\n"));
        }
        let server = Server::new(sandbox.dir());
        let url = format!("{}/served.yaml", server.url());
        let args = ["shop", "-f", "a.yaml,b.yaml", "--values=\"c,d.yaml\"", "-f", &url, "-f-", "-o", "json"];
        let run = sandbox.plugin(&args).write_stdin("stray: 1\nreplicas: piped\n").assert().success();
        let report = serde_json::from_str(&stdout(&run)).unwrap();
        let losers = ["a.yaml", "b.yaml", "c,d.yaml", &url].map(|file| format!("{file}:1:1 replicas overridden"));
        assert_eq!(
            supplied(&report),
            [&losers[..], &["-:1:1 stray ignored".into(), "-:2:1 replicas used".into()]].concat()
        );
        assert!(manifests(&report).contains("piped") && entry(&report, "stray")["confirmed"] == true);
        assert_eq!(server.requests(), ["GET /served.yaml"]);
    }
}

#[test]
fn set_flags_win_by_kind_and_not_by_position() {
    let strongest_first = [
        ["--set-literal", "replicas=a,b"],
        ["--set-file", "replicas=note.txt"],
        ["--set-string", "replicas=007"],
        ["--set", "replicas=4"],
        ["--set-json", "replicas=5"],
        ["-f", "mistakes.yaml"],
    ];
    for sandbox in HELMS.map(shop_with) {
        sandbox.write("note.txt", "from a file");
        for (skipped, shown) in ["a,b", "from a file", "007", "4", "5"].into_iter().enumerate() {
            let report = sandbox.report(&[&["shop"], strongest_first[skipped..].as_flattened()].concat());
            let used =
                entries(&report).iter().filter(|entry| entry["path"][0] == "replicas" && entry["verdict"] == "used");
            assert_eq!(used.map(|entry| &entry["source"]["file"]).collect::<Vec<_>>(), [strongest_first[skipped][0]]);
            assert!(manifests(&report).contains(&format!("replicas: \"{shown}\"")), "{report}");
        }
    }
}

#[test]
fn a_chart_is_an_archive_or_is_downloaded_once() {
    for sandbox in HELMS.map(shop_with) {
        let (repository, registry) = (ChartRepository::new(&sandbox, &["shop"]), OciRegistry::new(&sandbox, &["shop"]));
        sandbox.helm(&["package", "shop"]).assert().success();
        sandbox.helm(&["repo", "add", "mine", &repository.url()]).assert().success();
        let expected = sandbox.report(&words("demo shop -f mistakes.yaml"));
        std::fs::remove_dir_all(sandbox.path("shop")).unwrap();
        let downloads = || {
            let requests = [repository.server.requests(), registry.server.requests()].concat();
            requests.iter().filter(|it| it.ends_with(".tgz") || it.starts_with("GET /v2/charts/shop/blobs")).count()
        };
        // A registry serves a chart as two blobs.
        for (chart, files) in [
            ("shop-1.0.0.tgz".to_owned(), 0),
            ("mine/shop".to_owned(), 1),
            (format!("shop --repo {} --version 1.0.0", repository.url()), 1),
            (format!("{}/shop-1.0.0.tgz", repository.url()), 1),
            (format!("{}/shop --plain-http --version 1.0.0", registry.url()), 2),
        ] {
            let before = downloads();
            let report = sandbox.report(&words(&format!("demo {chart} -f mistakes.yaml")));
            assert_eq!((supplied(&report), manifests(&report)), (supplied(&expected), manifests(&expected)), "{chart}");
            assert_eq!(report["releases"][0]["summary"]["confirmed"], 2, "{chart}");
            assert!(downloads() - before <= files, "{chart}");
        }
    }
}

#[test]
fn the_namespace_reaches_helm_and_the_trace() {
    for sandbox in HELMS.map(shop_with) {
        sandbox.write(
            "shop/templates/live.yaml",
            "a: {{ if eq .Release.Namespace \"live\" }}{{ .Values.pager }}{{ end }}",
        );
        for (flag, variable) in [("-n live", "other"), ("-nlive", ""), ("--namespace=live", ""), ("", "live")] {
            let mut command = sandbox.plugin(&words(&format!("shop --set pager=on --no-confirm {flag}")));
            let text = stdout(&command.env("HELM_NAMESPACE", variable).assert().success());
            assert!(text.contains("namespace: live") && text.contains("1 value, and it is used."), "{text}");
        }
    }
}
