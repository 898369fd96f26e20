//! Texts that values and templates come from, and places in them.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use encoding_rs::{Encoding, UTF_8};

use crate::sensitive;

/// A string that is cheap to clone.
pub type Str = Arc<str>;

/// Where a text came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A file on disk, which `--fix` may rewrite.
    File(PathBuf),
    /// The argument of a flag such as `--set`.
    Flag,
    /// Standard input, a download, an archive's entry or a program's output.
    Stream,
}

const BLOCK_BYTES: usize = 512;

/// A named text.
pub struct Source {
    /// The path as the user gave it, or the flag's name.
    pub name: String,
    pub text: String,
    pub origin: Origin,
    /// The encoding that the text's byte order mark named, if it had one.
    pub bom: Option<&'static Encoding>,
    /// The file of a template. It is kept out of the origin, since `--fix` must never rewrite a template.
    template_path: Option<PathBuf>,
    line_starts: OnceLock<Vec<usize>>,
    /// How many characters come before each block of bytes, for the columns of long lines.
    characters: OnceLock<Vec<usize>>,
    comment_starts: OnceLock<Vec<usize>>,
    is_sensitive: OnceLock<bool>,
    /// Where a secret has been read into the text, as by a template's action that prints a variable of the environment.
    secret_ranges: Mutex<Vec<Range<usize>>>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>, origin: Origin) -> Arc<Self> {
        Arc::new(Self::with_bom(name.into(), text.into(), origin, None))
    }

    /// Decodes UTF-8, or UTF-16 with a byte order mark. The flag says that some bytes were neither.
    pub fn decode(name: impl Into<String>, bytes: &[u8], origin: Origin) -> (Arc<Self>, bool) {
        let (text, _, malformed) = UTF_8.decode(bytes);
        let bom = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
        (Arc::new(Self::with_bom(name.into(), text.into_owned(), origin, bom)), malformed)
    }

    /// A template, whose bytes Helm takes as they are. One from an archive has no path.
    pub fn verbatim(name: String, bytes: Vec<u8>, path: Option<PathBuf>) -> Arc<Self> {
        let text = String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
        Arc::new(Self { template_path: path, ..Self::with_bom(name, text, Origin::Stream, None) })
    }

    fn with_bom(name: String, text: String, origin: Origin, bom: Option<&'static Encoding>) -> Self {
        Self {
            name,
            text,
            origin,
            bom,
            template_path: None,
            line_starts: OnceLock::new(),
            characters: OnceLock::new(),
            comment_starts: OnceLock::new(),
            is_sensitive: OnceLock::new(),
            secret_ranges: Mutex::default(),
        }
    }

    /// The file that an editor can open for it. Only [`Origin::File`] says that the file may be rewritten.
    pub fn path(&self) -> Option<&Path> {
        match &self.origin {
            Origin::File(path) => Some(path),
            _ => self.template_path.as_deref(),
        }
    }

    /// Whether its name, or that of a folder above it, says that it holds secrets.
    pub fn is_sensitive(&self) -> bool {
        *self.is_sensitive.get_or_init(|| match &self.origin {
            Origin::File(path) => sensitive::is_secret_file(path),
            Origin::Flag => false,
            Origin::Stream => self.name.split(['/', '\\']).any(sensitive::is_secret_step),
        })
    }

    pub fn place(self: &Arc<Self>, range: Range<usize>) -> Place {
        let clamp = |offset: usize| {
            let fits = |&at: &usize| self.text.is_char_boundary(at);
            (0..=offset.min(self.text.len())).rev().find(fits).unwrap_or(0) as u32
        };
        Place { source: Arc::clone(self), start: clamp(range.start), end: clamp(range.end.max(range.start)) }
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
            std::iter::once(0).chain(ends.map(|at| at + 1)).collect()
        })
    }

    fn count_characters(&self, range: Range<usize>) -> usize {
        if range.len() <= BLOCK_BYTES {
            return self.text[range].chars().count();
        }
        let (bytes, count) =
            (self.text.as_bytes(), |bytes: &[u8]| bytes.iter().filter(|&&byte| byte >> 6 != 0b10).count());
        let totals = self.characters.get_or_init(|| {
            let mut totals = vec![0];
            bytes.chunks(BLOCK_BYTES).for_each(|block| totals.push(totals[totals.len() - 1] + count(block)));
            totals
        });
        let before = |at: usize| totals[at / BLOCK_BYTES] + count(&bytes[at - at % BLOCK_BYTES..at]);
        before(range.end) - before(range.start)
    }

    /// What follows each `#` after a blank in a range, up to the range's end.
    pub fn comments_in(&self, range: Range<usize>) -> impl Iterator<Item = &str> {
        let bytes = self.text.as_bytes();
        let blank_before = |at: usize| at.checked_sub(1).filter(|&blank| matches!(bytes[blank], b' ' | b'\t'));
        let starts =
            self.comment_starts.get_or_init(|| memchr::memchr_iter(b'#', bytes).filter_map(blank_before).collect());
        let later = &starts[starts.partition_point(|&at| at < range.start)..];
        later.iter().map_while(move |at| self.text.get(at + 2..range.end))
    }

    /// The 1-based line that holds a byte.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }

    /// The bytes of a 1-based line, without its line end. A line past the last is empty.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let start_of = |index: usize| self.line_starts().get(index).copied().unwrap_or(self.text.len());
        let (start, end) = (start_of(line.saturating_sub(1)), start_of(line));
        let breaks = self.text.as_bytes()[start..end].iter().rev().take_while(|byte| matches!(byte, b'\n' | b'\r'));
        start..end - breaks.count()
    }
}

