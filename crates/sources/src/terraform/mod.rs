//! Terraform's and OpenTofu's `helm_release`, evaluated as far as the files on disk allow.

mod block;
mod calls;
mod copies;
mod decode;
mod encode;
mod eval;
mod evaluation_log;
mod functions;
mod json;
mod module;
mod provenance;
mod resource;
mod sets;
mod syntax;
mod template;
#[cfg(test)]
mod tests;
mod text;
mod types;
mod unify;
mod value;
mod values;
mod variables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use values_why_base::input;

use self::calls::{Modules, Reader};
use self::module::Module;
pub(super) use self::module::is_named;
use crate::{Declarations, Options, paths, variants};

/// The releases that `files` declare, or lead to by calling modules. Locals and variables come from each
/// file's whole folder.
pub(super) fn read(files: &[PathBuf], options: &Options) -> Declarations {
    let system = &*options.host.system;
    let mut found = Declarations::default();
    let mut folders = BTreeMap::<&Path, Vec<&Path>>::new();
    for file in files {
        match input::read_file(system, file) {
            Ok(source) if ![module::RESOURCE, "module"].iter().any(|word| source.text.contains(word)) => {}
            Ok(_) => folders.entry(file.parent().unwrap_or(file)).or_default().push(file),
            Err(error) => found.fail(&file.display().to_string(), error),
        }
    }
    let mut modules = Modules::default();
    let read_root = |(folder, named): (&&Path, &Vec<&Path>)| {
        let identity = system.identity(&paths::join(folder, "."));
        let module = modules.entry(identity.clone()).or_insert_with(|| Rc::new(Module::load(system, folder, named)));
        let reader = Reader::run(Rc::clone(module), named, &mut modules, options);
        (identity, reader.called, reader.found)
    };
    found.extend(Declarations::outermost(folders.iter().map(read_root).collect()));
    variants::shorten(&mut found.releases);
    found
}
