//! Finds every release that some paths deploy: those that files declare, plain charts, and what any of them render.

mod charts;
mod nested;
mod origins;

use std::path::{Path, PathBuf};

use globset::GlobSet;
use rustc_hash::FxHashSet;

use values_why_base::error::{Error, Result};
use values_why_engine::release::{Layer, Location, Release};
use values_why_sources::{Declarations, Declared};

use self::nested::Expander;
pub use self::nested::unfollowed_releases;
use crate::Driver;
use crate::findings::{PassedOnKey, title};
use crate::workers::Workers;

/// Where to look, and what the command line adds to what is found.
pub struct Search<'a> {
    pub paths: &'a [PathBuf],
    pub reading: values_why_sources::Options,
    pub is_excluded: &'a (dyn Fn(&Path) -> bool + Sync),
    /// Whether each chart that no release names is one, also where files declare releases.
    pub charts: bool,
    /// The names of the releases to check. An empty set means all.
    pub only: GlobSet,
    /// Further values, for the releases that no other release renders.
    pub layers: &'a [Layer],
    /// Further flags of `helm template`, and the namespace of a release that has none.
    pub flags: &'a [String],
    pub namespace: Option<&'a str>,
    /// Whether it only seeks the other readers of a file. Then it downloads no chart, and takes no chart for all releases.
    pub is_for_readers: bool,
}

/// A release to check.
#[derive(Clone)]
pub struct PlannedRelease {
    pub release: Release,
    /// Why it is off, if only a variable's default makes it so.
    pub off_by_default: Option<Error>,
    /// What tells it from other releases of its name, such as the environment that it is rendered for.
    pub variant: Option<String>,
    /// The title of the release that renders it.
    pub parent: Option<String>,
    /// The lines of its values that it hands on to the releases which it renders.
    pub passed_on: Vec<PassedOnKey>,
}

/// The releases in some paths.
#[derive(Default)]
pub struct Discovery {
    pub releases: Vec<PlannedRelease>,
    /// Those that `only` does not name. They may still share lines with the others.
    pub left_out: Vec<PlannedRelease>,
    /// What is broken, skipped or worth a note. It holds no release.
    pub rest: Declarations,
}

impl From<Declared> for PlannedRelease {
    fn from(declared: Declared) -> Self {
        let Declared { release, off_by_default, variant } = declared;
        Self { release, off_by_default, variant, parent: None, passed_on: Vec::new() }
    }
}

impl PlannedRelease {
    pub fn title(&self) -> String {
        title(self.release.namespace.as_deref(), &self.release.name)
    }
}

impl Discovery {
    /// Whether there is nothing at all to report on.
    pub fn is_empty(&self) -> bool {
        self.releases.is_empty() && self.rest.broken.is_empty() && self.rest.skipped.is_empty()
    }

    pub fn extend(&mut self, other: Self) {
        self.releases.extend(other.releases);
        self.rest.extend(other.rest);
    }
}

impl Search<'_> {
    /// Fails only if a path does not exist. Finding nothing is no error.
    pub fn run(&self, driver: &Driver) -> Result<Discovery> {
        driver.unless_cancelled(|| self.discover(driver))
    }

    fn discover(&self, driver: &Driver) -> Result<Discovery> {
        let mut rest = values_why_sources::read_declarations(self.paths, &self.reading, self.is_excluded)?;
        let declared: Vec<PlannedRelease> = rest.releases.drain(..).map(|it| self.prepare(it.into(), driver)).collect();
        driver.fetcher.typed_login.note_addresses(declared.iter().filter_map(|it| it.release.chart.address()));
        let takes_every_chart = self.charts || (declared.is_empty() && rest.broken.is_empty());
        let (folders, context) = (std::mem::take(&mut rest.charts), std::mem::take(&mut rest.context));
        let expander = Expander {
            search: self,
            driver,
            context: &context,
            // A download is spared where it cannot lead to anything that was asked for.
            opens_unwanted: !declared.iter().any(|it| self.wants(&it.release)),
            workers: Workers::new(driver.show_progress)?,
        };
        let mut found = Discovery { rest, ..Discovery::default() };
        expander.families(declared).into_iter().for_each(|family| found.extend(family));
        charts::add(&mut found, &folders, takes_every_chart, &expander);
        tell_apart(&mut found.releases);

        (found.releases, found.left_out) = found.releases.into_iter().partition(|it| self.wants(&it.release));
        found.rest.broken.retain(|broken| self.wants_name(&broken.name));
        found.rest.skipped.retain(|skipped| self.wants_name(&skipped.name));
        Ok(found)
    }

    /// Adds what the command line says to a release.
    fn prepare(&self, mut planned: PlannedRelease, driver: &Driver) -> PlannedRelease {
        let (release, is_root) = (&mut planned.release, planned.parent.is_none());
        release.flags.extend(self.flags.iter().cloned());
        release.namespace = release.namespace.take().or_else(|| self.namespace.map(str::to_owned));
        release.layers.extend(self.layers.iter().filter(|_| is_root).cloned());
        let chart_overrides = &driver.fetcher.chart_overrides;
        let for_all = if is_root && !self.is_for_readers { chart_overrides.for_all.as_ref() } else { None };
        if let Some(chart) = chart_overrides.named(&release.chart.name).or(for_all) {
            release.origin = Some(std::mem::replace(&mut release.chart, chart.clone()));
        }
        planned
    }

    fn wants(&self, release: &Release) -> bool {
        self.wants_name(&release.name) || self.wants_name(&title(release.namespace.as_deref(), &release.name))
    }

    fn wants_name(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.is_match(name)
    }
}

/// Where several parents render releases of one name, each is known by its parent.
fn tell_apart(releases: &mut [PlannedRelease]) {
    let (mut seen, mut repeated) = (FxHashSet::default(), FxHashSet::default());
    for planned in releases.iter().filter(|it| it.variant.is_none()) {
        repeated.extend(seen.replace(planned.title()));
    }
    for planned in releases.iter_mut().filter(|it| it.variant.is_none() && repeated.contains(&it.title())) {
        planned.variant.clone_from(&planned.parent);
    }
}

/// The folder of a release's chart, if that is on disk.
pub fn local_chart(release: &Release) -> Option<&Path> {
    match &release.chart.location {
        Location::Local(path) => Some(path),
        _ => None,
    }
}
