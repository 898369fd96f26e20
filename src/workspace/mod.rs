//! Does the reading for a check: finds a release's chart, loads it, and reads the values files inside it.

mod crds;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use self::crds::{Crds, crds_of};
use crate::chart::Chart;
use crate::dialect::Dialect;
use crate::error::{Error, Result};
use crate::helm::{Fetcher, Helm};
use crate::input;
use crate::release::{Content, Layer, Release};

#[derive(Clone, Copy)]
pub(crate) struct Workspace<'a> {
    pub fetcher: &'a Fetcher,
    pub helm: Option<&'a Helm>,
    pub dialect: &'a Dialect,
}

impl Workspace<'_> {
    /// The folder or archive of a release's chart, ready for Helm.
    pub fn locate(self, release: &mut Release) -> Result<PathBuf> {
        let path = self.fetcher.locate(&release.chart)?;
        // `--dependency-update` changes the chart's folder, so Helm must finish before the chart is read.
        if let Some(helm) = self.helm.filter(|_| release.has_switch("--dependency-update") && path.is_dir()) {
            if Chart::load(&path, "", self.dialect).is_ok_and(|chart| chart.check_dependencies().is_err()) {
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
        let chart = self.fetcher.load(&release.chart, path, self.dialect)?;
        chart.check_dependencies()?;
        for layers in std::iter::once(&mut release.layers).chain(&mut release.replaced_defaults) {
            let read = layers.drain(..).map(|layer| self.read_layer(layer, &chart, path));
            *layers = read.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        }
        Ok(chart)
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
