//! The files of a git revision, as a scratch copy that Helm and the readers take like any other folder.
//!
//! A file's copy is at its absolute path beneath the scratch folder, so relative paths between files work there too.
//! Files that git does not track, being ignored or outside the repository, are copied or linked as they are today.

mod dependencies;
mod git;
mod work_tree;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;

use values_why_base::error::{Error, Result};
use values_why_base::limits::CHART_BYTES;
use values_why_base::source::{Origin, Source};

use self::git::{Git, Item};
use crate::resources::{Resources, Scratch};

/// A commit, and as much of its copy as has been asked for. Paths in its fields start at the repository's root.
pub struct Revision {
    git: Git,
    /// The working folder.
    folder: PathBuf,
    /// The scratch folder, which stands for the root of the file system.
    mirror: Arc<Scratch>,
    /// The commit's paths that are not yet copied.
    items: BTreeMap<PathBuf, Item>,
    /// The files and whole folders that git ignores, and those of them that the copy does not have yet.
    ignored: BTreeSet<PathBuf>,
    ignored_to_copy: Vec<PathBuf>,
    /// The paths that differ from the work tree's, on either side.
    changed: BTreeSet<PathBuf>,
    /// The name at the revision, by the name in the work tree.
    former_names: BTreeMap<PathBuf, PathBuf>,
    is_merge_base: bool,
    offline: bool,
}

/// A path without its `.` and `..` steps.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for step in path.components() {
        match step {
            Component::ParentDir => drop(tidy.pop()),
            step => tidy.push(step),
        }
    }
    tidy
}

/// The repository of the working folder if it holds any of the paths, or else that of the first path that has one.
fn find_root(resources: &Resources, folder: &Path, paths: &[&Path]) -> Result<PathBuf> {
    let real: Vec<PathBuf> = paths.iter().filter_map(|path| path.canonicalize().ok()).collect();
    let own = git::root_of(resources, folder);
    if own.as_ref().is_ok_and(|root| real.iter().any(|path| path.starts_with(root))) {
        return own;
    }
    let mut folders = real.iter().filter_map(|path| if path.is_dir() { Some(path.as_path()) } else { path.parent() });
    folders.find_map(|folder| git::root_of(resources, folder).ok()).ok_or_else(|| match own {
        Err(error) if !error.message.contains("not a git repository") => error,
        _ => Error::new("--base compares files with a git revision, and none of these is in a git repository")
            .help("name a chart, a values file or a --from path inside a clone"),
    })
}

impl Revision {
    /// The revision `name` of the repository that the given paths are in, or its merge base with `HEAD`.
    pub fn open(resources: &Resources, name: &str, paths: &[&Path], offline: bool) -> Result<Self> {
        let folder = Path::new(".").canonicalize().map_err(|error| Error::io("read", "the working folder", &error))?;
        let root = find_root(resources, &folder, paths)?;
        let named = git::commit_of(resources, &root, name)?;
        let git = Git::open(resources, &root, &git::merge_base(resources, &root, &named, name)?, offline)?;
        let is_merge_base = git.commit != named;
        Ok(Self { is_merge_base, ..Self::new(git, folder, Arc::new(resources.scratch_folder([])?), offline)? })
    }

    fn new(git: Git, folder: PathBuf, mirror: Arc<Scratch>, offline: bool) -> Result<Self> {
        let mut changed = BTreeSet::new();
        let mut former_names = BTreeMap::new();
        for difference in git.differences()? {
            changed.extend(difference.renamed_to.clone());
            changed.insert(difference.path.clone());
            former_names.extend(difference.renamed_to.map(|now| (now, difference.path)));
        }
        let items = git.items()?.into_iter().collect();
        let ignored_to_copy = git.ignored()?;
        let ignored = ignored_to_copy.iter().cloned().collect();
        let revision = Self {
            git,
            folder,
            mirror,
            items,
            ignored,
            ignored_to_copy,
            changed,
            former_names,
            is_merge_base: false,
            offline,
        };
        // The readers find a repository's root by its `.git` folder, and skip the files that it excludes.
        let exclude = revision.copy_of(Path::new(".git/info/exclude"));
        make_parent(&exclude)?;
        copy_file(&revision.git.own_file("info/exclude")?, &exclude)?;
        revision.git.link_from(&revision.copy_of(Path::new(".git")))?;
        Ok(revision)
    }

    pub(super) fn mirror(&self) -> Arc<Scratch> {
        Arc::clone(&self.mirror)
    }

    pub fn commit(&self) -> &str {
        &self.git.commit
    }

    /// Whether the revision that was named is no ancestor of `HEAD`, so that this is their merge base.
    pub fn is_merge_base(&self) -> bool {
        self.is_merge_base
    }

