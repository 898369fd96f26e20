//! Lines of the user's files and flags, with only their keys, their punctuation and the values that may be shown.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use rustc_hash::FxHashMap;

use values_why_base::path::Key;
use values_why_base::sensitive::is_secret_name;
use values_why_base::source::{Origin, Place, Source};
use values_why_base::yaml::{Data, Sharing};
use values_why_engine::merge::{Leaf, LeafId};
use values_why_engine::release::Syntax;

use super::appearance::{holds_secret, is_secret};
use super::harmless::{is_harmless, is_plain_word, words};
use super::{Cut, LEFT_OUT, MASK, Redaction, Secrets, apply};

/// More bytes than a report shows on either side of a place.
const CONTEXT_BYTES: usize = 1_024;

/// A key with what follows it, in YAML, JSON or HCL.
static KEY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^(?-u:"([\w./-]+)" *[:=]|([\w./-]+)(?::(?:\s|$)| +=))"#).expect("the pattern is valid")
});

/// What a range of a source is known to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    /// A key, or the name of an alias.
    Name,
    /// A leaf's own text.
    Value(LeafId),
    /// What a leaf was computed or decoded from.
    Formula(LeafId),
    Masked,
}

/// The end and the mark of each range by its start, for each source by its address.
#[derive(Clone, Default)]
pub(super) struct Marks(FxHashMap<usize, BTreeMap<usize, (usize, Mark)>>);

fn address(source: &Arc<Source>) -> usize {
    Arc::as_ptr(source) as usize
}

impl Marks {
    pub(super) fn add(&mut self, id: LeafId, leaf: &Leaf) {
        for (key, place) in leaf.path.iter().zip(&leaf.keys) {
            let is_set_key =
                place.source.origin == Origin::Flag && *place != leaf.value.place && !place.text().contains('"');
            if key.name().is_some_and(|name| is_set_key || unquoted(place.text()) == name) {
                self.set(place, Mark::Name);
            }
        }
        let node = &leaf.value;
        let written = leaf.value.place.text();
        if let Some(password) = password_read_as_syntax(leaf) {
            self.set(&password, Mark::Masked);
        }
        if matches!(node.sharing, Sharing::Copy(_)) && written.starts_with('*') {
            self.set(&node.place, Mark::Name);
        } else if !matches!(node.data, Data::List(_) | Data::Map(_)) && !is_at_its_name(leaf) {
            let text = node.spelling.as_deref().map(str::to_owned).or_else(|| node.to_text());
            let after_anchor = written.strip_prefix('&').and_then(|rest| rest.split_once(' ')).map(|(_, rest)| rest);
            let is_own = node.is_null() || text.is_some_and(|text| unquoted(after_anchor.unwrap_or(written)) == text);
            let is_block = written.starts_with(['|', '>']) || written.contains(['\n', '\\']);
            let is_written = is_own || (is_block && leaf.syntax == Syntax::Yaml && node.place != *leaf.place());
            self.set(&node.place, if is_written { Mark::Value(id) } else { Mark::Formula(id) });
        }
    }

    pub(super) fn set(&mut self, place: &Place, mark: Mark) {
        if !place.range().is_empty() {
            let known = self.0.entry(address(&place.source)).or_default();
            let slot = known.entry(place.start()).or_insert((place.range().end, mark));
            if mark == Mark::Masked {
                *slot = (slot.0.max(place.range().end), mark);
            }
        }
    }

    /// The marks that overlap a place, in order.
    fn over(&self, place: &Place) -> Vec<(Range<usize>, Mark)> {
        let Some(known) = self.0.get(&address(&place.source)) else { return Vec::new() };
        let range = place.range();
        let marks = known.range(..range.start).next_back().into_iter().chain(known.range(range.clone()));
        marks.filter(|(_, (end, _))| *end > range.start).map(|(&start, &(end, mark))| (start..end, mark)).collect()
    }
}

/// The rest of the line of a secret key, where YAML takes its start for an anchor, a tag or a comment: `password: &x`.
fn password_read_as_syntax(leaf: &Leaf) -> Option<Place> {
    let key = leaf.place();
    let source = &key.source;
    let after_key = source.text.get(key.range().end..)?.strip_prefix(':')?.trim_start_matches([' ', '\t']);
    if !after_key.starts_with(['&', '!', '#']) || !is_secret_name(leaf.path.last()?.name()?) {
        return None;
    }
    let rest = after_key.lines().next()?.trim_end();
    let has_no_text = leaf.value.is_null() || leaf.value.as_str() == Some("");
    let is_anchor_in_use = || {
        let name = rest.split(' ').next().unwrap_or_default().trim_start_matches('&');
        source.text.contains(&format!("*{name}"))
    };
    let is_password = match rest.as_bytes() {
        [b'#', next, ..] => has_no_text && *next != b' ',
        [b'&', ..] => (has_no_text || leaf.value.as_str().is_some()) && !is_anchor_in_use(),
        [b'!', next, ..] => *next != b'!',
        _ => false,
    };
    let start = source.text.len() - after_key.len();
    if is_password { Some(source.place(start..start + rest.len())) } else { None }
}

