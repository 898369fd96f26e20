//! Decides which values look secret, and masks them.

mod looks;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use base64::Engine;
use rustc_hash::{FxHashMap, FxHashSet};

use self::looks::{has_secret_name, holds_secret, is_secret_path, payload_start, writes_secret};
use crate::merge::{Leaf, LeafId, Merged, Tree};
use crate::path::Key;
use crate::release::Syntax;
use crate::source::{Origin, Place, Source};
use crate::trace::{Dormant, PathId, Trace, Uses};
use crate::yaml::{Data, Node, Sharing};

pub const MASK: &str = "<hidden>";

/// Shorter secrets are masked where they stand, but not searched for in other text.
const SHORTEST_SEARCHED: usize = 4;

/// More bytes than a report shows on either side of a place.
const CONTEXT_BYTES: usize = 1_024;

/// The end of each range by its start. None overlaps another.
#[derive(Clone, Default)]
struct Ranges(BTreeMap<usize, usize>);

impl Ranges {
    fn push(&mut self, mut range: Range<usize>) {
        for old in self.overlapping(&range) {
            self.0.remove(&old.start);
            range = range.start.min(old.start)..range.end.max(old.end);
        }
        let end = self.0.entry(range.start).or_default();
        *end = range.end.max(*end);
    }

    fn extend(&mut self, ranges: impl IntoIterator<Item = Range<usize>>) {
        ranges.into_iter().for_each(|range| self.push(range));
    }

    fn overlapping(&self, range: &Range<usize>) -> Vec<Range<usize>> {
        let before = self.0.range(..range.end).rev().map(|(&start, &end)| start..end);
        let mut found: Vec<_> = before.take_while(|known| range.start < known.end).collect();
        found.reverse();
        found
    }
}

#[derive(Clone, Default)]
pub struct Secrets {
    leaves: FxHashSet<LeafId>,
    /// The bytes to mask, by the address of their source.
    ranges: FxHashMap<usize, Ranges>,
    texts: FxHashSet<String>,
    /// The lengths of the texts that start with these bytes.
    lengths: FxHashMap<[u8; SHORTEST_SEARCHED], BTreeSet<usize>>,
    /// The paths whose content reaches a `Secret`.
    in_secret: FxHashSet<PathId>,
    /// The trace's files that write a `Secret`.
    secret_files: FxHashSet<u32>,
}

impl Secrets {
    pub fn find(merged: &Merged, trace: &Trace) -> Self {
        let files = trace
            .files()
            .iter()
            .enumerate()
            .filter(|(_, source)| source.name.contains("templates/") && writes_secret(&source.text));
        let mut secrets = Self { secret_files: files.map(|(file, _)| file as u32).collect(), ..Self::default() };
        for output in trace.outputs.iter().filter(|output| writes_secret(&output.text.text)) {
            let text = &output.text.text;
            let mut starts: Vec<usize> =
                std::iter::once(0).chain(memchr::memmem::find_iter(text.as_bytes(), "\n---")).collect();
            starts.push(text.len());
            let payloads: Vec<Option<usize>> =
                starts.windows(2).map(|pair| payload_start(&text[pair[0]..pair[1]]).map(|at| pair[0] + at)).collect();
            for span in &output.text.spans {
                let document = starts[..payloads.len()].partition_point(|&start| start <= span.start as usize) - 1;
                if payloads[document].is_some_and(|start| start <= span.start as usize) {
                    secrets.in_secret.extend(trace.ledger.contents(span.flow).into_iter().chain([span.path]));
                }
            }
        }
        for (id, leaf) in merged.leaves.iter().enumerate() {
            let goes_to_secret =
                || merged.landings[id].iter().chain([&leaf.path]).any(|path| secrets.is_bound_for_secret(trace, path));
            let is_text = leaf.value.as_str().is_some_and(holds_secret);
            if leaf.secret || is_text || is_secret_path(&leaf.path) || has_secret_name(merged, leaf) || goes_to_secret()
            {
                secrets.add(id, leaf);
            }
        }
        secrets.add_originals(merged);
        secrets
    }

