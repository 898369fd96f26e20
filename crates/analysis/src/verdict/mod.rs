//! Turns a trace into a verdict for each supplied value.

mod anchors;
mod assessment;
mod cause;
mod checksums;
pub(crate) mod cite;
mod evidence;
mod free_form;
mod last_keys;
mod needs;
mod rule;
mod schema;
mod settings;
mod switches;
mod unread;
mod wildcards;

use std::cell::{Cell, OnceCell, RefCell};

use rustc_hash::FxHashMap;

use values_why_base::dialect::Dialect;
use values_why_base::escape;
use values_why_base::path::{Key, KeyPath};
use values_why_engine::merge::{Leaf, LeafId, Merged};
use values_why_engine::release::{LossKind, Release};
use values_why_engine::trace::{Cause, Trace, Untaken};

pub use self::assessment::{Assessment, Caveat, KubernetesOutcome, Related, UnknownReason, Verdict};
use self::cause::{Deciders, Inactive};
use self::cite::{Checks, PrintSites};
pub use self::evidence::Evidence;
pub(crate) use self::evidence::default_of_other_member;
pub(crate) use self::free_form::FLAT_MAPS;
use self::needs::ChangeSets;
pub use self::needs::Need;
pub use self::rule::{Attempt, File, Kind, RuleDefinition, RuleId};
pub use self::schema::Schemas;
pub use self::settings::{EXAMPLE, Literal};
use crate::secrets::Redaction;
use crate::secrets::Secrets;
use crate::suggest::{Mistake, Ranked, Suggester, Suggestion, best_of};

/// A longer value is described as `set`, to keep the sentence short.
const LONGEST_DESCRIBED: usize = 40;

/// Everything that a verdict rests on.
pub struct Judge<'a> {
    pub merged: &'a Merged,
    pub trace: &'a Trace,
    pub release: &'a Release,
    pub dialect: &'a Dialect,
    pub evidence: Evidence<'a>,
    pub secrets: Secrets,
    /// Whether it searches for the paths that were meant.
    pub(crate) suggests: bool,
    suggester: OnceCell<Suggester>,
    /// The candidates for each unread leaf, until those of one block have been compared.
    candidates: RefCell<FxHashMap<LeafId, Vec<Ranked>>>,
    /// How many unread keys have been searched for in the templates' text.
    searches: Cell<usize>,
    schemas: OnceCell<Schemas>,
    change_sets: ChangeSets,
    prints: OnceCell<PrintSites>,
    checks: Checks,
    deciders: Deciders,
}

impl<'a> Judge<'a> {
    pub fn new(
        merged: &'a Merged,
        trace: &'a Trace,
        release: &'a Release,
        dialect: &'a Dialect,
        secrets: Secrets,
    ) -> Self {
        let evidence = Evidence::new(merged, trace);
        Self {
            merged,
            trace,
            release,
            dialect,
            evidence,
            secrets,
            suggests: true,
            suggester: OnceCell::new(),
            candidates: RefCell::default(),
            searches: Cell::new(0),
            schemas: OnceCell::new(),
            change_sets: ChangeSets::default(),
            prints: OnceCell::new(),
            checks: Checks::default(),
            deciders: Deciders::default(),
        }
    }

    /// What the trace says of every leaf, before any rule.
    pub(crate) fn judge_all(&self) -> Vec<Option<Assessment>> {
        let mut assessments: Vec<Option<Assessment>> = (0..self.merged.leaves.len()).map(|id| self.judge(id)).collect();
        self.keep_blocks_together(&mut assessments);
        self.follow_anchors(&mut assessments);
        self.keep_last_keys(&mut assessments, false);
        self.keep_last_keys(&mut assessments, true);
        assessments
    }

    /// The assessments that a report holds: inside a list, only the findings.
    pub(crate) fn reported(&mut self, assessments: Vec<Option<Assessment>>) -> Vec<Assessment> {
        let has_effect: Vec<bool> = assessments
            .iter()
            .map(|slot| slot.as_ref().is_some_and(|assessment| assessment.verdict.has_effect()))
            .collect();
        let is_reported = |assessment: &Assessment| {
            self.merged.leaves[assessment.leaf]
                .list
                .is_none_or(|list| assessment.verdict.is_mistake() && has_effect[list])
        };
        let mut reported: Vec<Assessment> =
            assessments.into_iter().filter_map(|assessment| assessment.filter(is_reported)).collect();
        for assessment in &mut reported {
            assessment.is_default_value = self.equals_default(&self.merged.leaves[assessment.leaf]);
            let advised = assessment.if_removable.as_deref().unwrap_or(assessment);
            let suggested = advised.suggestion.iter().flat_map(|it| it.rivals.iter().chain([&it.path]));
            for path in suggested.chain(&advised.near_key) {
                self.secrets.judge_as_moved_to(self.merged, self.trace, assessment.leaf, path);
            }
        }
        // A cached description may show a value that has just become secret.
        self.deciders = Deciders::default();
        reported
    }

