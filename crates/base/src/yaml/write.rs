//! Writes strings in the style that Helm's `toYaml` picks, and small trees for advice.

use std::cmp::Ordering;

use serde_json::Value as Json;

use super::scalar::is_ambiguous;

/// The column past which a long string is folded at its next space.
const FOLD_COLUMN: usize = 80;

fn is_break(c: char) -> bool {
    matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_printable(c: char) -> bool {
    matches!(c, '\n' | ' '..='~' | '\u{a0}'..='\u{d7ff}' | '\u{e000}'..='\u{fffd}') && c != '\u{feff}'
}

fn can_be_bare(text: &str) -> bool {
    let bytes = text.as_bytes();
    let blank_at = |at: usize| bytes.get(at).is_none_or(|b| matches!(b, b' ' | b'\t'));
    let starts_badly = match bytes.first() {
        Some(b'?' | b':' | b'-') => blank_at(1) || text.starts_with("---"),
        Some(first) => b" #,[]{}&*!|>'\"%@`".contains(first) || text.starts_with("..."),
        None => true,
    };
    !(starts_badly
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
        || text.contains(is_break))
}

/// Appends a string as a YAML scalar. Lines after the first get `indent` spaces; `None` keeps it on one line.
pub fn write_string(out: &mut String, text: &str, indent: Option<usize>) {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.' | b'/');
    if text.starts_with(|c: char| c.is_ascii_alphabetic()) && text.bytes().all(is_word) && !is_ambiguous(text) {
        return out.push_str(text);
    }
    let special = !text.chars().all(is_printable);
    match indent {
        Some(indent) if text.contains('\n') && !special && !text.ends_with(' ') && !text.contains(" \n") => {
            write_block(out, text, indent);
        }
        _ if special || text.contains(is_break) || is_ambiguous(text) || text == "<<" => {
            write_folded(out, text, Some('"'), indent)
        }
        _ if can_be_bare(text) => write_folded(out, text, None, indent),
        _ => write_folded(out, text, Some('\''), indent),
    }
}

fn write_block(out: &mut String, text: &str, indent: usize) {
    out.push('|');
    if text.starts_with([' ', '\n']) {
        out.push('2');
    }
    match text.strip_suffix('\n') {
        None => out.push('-'),
        Some(rest) if rest.is_empty() || rest.ends_with('\n') => out.push('+'),
        Some(_) => {}
    }
    for line in text.strip_suffix('\n').unwrap_or(text).split('\n') {
        out.push('\n');
        out.extend(std::iter::repeat_n(' ', if line.is_empty() { 0 } else { indent }));
        out.push_str(line);
    }
}

fn write_folded(out: &mut String, text: &str, quote: Option<char>, indent: Option<usize>) {
    out.extend(quote);
    let folds = if text.contains(' ') { indent } else { None };
    let mut column = folds.map_or(0, |_| out[out.rfind('\n').map_or(0, |at| at + 1)..].chars().count());
    if quote.is_none() && (folds.is_none() || column + text.len() <= FOLD_COLUMN) {
        return out.push_str(text);
    }
    let mut after_space = false;
    for (at, c) in text.char_indices() {
        let next_is_space = text[at + c.len_utf8()..].starts_with(' ');
        let inside = quote.is_none() || (at > 0 && at + 1 < text.len());
        let may_fold =
            c == ' ' && !after_space && column > FOLD_COLUMN && inside && (!next_is_space || quote == Some('"'));
        after_space = c == ' ';
        if may_fold && let Some(indent) = folds {
            out.push('\n');
            out.extend(std::iter::repeat_n(' ', indent));
            if next_is_space {
                out.push('\\');
            }
            column = indent + usize::from(next_is_space);
            continue;
        }
        let before = out.len();
        match quote {
            Some('"') => write_escaped(out, c),
            Some('\'') if c == '\'' => out.push_str("''"),
            _ => out.push(c),
        }
        column += out[before..].chars().count();
    }
    out.extend(quote);
}

fn write_escaped(out: &mut String, c: char) {
    const SHORT: [(char, char); 14] = [
        ('\0', '0'),
        ('\x07', 'a'),
        ('\x08', 'b'),
        ('\t', 't'),
        ('\n', 'n'),
        ('\x0b', 'v'),
        ('\x0c', 'f'),
        ('\r', 'r'),
        ('\x1b', 'e'),
        ('"', '"'),
        ('\\', '\\'),
        ('\u{85}', 'N'),
        ('\u{2028}', 'L'),
        ('\u{2029}', 'P'),
    ];
    if matches!(c, ' '..='~') && !matches!(c, '"' | '\\') {
        return out.push(c);
    }
    match (SHORT.iter().find(|(raw, _)| *raw == c), u32::from(c)) {
        (Some((_, letter)), _) => out.extend(['\\', *letter]),
        (None, _) if is_printable(c) => out.push(c),
        (None, code @ ..=0xff) => out.push_str(&format!("\\x{code:02X}")),
        (None, code @ ..=0xffff) => out.push_str(&format!("\\u{code:04X}")),
        (None, code) => out.push_str(&format!("\\U{code:08X}")),
    }
}

/// A string as a one-line YAML scalar, quoted only where it must be.
pub fn inline(text: &str) -> String {
    let mut out = String::new();
    write_string(&mut out, text, None);
    out
}

/// A tree in brackets on one line, with every string quoted, so that it reads back exactly.
pub fn flow(json: &Json) -> String {
    let quoted = |text: &str| {
        let mut out = String::new();
        write_folded(&mut out, text, Some('"'), None);
        out
    };
    match json {
        Json::String(text) => quoted(text),
        Json::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Json::Object(entries) => {
            // A key of 1024 bytes or more needs the explicit form, and escapes make a key longer.
            let mark = |key: &str| if key.len() > 200 { "? " } else { "" };
            let pairs = entries.iter().map(|(key, value)| format!("{}{}: {}", mark(key), quoted(key), flow(value)));
            format!("{{{}}}", pairs.collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

/// The order of keys in `toYaml`: digits compare as numbers, and come before letters.
pub fn natural_order(a: &str, b: &str) -> Ordering {
    let Some(((at, x), y)) = a.char_indices().zip(b.chars()).find(|((_, x), y)| x != y) else {
        return a.len().cmp(&b.len());
    };
    if x.is_alphabetic() || y.is_alphabetic() {
        return (x.is_alphabetic(), x).cmp(&(y.is_alphabetic(), y));
    }
    let mut digits_before = a[..at].bytes().rev().take_while(u8::is_ascii_digit);
    let seed = i64::from((x == '0' || y == '0') && digits_before.any(|digit| digit != b'0'));
    let run = |text: &str| {
        let digits = text[at..].bytes().take_while(u8::is_ascii_digit);
        digits.fold((seed, 0), |(n, count), d| (n.wrapping_mul(10).wrapping_add(i64::from(d - b'0')), count + 1))
    };
    (run(a), x).cmp(&(run(b), y))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_are_quoted_only_where_helm_quotes_them() {
        let rows = [
            ("plain", "plain"),
            ("yes", "\"yes\""),
            ("", "\"\""),
            ("a: b", "'a: b'"),
            ("*", "'*'"),
            ("a\tb", "\"a\\tb\""),
        ];
        for (text, written) in rows {
            assert_eq!(inline(text), written);
        }
    }

    #[test]
    fn keys_sort_naturally() {
        let mut keys = ["b", "a10", "B", "a2"];
        keys.sort_by(|a, b| natural_order(a, b));
        assert_eq!(keys, ["B", "a2", "a10", "b"]);
    }
}