    fn is_bound_for_secret(&self, trace: &Trace, path: &[Key]) -> bool {
        let paths = trace.paths();
        paths.matches(path)[1..].iter().flatten().any(|&id| {
            let is_in_secret_file =
                |near: &Dormant| near.uses.any(Uses::DEEP) && self.secret_files.contains(&near.site.file);
            self.in_secret.contains(&id)
                || (paths[id].used_at.is_none() && paths[id].nearest.iter().any(is_in_secret_file))
        })
    }

    /// Hides a leaf if it would be secret at `path`, where it was meant to go.
    pub fn consider(&mut self, merged: &Merged, trace: &Trace, id: LeafId, path: &[Key]) {
        if is_secret_path(path) || self.is_bound_for_secret(trace, path) {
            self.add(id, &merged.leaves[id]);
        }
    }

    fn add(&mut self, id: LeafId, leaf: &Leaf) {
        for (_, _, node) in leaf.value.scalars() {
            let Some(text) = node.to_text().filter(|text| !text.is_empty() && !matches!(node.data, Data::Bool(_)))
            else {
                continue;
            };
            self.leaves.extend([id].into_iter().chain(leaf.list));
            let (key, ranges) = (leaf.place(), self.ranges.entry(address(&node.place.source)).or_default());
            if node.place == *key
                && key.source.origin != Origin::Flag
                && leaf.path.last().is_some_and(|key| key.name().is_some())
            {
                // Where a tool computes or encodes the value, it is somewhere near its key.
                let line = key.source.line_range(key.line());
                let indent = key.source.text[line.clone()].bytes().take_while(u8::is_ascii_whitespace).count();
                ranges.extend(
                    [line.start + indent..key.start(), key.range().end..line.end]
                        .into_iter()
                        .filter(|range| !range.is_empty()),
                );
            } else {
                ranges.push(node.place.range());
            }
            let encoded = base64::prelude::BASE64_STANDARD.encode(&text);
            let forms = text.lines().map(str::trim).chain([encoded.as_str()]).chain(node.spelling.as_deref());
            forms.filter(|_| text.len() >= SHORTEST_SEARCHED && !leaf.is_default).for_each(|form| self.add_text(form));
        }
    }

    fn add_text(&mut self, text: &str) {
        if let Some(start) = text.as_bytes().first_chunk() {
            self.lengths.entry(*start).or_default().insert(text.len());
            self.texts.insert(text.to_owned());
        }
    }

    /// An anchor's value is secret where one of its aliases is.
    fn add_originals(&mut self, merged: &Merged) {
        let number = |node: &Node| match node.sharing {
            Sharing::Original(number) | Sharing::Copy(number) => Some((address(&node.place.source), number)),
            Sharing::None => None,
        };
        let shared: FxHashSet<(usize, u32)> =
            self.leaves.iter().filter_map(|&id| number(&merged.leaves[id].value)).collect();
        for (id, leaf) in merged.leaves.iter().enumerate() {
            if number(&leaf.value).is_some_and(|number| shared.contains(&number)) && !self.leaves.contains(&id) {
                self.add(id, leaf);
            }
        }
    }

    pub fn has(&self, id: LeafId) -> bool {
        self.leaves.contains(&id)
    }

    /// Whether a merged value, which may be a chart's default, must not be shown.
    pub fn hides(&self, trace: &Trace, path: &[Key], tree: &Tree) -> bool {
        let mut hides = false;
        tree.walk(&mut |inner, tree| {
            let path = [path, inner].concat();
            let is_secret = || {
                tree.leaf.is_some_and(|id| self.has(id))
                    || is_secret_path(&path)
                    || self.is_bound_for_secret(trace, &path)
            };
            hides |= match tree.scalar() {
                Some(Data::Str(text)) => !text.is_empty() && (is_secret() || holds_secret(text)),
                Some(Data::Int(_) | Data::Float(_)) => is_secret(),
                _ => false,
            };
        });
        hides
    }

