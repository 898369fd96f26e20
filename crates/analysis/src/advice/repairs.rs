//! Tries repairs of a template, for a value that is right and comes out wrong.

use std::cell::LazyCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use values_why_base::limits::ADVICE_TRACES;
use values_why_base::path::{Key, KeyPath};
use values_why_base::source::Place;
use values_why_engine::merge::Leaf;
use values_why_engine::trace::{Form, NO_PATH, TraceOptions, Uses};

use super::stops::{Stops, Yaml, line_of};
use super::{Adviser, Repair, Revisions, TemplateFault, ValueOwner, repairs_of};
use crate::verdict::{Assessment, Related, Verdict};
use crate::what_if::WhatIf;

/// The most lines of one release that are tried for its findings. Each trial parses the chart again.
const MOST_LINES: usize = 4;

impl Adviser<'_> {
    /// The repair after which Helm gets past its line and the `watched` values work.
    /// Of several, it is the first of those that leave Kubernetes the least to refuse.
    pub fn best_repair(self, candidates: impl IntoIterator<Item = Repair>, watched: &[KeyPath]) -> Option<Repair> {
        let stops = Stops::new(self.analysis);
        let mut best: Option<(usize, Repair)> = None;
        for repair in candidates.into_iter().take(ADVICE_TRACES) {
            match self.faults_after(&repair, watched, &stops) {
                Some(0) => return Some(repair),
                Some(faults) if best.as_ref().is_none_or(|(least, _)| faults < *least) => best = Some((faults, repair)),
                _ => {}
            }
        }
        best.map(|(_, repair)| repair)
    }

    /// How many faults Kubernetes finds in the templates' own text, if the repair stands.
    fn faults_after(self, repair: &Repair, watched: &[KeyPath], stops: &Stops<'_>) -> Option<usize> {
        let original = self.analysis;
        let source = &repair.line.source;
        let mut text = source.text.clone();
        text.replace_range(repair.line.range(), &repair.text);
        let chart = Arc::new(original.merged.root.chart.with_template(source, &text));
        let variant = WhatIf::instead_of(original, original.release.clone(), chart);
        let tried = (if original.shows_defaults { variant.judging_defaults() } else { variant })
            .verdicts(self.dialect, TraceOptions::default())
            .ok()?;

        let [old, new] = [&original.trace, &tried.trace].map(|trace| line_of(trace, trace.gap().or(trace.failure())));
        let stands = match new {
            // The same slip is often on several lines.
            Some(_) => {
                let is_past = new != old && new != Some((source.name.clone(), repair.line.line()));
                repair.fault.is_in_syntax() && old.is_some() && is_past
            }
            None if old.is_some() => stops.yaml(&tried) <= Yaml::Readable,
            None => stops.yaml(&tried) == Yaml::Readable,
        };
        if !stands {
            return None;
        }
        let objections = tried.objections(self.crds, self.dialect);
        let is_watched = |it: &&Assessment| watched.iter().any(|key| key.overlaps(&tried.merged.leaves[it.leaf].path));
        let mut own =
            objections.findings.iter().chain(&objections.lesser_findings).chain(&tried.assessments).filter(is_watched);
        let is_unsolved = |it: &Assessment| {
            it.verdict.is_mistake() || (it.verdict == Verdict::Inactive && repair.fault == TemplateFault::DefaultOrder)
        };
        if own.any(is_unsolved) { None } else { Some(objections.template_faults) }
    }

    /// Adds a repair to each finding that one cures.
    pub(super) fn try_repairs(self, owners: &[ValueOwner]) -> Revisions {
        let mut tried: FxHashMap<(String, usize), Option<Repair>> = FxHashMap::default();
        let mut revisions = Vec::new();
        let misspelled = LazyCell::new(|| self.misspelled_lines());
        for (index, assessment) in owners.iter().flat_map(|owner| self.assessments_of(*owner)) {
            let leaf = self.leaf(assessment.leaf);
            let on_cited_line = |fault| {
                let cited =
                    assessment.related.first().filter(|related| related.place.source.name.contains("templates/"));
                cited.into_iter().flat_map(|related| repairs_of(&related.place)).filter(move |it| it.fault == fault)
            };
            let candidates: Vec<Repair> = match assessment.verdict {
                Verdict::Ignored if !assessment.is_default_value => respellings(leaf, &misspelled),
                Verdict::Mismatched if self.is_swallowed(&leaf.path) => {
                    on_cited_line(TemplateFault::DefaultForEmpty).collect()
                }
                Verdict::Mismatched => self.repairs_for(assessment),
                Verdict::Inactive
                    if assessment.because.is_none() && !assessment.conditional && !assessment.is_default_value =>
                {
                    on_cited_line(TemplateFault::DefaultOrder).collect()
                }
                _ => continue,
            };
            let Some(first) = candidates.first() else { continue };
            let line = (first.line.source.name.clone(), first.line.line());
            if tried.len() == MOST_LINES && !tried.contains_key(&line) {
                continue;
            }
            let repair =
                tried.entry(line).or_insert_with(|| self.best_repair(candidates, std::slice::from_ref(&leaf.path)));
            revisions.extend(repair.as_ref().map(|repair| (index, assessment.clone().with_repair(repair))));
        }
        Revisions(revisions)
    }

    /// The repairs that suit a `mismatched` value, on the line that prints it or the map around it.
    fn repairs_for(self, assessment: &Assessment) -> Vec<Repair> {
        let trace = &self.analysis.trace;
        let leaf = self.leaf(assessment.leaf);
        let nodes: Vec<_> = trace.paths().upward(trace.paths().last_along(&leaf.path).0).collect();
        let spans = trace.outputs.iter().filter(|output| output.is_printed()).flat_map(|output| &output.text.spans);
        let own = spans.filter(|span| span.path != NO_PATH && nodes.contains(&span.path));
        let Some(span) = own.min_by_key(|span| span.path) else { return Vec::new() };
        let printed = trace.paths().spell(span.path);
        let takes_scalar =
            self.analysis.merged.defaults.get(&printed).is_some_and(|it| it.scalar().is_some() && !it.is_null());
        let is_refused = assessment.has_refused_shape();
        let suits = |repair: &Repair| match repair.fault {
            TemplateFault::Quote => is_refused && span.form == Form::Bare,
            TemplateFault::Tpl => leaf.value.as_str().is_some_and(|text| text.contains("{{")),
            TemplateFault::ToYaml => span.form == Form::Dumped && !takes_scalar,
            TemplateFault::BesideKey => is_refused,
            _ => false,
        };
        repairs_of(&trace.place(span.site)).into_iter().filter(suits).collect()
    }

    /// Whether the chart takes the `0` or `false` at a path for not set.
    pub(super) fn is_swallowed(self, path: &KeyPath) -> bool {
        let paths = self.analysis.trace.paths();
        paths.find(path).is_some_and(|id| paths[id].live.any(Uses::SWALLOWED))
    }

    /// The lines of the chart's own templates that may be meant to read a value, and do not.
    fn misspelled_lines(self) -> Vec<Place> {
        let mut lines = Vec::new();
        for source in self.analysis.merged.root.chart.templates.values() {
            let found =
                ["{ {", " .values.", "{.values.", " .Value."].into_iter().flat_map(|it| source.text.match_indices(it));
            lines.extend(found.map(|(at, _)| source.place(source.line_range(source.line_of(at)))));
        }
        lines
    }
}

/// The repairs of the first of some lines that spells a leaf's key.
fn respellings(leaf: &Leaf, lines: &[Place]) -> Vec<Repair> {
    let Some(name) = leaf.path.last().and_then(Key::name) else { return Vec::new() };
    let line = lines.iter().find(|line| line.text().contains(&format!(".{name}")));
    let is_respelling = |repair: &Repair| matches!(repair.fault, TemplateFault::Braces | TemplateFault::Spelling);
    line.into_iter().flat_map(repairs_of).filter(is_respelling).collect()
}

impl Assessment {
    /// The same finding with a repair as its advice, or beside an edit of the value that works as well.
    pub fn with_repair(mut self, repair: &Repair) -> Self {
        self.related.insert(0, Related { label: "the template's line".to_owned(), place: repair.line.clone() });
        let is_value_right = matches!(repair.fault, TemplateFault::BesideKey | TemplateFault::ToYaml);
        if repair.fault == TemplateFault::Tpl || (self.rewrite.is_some() && !is_value_right) {
            return self.with_more_help(format!("or {}", repair.words()));
        }
        Self { suggestion: None, rewrite: None, ..self }.help(format!(
            "{}: {}",
            repair.fault.describe(),
            repair.words()
        ))
    }
}
