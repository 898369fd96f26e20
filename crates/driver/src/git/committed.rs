//! Asks git which of the user's values are committed as plain text.
//! Whoever can read the repository can see those already.

use std::ffi::OsStr;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use values_why_analysis::secrets::{Published, words};
use values_why_base::source::{Origin, Place};
use values_why_base::sync::lock;

use super::revision::Revision;
use crate::process::Running;
use crate::resources::{Resources, Scratch};

/// The repository whose readers a report is for. Git is asked only when a report would show a value.
pub struct Committed {
    resources: Resources,
    base: Mutex<Option<Arc<Base>>>,
    /// The root of the working folder's repository, for a run with no base.
    own_root: OnceLock<Option<PathBuf>>,
    /// By the path that a source was read from. `None` where git does not have the file.
    files: Mutex<FxHashMap<PathBuf, Option<Arc<TrackedFile>>>>,
    /// The cached results of `git grep` for computed texts, by where it looked and by the text.
    searches: Mutex<FxHashMap<(String, String), bool>>,
}

struct Base {
    root: PathBuf,
    /// The folder that stands for the root in the base's copy.
    copy: PathBuf,
    commit: String,
    /// Keeps the copy from being removed, since the places in a report on the base point into it.
    _mirror: Arc<Scratch>,
}

struct TrackedFile {
    /// The base's commit, or empty for the index.
    revision: String,
    /// What git stores, before any filter.
    stored: String,
    /// Whether the file may differ from the stored text without git showing it: a filter such as git-crypt applies, or
    /// it is marked `skip-worktree` or `assume-unchanged`.
    may_differ_unseen: bool,
    /// Whether the file's uncommitted edits are the change that is being reviewed.
    is_under_review: bool,
}

/// What git prints, if it succeeds.
fn git(resources: &Resources, folder: &Path, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Option<String> {
    let mut command = Command::new("git");
    // A hook, such as pre-commit, sets these for the folder that it runs in.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    command.env("GIT_NO_LAZY_FETCH", "1").arg("-C").arg(folder).args(["-c", "core.fsmonitor=false"]);
    let output = Running::start(resources, command.args(arguments)).ok()?.finish().ok()?.into_output().ok()?;
    Some(encoding_rs::UTF_8.decode(&output).0.into_owned())
}

impl Committed {
    pub fn new(resources: &Resources) -> Self {
        Self {
            resources: resources.clone(),
            base: Mutex::default(),
            own_root: OnceLock::new(),
            files: Mutex::default(),
            searches: Mutex::default(),
        }
    }

    pub fn set_base(&self, revision: &Revision) {
        let base = Base {
            root: revision.root().to_owned(),
            copy: self.resources.system().identity(&revision.copied_root()),
            commit: revision.commit().to_owned(),
            _mirror: revision.mirror(),
        };
        *lock(&self.base) = Some(Arc::new(base));
    }

    fn base(&self) -> Option<Arc<Base>> {
        lock(&self.base).clone()
    }

    fn root(&self) -> Option<PathBuf> {
        if let Some(base) = self.base() {
            return Some(base.root.clone());
        }
        let find = || {
            Path::new(git(&self.resources, Path::new("."), ["rev-parse", "--show-toplevel"])?.trim_end())
                .canonicalize()
                .ok()
        };
        self.own_root.get_or_init(find).clone()
    }

    fn file(&self, path: &Path) -> Option<Arc<TrackedFile>> {
        lock(&self.files).entry(path.to_owned()).or_insert_with(|| self.read(path).map(Arc::new)).clone()
    }

    fn read(&self, path: &Path) -> Option<TrackedFile> {
        // For a symbolic link git stores only the target's name, so it is the target that must be tracked.
        let real = path.canonicalize().ok()?;
        let root = &self.root()?;
        let (inside, revision) = match self.base() {
            Some(base) if real.starts_with(&base.copy) => (real.strip_prefix(&base.copy).ok()?, base.commit.clone()),
            _ => (real.strip_prefix(root).ok()?, String::new()),
        };
        let name = inside.to_str()?.replace(MAIN_SEPARATOR, "/");
        let stored = git(&self.resources, root, ["cat-file", "blob", &format!("{revision}:./{name}")])?;
        let filter = git(&self.resources, root, ["check-attr", "-z", "filter", "--", &name])?;
        let is_filtered = !matches!(filter.split('\0').nth(2), Some("unspecified" | "unset"));
        let listing = git(&self.resources, root, ["--literal-pathspecs", "ls-files", "-v", "--", &name])?;
        let may_differ_unseen = is_filtered || !(listing.is_empty() || listing.starts_with('H'));
        let is_under_review = revision.is_empty() && self.is_based_on_head(root);
        Some(TrackedFile { revision, stored, may_differ_unseen, is_under_review })
    }

    /// Whether the base is `HEAD`. With any other base the change is in commits, and an uncommitted edit may be CI's,
    /// such as a password that it filled in.
    fn is_based_on_head(&self, root: &Path) -> bool {
        let Some(base) = self.base() else { return false };
        git(&self.resources, root, ["rev-parse", "HEAD"]).is_some_and(|head| head.trim_end() == base.commit)
    }

    /// Whether any file of the same revision as `file` contains `line`.
    fn search(&self, file: &TrackedFile, line: &str) -> bool {
        let scope = match file.revision.as_str() {
            // The tracked files of the work tree that no filter has decrypted.
            _ if file.is_under_review => ":(attr:!filter)",
            "" => "--cached",
            commit => commit,
        };
        let ask = || {
            // Other users of the machine can see a command's arguments, so the text is passed in a file.
            let pattern_file = self.resources.scratch_file(line.as_bytes()).ok()?;
            let pattern = pattern_file.path().display().to_string();
            let flags = ["grep", "--quiet", "--no-recurse-submodules", "-I", "--word-regexp", "--fixed-strings"];
            git(&self.resources, &self.root()?, flags.into_iter().chain(["-f", &pattern, scope]))
        };
        *lock(&self.searches).entry((scope.to_owned(), line.to_owned())).or_insert_with(|| ask().is_some())
    }
}

impl Published for Committed {
    fn has_value(&self, place: &Place, text: &str) -> bool {
        let Origin::File(path) = &place.source.origin else { return false };
        let Some(file) = self.file(path) else { return false };
        let held = if file.is_under_review && !file.may_differ_unseen { &place.source.text } else { &file.stored };
        let written = place.text();
        if words(text).all(|word| written.contains(word)) {
            return written.lines().all(|line| held.contains(line.trim()));
        }
        // A tool has computed the value, perhaps from a file that git does not track.
        let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        lines.all(|line| held.contains(line) || self.search(&file, line))
    }

    fn has_chart_of(&self, default: &Place) -> bool {
        let Origin::File(path) = &default.source.origin else { return false };
        self.file(path).is_some() || self.file(&path.with_file_name("Chart.yaml")).is_some()
    }
}