/// Whether a value has no place of its own. Tools that take a name and a value place both at the name.
fn is_at_its_name(leaf: &Leaf) -> bool {
    leaf.value.place == *leaf.place()
        && leaf.path.last().is_some_and(|key| key.name().is_some())
        && !matches!(leaf.syntax, Syntax::Yaml | Syntax::GeneratedYaml | Syntax::Flag)
}

fn unquoted(text: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

impl Secrets {
    /// A part of a source as a finding may show it: with no comment, and only the values of the allow-list.
    pub fn masked(&self, place: &Place) -> String {
        self.source_text(place, Redaction::Finding)
    }

    /// A part of a source, with no comment, and only what `redaction` lets through.
    pub fn source_text(&self, place: &Place, redaction: Redaction) -> String {
        apply(&place.source.text, place.range(), &self.source_cuts(&with_context(place, place.range()), redaction))
    }

    /// The line of a place, masked, in three parts: before it, itself, and after it.
    pub fn line_around(&self, place: &Place) -> [String; 3] {
        let line = place.source.line_range(place.line());
        let mut start = place.start().min(line.end);
        let mut end = place.range().end.min(line.end);
        let line = with_context(place, start..end);
        let cuts = self.source_cuts(&line, Redaction::Finding);
        // What is left out stands in one part only.
        for (cut, _) in &cuts {
            if cut.contains(&start) || (cut.start < end && end < cut.end) {
                start = start.min(cut.start).max(line.start());
                end = end.max(cut.end).min(line.range().end);
            }
        }
        [line.start()..start, start..end, end..line.range().end].map(|part| apply(&place.source.text, part, &cuts))
    }

    /// The secrets for a line that could not be read as values. None are known, so the line is judged by its form
    /// alone.
    pub fn by_form(_: &Place) -> Self {
        Self::default()
    }

    /// The ranges of a source that are secret. The `|` that starts a block is not.
    pub(super) fn secret_ranges(&self, source: &Arc<Source>) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        for (range, mark) in self.marks.over(&source.place(0..source.text.len())) {
            let is_secret = match mark {
                Mark::Name => false,
                Mark::Value(id) | Mark::Formula(id) => self.has(id),
                Mark::Masked => true,
            };
            if is_secret {
                ranges.push(after_block_header(source, range.start, range));
            }
        }
        ranges
    }

    /// What may not be shown of some lines, in order.
    fn source_cuts(&self, lines: &Place, redaction: Redaction) -> Vec<Cut> {
        let source = &lines.source;
        if source.name.contains("templates/")
            && source.origin == Origin::Stream
            && !self.marks.0.contains_key(&address(source))
        {
            return Vec::new();
        }
        let mut cuts = Vec::new();
        let mut at = lines.start();
        for (range, mark) in self.marks.over(lines) {
            if range.end <= at {
                continue;
            }
            cut_unmarked(source, at..range.start.max(at), &mut cuts);
            let instead = match mark {
                Mark::Name => None,
                Mark::Value(id) => self.instead_of(id, redaction),
                Mark::Formula(id) => self.instead_of(id, redaction).or(Some(LEFT_OUT)),
                Mark::Masked => Some(MASK),
            };
            let start = range.start.max(at.min(range.end)).min(range.end);
            cuts.extend(instead.map(|instead| (after_block_header(source, range.start, start..range.end), instead)));
            at = range.end;
        }
        cut_unmarked(source, at.min(lines.range().end)..lines.range().end, &mut cuts);
        cuts
    }
}

/// A range without the `|` that starts a block, which says nothing of the text and is often the mistake.
fn after_block_header(source: &Source, scalar: usize, range: Range<usize>) -> Range<usize> {
    let text = &source.text[range.clone()];
    let is_block = source.origin != Origin::Flag && scalar == range.start && text.starts_with(['|', '>']);
    let body = text.trim_start_matches(['|', '>', '-', '+']);
    if is_block { range.end - body.trim_start().len()..range.end } else { range }
}

/// A range, with the rest of its lines as far as a report may show them.
fn with_context(place: &Place, range: Range<usize>) -> Place {
    let source = &place.source;
    let first = source.line_range(source.line_of(range.start));
    let last = source.line_range(source.line_of(range.end));
    let end = last.end.min(range.end + CONTEXT_BYTES).max(range.end);
    source.place(first.start.max(range.start.saturating_sub(CONTEXT_BYTES))..end)
}

/// Cuts text that is no part of a known key or value, judging it by its form alone.
fn cut_unmarked(source: &Source, range: Range<usize>, cuts: &mut Vec<Cut>) {
    let mut start = range.start;
    for line in source.text[range].split_inclusive('\n') {
        let end = start + line.trim_end().len();
        Scanner { source, at: start, end, depth: 0, key: None }.scan(cuts);
        start += line.len();
    }
}

