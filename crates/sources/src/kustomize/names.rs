//! Whether a HelmRelease's references follow a ConfigMap or Secret that kustomize renames.
//!
//! kustomize knows nothing of HelmReleases, so they do only where a `configurations` file says so.

use std::path::Path;

use values_why_base::source::Place;
use values_why_base::yaml::Node;

use super::build::kustomization_in;
use crate::files::Files;
use crate::object::Object;
use crate::paths;

/// What the kustomizations of one run of kustomize have configured so far.
#[derive(Default)]
pub(super) struct NameReferences {
    followed_kinds: Vec<String>,
    /// Whether a part of the run cannot be read, and so may configure anything.
    pub is_incomplete: bool,
}

impl NameReferences {
    pub(super) fn add(&mut self, kustomization: &Node, folder: &Path, files: &Files) {
        for name in kustomization.list("configurations") {
            let file = files.named(&paths::join(folder, name.as_str().unwrap_or_default()), &name.place);
            let Ok(documents) = file.and_then(|file| files.documents(&file)) else {
                self.is_incomplete = true;
                continue;
            };
            let is_of_values = |field: &Node| field.text("path").is_some_and(|path| path.contains("spec/value"));
            let references = documents.iter().flat_map(|document| document.list("nameReference"));
            let references = references.filter(|reference| reference.list("fieldSpecs").iter().any(is_of_values));
            self.followed_kinds.extend(references.filter_map(|reference| reference.text("kind")));
        }
    }

    /// Sets `is_incomplete` if another kustomization includes the one at `place`, to any depth, and may configure it.
    pub(super) fn look_for_overlays(&mut self, place: &Place, files: &Files) {
        let folder = paths::folder_of(place);
        // Outside a checkout, an overlay is sought beside the base.
        let root = paths::root(files.system, place, |root| paths::is_top(files.system, root))
            .unwrap_or_else(|| paths::join(&folder, ".."));
        let all = files.kustomizations_under(&root, place);
        let mut included = vec![files.system.identity(&folder)];
        let mut next = 0;
        while let Some(part) = included.get(next).cloned() {
            next += 1;
            for (folder, kustomization) in all.iter() {
                let mut items = ["resources", "bases", "components"].iter().flat_map(|field| kustomization.list(field));
                let is_part = |item: &Node| item.as_str().is_some_and(|name| paths::join(folder, name) == part);
                if !included.contains(folder) && items.any(is_part) {
                    self.is_incomplete |= may_configure(kustomization) || has_several_bases(kustomization);
                    included.push(folder.clone());
                }
            }
        }
        let configures = |folder: &Path| {
            let file = kustomization_in(files.system, folder).and_then(|path| files.named(&path, place).ok());
            let documents = file.filter(|file| !place.is_in(file)).and_then(|file| files.documents(&file).ok());
            documents.is_some_and(|documents| documents.iter().any(may_configure))
        };
        self.is_incomplete |= paths::root(files.system, place, configures).is_some();
    }

    /// Marks the objects of the finished run.
    pub(super) fn mark(self, objects: &mut [Object]) {
        for object in objects {
            object.is_followed = self.is_incomplete || self.followed_kinds.iter().any(|kind| kind == object.kind());
        }
    }
}

fn may_configure(kustomization: &Node) -> bool {
    kustomization.get("configurations").is_some() || kustomization.get("components").is_some()
}

/// The `configurations` of one base count for the others too.
fn has_several_bases(kustomization: &Node) -> bool {
    let is_folder =
        |item: &&Node| item.as_str().is_some_and(|name| !name.ends_with(".yaml") && !name.ends_with(".yml"));
    let bases = ["resources", "bases"].iter().flat_map(|field| kustomization.list(field)).filter(is_folder);
    bases.count() > 1
}
