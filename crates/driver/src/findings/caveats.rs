//! Where each value lands, and which caveats and effects a report shows.

use rustc_hash::FxHashMap;

use values_why_analysis::Analysis;
use values_why_analysis::manifest::Field;
use values_why_analysis::rendered::Owners;
use values_why_analysis::rules::TrialCaveats;
use values_why_analysis::verdict::Verdict;
use values_why_base::path::KeyPath;
use values_why_base::plural::count;
use values_why_engine::merge::LeafId;

use super::{Finding, ReleaseReport, ReportOptions};
use crate::pipeline::Setup;
use crate::tasks::changes::effects;

/// With no more supplied values than this, every caveat is shown, and what each value did.
const FEW_VALUES: usize = 10;
/// The largest ledger that counts as small. A chart of a few dozen plain templates stays well beneath it.
const SMALL_TRACE: u64 = 20_000;

/// The values whose effects are wanted, beside those at the key of `--explain`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum WantedEffects {
    #[default]
    None,
    /// All, if few were supplied.
    OfFew,
    All,
}

pub(super) fn has_few_values(analysis: &Analysis) -> bool {
    analysis.merged.leaves.iter().filter(|leaf| !leaf.is_default && leaf.list.is_none()).count() <= FEW_VALUES
}

/// Whether each value gets a trial unasked. With no render to run beside, that would double the time of a large chart.
fn is_each_tried(analysis: &Analysis, setup: Setup<'_>) -> bool {
    has_few_values(analysis) && (setup.helm().is_some() || analysis.trace.ledger.size() <= SMALL_TRACE)
}

fn is_watched(path: &KeyPath, setup: Setup<'_>) -> bool {
    setup.watched.is_some_and(|key| path.overlaps(key))
}

impl ReportOptions {
    /// Says of each path whether the effects of its value are wanted.
    pub(super) fn wants_effects<'s>(
        self,
        analysis: &Analysis,
        setup: Setup<'s>,
    ) -> impl Fn(&KeyPath) -> bool + use<'s> {
        let wants_all = self.effects == WantedEffects::All
            || (self.effects == WantedEffects::OfFew && is_each_tried(analysis, setup));
        move |path| wants_all || is_watched(path, setup)
    }

    /// Makes the trials that the report will need, and gives the caveats that rest on them. It needs no Helm.
    pub(crate) fn run_trials(self, analysis: &Analysis, setup: Setup<'_>) -> TrialCaveats {
        if !self.trials {
            return TrialCaveats::default();
        }
        let wants_effects = self.wants_effects(analysis, setup);
        for assessment in analysis.assessments.iter().filter(|it| effects::needs_trial(analysis, it)) {
            if wants_effects(&analysis.merged.leaves[assessment.leaf].path) {
                analysis.without(assessment.leaf, setup.dialect());
            }
        }
        let shows_all = self.caveats || self.lands || is_each_tried(analysis, setup);
        analysis.trial_caveats(&|path| shows_all || wants_effects(path), setup.dialect())
    }
}

/// The fields that each of the user's leaves fills. A list lands where it does as a whole, or else where its items do.
pub(super) fn lands(analysis: &Analysis) -> FxHashMap<LeafId, Vec<Field>> {
    let rendered = &analysis.rendered;
    let owners = Owners::new(&analysis.merged, &analysis.trace);
    let leaves = &analysis.merged.leaves;
    let mut found: FxHashMap<LeafId, Vec<Field>> = FxHashMap::default();
    for object in &rendered.objects {
        let mut in_object: FxHashMap<LeafId, Vec<Field>> = FxHashMap::default();
        for occurrence in object.occurrences(&analysis.trace) {
            for &id in owners.of(occurrence.path).iter().filter(|&&id| !leaves[id].is_default) {
                let Some(field) = object.field_of(&occurrence) else { break };
                for id in [id].into_iter().chain(leaves[id].list) {
                    in_object.entry(id).or_default().push(field.clone());
                }
            }
        }
        for (id, mut fields) in in_object {
            fields.sort();
            fields.dedup_by(|inner, outer| inner.path.starts_with(&outer.path));
            found.entry(id).or_default().extend(fields);
        }
    }
    found
}

/// Lists the caveats at the `watched` key if there is one. Otherwise it lists all with `shows_all`, or else only
/// those that are always shown (`is_always_shown`), and one sentence counts the rest.
pub(super) fn add_caveats(report: &mut ReleaseReport, shows_all: bool, watched: Option<&KeyPath>) {
    let mut positions = FxHashMap::default();
    let mut unlisted = 0;
    for value in report.values.iter().filter(|value| !value.suppressed && (report.shows_defaults || !value.is_default))
    {
        for (rule, caveat) in &value.assessment.caveats {
            let is_shown = match watched {
                Some(key) => value.path.overlaps(key),
                None => shows_all || caveat.is_always_shown,
            };
            if !is_shown {
                unlisted += 1;
                continue;
            }
            let cause = (rule, &value.place.source.name, value.path.parent(), &caveat.message);
            let position = *positions.entry(cause).or_insert(report.caveats.len());
            if position == report.caveats.len() {
                let finding = Finding {
                    verdict: Verdict::Used,
                    rule,
                    key: value.path.parent(),
                    place: value.place.clone(),
                    members: Vec::new(),
                    message: caveat.message.clone(),
                    help: caveat.help.clone(),
                    write: None,
                    related: caveat.related.clone(),
                    conditional: false,
                    fails: false,
                    moves: Vec::new(),
                    best_edits: Vec::new(),
                };
                report.caveats.push(finding);
            }
            report.caveats[position].members.push((value.path.clone(), value.place.clone()));
        }
    }
    if unlisted > 0 && watched.is_none() {
        report.folded.push(format!("--caveats adds {} on values that are used.", count(unlisted, "remark")));
    }
}
