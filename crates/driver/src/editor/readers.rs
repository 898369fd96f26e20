//! Which releases read an open file, and how to read just those again after a keystroke.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use values_why_analysis::Analysis;
use values_why_base::error::{Error, Result};
use values_why_base::input;
use values_why_base::source::{Place, Source, Str};
use values_why_base::system::System;
use values_why_base::yaml::{self, Node};
use values_why_engine::release::{ChartRef, Content, Layer, Release};
use values_why_sources::{Declarations, Declared};

use super::document::{Document, File, Role};
use super::scope::Scope;
use super::workspace::{Workspace, with_search};
use crate::Driver;
use crate::discovery::{Discovery, PlannedRelease, Search, local_chart};
use crate::findings::{ReleaseReport, Report};
use crate::pipeline::Pipeline;
use crate::pipeline::releases::files_of;
use crate::settings;

/// What `helm template` calls a release that is given no name.
const UNNAMED: &str = "release-name";

/// What a search of the whole workspace has shown of one document.
#[derive(Default)]
pub(super) struct Readers {
    /// Where the declared releases that read it are read from.
    scope: Scope,
    /// The charts of those releases. Where they change, so may the scope.
    charts: Vec<ChartRef>,
    /// The releases that another renders, and that read the whole document as a values file.
    rendered: Vec<PlannedRelease>,
    /// Whether a release passes lines of it on to the releases that it renders.
    is_passed_on: bool,
    /// The chart that it is taken to be for, since no release names it.
    guessed_chart: Option<ChartRef>,
    /// If it is named like values and nothing reads it, the workspace's charts, likeliest first.
    pub charts_to_offer: Option<Vec<PathBuf>>,
    /// Whether a release reads it that is skipped or broken.
    has_unchecked_reader: bool,
    /// Whether it had no keys, or did not parse, so that its releases could not be told.
    was_blank: bool,
}

/// The releases that read a document's present text.
#[derive(Default)]
pub(super) struct Releases {
    pub list: Vec<PlannedRelease>,
    /// Those that a pin leaves out.
    pub left_out: Vec<PlannedRelease>,
    /// Why a release could not be read.
    pub errors: Vec<Error>,
    pub notes: Vec<Error>,
    declared_charts: Vec<ChartRef>,
    protected_files: Vec<PathBuf>,
}

impl Readers {
    /// `all` is what the workspace's files declare.
    pub(super) fn find(document: &Document, all: &Discovery, workspace: &Workspace, driver: &Driver) -> Result<Self> {
        let file = &document.file;
        let rendered = workspace.rendered.iter().filter(|planned| has_values_in(file, &planned.release));
        let mut readers = Self {
            is_passed_on: rendered.flat_map(|it| &it.release.layers).any(|it| is_in(file, it) && !is_whole(it, driver)),
            ..Self::default()
        };
        match &document.role {
            Role::Defaults(chart) | Role::Template(chart) => readers.guessed_chart = Some(ChartRef::local(chart)),
            Role::ChartFile => {}
            Role::Other { chart } => {
                let declared: Vec<_> = all.releases.iter().filter(|it| reads(file, &it.release)).collect();
                let is_broken =
                    all.rest.broken.iter().flat_map(|broken| &broken.error.place).any(|place| file.holds(place));
                readers.scope = match declared[..] {
                    [] if is_broken => Scope::of(workspace.folders.clone()),
                    [] => Scope::of(vec![file.path.clone()]),
                    _ => Scope::narrowest(file, &declared, &all.rest.context, workspace, driver),
                };
                readers.has_unchecked_reader = is_broken || all.rest.protected_files.iter().any(|it| file.is(it));
                if !readers.is_passed_on {
                    readers.rendered =
                        workspace.rendered.iter().filter(|it| reads(file, &it.release)).cloned().collect();
                }
                let found = readers.read(document, workspace, driver)?;
                readers.charts = found.declared_charts;
                if found.list.is_empty() {
                    let keys = top_keys(&document.source);
                    readers.was_blank = keys.is_empty();
                    readers.guessed_chart = guess_chart(document, &keys, chart.as_deref(), workspace, driver)?;
                    let is_named_so = file
                        .path
                        .file_name()
                        .map(|name| name.to_string_lossy())
                        .is_some_and(|name| name.contains("values") && !name.starts_with('.'));
                    if is_named_so
                        && readers.guessed_chart.is_none()
                        && !readers.has_unchecked_reader
                        && !is_object(&keys)
                    {
                        readers.charts_to_offer = Some(likeliest_charts(&file.path, &all.rest.charts));
                    }
                }
            }
        }
        // A cancelled search may have taken a scope for too narrow, or git's silence for an answer.
        driver.unless_cancelled(|| Ok(readers))
    }

    /// Whether the workspace need not be searched again for a text that gave these releases.
    pub(super) fn still_hold(&self, document: &Document, releases: &Releases) -> bool {
        let has_same_charts = releases.declared_charts.is_empty() || releases.declared_charts == self.charts;
        has_same_charts && (!self.was_blank || top_keys(&document.source).is_empty())
    }

