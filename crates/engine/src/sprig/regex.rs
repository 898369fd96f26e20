//! Go's regular expressions, on the `regex` crate.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use cpu_time::ThreadTime;
use regex::{Regex, RegexBuilder};
use rustc_hash::FxHashMap;

use values_why_base::go_regex::translate;
use values_why_base::limits::{REGEX_TIME, REGEX_WORK};

use super::arguments::{at_most, check_bytes, check_items, string_list, typed};
use super::{Call, CallError, Outcome};

/// Compiled patterns kept by each thread.
const CACHED: usize = 512;
/// The clock is read only once in so many matches, since reading it is slow.
const MATCHES_PER_TIME_CHECK: usize = 16;

pub(super) fn find(name: &str) -> Option<Call> {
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
        "regexQuoteMeta" => typed!(|text: &str| quote_meta(text)),
        _ => return None,
    })
}

fn quote_meta(text: &str) -> String {
    let mut quoted = String::new();
    for c in text.chars() {
        if r"\.+*?()|[]{}^$".contains(c) {
            quoted.push('\\');
        }
        quoted.push(c);
    }
    quoted
}

fn replace(pattern: &str, text: &str, with: &str) -> Result<String, CallError> {
    let references = with.replace("$$", "").matches('$').count();
    let mut replaced = String::new();
    let mut done = 0;
    let regex = searcher(pattern, text)?;
    let began = ThreadTime::now();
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
    let mut start = if text.is_empty() && pattern.is_empty() { None } else { Some(0) };
    string_list((1..=most).map_while(|count| {
        let from = start?;
        let cut = if count < most { cuts.next() } else { None };
        start = cut.as_ref().map(|cut| cut.end);
        Some(&text[from..cut.map_or(text.len(), |cut| cut.start)])
    }))
}

fn matches(pattern: &str, text: &str, most: usize) -> Result<Vec<Range<usize>>, CallError> {
    let regex = searcher(pattern, text)?;
    let began = ThreadTime::now();
    let found = regex.find_iter(text).take(most).enumerate();
    found.map(|(count, found)| check_items(count).and(check_time(began, count)).map(|()| found.range())).collect()
}

/// Each search may read to the end of the text, so finding every match can take quadratic time.
fn check_time(began: ThreadTime, matches: usize) -> Result<(), CallError> {
    if (matches + 1).is_multiple_of(MATCHES_PER_TIME_CHECK) && began.elapsed() > REGEX_TIME {
        return Err(CallError::Limit(format!("{REGEX_TIME:?} for a regular expression")));
    }
    Ok(())
}

/// One search cannot be interrupted, and at worst takes the pattern's size times the text's.
fn check_work(pattern: &str, text: &str) -> Result<(), CallError> {
    let count = |rest: &str| rest.split('}').next()?.trim_end_matches(',').rsplit(',').next()?.parse::<usize>().ok();
    let counts = pattern.split('{').skip(1).filter_map(count);
    let size = pattern.len() + counts.fold(1, |all: usize, count| all.saturating_mul(count.max(1)).min(10_000));
    if size.saturating_mul(text.len().max(1_000)) > REGEX_WORK {
        return Err(CallError::Limit(format!("{REGEX_WORK} for a regular expression's size times its text's")));
    }
    Ok(())
}

fn searcher(pattern: &str, text: &str) -> Result<Rc<Regex>, CallError> {
    check_work(pattern, text).and_then(|()| compile(pattern))
}

fn compile(pattern: &str) -> Result<Rc<Regex>, CallError> {
    thread_local! {
        static CACHE: RefCell<FxHashMap<String, Result<Rc<Regex>, CallError>>> = RefCell::default();
    }
    CACHE.with_borrow_mut(|cache| {
        if let Some(compiled) = cache.get(pattern) {
            return compiled.clone();
        }
        if cache.len() >= CACHED {
            cache.clear();
        }
        let compiled = RegexBuilder::new(&translate(pattern)).octal(true).build();
        let compiled =
            compiled.map(Rc::new).map_err(|error| CallError::Other(format!("error parsing regexp: {error}")));
        cache.entry(pattern.into()).or_insert(compiled).clone()
    })
}
