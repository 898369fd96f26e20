//! One release from end to end: Helm renders it while the trace runs, and then referees the verdicts.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::chart::Chart;
use crate::confirm::{Referee, Tally};
use crate::dialect::Dialect;
use crate::error::{Error, Result};
use crate::helm::{Fetcher, Finished, Helm, Invocation, Running, values_arguments};
use crate::merge::{Merged, merge};
use crate::path::KeyPath;
use crate::release::{Assignment, Content, Layer, Location, Release, Syntax};
use crate::source::Place;
use crate::trace::{Trace, trace};
use crate::verdict::{Entry, Judge, Secrets};
use crate::{cleanup, input, yaml};

/// What is the same for every release of a run.
#[derive(Clone, Copy)]
pub struct Setup<'a> {
    /// With none, nothing is rendered.
    pub helm: Option<&'a Helm>,
    pub fetcher: &'a Fetcher,
    pub dialect: &'a Dialect,
    pub confirms: bool,
    /// Whether to show the findings in the chart's own `values.yaml`. By default, that depends on the chart.
    pub defaults: Option<bool>,
    /// The key whose readings are recorded.
    pub watched: Option<&'a KeyPath>,
}

/// A release, with the arguments that carried its values if the user typed them.
#[derive(Clone, Debug)]
pub struct Job {
    pub release: Release,
    pub given: Option<Vec<String>>,
}

pub struct Analysis {
    pub release: Release,
    pub merged: Merged,
    pub trace: Trace,
    pub entries: Vec<Entry>,
    pub secrets: Secrets,
    pub render: Option<Finished>,
    pub tally: Tally,
    /// Whether findings in the chart's own `values.yaml` are shown in full, and count.
    pub shows_defaults: bool,
}

pub fn analyse(job: &Job, setup: Setup<'_>) -> Result<Analysis> {
    let mut release = job.release.clone();
    let path = setup.fetcher.locate(&release.chart)?;
    let mut invocation = Invocation::new(&release, path.clone());
    if let Some(helm) = setup.helm.filter(|_| release.has_switch("--dependency-update") && path.is_dir()) {
        return update_first(helm, job, &path, setup);
    }
    let early = setup.helm.zip(job.given.as_ref()).map(|(helm, given)| invocation.start(helm, given)).transpose()?;
    let chart = setup.fetcher.load(&release.chart, &path, setup.dialect)?;
    chart.check_dependencies()?;
    read_chart_files(&mut release, &chart, &path, setup.dialect)?;
    let is_local = matches!(release.chart.location, Location::Local(_)) && path.is_dir();
    let merged = merge(
        &release,
        &chart,
        setup.dialect,
        setup.defaults.unwrap_or(is_local || release.replaced_defaults.is_some()),
    )?;
    let (running, given) = match (setup.helm, &job.given) {
        (Some(helm), None) => {
            if release.replaced_defaults.is_some() {
                invocation = Invocation::new(&release, with_defaults(&merged)?);
            }
            let given = values_arguments(&merged.supplied, &merged.leaves)?;
            (Some(invocation.start(helm, &given)?), given)
        }
        (_, given) => (early, given.clone().unwrap_or_default()),
    };

    let trace = trace(&merged, &release, setup.dialect, setup.watched);
    // Code that passes a limit of the trace may keep Helm busy for ever.
    let (running, hurried) = match (running, trace.gap.as_ref().filter(|_| trace.stopped)) {
        (Some(running), Some(gap)) => (None, Some(running.finish_soon(&gap.message)?)),
        (running, _) => (running, None),
    };
    let mut judge = Judge::new(&merged, &trace, &release, setup.dialect, Secrets::find(&merged, &trace));
    let mut entries = judge.entries();
    // kustomize passes a chart's own values.yaml to Helm again, which makes it no less the chart's.
    let is_repeat =
        |place: &Place| job.given.is_none() && chart.values.as_ref().is_some_and(|own| own.name == place.source.name);
    entries.retain(|entry| merged.leaves[entry.leaf].is_default || !is_repeat(merged.leaves[entry.leaf].place()));
    let is_configured_in_chart = !chart.has_own_templates() || merged.leaves.iter().all(|leaf| leaf.is_default);
    let shows_defaults = setup.defaults.unwrap_or(is_configured_in_chart);
    let start_referee = |helm| Referee::start(helm, &invocation, &given, &judge, &entries, shows_defaults);
    let referee = setup.helm.filter(|_| setup.confirms && !trace.stopped).map(start_referee).transpose()?.flatten();
    let render = running.map(Running::finish).transpose()?.or(hurried);
    let tally = match (referee, &render) {
        (Some(referee), Some(render)) if render.succeeded => referee.finish(&render.stdout, &mut entries)?,
        _ => Tally::default(),
    };
    let secrets = judge.secrets;
    Ok(Analysis { release, merged, trace, entries, secrets, render, tally, shows_defaults })
}

