//! A machine that fails gives a clear error, and never a pass.

use super::chart;
use crate::support::{ChartRepository, HELMS, Sandbox, stderr, stdout};
use std::fs;

#[test]
fn a_wrong_helm_bin_is_an_error() {
    let sandbox = chart("a: 1", "");
    sandbox.script("silent", "exit 0").script("failing", "exit 1");
    for program in ["nowhere", "values.yaml", "app", "silent", "failing"] {
        let run = sandbox.plugin(&["app"]).env("HELM_BIN", sandbox.path(program)).assert().code(2);
        assert!(stderr(&run).contains("point HELM_BIN at Helm"), "{run}");
        sandbox.plugin(&["app", "--no-render"]).env("HELM_BIN", sandbox.path(program)).assert().success();
    }
}

#[test]
fn a_killed_render_is_an_error() {
    let sandbox = chart("a: 1", "");
    sandbox.script("doomed", r#"case "$*" in *" app") echo 'a: 1'; kill -9 $$;; esac; exec helm "$@""#);
    let run = sandbox.plugin(&["app"]).env("HELM_BIN", sandbox.path("doomed")).assert().code(2).stdout("");
    assert!(stderr(&run).contains("was killed"), "{run}");
}

#[test]
fn a_missing_temporary_folder_is_named() {
    let sandbox = chart("a: 1", "");
    // The first run has yet to ask Helm for its version, and the last has that from the cache.
    for _ in 0..2 {
        let run = sandbox.plugin(&["app"]).env("TMPDIR", sandbox.path("none")).assert().code(2);
        assert!(stderr(&run).contains("temporary folder") && stderr(&run).contains("set TMPDIR"), "{run}");
        sandbox.plugin(&["app"]).assert().success();
    }
}

#[test]
fn a_bad_download_is_not_kept_and_a_bad_copy_is_fetched_again() {
    for helm in HELMS {
        let sandbox = Sandbox::with(helm);
        let repository = ChartRepository::new(sandbox.chart("app", "", "a: 1"), &["app"]);
        let repositories = format!("repositories: [{{name: r, url: '{}'}}]", repository.url());
        sandbox.write("helmfile.yaml", repositories + "\nreleases: [{name: a, chart: r/app, version: 1.0.0}]\n");
        let check = || sandbox.plugin(&["--from", "helmfile.yaml"]).assert();
        let archive = repository.path("app-1.0.0.tgz");
        let whole = fs::read(&archive).unwrap();
        for bad in [b"<html>Please sign in</html>", &whole[..whole.len() / 2]] {
            fs::write(&archive, bad).unwrap();
            let run = check().code(2);
            assert!(stdout(&run).contains("not a whole archive"), "{run}");
        }
        fs::write(&archive, &whole).unwrap();
        check().success();
        let mut kept = fs::read_dir(sandbox.home().join(".cache/helm/values-why/charts")).unwrap();
        fs::write(kept.next().unwrap().unwrap().path(), &whole[..whole.len() - 4]).unwrap();
        check().success();
    }
}

#[test]
fn scratch_files_go_when_their_release_is_done() {
    let sandbox = chart("a: 1", "");
    let releases: String =
        (0..12).map(|n| format!("- {{name: r{n}, chart: ./app, values: [{{stray: 1}}]}}\n")).collect();
    sandbox.write("helmfile.yaml", format!("releases:\n{releases}"));
    sandbox.script("counting", r#"find "$TMPDIR" -type f | wc -l >>counts; exec helm "$@""#);
    let mut command = sandbox.plugin(&["--from", "helmfile.yaml"]);
    command.env("HELM_BIN", sandbox.path("counting")).env("RAYON_NUM_THREADS", "2").assert().success();
    let most = sandbox.read("counts").split_whitespace().map(|count| count.parse::<usize>().unwrap()).max();
    assert!(matches!(most, Some(1..=4)), "{most:?} files at once");
}

#[cfg(target_os = "linux")]
#[test]
fn many_processors_fit_under_a_limit_on_memory() {
    let sandbox = chart("a: 1", "");
    sandbox.write("helmfile.yaml", "releases: [{name: a, chart: ./app}, {name: b, chart: ./app}]");
    let script = r#"ulimit -d 2000000 && exec "$0" --from helmfile.yaml"#;
    let mut command = sandbox.command("bash", &["-c", script, env!("CARGO_BIN_EXE_helm-values-why")]);
    command.env("RAYON_NUM_THREADS", "128").assert().success();
}