    pub(super) fn read(&self, document: &Document, workspace: &Workspace, driver: &Driver) -> Result<Releases> {
        let file = &document.file;
        with_search(&*workspace.flags, &self.scope.paths, driver, |search| {
            let Discovery { releases: mut list, rest, .. } = search.declared(driver)?;
            list.retain(|planned| reads(file, &planned.release));
            let declared_charts: Vec<ChartRef> = list.iter().map(|planned| planned.release.chart.clone()).collect();
            let mut list = self.scope.deployed_with(list);
            let mut errors: Vec<Error> = Vec::new();
            // A file that declares nothing may be anything, so it is no fault that it cannot be read as a release.
            if !self.charts.is_empty() || self.has_unchecked_reader {
                let is_own = |error: &Error| list.is_empty() || error.place.as_ref().is_some_and(|it| file.holds(it));
                errors.extend(rest.broken.iter().map(|broken| broken.error.clone()).filter(is_own));
            }
            let guessed = self.guessed_chart.iter().map(|chart| guessed_release(document, chart, search, driver));
            for planned in guessed.chain(self.rendered.iter().map(|it| with_text_of(document, it, driver))) {
                match planned {
                    Ok(planned) => list.push(planned),
                    Err(error) => errors.push(error),
                }
            }
            if self.is_passed_on {
                list = search.with_rendered(list, &rest.context, driver)?;
                list.retain(|planned| planned.parent.is_none() || has_values_in(file, &planned.release));
            }
            let skipped = rest.skipped.iter().filter(|skipped| file.holds(&skipped.source));
            let notes =
                skipped.map(|it| Error::new(format!("{} is not checked: {}", it.name, it.reason)).at(&it.source));
            let mut releases =
                Releases { list, errors, notes: notes.collect(), declared_charts, ..Releases::default() };
            if self.has_unchecked_reader {
                releases.protected_files.push(file.path.clone());
            }
            Ok(releases)
        })
    }

    /// Whether any release read the document when the workspace was searched.
    pub(super) fn has_any(&self) -> bool {
        !self.charts.is_empty() || !self.rendered.is_empty() || self.guessed_chart.is_some()
    }
}

impl Releases {
    pub(super) fn titles(&self) -> Vec<String> {
        self.list.iter().map(title).collect()
    }

    /// Leaves out all but the pinned release, if that is still among them.
    pub(super) fn keep_pinned(&mut self, pinned: Option<&str>) {
        if let Some(position) = self.list.iter().position(|planned| Some(title(planned).as_str()) == pinned) {
            self.keep_only(position);
            self.protected_files.clear();
        }
    }

    pub(super) fn keep_only(&mut self, position: usize) {
        let kept = self.list.remove(position);
        self.left_out.append(&mut std::mem::replace(&mut self.list, vec![kept]));
    }

    /// The files and the charts' folders that the releases are read from, and the settings.
    pub(super) fn inputs(&self, system: &dyn System) -> Vec<PathBuf> {
        let mut inputs = BTreeSet::from([PathBuf::from(settings::FILE_NAME)]);
        for PlannedRelease { release, .. } in &self.list {
            inputs.extend(files_of(release));
            inputs.extend(release.declared.iter().filter_map(|place| place.source.path()).map(Path::to_owned));
            // Half a path may name any folder, however large.
            inputs.extend(local_chart(release).map(|chart| match chart.join("Chart.yaml") {
                metadata if system.is_file(&metadata) || system.is_file(chart) => chart.to_owned(),
                metadata => metadata,
            }));
        }
        inputs.into_iter().collect()
    }

    pub(super) fn check(&self, pipeline: Pipeline<'_>) -> Result<Report> {
        self.check_then(pipeline, |_, _| ())
    }

    /// As [`Self::check`], and lets `add` add to each report while its analysis is at hand.
    pub(super) fn check_then(&self, pipeline: Pipeline<'_>, add: fn(&mut ReleaseReport, &Analysis)) -> Result<Report> {
        let mut report = pipeline.with_shared_secrets(|| {
            let rest = Declarations { protected_files: self.protected_files.clone(), ..Declarations::default() };
            let found = Discovery { releases: self.list.clone(), left_out: self.left_out.clone(), rest };
            pipeline.check_discovered_by(found, &|_, job| pipeline.check_then(job, add))
        })?;
        report.mute_notes(pipeline.policy);
        Ok(report)
    }
}

pub(super) fn title(planned: &PlannedRelease) -> String {
    match &planned.variant {
        Some(variant) => format!("{} ({variant})", planned.title()),
        None => planned.title(),
    }
}

pub(super) fn reads(file: &File, release: &Release) -> bool {
    release.declared.as_ref().is_some_and(|place| file.holds(place))
        || has_values_in(file, release)
        || files_of(release).iter().any(|path| file.is(path))
}

fn has_values_in(file: &File, release: &Release) -> bool {
    release.layers.iter().chain(release.replaced_defaults.iter().flatten()).any(|layer| is_in(file, layer))
}

