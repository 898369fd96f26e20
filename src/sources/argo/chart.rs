//! Tells whether a source of an Application is a chart, and where that chart is.

use std::path::PathBuf;

use crate::error::Result;
use crate::release::{ChartRef, Location};
use crate::sources::{paths, tree};
use crate::yaml::Node;

/// What a source holds.
pub enum Holds {
    /// With the root of its repository, if that is on disk.
    Chart(ChartRef, Option<PathBuf>),
    /// Plain manifests, a kustomization, or only files for the other sources.
    NoChart,
    /// A clause that says why the files do not tell.
    Unknown(String),
}

pub fn of(source: &Node) -> Result<Holds> {
    let revision = tree::field(source, "targetRevision").filter(|revision| revision != "HEAD" && revision != "*");
    let url = tree::field(source, "repoURL").unwrap_or_default();
    let path = tree::field(source, "path").map(|path| paths::tidy(&path));
    let (name, has_helm) = (tree::field(source, "chart"), source.get("helm").is_some());
    let is_other = ["kustomize", "directory"].iter().any(|tool| source.get(tool).is_some());
    if source.get("plugin").is_some() && !has_helm {
        return Ok(Holds::Unknown("a plugin of Argo CD renders it".into()));
    }
    if is_other && !has_helm && name.is_none() {
        return Ok(Holds::NoChart);
    }
    if url.starts_with("oci://") {
        let mut chart = in_registry(&url, revision);
        match path.as_deref() {
            None if name.is_none() && !has_helm => return Ok(Holds::NoChart),
            None | Some(".") if name.is_some() || has_helm => {}
            Some(folder) if has_helm => {
                chart.name = ChartRef::local(folder).name;
                chart.location = Location::Unknown(format!("it is the folder {folder} of an OCI artifact"));
            }
            _ => return Ok(Holds::Unknown("only its OCI artifact shows whether it is a chart".into())),
        }
        return Ok(Holds::Chart(chart, None));
    }
    if let Some(name) = name {
        let url = tree::required(source, "repoURL")?;
        // Argo CD writes a registry of charts with no scheme.
        let chart = match url.contains("://") {
            true => ChartRef::in_repository(&url, &name, revision),
            false => in_registry(&format!("oci://{}/{name}", url.trim_end_matches('/')), revision),
        };
        return Ok(Holds::Chart(chart, None));
    }
    let Some(path) = path else { return Ok(Holds::NoChart) };
    Ok(match paths::chart_root(&source.place, &path) {
        Some(root) => Holds::Chart(ChartRef::local(paths::join(&root, &path)), Some(root)),
        None if has_helm => Holds::Chart(ChartRef::in_git(url, revision, path), None),
        None if paths::root(&source.place, |root| root.join(&path).is_dir()).is_some() => Holds::NoChart,
        None => Holds::Unknown("its path is not in this checkout, and may or may not be a chart".into()),
    })
}

/// The revision is a tag, a range or a digest.
fn in_registry(url: &str, revision: Option<String>) -> ChartRef {
    match revision {
        Some(digest) if digest.starts_with("sha256:") => ChartRef::reference(&format!("{url}@{digest}"), None),
        version => ChartRef::reference(url, version),
    }
}
