//! Keeps someone else's text from acting as anything but text.

/// Whether a character could end a line or a comment, drive a terminal, or reorder what is shown.
fn is_active(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}' | '\u{2029}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// Text on one line, with each such character spelled as an escape.
pub fn line(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if is_active(c) { out.extend(c.escape_default()) } else { out.push(c) }
    }
    out
}

/// Text cut to `longest` characters, with an ellipsis where some are left out.
pub fn cut(text: &str, longest: usize) -> String {
    text.char_indices().nth(longest).map_or_else(|| text.to_owned(), |(at, _)| format!("{}…", &text[..at]))
}

/// Bytes as lower-case hexadecimal digits.
pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().flat_map(|b| [b >> 4, b & 15]).filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}

/// As [`line`], for text that keeps its own lines.
pub fn lines(text: &str) -> impl Iterator<Item = String> {
    text.lines().map(|text| line(&text.replace('\t', "    ")))
}

/// JSON text in which the characters that JSON allows raw, but that may drive a terminal, are escaped too.
pub fn json(text: &str) -> std::borrow::Cow<'_, str> {
    let needs_escape = |c: char| c >= '\u{7f}' && is_active(c);
    if !text.contains(needs_escape) {
        return text.into();
    }
    text.chars().map(|c| if needs_escape(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() }).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn nothing_breaks_the_line() {
        assert_eq!(super::line("a\nb\u{85}\u{2028}\x1b[31mü"), r"a\nb\u{85}\u{2028}\u{1b}[31mü");
    }
}
