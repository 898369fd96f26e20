//! Argo CD's `Application` and `ApplicationSet`.

mod generators;
mod layers;
mod template;

use std::path::PathBuf;

use super::files::Files;
use super::object::{Object, Scope};
use super::{Survey, flux, paths, tree, values};
use crate::error::Result;
use crate::release::{ChartRef, Location, Release};
use crate::yaml::Node;

pub fn read(object: &Object, scope: Scope, files: &Files, found: &mut Survey) {
    let filled = if object.applier.is_some() {
        flux::substituted(object, scope).map(|filled| filled.object)
    } else {
        Ok(object.clone())
    };
    let applications = filled.and_then(|object| match object.kind() {
        "ApplicationSet" => template::applications(&object, files),
        _ => Ok(vec![object]),
    });
    for application in applications.unwrap_or_else(|error| {
        found.fail(object.name(), error);
        Vec::new()
    }) {
        let sources = match application.node.list("spec.sources") {
            [] => application.node.find("spec.source").map_or(&[][..], std::slice::from_ref),
            several => several,
        };
        for source in sources {
            if let Some(release) = release(&application, source, files).transpose() {
                found.add(application.name(), release);
            } else if source.get("plugin").is_some() {
                found.skip(application.name(), &source.place, "a plugin of Argo CD renders it", []);
            }
        }
    }
}

/// A source of an Application that is a chart.
struct ChartSource<'a> {
    application: &'a Object,
    node: Node,
    /// The root of the chart's repository, and the chart's folder, if they are on disk.
    local: Option<(PathBuf, PathBuf)>,
    files: &'a Files<'a>,
}

fn release(application: &Object, node: &Node, files: &Files) -> Result<Option<Release>> {
    let Some((chart, root)) = chart(node)? else { return Ok(None) };
    let local = match &chart.location {
        Location::Local(folder) => root.map(|root| (root, folder.clone())),
        _ => None,
    };
    let mut source = ChartSource { application, node: node.clone(), local, files };
    if let Some((_, folder)) = &source.local {
        let names = [".argocd-source.yaml".to_owned(), format!(".argocd-source-{}.yaml", application.name())];
        for path in names.iter().map(|name| paths::join(folder, name)).filter(|path| path.is_file()) {
            files
                .documents(&files.named(&path, &node.place)?)?
                .iter()
                .for_each(|patch| tree::merge(&mut source.node, patch));
        }
    }
    let absent = tree::empty_map(&node.place);
    let helm = source.node.get("helm").unwrap_or(&absent);
    let name =
        tree::field(helm, "releaseName").map_or_else(|| tree::required(&application.node, "metadata.name"), Ok)?;
    let mut release = Release::new(name, chart);
    release.namespace =
        tree::field(helm, "namespace").or_else(|| tree::field(&application.node, "spec.destination.namespace"));
    release.declared = Some(node.place.clone());
    release.flags.extend((!helm.is_on("skipCrds")).then(|| "--include-crds".into()));
    let switches = [("skipTests", "--skip-tests"), ("skipSchemaValidation", "--skip-schema-validation")];
    release.flags.extend(values::flags(helm, &switches[..if files.dialect.can_skip_schema() { 2 } else { 1 }]));
    release.layers.extend(application.discarded.iter().cloned());
    source.add_layers(helm, &mut release)?;
    release.layers.extend(application.unapplied.iter().cloned());
    Ok(Some(release))
}

/// The chart of a source that is one, with its repository's root if that is on disk.
fn chart(source: &Node) -> Result<Option<(ChartRef, Option<PathBuf>)>> {
    let revision = tree::field(source, "targetRevision").filter(|revision| revision != "HEAD" && revision != "*");
    if let Some(name) = tree::field(source, "chart") {
        let url = tree::required(source, "repoURL")?;
        // Argo CD writes a registry with no scheme.
        let url = if url.contains("://") { url } else { format!("oci://{url}") };
        return Ok(Some((ChartRef::in_repository(&url, &name, revision), None)));
    }
    let (url, has_helm) = (tree::field(source, "repoURL").unwrap_or_default(), source.get("helm").is_some());
    if url.starts_with("oci://") {
        return Ok(has_helm.then(|| (ChartRef::reference(&url, revision), None)));
    }
    let is_other = ["kustomize", "directory", "plugin"].iter().any(|tool| source.get(tool).is_some());
    let Some(path) = tree::field(source, "path").map(|path| paths::tidy(&path)).filter(|_| has_helm || !is_other)
    else {
        return Ok(None);
    };
    if let Some(root) = paths::chart_root(&source.place, &path) {
        return Ok(Some((ChartRef::local(paths::join(&root, &path)), Some(root))));
    }
    Ok(has_helm.then(|| (ChartRef::in_git(url, revision, path), None)))
}
