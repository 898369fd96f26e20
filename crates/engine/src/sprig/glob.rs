//! The patterns of `.Files.Glob`, which are those of Go's gobwas/glob.
//!
//! They differ from `globset`'s: `**` crosses folders anywhere, `a/**/*` needs both slashes, and `^` negates no class.

use std::str::Chars;

use regex::Regex;

pub enum FilesGlob {
    /// Helm lets a pattern that does not compile match every file.
    Everything,
    /// Plain text on both sides of one `**`. The two may overlap in a path, so `a/**/b` matches `a/b`.
    Ends(String, String),
    Expression(Regex),
}

impl FilesGlob {
    pub fn new(pattern: &str) -> Self {
        let is_plain = |text: &str| !text.contains(['*', '?', '[', '{', '\\']);
        if let Some((start, end)) = pattern.split_once("**").filter(|(start, end)| is_plain(start) && is_plain(end)) {
            return Self::Ends(start.to_owned(), end.to_owned());
        }
        let regex = expression(pattern).and_then(|expression| Regex::new(&format!("(?s)^{expression}$")).ok());
        regex.map_or(Self::Everything, Self::Expression)
    }

    pub fn matches(&self, path: &str) -> bool {
        match self {
            Self::Everything => true,
            Self::Ends(start, end) => path.starts_with(start) && path.ends_with(end),
            Self::Expression(regex) => regex.is_match(path),
        }
    }
}

fn literal(character: char) -> String {
    regex::escape(character.encode_utf8(&mut [0; 4]))
}

fn expression(pattern: &str) -> Option<String> {
    let mut text = String::new();
    let mut open_braces = 0;
    let mut rest = pattern.chars();
    while let Some(character) = rest.next() {
        match character {
            '*' if rest.as_str().starts_with('*') => {
                rest.next();
                text.push_str(".*");
            }
            '*' => text.push_str("[^/]*"),
            '?' => text.push_str("[^/]"),
            '[' => text.push_str(&class(&mut rest)?),
            '{' => {
                open_braces += 1;
                text.push_str("(?:");
            }
            ',' if open_braces > 0 => text.push('|'),
            '}' if open_braces > 0 => {
                open_braces -= 1;
                text.push(')');
            }
            '\\' => text.extend(rest.next().map(literal)),
            _ => text.push_str(&literal(character)),
        }
    }
    // The end of the pattern closes the braces that are open.
    Some(text + &")".repeat(open_braces))
}

/// Reads on from a `[`. A class is either one range or a list of characters.
fn class(rest: &mut Chars<'_>) -> Option<String> {
    let mut text = "[".to_owned();
    if rest.as_str().starts_with('!') {
        rest.next();
        text.push('^');
    }
    if rest.clone().nth(1) == Some('-') {
        let [low, _, high, close] = [rest.next()?, rest.next()?, rest.next()?, rest.next()?];
        if low > high || close != ']' {
            return None;
        }
        return Some(format!("{text}{}-{}]", literal(low), literal(high)));
    }
    let mut members = String::new();
    loop {
        match rest.next()? {
            ']' if members.is_empty() => return None,
            ']' => return Some(format!("{text}{members}]")),
            '\\' => members.push_str(&literal(rest.next()?)),
            member => members.push_str(&literal(member)),
        }
    }
}
