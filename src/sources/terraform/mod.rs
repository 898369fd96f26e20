//! Terraform's and OpenTofu's `helm_release`, evaluated as far as the files of its folder allow.

mod decode;
mod encode;
mod eval;
mod functions;
mod module;
mod resource;
mod sets;
mod syntax;
mod template;
#[cfg(test)]
mod tests;
mod text;
mod types;
mod value;
mod values;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Broken, Found, Options, Survey};
use crate::input;
use module::Module;

/// The releases that `files` declare. Locals and variables come from each file's whole folder.
pub fn read(files: &[PathBuf], options: &Options) -> Found {
    survey(files, options).into()
}

/// As [`read`], with what was skipped.
pub(super) fn survey(files: &[PathBuf], options: &Options) -> Survey {
    let mut found = Survey::default();
    let mut folders = BTreeMap::<&Path, Vec<&Path>>::new();
    for file in files {
        match input::read_file(file) {
            Ok(source) if !source.text.contains(module::RESOURCE) => {}
            Ok(_) => folders.entry(file.parent().unwrap_or(file)).or_default().push(file),
            Err(error) => found.broken.push(Broken { name: file.display().to_string(), error }),
        }
    }
    for (folder, named) in folders {
        let module = Module::load(folder, &named, &options.var_files, &mut found.broken);
        for (name, body) in module.resources(&named) {
            for release in resource::releases(&module, name, &body, &options.dialect) {
                match release {
                    Ok(release) => found.releases.push(release.into()),
                    Err(broken) => found.broken.push(broken),
                }
            }
        }
    }
    found
}
