//! The machine's own files and environment.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use ignore::WalkBuilder;

use super::{Entry, IgnoreFiles, Kind, Metadata, System, Walk, is_templates_folder};
use crate::error::{Error, Result};
use crate::input;
use crate::sync::lock;

#[derive(Default)]
pub struct Disk {
    /// What each stream gave. It can be read only once, and `--fix` reads every input several times.
    streams: Mutex<BTreeMap<PathBuf, Vec<u8>>>,
}

/// Leaves the streams out, since they may hold secrets.
impl std::fmt::Debug for Disk {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Disk").finish_non_exhaustive()
    }
}

impl Disk {
    fn read_once(&self, name: &Path, read: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        if let Some(bytes) = lock(&self.streams).get(name) {
            return Ok(bytes.clone());
        }
        let bytes = read()?;
        lock(&self.streams).insert(name.to_owned(), bytes.clone());
        Ok(bytes)
    }
}

impl System for Disk {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>> {
        Ok(Box::new(fs::File::open(path)?))
    }

    fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let read = || input::read_bytes(&path.display().to_string(), input::open(self, path)?);
        let is_stream = !path.is_file() || path.starts_with("/dev/stdin") || path.starts_with("/dev/fd");
        if is_stream { self.read_once(path, read) } else { read() }
    }

    fn standard_input(&self) -> Result<Vec<u8>> {
        self.read_once(Path::new("-"), || input::read_bytes("standard input", io::stdin()))
    }

    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        let metadata = path.metadata()?;
        let kind = if metadata.is_file() {
            Kind::File
        } else if metadata.is_dir() {
            Kind::Folder
        } else {
            Kind::Other
        };
        Ok(Metadata { kind, bytes: metadata.len(), id: FileId::new(path, &metadata) })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            entries.push(Entry { name: entry.file_name(), is_link: entry.file_type()?.is_symlink() });
        }
        Ok(entries)
    }

    fn walk(&self, folder: &Path, walk: Walk) -> Vec<Result<PathBuf>> {
        let mut builder = WalkBuilder::new(folder);
        match walk.ignore_files {
            IgnoreFiles::None => builder.standard_filters(false),
            IgnoreFiles::Git => builder.require_git(false).ignore(false),
            IgnoreFiles::Standard => builder.standard_filters(true),
        };
        builder.hidden(true).max_depth(walk.max_depth).sort_by_file_name(Ord::cmp);
        if walk.skips_templates {
            builder.filter_entry(|entry| !is_templates_folder(&Self::default(), entry.path()));
        }
        let found = builder.build().filter_map(|entry| match entry {
            Ok(entry) => Some(Ok(entry.into_path())),
            Err(error) if error.is_io() => Some(Err(Error::new(format!("cannot read {error}")))),
            // A faulty line of an ignore file is no reason to stop.
            Err(_) => None,
        });
        found.collect()
    }

    fn canonical(&self, path: &Path) -> io::Result<PathBuf> {
        path.canonicalize()
    }

    fn environment(&self) -> Vec<(OsString, OsString)> {
        std::env::vars_os().collect()
    }

    fn variable(&self, name: &str) -> Option<String> {
        std::env::var(name).ok()
    }

    fn working_folder(&self) -> io::Result<PathBuf> {
        std::env::current_dir()
    }
}

/// [`System::identity`] on disk, for code that rewrites files and so deals only with those that are there.
pub fn real_path(path: &Path) -> PathBuf {
    Disk::default().identity(path)
}

/// What is the same for every name of a file on disk: any spelling of its path, and its links.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileId(#[cfg(unix)] (u64, u64), #[cfg(not(unix))] PathBuf);

impl FileId {
    pub fn of(path: &Path) -> Option<Self> {
        Self::new(path, &path.metadata().ok()?)
    }

    #[cfg(unix)]
    fn new(_path: &Path, metadata: &fs::Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        Some(Self((metadata.dev(), metadata.ino())))
    }

    #[cfg(not(unix))]
    fn new(path: &Path, _metadata: &fs::Metadata) -> Option<Self> {
        path.canonicalize().ok().map(Self)
    }
}