    /// The verdict on one leaf. `None` where there is nothing to say of it, as for most leaves inside a list.
    fn judge(&self, id: LeafId) -> Option<Assessment> {
        let leaf = &self.merged.leaves[id];
        let read_paths = &self.merged.read_paths[id];
        if let Some(loss) = &leaf.loss {
            let verdict = match loss.kind {
                LossKind::Misplaced => Verdict::Ignored,
                _ if leaf.is_unknown() => return None,
                LossKind::OverriddenIfRead if !self.evidence.is_read(&leaf.path) => return None,
                LossKind::Overridden | LossKind::OverriddenIfRead => Verdict::Overridden,
            };
            return Some(Assessment::new(id, leaf, verdict, &loss.reason).see("the winner", loss.winner.clone()));
        }
        if let [path] = &read_paths[..]
            && leaf.list.is_none()
            && !leaf.is_unknown()
            && let Some(site) = self.evidence.skipped_for_its_type(leaf, path)
            && self.trace.gap().is_none()
            && !self.is_required(path)
        {
            let message = format!("the chart skips each member of {} that is not a map", path.parent());
            let assessment = Assessment { message, help: None, ..self.ignored(id, leaf) };
            return Some(assessment.see("tested here", Some(self.trace.place(site))));
        }
        if let Some(site) = read_paths.iter().find_map(|path| self.evidence.effect(leaf, path)) {
            let used =
                || Assessment::new(id, leaf, Verdict::Used, "").see("used here", Some(self.cite_use(read_paths, site)));
            return Some(self.only_in_notes(id, leaf, read_paths).unwrap_or_else(used));
        }
        if !leaf.is_default && read_paths.iter().any(|path| self.is_required(path)) {
            return Some(Assessment::new(id, leaf, Verdict::Used, "the chart's schema requires it"));
        }
        if let Some(gap) = self.trace.unread_code() {
            let message = format!("the trace could not follow the whole chart: {}", gap.message);
            return Some(
                Assessment::new(id, leaf, Verdict::Unknown, message).see("here", Some(self.trace.place(gap.site))),
            );
        }
        if leaf.is_unknown()
            && leaf.list.is_none()
            && let Some(site) = read_paths.iter().find_map(|path| self.evidence.loop_around(path))
        {
            let assessment = Assessment::new(
                id,
                leaf,
                Verdict::Unknown,
                "it cannot be known, so the trace did not meet it in the loop over its map",
            );
            return Some(assessment.see("the loop", Some(self.trace.place(site))));
        }
        if leaf.list.is_some() && !self.evidence.is_field_of_read_item(&leaf.path) {
            return None;
        }
        let Some(Inactive { assessment: inactive, is_guess }) = self.inactive(id, leaf, read_paths) else {
            return Some(self.ignored(id, leaf));
        };
        let is_picked_by_cluster = inactive.conditional && read_paths.iter().all(|path| self.is_only_picked(path));
        if leaf.is_default || !(is_guess || is_picked_by_cluster) {
            return Some(inactive);
        }
        // Only a computed key could reach the leaf, so it may be a typo. But where the similar name is supplied too,
        // the two are sibling keys.
        let is_typo = |suggestion: &Suggestion| {
            suggestion.mistake <= Mistake::Case || self.merged.supplied.get(&suggestion.path).is_none()
        };
        let ignored = self.ignored(id, leaf);
        Some(if ignored.suggestion.as_ref().is_some_and(is_typo) { ignored } else { inactive })
    }

    /// Whether nothing but a computed key could lead to `path`.
    fn is_only_picked(&self, path: &KeyPath) -> bool {
        let is_computed = |untaken: &Untaken| self.trace.ledger.guard(untaken.guard).cause == Cause::Computed;
        !self.evidence.is_named(path) && self.evidence.untaken(path).iter().all(is_computed)
    }

    /// The paths that may be meant for `path`, best first. `leaf` is what was written there, if anything.
    pub fn suggest(&self, path: &KeyPath, leaf: Option<&Leaf>) -> Vec<Suggestion> {
        if !self.suggests {
            return Vec::new();
        }
        let ranked = self.suggester().ranked(&self.evidence, path, leaf);
        let Some(best) = best_of(&self.evidence, &ranked, path, leaf) else { return Vec::new() };
        [best].into_iter().chain(ranked.into_iter().skip(1).map(|other| other.suggestion)).collect()
    }

    fn suggester(&self) -> &Suggester {
        self.suggester.get_or_init(|| Suggester::new(&self.evidence))
    }

    /// Whether a schema requires a key that the defaults lack.
    fn is_required(&self, path: &[Key]) -> bool {
        self.merged.defaults.get(path).is_none()
            && self.schemas.get_or_init(|| Schemas::new(self.merged, self.release)).require(path)
    }

    fn equals_default(&self, leaf: &Leaf) -> bool {
        if leaf.is_default || leaf.list.is_some() {
            return false;
        }
        match self.merged.defaults.get(&leaf.path) {
            Some(default) if leaf.patch.is_none() && !leaf.is_unknown() => default.to_json() == leaf.value.to_json(),
            _ => leaf.value.is_null() && self.merged.root.defaults.get(&leaf.path).is_some(),
        }
    }

    /// How a path's value is shown in a sentence, such as `false`, `empty` or `not set`.
    pub(crate) fn describe_value(&self, path: &KeyPath) -> String {
        let Some(tree) = self.merged.values.get(path).filter(|tree| !tree.is_null()) else { return "not set".into() };
        // A word by which the chart's own default makes a choice.
        let is_choice = self.merged.supplier(&tree).is_none()
            && tree.to_json().as_str().is_some_and(|word| word.bytes().all(|byte| byte.is_ascii_lowercase()));
        let redaction = if is_choice { Redaction::Values } else { Redaction::Finding };
        match tree.to_json() {
            serde_json::Value::Bool(value) => value.to_string(),
            json if tree.scalar().is_none() || json == "" => if tree.width() == 0 { "empty" } else { "set" }.into(),
            _ if self.secrets.instead_at(self.merged, self.trace, path, redaction).is_some() => "set".into(),
            json if json.to_string().len() > LONGEST_DESCRIBED => "set".into(),
            json => json.to_string(),
        }
    }
}

/// Text cut to the length of a short line.
pub fn shortened(text: &str) -> String {
    const LONGEST: usize = 80;
    escape::cut(text, LONGEST)
}
