//! The paths and expressions by which other tools address one key of a values file.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use values_why_base::edit::Change;
use values_why_base::path::{Key, KeyPath};
use values_why_base::source::{Place, Source};

use super::mentions;
use super::suspects::{is_source, whole};
use super::texts::Texts;

/// A path into the values of an object, as kustomize's replacements and a JSON patch write it.
static INLINE_PATH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:spec[./]values|helm[./]valuesObject|[./]valuesInline)[./]([\w./~-]*\w)")
        .expect("the pattern is valid")
});

/// A path of keys with what leads up to it: the dot of `yq` or JSONPath, or a field that names a key.
static KEY_PATH: LazyLock<Regex> = LazyLock::new(|| {
    let lead = r#"(?m)(?:(?:^|[\s'"$(|\[])\.|(?:key|path|Path|tag|name|spec|repository)["']?:[ \t]*["']?)"#;
    Regex::new(&format!(r"{lead}([A-Za-z_][\w-]*(?:\.[\w-]+)*)")).expect("the pattern is valid")
});

/// The keys that Argo CD Image Updater writes by default.
const UPDATED_BY_DEFAULT: [&str; 2] = ["image.name", "image.tag"];
/// Renovate and Dependabot know an image by these keys of one map, and pass over a map that lacks one.
const IMAGE_KEYS: [&str; 4] = ["registry", "repository", "tag", "version"];

/// Where something else in the repository addresses the key that a change would move or delete.
pub(super) fn addressing(texts: &Texts, file: &Path, change: &Change) -> Option<Place> {
    let own_text = &change.place.source.text;
    let is_object = own_text.contains("kind:") || own_text.contains("valuesInline");
    texts.sources.iter().find_map(|source| {
        if is_object && let Some(place) = inline_path(source, &change.from) {
            return Some(place);
        }
        if is_image_key(&change.from) && change.to.is_none() && is_update_bot(source) {
            return Some(source.place(0..0));
        }
        key_path(source, texts, file, &change.from)
    })
}

fn inline_path(source: &Arc<Source>, key: &KeyPath) -> Option<Place> {
    let mut paths = INLINE_PATH.captures_iter(&source.text).filter_map(|found| found.get(1));
    let path = paths.find(|path| KeyPath::dotted(&path.as_str().replace('/', ".")).overlaps(key))?;
    Some(source.place(path.range()))
}

/// The place of a path that addresses `key`, in a text that also names the file.
fn key_path(source: &Arc<Source>, texts: &Texts, file: &Path, key: &KeyPath) -> Option<Place> {
    let updater = source.text.find("argocd-image-updater.argoproj.io");
    if updater.is_none() && !source.text.contains(key.first()?.name()?) {
        return None;
    }
    let names_file = || mentions::within(&whole(source)).any(|it| !it.among(&[file.to_owned()], texts).is_empty());
    let concerns_file = if is_source(file, source) { updater.is_some() } else { names_file() };
    if !concerns_file {
        return None;
    }
    if let Some(start) = updater
        && UPDATED_BY_DEFAULT.contains(&key.to_plain().as_str())
    {
        return Some(source.place(start..start));
    }
    let addresses_key = |found: &regex::Captures<'_>| {
        let path = KeyPath::dotted(&found[1]);
        // One word after `name:` is far more often a name than a key.
        let is_expression = found[0].ends_with(&format!(".{}", &found[1])) || found[0].starts_with("key");
        (is_expression || path.len() > 1) && path.overlaps(key)
    };
    let found = KEY_PATH.captures_iter(&source.text).find(addresses_key)?;
    Some(source.place(found.get(1)?.range()))
}

fn is_image_key(key: &KeyPath) -> bool {
    match &key[..] {
        [.., Key::Name(parent), Key::Name(name)] => {
            parent.to_lowercase().ends_with("image") && IMAGE_KEYS.contains(&&**name)
        }
        _ => false,
    }
}

fn is_update_bot(source: &Source) -> bool {
    let name = Path::new(&source.name).file_name().unwrap_or_default().to_string_lossy();
    name.trim_start_matches('.').starts_with("renovate")
        || (name.starts_with("dependabot.") && source.text.contains("helm"))
}