/// Reads the rest of one line as keys, punctuation and values.
struct Scanner<'s> {
    source: &'s Source,
    at: usize,
    end: usize,
    /// How many brackets are open.
    depth: usize,
    /// The key of the value that comes next.
    key: Option<&'s str>,
}

impl<'s> Scanner<'s> {
    fn scan(mut self, cuts: &mut Vec<Cut>) {
        let is_flag = self.source.origin == Origin::Flag;
        while let Some(next) = self.rest().chars().next() {
            let rest = self.rest();
            let is_comment = !is_flag && (next == '#' || rest.starts_with("//"));
            if is_comment {
                let blanks =
                    self.source.text[..self.at].len() - self.source.text[..self.at].trim_end_matches(' ').len();
                return cuts.push((self.at - blanks..self.end, ""));
            }
            if self.key.is_some_and(|key| is_secret(&[key.into()], unquoted(rest), &|_| None)) && !" \t".contains(next)
            {
                return cuts.push((self.at..self.end, MASK));
            }
            if let Some(length) = self.punctuation(next) {
                self.at += length;
            } else if self.key.is_none()
                && let Some((key, length)) = self.next_key()
            {
                self.key = Some(key);
                self.at += length;
            } else {
                let value = self.next_value();
                let range = self.at..self.at + value.len();
                if !self.allows(unquoted(value)) {
                    cuts.push((range.clone(), LEFT_OUT));
                }
                self.key = None;
                self.at = range.end;
            }
        }
    }

    fn rest(&self) -> &'s str {
        &self.source.text[self.at..self.end]
    }

    /// Passes over a blank, a bracket, a dash or an anchor, and gives its length.
    fn punctuation(&mut self, next: char) -> Option<usize> {
        let word = self.rest().split(' ').next().unwrap_or_default();
        match next {
            '{' | '[' | '(' => {
                self.depth += 1;
                // The items of a list belong to its key, while a map has keys of its own.
                if next != '[' {
                    self.key = None;
                }
            }
            '}' | ']' | ')' => self.depth = self.depth.saturating_sub(1),
            ',' | ':' | '=' if self.key.is_none() => {}
            '&' if self.source.text[..self.at].ends_with(": ") && self.key.is_none() => return Some(word.len()),
            _ if next.is_whitespace() => {}
            _ if word.chars().all(|c| "-|>+.`".contains(c)) => return Some(word.len()),
            _ => return None,
        }
        Some(next.len_utf8())
    }

    /// The name of a key that stands here, and the length of it with its `:` or `=`.
    fn next_key(&self) -> Option<(&'s str, usize)> {
        let rest = self.rest();
        let (key, length) = if self.source.origin == Origin::Flag && !rest.starts_with('"') {
            let key = rest.split(['=', ',']).next()?;
            let is_pair = rest[key.len()..].starts_with('=');
            if !is_pair && self.at != 0 {
                return None;
            }
            (key, key.len() + usize::from(is_pair))
        } else {
            let found = KEY.captures(rest)?;
            (found.get(1).or(found.get(2))?.as_str(), found[0].len())
        };
        if length > 0 && words(key).all(is_plain_word) { Some((key, length)) } else { None }
    }

    /// Outside brackets a value takes the rest of the line, but for a comment.
    fn next_value(&self) -> &'s str {
        let rest = self.rest();
        let is_in_list = self.depth > 0 || self.source.origin == Origin::Flag;
        let quoted = rest.strip_prefix('"').and_then(|inner| inner.find('"')).map_or(0, |length| length + 2);
        let end = if is_in_list { rest[quoted..].find([',', '}', ']']) } else { rest[quoted..].find(" #") };
        let value = rest[..end.map_or(rest.len(), |end| quoted + end)].trim_end();
        if value.is_empty() { rest } else { value }
    }

    fn allows(&self, value: &str) -> bool {
        let Some(key) = self.key else { return false };
        if self.source.is_sensitive() {
            return false;
        }
        // What a field called `value` holds is said on another line.
        let is_number = value.parse::<f64>().is_ok() && !key.eq_ignore_ascii_case("value");
        matches!(value, "true" | "false" | "null" | "~" | "")
            || is_number
            || (is_harmless(&[Key::from(key)], value) && !holds_secret(value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_was_not_read_keeps_its_keys_and_harmless_values() {
        let rows = [
            ("replicas: 2 # was: x", "replicas: 2"),
            ("  - name: db", "  - name: db"),
            ("  value: one two: three", "  value: …"),
            ("  password: *x1", "  password: <hidden>"),
            ("a: {tag: v1, note: x}", "a: {tag: v1, note: …}"),
            ("{ name = \"image.tag\", value = 1 }", "{ name = \"image.tag\", value = … }"),
            ("  c2VjcmV0==", "  …"),
        ];
        for (line, expected) in rows {
            let place = Source::new("v.yaml", line, Origin::Stream).place(0..line.len());
            assert_eq!(Secrets::by_form(&place).masked(&place), expected);
        }
    }
}
