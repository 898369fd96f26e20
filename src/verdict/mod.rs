//! Turns a trace into a verdict for each supplied value.

mod anchors;
mod cause;
mod checksums;
mod cite;
mod entry;
mod evidence;
mod free_form;
mod holders;
mod needs;
mod rule;
mod schema;
mod secrets;
mod settings;
mod suggest;
mod switches;
mod unread;
mod wildcards;

use std::cell::{Cell, OnceCell};

use self::cause::Deciders;
use self::cite::{Checks, Prints};
pub use self::entry::{Answer, Caveat, Entry, Related, Verdict};
pub use self::evidence::Evidence;
pub(crate) use self::free_form::FLAT_MAPS;
pub(crate) use self::needs::Need;
use self::needs::Turns;
pub use self::rule::{Attempt, File, Kind, RuleDefinition, RuleId};
pub(crate) use self::schema::Schemas;
pub(crate) use self::secrets::{
    Disclosure, FileSecrets, KnownSecrets, Looks, Published, Screen, Tails, WithheldKeys, without_logins, words,
};
pub use self::secrets::{MASK, Secrets};
pub(crate) use self::settings::{EXAMPLE, Literal};
pub use self::suggest::{Mistake, Suggester, Suggestion, same_type};
use crate::dialect::Dialect;
use crate::escape;
use crate::merge::{Leaf, LeafId, Merged};
use crate::path::{Key, KeyPath};
use crate::release::{LossKind, Release};
use crate::trace::{Cause, Dormant, Trace};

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
    pub(crate) fn judge_all(&self) -> Vec<Option<Entry>> {
        let mut entries: Vec<Option<Entry>> = (0..self.merged.leaves.len()).map(|id| self.judge(id)).collect();
        self.follow_anchors(&mut entries);
        self.keep_holders(&mut entries, false);
        self.keep_holders(&mut entries, true);
        entries
    }

    /// The entries that a report holds: inside a list, only the findings.
    pub(crate) fn listed(&mut self, entries: Vec<Option<Entry>>) -> Vec<Entry> {
        let stands: Vec<bool> =
            entries.iter().map(|it| it.as_ref().is_some_and(|it| it.verdict.has_effect())).collect();
        let is_listed = |entry: &Entry| {
            self.merged.leaves[entry.leaf].list.is_none_or(|list| entry.verdict.is_mistake() && stands[list])
        };
        let mut listed: Vec<Entry> = entries.into_iter().filter_map(|entry| entry.filter(is_listed)).collect();
        for entry in &mut listed {
            entry.is_default_value = self.equals_default(&self.merged.leaves[entry.leaf]);
            if let Some(suggestion) =
                entry.suggestion.as_ref().or(entry.if_idle.as_ref().and_then(|idle| idle.suggestion.as_ref()))
            {
                self.secrets.consider(self.merged, self.trace, entry.leaf, &suggestion.path);
            }
        }
        // What was said of a value before may show one that has just become secret.
        self.deciders = Deciders::default();
        listed
    }

    fn judge(&self, id: LeafId) -> Option<Entry> {
        let (leaf, read_paths) = (&self.merged.leaves[id], &self.merged.landings[id]);
        if let Some(loss) = &leaf.loss {
            let verdict = match loss.kind {
                LossKind::Misplaced => Verdict::Ignored,
                _ if leaf.is_unknown() => return None,
                LossKind::OverriddenIfRead if !self.evidence.is_read(&leaf.path) => return None,
                LossKind::Overridden | LossKind::OverriddenIfRead => Verdict::Overridden,
            };
            return Some(Entry::new(id, leaf, verdict, &loss.reason).see("the winner", loss.winner.clone()));
        }
        if let [path] = &read_paths[..]
            && leaf.list.is_none()
            && !leaf.is_unknown()
            && let Some(site) = self.evidence.skipped_for_its_type(leaf, path)
            && self.trace.gap.is_none()
            && !self.is_required(path)
        {
            let message = format!("the chart skips each member of {} that is not a map", path.parent());
            let entry = Entry { message, help: None, ..self.ignored(id, leaf) };
            return Some(entry.see("tested here", Some(self.trace.place(site))));
        }
        if let Some(site) = read_paths.iter().find_map(|path| self.evidence.effect(leaf, path)) {
            let used =
                || Entry::new(id, leaf, Verdict::Used, "").see("used here", Some(self.cite_use(read_paths, site)));
            return Some(self.left_to_notes(id, leaf, read_paths).unwrap_or_else(used));
        }
        if !leaf.is_default && read_paths.iter().any(|path| self.is_required(path)) {
            return Some(Entry::new(id, leaf, Verdict::Used, "the chart's schema requires it"));
        }
        if let Some(gap) = self.trace.unread_code() {
            let message = format!("the trace could not follow the whole chart: {}", gap.message);
            return Some(Entry::new(id, leaf, Verdict::Unknown, message).see("here", Some(self.trace.place(gap.site))));
        }
        if leaf.is_unknown()
            && leaf.list.is_none()
            && let Some(site) = read_paths.iter().find_map(|path| self.evidence.loop_around(path))
        {
            let entry = Entry::new(
                id,
                leaf,
                Verdict::Unknown,
                "it cannot be known, so the trace did not meet it in the loop over its map",
            );
            return Some(entry.see("the loop", Some(self.trace.place(site))));
        }
        if leaf.list.is_some() && !self.evidence.is_field_of_read_item(&leaf.path) {
            return None;
        }
        let inactive = self.inactive(id, leaf, read_paths).map(|(entry, is_guess)| {
            let is_picked_by_cluster = entry.conditional && read_paths.iter().all(|path| self.is_only_picked(path));
            (entry, is_guess || is_picked_by_cluster)
        });
        let is_guess = inactive.as_ref().is_some_and(|(_, is_guess)| *is_guess);
        // Beside the member that a computed key picks, a like name is another member and no slip.
        let is_slip = |it: &Suggestion| it.mistake <= Mistake::Case || self.merged.supplied.get(&it.path).is_none();
        match inactive {
            Some((entry, false)) => Some(entry),
            Some((entry, true)) if leaf.is_default => Some(entry),
            _ => Some(self.ignored(id, leaf))
                .filter(|ignored| !is_guess || ignored.suggestion.as_ref().is_some_and(is_slip))
                .or(inactive.map(|(entry, _)| entry)),
        }
    }

    /// Whether nothing but a computed key could lead to `path`.
    fn is_only_picked(&self, path: &KeyPath) -> bool {
        let is_computed = |dormant: &Dormant| self.trace.ledger.guard(dormant.guard).cause == Cause::Computed;
        !self.evidence.is_named(path) && self.evidence.dormant(path).iter().all(is_computed)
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
        let screen = if is_choice { Screen::Values } else { Screen::Finding };
        match tree.to_json() {
            serde_json::Value::Bool(value) => value.to_string(),
            json if tree.scalar().is_none() || json == "" => if tree.width() == 0 { "empty" } else { "set" }.into(),
            _ if self.secrets.instead_at(self.merged, self.trace, path, screen).is_some() => "set".into(),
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
