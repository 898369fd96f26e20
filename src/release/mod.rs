//! A release: a chart, and the layers of values that it is given. Every input form becomes one.

mod deployer;
mod layer;
pub mod set;

use std::path::{Path, PathBuf};

pub use deployer::Deployer;
pub use layer::{Assignment, Content, Layer, Mangled, Syntax};

use crate::error::Error;
use crate::source::Place;

#[derive(Clone, Debug)]
pub struct Release {
    pub name: String,
    pub namespace: Option<String>,
    pub chart: ChartRef,
    /// The chart that its file names, where `--chart` supplies another.
    pub origin: Option<ChartRef>,
    /// The name and version of the chart that a cluster has for it.
    pub installed: Option<(String, String)>,
    /// Weakest first.
    pub layers: Vec<Layer>,
    /// Layers that take the place of the chart's `values.yaml`, as Flux's `valuesFiles` do.
    pub replaced_defaults: Option<Vec<Layer>>,
    /// Further `helm template` flags, each one word, such as `--include-crds` or `--kube-version=1.30.0`.
    pub flags: Vec<String>,
    pub deployer: Deployer,
    /// Where a file declares this release.
    pub declared: Option<Place>,
    /// What the user should know about how it was read. Each is said once.
    pub notes: Vec<Error>,
}

impl Release {
    pub fn new(name: impl Into<String>, chart: ChartRef) -> Self {
        Self {
            name: name.into(),
            namespace: None,
            chart,
            origin: None,
            installed: None,
            layers: Vec::new(),
            replaced_defaults: None,
            flags: Vec::new(),
            deployer: Deployer::Helm { takes_ownership: false },
            declared: None,
            notes: Vec::new(),
        }
    }

    /// The files on disk that its values stand in.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        self.layers.iter().chain(self.replaced_defaults.iter().flatten()).filter_map(Layer::file)
    }

    /// The values given to a flag, such as `--api-versions`.
    pub fn flag_values<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        self.flags.iter().filter_map(move |word| word.strip_prefix(flag)?.strip_prefix('='))
    }

    /// Whether a switch such as `--is-upgrade` is on.
    pub fn has_switch(&self, flag: &str) -> bool {
        let last = self
            .flags
            .iter()
            .filter_map(|word| word.strip_prefix(flag))
            .rfind(|rest| rest.is_empty() || rest.starts_with('='));
        last.is_some_and(|rest| matches!(rest, "" | "=true" | "=True" | "=TRUE" | "=1" | "=t" | "=T"))
    }

    /// Whether the flags make Helm ask a cluster.
    pub fn asks_cluster(&self) -> bool {
        self.has_switch("--validate") || self.flag_values("--dry-run").any(|mode| mode == "server")
    }
}

/// A chart as a release names it, before anything is fetched.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ChartRef {
    /// The chart's bare name, which `--chart NAME=DIR` matches.
    pub name: String,
    /// A version or a range of versions.
    pub version: Option<String>,
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// A folder or an archive on disk.
    Local(PathBuf),
    /// The chart `name` in the HTTP repository at this URL.
    Repository(String),
    /// What `helm pull` takes by itself: `repo/name`, `oci://…` or an archive's URL.
    Reference { reference: String, plain_http: bool },
    /// A folder of a git repository, at a branch, tag or commit.
    Git { url: String, revision: Option<String>, path: String },
    /// Why the files do not say where the chart is.
    Unknown(String),
}

impl ChartRef {
    pub fn local(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned();
        Self { name, version: None, location: Location::Local(path) }
    }

    /// What stands before the names of its files, once it is at `path`.
    pub(crate) fn shown_as(&self, path: &Path) -> String {
        if matches!(self.location, Location::Local(_)) { path.display().to_string() } else { self.name.clone() }
    }

    /// `repo/name`, `oci://…` or an archive's URL.
    pub fn reference(reference: &str, version: Option<String>) -> Self {
        let last = reference.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let name = last.split([':', '@']).next().unwrap_or_default().to_owned();
        Self { name, version, location: Location::Reference { reference: reference.to_owned(), plain_http: false } }
    }

    /// The chart in a folder of a git repository. At the root, it is named after the repository.
    pub fn in_git(url: String, revision: Option<String>, path: String) -> Self {
        let name = Self::local(if path == "." { url.trim_end_matches(".git") } else { &path }).name;
        Self { name, version: None, location: Location::Git { url, revision, path } }
    }

    /// The chart `name` in an HTTP or `oci://` repository.
    pub fn in_repository(url: &str, name: &str, version: Option<String>) -> Self {
        if url.starts_with("oci://") {
            return Self::reference(&format!("{}/{name}", url.trim_end_matches('/')), version);
        }
        Self { name: name.to_owned(), version, location: Location::Repository(url.to_owned()) }
    }
}
