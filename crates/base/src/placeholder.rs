//! The one mark for a part of a string that a tool fills in from something that is not in the files.
//!
//! A placeholder is a name between two Unicode noncharacters. It survives being parsed as YAML or as a `--set` pair,
//! so a variable that cannot be known costs only the value that it stands in.

const OPEN: char = '\u{FDD0}';
const CLOSE: char = '\u{FDD1}';

/// The placeholder for something that has no name to give.
pub const UNNAMED: &str = "\u{FDD0}\u{FDD1}";

/// The placeholder for a variable or an expression.
pub fn new(name: &str) -> String {
    let words: Vec<_> =
        name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|w| !w.is_empty()).collect();
    format!("{OPEN}{}{CLOSE}", words.join("."))
}

/// Whether a text has a placeholder.
pub fn is_in(text: &str) -> bool {
    text.contains(OPEN)
}

/// Whether a text is nothing but placeholders and space.
pub fn is_all(text: &str) -> bool {
    is_in(text) && text.split(CLOSE).all(|part| part.split(OPEN).next().unwrap_or_default().trim().is_empty())
}

/// The names of a text's placeholders.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(OPEN).skip(1).filter_map(|rest| rest.split(CLOSE).next()).filter(|name| !name.is_empty())
}

/// A text for a message, with each placeholder as `${name}`.
pub fn shown(text: &str) -> String {
    text.replace(UNNAMED, "${…}").replace(OPEN, "${").replace(CLOSE, "}")
}
