//! Turns a trace into a verdict for each supplied value.

mod anchors;
mod assessment;
mod cause;
mod checksums;
pub mod cite;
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

use std::cell::{Cell, OnceCell};

use values_why_base::dialect::Dialect;
use values_why_base::escape;
use values_why_base::path::{Key, KeyPath};
use values_why_engine::merge::{Leaf, LeafId, Merged};
use values_why_engine::release::{LossKind, Release};
use values_why_engine::trace::{Cause, Trace, Untaken};

pub use self::assessment::{Answer, Assessment, Caveat, Related, Verdict};
use self::cause::Deciders;
use self::cite::{Checks, Prints};
pub use self::evidence::Evidence;
pub use self::free_form::FLAT_MAPS;
pub use self::needs::Need;
use self::needs::Turns;
pub use self::rule::{Attempt, File, Kind, RuleDefinition, RuleId};
pub use self::schema::Schemas;
pub use self::settings::{EXAMPLE, Literal};
use crate::secrets::Redaction;
use crate::secrets::Secrets;
use crate::suggest::{Mistake, Suggester, Suggestion};

/// Everything that a verdict rests on.
pub struct Judge<'a> {
    pub merged: &'a Merged,
    pub trace: &'a Trace,
    pub release: &'a Release,
    pub dialect: &'a Dialect,
    pub evidence: Evidence<'a>,
    pub secrets: Secrets,
    suggester: OnceCell<Suggester>,
    searches: Cell<usize>,
    schemas: OnceCell<Schemas>,
    turns: Turns,
    prints: OnceCell<Prints>,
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
            suggester: OnceCell::new(),
            searches: Cell::new(0),
            schemas: OnceCell::new(),
            turns: Turns::default(),
            prints: OnceCell::new(),
            checks: Checks::default(),
            deciders: Deciders::default(),
        }
    }

    /// What the trace says of every leaf, before any rule.
    pub fn judge_all(&self) -> Vec<Option<Assessment>> {
        let mut assessments: Vec<Option<Assessment>> = (0..self.merged.leaves.len()).map(|id| self.judge(id)).collect();
        self.follow_anchors(&mut assessments);
        self.keep_last_keys(&mut assessments, false);
        self.keep_last_keys(&mut assessments, true);
        assessments
    }

    /// The entries that a report holds: inside a list, only the findings.
    pub fn listed(&mut self, assessments: Vec<Option<Assessment>>) -> Vec<Assessment> {
        let stands: Vec<bool> =
            assessments.iter().map(|it| it.as_ref().is_some_and(|it| it.verdict.has_effect())).collect();
        let is_listed = |assessment: &Assessment| {
            self.merged.leaves[assessment.leaf].list.is_none_or(|list| assessment.verdict.is_mistake() && stands[list])
        };
        let mut listed: Vec<Assessment> =
            assessments.into_iter().filter_map(|assessment| assessment.filter(is_listed)).collect();
        for assessment in &mut listed {
            assessment.is_default_value = self.equals_default(&self.merged.leaves[assessment.leaf]);
            if let Some(suggestion) = assessment
                .suggestion
                .as_ref()
                .or(assessment.if_removable.as_ref().and_then(|idle| idle.suggestion.as_ref()))
            {
                self.secrets.consider(self.merged, self.trace, assessment.leaf, &suggestion.path);
            }
        }
        // What was said of a value before may show one that has just become secret.
        self.deciders = Deciders::default();
        listed
    }

    fn judge(&self, id: LeafId) -> Option<Assessment> {
        let (leaf, read_paths) = (&self.merged.leaves[id], &self.merged.read_paths[id]);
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
            return Some(self.left_to_notes(id, leaf, read_paths).unwrap_or_else(used));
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
        let inactive = self.inactive(id, leaf, read_paths).map(|(assessment, is_guess)| {
            let is_picked_by_cluster =
                assessment.conditional && read_paths.iter().all(|path| self.is_only_picked(path));
            (assessment, is_guess || is_picked_by_cluster)
        });
        let is_guess = inactive.as_ref().is_some_and(|(_, is_guess)| *is_guess);
        // Beside the member that a computed key picks, a like name is another member and no slip.
        let is_typo = |it: &Suggestion| it.mistake <= Mistake::Case || self.merged.supplied.get(&it.path).is_none();
        match inactive {
            Some((assessment, false)) => Some(assessment),
            Some((assessment, true)) if leaf.is_default => Some(assessment),
            _ => Some(self.ignored(id, leaf))
                .filter(|ignored| !is_guess || ignored.suggestion.as_ref().is_some_and(is_typo))
                .or(inactive.map(|(assessment, _)| assessment)),
        }
    }

    /// Whether nothing but a computed key could lead to `path`.
    fn is_only_picked(&self, path: &KeyPath) -> bool {
        let is_computed = |untaken: &Untaken| self.trace.ledger.guard(untaken.guard).cause == Cause::Computed;
        !self.evidence.is_named(path) && self.evidence.untaken(path).iter().all(is_computed)
    }

    pub fn suggest(&self, path: &KeyPath, leaf: Option<&Leaf>) -> Vec<Suggestion> {
        self.suggester().candidates(&self.evidence, path, leaf)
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
        let default = || self.merged.defaults.get(&leaf.path).filter(|_| leaf.patch.is_none() && !leaf.is_unknown());
        let is_absent_null = || leaf.value.is_null() && self.merged.root.defaults.get(&leaf.path).is_some();
        !leaf.is_default
            && leaf.list.is_none()
            && default().map_or_else(is_absent_null, |default| default.to_json() == leaf.value.to_json())
    }

    /// How a path's value is shown in a sentence, such as `false`, `empty` or `not set`.
    pub fn describe_value(&self, path: &KeyPath) -> String {
        let Some(tree) = self.merged.values.get(path).filter(|tree| !tree.is_null()) else { return "not set".into() };
        // A word by which the chart's own default makes a choice.
        let is_choice = self.merged.supplier(&tree).is_none()
            && tree.to_json().as_str().is_some_and(|word| word.bytes().all(|byte| byte.is_ascii_lowercase()));
        let redaction = if is_choice { Redaction::Values } else { Redaction::Finding };
        match tree.to_json() {
            serde_json::Value::Bool(value) => value.to_string(),
            json if tree.scalar().is_none() || json == "" => if tree.width() == 0 { "empty" } else { "set" }.into(),
            _ if self.secrets.instead_at(self.merged, self.trace, path, redaction).is_some() => "set".into(),
            json if json.to_string().len() > 40 => "set".into(),
            json => json.to_string(),
        }
    }
}

/// Text cut to the length of a short line.
pub fn shortened(text: &str) -> String {
    const LONGEST: usize = 80;
    escape::cut(text, LONGEST)
}
