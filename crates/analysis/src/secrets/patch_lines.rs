//! Which lines of a values file a patch may show.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use values_why_base::source::Source;

use super::appearance::holds_secret;
use super::origin::secret_data;
use super::{Redaction, Secrets};

/// A file, as each of the releases that read it has judged it.
pub struct FileSecrets<'a> {
    file: &'a Arc<Source>,
    /// Each release has its own copy of the text.
    readers: Vec<(&'a Secrets, &'a Arc<Source>)>,
    /// The 1-based lines that hold a secret.
    secret_lines: FxHashSet<usize>,
}

impl<'a> FileSecrets<'a> {
    pub fn new(file: &'a Arc<Source>, releases: impl IntoIterator<Item = &'a Secrets>) -> Self {
        let mut readers = Vec::new();
        let mut ranges = secret_data(&file.text);
        for secrets in releases {
            let mut copies: Vec<&Arc<Source>> = secrets.scalars.iter().map(|scalar| &scalar.place.source).collect();
            copies.sort_by_key(|copy| Arc::as_ptr(copy));
            copies.dedup_by_key(|copy| Arc::as_ptr(copy));
            for copy in copies.into_iter().filter(|copy| copy.text == file.text) {
                ranges.extend(secrets.secret_ranges(copy));
                readers.push((secrets, copy));
            }
        }
        let mut secret_lines = FxHashSet::default();
        for range in ranges.into_iter().filter(|range| !range.is_empty()) {
            secret_lines.extend(file.line_of(range.start)..=file.line_of(range.end - 1));
        }
        for number in 1..=file.line_of(file.text.len()) {
            if has_secret_comment(file, &file.text[file.line_range(number)]) {
                secret_lines.insert(number);
            }
        }
        Self { file, readers, secret_lines }
    }

    /// The text of each line that holds a secret, without its indentation.
    pub fn secret_lines(&self) -> FxHashSet<&'a str> {
        let lines = self.secret_lines.iter().map(|&number| self.file.text[self.file.line_range(number)].trim());
        lines.filter(|line| !line.is_empty()).collect()
    }

    /// Whether a finding would show the line at an offset whole.
    pub fn shows_line_at(&self, offset: usize) -> bool {
        let number = self.file.line_of(offset);
        let range = self.file.line_range(number);
        let is_whole = |secrets: &Secrets, source: &Arc<Source>| {
            secrets.source_text(&source.place(range.clone()), Redaction::Finding) == self.file.text[range.clone()]
        };
        if self.secret_lines.contains(&number) {
            return false;
        }
        if self.readers.is_empty() {
            return is_whole(&Secrets::default(), self.file);
        }
        self.readers.iter().any(|(secrets, copy)| is_whole(secrets, copy))
    }
}

/// A comment may be an old setting, such as `# password: x`. In a sensitive file, any comment may.
fn has_secret_comment(file: &Source, line: &str) -> bool {
    let comment = line.trim_start().strip_prefix('#').or_else(|| Some(line.split_once(" #")?.1));
    comment.is_some_and(|comment| file.is_sensitive() || holds_secret(&format!("# {comment}")))
}
