//! Finds the first edit that stands for each finding. The edits of all findings share each trace.
//!
//! An edit stands if its leaves then reach the manifests, Helm would succeed, and no new finding appears.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use values_why_base::bisect::{Answer, Bisection};
use values_why_base::limits::ADVICE_TRACES;
use values_why_base::path::{Key, KeyPath};
use values_why_engine::merge::Leaf;
use values_why_engine::trace::{Form, TraceOptions, Uses};

use super::stops::{Stops, Yaml, refused_by_schema};
use super::{Adviser, Reshape, ValueEdit};
use crate::Analysis;
use crate::verdict::{Assessment, Verdict};
use crate::what_if::WhatIf;

/// Each trace judges every leaf again, so a release with very many gets fewer traces.
const MOST_LEAVES_JUDGED: usize = 40_000;
const FEWEST_TRACES: usize = 4;

const HELM_FAILS: &str = "Helm fails";
const SCHEMA_REFUSES: &str = "the chart's schema refuses it";

/// What the trials showed for one finding.
#[derive(Clone)]
pub(super) enum Outcome<'e> {
    /// This edit stands, perhaps only behind a switch.
    Stands(&'e ValueEdit, Option<KeptOut>),
    /// None stands. This is what goes wrong with the first.
    Fails(String),
    /// None stands, but the first lands in a field that exists. Kubernetes refuses only the value, for this reason.
    Refused(String),
    /// There was no candidate, or the traces ran out.
    Untried,
}

/// Why an edited value is `inactive`.
#[derive(Clone)]
pub(super) struct KeptOut {
    pub reason: String,
    /// Whether another value, or a cluster, is known to let it in.
    pub has_way_in: bool,
}

pub(super) struct Tester<'a> {
    adviser: Adviser<'a>,
    stops: Stops<'a>,
    traces_left: usize,
    /// The paths of the leaves on which there is a finding as the values are.
    faulted: OnceCell<FxHashSet<KeyPath>>,
}

impl<'a> Tester<'a> {
    pub(super) fn new(adviser: Adviser<'a>) -> Self {
        let traces_left =
            (MOST_LEAVES_JUDGED / adviser.analysis.merged.leaves.len().max(1)).clamp(FEWEST_TRACES, ADVICE_TRACES);
        Self { adviser, stops: Stops::new(adviser.analysis), traces_left, faulted: OnceCell::new() }
    }