    /// The folder that stands for the work tree's root in the copy.
    pub fn copied_root(&self) -> PathBuf {
        self.copy_of(Path::new(""))
    }

    /// Copies what a path of the work tree was at the revision, under whatever name, and says where the copy is.
    /// There is nothing at that place if the path is new.
    pub fn locate(&mut self, path: &Path) -> Result<PathBuf> {
        if path.as_os_str() == "-" || path.starts_with(self.mirror.path()) {
            return Ok(path.to_owned());
        }
        let Some(inside) = self.inside(path) else { return Ok(path.to_owned()) };
        self.copy(&inside)?;
        if self.copy_of(&inside).exists() {
            return Ok(self.copy_of(&inside));
        }
        let former = self.former_name(&inside);
        self.copy(&former)?;
        Ok(self.copy_of(&former))
    }

    /// Copies the whole revision. This is needed for files that may name any other file.
    pub fn copy_all(&mut self) -> Result<()> {
        self.copy(Path::new(""))
    }

    /// Lets the copy reach a file or folder outside the repository by the same relative path.
    pub fn lend(&self, path: &Path) {
        let absolute = tidy(&self.folder.join(path));
        if !absolute.starts_with(&self.git.root) && !self.git.root.starts_with(&absolute) {
            copy_or_link(&absolute, &self.mirrored(&absolute));
        }
    }

    /// What a source is called at the revision, whether it was read from the copy or from the work tree.
    pub fn name_of(&self, source: &Source) -> String {
        if source.origin == Origin::Flag {
            return source.name.clone();
        }
        self.name_of_file(Path::new(&source.name)).display().to_string()
    }

    pub fn name_of_file(&self, path: &Path) -> PathBuf {
        let copied = tidy(path).strip_prefix(self.copy_of(Path::new(""))).ok().map(Path::to_owned);
        let present = || self.inside(path).map(|inside| self.former_names.get(&inside).cloned().unwrap_or(inside));
        copied.or_else(present).unwrap_or_else(|| path.to_owned())
    }

    /// The path in the work tree that a path of the copy stands for, or the nearest folder above it that is still there.
    pub fn nearest_present(&self, copy: &Path) -> PathBuf {
        let present = self.git.root.join(copy.strip_prefix(self.copy_of(Path::new(""))).unwrap_or(copy));
        present.ancestors().find(|path| path.exists()).unwrap_or(&present).to_owned()
    }

    /// A text with each path of the copy spelled as the user would.
    pub fn shown(&self, text: &str) -> String {
        let start = |folder: &Path| format!("{}{MAIN_SEPARATOR}", self.mirrored(folder).display());
        let text = text.replace(&start(&self.folder), "").replace(&start(&self.git.root), "");
        text.replace(&self.mirror.path().display().to_string(), "")
    }

    /// Makes a path relative to the repository's root. Links that lead into the repository are followed, but not links
    /// inside it, which may differ at the revision.
    fn inside(&self, path: &Path) -> Option<PathBuf> {
        let absolute = tidy(&self.folder.join(path));
        let mut starts: Vec<&Path> = absolute.ancestors().collect();
        starts.reverse();
        starts.into_iter().find_map(|start| {
            let real = start.canonicalize().ok()?;
            Some(tidy(&real.strip_prefix(&self.git.root).ok()?.join(absolute.strip_prefix(start).ok()?)))
        })
    }

    fn mirrored(&self, absolute: &Path) -> PathBuf {
        let names = absolute.components().filter(|step| matches!(step, Component::Normal(_)));
        self.mirror.path().components().chain(names).collect()
    }

    fn copy_of(&self, inside: &Path) -> PathBuf {
        self.mirrored(&self.git.root.join(inside))
    }

    /// A folder's former name is the one that most of its files came from.
    fn former_name(&self, inside: &Path) -> PathBuf {
        let mut votes: BTreeMap<&Path, usize> = BTreeMap::new();
        for (now, former) in &self.former_names {
            let Some(rest) = now.strip_prefix(inside).ok().filter(|rest| former.ends_with(rest)) else { continue };
            if let Some(folder) = former.ancestors().nth(rest.components().count()) {
                *votes.entry(folder).or_default() += 1;
            }
        }
        votes.into_iter().max_by_key(|(_, votes)| *votes).map_or(inside, |(former, _)| former).to_owned()
    }

