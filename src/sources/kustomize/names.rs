//! Whether a HelmRelease's references follow a ConfigMap or Secret that kustomize renames.
//!
//! kustomize knows nothing of HelmReleases, so they do only where a `configurations` file says so.

use std::path::Path;

use super::build::kustomization_in;
use crate::source::Place;
use crate::sources::files::Files;
use crate::sources::object::Object;
use crate::sources::paths;
use crate::yaml::Node;

/// What the kustomizations of one run of kustomize have configured so far.
#[derive(Default)]
pub struct NameReferences {
    followed_kinds: Vec<String>,
    /// Whether a part of the run cannot be read, and so may configure anything.
    pub in_doubt: bool,
}

impl NameReferences {
    pub fn add(&mut self, kustomization: &Node, folder: &Path, files: &Files) {
        for name in kustomization.list("configurations") {
            let file = files.named(&paths::join(folder, name.as_str().unwrap_or_default()), &name.place);
            let Ok(documents) = file.and_then(|file| files.documents(&file)) else {
                self.in_doubt = true;
                continue;
            };
            let is_of_values = |field: &Node| field.text("path").is_some_and(|path| path.contains("spec/value"));
            let references = documents.iter().flat_map(|document| document.list("nameReference"));
            let references = references.filter(|reference| reference.list("fieldSpecs").iter().any(is_of_values));
            self.followed_kinds.extend(references.filter_map(|reference| reference.text("kind")));
        }
    }

    /// Doubts a kustomization that lies beneath one which may include and configure it.
    pub fn look_above(&mut self, place: &Place, files: &Files) {
        let configures = |folder: &Path| {
            let file = kustomization_in(folder).and_then(|path| files.named(&path, place).ok());
            file.is_some_and(|file| {
                !place.is_in(&file) && ["configurations:", "components:"].iter().any(|key| file.text.contains(key))
            })
        };
        self.in_doubt |= paths::root(place, configures).is_some();
    }

    /// Marks the objects of the finished run.
    pub fn mark(self, objects: &mut [Object]) {
        for object in objects {
            object.is_followed = self.in_doubt || self.followed_kinds.iter().any(|kind| kind == object.kind());
        }
    }
}
