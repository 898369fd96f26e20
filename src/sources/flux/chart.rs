//! Where a HelmRelease's chart is, and the `valuesFiles` that replace its defaults.

use std::path::{Path, PathBuf};

use super::substituted;
use crate::error::{Error, Result};
use crate::release::{ChartRef, Layer, Location, Release};
use crate::sources::files::Files;
use crate::sources::object::{Object, Scope};
use crate::sources::{first_document, paths, tree, values};
use crate::yaml::Node;

pub fn of_operator(spec: &Node) -> Result<ChartRef> {
    let Some(url) = tree::field(spec, "chart.git") else {
        let (url, name) = (tree::required(spec, "chart.repository")?, tree::required(spec, "chart.name")?);
        return Ok(ChartRef::in_repository(&url, &name, tree::field(spec, "chart.version")));
    };
    let path = paths::tidy(&tree::required(spec, "chart.path")?);
    Ok(match paths::chart_root(&spec.place, &path) {
        Some(root) => ChartRef::local(paths::join(&root, &path)),
        None => ChartRef::in_git(url, tree::field(spec, "chart.ref"), path),
    })
}

fn unknown(name: &str, version: Option<String>, why: String) -> ChartRef {
    ChartRef { location: Location::Unknown(why), version, ..ChartRef::local(name) }
}

/// The object that a `sourceRef` or a `chartRef` names, or why it cannot be known.
fn follow(reference: &Node, from: &Object, scope: Scope) -> Result<std::result::Result<Object, String>> {
    let (kind, name) = (tree::required(reference, "kind")?, tree::required(reference, "name")?);
    let namespace = tree::field(reference, "namespace");
    Ok(match scope.find(from, &kind, &name, namespace.as_deref().or(from.namespace())) {
        Ok(object) => Ok(substituted(object, scope)?.object),
        Err(why) => Err(format!("the {kind} {name} {why}")),
    })
}

/// A release with its chart and the chart's `valuesFiles`.
pub fn of_controller(name: String, object: &Object, spec: &Node, scope: Scope, files: &Files) -> Result<Release> {
    if let Some(template) = spec.find("chart.spec").filter(|template| template.get("chart").is_some()) {
        return of_template(name, object, template, scope, files);
    }
    let Some(reference) = spec.get("chartRef") else {
        if spec.get("interval").is_some() && spec.get("values").is_none() {
            return Err(Error::new("this HelmRelease has neither `chart.spec.chart` nor `chartRef`").at(object.place()));
        }
        let mut release = Release::new(name, unknown(object.name(), None, "this HelmRelease names no chart".into()));
        release
            .layers
            .push(Layer::unknown(object.place(), "the HelmRelease that this patches, which is not in the given files"));
        return Ok(release);
    };
    let chart = match follow(reference, object, scope)? {
        Ok(source) if source.kind() == "HelmChart" => {
            return of_template(name, &source, source.node.get("spec").unwrap_or(&source.node), scope, files);
        }
        Ok(source) => in_registry(&source.node)?,
        Err(why) => unknown(&tree::required(reference, "name")?, None, why),
    };
    Ok(Release::new(name, chart))
}

fn in_registry(source: &Node) -> Result<ChartRef> {
    let (url, at) = (tree::required(source, "spec.url")?, |field| tree::field(source, &format!("spec.ref.{field}")));
    let chart = match at("digest") {
        Some(digest) => ChartRef::reference(&format!("{url}@{digest}"), None),
        // A tag cannot hold the `+` of a version, so Helm writes `_` there.
        None => ChartRef::reference(
            &url,
            at("semver").or(at("tag").filter(|tag| tag != "latest").map(|tag| tag.replace('_', "+"))),
        ),
    };
    Ok(with_transport(chart, source))
}

fn with_transport(mut chart: ChartRef, source: &Node) -> ChartRef {
    if let Location::Reference { plain_http, .. } = &mut chart.location {
        *plain_http = source.is_on("spec.insecure");
    }
    chart
}

