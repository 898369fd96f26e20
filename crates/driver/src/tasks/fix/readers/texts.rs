//! The text files of the repository that holds some files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::{DirEntry, WalkBuilder};

use values_why_base::error::{Error, Result};
use values_why_base::input;
use values_why_base::limits::REPOSITORY_FILES;
use values_why_base::source::Source;
use values_why_base::system::{System, real_path};
use values_why_sources::paths;

/// Scripts and settings are small. A larger file is data, and the search for releases still reads it.
const LARGEST_TEXT_BYTES: u64 = 1 << 20;
/// The extensions of documentation. No program runs it, so a path in it reads no file.
const PROSE_ENDINGS: [&str; 6] = [".md", ".mdx", ".rst", ".adoc", ".txt", ".html"];
/// Folders that a tool fills with copies.
const TOOL_FOLDERS: [&str; 4] = [".git", ".terraform", ".terragrunt-cache", "node_modules"];

pub(super) struct Texts {
    /// The top of each repository.
    pub roots: Vec<PathBuf>,
    /// Where to search for releases. The hidden folders are listed too, since a search passes over them.
    pub search_paths: Vec<PathBuf>,
    /// Every file that git does not ignore.
    pub paths: Vec<PathBuf>,
    /// The texts that another program may act on: no documentation, and no chart's template.
    pub sources: Vec<Arc<Source>>,
}

impl Texts {
    pub(super) fn around(system: &dyn System, files: &[PathBuf]) -> Result<Self> {
        let here = std::env::current_dir().and_then(|folder| folder.canonicalize()).unwrap_or_default();
        let mut roots: Vec<(PathBuf, bool)> = files.iter().map(|file| root_of(file, &here)).collect();
        roots.sort();
        roots.dedup();
        let mut texts = Self { roots: Vec::new(), search_paths: Vec::new(), paths: Vec::new(), sources: Vec::new() };
        for (root, has_subfolders) in roots {
            texts.add(system, paths::between(&here, &root), has_subfolders)?;
        }
        Ok(texts)
    }

    fn add(&mut self, system: &dyn System, root: PathBuf, has_subfolders: bool) -> Result<()> {
        let is_own = |entry: &DirEntry| {
            let name = entry.file_name();
            let is_templates = name == "templates" && entry.path().with_file_name("Chart.yaml").is_file();
            !is_templates && !TOOL_FOLDERS.iter().any(|folder| name == *folder)
        };
        let mut walk = WalkBuilder::new(&root);
        walk.hidden(false).ignore(false).require_git(false).sort_by_file_name(Ord::cmp).filter_entry(is_own);
        if has_subfolders {
            self.search_paths.push(root.clone());
        } else {
            walk.max_depth(Some(1));
        }
        for entry in walk.build().flatten().filter(|entry| entry.depth() > 0) {
            let path = paths::join(Path::new(""), entry.path());
            let name = entry.file_name().to_string_lossy();
            let Ok(metadata) = path.metadata() else { continue };
            if metadata.is_dir() && has_subfolders && name.starts_with('.') {
                self.search_paths.push(path.clone());
            }
            if !metadata.is_file() {
                continue;
            }
            if metadata.len() <= LARGEST_TEXT_BYTES && !PROSE_ENDINGS.iter().any(|ending| name.ends_with(ending)) {
                // A file that cannot be read as text names no file, so it is skipped.
                self.sources.extend(input::read_file(system, &path).ok());
            }
            self.paths.push(path);
            if self.paths.len() > REPOSITORY_FILES {
                return Err(Error::new(format!("{} has more than {REPOSITORY_FILES} files", root.display())));
            }
        }
        self.roots.push(root);
        Ok(())
    }

    /// Each variable file that Terraform reads only when told to, with the modules that it may be for.
    ///
    /// Those are the modules in the nearest folder at or above the file that has any, or else all modules.
    pub(super) fn terraform_environments(&self) -> Vec<(PathBuf, Vec<PathBuf>)> {
        let is_environment = |path: &&PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let stem = name.trim_end_matches(".json").strip_suffix(".tfvars");
            stem.is_some_and(|stem| stem != "terraform" && !stem.ends_with(".auto"))
        };
        let modules: Vec<&PathBuf> = self.paths.iter().filter(|path| is_terraform(path)).collect();
        let mut environments = Vec::new();
        for var_file in self.paths.iter().filter(is_environment) {
            let has_module = |folder: &&Path| modules.iter().any(|module| module.parent() == Some(folder));
            let nearest = var_file.ancestors().find(has_module);
            let own = modules.iter().filter(|module| nearest.is_none() || module.parent() == nearest);
            environments.push((var_file.clone(), own.map(|path| path.to_path_buf()).collect()));
        }
        environments
    }
}

pub(super) fn is_terraform(path: &Path) -> bool {
    [".tf", ".tofu", ".tf.json", ".tofu.json"].iter().any(|ending| path.to_string_lossy().ends_with(ending))
}

/// The top of a file's repository, and whether its subfolders are a part of it.
///
/// Outside git, the top is the working folder, or else the file's folder. The subfolders of a home or temporary folder
/// are left out, since they hold unrelated projects.
fn root_of(file: &Path, here: &Path) -> (PathBuf, bool) {
    let file = real_path(file);
    let mut checkouts = file.ancestors().filter(|folder| folder.join(".git").exists());
    let root = match checkouts.next() {
        Some(own) => checkouts.take_while(|outer| outer.join(".gitmodules").is_file()).last().unwrap_or(own),
        None if file.starts_with(here) && !is_shared(here) => here,
        None => file.parent().unwrap_or(here),
    };
    (root.to_owned(), !is_shared(root))
}

fn is_shared(folder: &Path) -> bool {
    let shared = [dirs::home_dir(), Some(std::env::temp_dir())];
    folder.parent().is_none() || shared.iter().flatten().any(|shared| real_path(shared) == folder)
}
