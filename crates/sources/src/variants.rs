//! Releases of one name that several overlays, environments or calls of a module give.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use values_why_engine::release::Release;

use crate::Declared;

/// Keeps one of the releases that came out the same. Each comes with the overlay or environment that gave it.
pub(crate) fn distinct(built: Vec<(Release, String)>) -> Vec<Declared> {
    let content = |r: &Release| format!("{:?}", (&r.namespace, &r.chart, &r.flags, &r.layers, &r.replaced_defaults));
    let is_same_release = |a: &Release, b: &Release| a.declared == b.declared && a.name == b.name;
    let mut kept: Vec<Declared> = Vec::new();
    for (mut release, variant) in built {
        release.provenance.variant.clone_from(&variant);
        let mut earlier =
            kept.iter_mut().map(|other| &mut other.release).filter(|other| is_same_release(other, &release));
        match earlier.find(|other| content(other) == content(&release)) {
            Some(twin) => twin.provenance.other_deployments.push(release.provenance),
            None => kept.push(Declared { variant: Some(variant), ..release.into() }),
        }
    }
    shorten(&mut kept);
    kept
}

/// Removes the leading folders that the variants of releases of one name share: `a/b/prod` and `a/b/test` become
/// `prod` and `test`.
///
/// A variant then does not depend on where the checkout is.
pub(crate) fn shorten(releases: &mut [Declared]) {
    let mut by_name = BTreeMap::<_, Vec<&mut Option<String>>>::new();
    for Declared { release, variant, .. } in releases {
        by_name.entry((&release.namespace, &release.name)).or_default().push(variant);
    }
    for variants in by_name.into_values() {
        let paths: Vec<PathBuf> =
            variants.iter().map(|variant| variant.as_deref().unwrap_or_default().into()).collect();
        let is_shared = |start: &&Path| paths.iter().all(|path| path.starts_with(start));
        let shared = paths[0].ancestors().find(is_shared).unwrap_or(Path::new(""));
        for (variant, path) in variants.into_iter().zip(&paths) {
            let rest = path.strip_prefix(shared).unwrap_or(path).to_string_lossy().replace('\\', "/");
            *variant = Some(rest).filter(|rest| !rest.is_empty() && rest != ".");
        }
    }
}
