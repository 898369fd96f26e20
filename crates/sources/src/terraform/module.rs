//! A module: the configuration files of one folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use values_why_base::error::{Error, Result};
use values_why_base::input;
use values_why_base::source::Source;
use values_why_base::system::System;

use super::block::{Attribute, Block, MergedBlock};
use super::{json, syntax};

pub(super) const RESOURCE: &str = "helm_release";

/// Each ending of a configuration file, with the one that OpenTofu prefers: `main.tofu` hides `main.tf`.
const ENDINGS: [(&str, Option<&str>); 4] =
    [(".tf", Some(".tofu")), (".tofu", None), (".tf.json", Some(".tofu.json")), (".tofu.json", None)];

pub(super) struct Module {
    pub folder: PathBuf,
    /// Override files come last.
    files: Vec<(PathBuf, Block)>,
    /// The files that were left out, and why.
    pub unread: Vec<(PathBuf, Error)>,
}

/// Whether Terraform or OpenTofu reads a file of this name as configuration.
pub(crate) fn is_named(path: &Path) -> bool {
    split_name(path).is_some()
}

/// A configuration file's name without its ending, and the ending that hides it.
fn split_name(path: &Path) -> Option<(&str, Option<&'static str>)> {
    let name = path.file_name()?.to_str()?;
    ENDINGS.iter().find_map(|(ending, preferred)| Some((name.strip_suffix(ending)?, *preferred)))
}

fn is_override(path: &Path) -> bool {
    split_name(path).is_some_and(|(stem, _)| stem == "override" || stem.ends_with("_override"))
}

/// The files of a folder that are not hidden, by name.
pub(super) fn files_in(system: &dyn System, folder: &Path) -> BTreeSet<PathBuf> {
    let listing = system.list(&Path::new(".").join(folder)).into_iter().flatten();
    let visible = listing.filter(|entry| !entry.name.to_string_lossy().starts_with('.'));
    let folder = if folder == Path::new(".") { Path::new("") } else { folder };
    visible.map(|entry| folder.join(entry.name)).filter(|path| system.is_file(path)).collect()
}

fn parse(source: &Arc<Source>) -> Result<Block> {
    if source.name.ends_with(".json") {
        json::parse(source)
    } else {
        Ok(Block::native(source, syntax::parse_body(source)?))
    }
}

impl Module {
    /// The files in `named` are read whatever their names, and are shown as they are spelled there.
    pub(super) fn load(system: &dyn System, folder: &Path, named: &[&Path]) -> Self {
        let all = files_in(system, folder);
        let is_hidden = |path: &Path| {
            let preferred = split_name(path).and_then(|(stem, preferred)| Some(format!("{stem}{}", preferred?)));
            preferred.is_some_and(|preferred| system.is_file(&path.with_file_name(preferred)))
        };
        let is_new = |path: &&Path| is_named(path) && !named.iter().any(|given| given.file_name() == path.file_name());
        let mut paths: Vec<&Path> =
            all.iter().map(PathBuf::as_path).filter(is_new).chain(named.iter().copied()).collect();
        paths.retain(|path| !is_hidden(path));
        paths.sort_by_key(|path| (is_override(path), path.file_name()));
        let mut module = Self { folder: folder.to_owned(), files: Vec::new(), unread: Vec::new() };
        for path in paths {
            match input::read_file(system, path).and_then(|source| parse(&source)) {
                Ok(file) => module.files.push((path.to_owned(), file)),
                Err(error) => module.unread.push((path.to_owned(), error)),
            }
        }
        module
    }

    pub(super) fn blocks(&self, kind: &str) -> impl Iterator<Item = (&Path, &Rc<Block>)> {
        let all = self.files.iter().flat_map(|(path, file)| file.blocks.iter().map(|block| (path.as_path(), block)));
        all.filter(move |(_, block)| block.kind == kind)
    }

    /// The blocks of one type whose labels start with `labels`, each with its overrides.
    fn merged_blocks(&self, kind: &str, labels: &[String]) -> Vec<MergedBlock> {
        let mut all: Vec<MergedBlock> = Vec::new();
        for (path, block) in self.blocks(kind).filter(|(_, block)| block.labels.starts_with(labels)) {
            let base =
                if is_override(path) { all.iter_mut().find(|base| base.first.labels == block.labels) } else { None };
            match base {
                Some(base) => base.overrides.push(Rc::clone(block)),
                None => all.push(MergedBlock { first: Rc::clone(block), overrides: Vec::new() }),
            }
        }
        all
    }

    pub(super) fn local(&self, name: &str) -> Option<&Attribute> {
        self.blocks("locals").filter_map(|(_, block)| block.attribute(name)).last()
    }

    pub(super) fn variable(&self, name: &str) -> Option<MergedBlock> {
        self.merged_blocks("variable", &[name.into()]).pop()
    }

    pub(super) fn resources(&self) -> Vec<MergedBlock> {
        self.merged_blocks("resource", &[RESOURCE.into()])
    }

    /// The `module` blocks.
    pub(super) fn calls(&self) -> Vec<MergedBlock> {
        self.merged_blocks("module", &[])
    }
}
