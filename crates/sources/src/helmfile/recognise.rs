//! Tells a helmfile from other files, by its name or by what it holds.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use values_why_base::source::Source;
use values_why_base::system::System;

/// Every key that helmfile allows at the top. It refuses a file with any other.
const KEYS: &str = "apiVersions bases chart commonLabels defaultInherit environments helmBinary helmDefaults helmfiles \
    hooks kubeContext kubeVersion kustomizeBinary lockFilePath missingFileHandler missingFileHandlerConfig namespace \
    releases repositories templates values";

static TOP_KEY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^([A-Za-z][\w-]*):(\s|$)").expect("the pattern is valid"));

/// One of the lists that lead to releases: its key, any comments, and then an item or a template's action.
static LIST: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^(releases|helmfiles|bases):(\s|#.*\n)*[-\[{]").expect("the pattern is valid"));

/// The keys by which a release names or inherits its chart.
static CHART: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(chart|inherit|defaultInherit):|<<:").expect("the pattern is valid"));

/// Whether helmfile would pick up a file of this name by itself.
pub(crate) fn is_named(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.trim_end_matches(".gotmpl");
    let in_folder = path.parent().is_some_and(|folder| folder.ends_with("helmfile.d"));
    (stem.ends_with(".yaml") || stem.ends_with(".yml")) && (in_folder || stem.split('.').any(|part| part == "helmfile"))
}

/// Whether a file that the user named holds a helmfile.
pub(super) fn is_in(source: &Source) -> bool {
    let has = |keys: &[&str]| source.text.lines().any(|line| keys.iter().any(|key| line.starts_with(key)));
    has(&["releases:", "helmfiles:", "bases:"])
        && !has(&["kind:", "resources:"])
        && !source.name.contains("ustomization")
}

/// Whether a file found in a folder holds a helmfile. The test is stricter, since other files list `releases` too.
pub(super) fn is_surely_in(system: &dyn System, path: &Path, source: &Source) -> bool {
    let is_allowed = |key: &str| KEYS.split_whitespace().any(|known| known == key) || key.starts_with("x-");
    let leads_on = |list: regex::Captures| &list[1] != "releases" || CHART.is_match(&source.text);
    is_in(source)
        && LIST.captures_iter(&source.text).any(leads_on)
        && TOP_KEY.captures_iter(&source.text).all(|key| is_allowed(&key[1]))
        && !system.exists(&path.with_file_name("Chart.yaml"))
        && !source.name.contains("helmwave")
}
