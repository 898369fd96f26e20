//! Characters that look like a space, or like nothing, and that YAML takes for text.

use std::sync::Arc;

use crate::error::Error;
use crate::source::{Place, Source};

/// One such character, where YAML wants an ordinary space.
pub struct OddSpace {
    place: Place,
    character: char,
}

impl OddSpace {
    /// An error or a note at this character. `consequence` says what came of it.
    pub fn explain(&self, consequence: &str) -> Error {
        let message = format!("{consequence}: this line has {}, which YAML reads as text", self.name());
        Error::new(message).at(&self.place).help(self.advice())
    }

    /// Such as `a no-break space (U+00A0)`.
    fn name(&self) -> String {
        let name = match self.character {
            '\u{a0}' | '\u{2007}' | '\u{202f}' => "a no-break space",
            '\u{3000}' => "an ideographic space",
            character if is_zero_width(character) => "a zero-width character",
            _ => "a typographic space",
        };
        format!("{name} (U+{:04X})", u32::from(self.character))
    }

    fn advice(&self) -> &'static str {
        if is_zero_width(self.character) {
            "delete it: text from a web page often has such characters"
        } else {
            "type an ordinary space in its place: text from a web page often has such characters"
        }
    }
}

fn is_zero_width(character: char) -> bool {
    matches!(character, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

fn is_odd(character: char) -> bool {
    let is_line_end = matches!(character, '\u{85}' | '\u{2028}' | '\u{2029}');
    is_zero_width(character) || (character.is_whitespace() && !character.is_ascii() && !is_line_end)
}

/// The first odd space on the line of `offset` that is in the indent, after a dash, or beside the colon of a key.
pub fn odd_space_at(source: &Arc<Source>, offset: usize) -> Option<OddSpace> {
    let range = source.line_range(source.line_of(offset));
    let line = &source.text[range.clone()];
    let (at, character) = line.char_indices().find(|(_, character)| is_odd(*character))?;
    let before = line[..at].trim_start_matches([' ', '-']).trim_end();
    let is_key = |text: &str| !text.contains(": ") && !text.contains('#');
    let follows_key = before.strip_suffix(':').is_some_and(is_key);
    let ends_key = is_key(before) && line[at..].trim_start_matches(is_odd).starts_with(':');
    // In brackets, a further key follows the `{` or a comma.
    let in_brackets = before.contains('{') && !before.contains(['"', '\'', '#']) && before.ends_with([':', ',', '{']);
    let start = range.start + at;
    let place = source.place(start..start + character.len_utf8());
    if before.is_empty() || follows_key || ends_key || in_brackets { Some(OddSpace { place, character }) } else { None }
}

/// The nearest odd space at or above the line of `offset`. YAML often notices only some lines later.
pub(super) fn odd_space_near(source: &Arc<Source>, offset: usize) -> Option<OddSpace> {
    /// Lines of code that are searched, the first among them.
    const MOST_LINES: usize = 3;
    let lines = (1..=source.line_of(offset)).rev().map(|line| source.line_range(line));
    let is_code = |text: &str| !text.is_empty() && !text.starts_with('#');
    let code = lines.filter(|range| is_code(source.text[range.clone()].trim_ascii()));
    code.take(MOST_LINES).find_map(|range| odd_space_at(source, range.start))
}