/// `template` is a HelmRelease's `chart.spec`, or the `spec` of a HelmChart.
fn of_template(name: String, owner: &Object, template: &Node, scope: Scope, files: &Files) -> Result<Release> {
    let (chart, version) =
        (tree::required(template, "chart")?, tree::field(template, "version").filter(|range| range != "*"));
    let source = match template.get("sourceRef") {
        Some(reference) => follow(reference, owner, scope)?,
        None => Err("this HelmRelease has no `sourceRef`".into()),
    };
    let is_path = matches!(template.text("sourceRef.kind").as_deref(), Some("GitRepository" | "Bucket"));
    let path = paths::tidy(&chart);
    let root = is_path.then(|| source_root(template, &path)).flatten();
    let chart = match (&root, source) {
        (Some(root), _) => ChartRef::local(paths::join(root, &path)),
        (None, Err(why)) => unknown(&chart, version.filter(|_| !is_path), why),
        (None, Ok(source)) if source.kind() == "GitRepository" => {
            let at = |field: &str| tree::field(&source.node, &format!("spec.ref.{field}"));
            match at("commit").or(at("name")) {
                None if at("semver").is_some() => {
                    unknown(&chart, None, "its GitRepository follows a range of tags".into())
                }
                exact => ChartRef::in_git(
                    tree::required(&source.node, "spec.url")?,
                    exact.or(at("tag")).or(at("branch")),
                    path.clone(),
                ),
            }
        }
        (None, Ok(source)) if is_path => unknown(&chart, None, format!("it is in the Bucket {}", source.name())),
        (None, Ok(source)) => {
            let url = tree::required(&source.node, "spec.url")?;
            with_transport(ChartRef::in_repository(&url, &chart, version), &source.node)
        }
    };
    let mut release = Release::new(name, chart);
    add_values_files(template, if is_path { &path } else { "." }, root.as_deref(), files, &mut release)?;
    Ok(release)
}

/// Where the source's root is on disk, if the chart is there. The paths of the values files start at it too.
fn source_root(template: &Node, chart: &str) -> Option<PathBuf> {
    let files = template.list("valuesFiles").iter().filter_map(Node::to_text);
    let all: Vec<_> = files.chain([format!("{chart}/Chart.yaml")]).collect();
    let shared = paths::shared_root(&template.place, &all).filter(|root| root.join(chart).join("Chart.yaml").is_file());
    shared.or_else(|| paths::chart_root(&template.place, chart))
}

/// The files' paths start at the source's root, where the chart is at `chart_path`. `root` is that root on disk.
fn add_values_files(
    template: &Node,
    chart_path: &str,
    root: Option<&Path>,
    files: &Files,
    release: &mut Release,
) -> Result<()> {
    let optional = template.is_on("ignoreMissingValuesFiles");
    for item in template.get("valuesFile").into_iter().chain(tree::list(template, "valuesFiles")?) {
        let Some(path) = item.as_str().filter(|path| !path.is_empty()).map(paths::tidy) else { continue };
        let in_chart = if chart_path == "." { Some(&*path) } else { path.strip_prefix(&format!("{chart_path}/")) };
        let root = root
            .map(Path::to_owned)
            .or_else(|| paths::root(&item.place, |root| root.join(&path).is_file()).filter(|_| in_chart.is_none()));
        let layers = match (root.map(|root| paths::join(&root, &path)), in_chart) {
            (Some(file), _) if optional && !file.exists() => Vec::new(),
            (Some(file), _) => first_document::read_as("Flux", files.dialect, |dialect| {
                Layer::from_file(&files.named(&file, &item.place)?, dialect)
            })?,
            (None, Some(inner)) => vec![values::chart_file(inner, optional, &item.place)],
            (None, None) => {
                release
                    .layers
                    .push(Layer::unknown(&item.place, format!("the file {path}, which is in another repository")));
                continue;
            }
        };
        release.replaced_defaults.get_or_insert_default().extend(layers);
    }
    Ok(())
}
