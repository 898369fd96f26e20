//! The parameters that an ApplicationSet's generators give, one set for each Application.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::json;

use values_why_base::error::{Error, Result};
use values_why_base::limits::EXPANSIONS;
use values_why_base::placeholder;
use values_why_base::source::Place;
use values_why_base::yaml::Node;
use values_why_engine::release::GitSource;

use super::git_paths;
use super::template::Parameters;
use crate::checkouts::Lookup;
use crate::files::Files;
use crate::{label_selector, paths, tree, values};

pub(super) struct Generators<'a> {
    pub files: &'a Files<'a>,
    /// Whether the templates are Go's, whose parameters nest differently.
    pub is_go: bool,
    /// The `git` generators that read another repository, and so give only a stand-in.
    pub unread: RefCell<Vec<Place>>,
}

impl Generators<'_> {
    /// A generator that asks a cluster or a service gives one set, in which any parameter may exist.
    pub(super) fn expand(&self, generator: &Node) -> Result<Vec<Parameters>> {
        self.expand_after(generator, None)
    }

    /// `earlier` holds the parameters of the generators before it in a matrix.
    fn expand_after(&self, generator: &Node, earlier: Option<&Parameters>) -> Result<Vec<Parameters>> {
        let Some(entry) = generator.entries().iter().find(|entry| &*entry.key != "selector") else {
            return Ok(Vec::new());
        };
        let body = &entry.value;
        let known = |nodes: Vec<Node>| nodes.into_iter().map(|node| self.parameters(node, false)).collect();
        let sets = match &*entry.key {
            "list" => elements(body)?.map(known),
            "git" => self.git(body)?.map(known),
            "matrix" => Some(self.matrix(body)?),
            "merge" => self.merge(body)?,
            _ => None,
        };
        let mut sets = sets.unwrap_or_else(|| vec![self.parameters(tree::empty_map(&body.place), true)]);
        for set in &mut sets {
            if let Some(extra) = body.get("values").filter(|extra| extra.is_map()) {
                let filled = earlier.map_or_else(|| set.filled(extra), |earlier| set.under(earlier).filled(extra));
                let extra = tree::nest("values", filled);
                tree::merge(&mut set.node, &extra);
            }
        }
        if let Some(selector) = generator.get("selector") {
            sets.retain(|set| set.is_open || label_selector::matches(selector, |name| set.text(name)));
        }
        Ok(sets)
    }

    fn parameters(&self, node: Node, is_open: bool) -> Parameters {
        Parameters { node, is_open, is_go: self.is_go, host: self.files.host.clone() }
    }

    /// Each later generator may use the parameters of those before it, which also win a clash.
    fn matrix(&self, body: &Node) -> Result<Vec<Parameters>> {
        let Some((first, rest)) = tree::list(body, "generators")?.split_first() else { return Ok(Vec::new()) };
        let mut sets = self.expand(first)?;
        for generator in rest {
            for left in std::mem::take(&mut sets) {
                let own = self.expand_after(&filled_but_for_values(generator, &left), Some(&left))?;
                sets.extend(own.iter().map(|right| right.under(&left)));
                if sets.len() > EXPANSIONS {
                    return Err(Error::new(format!("this matrix passes the limit of {EXPANSIONS} Applications"))
                        .at(&body.place));
                }
            }
        }
        Ok(sets)
    }

    fn merge(&self, body: &Node) -> Result<Option<Vec<Parameters>>> {
        let all: Vec<_> = tree::list(body, "generators")?.iter().map(|one| self.expand(one)).collect::<Result<_>>()?;
        if all.iter().flatten().any(|set| set.is_open) {
            return Ok(None);
        }
        let keys =
            |set: &Parameters| body.list("mergeKeys").iter().map(|key| set.text(key.as_str()?)).collect::<Vec<_>>();
        let mut all = all.into_iter();
        let mut sets = all.next().unwrap_or_default();
        for over in all.flatten() {
            sets.iter_mut()
                .filter(|set| keys(set) == keys(&over))
                .for_each(|set| tree::merge(&mut set.node, &over.node));
        }
        Ok(Some(sets))
    }

    /// The parameters of a `git` generator. `None` if it reads another repository.
    fn git(&self, body: &Node) -> Result<Option<Vec<Node>>> {
        let system = self.files.system;
        let of_files = body.get("files").is_some();
        let items = tree::list(body, if of_files { "files" } else { "directories" })?;
        let globs = |excluded: bool| {
            items.iter().filter(move |item| item.is_on("exclude") == excluded).filter_map(|item| item.text("path"))
        };
        let list = if of_files { git_paths::files } else { git_paths::folders };
        let matches = |root: &Path| {
            let [included, excluded] = [false, true]
                .map(|excluded| globs(excluded).flat_map(|glob| list(system, root, &glob)).collect::<BTreeSet<_>>());
            &included - &excluded
        };
        // A pattern that starts with a wildcard matches under any folder, so it says nothing about the root.
        let is_anchored = globs(false).any(|glob| !paths::is_glob(glob.split('/').next().unwrap_or_default()));
        let is_root = |root: &PathBuf| (is_anchored || paths::is_top(system, root)) && !matches(root).is_empty();
        // A revision that is filled in later may be the work tree's.
        let revision = tree::field(body, "revision").filter(|revision| !placeholder::is_in(revision));
        let source = GitSource::new(tree::field(body, "repoURL").unwrap_or_default(), revision);
        let root = match self.files.checkouts.find(&body.place, source, |roots| roots.into_iter().find(is_root)) {
            Lookup::Found(root) => root,
            Lookup::Unavailable { error, .. } => return Err(error.at(tree::key_place(body, "revision"))),
            Lookup::Elsewhere(_) => {
                self.unread.borrow_mut().push(tree::key_place(body, "repoURL").clone());
                return Ok(None);
            }
        };
        let mut sets = Vec::new();
        for name in matches(&root) {
            let (folder, file) = if of_files { name.rsplit_once('/').unwrap_or((".", &name)) } else { (&*name, "") };
            let location = self.location(folder, file, body);
            let documents = if of_files {
                self.files.documents(&self.files.named(&paths::join(&root, &name), &body.place)?)?.first().cloned()
            } else {
                None
            };
            let content = documents.unwrap_or_else(|| tree::empty_map(&body.place));
            for mut set in if content.is_map() { vec![content] } else { content.items().to_vec() } {
                tree::merge(&mut set, &location);
                sets.push(set);
            }
        }
        Ok(Some(sets))
    }

    /// The `path` parameters of a folder or a file.
    fn location(&self, folder: &str, file: &str, body: &Node) -> Node {
        let normalized =
            |name: &str| name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
        let segments: Vec<_> = folder.split('/').collect();
        let base = segments.last().copied().unwrap_or_default();
        let mut path = json!({"basename": base, "basenameNormalized": normalized(base), "filename": file, "filenameNormalized": normalized(file)});
        let mut all = json!({});
        if self.is_go {
            path["path"] = folder.into();
            path["segments"] = segments.into();
            all["path"] = path;
        } else {
            all["path"] = folder.into();
            path.as_object().into_iter().flatten().for_each(|(key, value)| all[format!("path.{key}")] = value.clone());
            segments.iter().enumerate().for_each(|(index, segment)| all[format!("path[{index}]")] = (*segment).into());
        }
        let node = Node::from_json(&all, &body.place);
        match tree::field(body, "pathParamPrefix") {
            Some(prefix) => tree::nest(&prefix, node),
            None => node,
        }
    }
}

/// A generator's `values` may use its own parameters too, so they are filled in once it has run.
fn filled_but_for_values(generator: &Node, earlier: &Parameters) -> Node {
    let mut filled = earlier.filled(generator);
    for entry in generator.entries() {
        if let (Some(body), Some(values)) = (tree::get_mut(&mut filled, &entry.key), entry.value.entry("values")) {
            tree::insert(body, "values", &values.place, values.value.clone());
        }
    }
    filled
}

fn elements(list: &Node) -> Result<Option<Vec<Node>>> {
    let mut elements = tree::list(list, "elements")?.to_vec();
    match list.get("elementsYaml") {
        Some(text) if text.as_str().is_some_and(placeholder::is_in) => return Ok(None),
        Some(text) => elements.extend(values::documents(text)?.iter().flat_map(Node::items).cloned()),
        None => {}
    }
    Ok(Some(elements))
}
