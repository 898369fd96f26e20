//! Asks git about one commit. Whatever git would write goes to a scratch folder, so the repository stays as it is.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use values_why_base::error::{Error, Result};

use crate::process::Running;
use crate::resources::{Resources, Scratch};

/// The most paths on one command line, since Windows limits its length.
const PATHS_PER_COMMAND: usize = 100;
/// A low threshold for renames: a values file may have only a few lines, so one edit changes much of it.
const RENAME_THRESHOLD: &str = "--find-renames=30%";
const SHALLOW_CLONE_HELP: &str = "run `git fetch --unshallow`; with actions/checkout, set `fetch-depth: 0`";

/// A repository, and the commit that its work tree is compared with.
pub(super) struct Git {
    pub resources: Resources,
    pub root: PathBuf,
    pub commit: String,
    /// Holds the indexes and the objects that git writes.
    scratch: Scratch,
    offline: bool,
}

/// What a path of a commit is.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Item {
    File,
    Link,
    /// A submodule, with the commit that it is at.
    Submodule(String),
}

/// A path that differs between the commit and the work tree, or that only one of them has.
pub(super) struct Difference {
    pub path: PathBuf,
    pub renamed_to: Option<PathBuf>,
}

fn command(folder: &Path) -> Command {
    let mut command = Command::new("git");
    // A hook, such as pre-commit, sets these for the folder that it runs in.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    command.env("GIT_TERMINAL_PROMPT", "0").arg("-C").arg(folder);
    command
}

fn output(resources: &Resources, command: &mut Command) -> Result<String> {
    let running = Running::start(resources, command).map_err(|error| error.help("--base needs git: install it"))?;
    let failed = |error: Error| Error::new(format!("git failed: {}", error.message.trim_start_matches("fatal: ")));
    Ok(String::from_utf8_lossy(&running.finish()?.into_output().map_err(failed)?).into_owned())
}

fn rev_parse(resources: &Resources, folder: &Path, arguments: &[&str]) -> Result<String> {
    Ok(output(resources, command(folder).arg("rev-parse").args(arguments))?.trim_end_matches(['\r', '\n']).to_owned())
}

/// The root of the work tree that holds a folder.
pub(super) fn root_of(resources: &Resources, folder: &Path) -> Result<PathBuf> {
    let root = PathBuf::from(rev_parse(resources, folder, &["--show-toplevel"])?);
    root.canonicalize().map_err(|error| Error::io("read", root.display(), &error))
}

fn is_shallow(resources: &Resources, root: &Path) -> bool {
    rev_parse(resources, root, &["--is-shallow-repository"]).is_ok_and(|answer| answer == "true")
}

pub(super) fn commit_of(resources: &Resources, root: &Path, name: &str) -> Result<String> {
    rev_parse(resources, root, &["--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")])
        .map_err(|_| unknown_revision(resources, root, name))
}

/// The newest commit that both `commit` and the work tree descend from. `name` is what the user calls `commit`.
pub(super) fn merge_base(resources: &Resources, root: &Path, commit: &str, name: &str) -> Result<String> {
    // A shallow clone hides the parents of HEAD from every other command, also where it has them.
    let head = output(resources, command(root).args(["cat-file", "commit", "HEAD"])).unwrap_or_default();
    if head.lines().take_while(|line| !line.is_empty()).any(|line| line.strip_prefix("parent ") == Some(commit)) {
        return Ok(commit.to_owned());
    }
    // During a merge, the work tree descends from both `HEAD` and `MERGE_HEAD`.
    let merged = commit_of(resources, root, "MERGE_HEAD").ok();
    match output(resources, command(root).args(["merge-base", commit, "HEAD"]).args(merged)) {
        Ok(base) => Ok(base.trim().to_owned()),
        Err(_) if is_shallow(resources, root) => {
            Err(Error::new(format!("this is a shallow clone, and it lacks the merge base of {name} and HEAD"))
                .help(SHALLOW_CLONE_HELP))
        }
        Err(_) => Err(Error::new(format!("{name} and HEAD have no commit in common"))
            .help("name a revision that this branch started from")),
    }
}

fn unknown_revision(resources: &Resources, root: &Path, name: &str) -> Error {
    if is_shallow(resources, root) {
        return Error::new(format!("this is a shallow clone, and it lacks the revision {name}"))
            .help(SHALLOW_CLONE_HELP);
    }
    Error::new(format!("git knows no revision {name}"))
        .help("name a commit, a tag or a branch such as origin/main; a remote one may need `git fetch` first")
}

impl Git {
    pub(super) fn open(resources: &Resources, root: &Path, name: &str, offline: bool) -> Result<Self> {
        let commit = commit_of(resources, root, name)?;
        let objects = root.join(rev_parse(resources, root, &["--git-path", "objects"])?);
        let alternates = format!("{}\n", objects.display());
        let scratch = resources.scratch_folder([("objects/info/alternates", alternates.as_bytes())])?;
        let git = Self { resources: resources.clone(), root: root.to_owned(), commit, scratch, offline };
        git.run("base-index", ["read-tree", &git.commit])?;
        Ok(git)
    }

    /// One of the repository's own files, such as `index`.
    pub(super) fn own_file(&self, name: &str) -> Result<PathBuf> {
        Ok(self.root.join(rev_parse(&self.resources, &self.root, &["--git-path", name])?))
    }

