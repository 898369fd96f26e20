//! Gives a chart in the revision's copy the dependencies that were downloaded for the work tree, where both declare the
//! same.

use std::fs;
use std::path::{Path, PathBuf};

use values_why_base::error::Result;
use values_why_base::input;
use values_why_base::system::System;
use values_why_base::version::Version;
use values_why_base::yaml::{self, Node};
use values_why_engine::release::ChartRef;

use super::{Revision, copy_or_link, make_parent, tidy};
use crate::Driver;

const DECLARATIONS: [&str; 2] = ["Chart.yaml", "requirements.yaml"];
const LOCKS: [&str; 2] = ["Chart.lock", "requirements.lock"];

/// One dependency, as a chart declares or locks it.
#[derive(PartialEq)]
struct ListedDependency {
    name: String,
    version: String,
    repository: String,
}

/// The dependencies that these files list. A file that cannot be read is skipped: loading the chart reports it.
fn listed(system: &dyn System, chart: &Path, files: [&str; 2]) -> Vec<ListedDependency> {
    let documents =
        files.iter().filter_map(|name| yaml::parse_all(&input::read_file(system, &chart.join(name)).ok()?).ok());
    let wanted = |node: &Node| {
        let [name, version, repository] =
            ["name", "version", "repository"].map(|key| node.text(key).unwrap_or_default());
        ListedDependency { name, version, repository }
    };
    documents.flatten().flat_map(|file| file.list("dependencies").iter().map(wanted).collect::<Vec<_>>()).collect()
}

/// The folders and archives in a chart's `charts/` that hold the named chart.
fn copies(chart: &Path, name: &str) -> Vec<PathBuf> {
    let holds_it = |file: &str| {
        let version = file.strip_prefix(name).and_then(|rest| rest.strip_prefix('-')?.strip_suffix(".tgz"));
        file == name || version.is_some_and(|version| Version::parse(version).is_some())
    };
    let entries = fs::read_dir(chart.join("charts")).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name().to_str().is_some_and(holds_it)).map(|entry| entry.path()).collect()
}

/// Whether a path is one that `helm dependency update` writes.
pub(super) fn is_downloaded(root: &Path, inside: &Path) -> bool {
    let is_helms = |path: &Path| {
        ["charts", LOCKS[0], LOCKS[1]].iter().any(|name| path.ends_with(name))
            && root.join(path).with_file_name("Chart.yaml").is_file()
    };
    inside.ancestors().take(2).any(is_helms)
}

impl Revision {
    /// Adds the dependencies that the copy of a chart still lacks, as `helm dependency build` would have at the time.
    ///
    /// A dependency that is not available is left out, and loading the chart reports it.
    pub fn build_dependencies(&self, copy: &Path, driver: &Driver) {
        if !copy.starts_with(self.mirror.path()) || !copy.is_dir() {
            return;
        }
        let named = ChartRef::local(copy);
        if driver.fetcher.load(&named, copy, &driver.dialect).is_ok_and(|chart| chart.absent_dependencies().is_empty())
        {
            return;
        }
        let Ok(completed) = driver.completed(&named, copy) else { return };
        for (name, file) in completed.chart.files.iter().filter(|(name, _)| name.starts_with("charts/")) {
            let path = copy.join(name);
            // A linked folder belongs to the work tree, and must never be written to.
            let is_linked = path.ancestors().take_while(|above| *above != copy).any(Path::is_symlink);
            if !is_linked && !path.exists() && make_parent(&path).is_ok() {
                let _ = file.read().map(|bytes| fs::write(&path, bytes));
            }
        }
        driver.fetcher.forget_charts();
    }

    /// Copies the work tree's downloaded dependencies and lock files to `chart`, a folder of the revision, where they
    /// still fit.
    pub(super) fn supply_dependencies(&mut self, chart: &Path) -> Result<()> {
        let renamed = self.former_names.iter().find(|(_, former)| **former == chart.join("Chart.yaml"));
        let present = self.git.root.join(renamed.and_then(|(now, _)| now.parent()).unwrap_or(chart));
        let old = self.copy_of(chart);
        let system = self.git.resources.system();
        let declared = listed(system, &old, DECLARATIONS);
        let declared_now = listed(system, &present, DECLARATIONS);
        if declared == declared_now {
            for name in LOCKS {
                copy_or_link(&present.join(name), &old.join(name));
            }
        }
        let locked = listed(system, &old, LOCKS);
        let locked_now = listed(system, &present, LOCKS);
        for wanted in &declared {
            let mut is_same = declared_now.contains(wanted)
                && locked.iter().filter(|lock| lock.name == wanted.name).all(|lock| locked_now.contains(lock));
            if let Some(path) = wanted.repository.strip_prefix("file://") {
                let source = tidy(&self.git.root.join(chart).join(path));
                is_same &= !self.changed.iter().any(|path| self.git.root.join(path).starts_with(&source));
                self.make_reachable(&source)?;
            }
            if is_same && copies(&old, &wanted.name).is_empty() {
                for copy in copies(&present, &wanted.name) {
                    copy_or_link(&copy, &old.join("charts").join(copy.file_name().unwrap_or_default()));
                }
            }
        }
        Ok(())
    }
}
