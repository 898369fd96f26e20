//! Another program's errors and warnings, with only the parts that may be shown.

use std::ops::Range;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::harmless::{is_plain_word, words};
use super::{Cut, LEFT_OUT, MASK, Redaction, Secrets, apply};

/// A shorter text or word could be in any sentence by coincidence.
const SHORTEST_SEARCHED: usize = 3;

/// What stands between the words of a phrase or a name.
const SEPARATORS: [char; 11] = [' ', '.', '-', '/', '_', '=', ':', ',', '(', '"', '\''];

/// Words of Helm's own sentences. Outside quotes they are Helm's, even where a password happens to be one.
const HELMS_WORDS: [&str; 24] = [
    "error", "warning", "template", "templates", "executing", "execution", "calling", "value", "values", "chart",
    "schema", "string", "type", "table", "parse", "yaml", "json", "line", "key", "not", "the", "helm", "default",
    "nil",
];

/// Text in quotes, and a map or a value in the brackets that Go and Helm put around one.
static QUOTATION: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r#"\B"((?:[^"\\\n]|\\.)*)""#, r"\B'((?:[^'\\\n]|\\.)*)'", r"`([^`\n]*)`", r"\bmap\[(.*:.*)\]",
        r"value \((.*)\)",
    ];
    Regex::new(&forms.join("|")).expect("the pattern is valid")
});

/// The name of a template, with the chart that it is in.
static TEMPLATE_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)[\w./-]+/templates/[\w./-]+").expect("the pattern is valid"));

/// The login in an address, and its query.
static LOGIN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"://([^\s"]+)@|://[^\s"?@]+\?([^\s"]+)"#).expect("the pattern is valid"));

/// The values and words that an error's text is compared with, to decide what to cut.
struct Scrubber<'s> {
    secrets: &'s Secrets,
    /// Each line of a value that may not be shown, as it is and encoded, with what stands for it.
    withheld: FxHashMap<String, &'static str>,
    /// The words of those lines.
    withheld_words: FxHashMap<String, &'static str>,
    /// The words of keys, of files' names, and of values that may be shown.
    known_words: FxHashSet<&'s str>,
}

impl Secrets {
    /// Another program's text, such as Helm's error, with only its prose, the chart's text, keys and allowed values.
    pub fn scrubbed(&self, text: &str) -> String {
        if text.is_empty() {
            return String::new();
        }
        let text = without_logins(text);
        let scrubber = Scrubber::new(self);
        let mut cuts = scrubber.values_in(&text);
        cuts.extend(scrubber.quotations_in(&text));
        cuts.extend(scrubber.unknown_words_in(&text));
        let names: Vec<Range<usize>> = TEMPLATE_NAME.find_iter(&text).map(|found| found.range()).collect();
        cuts.retain(|(cut, _)| !names.iter().any(|name| name.start <= cut.start && cut.end <= name.end));
        cuts.sort_by_key(|(cut, _)| (cut.start, std::cmp::Reverse(cut.end)));
        apply(&text, 0..text.len(), &cuts)
    }
}

/// A text in which no address has its login or its query, and no piece of those is quoted.
pub(crate) fn without_logins(text: &str) -> String {
    let is_digest =
        |login: &regex::Match<'_>| text[login.end()..].starts_with("@sha256:") && !login.as_str().contains('@');
    let logins = LOGIN.captures_iter(text).filter_map(|found| found.get(1).or(found.get(2)));
    let logins: Vec<_> = logins.filter(|login| !is_digest(login)).collect();
    let pieces = quotations(text)
        .into_iter()
        .filter(|quoted| logins.iter().any(|login| login.as_str().contains(&text[quoted.clone()])));
    let mut cuts: Vec<Cut> = logins.iter().map(regex::Match::range).chain(pieces).map(|cut| (cut, MASK)).collect();
    cuts.sort_by_key(|(cut, _)| cut.start);
    apply(text, 0..text.len(), &cuts)
}

fn quotations(text: &str) -> Vec<Range<usize>> {
    // Helm 4 puts each of its own warnings in quotes.
    let text = text.replace("msg=\"", "msg= ");
    let inside = |found: regex::Captures<'_>| found.iter().skip(1).flatten().next().map(|inside| inside.range());
    QUOTATION.captures_iter(&text).filter_map(inside).filter(|inside| !inside.is_empty()).collect()
}

impl<'s> Scrubber<'s> {
    fn new(secrets: &'s Secrets) -> Self {
        let mut withheld = FxHashMap::default();
        let mut known_words = FxHashSet::default();
        for (id, scalar) in secrets.scalars.iter().enumerate() {
            known_words.extend(scalar.path.iter().filter_map(|key| key.name()).flat_map(words));
            known_words.extend(words(&scalar.place.source.name));
            match secrets.instead_of(id, Redaction::Finding) {
                // What a chart's own default adds to an error is the chart's text, unless it is secret.
                Some(instead) if instead == MASK || !scalar.is_default => {
                    let lines = scalar.text.lines().map(|line| line.trim().to_owned());
                    withheld.extend(lines.chain([BASE64_STANDARD.encode(&scalar.text)]).map(|line| (line, instead)));
                }
                _ => known_words.extend(words(&scalar.text)),
            }
        }
        withheld.extend(secrets.split_secrets.iter().map(|rest| (rest.clone(), MASK)));
        let withheld_words = withheld
            .iter()
            .flat_map(|(line, instead)| words(line).map(|word| (word.to_lowercase(), *instead)))
            .filter(|(word, _)| word.len() >= SHORTEST_SEARCHED)
            .collect();
        Self { secrets, withheld, withheld_words, known_words }
    }

