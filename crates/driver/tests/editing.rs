//! What an editor needs of a driver: unsaved text, changes on disk, and cancelling.

mod support;

use std::sync::Barrier;
use std::{fs, thread};

use globset::GlobSet;

use values_why_analysis::secrets::Disclosure;
use values_why_base::error::ErrorKind;
use values_why_base::source::Origin;
use values_why_driver::Driver;
use values_why_driver::discovery::Search;
use values_why_driver::pipeline::Pipeline;
use values_why_driver::settings::Policy;
use values_why_engine::release::ChartRef;

use self::support::{Project, count_entries, scratch_folder_of, template_reading};

const AS_SAVED: &str = "colour used, size ignored";

fn driver() -> Driver {
    Driver::for_local_charts(None).unwrap()
}

#[test]
fn two_drivers_at_once_each_see_their_own_unsaved_text() {
    let project = Project::new();
    let both_have_edited = Barrier::new(2);
    let check_with = |key: &str| {
        let mut driver = driver();
        driver.set_unsaved_text(&project.path("chart/templates/map.yaml"), &template_reading(key));
        driver.set_unsaved_text(&project.path("mine.yaml"), &format!("{key}: a\ncolour: red\n"));
        both_have_edited.wait();
        project.check(&driver, "mine.yaml").unwrap()
    };
    thread::scope(|scope| {
        let other = scope.spawn(|| check_with("left"));
        assert_eq!(check_with("right"), "right used, colour ignored");
        assert_eq!(other.join().unwrap(), "left used, colour ignored");
    });
    assert_eq!(project.check(&driver(), "mine.yaml").unwrap(), AS_SAVED);
}

#[test]
fn a_values_file_and_a_template_need_not_be_on_disk() {
    let project = Project::new();
    let mut driver = driver();
    driver.set_unsaved_text(&project.path("new/values.yaml"), "size: large\n");
    assert_eq!(project.check(&driver, "new/values.yaml").unwrap(), "size ignored");

    let template = project.path("chart/templates/new/size.yaml");
    driver.set_unsaved_text(&template, &template_reading("size"));
    assert_eq!(project.check(&driver, "new/values.yaml").unwrap(), "size used");
    let folder = project.path("chart");
    let chart = driver.fetcher.load(&ChartRef::local(&folder), &folder, &driver.dialect).unwrap();
    let source = &chart.templates["templates/new/size.yaml"];
    assert_eq!(source.path(), Some(template.as_path()));
    assert_eq!(source.origin, Origin::Stream, "--fix must not take a template for editable");

    driver.discard_unsaved_text(&template);
    assert_eq!(project.check(&driver, "new/values.yaml").unwrap(), "size ignored");
}

#[test]
fn a_search_finds_releases_in_files_that_are_not_on_disk() {
    let project = Project::new();
    let mut driver = driver();
    let files = [
        ("deploy/helmfile.yaml.gotmpl", "releases:\n- name: {{ readFile \"name.txt\" }}\n  chart: ../chart\n"),
        ("deploy/name.txt", "first"),
        ("deploy/main.tf", "resource \"helm_release\" \"a\" {\nname = file(\"other.txt\")\nchart = \"../chart\"\n}\n"),
        ("deploy/other.txt", "second"),
    ];
    for (name, text) in files {
        driver.set_unsaved_text(&project.path(name), text);
    }
    let search = Search {
        paths: &[project.path("deploy")],
        reading: driver.reading_options(),
        is_excluded: &|_| false,
        charts: false,
        only: GlobSet::empty(),
        layers: &[],
        flags: &[],
        namespace: None,
        is_for_readers: false,
    };
    let found = search.run(&driver).unwrap();
    let names: Vec<&str> = found.releases.iter().map(|planned| planned.release.name.as_str()).collect();
    assert_eq!(names, ["first", "second"]);
}

