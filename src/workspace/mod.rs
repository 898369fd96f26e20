//! Does the reading for a check: finds a release's chart, loads it, and reads the values files inside it.

mod revision;

mod dependencies;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use self::dependencies::local_dependencies;
pub(crate) use self::revision::Revision;
use crate::analysis::Setup;
use crate::chart::Chart;
use crate::dialect::Dialect;
use crate::error::{Error, Result};
use crate::helm::{Fetcher, Helm};
use crate::input;
use crate::release::{Content, Layer, Location, Release};

#[derive(Clone, Copy)]
pub(crate) struct Workspace<'a> {
    pub fetcher: &'a Fetcher,
    pub helm: Option<&'a Helm>,
    pub dialect: &'a Dialect,
}

impl<'a> From<Setup<'a>> for Workspace<'a> {
    fn from(setup: Setup<'a>) -> Self {
        Self { fetcher: setup.fetcher, helm: setup.helm, dialect: setup.dialect }
    }
}

impl Workspace<'_> {
    /// The folder or archive of a release's chart.
    pub fn locate(self, release: &mut Release) -> Result<PathBuf> {
        let path = self.fetcher.locate(&release.chart)?;
        // `--dependency-update` changes the chart's folder, so Helm must finish before the chart is read.
        if let Some(helm) = self.helm.filter(|_| release.has_switch("--dependency-update") && path.is_dir()) {
            let is_lacking = |chart: Chart| !chart.absent_dependencies().is_empty();
            if !gets_dependencies(release) && Chart::load(&path, "", self.dialect).is_ok_and(is_lacking) {
                helm.output(["dependency".as_ref(), "update".as_ref(), "--".as_ref(), path.as_os_str()]).map_err(
                    |error| Error::new(format!("cannot update the chart's dependencies: {}", error.message)),
                )?;
            }
            release.flags.retain(|flag| !flag.starts_with("--dependency-update"));
        }
        Ok(path)
    }

    /// Loads the chart at `path`, and replaces each layer that names a file of it with that file's layers.
    pub fn load(self, release: &mut Release, path: &Path) -> Result<Arc<Chart>> {
        let chart = match gets_dependencies(release) {
            true => self.completed(&release.chart, path)?.chart,
            false => self.fetcher.load(&release.chart, path, self.dialect)?,
        };
        chart.check_dependencies()?;
        for layers in std::iter::once(&mut release.layers).chain(&mut release.replaced_defaults) {
            let read = layers.drain(..).map(|layer| self.read_layer(layer, &chart, path));
            *layers = read.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        }
        Ok(chart)
    }

    /// Where Helm finds the chart that [`Self::load`] gives.
    pub fn for_helm(self, release: &Release, path: PathBuf) -> Result<PathBuf> {
        if gets_dependencies(release) { Ok(self.completed(&release.chart, &path)?.path) } else { Ok(path) }
    }

    fn read_layer(self, layer: Layer, chart: &Chart, folder: &Path) -> Result<Vec<Layer>> {
        let Content::ChartFile { path, optional, named_at } = &layer.content else { return Ok(vec![layer]) };
        let beside = || folder.join(path).is_file().then(|| input::read_file(&folder.join(path)));
        match chart.text(path.trim_start_matches("./")).transpose().or_else(beside).transpose()? {
            Some(source) => Layer::from_file(&source, self.dialect),
            None if *optional => Ok(Vec::new()),
            None => Err(Error::new(format!("the chart {} has no file {path}", chart.name)).at(named_at)),
        }
    }
}

/// The tool that declares a release builds its chart's dependencies. `helm template` does not.
fn gets_dependencies(release: &Release) -> bool {
    release.declared.is_some() || matches!(release.chart.location, Location::Git { .. })
}
