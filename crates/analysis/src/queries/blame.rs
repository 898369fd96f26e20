//! From the manifests back to the values that made each line.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use values_why_base::escape;
use values_why_base::source::{Origin, Source};
use values_why_base::yaml::{self, Node, Style};
use values_why_engine::merge::LeafId;

use crate::Analysis;
use crate::rendered::{Owners, Rendered};

/// The most values that one comment names.
const MOST_NAMED: usize = 4;
/// A shorter piece of a value could be in any line by coincidence.
const SHORTEST_SEARCHED: usize = 3;

/// For each leaf, the lines of Helm's manifests that hold its value, from 0.
pub type Lines = FxHashMap<LeafId, BTreeSet<usize>>;

pub fn lines(analysis: &Analysis, rendered: &Rendered) -> Lines {
    let merged = &analysis.merged;
    let trace = &analysis.trace;
    let owners = Owners::new(merged, trace);
    let mut found = Lines::default();
    for object in &rendered.objects {
        let Some(first_line) = object.first_line else { continue };
        for occurrence in object.occurrences(trace) {
            let range = object.lines_of(occurrence.range);
            for &id in owners.of(occurrence.path) {
                let leaf = &merged.leaves[id];
                // Where several lines were computed from many values, a value gets only the lines that show it.
                let owns_every_line = occurrence.is_direct || range.start() == range.end();
                let own = if owns_every_line { String::new() } else { leaf.value.to_text().unwrap_or_default() };
                let shows = |line: &str| {
                    own.lines().any(|part| part.trim().len() >= SHORTEST_SEARCHED && line.contains(part.trim()))
                };
                let is_held = |text: &str| !text.trim().is_empty() && (owns_every_line || shows(text));
                let held = range.clone().filter(|&line| is_held(object.line(line))).map(|line| first_line + line);
                for id in [id].into_iter().chain(leaf.list) {
                    found.entry(id).or_default().extend(held.clone());
                }
            }
        }
    }
    found
}

/// Helm's manifests with a comment on each line, or block, that a supplied value made.
pub fn annotate(analysis: &Analysis, manifests: &str, lines: &Lines) -> String {
    let mut by_line: BTreeMap<usize, BTreeSet<LeafId>> = BTreeMap::new();
    for (&id, held) in lines {
        let leaf = &analysis.merged.leaves[id];
        if leaf.list.is_none() && (!leaf.is_default || analysis.shows_defaults) {
            for &line in held {
                by_line.entry(line).or_default().insert(id);
            }
        }
    }
    let comment = |ids: &BTreeSet<LeafId>| {
        let name = |&id: &LeafId| {
            format!("{} ({})", analysis.merged.leaves[id].path, analysis.merged.leaves[id].place().brief())
        };
        let mut names: Vec<String> = ids.iter().take(MOST_NAMED).map(name).collect();
        if ids.len() > MOST_NAMED {
            names.push(format!("{} more", ids.len() - MOST_NAMED));
        }
        escape::line(&format!("# ← {}", names.join(", ")))
    };
    let all: Vec<&str> = manifests.split_inclusive('\n').collect();
    let mut out = String::new();
    let mut first = 0;
    for document in all.chunk_by(|_, next| !next.starts_with("---")) {
        let blamed = by_line.range(first..first + document.len()).map(|(line, ids)| (line - first, ids));
        out.push_str(&annotate_document(document, blamed.collect(), &comment).unwrap_or_else(|| document.concat()));
        first += document.len();
    }
    out
}

/// A document with its comments. `None` where it gets none, or where they would change what it means.
fn annotate_document(
    lines: &[&str],
    blamed: Vec<(usize, &BTreeSet<LeafId>)>,
    comment: &impl Fn(&BTreeSet<LeafId>) -> String,
) -> Option<String> {
    let parse = |text: String| yaml::parse_all(&Source::new("", text, Origin::Stream)).ok();
    if blamed.is_empty() {
        return None;
    }
    let before = parse(lines.concat())?;
    // A scalar of several lines takes no comment inside. That of a block goes on its header, and any other's above. So
    // each of its lines maps to the line that takes the comment, and to whether the comment stands above that.
    let mut comment_lines: FxHashMap<usize, (usize, bool)> = FxHashMap::default();
    for (_, _, node) in before.iter().flat_map(Node::scalars) {
        let source = &node.place.source;
        let range = node.place.range();
        let first = node.place.line() - 1;
        let last = source.line_of(range.end.saturating_sub(1).max(range.start)) - 1;
        if first < last {
            let anchor = comment_lines.get(&first).copied().unwrap_or((first, node.style != Style::Block));
            comment_lines.extend((first..=last).map(|line| (line, anchor)));
        }
    }
    let mut comments: BTreeMap<(usize, bool), BTreeSet<LeafId>> = BTreeMap::new();
    for (line, ids) in blamed {
        comments.entry(comment_lines.get(&line).copied().unwrap_or((line, false))).or_default().extend(ids);
    }
    let mut out = String::new();
    let mut previous = None;
    for (number, line) in lines.iter().enumerate() {
        if let Some(ids) = comments.get(&(number, true)) {
            out.push_str(&format!("{}{}\n", &line[..line.len() - line.trim_start().len()], comment(ids)));
        }
        let own = comments.get(&(number, false));
        let text = line.trim_end_matches(['\n', '\r']);
        out.push_str(text);
        if let Some(ids) = own
            && own != previous
        {
            out.push_str(&format!("  {}", comment(ids)));
        }
        out.push_str(&line[text.len()..]);
        previous = own;
    }
    let after = parse(out.clone())?;
    let means_the_same = after.iter().map(Node::to_json).eq(before.iter().map(Node::to_json));
    if means_the_same { Some(out) } else { None }
}