#[test]
fn invalidating_a_path_forgets_only_what_was_read_from_it() {
    let project = Project::new();
    let mut driver = driver();
    assert_eq!(project.check(&driver, "mine.yaml").unwrap(), AS_SAVED);
    project.write("chart/templates/map.yaml", &template_reading("size"));
    driver.invalidate(&project.path("mine.yaml"));
    assert_eq!(project.check(&driver, "mine.yaml").unwrap(), AS_SAVED);
    driver.invalidate(&project.path("chart/templates/map.yaml"));
    assert_eq!(project.check(&driver, "mine.yaml").unwrap(), "colour ignored, size used");
}

#[cfg(unix)]
#[test]
fn invalidating_the_target_of_a_link_forgets_the_chart_with_the_link() {
    let project = Project::new();
    let mut driver = driver();
    project.write("shared/size.yaml", "");
    std::os::unix::fs::symlink("../../shared/size.yaml", project.path("chart/templates/size.yaml")).unwrap();
    assert_eq!(project.check(&driver, "mine.yaml").unwrap(), AS_SAVED);
    driver.set_unsaved_text(&project.path("shared/size.yaml"), &template_reading("size"));
    assert_eq!(project.check(&driver, "mine.yaml").unwrap(), "colour used, size used");
}

#[test]
fn the_next_check_tries_a_chart_that_failed_again() {
    let project = Project::new();
    let mut driver = driver();
    for name in ["chart", "chart/Chart.yaml"] {
        driver.invalidate(&project.path(name));
        fs::rename(project.path(name), project.path("away")).unwrap();
        assert_eq!(project.check(&driver, "mine.yaml").unwrap_err().kind, ErrorKind::Problem);
        fs::rename(project.path("away"), project.path(name)).unwrap();
        driver.begin_check();
        assert_eq!(project.check(&driver, "mine.yaml").unwrap(), AS_SAVED);
    }
}

#[test]
fn a_cancelled_check_gives_no_verdicts_and_leaves_the_next_alone() {
    let project = Project::new();
    let mut driver = driver();
    let canceller = driver.begin_check();
    let policy = Policy::default();
    let disclosure = Disclosure::default();
    let job = project.job(&driver, "mine.yaml");
    let result = Pipeline::new(&driver, &policy, &disclosure).check_then(&job, |_, _| canceller.cancel());
    assert_eq!(result.err().map(|error| error.kind), Some(ErrorKind::Cancelled));

    driver.begin_check();
    canceller.cancel();
    assert_eq!(project.check(&driver, "mine.yaml").unwrap(), AS_SAVED);
}

#[cfg(unix)]
#[test]
fn cancelling_ends_a_running_helm_and_removes_its_values_files() {
    use std::os::unix::fs::PermissionsExt;
    use values_why_driver::helm::Helm;

    let project = Project::new();
    project.write("helm", "#!/bin/sh\ntouch \"$0.started\"\nsleep 60\ntouch \"$0.finished\"\n");
    fs::set_permissions(project.path("helm"), fs::Permissions::from_mode(0o755)).unwrap();
    let mut driver = driver();
    driver.helm = Some(Helm::at(&driver.resources, project.path("helm")));
    let scratch_folder = scratch_folder_of(&driver);
    let canceller = driver.begin_check();
    thread::scope(|scope| {
        let check = scope.spawn(|| project.check(&driver, "mine.yaml"));
        while !project.path("helm.started").exists() && !check.is_finished() {
            thread::sleep(std::time::Duration::from_millis(5));
        }
        assert_ne!(count_entries(&scratch_folder), 0);
        canceller.cancel();
        assert_eq!(check.join().unwrap().unwrap_err().kind, ErrorKind::Cancelled);
    });
    assert!(!project.path("helm.finished").exists());
    assert_eq!(count_entries(&scratch_folder), 0);
}

#[test]
fn dropping_a_driver_removes_its_scratch_folder_while_a_handle_lives() {
    let driver = driver();
    let handle = driver.resources.clone();
    let _file = handle.scratch_file(b"secret").unwrap();
    let scratch_folder = scratch_folder_of(&driver);
    assert_eq!(count_entries(&scratch_folder), 1);
    drop(driver);
    assert!(!scratch_folder.exists());
}