    /// Copies all that is at or beneath a path, or on the way to it.
    fn copy(&mut self, wanted: &Path) -> Result<()> {
        let beneath = self.items.range(wanted.to_owned()..).map(|(path, _)| path.as_path());
        let beneath = beneath.take_while(|path| path.starts_with(wanted));
        let paths: Vec<PathBuf> = beneath.chain(wanted.ancestors()).map(Path::to_owned).collect();
        let items: Vec<(PathBuf, Item)> = paths.iter().filter_map(|path| self.items.remove_entry(path)).collect();

        // An unchanged file is copied from the work tree, so that filters and line ends cannot make the two sides
        // differ.
        let mut from_objects = Vec::new();
        for (path, item) in &items {
            match item {
                Item::Submodule(commit) => self.copy_submodule(path, commit)?,
                Item::File if !self.changed.contains(path) => {
                    copy_file(&self.git.root.join(path), &self.copy_of(path))?
                }
                Item::File | Item::Link => from_objects.push(path.as_path()),
            }
        }
        self.git.check_out(&from_objects, &self.copy_of(Path::new("")))?;

        for (path, item) in &items {
            if *item == Item::Link {
                self.follow_link(path)?;
            } else if path.ends_with("Chart.yaml") {
                self.supply_dependencies(path.parent().unwrap_or(path))?;
            }
        }
        let is_wanted = |path: &mut PathBuf| path.starts_with(wanted) || wanted.starts_with(&path);
        for path in self.ignored_to_copy.extract_if(.., is_wanted).collect::<Vec<_>>() {
            if !dependencies::is_downloaded(&self.git.root, &path) {
                copy_or_link(&self.git.root.join(&path), &self.copy_of(&path));
            }
        }
        Ok(())
    }

    /// Makes an absolute path reachable in the copy.
    fn make_reachable(&mut self, absolute: &Path) -> Result<()> {
        self.lend(absolute);
        absolute.strip_prefix(&self.git.root).map_or(Ok(()), |inside| self.copy(inside))
    }

    fn follow_link(&mut self, inside: &Path) -> Result<()> {
        let copy = self.copy_of(inside);
        // Where the system has no links, git writes a plain file, as it did in the work tree.
        let Ok(target) = fs::read_link(&copy) else { return Ok(()) };
        let absolute = tidy(&self.git.root.join(inside).with_file_name(&target));
        match self.inside(&absolute) {
            // An absolute link into the repository would lead from the copy back into the work tree.
            Some(in_repository) if target.is_absolute() => {
                self.copy(&in_repository)?;
                let relink = fs::remove_file(&copy).and_then(|()| link(&self.copy_of(&in_repository), &copy));
                relink.map_err(|error| Error::io("write", copy.display(), &error))
            }
            _ => self.make_reachable(&absolute),
        }
    }

    /// Copies a submodule at a commit. One that is not checked out stays empty on both sides.
    fn copy_submodule(&mut self, inside: &Path, commit: &str) -> Result<()> {
        let root = self.git.root.join(inside);
        if !root.join(".git").exists() {
            return Ok(());
        }
        let in_submodule = |error: Error| Error {
            message: format!("in the submodule {}: {}", inside.display(), error.message),
            ..error
        };
        let git = Git::open(&self.git.resources, &root, commit, self.offline).map_err(in_submodule)?;
        let mut submodule = Self::new(git, self.folder.clone(), self.mirror.clone(), self.offline)?;
        submodule.copy_all()?;
        self.changed.extend(submodule.changed.iter().map(|path| inside.join(path)));
        self.ignored.extend(submodule.ignored.iter().map(|path| inside.join(path)));
        Ok(())
    }
}

fn make_parent(path: &Path) -> Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all).map_err(|error| Error::io("write", path.display(), &error))
}

/// Copies a file, unless a sparse checkout lacks it or it is too large to be a release's input.
fn copy_file(from: &Path, to: &Path) -> Result<()> {
    if !fs::metadata(from).is_ok_and(|about| about.is_file() && about.len() <= CHART_BYTES) {
        return Ok(());
    }
    make_parent(to)?;
    fs::copy(from, to).map(drop).map_err(|error| Error::io("copy", from.display(), &error))
}

/// Puts one of today's files or folders into the copy, unless the copy has that path.
/// A folder may be huge, so it is only linked.
fn copy_or_link(from: &Path, to: &Path) {
    if to.symlink_metadata().is_ok() {
        return;
    }
    // A failure is ignored, since the path is rarely an input. If it is one, its reader reports it as missing.
    let _ = if from.is_dir() { make_parent(to).map(|()| drop(link(from, to))) } else { copy_file(from, to) };
}

#[cfg(unix)]
fn link(target: &Path, path: &Path) -> std::io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

#[cfg(windows)]
fn link(target: &Path, path: &Path) -> std::io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if target.is_dir() { symlink_dir(target, path) } else { symlink_file(target, path) }
}
