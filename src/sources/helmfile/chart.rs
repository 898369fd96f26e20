//! Where a release's chart is.

use super::is_set;
use super::state::State;
use super::templates::Templates;
use crate::error::Result;
use crate::placeholder;
use crate::release::{ChartRef, Location};
use crate::sources::{paths, tree};
use crate::yaml::Node;

/// `None` for a folder of plain manifests or a kustomization, which helmfile wraps in a chart itself.
pub fn read(spec: &Node, state: &State, templates: &Templates) -> Result<Option<ChartRef>> {
    let (written, version) = (tree::required(spec, "chart")?, tree::field(spec, "version"));
    let (written, local) = (written.trim(), paths::join(&state.folder, written.trim()));
    let repository = written.split_once('/').and_then(|(prefix, name)| {
        let is_named = |it: &&Node| it.text("name").as_deref() == Some(prefix);
        Some((state.root.list("repositories").iter().rfind(is_named)?, name))
    });
    if let Some(address) = written.strip_prefix("git::") {
        return Ok(Some(in_git(address)));
    }
    Ok(Some(match repository {
        _ if local.is_dir() && !local.join("Chart.yaml").exists() => return Ok(None),
        _ if local.exists() => ChartRef::local(local),
        Some((repository, name)) => {
            let url = tree::required(repository, "url")?;
            let version = locked(name, &url, state, templates).or(version);
            let url =
                if is_set(repository, "oci") { format!("oci://{}", url.trim_start_matches("oci://")) } else { url };
            let mut chart = ChartRef::in_repository(&url, name, version);
            if let Location::Reference { plain_http, .. } = &mut chart.location {
                *plain_http = is_set(repository, "plainHttp") || is_set(&state.root, "helmDefaults.plainHttp");
            }
            chart
        }
        None if placeholder::is_in(written) || written.contains("://") => ChartRef::reference(written, version),
        None if written.starts_with(['.', '/']) || written.matches('/').count() != 1 => ChartRef::local(local),
        None => ChartRef::reference(written, version),
    }))
}

/// `URL@FOLDER?ref=REVISION`, or the same with `//` before the folder.
fn in_git(address: &str) -> ChartRef {
    let (address, query) = address.split_once('?').unwrap_or((address, ""));
    let revision = query.split('&').find_map(|pair| pair.strip_prefix("ref=")).map(str::to_owned);
    let host = address.find("://").map_or(0, |at| at + 3);
    let (host, rest) = address.split_at(address[host..].find('/').map_or(address.len(), |at| host + at));
    let (repository, folder) = rest.split_once('@').or_else(|| rest.split_once("//")).unwrap_or((rest, "."));
    ChartRef::in_git(format!("{host}{repository}"), revision, paths::tidy(folder))
}

/// The version that `helmfile deps` pinned, if it pinned just one.
fn locked(name: &str, url: &str, state: &State, templates: &Templates) -> Option<String> {
    let file = std::path::Path::new(&state.root.place.source.name).file_name()?.to_str()?;
    let stem = file.trim_end_matches(".gotmpl").trim_end_matches(".yaml").trim_end_matches(".yml");
    let path = paths::join(&state.folder, state.root.text("lockFilePath").unwrap_or_else(|| format!("{stem}.lock")));
    let documents = templates.files.documents(&templates.files.named(&path, &state.root.place).ok()?).ok()?;
    let fits = |it: &&Node| {
        it.text("name").as_deref() == Some(name) && it.text("repository").is_some_and(|it| it.ends_with(url))
    };
    match documents.first()?.list("dependencies").iter().filter(fits).collect::<Vec<_>>()[..] {
        [only] => tree::field(only, "version"),
        _ => None,
    }
}
