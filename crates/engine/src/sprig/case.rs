//! Upper and lower case, and the styles of names.

use super::Call;
use super::arguments::typed;

pub(super) fn find(name: &str) -> Option<Call> {
    Some(match name {
        "upper" => typed!(|text: &str| text.chars().map(upper).collect::<String>()),
        "lower" => typed!(|text: &str| text.chars().map(lower).collect::<String>()),
        "title" => typed!(|text: &str| map_pairs(text, |before, c| if ends_word(before) { upper(c) } else { c })),
        "untitle" => {
            typed!(|text: &str| map_pairs(text, |before, c| if before.is_whitespace() { lower(c) } else { c }))
        }
        "swapcase" => typed!(|text: &str| map_pairs(text, |_, c| if c.is_uppercase() { lower(c) } else { upper(c) })),
        "snakecase" => typed!(|text: &str| join_words(text, '_')),
        "kebabcase" => typed!(|text: &str| join_words(text, '-')),
        "camelcase" => typed!(|text: &str| pascal_case(text)),
        _ => return None,
    })
}

/// Go maps one character to one, so `ß` stays.
fn upper(c: char) -> char {
    let mut mapped = c.to_uppercase();
    if mapped.len() == 1 { mapped.next().unwrap_or(c) } else { c }
}

fn lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

fn ends_word(c: char) -> bool {
    if c.is_ascii() { !c.is_ascii_alphanumeric() && c != '_' } else { c.is_whitespace() }
}

/// Maps each character, given the one before it. A space comes before the first.
fn map_pairs(text: &str, map: fn(char, char) -> char) -> String {
    std::iter::once(' ').chain(text.chars()).zip(text.chars()).map(|(before, c)| map(before, c)).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Connector,
    Punctuation,
    Upper,
    Lower,
    Digit,
    Other,
}

fn class(c: char) -> Class {
    match c {
        _ if c == '-' || c == '_' || c.is_whitespace() => Class::Connector,
        _ if c.is_ascii_punctuation() && !"$+<=>^`|~".contains(c) => Class::Punctuation,
        _ if c.is_uppercase() => Class::Upper,
        _ if c.is_lowercase() => Class::Lower,
        _ if c.is_numeric() => Class::Digit,
        _ => Class::Other,
    }
}

/// `HTTPServer` gives `http_server`. Digits end a word (`bld4_floor`) unless lower case follows (`http_2xx`).
fn join_words(text: &str, connector: char) -> String {
    use Class::*;
    let classes: Vec<Class> = text.chars().map(class).collect();
    let mut joined = String::new();
    let mut before = Connector;
    let mut after_digits = false;
    for (index, c) in text.chars().enumerate() {
        let current = classes[index];
        let ahead = &classes[index + 1..];
        let starts_word = match (before, current) {
            (Connector | Punctuation, _) | (_, Connector | Punctuation) => false,
            (Upper, Upper) => ahead.first() == Some(&Lower),
            (Upper | Digit, Lower) => false,
            _ if before == current => false,
            (_, Digit) => !after_digits && ahead.iter().find(|class| **class != Digit) == Some(&Lower),
            _ => true,
        };
        if starts_word {
            joined.push(connector);
        }
        // A dash or an underscore that follows punctuation counts as more of it.
        let kept = before == Punctuation && matches!(c, '-' | '_');
        joined.push(if current == Connector && !kept { connector } else { lower(c) });
        after_digits = current == Digit || after_digits && current == Lower;
        before = if kept { Punctuation } else { current };
    }
    joined
}

/// Drops the last connector before each word, and lowers the capitals that follow a word's own first capital.
fn pascal_case(text: &str) -> String {
    let mut joined = String::new();
    let mut starts_word = true;
    let mut in_capitals = false;
    let mut seen_word = false;
    for c in text.chars() {
        if class(c) == Class::Connector {
            joined.push(c);
            starts_word = true;
        } else if std::mem::take(&mut starts_word) {
            if std::mem::replace(&mut seen_word, true) {
                joined.pop();
            }
            in_capitals = c.is_uppercase();
            joined.push(upper(c));
        } else {
            in_capitals &= c.is_uppercase();
            joined.push(if in_capitals { lower(c) } else { c });
        }
    }
    joined
}
