//! What fails a run, and when the manifests are printed.

use super::{shop, words};
use crate::support::stdout;

#[test]
fn a_failing_run_holds_the_manifests_back() {
    let sandbox = shop();
    for (flags, code, has_manifests) in [
        ("-f mistakes.yaml", 0, true),
        ("-f mistakes.yaml --no-manifests", 0, false),
        ("-f mistakes.yaml --no-render", 0, false),
        ("-f mistakes.yaml --strict", 1, false),
        ("-f mistakes.yaml --strict --no-render", 1, false),
        ("-f mistakes.yaml --strict --ignore image.t*", 0, true),
        ("-f mistakes.yaml --strict --ignore image", 0, true),
        ("-f mistakes.yaml --strict --ignore ingress", 1, false),
        ("-f mistakes.yaml --fail-on overridden,mismatched", 0, true),
        ("-f mistakes.yaml --fail-on inactive", 1, false),
        ("--set ingress.host=h --strict", 0, true),
        ("--set replicas=1 --set replicas=2 --fail-on overridden", 1, false),
        ("--set-json image.tag=1000000 --strict", 1, false),
    ] {
        let run = sandbox.plugin(&["shop"]).args(words(flags)).assert();
        assert_eq!(
            (run.get_output().status.code(), stdout(&run).contains("\nkind:")),
            (Some(code), has_manifests),
            "{flags}"
        );
    }
}

#[test]
fn dead_defaults_count_only_where_the_chart_is_configured_in_them() {
    let sandbox = shop();
    sandbox.write("shop/values.yaml", sandbox.read("shop/values.yaml") + "relic: 1\n");
    sandbox.write("wrapper/Chart.yaml", "apiVersion: v2\nname: wrapper\nversion: 1.0.0\n");
    sandbox.write("wrapper/values.yaml", "relic: 1\n").chart("wrapper/charts/sub", "", "a: {{ .Values.size }}");
    for (command, counts) in [
        ("shop", true),
        ("shop --no-defaults", false),
        ("shop --set replicas=2", false),
        ("shop --set replicas=2 --defaults", true),
        ("wrapper --set sub.size=2", true),
    ] {
        let run = sandbox.plugin(&words(command)).arg("--strict").assert().code(i32::from(counts));
        assert_eq!(stdout(&run).contains("ignored: relic"), counts, "{run}");
    }
}
