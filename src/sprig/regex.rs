//! Go's regular expressions, on the `regex` crate.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use cpu_time::ThreadTime;
use regex::{Regex, RegexBuilder};
use rustc_hash::FxHashMap;

use super::arguments::{at_most, check_bytes, check_items, string_list, typed};
use super::{Call, Outcome, PAST_LIMIT};
use crate::limits::{REGEX_TIME, REGEX_WORK};

/// Compiled patterns kept by each thread.
const CACHED: usize = 512;

pub fn find(name: &str) -> Option<Call> {
    Some(match name {
        "regexMatch" => typed!(|pattern: &str, text: &str| {
            check_work(pattern, text)?;
            compile(pattern).is_ok_and(|regex| regex.is_match(text))
        }),
        "mustRegexMatch" => typed!(|pattern: &str, text: &str| searcher(pattern, text)?.is_match(text)),
        "regexFind" | "mustRegexFind" => {
            typed!(|pattern: &str, text: &str| searcher(pattern, text)?.find(text).map_or("", |found| found.as_str()))
        }
        "regexFindAll" | "mustRegexFindAll" => typed!(|pattern: &str, text: &str, n: i64| {
            string_list(matches(pattern, text, at_most(n))?.into_iter().map(|found| &text[found]))?
        }),
        "regexReplaceAll" | "mustRegexReplaceAll" => {
            typed!(|pattern: &str, text: &str, with: &str| replace(pattern, text, with)?)
        }
        "regexReplaceAllLiteral" | "mustRegexReplaceAllLiteral" => {
            typed!(|pattern: &str, text: &str, with: &str| replace(pattern, text, &with.replace('$', "$$"))?)
        }
        "regexSplit" | "mustRegexSplit" => {
            typed!(|pattern: &str, text: &str, n: i64| split(pattern, text, at_most(n))?)
        }
        "regexQuoteMeta" => typed!(|text: &str| {
            let backslash = |c| r"\.+*?()|[]{}^$".contains(c).then_some('\\');
            text.chars().flat_map(|c| backslash(c).into_iter().chain([c])).collect::<String>()
        }),
        _ => return None,
    })
}

fn replace(pattern: &str, text: &str, with: &str) -> Result<String, String> {
    let references = with.replace("$$", "").matches('$').count();
    let (mut replaced, mut done) = (String::new(), 0);
    let (regex, began) = (searcher(pattern, text)?, ThreadTime::now());
    for (count, captures) in regex.captures_iter(text).enumerate() {
        check_time(began, count)?;
        let found = captures.get_match();
        replaced.push_str(&text[done..found.start()]);
        check_bytes(references.saturating_mul(found.len()).saturating_add(replaced.len()))?;
        captures.expand(with, &mut replaced);
        done = found.end();
    }
    Ok(replaced + &text[done..])
}

/// An empty match at either end makes no empty piece.
fn split(pattern: &str, text: &str, most: usize) -> Outcome {
    let cuts = matches(pattern, text, most.saturating_add(1))?;
    let mut cuts = cuts.into_iter().filter(|cut| cut.end != 0 && cut.start != text.len());
    let mut start = (!text.is_empty() || !pattern.is_empty()).then_some(0);
    string_list((1..=most).map_while(|count| {
        let (from, cut) = (start?, cuts.next().filter(|_| count < most));
        start = cut.as_ref().map(|cut| cut.end);
        Some(&text[from..cut.map_or(text.len(), |cut| cut.start)])
    }))
}

fn matches(pattern: &str, text: &str, most: usize) -> Result<Vec<Range<usize>>, String> {
    let (regex, began) = (searcher(pattern, text)?, ThreadTime::now());
    let found = regex.find_iter(text).take(most).enumerate();
    found.map(|(count, found)| check_items(count).and(check_time(began, count)).map(|()| found.range())).collect()
}

/// Each search may read to the end of the text, so finding every match can take quadratic time.
fn check_time(began: ThreadTime, matches: usize) -> Result<(), String> {
    match matches % 16 == 15 && began.elapsed() > REGEX_TIME {
        true => Err(format!("{PAST_LIMIT} of {REGEX_TIME:?} for a regular expression")),
        false => Ok(()),
    }
}

/// One search cannot be interrupted, and at worst takes the pattern's size times the text's.
fn check_work(pattern: &str, text: &str) -> Result<(), String> {
    let count = |rest: &str| rest.split('}').next()?.trim_end_matches(',').rsplit(',').next()?.parse::<usize>().ok();
    let counts = pattern.split('{').skip(1).filter_map(count);
    let size = pattern.len() + counts.fold(1, |all: usize, count| all.saturating_mul(count.max(1)).min(10_000));
    match size.saturating_mul(text.len().max(1_000)) > REGEX_WORK {
        true => Err(format!("{PAST_LIMIT} of {REGEX_WORK} for a regular expression's size times its text's")),
        false => Ok(()),
    }
}

