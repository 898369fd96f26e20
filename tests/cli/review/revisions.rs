//! Reading the base from git.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{SHOP, append, changes, commit, git, marked, replace, report, repository, states};
use crate::support::{Sandbox, stderr, words};

const ONE_CHANGE: [&str; 1] = ["changed Deployment spec.replicas by replicas"];

fn scale(sandbox: &Sandbox, file: &str) {
    replace(sandbox, file, "replicas: 2", "replicas: 3");
}

/// Every file beneath a folder, with its time and bytes.
fn contents(folder: &Path) -> BTreeMap<PathBuf, (SystemTime, Vec<u8>)> {
    let of_path = |path: PathBuf| match fs::read(&path) {
        Ok(bytes) => BTreeMap::from([(path.clone(), (path.metadata().unwrap().modified().unwrap(), bytes))]),
        Err(_) => contents(&path),
    };
    fs::read_dir(folder).unwrap().flat_map(|entry| of_path(entry.unwrap().path())).collect()
}

#[test]
fn nothing_in_the_repository_is_touched_and_no_hook_runs() {
    let sandbox = repository();
    git(&sandbox, "config core.splitIndex true");
    scale(&sandbox, "production.yaml");
    git(&sandbox, "add production.yaml");
    append(&sandbox, "production.yaml", "# not staged\n");
    sandbox.write("untracked.yaml", "a: 1\n").script(".git/hooks/post-index-change", "touch hook-ran");
    // Whenever git reads a split index, it renews the time of the shared part, so that this does not expire.
    let state = || {
        let mut files = contents(&sandbox.dir());
        let shared = files.iter_mut().filter(|(path, _)| path.to_string_lossy().contains(".git/sharedindex."));
        shared.for_each(|(_, (time, _))| *time = SystemTime::UNIX_EPOCH);
        files
    };
    let before = state();
    assert_eq!(changes(&report(&sandbox, SHOP)), ONE_CHANGE);
    let after = state();
    let touched = before.keys().chain(after.keys()).filter(|path| before.get(*path) != after.get(*path));
    assert_eq!(touched.collect::<Vec<_>>(), Vec::<&PathBuf>::new());
    assert!(contents(&sandbox.home().join("tmp")).is_empty());
}

#[test]
fn a_renamed_file_or_folder_keeps_its_old_findings_before_it_is_staged() {
    let sandbox = repository();
    fs::rename(sandbox.path("production.yaml"), sandbox.path("live.yaml")).unwrap();
    fs::rename(sandbox.path("shop"), sandbox.path("store")).unwrap();
    let line = "shop store -f live.yaml --base HEAD";
    assert_eq!(states(&report(&sandbox, line)), ["shop unchanged"]);
    scale(&sandbox, "live.yaml");
    let report = report(&sandbox, line);
    assert_eq!(changes(&report), ONE_CHANGE);
    assert_eq!(marked(&report, "new"), [""; 0]);
}

#[test]
fn a_new_values_file_is_all_edits_and_a_new_chart_is_added() {
    let sandbox = repository();
    sandbox.write("more.yaml", "replicas: 3\n").chart("fresh", "", "");
    assert_eq!(changes(&report(&sandbox, &format!("{SHOP} -f more.yaml"))), ONE_CHANGE);
    assert_eq!(states(&report(&sandbox, "new fresh --base HEAD")), ["new added"]);
}

#[test]
fn paths_may_start_anywhere_and_lead_through_links() {
    let sandbox = repository();
    let outside = sandbox.home().join("outside.yaml");
    sandbox.write(&outside, "tier: web\n").write("deep/er/keep", "");
    symlink("../../production.yaml", sandbox.path("deep/er/near.yaml")).unwrap();
    symlink(sandbox.path("production.yaml"), sandbox.path("deep/er/absolute.yaml")).unwrap();
    symlink("../../../home/outside.yaml", sandbox.path("deep/er/out.yaml")).unwrap();
    symlink(sandbox.dir(), sandbox.home().join("way-in")).unwrap();
    commit(&sandbox);
    scale(&sandbox, "production.yaml");
    let through = sandbox.home().join("way-in/production.yaml").display().to_string();
    for values in
        ["../../production.yaml", "near.yaml,out.yaml", &format!("absolute.yaml,{}", outside.display()), &through]
    {
        let mut command = sandbox.plugin(&["shop", "../../shop", "-f", values, "--base=HEAD", "--strict", "-o=json"]);
        let run = command.current_dir(sandbox.path("deep/er")).assert().success();
        assert_eq!(changes(&serde_json::from_slice(&run.get_output().stdout).unwrap()), ONE_CHANGE, "{values}");
    }
}

#[test]
fn line_ends_that_git_converts_are_no_change() {
    let sandbox = repository();
    git(&sandbox, "config core.autocrlf true");
    assert_eq!(states(&report(&sandbox, SHOP)), ["shop unchanged"]);
    git(&sandbox, "rm -r --quiet .");
    git(&sandbox, "reset --hard --quiet");
    assert!(sandbox.read("shop/templates/config.yaml").contains("\r\n"));
    assert_eq!(states(&report(&sandbox, SHOP)), ["shop unchanged"]);
    scale(&sandbox, "production.yaml");
    replace(&sandbox, "shop/templates/config.yaml", "kind:", "{{/* no output */}}kind:");
    assert_eq!(changes(&report(&sandbox, SHOP)), ONE_CHANGE);
}

