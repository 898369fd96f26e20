//! The places on disk that may hold CRDs. Nothing is read until a custom resource asks for its schema.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::{DirEntry, WalkBuilder};

use values_why_base::error::{Error, Result};
use values_why_base::input;
use values_why_base::source::Source;
use values_why_engine::chart::Chart;
use values_why_kubernetes::Definitions;

/// The CRDs that all the releases of a run share.
#[derive(Default)]
pub struct Crds {
    /// Those of `--crds` and the settings.
    named: Definitions,
    /// Those among the files of `--from`.
    found: Definitions,
    /// One for each named path that holds none.
    pub notes: Vec<Error>,
}

impl Crds {
    /// Fails if a named path does not exist.
    pub fn new(named: Vec<PathBuf>, from: Vec<PathBuf>) -> Result<Self> {
        for path in &named {
            path.metadata().map_err(|error| Error::io("read the CRDs in", path.display(), &error))?;
        }
        // The readers of `--from` tell its faults, and have used up any pipe.
        let is_wanted = |text: &Result<Arc<Source>>| text.as_ref().is_ok_and(|it| it.text.contains("openAPIV3Schema"));
        let on_disk = |path: &&PathBuf| path.is_file() || path.is_dir();
        let is_crd =
            |text: Result<Arc<Source>>| text.ok().is_none_or(|it| it.text.contains("CustomResourceDefinition"));
        let empty = named.iter().filter(on_disk).filter(|path| !texts(path, false).any(is_crd));
        let note = |path: &PathBuf| {
            Error::new(format!("{} holds no CRD, so it checks nothing", path.display()))
                .help("a chart's templates are not read: render them to a file first")
        };
        Ok(Self {
            notes: empty.map(note).collect(),
            named: Definitions::new(move || named.iter().flat_map(|path| texts(path, false)).collect()),
            found: Definitions::new(move || {
                from.iter().filter(on_disk).flat_map(|path| texts(path, true)).filter(is_wanted).collect()
            }),
        })
    }

    /// Whether a note says that CRDs which the user named cannot be read.
    pub fn is_about_named(&self, note: &Error) -> bool {
        self.named.has_met(note)
    }

    /// With a chart's own, best first. Helm never upgrades those, so a cluster's may well be newer.
    pub fn with<'a>(&'a self, of_chart: &'a Definitions) -> [&'a Definitions; 3] {
        [&self.named, of_chart, &self.found]
    }
}

/// The files in `crds/` of a chart and its subcharts.
pub fn crds_of(chart: &Arc<Chart>) -> Definitions {
    fn own(chart: &Chart) -> impl Iterator<Item = Result<Arc<Source>>> {
        let names = chart.files.keys().filter(|name| name.starts_with("crds/") && is_manifest(Path::new(name)));
        names.filter_map(|name| chart.text(name).transpose())
    }
    let chart = Arc::clone(chart);
    Definitions::new(move || chart.all().into_iter().flat_map(own).collect())
}

/// A file, or the manifests in a folder but for the templates of charts. `skips_ignored` leaves out what git does.
fn texts(path: &Path, skips_ignored: bool) -> impl Iterator<Item = Result<Arc<Source>>> + use<> {
    let mut walk = WalkBuilder::new(path);
    walk.standard_filters(skips_ignored)
        .hidden(true)
        .sort_by_file_name(Ord::cmp)
        .filter_entry(|entry| entry.file_name() != "templates" || !entry.path().with_file_name("Chart.yaml").is_file());
    let inside = path.is_dir().then(|| walk.build().flatten().map(DirEntry::into_path)).into_iter().flatten();
    let files = inside.filter(|path| is_manifest(path) && path.is_file());
    files.chain((!path.is_dir()).then(|| path.to_owned())).map(|path| input::read_file(&path))
}

fn is_manifest(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["yaml", "yml", "json"].iter().any(|known| extension == *known))
}
