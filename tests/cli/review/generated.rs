//! After any one edit to a generated repository, a release that is called unchanged renders as before.

use super::report;
use crate::support::Sandbox;
use crate::support::repositories::{Repository, render, render_all};

const SEEDS: u64 = 3;

/// No tool reads the files of another, so those renders are left out.
fn may_read(title: &str, path: &str) -> bool {
    match path.split(['/', '.']).next().unwrap() {
        "environments" | "helmfile" => title.ends_with("by-helmfile"),
        tool @ ("flux" | "argo") => title.ends_with(tool),
        _ => true,
    }
}

#[test]
fn a_release_that_is_called_unchanged_renders_as_before() {
    let (mut unchanged, mut changed) = (0, 0);
    for seed in 0..SEEDS {
        let (sandbox, repository) = (Sandbox::new(), Repository::generate(seed));
        repository.commit_to(&sandbox);
        let before = render_all(&sandbox);
        // Each seed edits other files, so that together they edit them all.
        for (path, text) in repository.files.iter().skip(seed as usize).step_by(SEEDS as usize) {
            let mut versions = (SEEDS..SEEDS + 20).filter_map(|other| Repository::generate(other).files.remove(path));
            let Some(edited) = versions.find(|version| version != text) else { continue };
            sandbox.write(path, edited);
            let report = report(&sandbox, "--from . --base HEAD --offline --no-render");
            let releases = report["releases"].as_array().unwrap();
            assert_eq!(releases.len(), before.len(), "seed {seed}, {path}: {report}");
            for release in releases {
                let title = format!("{}/{}", release["namespace"].as_str().unwrap(), release["name"].as_str().unwrap());
                if release["base"]["state"] != "unchanged" {
                    changed += 1;
                    continue;
                }
                unchanged += 1;
                if may_read(&title, path) {
                    assert_eq!(render(&sandbox, &title), before[&title], "seed {seed}, {path}, {title}");
                }
            }
            sandbox.write(path, text);
        }
    }
    assert!(unchanged > changed && changed > 0, "{unchanged} unchanged, {changed} changed");
}
