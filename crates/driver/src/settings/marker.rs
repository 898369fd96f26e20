//! The comment that marks a key as being there on purpose.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use values_why_base::source::{Origin, Place};

const MARKER: &str = "values-why: ignore";
/// The most bytes of a key's line and the one above that get a quick search for the marker. Longer lines may hold many
/// keys, and would be searched again for each.
const LONG_LINES: usize = 1_024;

/// Whether a marker that covers this rule is in a comment after a key, or alone on the line above it.
pub(super) fn is_marked(key: &Place, rule: Option<&str>) -> bool {
    static FINDER: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(MARKER));
    let source = &key.source;
    let line = key.line();
    let around = source.line_range(line - 1).start..source.line_range(line).end;
    if around.len() < LONG_LINES && FINDER.find(source.text[around].as_bytes()).is_none() {
        return false;
    }
    let is_marker = |comment: &str| covers(comment, rule);
    let after = key.range().end..source.line_range(line).end;
    let is_beside =
        source.comments_in(after.clone()).any(is_marker) && comment_of(&source.text[after]).split('#').any(is_marker);
    let above = if line > 1 { &source.text[source.line_range(line - 1)] } else { "" };
    // A comment that is indented further belongs to the key before, or is a line of its text.
    let above =
        Some(above.trim_start()).filter(|text| text.starts_with('#') && above.len() - text.len() < key.column());
    source.origin != Origin::Flag && (is_beside || above.is_some_and(is_marker))
}

/// Whether a comment is a marker for this rule.
/// A marker covers every rule, unless it lists some, as in `ignore[one, other]`.
fn covers(comment: &str, rule: Option<&str>) -> bool {
    let Some(rest) = comment.trim_start_matches(['#', ' ']).strip_prefix(MARKER) else { return false };
    match rest.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((listed, _)) => listed.split(',').any(|id| Some(id.trim()) == rule),
        None => !rest.starts_with(char::is_alphanumeric),
    }
}

/// The comment at the end of a line. A `#` in quotes, or in the middle of a word, starts none.
fn comment_of(line: &str) -> &str {
    let mut quote = None;
    let mut previous = ':';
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
