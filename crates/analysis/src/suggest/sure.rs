//! Tries the sure suggestions in the trace. It needs no Helm, so `sure` is the same under any flags.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use values_why_base::bisect::{Answer, Bisection};
use values_why_base::dialect::Dialect;
use values_why_base::limits::SUGGESTION_TRACES;
use values_why_base::path::KeyPath;
use values_why_base::source::{Origin, Source};
use values_why_base::yaml;
use values_why_engine::merge::{LeafId, Merged};
use values_why_engine::release::Assignment;
use values_why_engine::trace::Trace;

use crate::Analysis;
use crate::manifest::documents;
use crate::rules::RuleContext;
use crate::suggest::Suggestion;
use crate::verdict::{Assessment, Schemas};
use crate::what_if::WhatIf;

/// Whose values are moved. A user may apply their own suggestions and never the chart's, so each are tried alone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ValueOwner {
    User,
    Chart,
}

/// The leaves whose suggestions are not sure after all.
pub struct UnsureSuggestions(FxHashSet<LeafId>);

impl UnsureSuggestions {
    pub fn mark_unsure(&self, assessments: &mut [Assessment]) {
        for assessment in assessments.iter_mut().filter(|assessment| self.0.contains(&assessment.leaf)) {
            let if_removable = assessment.if_removable.as_mut().and_then(|removable| removable.suggestion.as_mut());
            assessment.suggestion.iter_mut().chain(if_removable).for_each(|suggestion| suggestion.sure = false);
        }
    }
}

/// Doubts each move whose new key is still not read, or not as meant, and each that Helm or Kubernetes refuses.
pub fn unsure_suggestions(analysis: &Analysis, dialect: &Dialect, owners: &[ValueOwner]) -> UnsureSuggestions {
    UnsureSuggestions(owners.iter().flat_map(|owner| doubted(analysis, dialect, *owner)).collect())
}

fn doubted(analysis: &Analysis, dialect: &Dialect, owner: ValueOwner) -> Vec<LeafId> {
    let is_tried = |id: LeafId| {
        let leaf = &analysis.merged.leaves[id];
        // A list in the chart's own values.yaml cannot be edited from outside, so its fields are not tried.
        leaf.is_default == (owner == ValueOwner::Chart) && !(leaf.is_default && leaf.list.is_some())
    };
    let sure = analysis
        .assessments
        .iter()
        .filter_map(|assessment| Some((assessment.leaf, &sure_suggestion(assessment)?.path)));
    let moves: Vec<(LeafId, &KeyPath)> = sure.filter(|(id, _)| is_tried(*id)).collect();
    let mut tester =
        MoveTester { analysis, dialect, traces: 0, misread: FxHashSet::default(), met_schema: OnceCell::new() };
    let mut bisection = Bisection::default();
    bisection.add(&moves, &mut |moves| tester.test(moves));
    let working = bisection.sound.iter().filter(|(_, to)| !tester.misread.contains(*to));
    let working: FxHashSet<LeafId> = working.map(|(id, _)| *id).collect();
    moves.iter().map(|(id, _)| *id).filter(|id| !working.contains(id)).collect()
}

fn sure_suggestion(assessment: &Assessment) -> Option<&Suggestion> {
    let if_removable = || assessment.if_removable.as_ref()?.suggestion.as_ref();
    assessment.suggestion.as_ref().or_else(if_removable).filter(|suggestion| suggestion.sure)
}

/// Checks one release with some keys moved. It needs verdicts, so a trial would not do.
struct MoveTester<'a> {
    analysis: &'a Analysis,
    dialect: &'a Dialect,
    traces: usize,
    /// The new keys that were a mistake too.
    misread: FxHashSet<KeyPath>,
    /// Whether the chart's schema accepts the values as they are.
    met_schema: OnceCell<bool>,
}

impl MoveTester<'_> {
    fn test(&mut self, moves: &[(LeafId, &KeyPath)]) -> Answer<()> {
        if self.traces == SUGGESTION_TRACES {
            return Answer::Unanswered;
        }
        self.traces += 1;
        let Analysis { merged, release, .. } = self.analysis;
        let assign = |&(id, to): &(LeafId, &KeyPath)| {
            let leaf = &merged.leaves[id];
            Assignment { path: to.clone(), place: leaf.place().clone(), value: leaf.value.clone() }
        };
        let variant = WhatIf::of(self.analysis).assign(moves.iter().map(assign).collect());
        let paths = self.analysis.trace.paths();
        let all_run = moves.iter().all(|(_, to)| paths.find(to).is_some_and(|id| paths[id].used_at.is_some()));
        let tried = if all_run { variant.check_running(self.dialect) } else { variant.check(self.dialect) };
        let Ok(tried) = tried else { return Answer::Fails(()) };
        if self.breaks_render(&tried) {
            return Answer::Fails(());
        }
        let mistakes = tried.assessments.iter().filter(|assessment| assessment.verdict.is_mistake());
        let leaves = mistakes.map(|assessment| &tried.merged.leaves[assessment.leaf]);
        let judge = tried.judge(self.dialect);
        let refused =
            RuleContext { judge: &judge, assessments: &tried.assessments, rendered: &tried.rendered, crds: &[] }
                .refused_leaves();
        let refused = refused.into_iter().map(|id| &tried.merged.leaves[tried.merged.leaves[id].list.unwrap_or(id)]);
        let moved = leaves.chain(refused).filter(|leaf| leaf.layer == release.layers.len());
        self.misread = moved.map(|leaf| leaf.path.clone()).collect();
        Answer::Passes
    }

    /// Whether Helm would fail in a way that it does not yet.
    fn breaks_render(&self, tried: &Analysis) -> bool {
        let Analysis { merged, trace, release, .. } = self.analysis;
        let meets_schema = |merged: &Merged| Schemas::new(merged, release).accept();
        let failure_site = |trace: &Trace| {
            let place = trace.place(trace.failure()?.site);
            Some((place.source.name.clone(), place.start()))
        };
        let fails_anew = tried.trace.failure().is_some() && failure_site(&tried.trace) != failure_site(trace);
        let before: FxHashMap<&str, &str> = trace.outputs.iter().map(|it| (&*it.name, &*it.text.text)).collect();
        let spoils_yaml = tried.trace.outputs.iter().filter(|output| output.is_printed()).any(|output| {
            let old = before.get(output.name.as_str()).copied().unwrap_or_default();
            old != output.text.text && !is_yaml(&output.text.text) && is_yaml(old)
        });
        fails_anew
            || spoils_yaml
            || (tried.trace.is_stopped() && !trace.is_stopped())
            || (!meets_schema(&tried.merged) && *self.met_schema.get_or_init(|| meets_schema(merged)))
    }
}

fn is_yaml(text: &str) -> bool {
    let parses = |body: &str| yaml::parse_all(&Source::new("", body, Origin::Stream)).is_ok();
    documents(text).iter().all(|document| parses(document.text_in(text)))
}