fn searcher(pattern: &str, text: &str) -> Result<Rc<Regex>, String> {
    check_work(pattern, text).and_then(|()| compile(pattern))
}

fn compile(pattern: &str) -> Result<Rc<Regex>, String> {
    thread_local! {
        static CACHE: RefCell<FxHashMap<String, Result<Rc<Regex>, String>>> = RefCell::default();
    }
    CACHE.with_borrow_mut(|cache| {
        if let Some(compiled) = cache.get(pattern) {
            return compiled.clone();
        }
        if cache.len() >= CACHED {
            cache.clear();
        }
        let compiled = RegexBuilder::new(&translate(pattern)).octal(true).build();
        let compiled = compiled.map(Rc::new).map_err(|error| format!("error parsing regexp: {error}"));
        cache.entry(pattern.into()).or_insert(compiled).clone()
    })
}

/// Respells a pattern where the two syntaxes differ.
pub(crate) fn translate(pattern: &str) -> String {
    let (mut out, mut rest) = (String::new(), pattern);
    while !rest.is_empty() {
        rest = if let Some(quoted) = rest.strip_prefix(r"\Q") {
            let (literal, after) = quoted.split_once(r"\E").unwrap_or((quoted, ""));
            out.push_str(&regex::escape(literal));
            after
        } else if let Some(class) = rest.strip_prefix('[') {
            translate_class(class, &mut out)
        } else if let Some(after) = rest.strip_prefix('{') {
            out.push_str(if starts_count(after) { "{" } else { r"\{" });
            after
        } else {
            translate_atom(rest, &mut out)
        };
    }
    out
}

/// Whether a brace opens `{2}`, `{2,}` or `{2,3}`. Any other is literal in Go.
fn starts_count(after_brace: &str) -> bool {
    let digit = |c: char| c.is_ascii_digit();
    let rest = after_brace.trim_start_matches(digit);
    after_brace.starts_with(digit) && rest.strip_prefix(',').unwrap_or(rest).trim_start_matches(digit).starts_with('}')
}

/// Moves one character or escape to `out`. Go's `\d`, `\w`, `\s` and `\b` know only ASCII.
fn translate_atom<'a>(text: &'a str, out: &mut String) -> &'a str {
    let mut chars = text.chars();
    let first = chars.next();
    let Some(escaped) = first.filter(|c| *c == '\\').and_then(|_| chars.next()) else {
        out.extend(first);
        return chars.as_str();
    };
    match escaped {
        'd' => out.push_str("[0-9]"),
        'D' => out.push_str("[^0-9]"),
        'w' => out.push_str("[[:word:]]"),
        'W' => out.push_str("[[:^word:]]"),
        's' => out.push_str(r"[\t\n\f\r ]"),
        'S' => out.push_str(r"[^\t\n\f\r ]"),
        'b' | 'B' => out.push_str(&format!(r"(?-u:\{escaped})")),
        '<' | '>' => out.push(escaped),
        'p' | 'P' | 'x' if chars.as_str().starts_with('{') => {
            let (whole, rest) = text.split_at(text.find('}').map_or(text.len(), |end| end + 1));
            out.push_str(whole);
            return rest;
        }
        _ => out.extend(['\\', escaped]),
    }
    chars.as_str()
}

/// Go has no nested classes or set operators, and a dash that cannot make a range is literal.
fn translate_class<'a>(text: &'a str, out: &mut String) -> &'a str {
    let body = text.strip_prefix('^').unwrap_or(text);
    out.push_str(if body.len() < text.len() { "[^" } else { "[" });
    let member = |text: &'a str, out: &mut String| match text.strip_prefix(['[', ']', '&', '~', '-']) {
        Some(rest) => {
            out.extend(["\\", &text[..1]]);
            rest
        }
        None => translate_atom(text, out),
    };
    let mut rest = body;
    while !rest.is_empty() && (rest.len() == body.len() || !rest.starts_with(']')) {
        let name = rest.strip_prefix("[:").map(|name| name.trim_start_matches(|c: char| c.is_alphabetic() || c == '^'));
        if let Some(after) = name.and_then(|after| after.strip_prefix(":]")) {
            out.push_str(&rest[..rest.len() - after.len()]);
            rest = after;
            continue;
        }
        let is_set = matches!(rest.as_bytes(), [b'\\', letter, ..] if b"dDwWsSpP".contains(letter));
        rest = member(rest, out);
        if let Some(end) = rest.strip_prefix('-').filter(|end| !is_set && !end.starts_with(']')) {
            out.push('-');
            rest = member(end, out);
        }
    }
    translate_atom(rest, out)
}
