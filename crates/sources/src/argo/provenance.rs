//! What an Application depends on beside its chart and its values.

use std::path::Path;

use values_why_base::yaml::Node;
use values_why_engine::release::{Bearing, Input, Release};

use crate::object::Object;
use crate::provenance::{Fields, whole};

const APPLICATION: Fields = Fields {
    prefix: "spec.",
    accounted_for: &[
        "source", "sources", "sourceHydrator", "destination", "project", "syncPolicy", "ignoreDifferences", "info",
        "revisionHistoryLimit",
    ],
    ..Fields::NONE
};
const DESTINATION: Fields = Fields { prefix: "spec.destination.", accounted_for: &["namespace"], ..Fields::NONE };
const SOURCE: Fields = Fields {
    accounted_for: &["helm", "name", "ref"],
    of_chart: &["repoURL", "chart", "path", "targetRevision"],
    ..Fields::NONE
};
const HELM: Fields = Fields {
    prefix: "helm.",
    accounted_for: &[
        "values", "valuesObject", "valueFiles", "parameters", "ignoreMissingValueFiles", "fileParameters",
        "releaseName", "namespace", "kubeVersion", "apiVersions", "skipCrds", "skipTests", "skipSchemaValidation",
    ],
    ..Fields::NONE
};

/// `source` is the one of the Application's sources that holds the chart.
pub(super) fn of_application(application: &Object, source: &Node) -> Vec<Input> {
    let node = &application.node;
    let folder = Path::new("");
    let mut inputs = application.inputs.clone();
    inputs.extend(APPLICATION.inputs(node.get("spec"), folder));
    inputs.extend(DESTINATION.inputs(node.find("spec.destination"), folder));
    inputs.extend(SOURCE.inputs(Some(source), folder));
    inputs.extend(HELM.inputs(source.get("helm"), folder));
    for parameter in source.list("helm.fileParameters") {
        inputs.push(whole("`helm.fileParameters`", &parameter.place, parameter).bearing_on(Bearing::UnknownValues));
    }
    for other in node.list("spec.sources").iter().filter(|other| other.get("ref").is_some()) {
        inputs.push(whole("a source of values files", &other.place, other));
    }
    inputs
}

/// Adds to a release the provenance of `object`: its Application, or the ApplicationSet that generates it.
pub(super) fn added_to(mut release: Release, object: &Object) -> Release {
    release.provenance.route.clone_from(&object.route);
    if object.kind() == "ApplicationSet" {
        release.provenance.inputs.extend(of_set(object));
    }
    release
}

/// The parts of an ApplicationSet that this reader may not evaluate fully.
fn of_set(set: &Object) -> Vec<Input> {
    let mut open = Vec::from_iter(set.node.find("spec.templatePatch"));
    let mut generators: Vec<&Node> = set.node.list("spec.generators").iter().collect();
    while let Some(generator) = generators.pop() {
        for entry in generator.entries() {
            match &*entry.key {
                "list" => {}
                "matrix" | "merge" => generators.extend(entry.value.list("generators")),
                _ => open.push(&entry.value),
            }
        }
    }
    let input =
        |node: &Node| whole("a part of the ApplicationSet", &node.place, node).bearing_on(Bearing::UnknownValues);
    set.inputs.iter().cloned().chain(open.into_iter().map(input)).collect()
}
