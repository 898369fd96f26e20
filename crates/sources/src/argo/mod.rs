//! Argo CD's `Application` and `ApplicationSet`.

mod chart;
mod deployer;
mod generators;
mod git_paths;
mod layers;
mod provenance;
mod template;

use std::path::PathBuf;

use values_why_base::error::{Error, Result};
use values_why_base::placeholder;
use values_why_base::yaml::Node;
use values_why_engine::release::{ChartRef, DependencyBuild, Release};

use self::chart::{OnDisk, SourceContent};
use crate::files::Files;
use crate::object::{Object, Scope};
use crate::{Declarations, flux, misplaced, paths, tree, values};

pub(crate) fn read(object: &Object, scope: Scope, files: &Files, found: &mut Declarations) {
    let filled = flux::substituted_if_applied(object, scope);
    let applications = filled.and_then(|object| match object.kind() {
        "ApplicationSet" => template::applications(&object, files, found),
        _ => Ok(vec![object]),
    });
    for application in applications.unwrap_or_else(|error| {
        found.fail(object.name(), error);
        Vec::new()
    }) {
        let name = name_of(&application);
        for source in sources(&application) {
            match chart::of(source, &files.checkouts) {
                Ok(SourceContent::Chart(chart, local)) => {
                    let release = release(&application, source, chart, local, files, &mut found.protected_files);
                    let release = release.map(|release| provenance::added_to(release, object));
                    let deployer = deployer::of(&application.node, &object.node);
                    found.add(&name, release.map(|release| Release { deployer, ..release }));
                }
                Ok(SourceContent::NoChart) => {}
                Ok(SourceContent::Unknown(reason)) => found.skip(&name, &source.place, &reason, []),
                Err(error) => found.fail(&name, error),
            }
        }
    }
}

/// An Application's sources. `sourceHydrator.drySource` takes precedence over `sources`, and that over `source`.
fn sources(application: &Object) -> &[Node] {
    let node = &application.node;
    match (node.find("spec.sourceHydrator.drySource"), node.list("spec.sources")) {
        (Some(dry), _) => std::slice::from_ref(dry),
        (None, []) => node.find("spec.source").map_or(&[], std::slice::from_ref),
        (None, several) => several,
    }
}

/// An Application's name. The API server adds a random suffix to a `generateName`, so that part is a placeholder.
fn name_of(application: &Object) -> String {
    let generated = || Some(tree::field(&application.node, "metadata.generateName")? + &placeholder::new("generated"));
    tree::field(&application.node, "metadata.name").or_else(generated).unwrap_or_default()
}

/// A source of an Application that is a chart.
struct ChartSource<'a> {
    application: &'a Object,
    node: Node,
    /// The root of the chart's repository, and the chart's folder, if they are on disk.
    local: Option<(PathBuf, PathBuf)>,
    files: &'a Files<'a>,
}

/// The release of one source. If it cannot be read, its values files are added to `protected_files`.
fn release(
    application: &Object,
    node: &Node,
    chart: ChartRef,
    local: Option<OnDisk>,
    files: &Files,
    protected_files: &mut Vec<PathBuf>,
) -> Result<Release> {
    let mut source = ChartSource { application, node: node.clone(), local, files };
    if let Some((_, folder)) = &source.local {
        let names = [".argocd-source.yaml".to_owned(), format!(".argocd-source-{}.yaml", application.name())];
        for path in names.iter().map(|name| paths::join(folder, name)).filter(|path| files.system.is_file(path)) {
            files
                .documents(&files.named(&path, &node.place)?)?
                .iter()
                .for_each(|patch| tree::merge(&mut source.node, patch));
        }
    }
    let absent = tree::empty_map(&node.place);
    let helm = source.node.get("helm").unwrap_or(&absent);
    let name = tree::field(helm, "releaseName").unwrap_or_else(|| name_of(application));
    if name.is_empty() {
        return Err(Error::new("`metadata.name` is missing here").at(&application.node.place));
    }
    let mut release = Release::new(name, chart.built_by(DependencyBuild::Build));
    release.namespace =
        tree::field(helm, "namespace").or_else(|| tree::field(&application.node, "spec.destination.namespace"));
    release.declared = Some(node.place.clone());
    release.provenance.inputs = provenance::of_application(application, &source.node);
    if !helm.is_on("skipCrds") {
        release.flags.push("--include-crds".into());
    }
    let switches = [("skipTests", "--skip-tests"), ("skipSchemaValidation", "--skip-schema-validation")];
    release.flags.extend(values::flags(helm, &switches[..if files.dialect.can_skip_schema() { 2 } else { 1 }]));
    let fields = ["values", "valuesObject", "valueFiles", "parameters", "fileParameters"];
    release.layers.extend(misplaced::layers(node, "helm", &[""], &fields));
    release.layers.extend(application.discarded.iter().cloned());
    let layers_added = source.add_layers(helm, &mut release);
    if layers_added.is_err() {
        protected_files.extend(source.files_on_disk(helm));
    } else if source.has_unknown_revision() {
        protected_files
            .extend(source.files_on_disk(helm).into_iter().filter(|file| release.files().all(|own| own != file)));
    }
    layers_added?;
    release.layers.extend(application.unapplied.iter().cloned());
    Ok(release)
}
