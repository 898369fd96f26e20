//! Finds an object's kind from text that need not parse, such as a template's.

use memchr::memmem;

/// Whether `kind: KIND` stands in a text of YAML or JSON.
pub fn writes_kind(text: &str, kind: &str) -> bool {
    memmem::find_iter(text.as_bytes(), kind).any(|at| {
        let key = text[..at].trim_end_matches([' ', '"', '\'']).strip_suffix(':');
        key.is_some_and(|key| key.trim_end_matches([' ', '"', '\'']).ends_with("kind"))
            && !text[at + kind.len()..].starts_with(char::is_alphanumeric)
    })
}

/// Each word that stands after `kind:` in a text of YAML or JSON.
pub fn written_kinds(text: &str) -> impl Iterator<Item = &str> {
    memmem::find_iter(text.as_bytes(), "kind").filter_map(|at| {
        let value = text[at + "kind".len()..].trim_start_matches([' ', '"', '\'']).strip_prefix(':')?;
        let word = value.trim_start_matches([' ', '"', '\'']).split(|c: char| !c.is_alphanumeric()).next()?;
        if word.is_empty() { None } else { Some(word) }
    })
}
