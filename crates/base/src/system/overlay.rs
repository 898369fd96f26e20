//! Unsaved text in place of files: an editor's buffers, or the edits that `--fix` is trying.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::{Entry, FileId, Kind, Metadata, System, Walk, is_templates_folder};
use crate::error::Result;
use crate::input;
use crate::sync::lock;

/// Another system, with other bytes for some files. Such a file need not be on disk, and nor need its folder.
pub struct Overlay {
    beneath: Arc<dyn System>,
    /// Replaced as a whole, so that no reader holds the lock while it asks the disk.
    files: Mutex<Arc<Files>>,
}

/// By resolved path.
type Files = BTreeMap<PathBuf, UnsavedFile>;

#[derive(Clone)]
struct UnsavedFile {
    /// As it was named, which may be through a link in another folder.
    path: PathBuf,
    /// Of the file on disk when the bytes were set. It finds the file's hard links.
    id: Option<FileId>,
    bytes: Arc<[u8]>,
}

/// Leaves the bytes out, since they may hold secrets.
impl std::fmt::Debug for Overlay {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_set().entries(self.files().keys()).finish()
    }
}

impl Overlay {
    pub fn new(beneath: Arc<dyn System>) -> Self {
        Self { beneath, files: Mutex::default() }
    }

    pub fn set(&self, path: &Path, bytes: Vec<u8>) {
        let whole = self.working_folder().unwrap_or_default().join(path);
        let file = UnsavedFile { path: whole, id: self.id_on_disk(path), bytes: bytes.into() };
        Arc::make_mut(&mut lock(&self.files)).insert(self.beneath.resolve(path), file);
    }

    pub fn remove(&self, path: &Path) {
        Arc::make_mut(&mut lock(&self.files)).remove(&self.beneath.resolve(path));
    }

    /// Runs `work` as though these files held these bytes too, and then puts back what was set before.
    pub fn with<T>(&self, files: Vec<(PathBuf, Vec<u8>)>, work: impl FnOnce() -> T) -> T {
        let before = self.files();
        for (path, bytes) in files {
            self.set(&path, bytes);
        }
        let result = work();
        *lock(&self.files) = before;
        result
    }

    /// Whether a file has unsaved bytes, under any of its names.
    pub fn has(&self, path: &Path) -> bool {
        self.bytes(path).is_some()
    }

    /// Whether a file in a folder has unsaved bytes, so that another program must be given a copy of the folder.
    pub fn has_any_in(&self, folder: &Path) -> bool {
        let files = self.files();
        if files.is_empty() {
            return false;
        }
        let folder = self.beneath.resolve(folder);
        files.iter().any(|(resolved, file)| {
            resolved.starts_with(&folder) || file.path.ancestors().any(|above| self.beneath.identity(above) == folder)
        })
    }

    fn files(&self) -> Arc<Files> {
        Arc::clone(&lock(&self.files))
    }

    fn id_on_disk(&self, path: &Path) -> Option<FileId> {
        self.beneath.metadata(path).ok()?.id
    }

    fn bytes(&self, path: &Path) -> Option<Arc<[u8]>> {
        let files = self.files();
        if files.is_empty() {
            return None;
        }
        if let Some(file) = files.get(&self.beneath.resolve(path)) {
            return Some(Arc::clone(&file.bytes));
        }
        let id = Some(self.id_on_disk(path)?);
        // The id of a file that has been replaced since may have gone to another file.
        let (_, file) = files.iter().find(|(resolved, file)| file.id == id && self.id_on_disk(resolved) == id)?;
        Some(Arc::clone(&file.bytes))
    }

    /// The files beneath a folder that are not on disk, by their paths from it.
    fn new_files_in(&self, folder: &Path) -> Vec<PathBuf> {
        let files = self.files();
        if files.is_empty() || folder.as_os_str().is_empty() {
            return Vec::new();
        }
        let folder = self.beneath.resolve(folder);
        let inside = files.keys().filter_map(|path| path.strip_prefix(&folder).ok());
        inside.filter(|inside| !self.beneath.exists(&folder.join(inside))).map(Path::to_owned).collect()
    }
}

impl System for Overlay {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>> {
        match self.bytes(path) {
            Some(bytes) => Ok(Box::new(Cursor::new(bytes))),
            None => self.beneath.open(path),
        }
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>> {
        match self.bytes(path) {
            Some(bytes) => input::read_bytes(&path.display().to_string(), &bytes[..]),
            None => self.beneath.read(path),
        }
    }

