//! Pairs the evaluator's lines with Helm's.

use std::collections::VecDeque;
use std::time::{Duration, Instant};
use values_why_base::diff::{DiffOp, diff_until};

use rustc_hash::{FxHashMap, FxHashSet};

use values_why_engine::trace::{Output, Taint, Trace};

use super::{Document, LineIndex, documents};

/// The time that one document's lines may take to pair. What is left then stays unpaired.
const DIFF_TIME: Duration = Duration::from_secs(1);

/// How many of Helm's documents are compared with one of the evaluator's, to find the most similar.
const MOST_CANDIDATES: usize = 50;

/// One template's text against Helm's.
#[derive(Debug, Default)]
pub struct Alignment {
    /// For a line of the evaluator's, the same line of Helm's. Both count from 0.
    pub lines: FxHashMap<usize, usize>,
    /// The first line of the evaluator's that is not random, and of Helm's, that the other lacks.
    pub difference: Option<(String, String)>,
    /// Whether either rendered anything.
    pub has_text: bool,
}

/// The lines of a template's text that differ from one render to the next.
pub(super) fn random_lines(trace: &Trace, output: &Output) -> FxHashSet<usize> {
    let index = LineIndex::new(&output.text.text);
    let random = output.text.spans.iter().filter(|span| trace.ledger.taint(span.flow).any(Taint::NONDETERMINISTIC));
    random.flat_map(|span| index.lines_of(span.range())).collect()
}

impl Alignment {
    /// One for each of the trace's outputs.
    pub fn of(trace: &Trace, manifests: &str) -> Vec<Self> {
        let mut by_source: FxHashMap<&str, Vec<Document<'_>>> = FxHashMap::default();
        for document in documents(manifests) {
            by_source.entry(document.source).or_default().push(document);
        }
        let align = |output: &Output| {
            if !output.is_printed() {
                return Self::default();
            }
            Self::new(trace, output, by_source.remove(output.name.as_str()).unwrap_or_default())
        };
        trace.outputs.iter().map(align).collect()
    }

    /// Pairs one output with Helm's documents for it: equal documents first, and then the most similar by a diff.
    pub fn new(trace: &Trace, output: &Output, theirs: Vec<Document<'_>>) -> Self {
        let mut ours = documents(&output.text.text);
        // Helm drops a hook that it does not know, such as Helm 2's `crd-install`.
        ours.retain(|document| {
            !document.lines.iter().any(|line| line.contains("helm.sh/hook") && line.contains("crd-install"))
        });
        let mut alignment = Self { has_text: !ours.is_empty() || !theirs.is_empty(), ..Self::default() };
        let mut unmatched = Vec::new();
        let mut first_lines_by_text: FxHashMap<Vec<&str>, Vec<usize>> = FxHashMap::default();
        for other in theirs.iter().rev() {
            first_lines_by_text.entry(other.lines.clone()).or_default().push(other.first_line);
        }
        let mut taken = FxHashSet::default();
        for document in ours {
            match first_lines_by_text.get_mut(&document.lines[..]).and_then(Vec::pop) {
                Some(first) => {
                    taken.insert(first);
                    alignment.lines.extend((0..document.lines.len()).map(|at| (document.first_line + at, first + at)));
                }
                None => unmatched.push(document),
            }
        }
        let mut theirs: VecDeque<_> = theirs.into_iter().filter(|other| !taken.contains(&other.first_line)).collect();
        let random = if unmatched.is_empty() { FxHashSet::default() } else { random_lines(trace, output) };
        for document in unmatched {
            let own: FxHashSet<&str> = document.lines.iter().copied().collect();
            let distance = |other: &Document<'_>| {
                let foreign_lines = other.lines.iter().filter(|line| !own.contains(*line)).count();
                foreign_lines + other.lines.len().abs_diff(document.lines.len())
            };
            let nearest = (0..theirs.len().min(MOST_CANDIDATES)).min_by_key(|&position| distance(&theirs[position]));
            match nearest.and_then(|position| theirs.remove(position)) {
                Some(other) => alignment.pair(&document, &other, &random),
                None => {
                    alignment.difference.get_or_insert((document.lines[0].into(), String::new()));
                }
            }
        }
        if let Some(extra) = theirs.front() {
            alignment.difference.get_or_insert((String::new(), extra.lines[0].into()));
        }
        alignment
    }

    fn pair(&mut self, ours: &Document<'_>, theirs: &Document<'_>, random: &FxHashSet<usize>) {
        let deadline = Some(Instant::now() + DIFF_TIME);
        for step in diff_until(&ours.lines, &theirs.lines, deadline) {
            let mut own = step.old_range();
            let other = step.new_range();
            let is_random = |at: usize| random.contains(&(ours.first_line + at));
            match step {
                DiffOp::Equal { .. } => {
                    self.lines.extend(own.zip(other).map(|(a, b)| (ours.first_line + a, theirs.first_line + b)))
                }
                DiffOp::Insert { .. } if is_random(own.start) || is_random(own.start.saturating_sub(1)) => {}
                _ if !own.is_empty() && own.clone().all(is_random) => {}
                _ => {
                    let own = own.find(|&at| !is_random(at)).map_or("", |at| ours.lines[at]);
                    self.difference
                        .get_or_insert((own.into(), theirs.lines[other].first().copied().unwrap_or_default().into()));
                }
            }
        }
    }
}
