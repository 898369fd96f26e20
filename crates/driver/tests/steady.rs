//! A driver that lives long does not grow. This is a program of its own, so that no other test's memory counts.

mod support;

use values_why_driver::Driver;

use self::support::{Project, count_entries, scratch_folder_of, template_reading};

const WARM_UP_CHECKS: usize = 100;
const CHECKS: usize = 1_000;
/// Each edit is this long, so that keeping every edit would take several times what is allowed.
const EDIT_BYTES: usize = 8 << 10;
const ALLOWED_GROWTH_BYTES: usize = 2 << 20;

#[test]
fn memory_and_the_scratch_folder_are_steady_over_many_edits() {
    let project = Project::new();
    let mut driver = Driver::for_local_charts(None).unwrap();
    let scratch_folder = scratch_folder_of(&driver);
    let padding = "x".repeat(EDIT_BYTES);
    let mut edit_and_check = |number: usize| {
        let template = format!("{{{{/* {padding} */}}}}{}", template_reading(&format!("key{number}")));
        driver.set_unsaved_text(&project.path("chart/templates/map.yaml"), &template);
        driver.set_unsaved_text(&project.path("mine.yaml"), &format!("key{number}: a\nsize: b\n"));
        driver.begin_check();
        assert_eq!(project.check(&driver, "mine.yaml").unwrap(), format!("key{number} used, size ignored"));
    };
    let memory = || memory_stats::memory_stats().unwrap().physical_mem;
    (0..WARM_UP_CHECKS).for_each(&mut edit_and_check);
    let before = memory();
    (WARM_UP_CHECKS..WARM_UP_CHECKS + CHECKS).for_each(&mut edit_and_check);
    let growth = memory().saturating_sub(before);
    assert!(growth < ALLOWED_GROWTH_BYTES, "memory grew by {growth} bytes");
    assert_eq!(count_entries(&scratch_folder), 0);
}
