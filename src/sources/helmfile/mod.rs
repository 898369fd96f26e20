//! helmfile's releases, read without running helmfile or anything that its files name.

mod chart;
mod layers;
mod release;
mod state;
mod templates;
mod unread;

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use self::state::State;
use self::templates::Templates;
use super::files::Files;
use super::walk::Input;
use super::{Options, Survey, paths, tree};
use crate::error::{Error, Result};
use crate::limits::{EXPANSIONS, KUSTOMIZE_DEPTH};
use crate::placeholder;
use crate::source::{Place, Source};
use crate::yaml::Node;

/// Whether helmfile would pick up a file of this name by itself.
pub fn is_named(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.trim_end_matches(".gotmpl");
    let in_folder = path.parent().is_some_and(|folder| folder.ends_with("helmfile.d"));
    (stem.ends_with(".yaml") || stem.ends_with(".yml")) && (in_folder || stem.split('.').any(|part| part == "helmfile"))
}

/// Whether a file of any name holds a helmfile.
pub fn is_in(source: &Source) -> bool {
    let has = |keys: &[&str]| source.text.lines().any(|line| keys.iter().any(|key| line.starts_with(key)));
    has(&["releases:", "helmfiles:", "bases:"])
        && !has(&["kind:", "resources:"])
        && !source.name.contains("ustomization")
}

pub fn read(inputs: &[&Input], files: &Files, options: &Options) -> Survey {
    let read_one = |input: &&Input| {
        let mut reader = Reader {
            templates: Templates::new(files),
            environment: options.environment.as_deref().unwrap_or("default"),
            found: Survey::default(),
            included: FxHashSet::default(),
            depth: 0,
            loads: 0,
        };
        let state = files.given(&input.path).and_then(|source| reader.load(&source, Json::Null));
        let read = state.and_then(|state| {
            state.check_environment(reader.environment)?;
            reader.read(&state)
        });
        if let Err(error) = read {
            reader.found.fail(&input.path.display().to_string(), error);
        }
        (paths::identity(&input.path), reader.included, reader.found)
    };
    let all: Vec<_> = inputs.iter().map(read_one).collect();
    // A file that another one includes is read only as a part of that one, whose values it may need.
    let acyclic = all.iter().filter(|(own, included, _)| !included.contains(own));
    let parts: FxHashSet<PathBuf> = acyclic.flat_map(|(_, included, _)| included).cloned().collect();
    let mut found = Survey::default();
    all.into_iter().filter(|(own, ..)| !parts.contains(own)).for_each(|(.., one)| found.extend(one));
    found
}

/// Reads one helmfile, with all that it includes.
struct Reader<'a> {
    templates: Templates<'a>,
    environment: &'a str,
    found: Survey,
    included: FxHashSet<PathBuf>,
    depth: usize,
    loads: usize,
}

impl Reader<'_> {
    fn read(&mut self, state: &State) -> Result<()> {
        for entry in tree::list(&state.root, "helmfiles")? {
            if let Err(error) = self.read_nested(entry, state) {
                self.found.fail(&entry.place.brief(), error);
            }
        }
        let mut releases = Vec::new();
        let listed = state.root.get("releases").filter(|list| list.as_str().is_some_and(placeholder::is_in));
        if let Some(list) = listed {
            return Err(Error::new("these releases depend on something that cannot be known").at(&list.place));
        }
        for item in tree::list(&state.root, "releases")? {
            match release::read(item, state, &self.templates) {
                Ok(release) => releases.extend(release),
                Err(error) => self.found.fail(&item.text("name").unwrap_or_else(|| item.place.brief()), error),
            }
        }
        let unread = unread::layers(state, &self.templates, &releases);
        for mut release in releases {
            release.layers.splice(..0, unread.iter().cloned());
            self.found.add(&release.name.clone(), Ok(release));
        }
        Ok(())
    }

    fn read_nested(&mut self, entry: &Node, parent: &State) -> Result<()> {
        let name = entry.get("path").unwrap_or(entry);
        let is_optional = is_optional(&parent.root);
        let Some(sources) = self.templates.resolve(name, &parent.folder, is_optional)? else {
            return Err(
                Error::new("this helmfile is remote or its name cannot be known, so it is not read").at(&name.place)
            );
        };
        let mut given = parent.given.clone();
        for tree in self.state_values(entry, "values", parent)? {
            state::merge(&mut given, tree.to_json());
        }
        for source in sources {
            self.include(&source, &name.place, |this| {
                let state = this.load(&source, given.clone())?;
                if state.check_environment(this.environment).is_ok() { this.read(&state) } else { Ok(()) }
            })?;
        }
        Ok(())
    }

    /// Runs `read` for a file that another one names.
    fn include<T>(&mut self, source: &Source, at: &Place, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.included.insert(paths::identity(Path::new(&source.name)));
        self.loads += 1;
        if self.depth >= KUSTOMIZE_DEPTH || self.loads > EXPANSIONS {
            return Err(Error::new("these helmfiles include one another without end").at(at));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }
}

/// Whether a release, an environment or a helmfile goes on without a file that is missing.
fn is_optional(node: &Node) -> bool {
    node.text("missingFileHandler").is_some_and(|handler| handler != "Error")
}