/// `--dependency-update` changes the chart's folder, so Helm must finish before the chart is read.
fn update_first(helm: &Helm, job: &Job, path: &Path, setup: Setup<'_>) -> Result<Analysis> {
    let lacks_dependencies =
        || Chart::load(path, "", setup.dialect).is_ok_and(|chart| chart.check_dependencies().is_err());
    if lacks_dependencies() {
        let updated = helm.output(["dependency".as_ref(), "update".as_ref(), "--".as_ref(), path.as_os_str()]);
        updated.map_err(|error| Error::new(format!("cannot update the chart's dependencies: {}", error.message)))?;
    }
    let mut job = job.clone();
    job.release.flags.retain(|flag| !flag.starts_with("--dependency-update"));
    analyse(&job, setup)
}

/// Replaces each layer that names a file of the chart with that file's layers.
fn read_chart_files(release: &mut Release, chart: &Arc<Chart>, folder: &Path, dialect: &Dialect) -> Result<()> {
    for layers in std::iter::once(&mut release.layers).chain(&mut release.replaced_defaults) {
        let mut read = Vec::new();
        for layer in layers.drain(..) {
            let Content::ChartFile { path, optional, named_at } = &layer.content else {
                read.push(layer);
                continue;
            };
            let beside = || folder.join(path).is_file().then(|| input::read_file(&folder.join(path)));
            match chart.text(path.trim_start_matches("./")).transpose().or_else(beside).transpose()? {
                Some(source) => read.extend(Layer::from_file(&source, dialect)?),
                None if *optional => {}
                None => return Err(Error::new(format!("the chart {} has no file {path}", chart.name)).at(named_at)),
            }
        }
        *layers = read;
    }
    Ok(())
}

/// A copy of the chart whose `values.yaml` holds the release's own defaults.
fn with_defaults(merged: &Merged) -> Result<PathBuf> {
    let read = merged.root.chart.files.iter().map(|(name, file)| Ok((name.as_str(), file.read()?)));
    let mut files: Vec<(&str, Vec<u8>)> = read.collect::<Result<_>>()?;
    files.retain(|(name, _)| *name != ".helmignore");
    files.push(("values.yaml", (yaml::write::flow(&merged.root.defaults.to_json()) + "\n").into_bytes()));
    cleanup::scratch_folder(files.iter().map(|(name, bytes)| (*name, bytes.as_slice())))
}

impl Analysis {
    pub fn judge<'a>(&'a self, dialect: &'a Dialect) -> Judge<'a> {
        Judge::new(&self.merged, &self.trace, &self.release, dialect, self.secrets.clone())
    }

    pub fn manifests(&self) -> Option<&[u8]> {
        self.render.as_ref().filter(|render| render.succeeded).map(|render| render.stdout.as_slice())
    }

    /// Whether Helm was given less than the release really has.
    pub fn lacks_values(&self) -> bool {
        self.merged.unknown_layer.is_some()
            || self.merged.leaves.iter().any(|leaf| leaf.is_unknown() && leaf.loss.is_none())
    }

    /// The same release with more values, by the trace alone.
    pub fn what_if(&self, assignments: Vec<Assignment>, dialect: &Dialect) -> Result<Self> {
        let mut release = self.release.clone();
        release.layers.push(Layer::new(Content::Assignments(assignments), Syntax::Flag));
        let merged = merge(&release, &self.merged.root.chart, dialect, false)?;
        let trace = trace(&merged, &release, dialect, None);
        let mut judge = Judge::new(&merged, &trace, &release, dialect, Secrets::find(&merged, &trace));
        let (entries, secrets) = (judge.entries(), judge.secrets);
        Ok(Self {
            release,
            merged,
            trace,
            entries,
            secrets,
            render: None,
            tally: Tally::default(),
            shows_defaults: false,
        })
    }
}
