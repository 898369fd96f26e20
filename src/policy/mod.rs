//! Which findings the user wants to hear about, and which fail the run.

mod settings;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use globset::{Glob, GlobBuilder, GlobMatcher};

pub use self::settings::FILE_NAME;
use crate::error::{Error, Result};
use crate::merge::Leaf;
use crate::source::{Origin, Place};
use crate::verdict::Verdict;

/// The comment that marks a key as being there on purpose.
const MARKER: &str = "values-why: ignore";

#[derive(Default)]
pub struct Policy {
    pub fail_on: Vec<Verdict>,
    /// The files and folders that the settings name for CRDs.
    pub(crate) crds: Vec<PathBuf>,
    rules: Vec<Rule>,
}

/// Keys that are there on purpose.
struct Rule {
    /// As it was written.
    text: String,
    key: GlobMatcher,
    chart: Option<GlobMatcher>,
    /// With the folder that it starts from.
    file: Option<(GlobMatcher, PathBuf)>,
    /// `None` for a flag.
    place: Option<Place>,
    /// Whether any value of this run was of its chart and file.
    was_in_scope: AtomicBool,
    was_used: AtomicBool,
}

impl Rule {
    fn new(text: &str, place: Option<Place>) -> Result<Self> {
        // `[0]` is an index here, and quotes only mark a key with dots in it.
        let pattern = text
            .replace(['"', '\\'], "")
            .split('[')
            .map(|part| part.replace(']', "[]]"))
            .collect::<Vec<_>>()
            .join("[[]");
        let key = Glob::new(&pattern).map_err(|error| invalid_pattern(text, &error))?;
        Ok(Self {
            text: text.to_owned(),
            key: key.compile_matcher(),
            chart: None,
            file: None,
            place,
            was_in_scope: false.into(),
            was_used: false.into(),
        })
    }

    fn is_in_scope(&self, chart: &str, leaf: &Leaf) -> bool {
        let is_file = |(glob, folder): &(GlobMatcher, PathBuf)| {
            let Origin::File(path) = &leaf.place().source.origin else { return false };
            let Ok(path) = path.canonicalize() else { return false };
            glob.is_match(path.strip_prefix(folder).unwrap_or(&path))
                || path.file_name().is_some_and(|name| glob.is_match(name))
        };
        self.chart.as_ref().is_none_or(|glob| glob.is_match(chart)) && self.file.as_ref().is_none_or(is_file)
    }
}

fn invalid_pattern(text: &str, error: &globset::Error) -> Error {
    Error::new(format!("{text} is not a valid pattern: {}", error.kind()))
}

fn file_glob(text: &str) -> Result<GlobMatcher> {
    let glob = GlobBuilder::new(text.trim_start_matches("./")).literal_separator(true).build();
    glob.map(|glob| glob.compile_matcher()).map_err(|error| invalid_pattern(text, &error))
}

impl Policy {
    /// The settings file nearest above `folder`, with the flags on top. `fail_on` replaces the file's.
    pub fn load(folder: &Path, ignores: &[String], fail_on: Option<Vec<Verdict>>) -> Result<Self> {
        let mut policy = settings::find(folder)?.unwrap_or_default();
        for text in ignores {
            policy.rules.push(Rule::new(text, None)?);
        }
        policy.fail_on = fail_on.unwrap_or(policy.fail_on);
        Ok(policy)
    }

    /// Whether a leaf is there on purpose. A rule that names a key takes in all beneath it.
    pub fn ignores(&self, chart: &str, leaf: &Leaf, verdict: Verdict) -> bool {
        let mut is_ignored = false;
        for rule in &self.rules {
            let matches = || (1..=leaf.path.len()).any(|length| rule.key.is_match(leaf.path.prefix(length).to_plain()));
            let is_news = !rule.was_in_scope.load(Ordering::Relaxed);
            let is_match = matches();
            if (is_match || is_news) && rule.is_in_scope(chart, leaf) {
                rule.was_in_scope.store(true, Ordering::Relaxed);
                rule.was_used.fetch_or(is_match, Ordering::Relaxed);
                is_ignored |= is_match;
            }
        }
        verdict != Verdict::Used && (is_ignored || leaf.keys.iter().any(is_marked))
    }

    /// A note for each rule that matched no key of the charts and files that it is for.
    pub fn idle_rules(&self) -> Vec<Error> {
        let is_idle =
            |rule: &&Rule| rule.was_in_scope.load(Ordering::Relaxed) && !rule.was_used.load(Ordering::Relaxed);
        let note = |rule: &Rule| Error {
            place: rule.place.clone(),
            ..Error::new(format!("the ignore rule {} matches no key", rule.text))
        };
        self.rules.iter().filter(is_idle).map(note).collect()
    }
}

/// Whether the marker is in a comment after a key, or alone on the line above it.
fn is_marked(key: &Place) -> bool {
    let (source, line) = (&key.source, key.line());
    let is_marker = |comment: &str| {
        comment
            .trim_start_matches(['#', ' '])
            .strip_prefix(MARKER)
            .is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
    };
    let after = key.range().end..source.line_range(line).end;
    let is_beside =
        source.comments_in(after.clone()).any(is_marker) && comment_of(&source.text[after]).split('#').any(is_marker);
    let above = if line > 1 { &source.text[source.line_range(line - 1)] } else { "" };
    // A comment that is indented further belongs to the key before, or is a line of its text.
    let above =
        Some(above.trim_start()).filter(|text| text.starts_with('#') && above.len() - text.len() < key.column());
    source.origin != Origin::Flag && (is_beside || above.is_some_and(is_marker))
}

/// The comment at the end of a line. A `#` in quotes, or in the middle of a word, starts none.
fn comment_of(line: &str) -> &str {
    let (mut quote, mut previous) = (None, ':');
    for (at, letter) in line.char_indices() {
        match (quote, letter) {
            (None, '#') if previous.is_whitespace() => return &line[at..],
            (None, '"' | '\'') if line[..at].trim_end().ends_with([':', '[', '{', ',', '\'']) => quote = Some(letter),
            (Some('"'), '"') if previous == '\\' => {}
            (Some(open), _) if open == letter => quote = None,
            _ => {}
        }
        previous = letter;
    }
    ""
}
