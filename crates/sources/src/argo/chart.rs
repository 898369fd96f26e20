//! Tells whether a source of an Application is a chart, and where that chart is.

use std::path::PathBuf;

use values_why_base::error::Result;
use values_why_base::yaml::Node;
use values_why_engine::release::{ChartRef, GitSource, Location};

use crate::checkouts::{Checkouts, Lookup};
use crate::{paths, tree};

/// Argo CD takes a folder with one of these for kustomize's, even beside a `Chart.yaml`.
const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// What a source holds.
pub(super) enum SourceContent {
    /// A chart, with its folders if it is on disk.
    Chart(ChartRef, Option<OnDisk>),
    /// Plain manifests, a kustomization, or only files for the other sources.
    NoChart,
    /// The files do not show what it holds. The string is a clause that says why.
    Unknown(String),
}

/// The root of a chart's repository, and the chart's folder.
pub(super) type OnDisk = (PathBuf, PathBuf);

/// The repository and the revision of a source that is in git.
pub(super) fn git_source(source: &Node) -> GitSource {
    let revision = tree::field(source, "targetRevision").filter(|revision| revision != "HEAD");
    GitSource::new(tree::field(source, "repoURL").unwrap_or_default(), revision)
}

pub(super) fn of(source: &Node, checkouts: &Checkouts) -> Result<SourceContent> {
    let revision = tree::field(source, "targetRevision").filter(|revision| revision != "HEAD" && revision != "*");
    let url = tree::field(source, "repoURL").unwrap_or_default();
    let path = tree::field(source, "path").map(|path| paths::tidy(&path));
    let name = tree::field(source, "chart");
    let has_helm = source.get("helm").is_some();
    let is_other = ["kustomize", "directory"].iter().any(|tool| source.get(tool).is_some());
    if source.get("plugin").is_some() && !has_helm {
        return Ok(SourceContent::Unknown("a plugin of Argo CD renders it".into()));
    }
    if is_other && !has_helm && name.is_none() {
        return Ok(SourceContent::NoChart);
    }
    if url.starts_with("oci://") {
        let mut chart = in_registry(&url, revision);
        match path.as_deref() {
            None if name.is_none() && !has_helm => return Ok(SourceContent::NoChart),
            None | Some(".") if name.is_some() || has_helm => {}
            Some(folder) if has_helm => {
                chart.name = ChartRef::local(folder).name;
                chart.location = Location::Unknown(format!("it is the folder {folder} of an OCI artifact"));
            }
            _ => return Ok(SourceContent::Unknown("only its OCI artifact shows whether it is a chart".into())),
        }
        return Ok(SourceContent::Chart(chart, None));
    }
    if let Some(name) = name {
        let url = tree::required(source, "repoURL")?;
        // Argo CD writes a registry of charts with no scheme.
        let chart = if url.contains("://") {
            ChartRef::in_repository(&url, &name, revision)
        } else {
            in_registry(&format!("oci://{}/{name}", url.trim_end_matches('/')), revision)
        };
        return Ok(SourceContent::Chart(chart, None));
    }
    let Some(path) = path else { return Ok(SourceContent::NoChart) };
    Ok(in_git(source, path, checkouts))
}

fn in_git(source: &Node, path: String, checkouts: &Checkouts) -> SourceContent {
    let system = &*checkouts.system;
    let has_helm = source.get("helm").is_some();
    let find_root = |mut roots: Vec<PathBuf>| {
        // `.` exists under every folder, so in a checkout it can only be the top.
        if path == "." && paths::top(system, &source.place).is_some() {
            roots.truncate(1);
        }
        let with_folder = roots.iter().find(|root| !has_helm && system.is_dir(&root.join(&path))).cloned();
        paths::chart_root_among(system, roots, &path).or(with_folder)
    };
    match checkouts.find(&source.place, git_source(source), find_root) {
        Lookup::Found(root) => {
            let folder = paths::join(&root, &path);
            if !has_helm && !system.exists(&folder) {
                return SourceContent::Unknown("its path is not in the revision that it is pinned to".into());
            }
            let is_kustomization = KUSTOMIZATIONS.iter().any(|name| system.is_file(&folder.join(name)));
            if !has_helm
                && (is_kustomization || (system.is_dir(&folder) && !system.is_file(&folder.join("Chart.yaml"))))
            {
                return SourceContent::NoChart;
            }
            SourceContent::Chart(checkouts.chart_at(&folder), Some((root, folder)))
        }
        Lookup::Unavailable { source, in_work_tree, .. } => {
            let is_chart_now = paths::chart_root_among(system, Vec::from_iter(in_work_tree), &path).is_some();
            if has_helm || is_chart_now {
                return SourceContent::Chart(ChartRef::in_git(source, path), None);
            }
            SourceContent::Unknown(format!(
                "its path is not at hand at {}, and may be a chart",
                source.short_revision()
            ))
        }
        Lookup::Elsewhere(source) if has_helm => SourceContent::Chart(ChartRef::in_git(source, path), None),
        Lookup::Elsewhere(_) => {
            SourceContent::Unknown("its path is not in this checkout, and may or may not be a chart".into())
        }
    }
}

/// The revision is a tag, a range or a digest.
fn in_registry(url: &str, revision: Option<String>) -> ChartRef {
    match revision {
        Some(digest) if digest.starts_with("sha256:") => ChartRef::reference(&format!("{url}@{digest}"), None),
        version => ChartRef::reference(url, version),
    }
}
