//! The files that templates ask for, each read once for all the releases of a chart.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::files::File;
use crate::cleanup::lock;

#[derive(Default)]
pub(crate) struct Contents(Mutex<FxHashMap<PathBuf, Arc<[u8]>>>);

impl Contents {
    /// The bytes as Helm sees them. A file that cannot be read has none.
    pub fn of(&self, file: &File) -> Arc<[u8]> {
        let read = || file.read_without_bom().unwrap_or_default().into();
        match file {
            File::OnDisk(path) => Arc::clone(lock(&self.0).entry(path.clone()).or_insert_with(read)),
            File::InMemory(_) => read(),
        }
    }
}
