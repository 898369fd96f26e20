//! Text that stands in for files, so that an edit can be tried on every reader before anything is written.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::sync::lock;

/// What is the same for every name of a file: any spelling of its path, and its links.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileId(#[cfg(unix)] (u64, u64), #[cfg(not(unix))] PathBuf);

impl FileId {
    #[cfg(unix)]
    pub fn of(path: &Path) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        path.metadata().ok().map(|file| Self((file.dev(), file.ino())))
    }

    #[cfg(not(unix))]
    pub fn of(path: &Path) -> Option<Self> {
        path.canonicalize().ok().map(Self)
    }
}

/// The bytes that stand in for one file.
pub struct OverlayFile {
    pub file: FileId,
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

/// The readers of five tools and of charts open files on several threads, so this is one table for the program.
static OVERLAY: Mutex<Vec<OverlayFile>> = Mutex::new(Vec::new());

/// Runs `work` as though the files held these bytes.
pub fn with<T>(files: Vec<OverlayFile>, work: impl FnOnce() -> T) -> T {
    *lock(&OVERLAY) = files;
    let result = work();
    lock(&OVERLAY).clear();
    result
}

/// The bytes that stand in for a file.
pub fn bytes(path: &Path) -> Option<Vec<u8>> {
    let files = lock(&OVERLAY);
    if files.is_empty() {
        return None;
    }
    let file = FileId::of(path)?;
    files.iter().find(|overlay| overlay.file == file).map(|overlay| overlay.bytes.clone())
}

/// Whether a file in a folder has a stand-in, so that another program must be given a copy of the folder.
pub fn is_any_in(folder: &Path) -> bool {
    let is_inside = |path: PathBuf| path.ancestors().any(|above| FileId::of(above) == FileId::of(folder));
    lock(&OVERLAY).iter().any(|file| std::path::absolute(&file.path).is_ok_and(is_inside))
}
