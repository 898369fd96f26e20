//! Lists a chart's files, from a folder or an archive, within the limits.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::read::GzDecoder;

use values_why_base::error::{Error, Result};
use values_why_base::input;
use values_why_base::limits::{CHART_BYTES, CHART_FILES};
use values_why_base::system::{Kind, System};

use super::helmignore::Rules;

/// A chart's files, by their paths from its folder, with `/` between the parts.
pub type Files = BTreeMap<String, File>;

#[derive(Clone)]
pub enum File {
    /// Read only when needed: most of a chart's bytes are documents and CRDs.
    OnDisk(LazyFile),
    InMemory(Arc<[u8]>),
}

#[derive(Clone)]
pub struct LazyFile {
    pub path: PathBuf,
    pub(super) system: Arc<dyn System>,
}

impl File {
    /// `None` for a file of an archive, or of a scratch copy.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::OnDisk(file) => Some(&file.path),
            Self::InMemory(_) => None,
        }
    }

    /// The bytes as Helm sees them, which is without a UTF-8 byte order mark.
    pub fn read_without_bom(&self) -> Result<Vec<u8>> {
        let mut bytes = self.read()?;
        let bom = "\u{feff}".as_bytes();
        if bytes.starts_with(bom) {
            bytes.drain(..bom.len());
        }
        Ok(bytes)
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        match self {
            Self::OnDisk(LazyFile { path, system }) => {
                let mut bytes = Vec::new();
                let read = system.open(path).and_then(|mut file| file.read_to_end(&mut bytes));
                read.map_err(|error| Error::io("read", path.display(), &error))?;
                Ok(bytes)
            }
            Self::InMemory(bytes) => Ok(bytes.to_vec()),
        }
    }
}

#[derive(Default)]
pub(super) struct Budget {
    bytes: u64,
    files: usize,
}

impl Budget {
    fn spend(&mut self, bytes: u64, name: &str) -> Result<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        self.files += 1;
        if self.bytes > CHART_BYTES || self.files > CHART_FILES {
            let limit = format!("{} MiB or {CHART_FILES} files", CHART_BYTES >> 20);
            let error = Error::new(format!("with {name}, the chart passes the limit of {limit}"));
            return Err(error.help("list what is not part of the chart in .helmignore"));
        }
        Ok(())
    }
}

/// The files of a chart's folder or archive, which errors call `shown`.
pub(super) fn list(system: &Arc<dyn System>, path: &Path, shown: &str, budget: &mut Budget) -> Result<Files> {
    if system.is_dir(path) {
        list_folder(system, path, budget)
    } else {
        unpack(input::open(&**system, path)?, shown, budget)
    }
}

pub(super) fn read_into_memory(files: &mut Files) -> Result<()> {
    for file in files.values_mut().filter(|file| matches!(file, File::OnDisk(_))) {
        *file = File::InMemory(file.read()?.into());
    }
    Ok(())
}

fn list_folder(system: &Arc<dyn System>, root: &Path, budget: &mut Budget) -> Result<Files> {
    if !system.is_file(&root.join("Chart.yaml")) {
        return Err(super::missing_metadata(&format!("{}/", root.display())));
    }
    let ignore =
        Some(root.join(".helmignore")).filter(|path| system.is_file(path)).and_then(|path| system.open(&path).ok());
    let rules = Rules::parse(&ignore.map_or(Ok(Vec::new()), |file| input::read_bytes(".helmignore", file))?);
    let mut walk = Walk { system, rules, files: Files::new(), budget, links: Vec::new() };
    walk.folder(root, "")?;
    Ok(walk.files)
}

struct Walk<'a> {
    system: &'a Arc<dyn System>,
    rules: Rules,
    files: Files,
    budget: &'a mut Budget,
    /// The targets of the folder links that the walk is inside.
    links: Vec<PathBuf>,
}

impl Walk<'_> {
    fn folder(&mut self, folder: &Path, prefix: &str) -> Result<()> {
        for entry in self.system.list(folder).map_err(|error| Error::io("read", folder.display(), &error))? {
            let path = folder.join(&entry.name);
            let name = format!("{prefix}{}", entry.name.to_string_lossy());
            let failed = |error| Error::io("read", path.display(), &error);
            let about = self.system.metadata(&path).map_err(failed)?;
            if self.rules.ignores(&name, about.kind == Kind::Folder) {
                continue;
            }
            self.budget.spend(about.bytes, &name)?;
            if about.kind == Kind::File {
                self.files.insert(name, File::OnDisk(LazyFile { path, system: Arc::clone(self.system) }));
            } else if about.kind == Kind::Folder {
                let depth = self.links.len();
                if entry.is_link {
                    let target = self.system.canonical(&path).map_err(failed)?;
                    if self.links.contains(&target) {
                        let error = Error::new(format!("the symbolic link {} makes a loop", path.display()));
                        return Err(error.help("remove the link, or list it in .helmignore"));
                    }
                    self.links.push(target);
                }
                self.folder(&path, &format!("{name}/"))?;
                self.links.truncate(depth);
            }
        }
        Ok(())
    }
}

/// Reads a `.tgz` into memory, leaving out its top folder's name.
pub(super) fn unpack(reader: impl Read, shown: &str, budget: &mut Budget) -> Result<Files> {
    let broken = |error| {
        Error::io("unpack", shown, &error).help("a chart is a folder with a Chart.yaml, or a .tgz from `helm package`")
    };
    let mut archive = tar::Archive::new(GzDecoder::new(reader).take(2 * CHART_BYTES));
    let mut files = Files::new();
    let before = budget.bytes;
    for entry in archive.entries().map_err(broken)? {
        let mut entry = entry.map_err(broken)?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).replace('\\', "/");
        budget.spend(entry.size().saturating_add(path.len() as u64), shown)?;
        if path.starts_with('/') || path.contains(":/") || path.split('/').any(|part| part == "..") {
            return Err(Error::new(format!("{shown} holds a path that leaves its folder: {path}")));
        }
        let parts: Vec<&str> = path.split('/').skip(1).filter(|part| !matches!(*part, "" | ".")).collect();
        if entry.header().entry_type().is_file() && !parts.is_empty() {
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes).map_err(broken)?;
            files.insert(parts.join("/"), File::InMemory(bytes.into()));
        }
    }
    // Headers count towards the budget too: they take time to unpack, and an archive may hold little else.
    let unpacked = 2 * CHART_BYTES - archive.into_inner().limit();
    budget.spend((unpacked / 2).saturating_sub(budget.bytes - before), shown)?;
    Ok(files)
}

/// The files of each folder and archive in `charts/`.
pub(super) fn subcharts(files: &Files, prefix: &str, budget: &mut Budget) -> Result<BTreeMap<String, Files>> {
    let mut found: BTreeMap<String, Files> = BTreeMap::new();
    for (name, file) in files {
        let Some(inner) = name.strip_prefix("charts/").filter(|inner| !inner.starts_with(['_', '.'])) else {
            continue;
        };
        if let Some((folder, rest)) = inner.split_once('/') {
            found.entry(folder.to_owned()).or_default().insert(rest.to_owned(), file.clone());
        } else if inner.ends_with(".tgz") {
            found.insert(inner.to_owned(), unpack(&file.read()?[..], &format!("{prefix}{name}"), budget)?);
        }
    }
    Ok(found)
}