/// Whether any key of a layer is written in the file. A patch may have added only a few.
fn is_in(file: &File, layer: &Layer) -> bool {
    fn has_key(file: &File, node: &Node) -> bool {
        node.entries().iter().any(|entry| file.holds(&entry.place) || has_key(file, &entry.value))
            || node.items().iter().any(|item| has_key(file, item))
    }
    match &layer.content {
        Content::Tree(tree) | Content::Discarded { tree, .. } => file.holds(&tree.place) || has_key(file, tree),
        Content::Assignments(assignments) => assignments.iter().any(|assignment| file.holds(&assignment.place)),
        Content::ChartFile { .. } | Content::Unknown { .. } => false,
    }
}

/// Whether a layer is what its file gives as a values file, and not a part of it.
fn is_whole(layer: &Layer, driver: &Driver) -> bool {
    fn place_of(layer: &Layer) -> Option<&Place> {
        let (Content::Tree(tree) | Content::Discarded { tree, .. }) = &layer.content else { return None };
        Some(&tree.place)
    }
    let Some(place) = place_of(layer) else { return false };
    Layer::from_file(&place.source, &driver.dialect).is_ok_and(|all| all.iter().any(|it| place_of(it) == Some(place)))
}

/// A release that was read from the saved file, with the document's present text in that file's place.
fn with_text_of(document: &Document, saved: &PlannedRelease, driver: &Driver) -> Result<PlannedRelease> {
    let mut planned = saved.clone();
    let layers = &mut planned.release.layers;
    if let Some(position) = layers.iter().rposition(|layer| is_in(&document.file, layer)) {
        let secret = layers[position].secret;
        let later = layers.split_off(position + 1);
        layers.retain(|layer| !is_in(&document.file, layer));
        layers
            .extend(Layer::from_file(&document.source, &driver.dialect)?.into_iter().map(|it| Layer { secret, ..it }));
        layers.extend(later);
    }
    Ok(planned)
}

/// The keys at the top of a text. One that does not parse has none.
fn top_keys(source: &Arc<Source>) -> Vec<Str> {
    let documents = yaml::parse_all(source).unwrap_or_default();
    documents.iter().flat_map(Node::entries).map(|entry| entry.key.clone()).collect()
}

fn is_object(keys: &[Str]) -> bool {
    ["apiVersion", "kind"].iter().all(|wanted| keys.iter().any(|key| &**key == *wanted))
}

/// Those whose name is in a file's path come first, and then the nearest.
fn likeliest_charts(file: &Path, charts: &[PathBuf]) -> Vec<PathBuf> {
    const MOST_OFFERED: usize = 5;
    let is_named =
        |chart: &Path| chart.file_name().is_some_and(|name| file.to_string_lossy().contains(&*name.to_string_lossy()));
    let mut charts: Vec<PathBuf> = charts
        .iter()
        .filter(|chart| !charts.iter().any(|outer| chart.starts_with(outer.join("charts"))))
        .cloned()
        .collect();
    charts.sort_by_key(|chart| (!is_named(chart), Reverse(chart.iter().zip(file).take_while(|(a, b)| a == b).count())));
    charts.truncate(MOST_OFFERED);
    charts
}

/// The chart of `--chart`, or the one that the file lies in, if the file looks like values for it.
fn guess_chart(
    document: &Document,
    keys: &[Str],
    around: Option<&Path>,
    workspace: &Workspace,
    driver: &Driver,
) -> Result<Option<ChartRef>> {
    let path = &document.file.path;
    let Some(chart) = driver.fetcher.chart_overrides.for_all.clone().or(around.map(ChartRef::local)) else {
        return Ok(None);
    };
    if workspace.flags.layers(driver)?.iter().any(|layer| is_in(&document.file, layer)) {
        return Ok(Some(chart));
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    if !(name.ends_with(".yaml") || name.ends_with(".yml")) || name.starts_with('.') || is_object(keys) {
        return Ok(None);
    }
    let is_in_folder = |folder: &str| path.parent().is_some_and(|parent| parent.ends_with(folder));
    if name.contains("values") || is_in_folder("values") || (around.is_some() && is_in_folder("ci")) {
        return Ok(Some(chart));
    }
    // Under any other name it may be data that the chart reads, so most of its keys must be the chart's.
    let defaults = around.and_then(|folder| input::read_file(driver.system(), &folder.join("values.yaml")).ok());
    let known = defaults.as_ref().map(top_keys).unwrap_or_default();
    Ok(if 2 * keys.iter().filter(|key| known.contains(key)).count() > keys.len() { Some(chart) } else { None })
}

fn guessed_release(
    document: &Document,
    chart: &ChartRef,
    search: &Search<'_>,
    driver: &Driver,
) -> Result<PlannedRelease> {
    let mut release = Release::new(UNNAMED, chart.clone());
    release.declared = Some(document.first_line());
    release.is_guessed = true;
    if !document.role.is_part_of_chart() && !search.layers.iter().any(|layer| is_in(&document.file, layer)) {
        release.layers = Layer::from_file(&document.source, &driver.dialect)?;
    }
    Ok(search.prepare(Declared::from(release).into(), driver))
}