#[test]
fn downloaded_dependencies_and_ignored_files_serve_the_base_too() {
    let sandbox = repository();
    let dependency = "dependencies: [{name: shop, version: 1.0.0, repository: 'file://../shop'}]\n";
    sandbox.write("wrapper/Chart.yaml", format!("apiVersion: v2\nname: wrapper\nversion: 1.0.0\n{dependency}"));
    sandbox.write("wrapper/values.yaml", "shop:\n  replicas: 2\n").write(".gitignore", "*.tgz\nprivate/\n");
    sandbox.write("private/local.yaml", "shop: {tier: web}\n");
    commit(&sandbox);
    sandbox.helm(&words("dependency update wrapper")).assert().success();
    assert_eq!(states(&report(&sandbox, "shop wrapper --base HEAD")), ["shop unchanged"]);
    let line = "shop wrapper -f private/local.yaml --base HEAD";
    scale(&sandbox, "wrapper/values.yaml");
    let report = report(&sandbox, line);
    assert_eq!(changes(&report), ["changed Deployment spec.replicas by shop.replicas"]);
    assert_eq!([marked(&report, "edited"), marked(&report, "new")], [vec!["shop.replicas"], vec![]]);

    append(&sandbox, "wrapper/values.yaml", "  old: 1\n");
    commit(&sandbox);
    replace(&sandbox, "wrapper/Chart.yaml", "shop, version: 1.0.0", "shop, version: 1.0.1");
    replace(&sandbox, "shop/Chart.yaml", "1.0.0", "1.0.1");
    replace(&sandbox, "shop/templates/deployment.yaml", "  selector:", "  paused: true\n  selector:");
    sandbox.helm(&words("dependency update wrapper")).assert().success();
    let bumped = super::report(&sandbox, line);
    assert_eq!(marked(&bumped, "new"), [""; 0]);
    assert!(changes(&bumped).contains(&"added Deployment spec.paused by chart".to_owned()), "{bumped}");
}

#[test]
fn a_branch_is_compared_with_its_merge_base() {
    let sandbox = repository();
    let start = git(&sandbox, "rev-parse HEAD");
    git(&sandbox, "switch --quiet --create target");
    replace(&sandbox, "production.yaml", "legacyMode: true", "");
    commit(&sandbox);
    git(&sandbox, "switch --quiet --create topic HEAD~1");
    scale(&sandbox, "production.yaml");
    commit(&sandbox);
    let report = report(&sandbox, "shop shop -f production.yaml --base target");
    assert_eq!(report["base"]["commit"], start.trim());
    assert_eq!(changes(&report), ONE_CHANGE);
    assert_eq!(marked(&report, "new"), [""; 0]);

    git(&sandbox, &format!("clone --quiet --depth=1 --no-single-branch file://{} shallow", sandbox.dir().display()));
    let run = sandbox.plugin(&words("shop --base origin/target")).current_dir(sandbox.path("shallow")).assert().code(2);
    assert!(stderr(&run).contains("lacks the merge base") && stderr(&run).contains("--unshallow"), "{run}");
}

#[test]
fn a_submodule_is_read_at_its_old_commit() {
    let sandbox = repository();
    git(&sandbox, "clone --quiet . vendored");
    git(&sandbox, "submodule --quiet add ./vendored vendored");
    commit(&sandbox);
    replace(&sandbox, "vendored/shop/templates/deployment.yaml", "  selector:", "  paused: true\n  selector:");
    git(&sandbox, "-C vendored commit --quiet --all --message pause");
    let report = report(&sandbox, "shop vendored/shop -f production.yaml --base HEAD");
    assert_eq!(changes(&report), ["added Deployment spec.paused by chart"]);
}

#[test]
fn what_is_missing_is_named_with_what_to_do() {
    let sandbox = repository();
    scale(&sandbox, "production.yaml");
    commit(&sandbox);
    git(&sandbox, &format!("clone --quiet --depth=1 file://{} shallow", sandbox.dir().display()));
    let error = |command: &mut assert_cmd::Command| stderr(&command.assert().code(2));
    let unknown = error(&mut sandbox.plugin(&words("shop --base=--all")));
    assert!(unknown.contains("git knows no revision --all"), "{unknown}");
    let shallow = error(sandbox.plugin(&words("shop --base HEAD~1")).current_dir(sandbox.path("shallow")));
    assert!(shallow.contains("git fetch --unshallow"), "{shallow}");
    let no_git = error(sandbox.plugin(&words("shop --base HEAD --no-render")).env("PATH", sandbox.home()));
    assert!(no_git.contains("--base needs git"), "{no_git}");
    let plain = Sandbox::new();
    let no_repository = error(&mut plain.copy("review").plugin(&words("shop --base HEAD")));
    assert!(no_repository.contains("in a git repository"), "{no_repository}");
}