    /// One outcome for each list of candidates, which are best first. The edits that stand also stand together.
    pub(super) fn first_standing<'e>(&mut self, candidates: &'e [Vec<ValueEdit>]) -> Vec<Outcome<'e>> {
        let mut outcomes = vec![Outcome::Untried; candidates.len()];
        let mut queues: Vec<_> = candidates.iter().map(|edits| edits.iter().peekable()).collect();
        let mut standing: FxHashMap<&KeyPath, Outcome<'e>> = FxHashMap::default();
        let mut failed: FxHashMap<(&KeyPath, &KeyPath, String), Outcome<'e>> = FxHashMap::default();
        let identity = |edit: &'e ValueEdit| (&edit.from, &edit.to, edit.value.to_json().to_string());
        loop {
            let accepted: Vec<&ValueEdit> = standing.values().filter_map(Outcome::edit).collect();
            let settled = Claims::of(&accepted);
            let mut proposed = Claims::default();
            let mut proposals = Vec::new();
            for ((queue, outcome), edits) in queues.iter_mut().zip(&mut outcomes).zip(candidates) {
                // Findings in one block share their candidates, so another's edit may have fixed this one too.
                if let Some(found) = edits.iter().find_map(|edit| standing.get(&edit.from)) {
                    *outcome = found.clone();
                    continue;
                }
                while let Some(edit) = queue.next_if(|it| settled.overlap(it) || failed.contains_key(&identity(it))) {
                    if let (Outcome::Untried, Some(failure)) = (&outcome, failed.get(&identity(edit))) {
                        *outcome = failure.clone();
                    }
                }
                if let Some(&edit) = queue.peek().filter(|edit| !proposed.overlap(edit)) {
                    proposed.add(edit);
                    proposals.push(edit);
                }
            }
            if proposals.is_empty() || self.traces_left == 0 {
                return outcomes;
            }
            for (edit, outcome) in self.round(accepted, &proposals) {
                match outcome {
                    Outcome::Stands(..) => _ = standing.insert(&edit.from, outcome),
                    Outcome::Fails(_) | Outcome::Refused(_) => _ = failed.insert(identity(edit), outcome),
                    Outcome::Untried => {}
                }
            }
        }
    }

    /// Tries the proposals on top of the accepted edits, and halves them where one spoils the trial of all.
    fn round<'e>(
        &mut self,
        accepted: Vec<&'e ValueEdit>,
        proposals: &[&'e ValueEdit],
    ) -> Vec<(&'e ValueEdit, Outcome<'e>)> {
        let known = accepted.len();
        let mut bisection = Bisection { sound: accepted, ..Bisection::default() };
        let mut judged = Vec::new();
        bisection.add(proposals, &mut |edits| {
            if self.traces_left == 0 {
                return Answer::Unanswered;
            }
            self.traces_left -= 1;
            match self.test(edits) {
                Ok(outcomes) => {
                    // A later edit may turn on the switch that an accepted one was behind.
                    let is_news = |(at, (_, outcome)): &(usize, (_, Outcome<'e>))| {
                        *at >= known || matches!(outcome, Outcome::Stands(_, None))
                    };
                    judged =
                        edits.iter().copied().zip(outcomes).enumerate().filter(is_news).map(|(_, it)| it).collect();
                    Answer::Passes
                }
                Err(reason) => Answer::Fails(reason),
            }
        });
        judged.extend(bisection.faulty.into_iter().map(|(edit, reason)| (edit, Outcome::Fails(reason))));
        judged
    }

    /// The outcome of each edit, or what is wrong with the release as a whole.
    fn test<'e>(&self, edits: &[&'e ValueEdit]) -> Result<Vec<Outcome<'e>>, String> {
        let Adviser { analysis, dialect, crds } = self.adviser;
        let paths = analysis.trace.paths();
        let is_known_to_run = |edit: &&ValueEdit| {
            edit.reshape.is_none() && paths.find(&edit.to).is_some_and(|id| paths[id].used_at.is_some())
        };
        let options = TraceOptions { skips_untaken: edits.iter().all(is_known_to_run), ..TraceOptions::default() };
        let tried = WhatIf::of(analysis).edit(edits).verdicts(dialect, options).map_err(|_| HELM_FAILS)?;
        self.check_helm(&tried, edits)?;

        let refused = refused_by_schema(&tried);
        let objections = tried.objections(crds, dialect).findings;
        let is_default = edits.first().is_some_and(|edit| self.adviser.leaf(edit.leaves[0]).is_default);
        let targets: FxHashMap<&[Key], usize> = edits.iter().enumerate().map(|(at, edit)| (&edit.to[..], at)).collect();
        let mut own: Vec<Vec<&Assessment>> = vec![Vec::new(); edits.len()];
        for assessment in objections.iter().chain(&tried.assessments) {
            let leaf = &tried.merged.leaves[assessment.leaf];
            match (1..=leaf.path.len()).find_map(|length| targets.get(&leaf.path[..length])) {
                _ if leaf.is_default != is_default => {}
                Some(&at) if self.is_written_by(edits[at], leaf) => own[at].push(assessment),
                _ if assessment.verdict == Verdict::Mismatched && !self.was_faulted(&leaf.path) => {
                    return Err(format!("{} goes wrong: {}", leaf.path, assessment.message));
                }
                _ => {}
            }
        }
        let is_edited = |path: &KeyPath| edits.iter().any(|edit| edit.to.overlaps(path));
        if refused.iter().any(|path| !is_edited(path) && !self.stops.was_refused(path)) {
            return Err(SCHEMA_REFUSES.to_owned());
        }
        let outcome = |(edit, own): (&&'e ValueEdit, Vec<&Assessment>)| {
            let counts = |path: &KeyPath| edit.reshape.is_some() || !self.stops.was_refused(path);
            if refused.iter().any(|path| edit.to.overlaps(path) && counts(path)) {
                return Outcome::Fails(SCHEMA_REFUSES.to_owned());
            }
            // Quotes get a `0` past `default`, but must not come out with it.
            if edit.reshape == Some(Reshape::Quote)
                && self.adviser.is_swallowed(&edit.from)
                && is_encoded(&tried, &edit.to)
            {
                return Outcome::Fails("it then comes out as text".to_owned());
            }
            Outcome::of(edit, &own, &tried.merged.leaves)
        };
        Ok(edits.iter().zip(own).map(outcome).collect())
    }

    /// Fails if Helm would stop in a new way, or still stop at a value that has been rewritten.
    fn check_helm(&self, tried: &Analysis, edits: &[&ValueEdit]) -> Result<(), String> {
        let rewritten = || edits.iter().filter(|edit| edit.reshape.is_some());
        let paths = tried.trace.paths();
        let is_looped = |map: &KeyPath| paths.find(map).is_some_and(|id| paths[id].uses().any(Uses::LOOPED));
        let failing = tried.trace.fault().into_iter().flat_map(|fault| &fault.paths).map(|&id| paths.spell(id));
        let failing: Vec<KeyPath> = failing.filter(|path| !path.is_empty()).collect();
        let fails_on_rewritten = failing.iter().any(|path| {
            // In a loop, Helm stops at the first member, so a sibling's failure hides this one's.
            let is_in_same_loop =
                |to: &KeyPath| to.len() > 1 && path.parent() == to.parent() && is_looped(&to.parent());
            rewritten().any(|edit| edit.to.overlaps(path) || is_in_same_loop(&edit.to))
        });
        let breaks_yaml = || match self.stops.yaml(tried) {
            Yaml::Unchanged | Yaml::Readable => false,
            Yaml::StillBroken => rewritten().next().is_some(),
            Yaml::NewlyBroken => true,
        };
        // A failure that an earlier one was hiding is no edit's fault, unless it is on that edit's own value.
        let is_new = self.stops.fails_anew(tried)
            && (self.adviser.analysis.trace.failure().is_none()
                || failing.iter().any(|path| edits.iter().any(|edit| path.starts_with(&edit.to))));
        if fails_on_rewritten || is_new || breaks_yaml() { Err(HELM_FAILS.to_owned()) } else { Ok(()) }
    }

    fn is_written_by(&self, edit: &ValueEdit, leaf: &Leaf) -> bool {
        edit.leaves.last().is_some_and(|&id| self.adviser.leaf(id).layer == leaf.layer)
    }

    fn was_faulted(&self, path: &KeyPath) -> bool {
        let Adviser { analysis, dialect, crds } = self.adviser;
        let find = || {
            let objections = analysis.objections(crds, dialect).findings;
            let findings = analysis.assessments.iter().filter(|it| it.verdict != Verdict::Used).chain(&objections);
            findings.map(|finding| self.adviser.leaf(finding.leaf).path.clone()).collect()
        };
        let faulted = self.faulted.get_or_init(find);
        (1..=path.len()).any(|length| faulted.contains(&path.prefix(length)))
    }
}

