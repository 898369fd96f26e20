//! A small chart, and a check of it as an editor would run one.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use values_why_analysis::secrets::Disclosure;
use values_why_base::error::Result;
use values_why_base::input;
use values_why_driver::Driver;
use values_why_driver::pipeline::{Job, Pipeline};
use values_why_driver::settings::Policy;
use values_why_engine::release::{ChartRef, Layer, Release};

/// A folder with `chart`, which reads only the key `colour`, and `mine.yaml`, which sets `colour` and `size`.
pub(crate) struct Project(TempDir);

impl Project {
    pub(crate) fn new() -> Self {
        let project = Self(TempDir::new().unwrap());
        project.write("chart/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n");
        project.write("chart/templates/map.yaml", &template_reading("colour"));
        project.write("mine.yaml", "colour: red\nsize: large\n");
        project
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub(crate) fn job(&self, driver: &Driver, values: &str) -> Job {
        let mut release = Release::new("demo", ChartRef::local(self.path("chart")));
        let source = input::read_file(driver.system(), &self.path(values)).unwrap();
        release.layers = Layer::from_file(&source, &driver.dialect).unwrap();
        Job { release, given: None }
    }

    /// Each key of a values file with its verdict, such as `colour used, size ignored`.
    pub(crate) fn check(&self, driver: &Driver, values: &str) -> Result<String> {
        let policy = Policy::default();
        let disclosure = Disclosure::default();
        let report = Pipeline::new(driver, &policy, &disclosure).check(&self.job(driver, values))?;
        let verdicts = report.values.iter().map(|value| format!("{} {}", value.path, value.assessment.verdict.name()));
        Ok(verdicts.collect::<Vec<_>>().join(", "))
    }
}

pub(crate) fn template_reading(key: &str) -> String {
    format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {key}\ndata:\n  value: {{{{ .Values.{key} | quote }}}}\n"
    )
}

pub(crate) fn scratch_folder_of(driver: &Driver) -> PathBuf {
    driver.resources.scratch_file(b"").unwrap().path().parent().unwrap().to_owned()
}

pub(crate) fn count_entries(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}
