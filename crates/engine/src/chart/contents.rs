//! The files that templates ask for, each read once for all the releases of a chart.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use values_why_base::error::Result;
use values_why_base::sync::lock;

use super::files::File;

#[derive(Default)]
pub struct Contents(Mutex<FxHashMap<PathBuf, Result<Arc<[u8]>>>>);

impl Contents {
    /// The bytes as Helm sees them.
    pub fn of(&self, file: &File) -> Result<Arc<[u8]>> {
        let read = || file.read_without_bom().map(Arc::from);
        match file {
            File::OnDisk(file) => lock(&self.0).entry(file.path.clone()).or_insert_with(read).clone(),
            File::InMemory(_) => read(),
        }
    }
}

#[cfg(test)]
mod tests {
    use values_why_base::system::Disk;

    use super::*;
    use crate::chart::files::LazyFile;

    #[test]
    fn a_file_that_cannot_be_read_is_an_error_and_not_empty() {
        let folder = tempfile::tempdir().unwrap();
        let gone = LazyFile { path: folder.path().join("gone.txt"), system: Arc::new(Disk::default()) };
        let error = Contents::default().of(&File::OnDisk(gone)).unwrap_err();
        assert!(error.message.starts_with("cannot read") && error.message.contains("gone.txt"), "{error}");
    }
}
