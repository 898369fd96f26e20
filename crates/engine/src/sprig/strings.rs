//! Searching, cutting and wrapping strings. Go counts in bytes, and so do these.

use super::arguments::{at_most, check_bytes, string_list, typed};
use super::{Call, CallError, Outcome, Plain};

pub(super) fn find(name: &str) -> Option<Call> {
    Some(match name {
        "contains" => typed!(|part: &str, text: &str| text.contains(part)),
        "hasPrefix" => typed!(|part: &str, text: &str| text.starts_with(part)),
        "hasSuffix" => typed!(|part: &str, text: &str| text.ends_with(part)),
        "splitList" => typed!(|separator: &str, text: &str| split(text, separator, usize::MAX)?),
        "split" => typed!(|separator: &str, text: &str| numbered(split(text, separator, usize::MAX)?)),
        "splitn" => typed!(|separator: &str, n: i64, text: &str| numbered(split(text, separator, at_most(n))?)),
        "substr" => typed!(|start: i64, end: i64, text: &str| substring(text, start, end)?),
        "repeat" => typed!(|count: i64, text: &str| {
            let count = usize::try_from(count).map_err(|_| "strings: negative Repeat count")?;
            check_bytes(text.len().saturating_mul(count))?;
            text.repeat(count)
        }),
        "nospace" => typed!(|text: &str| {
            let kept: String = latin1(text).filter(|c| !c.is_whitespace()).collect();
            if kept.chars().count() == text.len() { text.into() } else { kept }
        }),
        "initials" => typed!(|text: &str| {
            let text: String = latin1(text).collect();
            text.split_whitespace().filter_map(|word| word.chars().next()).collect::<String>()
        }),
        "abbrev" => typed!(|width: i64, text: &str| abbreviate(text, 0, width)),
        "abbrevboth" => typed!(|offset: i64, width: i64, text: &str| abbreviate(text, offset, width)),
        "wrap" => typed!(|width: i64, text: &str| wrap(text, width, "\n", false)?),
        "wrapWith" => typed!(|width: i64, newline: &str, text: &str| wrap(text, width, newline, true)?),
        "plural" => typed!(|one: &str, many: &str, count: i64| if count == 1 { one } else { many }),
        "hello" => typed!(|| "Hello!"),
        _ => return None,
    })
}

/// Each byte as a character, which is how Sprig garbles other scripts in `nospace` and `initials`.
fn latin1(text: &str) -> impl Iterator<Item = char> {
    text.bytes().map(char::from)
}

fn split(text: &str, separator: &str, most: usize) -> Outcome {
    if !separator.is_empty() {
        return string_list(text.splitn(most, separator));
    }
    string_list(
        text.char_indices()
            .zip(1..=most)
            .map(|((start, c), count)| if count == most { &text[start..] } else { &text[start..start + c.len_utf8()] }),
    )
}

fn numbered(list: Plain) -> Plain {
    let Plain::Strings(items) = list else { return list };
    Plain::Map(items.into_iter().enumerate().map(|(n, item)| (format!("_{n}").into(), Plain::Str(item))).collect())
}

fn substring(text: &str, start: i64, end: i64) -> Result<String, CallError> {
    let range = usize::try_from(start).map_or(0..at_most(end), |start| start..at_most(end).min(text.len()));
    Ok(String::from_utf8_lossy(text.as_bytes().get(range).ok_or("slice bounds out of range")?).into())
}

fn abbreviate(text: &str, offset: i64, width: i64) -> String {
    if width < if offset > 0 { 7 } else { 4 } || text.len() <= at_most(width) {
        return text.into();
    }
    let part = |start: usize, length: usize| String::from_utf8_lossy(&text.as_bytes()[start..start + length]);
    let kept = at_most(width) - 3;
    let last = text.len() - kept;
    match at_most(offset.max(0)).min(last) {
        ..=4 => format!("{}...", part(0, kept)),
        start if start < last => format!("...{}...", part(start, kept - 3)),
        _ => format!("...{}", part(last, kept)),
    }
}

fn wrap(text: &str, width: i64, newline: &str, break_words: bool) -> Result<String, CallError> {
    let width = at_most(width.max(1));
    let newline = if newline.is_empty() { "\n" } else { newline };
    let mut wrapped = Vec::new();
    let mut rest = text.as_bytes();
    while rest.len() > width {
        if rest[0] == b' ' {
            rest = &rest[1..];
            continue;
        }
        let (end, skipped) = match memchr::memrchr(b' ', &rest[..=width]) {
            Some(space) => (space, 1),
            None if break_words => (width, 0),
            None => match memchr::memchr(b' ', rest) {
                Some(space) => (space, 1),
                None => break,
            },
        };
        check_bytes(wrapped.len() + end + newline.len())?;
        wrapped.extend(rest[..end].iter().chain(newline.as_bytes()));
        rest = &rest[end + skipped..];
    }
    wrapped.extend(rest);
    Ok(String::from_utf8_lossy(&wrapped).into())
}
