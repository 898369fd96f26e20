//! From the manifests back to the values that made each line.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use values_why_base::escape;
use values_why_base::source::{Origin, Source};
use values_why_base::yaml::{self, Node, Style};
use values_why_engine::merge::LeafId;

use crate::Analysis;
use crate::rendered::{Owners, Rendered};

/// Values named in one comment.
const MOST_NAMED: usize = 4;

/// For each leaf, the lines of Helm's manifests that hold its value, from 0.
pub type Lines = FxHashMap<LeafId, BTreeSet<usize>>;

pub fn lines(analysis: &Analysis, rendered: &Rendered) -> Lines {
    let (merged, trace) = (&analysis.merged, &analysis.trace);
    let (owners, mut found) = (Owners::new(merged, trace), Lines::default());
    for object in &rendered.objects {
        let Some(first_line) = object.first_line else { continue };
        for occurrence in object.occurrences(trace) {
            let range = object.lines_of(occurrence.range);
            for &id in owners.of(occurrence.path) {
                let leaf = &merged.leaves[id];
                // Of a long text that was computed from many values, only the lines that show this one are its.
                let is_all_its = occurrence.is_direct || range.start() == range.end();
                let own = leaf.value.to_text().filter(|_| !is_all_its).unwrap_or_default();
                let shows = |line: &str| own.lines().any(|part| part.trim().len() > 2 && line.contains(part.trim()));
                let is_held = |text: &str| !text.trim().is_empty() && (is_all_its || shows(text));
                let held = range.clone().filter(|&line| is_held(object.line(line))).map(|line| first_line + line);
                [id].into_iter().chain(leaf.list).for_each(|id| found.entry(id).or_default().extend(held.clone()));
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
            held.iter().for_each(|&line| by_line.entry(line).or_default().extend([id]));
        }
    }
    let comment = |ids: &BTreeSet<LeafId>| {
        let name = |&id: &LeafId| {
            format!("{} ({})", analysis.merged.leaves[id].path, analysis.merged.leaves[id].place().brief())
        };
        let more = (ids.len() > MOST_NAMED).then(|| format!("{} more", ids.len() - MOST_NAMED));
        escape::line(&format!(
            "# ← {}",
            ids.iter().take(MOST_NAMED).map(name).chain(more).collect::<Vec<_>>().join(", ")
        ))
    };
    let all: Vec<&str> = manifests.split_inclusive('\n').collect();
    let (mut out, mut first) = (String::new(), 0);
    for document in all.chunk_by(|_, next| !next.starts_with("---")) {
        let blamed = by_line.range(first..first + document.len()).map(|(line, ids)| (line - first, ids));
        out.push_str(&annotate_document(document, blamed.collect(), &comment).unwrap_or_else(|| document.concat()));
        first += document.len();
    }
    out
}

/// `None` where there is nothing to say, or where the comments would change what the document means.
fn annotate_document(
    lines: &[&str],
    blamed: Vec<(usize, &BTreeSet<LeafId>)>,
    comment: &impl Fn(&BTreeSet<LeafId>) -> String,
) -> Option<String> {
    let parse = |text: String| yaml::parse_all(&Source::new("", text, Origin::Stream)).ok();
    let before = parse(Some(lines.concat()).filter(|_| !blamed.is_empty())?)?;
    // A scalar of several lines takes no comment inside. That of a block goes on its header, and any other's above.
    let mut hoisted: FxHashMap<usize, (usize, bool)> = FxHashMap::default();
    for (_, _, node) in before.iter().flat_map(Node::scalars) {
        let (source, range) = (&node.place.source, node.place.range());
        let (first, last) = (node.place.line() - 1, source.line_of(range.end.saturating_sub(1).max(range.start)) - 1);
        if first < last {
            let anchor = hoisted.get(&first).copied().unwrap_or((first, node.style != Style::Block));
            hoisted.extend((first..=last).map(|line| (line, anchor)));
        }
    }
    let mut comments: BTreeMap<(usize, bool), BTreeSet<LeafId>> = BTreeMap::new();
    for (line, ids) in blamed {
        comments.entry(hoisted.get(&line).copied().unwrap_or((line, false))).or_default().extend(ids);
    }
    let (mut out, mut previous) = (String::new(), None);
    for (number, line) in lines.iter().enumerate() {
        if let Some(ids) = comments.get(&(number, true)) {
            out.push_str(&format!("{}{}\n", &line[..line.len() - line.trim_start().len()], comment(ids)));
        }
        let (own, text) = (comments.get(&(number, false)), line.trim_end_matches(['\n', '\r']));
        out.push_str(text);
        out.extend(own.filter(|_| own != previous).map(|ids| format!("  {}", comment(ids))));
        out.push_str(&line[text.len()..]);
        previous = own;
    }
    parse(out.clone())?.iter().map(Node::to_json).eq(before.iter().map(Node::to_json)).then_some(out)
}
