//! The inputs for the parts of a kustomization that this reader does not apply to its objects and charts.

use std::path::Path;

use values_why_base::yaml::Node;
use values_why_engine::release::{Input, InputContent};

use super::select::selects;
use crate::object::Object;
use crate::provenance::{Fields, paths_in, whole};
use crate::tree;

/// The fields of a kustomization, and of the `spec` of a Flux Kustomization.
const FOR_OBJECTS: Fields = Fields {
    accounted_for: &[
        "apiVersion", "kind", "metadata", "resources", "bases", "components", "ignoreMissingComponents", "generators",
        "configMapGenerator", "secretGenerator", "generatorOptions", "helmCharts", "helmGlobals",
        "helmChartInflationGenerator", "patches", "patchesStrategicMerge", "patchesJson6902", "replacements",
        "transformers", "images", "replicas", "vars", "namespace", "targetNamespace", "namePrefix", "nameSuffix",
        "labels", "commonLabels", "commonAnnotations", "commonMetadata", "sortOptions", "buildMetadata", "path",
        "postBuild", "interval", "retryInterval", "timeout", "dependsOn", "wait", "healthChecks", "healthCheckExprs",
    ],
    with_paths: &["configurations", "crds", "openapi"],
    ..Fields::NONE
};

/// The same fields for `helmCharts`. This reader applies no patch or transformer to what those charts render.
const FOR_CHARTS: Fields = Fields {
    accounted_for: &[
        "apiVersion", "kind", "metadata", "resources", "bases", "generators", "helmCharts", "helmGlobals",
        "helmChartInflationGenerator", "sortOptions", "path", "interval", "retryInterval", "timeout", "dependsOn",
        "wait", "healthChecks", "healthCheckExprs",
    ],
    with_paths: &[
        "components", "patches", "patchesStrategicMerge", "patchesJson6902", "replacements", "transformers",
        "configurations", "crds", "openapi",
    ],
    ..Fields::NONE
};

pub(super) fn for_charts(kustomization: &Node, folder: &Path) -> Vec<Input> {
    FOR_CHARTS.inputs(Some(kustomization), folder)
}

pub(super) fn add_to_objects(kustomization: &Node, folder: &Path, objects: &mut [Object]) {
    let mut for_all = FOR_OBJECTS.inputs(Some(kustomization), folder);
    // Each of these changes only an object that holds its name.
    let mut by_name = Vec::new();
    for field in ["images", "replicas", "vars"] {
        for item in kustomization.list(field) {
            let mut inputs = vec![whole(&format!("an item of `{field}`"), &item.place, item)];
            if let Some(source) = item.get("objref") {
                inputs.extend(of_source(source, item.text("fieldref.fieldpath"), objects));
            }
            match item.text("name") {
                // The name of an image may be a pattern.
                Some(name) if !name.contains(['*', '[', '\\', '|']) => by_name.push((name, inputs)),
                _ => for_all.extend(inputs),
            }
        }
    }
    for object in objects {
        object.inputs.extend(for_all.iter().cloned());
        if by_name.is_empty() {
            continue;
        }
        let text = object.node.to_json().to_string();
        for (name, inputs) in &by_name {
            if text.contains(name) {
                object.inputs.extend(inputs.iter().cloned());
            }
        }
    }
}

/// The inputs of each object that a replacement writes to.
pub(super) fn of_replacement(replacement: &Node, objects: &[Object]) -> Vec<Input> {
    let mut rule = replacement.clone();
    tree::remove(&mut rule, "targets");
    let mut inputs = vec![whole("a kustomize replacement", &replacement.place, &rule)];
    if let Some(source) = replacement.get("source") {
        inputs.extend(of_source(source, source.text("fieldPath"), objects));
    }
    inputs
}

pub(super) fn of_transformer(transformer: &Node, folder: &Path, objects: &[Object]) -> Vec<Input> {
    const NAME: &str = "a kustomize transformer";
    let place = &transformer.place;
    let mut inputs = vec![whole(NAME, place, transformer), paths_in(NAME, place, transformer, folder)];
    for replacement in transformer.list("replacements") {
        inputs.extend(of_replacement(replacement, objects));
    }
    inputs
}

/// The field that a replacement or a variable copies.
fn of_source(selector: &Node, field: Option<String>, objects: &[Object]) -> Vec<Input> {
    const NAME: &str = "the source of a kustomize replacement";
    let mut inputs = Vec::new();
    for object in objects.iter().filter(|object| selects(selector, object)) {
        let copied = object.node.find(field.as_deref().unwrap_or("metadata.name")).unwrap_or(&object.node);
        inputs.push(whole(NAME, object.place(), copied));
        // A source that is itself a target would double its inputs with each replacement.
        for input in &object.inputs {
            if !inputs.iter().any(|known: &Input| known.place == input.place && known.name == input.name) {
                inputs.push(input.clone());
            }
        }
    }
    if inputs.is_empty() {
        let [kind, name] = ["kind", "name"].map(|key| selector.text(key).unwrap_or_default());
        inputs.push(Input::new(NAME, &selector.place, InputContent::Object { kind, name }));
    }
    inputs
}
