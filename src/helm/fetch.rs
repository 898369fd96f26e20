//! Puts a release's chart on disk. Each is downloaded once, and an exact version is kept for later runs.

use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};

use flate2::read::GzDecoder;
use rustc_hash::FxHashMap;

use super::{Helm, Running, cache_folder, cache_name, store};
use crate::chart::Chart;
use crate::cleanup;
use crate::crds::Crds;
use crate::dialect::Dialect;
use crate::error::{Error, Result};
use crate::limits::CHART_BYTES;
use crate::release::{ChartRef, Location};
use crate::version::Version;

/// Flags of `helm template` that are only about getting the chart.
pub const PULL_FLAGS: [&str; 13] = [
    "--repo", "--version", "--username", "--password", "--ca-file", "--cert-file", "--key-file", "--keyring",
    "--devel", "--insecure-skip-tls-verify", "--pass-credentials", "--plain-http", "--verify",
];

type Once<T> = Arc<OnceLock<Result<T>>>;
/// A git repository and a revision of it.
type Revision = (String, Option<String>);

/// The charts that the user supplies in place of those which the files name.
#[derive(Default)]
pub(crate) struct StandIns {
    pub by_name: Vec<(String, ChartRef)>,
    pub for_all: Option<ChartRef>,
}

impl StandIns {
    pub fn named(&self, name: &str) -> Option<&ChartRef> {
        self.by_name.iter().find(|(own, _)| own == name).map(|(_, chart)| chart)
    }
}

/// A chart with all its dependencies, and where Helm finds it so.
#[derive(Clone)]
pub(crate) struct Completed {
    pub chart: Arc<Chart>,
    pub path: PathBuf,
}

#[derive(Default)]
pub struct Fetcher {
    pub helm: Option<Helm>,
    pub offline: bool,
    /// Whether an exact version may come from an earlier run. `helm template` itself always downloads.
    pub uses_cache: bool,
    /// Further flags for `helm pull`.
    pub flags: Vec<String>,
    /// The CRDs outside the charts. Like those, each is read once for all releases.
    pub(crate) crds: Crds,
    pub(crate) stand_ins: StandIns,
    completed: Mutex<FxHashMap<PathBuf, Once<Completed>>>,
    fetched: Mutex<FxHashMap<ChartRef, Once<PathBuf>>>,
    clones: Mutex<FxHashMap<Revision, Once<PathBuf>>>,
    loaded: Mutex<FxHashMap<PathBuf, Once<Arc<Chart>>>>,
}

fn once<K: std::hash::Hash + Eq, T: Clone>(
    known: &Mutex<FxHashMap<K, Once<T>>>,
    key: K,
    make: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let cell = Arc::clone(cleanup::lock(known).entry(key).or_default());
    cell.get_or_init(make).clone()
}

/// Whether a file unpacks to its end, with the right checksum. One that is too large is for the loader to refuse.
fn is_whole_archive(path: &Path) -> bool {
    let unpack = |file| std::io::copy(&mut GzDecoder::new(file).take(CHART_BYTES), &mut std::io::sink());
    std::fs::File::open(path).and_then(unpack).is_ok_and(|bytes| bytes > 0)
}

impl Fetcher {
    pub fn new(helm: Option<Helm>) -> Self {
        Self { helm, ..Self::default() }
    }

    /// The chart's folder or archive.
    pub fn locate(&self, chart: &ChartRef) -> Result<PathBuf> {
        once(&self.fetched, chart.clone(), || match &chart.location {
            Location::Local(path) if path.exists() => Ok(path.clone()),
            Location::Local(path) => Err(Error::new(format!("there is no chart at {}", path.display()))),
            Location::Unknown(reason) => {
                Err(Error::new(format!("cannot tell where the chart {} is: {reason}", chart.name)))
            }
            Location::Repository(url) => self.pull(chart, &[format!("--repo={url}"), "--".into(), chart.name.clone()]),
            Location::Reference { reference, plain_http } => {
                let flags = plain_http.then(|| "--plain-http".to_owned()).into_iter();
                self.pull(chart, &flags.chain(["--".into(), reference.clone()]).collect::<Vec<_>>())
            }
            Location::Git { url, revision, path } => self.chart_in_git(url, revision.as_deref(), path),
        })
    }

    /// The chart that [`Self::locate`] found, read once however many releases use it.
    pub fn load(&self, chart: &ChartRef, path: &Path, dialect: &Dialect) -> Result<Arc<Chart>> {
        let shown = chart.shown_as(path);
        once(&self.loaded, path.to_owned(), || Chart::load(path, &shown, dialect).map(Arc::new))
    }

    /// What `complete` makes of the chart at `path`, which is asked once however many releases use it.
    pub(crate) fn completed(&self, path: &Path, complete: impl FnOnce() -> Result<Completed>) -> Result<Completed> {
        once(&self.completed, path.to_owned(), complete)
    }