/// A range of bytes in a [`Source`].
#[derive(Clone)]
pub struct Place {
    pub source: Arc<Source>,
    start: u32,
    end: u32,
}

impl Place {
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn start(&self) -> usize {
        self.start as usize
    }

    pub fn text(&self) -> &str {
        &self.source.text[self.range()]
    }

    /// The 1-based line.
    pub fn line(&self) -> usize {
        self.source.line_of(self.start())
    }

    /// The 1-based column, in characters.
    pub fn column(&self) -> usize {
        let start = self.source.line_range(self.line()).start;
        self.source.count_characters(start..self.start()) + 1
    }

    /// Says that the value which stands here comes from a secret.
    pub fn mark_secret(&self) {
        let mut ranges = self.source.secret_ranges.lock().unwrap_or_else(PoisonError::into_inner);
        if !ranges.contains(&self.range()) {
            ranges.push(self.range());
        }
    }

    /// Whether any part of it has been marked by [`Self::mark_secret`].
    pub fn is_marked_secret(&self) -> bool {
        let ranges = self.source.secret_ranges.lock().unwrap_or_else(PoisonError::into_inner);
        ranges.iter().any(|range| range.start < self.range().end && self.start() < range.end)
    }

    /// Whether the value that stands here is secret by where it comes from.
    pub fn has_secret_source(&self) -> bool {
        self.source.is_sensitive() || self.is_marked_secret()
    }

    pub fn is_in(&self, source: &Arc<Source>) -> bool {
        Arc::ptr_eq(&self.source, source)
    }

    /// `file:line`, or the flag's name.
    pub fn brief(&self) -> String {
        match self.source.origin {
            Origin::Flag => self.source.name.clone(),
            _ => format!("{}:{}", self.source.name, self.line()),
        }
    }
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        self.is_in(&other.source) && self.range() == other.range()
    }
}

impl Eq for Place {}

impl std::hash::Hash for Place {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (Arc::as_ptr(&self.source), self.start, self.end).hash(state);
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.source.origin {
            Origin::Flag => f.write_str(&self.source.name),
            _ => write!(f, "{}:{}", self.brief(), self.column()),
        }
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_and_columns_count_characters_across_any_line_end() {
        let source = Source::new("v.yaml", "a: 1\r\nb: 2\rgröße: x\n", Origin::Stream);
        let at = source.text.find('x').unwrap();
        assert_eq!(source.place(at..at + 1).to_string(), "v.yaml:3:8");
        assert_eq!(&source.text[source.line_range(1)], "a: 1");
        let long = Source::new("v.yaml", format!("é\n{}x", "aé€".repeat(1_000)), Origin::Stream);
        assert_eq!(long.place(6_003..6_004).to_string(), "v.yaml:2:3001");
    }
}