/// Whether `toYaml` or `toJson` writes the scalar at a path, and so keeps its type.
fn is_encoded(analysis: &Analysis, path: &KeyPath) -> bool {
    let id = analysis.trace.paths().find(path);
    let mut spans = analysis.trace.outputs.iter().flat_map(|output| &output.text.spans);
    spans.any(|span| Some(span.path) == id && span.form == Form::Encoded)
}

impl<'e> Outcome<'e> {
    /// `own` has the assessments of the leaves that the edit has written.
    fn of(edit: &'e ValueEdit, own: &[&Assessment], leaves: &[Leaf]) -> Self {
        let with = |verdict| own.iter().filter(move |assessment| assessment.verdict == verdict);
        // A block in the right shape may still hold a key or two that nothing reads.
        let lost: usize = with(Verdict::Ignored).map(|it| leaves[it.leaf].value.scalars().len()).sum();
        let are_few_ignored = edit.reshape.is_some() && 2 * lost < edit.value.scalars().len();
        let ignored = with(Verdict::Ignored).find(|_| !are_few_ignored);
        if let Some(finding) = with(Verdict::Mismatched).chain(ignored).next() {
            let is_refused = finding.kubernetes.as_ref().is_some_and(|answer| answer.outcome == "rejected");
            let message = finding.message.clone();
            return if is_refused { Self::Refused(message) } else { Self::Fails(message) };
        }
        match with(Verdict::Inactive).next() {
            Some(inactive) if with(Verdict::Used).next().is_none() => {
                let has_way_in = inactive.because.is_some() || inactive.conditional;
                Self::Stands(edit, Some(KeptOut { reason: inactive.message.clone(), has_way_in }))
            }
            _ => Self::Stands(edit, None),
        }
    }

    pub(super) fn edit(&self) -> Option<&'e ValueEdit> {
        match self {
            Self::Stands(edit, _) => Some(edit),
            _ => None,
        }
    }
}

/// The keys that some edits rewrite. No other edit may touch those, or a map around them.
#[derive(Default)]
struct Claims<'e> {
    keys: FxHashSet<&'e [Key]>,
    parents: FxHashSet<&'e [Key]>,
}

impl<'e> Claims<'e> {
    fn of(edits: &[&'e ValueEdit]) -> Self {
        let mut claims = Self::default();
        edits.iter().for_each(|edit| claims.add(edit));
        claims
    }

    fn add(&mut self, edit: &'e ValueEdit) {
        self.keys.insert(&edit.from);
        self.parents.extend((1..edit.from.len()).map(|length| &edit.from[..length]));
    }

    fn overlap(&self, edit: &ValueEdit) -> bool {
        let from = &edit.from[..];
        self.parents.contains(from) || (1..=from.len()).any(|length| self.keys.contains(&from[..length]))
    }
}
