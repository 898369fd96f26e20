//! The one way to read files and the environment, so that unsaved text can take a file's place for every reader.

mod disk;
mod overlay;

use std::ffi::OsString;
use std::fmt::Debug;
use std::io::{self, Read};
use std::panic::RefUnwindSafe;
use std::path::{Component, Path, PathBuf};

pub use self::disk::{Disk, FileId, real_path};
pub use self::overlay::Overlay;
use crate::error::Result;

pub trait System: Debug + RefUnwindSafe + Send + Sync {
    /// A file of any size, such as a chart's archive.
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read>>;

    /// The bytes of a file or a pipe, within the size limit. A pipe gives the same bytes each time.
    fn read(&self, path: &Path) -> Result<Vec<u8>>;

    /// Gives the same bytes each time.
    fn standard_input(&self) -> Result<Vec<u8>>;

    /// Follows links.
    fn metadata(&self, path: &Path) -> io::Result<Metadata>;

    /// What a folder holds, in no set order.
    fn list(&self, folder: &Path) -> io::Result<Vec<Entry>>;

    /// A folder and all that is beneath it and not hidden, by name. Links to folders are not followed.
    fn walk(&self, folder: &Path, walk: Walk) -> Vec<Result<PathBuf>>;

    /// The whole path of something that exists, with no link in it.
    fn canonical(&self, path: &Path) -> io::Result<PathBuf>;

    fn environment(&self) -> Vec<(OsString, OsString)>;

    /// A variable of the environment, if it is set to text.
    fn variable(&self, name: &str) -> Option<String>;

    fn working_folder(&self) -> io::Result<PathBuf>;

    fn exists(&self, path: &Path) -> bool {
        self.metadata(path).is_ok()
    }

    fn is_file(&self, path: &Path) -> bool {
        self.metadata(path).is_ok_and(|metadata| metadata.kind == Kind::File)
    }

    fn is_dir(&self, path: &Path) -> bool {
        self.metadata(path).is_ok_and(|metadata| metadata.kind == Kind::Folder)
    }

    /// What is the same for every spelling of a path that exists. Any other path stays as it is.
    fn identity(&self, path: &Path) -> PathBuf {
        self.canonical(path).unwrap_or_else(|_| path.to_owned())
    }

    /// The canonical path that a file has, or would have if it were made.
    fn resolve(&self, path: &Path) -> PathBuf {
        for above in path.ancestors() {
            let start = if above.as_os_str().is_empty() { Path::new(".") } else { above };
            let Ok(mut resolved) = self.canonical(start) else { continue };
            for step in path.components().skip(above.components().count()) {
                if step == Component::ParentDir {
                    resolved.pop();
                } else {
                    resolved.push(step);
                }
            }
            return resolved;
        }
        path.to_owned()
    }
}

#[derive(Clone, Debug)]
pub struct Metadata {
    pub kind: Kind,
    pub bytes: u64,
    /// `None` for what is not on disk.
    pub id: Option<FileId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    /// A pipe, a socket or a device.
    Other,
}

pub struct Entry {
    pub name: OsString,
    pub is_link: bool,
}

/// What a walk leaves out, beside hidden files.
#[derive(Clone, Copy, Default)]
pub struct Walk {
    /// 1 gives only a folder's own entries.
    pub max_depth: Option<usize>,
    pub ignore_files: IgnoreFiles,
    /// Whether the `templates` folder of each chart is left out.
    pub skips_templates: bool,
}

/// The lists of files to ignore that a walk obeys.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum IgnoreFiles {
    #[default]
    None,
    /// Git's, also outside a checkout.
    Git,
    /// Git's inside a checkout, and `.ignore` files.
    Standard,
}

fn is_templates_folder(system: &dyn System, path: &Path) -> bool {
    path.ends_with("templates") && system.is_file(&path.with_file_name("Chart.yaml"))
}
