//! The manifests line by line, without the data of any `Secret` or a secret value wherever it landed.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::words;
use crate::escape;
use crate::manifest::LineIndex;
use crate::outcome::Checked;
use crate::source::{Origin, Source};
use crate::verdict::{MASK, Screen};
use crate::yaml::{self, Node};

#[derive(Serialize)]
pub struct Line {
    /// The indentation, with any dash and key.
    lead: String,
    rest: String,
    is_comment: bool,
}

/// One for each of Helm's lines, so that a value's line numbers hold.
pub fn lines(release: &Checked) -> Vec<Line> {
    let text = String::from_utf8_lossy(release.manifests.as_deref().unwrap_or_default());
    let own: Vec<&str> = text.split_inclusive('\n').collect();
    let mut lines: Vec<String> = own
        .chunk_by(|_, next| !next.starts_with("---"))
        .flat_map(|document| without_secret_data(&document.concat()))
        .collect();
    // A secret may be too short to search for, or may have been encoded. Its lines keep only what its source shows.
    for value in release.values.iter().filter(|value| release.secrets.has(value.entry.leaf)) {
        let source = release.secrets.source_text(&value.value_place, Screen::Values);
        let shown: FxHashSet<&str> = words(&source).chain(words(MASK)).collect();
        for number in value.lines.iter().flatten() {
            let Some(line) = lines.get_mut(number.wrapping_sub(1)) else { continue };
            let (lead, rest) = split(line);
            if !rest.is_empty() && (source == MASK || !words(rest).all(|word| shown.contains(word))) {
                *line = format!("{lead}{MASK}");
            }
        }
    }
    let line = |line: &String| {
        let (lead, rest) = split(line);
        let [lead, rest] = [lead, rest].map(|part| escape::line(&part.replace('\t', "    ")));
        Line { is_comment: line.starts_with('#') || line.starts_with("---"), lead, rest }
    };
    lines.iter().map(line).collect()
}

/// A line as its lead and the rest.
fn split(line: &str) -> (&str, &str) {
    let mut rest = line.trim_start();
    while let Some(item) = rest.strip_prefix("- ") {
        rest = item.trim_start();
    }
    let after_name = rest.trim_start_matches(|c: char| c.is_alphanumeric() || "._-/".contains(c));
    let value = after_name.strip_prefix(':').filter(|value| value.is_empty() || value.starts_with(' '));
    line.split_at(line.len() - value.map_or(rest, str::trim_start).len())
}

fn without_secret_data(document: &str) -> Vec<String> {
    let mut lines: Vec<String> = document.lines().map(str::to_owned).collect();
    if !document.contains("Secret") {
        return lines;
    }
    let mut hidden = Vec::new();
    match yaml::parse_all(&Source::new("", document, Origin::Stream)) {
        Ok(roots) => roots.iter().for_each(|root| find_data(root, &mut hidden)),
        // Under --debug, Helm prints what is not YAML. Then nothing tells which part is the data.
        Err(_) => hidden.push(0..document.len()),
    }
    let starts: Vec<usize> = std::iter::once(0).chain(document.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let index = LineIndex::new(document);
    // Last first, so that on a line with several the offsets of the earlier ones still hold.
    hidden.sort_by_key(|range| Reverse(range.start));
    for range in hidden.into_iter().filter(|range| !range.is_empty()) {
        for number in index.lines_of(range.clone()) {
            let Some(line) = lines.get_mut(number).filter(|line| !line.trim().is_empty()) else { continue };
            let kept = range.start.saturating_sub(starts[number]).max(line.len() - line.trim_start().len());
            *line = format!("{}{MASK}", line.get(..kept).unwrap_or_default());
        }
    }
    lines
}

/// Looks inside other objects too, such as a `List`.
fn find_data(node: &Node, hidden: &mut Vec<Range<usize>>) {
    let is_secret = node.get("kind").and_then(Node::as_str) == Some("Secret");
    for entry in node.entries() {
        if is_secret && matches!(&*entry.key, "data" | "stringData") {
            hidden.extend(entry.value.scalars().iter().map(|(_, _, scalar)| scalar.place.range()));
        } else {
            find_data(&entry.value, hidden);
        }
    }
    node.items().iter().for_each(|item| find_data(item, hidden));
}
