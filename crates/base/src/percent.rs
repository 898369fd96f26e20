//! The sets of characters that the parts of a URL escape.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// Everything but letters, digits, `-._~` and these marks.
pub const fn all_but(marks: &str) -> AsciiSet {
    let mut set = NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    let mut marks = marks.as_bytes();
    while let [mark, rest @ ..] = marks {
        set = set.remove(*mark);
        marks = rest;
    }
    set
}

/// A value of a query, as Go spells it.
pub fn query(text: &str) -> String {
    utf8_percent_encode(text, const { &all_but(" ") }).to_string().replace(' ', "+")
}
