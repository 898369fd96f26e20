//! Supplies the dependencies that a chart's `charts/` lacks, as Argo CD, Flux and helmfile do. The chart stays as it is.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Workspace;
use crate::chart::{Chart, Dependency};
use crate::error::{Error, Result};
use crate::helm::Completed;
use crate::limits::CHART_DEPTH;
use crate::release::{ChartRef, Location};
use crate::sources::paths;
use crate::{cleanup, yaml};

impl Workspace<'_> {
    /// The chart with all its dependencies, and a copy of it for Helm if some had to be added.
    pub(super) fn completed(self, named: &ChartRef, path: &Path) -> Result<Completed> {
        self.fetcher.completed(path, || {
            let chart = self.complete(named, path, 0)?;
            let is_as_on_disk = Arc::ptr_eq(&chart, &self.fetcher.load(named, path, self.dialect)?);
            let path = if is_as_on_disk || self.helm.is_none() { path.to_owned() } else { copy(&chart)? };
            Ok(Completed { chart, path })
        })
    }

    /// Each chart that a release needs and that cannot be had, with the reason.
    pub fn missing_charts(self, named: &ChartRef) -> Vec<(ChartRef, Error)> {
        let mut missing = Vec::new();
        let (mut wanted, mut seen) = (vec![(named.clone(), true)], Vec::new());
        while let Some((named, is_completed)) = wanted.pop() {
            match self.fetcher.locate(&named) {
                _ if seen.contains(&named) => continue,
                Err(error) => missing.push((named.clone(), error)),
                Ok(path) => {
                    let chart = self.fetcher.load(&named, &path, self.dialect).ok().filter(|_| is_completed);
                    let needs = chart.iter().flat_map(|chart| self.needs(chart, &path)).rev();
                    wanted.extend(needs.map(|(need, _)| (need.clone(), is_local(&need))));
                }
            }
            seen.push(named);
        }
        missing
    }

    fn complete(self, named: &ChartRef, path: &Path, depth: usize) -> Result<Arc<Chart>> {
        let shared = self.fetcher.load(named, path, self.dialect)?;
        let needs = self.needs(&shared, path);
        // A packaged dependency has all that it will get.
        if needs.is_empty() || (depth > 0 && !is_local(named)) {
            return Ok(shared);
        }
        let mut chart = Chart::load(path, &named.shown_as(path), self.dialect)?;
        for (need, dependency) in needs {
            let at = |error: Error| error.at(dependency.place_of("name"));
            if depth >= CHART_DEPTH {
                return Err(at(Error::new("these charts depend on one another without end")));
            }
            let found = self.fetcher.locate(&need).map_err(at)?;
            chart.adopt(self.complete(&need, &found, depth + 1).map_err(at)?).map_err(at)?;
        }
        Ok(Arc::new(chart))
    }

    /// The charts that are missing from `charts/`, each once, with the entry that asks for it.
    fn needs(self, chart: &Chart, folder: &Path) -> Vec<(ChartRef, Dependency)> {
        let mut needs: Vec<(ChartRef, Dependency)> = Vec::new();
        for dependency in chart.absent_dependencies() {
            let stand_in = self.fetcher.stand_ins.named(&dependency.name).cloned();
            let need = stand_in.unwrap_or_else(|| source_of(dependency, chart, folder));
            if !needs.iter().any(|(other, _)| *other == need) {
                needs.push((need, dependency.clone()));
            }
        }
        needs
    }
}

/// The folders of the charts that a chart takes from beside it.
pub(crate) fn local_dependencies(chart: &Chart, folder: &Path) -> Vec<PathBuf> {
    chart.dependencies.iter().filter_map(|dependency| folder_of(dependency, folder)).collect()
}

fn folder_of(dependency: &Dependency, parent: &Path) -> Option<PathBuf> {
    Some(paths::join(parent, dependency.node.text("repository")?.strip_prefix("file://")?))
}

fn is_local(chart: &ChartRef) -> bool {
    matches!(chart.location, Location::Local(_))
}

/// Where `helm dependency build` would get a dependency.
fn source_of(dependency: &Dependency, chart: &Chart, folder: &Path) -> ChartRef {
    let (name, repository) = (dependency.name.clone(), dependency.node.text("repository").unwrap_or_default());
    if let Some(folder) = folder_of(dependency, folder) {
        return ChartRef { name, ..ChartRef::local(folder) };
    }
    let version = locked_version(dependency, chart).or_else(|| dependency.version());
    match repository.strip_prefix('@').or(repository.strip_prefix("alias:")) {
        Some(alias) => ChartRef::reference(&format!("{alias}/{name}"), version),
        None if repository.is_empty() => {
            let reason = format!("{} names no repository for it, and lacks it in charts/", chart.name);
            ChartRef { name, version, location: Location::Unknown(reason) }
        }
        None => ChartRef::in_repository(&repository, &name, version),
    }
}

/// The version that the lock file holds, unless the chart has since asked for another.
fn locked_version(dependency: &Dependency, chart: &Chart) -> Option<String> {
    let source = ["Chart.lock", "requirements.lock"].iter().find_map(|name| chart.text(name).ok()?)?;
    let lock = yaml::parse_all(&source).ok()?.into_iter().next()?;
    let own = lock.list("dependencies").iter().filter(|entry| entry.text("name").as_ref() == Some(&dependency.name));
    let range = dependency.version().unwrap_or_else(|| "*".into());
    own.filter_map(|entry| entry.text("version")).find(|version| crate::version::fits(version, &range) == Some(true))
}

fn copy(chart: &Chart) -> Result<PathBuf> {
    // What `.helmignore` names is left out already.
    let kept = chart.files.iter().filter(|(name, _)| *name != ".helmignore");
    let files = kept.map(|(name, file)| Ok((name.as_str(), file.read()?))).collect::<Result<Vec<_>>>()?;
    cleanup::scratch_folder(files.iter().map(|(name, bytes)| (*name, bytes.as_slice())))
}
