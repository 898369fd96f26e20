use super::{findings, mentions, text, with_chart};
use crate::support::{HELMS, Sandbox, stderr, stdout};
use assert_cmd::assert::Assert;
use serde_json::{Value, json};

/// Runs `--release NAME` where Helm's memory holds the release `site` of this version of the chart.
fn run(sandbox: &Sandbox, name: &str, version: &str) -> Assert {
    let record = json!([{
        "name": "site", "namespace": "shop", "version": 1, "info": {"status": "deployed"},
        "chart": {"metadata": {"apiVersion": "v2", "name": "web", "version": version}},
        "config": {"replcas": 2, "image": {"tag": "v2"}},
    }]);
    sandbox.write("releases.json", record.to_string());
    let mut command = sandbox.plugin(&["--release", name, "--chart", "web", "-n", "shop", "-o", "json"]);
    command.env("HELM_DRIVER", "memory").env("HELM_MEMORY_DRIVER_DATA", sandbox.path("releases.json")).assert()
}

#[test]
fn the_live_values_are_explained_with_a_warning_for_another_version() {
    for helm in HELMS {
        let sandbox = with_chart(helm);
        for (version, warnings) in [("1.0.0", 0), ("0.9.0", 1)] {
            let report: Value = serde_json::from_str(&stdout(&run(&sandbox, "site", version).success())).unwrap();
            let release = &report["releases"][0];
            assert_eq!(findings(release), ["ignored replcas helm get values site:3"]);
            assert!(text(&release["manifests"]).contains("namespace: shop"));
            assert_eq!(mentions(release, version), warnings);
        }
        assert!(stderr(&run(&sandbox, "absent", "1.0.0").code(2)).contains("cannot read the release absent"));
    }
}
