//! The names of values files in any text, where a variable or a glob may stand for a part of one.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use values_why_base::source::Place;
use values_why_base::system::real_path;
use values_why_sources::paths;

use super::texts::Texts;

/// A template's action, a shell's or Terraform's variable, or a glob's star.
const VARIABLE: &str = r"\{\{.*?\}\}|\$\{[^}\n]*\}|\$\([^)\n]*\)|\$\w+|\*+";

static VARIABLES: LazyLock<Regex> = LazyLock::new(|| Regex::new(VARIABLE).expect("the pattern is valid"));

static FILE_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"(?:{VARIABLE}|[\w./@+-])+\.(?:ya?ml|json)(?:\.\w+)?\b")).expect("the pattern is valid")
});

/// A file's name as some text writes it.
pub(super) struct Mention {
    pub place: Place,
}

/// The names of YAML and JSON files in a text, except those on comment lines.
pub(super) fn within(text: &Place) -> impl Iterator<Item = Mention> {
    let source = &text.source;
    let places = FILE_NAME.find_iter(text.text()).map(|name| {
        let start = text.start() + name.start();
        source.place(start..start + name.len())
    });
    let is_comment = |place: &Place| source.text[source.line_range(place.line())].trim_start().starts_with('#');
    places.filter(move |place| !is_comment(place)).map(|place| Mention { place })
}

impl Mention {
    /// Takes a whole field as a file's name, whatever its extension.
    pub(super) fn of_field(field: &Place) -> Self {
        Self { place: field.clone() }
    }

    fn name(&self) -> &str {
        self.place.text().trim_matches(['"', '\''])
    }

    /// The variables and globs in it, as they are written.
    pub(super) fn variables(&self) -> impl Iterator<Item = &str> {
        VARIABLES.find_iter(self.name()).map(|variable| variable.as_str())
    }

    /// The files among `files` that this name may stand for.
    ///
    /// The folder that the name starts from is unknown.
    /// So unless it leads to an existing file, it matches every path that ends with it.
    pub(super) fn among<'f>(&self, files: &'f [PathBuf], texts: &Texts) -> Vec<&'f PathBuf> {
        let name = self.name();
        let own_folder = paths::folder_of(&self.place);
        let from_module = name.strip_prefix("${path.module}/").unwrap_or(name);
        let starts = std::iter::once(&own_folder).chain(&texts.roots);
        let found: Vec<PathBuf> = starts.filter_map(|start| start.join(from_module).canonicalize().ok()).collect();
        if !found.is_empty() {
            return files.iter().filter(|file| found.contains(&real_path(file))).collect();
        }
        let mut ending = name.rsplit_once("../").map_or(name, |(_, ending)| ending);
        ending = ending.trim_start_matches("./").trim_start_matches('/');
        let pieces: Vec<String> = VARIABLES.split(ending).map(regex::escape).collect();
        // A pattern that is too large to compile may name any file.
        let pattern = Regex::new(&format!("/{}$", pieces.join(".*"))).ok();
        let fits = |file: &Path| {
            let path = real_path(file).to_string_lossy().replace('\\', "/");
            pattern.as_ref().is_none_or(|pattern| pattern.is_match(&path))
        };
        files.iter().filter(|file| fits(file)).collect()
    }
}