    /// Makes [`Self::load`] read each chart again, since a file of it has changed.
    pub fn forget_charts(&self) {
        cleanup::lock(&self.loaded).clear();
        cleanup::lock(&self.completed).clear();
    }

    fn downloader(&self, what: &str) -> Result<&Helm> {
        match &self.helm {
            _ if self.offline => {
                Err(Error::new(format!("{what} is not in the cache, and --offline forbids downloading it")))
            }
            Some(helm) => Ok(helm),
            None => Err(Error::new(format!("{what} must be downloaded, and Helm is not installed"))
                .help("install Helm, or name a local chart")),
        }
    }

    fn pull(&self, chart: &ChartRef, source: &[String]) -> Result<PathBuf> {
        let is_exact = |version: &str| Version::parse(version).is_some() && version.matches('.').count() >= 2;
        let is_pinned =
            chart.version.as_deref().is_some_and(is_exact) || source.iter().any(|word| word.contains("@sha256:"));
        let name = format!("{}.tgz", cache_name(&format!("{source:?} {:?}", chart.version)));
        let cached = cache_folder().filter(|_| self.uses_cache).map(|folder| folder.join("charts").join(name));
        // A range may come to mean a newer chart, so its last download serves only where nothing may be fetched.
        if let Some(path) = cached.as_ref().filter(|path| (is_pinned || self.offline) && is_whole_archive(path)) {
            return Ok(path.clone());
        }
        let what = format!(
            "the chart {}{}",
            chart.name,
            chart.version.as_ref().map(|version| format!(" {version}")).unwrap_or_default()
        );
        let (helm, folder) = (self.downloader(&what)?, cleanup::scratch_folder([])?);
        let start = ["pull".to_owned(), format!("--destination={}", folder.display())];
        let version = chart.version.iter().map(|version| format!("--version={version}"));
        let arguments = start.into_iter().chain(version).chain(self.flags.iter().chain(source).cloned());
        helm.output(arguments).map_err(|error| Error::new(format!("cannot download {what}: {}", error.message)))?;
        let files = std::fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let archive = files.min_by_key(|path| path.extension().is_some_and(|extension| extension == "prov"));
        let archive = archive.ok_or_else(|| Error::new(format!("Helm downloaded nothing for {what}")))?;
        if !is_whole_archive(&archive) {
            let message =
                format!("the download of {what} is not a whole archive: it was cut off, or is a sign-in page");
            return Err(Error::new(message).help("check the repository's address and credentials, and try again"));
        }
        cached.and_then(|path| store(&path, &std::fs::read(&archive).ok()?));
        Ok(archive)
    }

    fn chart_in_git(&self, url: &str, revision: Option<&str>, path: &str) -> Result<PathBuf> {
        let clone =
            once(&self.clones, (url.to_owned(), revision.map(str::to_owned)), || self.check_out(url, revision))?;
        let inside = Path::new(path.trim_start_matches('/'));
        let folder = clone.join(inside);
        if inside.components().any(|part| part == Component::ParentDir) || !folder.exists() {
            return Err(Error::new(format!("the git repository has no chart at {path}")));
        }
        Ok(folder)
    }

    fn check_out(&self, url: &str, revision: Option<&str>) -> Result<PathBuf> {
        if self.offline && !url.starts_with("file://") && !Path::new(url).is_dir() {
            return Err(Error::new("the chart is in a git repository, and --offline forbids downloading it"));
        }
        let folder = cleanup::scratch_folder([])?;
        let git = |arguments: &[&str]| {
            let mut command = Command::new("git");
            // The address comes from a file that may be anyone's, so it must not name a helper program to run.
            command.env("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh").env("GIT_TERMINAL_PROMPT", "0");
            // A hook, such as pre-commit, sets these for the repository that it runs in.
            command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
            Running::start(command.arg("-C").arg(&folder).args(arguments))?.finish()?.into_output()
        };
        let local = Path::new(url).canonicalize().ok().map(|path| path.display().to_string());
        let (url, revision) = (local.as_deref().unwrap_or(url), revision.unwrap_or("HEAD"));
        let fetched =
            git(&["init", "--quiet"]).and_then(|_| git(&["fetch", "--quiet", "--depth=1", "--", url, revision]));
        let checked_out = fetched.and_then(|_| git(&["checkout", "--quiet", "FETCH_HEAD"])).or_else(|error| {
            // A server may refuse to send one commit, and cannot be asked for a short hash at all.
            let is_hash = revision.len() >= 7 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
            if !is_hash {
                return Err(error);
            }
            git(&["fetch", "--quiet", "--", url, "+refs/heads/*:refs/remotes/origin/*"])?;
            git(&["checkout", "--quiet", revision])
        });
        checked_out
            .map_err(|error| Error::new(format!("cannot fetch the chart's git repository: {}", error.message)))?;
        Ok(folder)
    }
}
