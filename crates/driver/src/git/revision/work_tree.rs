//! How the paths of the work tree relate to the revision.

use std::path::{Path, PathBuf};

use super::{Revision, tidy};

impl Revision {
    pub fn root(&self) -> &Path {
        &self.git.root
    }

    /// Makes a path from the working folder absolute.
    pub fn absolute(&self, path: &Path) -> PathBuf {
        self.inside(path).map_or_else(|| tidy(&self.folder.join(path)), |inside| tidy(&self.git.root.join(inside)))
    }

    /// An absolute path as git names it, from the repository's root.
    pub fn as_in_git<'p>(&self, whole: &'p Path) -> &'p Path {
        whole.strip_prefix(&self.git.root).unwrap_or(whole)
    }

    /// The absolute paths of the files that are edited, new or deleted.
    pub fn edited_paths(&self) -> Vec<PathBuf> {
        self.changed.iter().map(|path| self.git.root.join(path)).collect()
    }

    /// Where the copy of an absolute path is, once it has been made.
    pub fn copy_at(&self, whole: &Path) -> PathBuf {
        self.mirrored(whole)
    }

    /// Whether a file, or any in a folder, differs from the revision's.
    pub fn is_edited(&self, path: &Path) -> bool {
        let real = path.canonicalize().ok();
        let names = [self.inside(path), real.and_then(|real| self.inside(&real))];
        names.iter().flatten().any(|inside| self.changed.iter().any(|changed| changed.starts_with(inside)))
    }

    /// Whether a file, and its target if it is a link, is in the repository and not ignored.
    /// True for a file that does not exist.
    pub fn holds(&self, path: &Path) -> bool {
        let Ok(real) = path.canonicalize() else { return !path.exists() };
        let inside = [real.strip_prefix(&self.git.root).ok().map(Path::to_owned), self.inside(path)];
        inside.iter().all(|it| it.as_ref().is_some_and(|it| !it.ancestors().any(|above| self.ignored.contains(above))))
    }

    /// As [`Self::holds`], for a folder with all that is in it.
    pub fn holds_all(&self, path: &Path) -> bool {
        let has_ignored = |inside: PathBuf| self.ignored.iter().any(|ignored| ignored.starts_with(&inside));
        self.holds(path) && !self.inside(path).is_some_and(has_ignored)
    }

    /// Whether the work tree still has the file that the revision calls `name`.
    pub fn is_present(&self, name: &Path) -> bool {
        self.git.root.join(name).exists() || self.former_names.values().any(|former| former == name)
    }

    /// Whether the revision has a file of this name. All of it must have been copied.
    pub fn was_present(&self, name: &Path) -> bool {
        self.copy_of(name).exists()
    }
}
