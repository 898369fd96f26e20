//! A module: the configuration files of one folder, and the variable files that feed it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use hcl_edit::expr::Expression;
use hcl_edit::structure::{Block, Body};

use super::eval::{Evaluator, Scope};
use super::syntax::{self, Amended};
use super::value::Value;
use crate::error::{Error, Result};
use crate::source::Source;
use crate::sources::Broken;
use crate::{input, yaml};

pub const RESOURCE: &str = "helm_release";

pub struct Module {
    folder: PathBuf,
    /// Override files come last.
    files: Vec<(PathBuf, Arc<Source>, Body)>,
    /// What the variable files assign.
    pub inputs: Result<BTreeMap<String, Value>>,
    /// The files that were left out, and why.
    pub notes: Vec<Error>,
}

impl Module {
    /// A file that cannot be read is `broken` if it is `named`. Any other only leaves its declarations unknown.
    pub fn load(folder: &Path, named: &[&Path], var_files: &[PathBuf], broken: &mut Vec<Broken>) -> Self {
        let mut module =
            Self { folder: folder.to_owned(), files: Vec::new(), inputs: Ok(BTreeMap::new()), notes: Vec::new() };
        let listing = std::fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
        let visible = listing.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
        let all: BTreeSet<_> = visible.map(|entry| folder.join(entry.file_name())).filter(|at| at.is_file()).collect();
        let ends = |path: &Path, ends: &[&str]| ends.iter().any(|end| path.to_string_lossy().ends_with(end));

        let mut paths: BTreeSet<_> =
            all.iter().map(PathBuf::as_path).filter(|at| ends(at, &[".tf", ".tofu"])).collect();
        paths.extend(named);
        // OpenTofu reads `x.tofu` in place of `x.tf`.
        paths.retain(|path| !ends(path, &[".tf"]) || !all.contains(&path.with_extension("tofu")));
        for path in paths {
            match input::read_file(path).and_then(|source| Ok((syntax::parse_body(&source)?, source))) {
                Ok((body, source)) => module.files.push((path.to_owned(), source, body)),
                Err(error) if named.contains(&path) => broken.push(Broken { name: path.display().to_string(), error }),
                Err(error) => module.notes.push(error.help("this file's locals and variables are taken as unknown")),
            }
        }
        module.files.sort_by_key(|(path, ..)| is_override(path));

        let standard = ["terraform.tfvars", "terraform.tfvars.json"].map(|name| all.get(&folder.join(name)));
        let automatic = all.iter().filter(|path| ends(path, &[".auto.tfvars", ".auto.tfvars.json"]));
        let var_files = standard.into_iter().flatten().chain(automatic).chain(var_files);
        let assigned: Result<Vec<_>> = var_files.map(|path| module.read_variables(path)).collect();
        module.inputs = assigned.map(|files| files.into_iter().flatten().collect());
        module
    }

    fn read_variables(&self, path: &Path) -> Result<Vec<(String, Value)>> {
        let source = input::read_file(path)?;
        if path.extension().is_some_and(|extension| extension == "json") {
            let documents = yaml::parse_all(&source)?;
            let entries = documents.iter().flat_map(yaml::Node::entries);
            return Ok(entries.map(|entry| (entry.key.to_string(), Value::from_node(&entry.value))).collect());
        }
        let (mut evaluator, scope) = (Evaluator::new(self), Scope::isolated(&source));
        let body = syntax::parse_body(&source)?;
        body.attributes().map(|line| Ok((line.key.to_string(), evaluator.eval(&line.value, &scope)?))).collect()
    }

    /// A path as the configuration writes it, from the folder in which Terraform would run.
    pub fn path(&self, written: &str) -> PathBuf {
        let steps = Path::new(written).components().filter(|step| *step != Component::CurDir);
        let path: PathBuf = self.folder.components().chain(steps).collect();
        if path.as_os_str().is_empty() { ".".into() } else { path }
    }

    fn blocks(&self, kind: &'static str) -> impl Iterator<Item = (&Path, &Arc<Source>, &Block)> {
        self.files.iter().flat_map(move |(path, source, body)| {
            body.get_blocks(kind).map(move |block| (path.as_path(), source, block))
        })
    }

    pub fn local(&self, name: &str) -> Option<(&Arc<Source>, &Expression)> {
        let blocks = self.blocks("locals");
        blocks.filter_map(|(_, source, block)| Some((source, &block.body.get_attribute(name)?.value))).last()
    }

    pub fn variable(&self, name: &str) -> Amended<'_> {
        let blocks = self.blocks("variable").filter(|(.., block)| block.has_exact_labels(&[name]));
        Amended(blocks.map(|(_, source, block)| (source, block)).collect())
    }

    /// Each `helm_release` that one of the `named` files declares or amends, with its label.
    pub fn resources(&self, named: &[&Path]) -> Vec<(&str, Amended<'_>)> {
        let mut resources: Vec<(&str, Amended, bool)> = Vec::new();
        for (path, source, block) in self.blocks("resource") {
            let [kind, label] = &block.labels[..] else { continue };
            if kind.as_str() != RESOURCE {
                continue;
            }
            let base = is_override(path).then(|| resources.iter_mut().find(|(name, ..)| *name == label.as_str()));
            match base.flatten() {
                Some((_, body, is_named)) => {
                    body.0.push((source, block));
                    *is_named |= named.contains(&path);
                }
                None => resources.push((label.as_str(), Amended(vec![(source, block)]), named.contains(&path))),
            }
        }
        resources.into_iter().filter_map(|(name, body, is_named)| is_named.then_some((name, body))).collect()
    }
}

fn is_override(path: &Path) -> bool {
    path.file_stem().is_some_and(|stem| stem == "override" || stem.to_string_lossy().ends_with("_override"))
}
