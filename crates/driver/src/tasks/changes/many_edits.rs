//! Finds the causes where the edits are too many to undo each in turn.
//!
//! An edited value that is printed in a changed field is that field's cause. The others, such as switches, are undone
//! together, and by halves where that changes something.

use rustc_hash::{FxHashMap, FxHashSet};

use values_why_analysis::Analysis;
use values_why_analysis::verdict::Verdict;
use values_why_base::path::{Key, KeyPath};

use super::causes::{Causes, Trials};
use super::factors::Factor;
use super::objects::{Delta, Parsed};

/// Sets of edits that are undone. A change that these do not explain is listed with no cause.
const MOST_TRIALS: usize = 48;

pub(super) fn causes(trials: &Trials<'_>, deltas: &[Delta<'_>]) -> Causes {
    let factors = trials.factors;
    let mut of_changes = printed_edits(trials, deltas);
    let is_open = |at: &usize| of_changes[*at].is_empty() || deltas[*at].field.is_none();
    let unexplained: Vec<&Delta<'_>> = (0..deltas.len()).filter(is_open).map(|at| &deltas[at]).collect();
    let printed: FxHashSet<usize> = of_changes.iter().flatten().copied().collect();

    // The last set is tried first.
    let (edits, others): (Vec<usize>, Vec<usize>) = (0..factors.len()).partition(|&at| factors[at].path().is_some());
    let (shown, unshown): (Vec<usize>, Vec<usize>) = edits.into_iter().partition(|at| printed.contains(at));
    let mut pending = vec![shown, unshown];
    pending.extend(others.into_iter().map(|at| vec![at]));
    pending.retain(|set| !set.is_empty());

    let used = used_paths(trials.new);
    let mut edit_changes_nothing = vec![false; factors.len()];
    for _ in 0..MOST_TRIALS {
        let Some(mut set) = pending.pop() else { break };
        let footprint = trials.undo(&set.iter().map(|&at| &factors[at]).collect::<Vec<_>>());
        match (footprint, &set[..]) {
            (Some(footprint), _) if footprint.is_empty() => {
                // One edit of a set may make up for another, as when a value moves from one key to a second.
                let counts = |at: usize| set.len() > 1 && factors[at].path().is_some_and(|path| used.contains(path));
                set.iter().for_each(|&at| edit_changes_nothing[at] = trials.trusts_trace && !counts(at));
            }
            (Some(footprint), &[factor]) => {
                for (delta, causes) in deltas.iter().zip(&mut of_changes) {
                    if footprint.covers(delta) || (causes.is_empty() && footprint.comes_near(delta)) {
                        causes.push(factor);
                    }
                }
            }
            (Some(footprint), [first, ..])
                if printed.contains(first) && !unexplained.iter().any(|delta| footprint.comes_near(delta)) => {}
            (None, [_]) => {}
            _ => {
                let second_half = set.split_off(set.len() / 2);
                pending.extend([second_half, set]);
            }
        }
    }
    Causes { of_changes, edit_changes_nothing }
}

/// The path of each leaf that counts, and of each map around one.
fn used_paths(analysis: &Analysis) -> FxHashSet<KeyPath> {
    let used = analysis.assessments.iter().filter(|assessment| assessment.verdict == Verdict::Used);
    let paths = used.map(|assessment| &analysis.merged.leaves[assessment.leaf].path);
    paths.flat_map(|path| (1..=path.len()).map(|length| path.prefix(length))).collect()
}

/// For each delta, the factors whose values are printed in its field, or anywhere in a new object.
fn printed_edits(trials: &Trials<'_>, deltas: &[Delta<'_>]) -> Vec<Vec<usize>> {
    let mut by_path: FxHashMap<&[Key], usize> = FxHashMap::default();
    for (position, factor) in trials.factors.iter().enumerate() {
        match factor {
            Factor::Default(path) if trials.new.merged.supplied.get(path).is_some() => {}
            Factor::Supplied(path) | Factor::Default(path) => drop(by_path.entry(path).or_insert(position)),
            Factor::Chart | Factor::Settings => {}
        }
    }
    // Where each edit starts in the text of an object, in the order of that text.
    let edits_in = |parsed: Option<Parsed<'_>>, analysis: &Analysis| {
        let mut found = Vec::new();
        for occurrence in parsed.iter().flat_map(|it| it.object.occurrences(&analysis.trace)).filter(|it| !it.is_tree) {
            let path = analysis.trace.paths().spell(occurrence.path);
            let factor = (1..=path.len()).find_map(|length| by_path.get(&path[..length]));
            found.extend(factor.map(|&factor| (occurrence.range.start, factor)));
        }
        found.sort_unstable();
        found
    };
    let mut of_changes = Vec::new();
    for of_object in deltas.chunk_by(|a, b| std::ptr::eq(a.object().object, b.object().object)) {
        let in_old = edits_in(of_object[0].old, trials.old);
        let in_new = edits_in(of_object[0].new, trials.new);
        for delta in of_object {
            let sides = match &delta.field {
                Some(field) => [&field.old, &field.new].map(|side| side.as_ref().map(|side| side.node)),
                None => [None, delta.new.map(|new| new.node)],
            };
            let mut causes = Vec::new();
            for (node, edits) in sides.into_iter().zip([&in_old, &in_new]) {
                let Some(range) = node.map(|node| node.place.range()) else { continue };
                let [first, end] = [range.start, range.end].map(|offset| edits.partition_point(|it| it.0 < offset));
                causes.extend(edits[first..end].iter().map(|(_, factor)| factor));
            }
            of_changes.push(causes);
        }
    }
    of_changes
}
