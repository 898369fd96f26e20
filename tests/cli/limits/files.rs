//! Files and flags that pass a limit are refused.

use super::{METADATA, chart};
use crate::support::reports::entry;
use crate::support::{Sandbox, stderr};

fn assert_refused(sandbox: &Sandbox, arguments: &[&str], reason: &str) {
    let said = stderr(&sandbox.plugin(arguments).arg("--no-render").assert().code(2));
    assert!(said.contains(reason), "{reason}: {said}");
}

#[test]
fn values_that_are_too_large_or_too_deep() {
    let level = |at: usize| format!("a{}: &a{0} [*a{at}, *a{at}, *a{at}]\n", at + 1);
    let rows = [
        ("#".repeat(17 << 20), "limit of 16 MiB"),
        (format!("a: {}", "[".repeat(100_000)), "limit of 200"),
        (format!("a0: &a0 x\n{}", (0..40).map(level).collect::<String>()), "limit of"),
    ];
    for (values, reason) in rows {
        assert_refused(&chart("", &values), &["app", "-f", "values.yaml"], reason);
    }
}

#[test]
fn set_keys_that_are_too_large_or_too_deep() {
    for (key, reason) in [("a[65537]".into(), "65536"), ("a.".repeat(40) + "a", "30")] {
        assert_refused(&chart("", ""), &["app", "--set", &format!("{key}=1")], reason);
    }
}

#[test]
fn aliases_that_multiply_subcharts() {
    let aliases: String = (0..10).map(|at| format!("- {{name: app, version: 1.0.0, alias: a{at}}}\n")).collect();
    let sandbox = Sandbox::new();
    for depth in 0..12 {
        let dependencies = if depth < 11 { aliases.as_str() } else { "" };
        sandbox.write(
            format!("app/{}Chart.yaml", "charts/app/".repeat(depth)),
            format!("{METADATA}dependencies:\n{dependencies}"),
        );
    }
    assert_refused(&sandbox, &["app"], "for each alias");
}

#[test]
fn archives_that_are_too_large_or_leave_their_folder() {
    for (path, size, reason) in [("app/../../x", 0, "leaves its folder"), ("app/x", 1 << 30, "limit of 100 MiB")] {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.set_size(size);
        header.set_cksum();
        let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
        archive.append(&header, std::io::empty()).unwrap();
        let sandbox = Sandbox::new();
        assert_refused(sandbox.write("app.tgz", archive.into_inner().unwrap().finish().unwrap()), &["app.tgz"], reason);
    }
}

#[cfg(unix)]
#[test]
fn a_link_that_makes_a_loop() {
    let sandbox = chart("", "");
    std::os::unix::fs::symlink("..", sandbox.path("app/templates/up")).unwrap();
    assert_refused(&sandbox, &["app"], "makes a loop");
}

#[test]
fn a_nested_subchart_named_global_is_merged() {
    let sandbox = chart("", "");
    for (folder, name, dependencies) in [
        ("app", "app", "[{name: x, version: 1.0.0}]"),
        ("app/charts/x", "x", "[{name: global, version: 1.0.0}]"),
        ("app/charts/x/charts/global", "global", "[]"),
    ] {
        let metadata = format!("apiVersion: v2\nname: {name}\nversion: 1.0.0\ndependencies: {dependencies}\n");
        sandbox.write(format!("{folder}/Chart.yaml"), metadata);
    }
    let report = sandbox.report(&["app", "--set", "stray=1"]);
    assert_eq!(entry(&report, "stray")["verdict"], "ignored");
}