    /// Makes a scratch folder the `.git` of an extra work tree at the commit, without registering it in the repository.
    /// Git then gives the same remotes, branches and tags in the copy as in the checkout, and knows the tracked files.
    pub(super) fn link_from(&self, git_folder: &Path) -> Result<()> {
        let shared = self.root.join(rev_parse(&self.resources, &self.root, &["--git-common-dir"])?);
        let head = self.own_file("HEAD")?;
        let link = || {
            fs::write(git_folder.join("commondir"), format!("{}\n", shared.display()))?;
            fs::copy(head, git_folder.join("HEAD"))?;
            fs::copy(self.scratch.path().join("base-index"), git_folder.join("index"))
        };
        link().map(drop).map_err(|error| Error::io("write", git_folder.display(), &error))
    }

    fn run(&self, index: &str, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
        let mut command = command(&self.root);
        command.env("GIT_INDEX_FILE", self.scratch.path().join(index));
        command.env("GIT_OBJECT_DIRECTORY", self.scratch.path().join("objects"));
        if self.offline {
            command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_LFS_SKIP_SMUDGE", "1");
        }
        // Each of these features would run a program from the repository, or write beside the repository's index.
        command.arg("-c").arg(format!("core.hooksPath={}", self.scratch.path().join("no-hooks").display()));
        command.args(["-c", "core.fsmonitor=false", "-c", "core.splitIndex=false", "-c", "index.sparse=false"]);
        command.args(["-c", "core.ignoreStat=false"]);
        output(&self.resources, command.args(arguments))
    }

    /// Every path of the commit.
    pub(super) fn items(&self) -> Result<Vec<(PathBuf, Item)>> {
        let item = |line: &str| {
            let (facts, path) = line.split_once('\t')?;
            let item = match facts.split(' ').collect::<Vec<_>>()[..] {
                ["120000", ..] => Item::Link,
                ["160000", _, commit] => Item::Submodule(commit.to_owned()),
                _ => Item::File,
            };
            Some((PathBuf::from(path), item))
        };
        Ok(self.run("base-index", ["ls-tree", "-r", "-z", &self.commit])?.split('\0').filter_map(item).collect())
    }

    /// How the work tree differs from the commit, untracked files included.
    pub(super) fn differences(&self) -> Result<Vec<Difference>> {
        self.copy_index()?;
        self.reveal_hidden_edits()?;
        // This fails on a repository inside this one that has no commit, and still adds all the rest.
        let _ = self.run("index", ["add", "--intent-to-add", "--ignore-errors", "."]);
        let flags = ["diff", "--name-status", "-z", "--no-ext-diff", "--ignore-submodules=dirty", RENAME_THRESHOLD];
        let listing = self.run("index", flags.into_iter().chain([self.commit.as_str(), "--"]))?;
        let mut words = listing.split_terminator('\0');
        let mut differences = Vec::new();
        while let (Some(status), Some(path)) = (words.next(), words.next()) {
            let renamed_to = if status.starts_with('R') { words.next().map(PathBuf::from) } else { None };
            differences.push(Difference { path: path.into(), renamed_to });
        }
        Ok(differences)
    }

    /// Makes git look at the files that are marked `skip-worktree` or `assume-unchanged`.
    fn reveal_hidden_edits(&self) -> Result<()> {
        let listing = self.run("index", ["ls-files", "-v", "-z"])?;
        let mut skipped = Vec::new();
        let mut assumed = Vec::new();
        for (tag, path) in listing.split_terminator('\0').filter_map(|line| line.split_once(' ')) {
            // A file that a sparse checkout leaves out must not count as deleted.
            if matches!(tag, "S" | "s") && self.root.join(path).symlink_metadata().is_ok() {
                skipped.push(path);
            }
            if matches!(tag, "h" | "s") {
                assumed.push(path);
            }
        }
        for (flag, paths) in [("--no-skip-worktree", skipped), ("--no-assume-unchanged", assumed)] {
            for chunk in paths.chunks(PATHS_PER_COMMAND) {
                self.run("index", ["update-index", flag, "--"].iter().chain(chunk))?;
            }
        }
        Ok(())
    }

    /// Copies the index with its modification time, which git needs to notice a file that changed in the second it was
    /// indexed.
    fn copy_index(&self) -> Result<()> {
        let index = self.own_file("index")?;
        let copy = self.scratch.path().join("index");
        let make_copy = || {
            fs::copy(&index, &copy)?;
            fs::File::options().write(true).open(&copy)?.set_modified(fs::metadata(&index)?.modified()?)
        };
        if index.exists() { make_copy().map_err(|error| Error::io("copy", index.display(), &error)) } else { Ok(()) }
    }

    /// The files and whole folders of the work tree that git ignores.
    pub(super) fn ignored(&self) -> Result<Vec<PathBuf>> {
        let listing =
            self.run("index", ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])?;
        Ok(listing.split_terminator('\0').map(|path| PathBuf::from(path.trim_end_matches('/'))).collect())
    }

    /// Writes paths of the commit beneath a folder, with the line ends and filters of a checkout.
    pub(super) fn check_out(&self, paths: &[&Path], folder: &Path) -> Result<()> {
        let prefix = format!("--prefix={}/", folder.display());
        for chunk in paths.chunks(PATHS_PER_COMMAND) {
            let flags = ["checkout-index", "--force", &prefix, "--"].map(OsStr::new);
            self.run("base-index", flags.into_iter().chain(chunk.iter().map(|path| path.as_os_str())))?;
        }
        Ok(())
    }
}
