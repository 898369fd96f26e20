//! Finds everything else in a repository that reads a file, before `--fix` or `--prune` rewrites it.
//!
//! Each edit is tried on every release that can be checked. Any other reader keeps the file, or the key, as it is.

mod commands;
mod expressions;
mod mentions;
mod suspects;
mod texts;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use globset::GlobSet;
use rustc_hash::{FxHashMap, FxHashSet};

use values_why_base::edit::Change;
use values_why_base::error::Result;
use values_why_base::system::{FileId, Overlay};
use values_why_engine::release::{Content, Layer, Release};

use self::texts::Texts;
use crate::charts::local_dependencies;
use crate::discovery::{Discovery, PlannedRelease, Search, local_chart};
use crate::findings::{ReleaseReport, Report};
use crate::pipeline::releases::files_of;
use crate::pipeline::{Job, Pipeline};
use crate::tasks::fix::{OtherReaders, Repository, Task};

/// The repository around the files of one run.
pub struct Readers<'a> {
    pipeline: Pipeline<'a>,
    /// Checks the releases that the command line names.
    check_named: &'a dyn Fn() -> Result<Report>,
    /// The flags of `helm template` that the command line gives to every release.
    flags: &'a [String],
    texts: OnceCell<Texts>,
}

impl<'a> Readers<'a> {
    pub fn new(pipeline: Pipeline<'a>, check_named: &'a dyn Fn() -> Result<Report>, flags: &'a [String]) -> Self {
        Self { pipeline, check_named, flags, texts: OnceCell::new() }
    }

    /// The releases of every environment and overlay, whatever the command line leaves out.
    fn search(&self, texts: &Texts) -> Result<Discovery> {
        let driver = self.pipeline.setup.driver;
        let search = |paths: &[PathBuf], var_files: Vec<PathBuf>| {
            let search = Search {
                paths,
                reading: values_why_sources::Options { var_files, ..driver.reading_options() },
                is_excluded: &|_| false,
                charts: false,
                only: GlobSet::empty(),
                layers: &[],
                flags: self.flags,
                namespace: None,
                is_for_readers: true,
            };
            search.run(driver)
        };
        let mut found = search(&texts.search_paths, Vec::new())?;
        for (var_file, modules) in texts.terraform_environments() {
            found.extend(search(&modules, vec![var_file])?);
        }
        // No file says that a guessed release is deployed, though what it renders may be.
        found.releases.retain(|planned| !planned.release.is_guessed);
        let mut seen = FxHashSet::default();
        found.releases.retain(|planned| seen.insert(inputs(&planned.release)));
        Ok(found)
    }

    /// Whether a release is given one of the files, or has it in its chart.
    fn reads_any(&self, release: &Release, files: &FxHashSet<FileId>) -> bool {
        let mut read = files_of(release);
        if let Some(folder) = local_chart(release) {
            let setup = self.pipeline.setup;
            let chart = setup.driver.fetcher.load(&release.chart, folder, setup.dialect());
            let dependencies = chart.map(|chart| local_dependencies(&chart, folder)).unwrap_or_default();
            read.extend(dependencies.iter().map(|folder| folder.join("values.yaml")));
        }
        read.iter().filter_map(|path| FileId::of(path)).any(|file| files.contains(&file))
    }

    fn check(&self, readers: &[PlannedRelease]) -> Result<Vec<ReleaseReport>> {
        let pipeline = self.pipeline;
        pipeline.each(readers, |planned| {
            let job = Job { release: planned.release.clone(), given: None };
            let checked = pipeline.check(&job).unwrap_or_else(|error| pipeline.broken(&job.release, error));
            ReleaseReport { variant: planned.variant.clone(), ..checked }
        })
    }
}

impl Repository for Readers<'_> {
    fn overlay(&self) -> &Overlay {
        &self.pipeline.setup.driver.resources.overlay
    }

    fn named_releases(&self) -> Result<Report> {
        (self.check_named)()
    }

    fn other_readers(&self, named: &Report, files: &[PathBuf], task: Task) -> Result<OtherReaders> {
        let texts = match self.texts.get() {
            Some(texts) => texts,
            None => {
                let texts = Texts::around(self.pipeline.setup.driver.system(), files)?;
                self.texts.get_or_init(|| texts)
            }
        };
        let Discovery { releases, rest, .. } = self.search(texts)?;
        let named: Vec<&Release> =
            named.releases.iter().filter_map(|it| Some(&it.render_baseline.as_ref()?.release)).collect();
        let every: Vec<&Release> = releases.iter().map(|it| &it.release).chain(named.iter().copied()).collect();
        let mut protected = suspects::protected_files(texts, files, &every, &rest);
        commands::protect_files(texts, files, &every, task, &mut protected);

        let file_ids: FxHashSet<FileId> = files.iter().filter_map(|path| FileId::of(path)).collect();
        let known: FxHashSet<String> = named.iter().map(|release| inputs(release)).collect();
        let mut readers = Vec::new();
        let mut other_inputs = FxHashMap::default();
        for mut planned in releases {
            let own_inputs = inputs(&planned.release);
            if known.contains(&own_inputs) {
                continue;
            }
            if self.reads_any(&planned.release, &file_ids) {
                use_named_chart(&mut planned.release, &named);
                readers.push(planned);
            } else if task == Task::Prune || planned.parent.is_none() {
                // A fix in a parent's values is meant to change the releases that it renders.
                other_inputs.insert(own_inputs, planned.title());
            }
        }
        let checked = self.check(&readers)?;
        for (planned, release) in readers.iter().zip(&checked).filter(|(_, release)| !release.was_checked()) {
            let reason = format!("the release {} reads this file too, and was not checked", release.title());
            for file in files_of(&planned.release).iter().filter_map(|path| FileId::of(path)) {
                protected.entry(file).or_insert_with(|| reason.clone());
            }
        }
        Ok(OtherReaders { checked, protected, other_inputs, broken: rest.broken.len() })
    }

    fn why_key_stays(&self, change: &Change, file: &Path) -> Option<String> {
        let place = expressions::addressing(self.texts.get()?, file, change)?;
        Some(format!("{} addresses this key", place.brief()))
    }
}

/// Gives a release the chart that `--chart` supplies for another release of the very same chart and version.
fn use_named_chart(release: &mut Release, named: &[&Release]) {
    if let Some(twin) = named.iter().find(|twin| twin.origin.as_ref() == Some(&release.chart)) {
        release.origin = Some(std::mem::replace(&mut release.chart, twin.chart.clone()));
    }
}

/// All that a release is made from, as a text that does not depend on how its files were named.
fn inputs(release: &Release) -> String {
    let describe = |layer: &Layer| match &layer.content {
        Content::Tree(tree) => format!("{:?} {}", layer.file().and_then(FileId::of), tree.to_json()),
        Content::Assignments(all) => all.iter().map(|it| format!("{}={};", it.path, it.value.to_json())).collect(),
        Content::ChartFile { path, .. } => path.clone(),
        Content::Discarded { .. } => String::new(),
        Content::Unknown { place, .. } => place.text().to_owned(),
    };
    let layers = release.replaced_defaults.iter().flatten().chain(&release.layers);
    let chart = match local_chart(release).and_then(FileId::of) {
        Some(folder) if release.origin.is_none() => format!("{folder:?}"),
        _ => format!("{:?}", release.origin.as_ref().unwrap_or(&release.chart)),
    };
    let values: Vec<String> = layers.map(describe).collect();
    format!("{:?}", (&release.name, &release.namespace, chart, &release.flags, values))
}