    /// Where a value stands whole, other than by coincidence in Helm's or the chart's own words.
    fn values_in(&self, text: &str) -> Vec<Cut> {
        // A template may have changed its case.
        let mut cuts = Vec::new();
        let lower = text.to_ascii_lowercase();
        for (line, instead) in &self.withheld {
            let sought = line.to_ascii_lowercase();
            if line.len() < SHORTEST_SEARCHED || HELMS_WORDS.contains(&sought.as_str()) {
                continue;
            }
            let found = lower.match_indices(&sought).map(|(at, _)| at..at + line.len());
            cuts.extend(found.filter(|range| !self.is_coincidence(text, range)).map(|range| (range, *instead)));
        }
        cuts
    }

    /// Whether a plain word is only a part of a longer one, or a template has it with the same word beside it.
    fn is_coincidence(&self, text: &str, range: &Range<usize>) -> bool {
        let before = &text[..range.start];
        let after = &text[range.end..];
        let is_in_word = before.ends_with(char::is_alphanumeric) || after.starts_with(char::is_alphanumeric);
        let start = before.trim_end_matches(SEPARATORS).trim_end_matches(char::is_alphanumeric).len();
        let end = text.len() - after.trim_start_matches(SEPARATORS).trim_start_matches(char::is_alphanumeric).len();
        let is_phrase = |wider: Range<usize>| {
            let phrase = &text[wider];
            let has_more_words = words(phrase).count() > words(&text[range.clone()]).count();
            let chart = &self.secrets.chart;
            has_more_words && (chart.has_phrase(phrase) || chart.has_phrase(&phrase.replace('"', "\\\"")))
        };
        (is_in_word && is_plain_word(&text[range.clone()]))
            || is_phrase(start..range.end)
            || is_phrase(range.start..end)
    }

    /// A quotation may be a value that was escaped or cut short, so it is shown whole or not at all.
    fn quotations_in(&self, text: &str) -> Vec<Cut> {
        let cut = |range: Range<usize>| {
            let quoted = &text[range.clone()];
            let is_key = |word: &str| self.known_words.contains(word) && quoted.starts_with(['/', '.']);
            let by_word = |word: &str| {
                let lower = word.to_lowercase();
                let is_start = |whole: &String| quoted.ends_with("...") && whole.starts_with(&lower);
                let cut_short =
                    || self.withheld_words.iter().find(|(whole, _)| is_start(whole)).map(|(_, instead)| instead);
                if is_key(word) { None } else { self.withheld_words.get(&lower).or_else(cut_short) }
            };
            let is_code = || words(quoted).nth(1).is_some() && self.secrets.chart.has_phrase(quoted);
            let in_part = || {
                let instead = words(quoted).find_map(by_word)?;
                if is_code() { None } else { Some(instead) }
            };
            let instead = *self.withheld.get(quoted).or_else(in_part)?;
            if self.is_coincidence(text, &range) { None } else { Some((range, instead)) }
        };
        quotations(text).into_iter().filter_map(cut).collect()
    }

    /// Words that are neither language nor known, as a value becomes when a template encodes it.
    fn unknown_words_in(&self, text: &str) -> Vec<Cut> {
        let is_allowed = |word: &str| {
            let is_withheld = self.withheld_words.contains_key(&word.to_lowercase());
            let is_number = word.bytes().all(|byte| byte.is_ascii_digit());
            let shows_any = self.secrets.shows_values && self.secrets.published.is_none();
            is_plain_word(word)
                || self.known_words.contains(word)
                || (!is_withheld && (is_number || shows_any || self.secrets.chart.has_phrase(word)))
        };
        let range = |word: &str| {
            let start = word.as_ptr() as usize - text.as_ptr() as usize;
            start..start + word.len()
        };
        // The rest of a path is Helm's own: it names a file that it was given.
        let is_in_path = |word: &&str| {
            let term = text[..range(word).start].rsplit(' ').next().unwrap_or_default();
            term.starts_with(['/', '.']) && !self.withheld_words.contains_key(&word.to_lowercase())
        };
        words(text).filter(|word| !is_allowed(word) && !is_in_path(word)).map(|word| (range(word), LEFT_OUT)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_loses_its_login_and_its_query() {
        let rows = [
            ("get http://me:pw@host/x failed", "get http://<hidden>@host/x failed"),
            (
                r#"parse "http://me:p/w@host": invalid port ":p""#,
                r#"parse "http://<hidden>@host": invalid port "<hidden>""#,
            ),
            ("https://host/x?token=a failed", "https://host/x?<hidden> failed"),
            ("oci://host/x@sha256:12 failed", "oci://host/x@sha256:12 failed"),
        ];
        for (text, expected) in rows {
            assert_eq!(without_logins(text), expected);
        }
    }
}