    /// A part of a source with each secret in it masked, and with the comment after one.
    pub fn masked(&self, place: &Place) -> String {
        let (text, range) = (&place.source.text, place.range());
        let known = self.ranges.get(&address(&place.source)).filter(|_| !range.is_empty());
        let hidden = known.map(|known| known.overlapping(&range)).unwrap_or_default();
        let (mut out, mut from) = (String::new(), range.start);
        for secret in &hidden {
            if secret.start >= from || out.is_empty() {
                out.push_str(&text[from..secret.start.max(from)]);
                out.push_str(MASK);
            }
            from = from.max(secret.end.min(range.end));
        }
        let rest = &text[from..range.end];
        out + rest.split(" #").next().filter(|_| !hidden.is_empty()).unwrap_or(rest)
    }

    /// The line of a place, masked, in three parts: before it, itself, and after it.
    pub fn line_around(&self, place: &Place) -> [String; 3] {
        let line = place.source.line_range(place.line());
        let (start, end) = (place.start().min(line.end), place.range().end.min(line.end));
        let line = line.start.max(start.saturating_sub(CONTEXT_BYTES))..line.end.min(end + CONTEXT_BYTES);
        [line.start..start, start..end, end..line.end].map(|range| self.masked(&place.source.place(range)))
    }

    /// For a line that could not be read as values, and so is judged by its look alone.
    pub fn by_form(place: &Place) -> Self {
        let line = place.source.line_range(place.line());
        let text = &place.source.text[line.clone()];
        // A line of a file with no key may be a part of any value.
        let keyless = (place.source.origin != Origin::Flag).then_some(0);
        let start = text.find([':', '=']).map_or(keyless, |at| holds_secret(text).then_some(at + 1));
        let hidden =
            start.map(|start| line.end - text[start..].trim_start().len()..line.end).filter(|range| !range.is_empty());
        Self {
            ranges: [(address(&place.source), Ranges(hidden.iter().map(|range| (range.start, range.end)).collect()))]
                .into_iter()
                .collect(),
            ..Self::default()
        }
    }

    /// Also masks, wherever they stand, the secrets of another reading of the same files.
    pub fn absorb(&mut self, other: &Self) {
        for (source, ranges) in &other.ranges {
            self.ranges.entry(*source).or_default().extend(ranges.0.iter().map(|(&start, &end)| start..end));
        }
        other.texts.iter().for_each(|text| self.add_text(text));
    }

    /// A leaf's value on one short line, as it was written if that fits.
    pub fn shown(&self, id: LeafId, leaf: &Leaf) -> String {
        let (written, is_flag) = (leaf.value.place.text(), leaf.syntax == Syntax::Flag);
        let is_own_text =
            (is_flag || (leaf.syntax == Syntax::Yaml && !written.is_empty())) && leaf.value.place != *leaf.place();
        match leaf.value.data {
            _ if self.has(id) => MASK.to_owned(),
            Data::Unknown => "…".to_owned(),
            _ if is_own_text
                && !written.contains('\n')
                && (is_flag || !written.starts_with('-') || leaf.value.items().is_empty()) =>
            {
                if written.chars().count() > 60 { "…".to_owned() } else { written.to_owned() }
            }
            _ => Some(crate::yaml::write::flow(&leaf.value.to_json()))
                .filter(|flow| flow.len() <= 60)
                .unwrap_or_else(|| "…".to_owned()),
        }
    }

    /// Another program's text, such as Helm's error, with every secret that it quotes masked.
    pub fn scrubbed(&self, text: &str) -> String {
        let starting = |(at, start): (usize, &[u8])| {
            let lengths = self.lengths.get(start).into_iter().flatten();
            lengths.filter_map(move |length| text.get(at..at + length)).filter(|part| self.texts.contains(*part))
        };
        let mut quoted: Vec<&str> = text.as_bytes().windows(SHORTEST_SEARCHED).enumerate().flat_map(starting).collect();
        quoted.sort_unstable_by_key(|secret| std::cmp::Reverse((secret.len(), *secret)));
        quoted.dedup();
        quoted.into_iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
    }
}

fn address(source: &Arc<Source>) -> usize {
    Arc::as_ptr(source) as usize
}