    fn standard_input(&self) -> Result<Vec<u8>> {
        self.beneath.standard_input()
    }

    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        if let Some(bytes) = self.bytes(path) {
            return Ok(Metadata { kind: Kind::File, bytes: bytes.len() as u64, id: self.id_on_disk(path) });
        }
        match self.beneath.metadata(path) {
            Err(_) if !self.new_files_in(path).is_empty() => Ok(Metadata { kind: Kind::Folder, bytes: 0, id: None }),
            on_disk => on_disk,
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let new_files = self.new_files_in(folder);
        let mut entries = match self.beneath.list(folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && !new_files.is_empty() => Vec::new(),
            on_disk => on_disk?,
        };
        for name in new_files.iter().filter_map(|inside| inside.iter().next()) {
            if !entries.iter().any(|entry| entry.name == name) {
                entries.push(Entry { name: name.to_owned(), is_link: false });
            }
        }
        Ok(entries)
    }

    /// No ignore file hides a file that is not on disk: whoever has it open wants it read.
    fn walk(&self, folder: &Path, walk: Walk) -> Vec<Result<PathBuf>> {
        let new_files = self.new_files_in(folder);
        if new_files.is_empty() {
            return self.beneath.walk(folder, walk);
        }
        let on_disk = if self.beneath.exists(folder) { self.beneath.walk(folder, walk) } else { Vec::new() };
        let mut paths: BTreeSet<PathBuf> = on_disk.iter().flatten().cloned().collect();
        paths.insert(folder.to_owned());
        for inside in new_files {
            let mut path = folder.to_owned();
            for name in inside.iter().take(walk.max_depth.unwrap_or(usize::MAX)) {
                path.push(name);
                if name.as_encoded_bytes().starts_with(b".")
                    || (walk.skips_templates && is_templates_folder(self, &path))
                {
                    break;
                }
                paths.insert(path.clone());
            }
        }
        paths.into_iter().map(Ok).chain(on_disk.into_iter().filter(Result::is_err)).collect()
    }

    fn canonical(&self, path: &Path) -> io::Result<PathBuf> {
        match self.beneath.canonical(path) {
            Err(_) if !self.new_files_in(path).is_empty() => Ok(self.beneath.resolve(path)),
            on_disk => on_disk,
        }
    }

    fn environment(&self) -> Vec<(OsString, OsString)> {
        self.beneath.environment()
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.beneath.variable(name)
    }

    fn working_folder(&self) -> io::Result<PathBuf> {
        self.beneath.working_folder()
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::system::Disk;

    #[cfg(unix)]
    #[test]
    fn every_name_of_a_file_gives_its_unsaved_bytes() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        fs::create_dir(path("inner")).unwrap();
        fs::write(path("a"), "saved").unwrap();
        fs::hard_link(path("a"), path("hard")).unwrap();
        std::os::unix::fs::symlink("../a", path("inner/soft")).unwrap();
        let overlay = Overlay::new(Arc::new(Disk::default()));
        overlay.with(vec![(path("inner/soft"), b"unsaved".to_vec())], || {
            for name in ["a", "hard", "inner/soft", "inner/../a"] {
                assert_eq!(overlay.read(&path(name)).unwrap(), b"unsaved", "{name}");
            }
            assert!(overlay.has_any_in(&path("inner")));
        });
        assert_eq!(overlay.read(&path("a")).unwrap(), b"saved");
    }

    #[test]
    fn a_file_that_is_not_on_disk_is_listed_and_walked_with_its_folder() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        fs::write(path("z"), "").unwrap();
        let overlay = Overlay::new(Arc::new(Disk::default()));
        overlay.set(&path("new/a"), Vec::new());
        overlay.set(&path("new/.hidden"), Vec::new());
        assert!(overlay.is_dir(&path("new")) && overlay.is_file(&path("new/a")) && !overlay.exists(&path("new/b")));
        assert_eq!(overlay.list(&path("new")).unwrap().len(), 2);
        let walked: Vec<PathBuf> = overlay.walk(folder.path(), Walk::default()).into_iter().flatten().collect();
        assert_eq!(walked[1..], ["new", "new/a", "z"].map(path));
    }
}
