//! Finds the charts in a folder, and the values files that go with each.

use std::fmt;
use std::path::{Path, PathBuf};

pub struct Case {
    pub chart: PathBuf,
    pub values: Option<PathBuf>,
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.values.as_ref().unwrap_or(&self.chart).display().fmt(f)
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Each chart with each `values*.yaml` beside its folder and each file in its `ci`, or else with its defaults alone.
pub fn find(folder: &Path) -> Vec<Case> {
    if !folder.join("Chart.yaml").is_file() {
        return entries(folder).iter().filter(|path| path.is_dir()).flat_map(|path| find(path)).collect();
    }
    let is_yaml = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "yaml");
    let is_values = |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("values"));
    let beside: Vec<PathBuf> = entries(&folder.join("..")).into_iter().filter(is_values).filter(is_yaml).collect();
    let files =
        if beside.is_empty() { entries(&folder.join("ci")).into_iter().filter(is_yaml).collect() } else { beside };
    let cases: Vec<Case> =
        files.into_iter().map(|file| Case { chart: folder.to_owned(), values: Some(file) }).collect();
    if cases.is_empty() { vec![Case { chart: folder.to_owned(), values: None }] } else { cases }
}
