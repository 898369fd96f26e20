//! The changes of values that may reverse a decision, or get a template past its error.

use serde_json::{Value as Json, json};

use values_why_base::path::KeyPath;
use values_why_engine::trace::{Branch, CONTEXT_FIELDS, Cause, FaultKind, Guard, LIVE, Taint, Uses};

use super::Overrides;
use super::examples::examples;
use super::overrides::{Override, is_empty, put};
use crate::verdict::{EXAMPLE, Judge, Literal, Need};

/// The most ways to reverse one decision that are tried.
const MOST_WAYS: usize = 6;
/// The same, for a decision that leads to a `fail`. A chart may gather all its complaints for one.
const MOST_WAYS_PAST_FAILURE: usize = 16;

/// One way to reverse a decision.
pub(super) struct Move {
    pub paths: Vec<KeyPath>,
    /// All the overrides after it, for each choice of values. The likeliest is first.
    pub options: Vec<Overrides>,
    /// Whether the options all decide alike, since the templates only ask whether the values are empty.
    pub tests_only_truth: bool,
}

/// Finds the moves from one set of overrides.
pub(super) struct Moves<'a> {
    /// Of a trace with those overrides.
    pub judge: &'a Judge<'a>,
    /// Of the release with none. It has seen every template.
    pub original: &'a Judge<'a>,
    pub overrides: &'a Overrides,
}

impl Moves<'_> {
    /// The sets of values that may each open a guard, the likeliest first.
    pub(super) fn ways(&self, guard: &Guard) -> Vec<Vec<Need>> {
        let mut ways = self.judge.ways_to_open(guard, &[]);
        ways.truncate(MOST_WAYS);
        ways
    }

    /// Every need at its likeliest value, and then each at another.
    pub(super) fn of(&self, needs: &[Need]) -> Move {
        let values: Vec<Vec<Json>> = needs.iter().map(|need| self.values_for(need)).collect();
        let others = values.iter().enumerate().flat_map(|(at, all)| (1..all.len()).map(move |rank| (at, rank)));
        let option = |(varied, rank): (usize, usize)| {
            needs.iter().enumerate().try_fold(self.overrides.clone(), |overrides, (at, need)| {
                self.set(overrides, &need.path, values[at].get(if at == varied { rank } else { 0 })?.clone())
            })
        };
        Move {
            paths: needs.iter().map(|need| need.path.clone()).collect(),
            options: [(0, 0)].into_iter().chain(others).filter_map(option).collect(),
            tests_only_truth: needs.iter().all(|need| !need.test.uses.any(Uses::CONTENT | Uses::KIND | Uses::PRESENCE)),
        }
    }

    fn values_for(&self, need: &Need) -> Vec<Json> {
        let now = self.judge.merged.all_on.get(&need.path).map_or(Json::Null, |tree| tree.to_json());
        if let Json::Bool(is_on) = now
            && !need.test.uses.any(Uses::PRESENCE | Uses::KIND)
        {
            return vec![json!(!is_on)];
        }
        let mut values = Vec::new();
        if need.test.uses.any(Uses::KIND) {
            values.extend([json!(EXAMPLE), json!({EXAMPLE: EXAMPLE}), json!([EXAMPLE]), json!(true), json!(1)]);
            values.push(json!(format!("{EXAMPLE}: {EXAMPLE}")));
            values.retain(|value| std::mem::discriminant(value) != std::mem::discriminant(&now));
        }
        if need.test.uses.any(Uses::CONTENT) {
            if now.as_str().is_some_and(|text| text.eq_ignore_ascii_case("false")) {
                values.push(json!("true"));
            }
            values.extend(self.compared_with(need, &now));
        }
        if is_empty(&now) {
            let is_switch = need.path.last().and_then(|key| key.name()).is_some_and(|name| name == "enabled");
            let mut made_up = if is_switch { vec![json!(true)] } else { self.examples(&need.path) };
            if need.test.uses.any(Uses::KIND) {
                made_up.append(&mut values);
            }
            values.extend(made_up);
        } else {
            values.extend(self.judge.settings(need));
        }
        if !now.is_null() && need.test.uses.any(Uses::PRESENCE | Uses::KIND) {
            values.push(Json::Null);
        }
        let mut distinct = Vec::new();
        for value in values {
            let is_format = value.as_str().is_some_and(|text| text.contains("%s") || text.contains("%v"));
            if value != now && !is_format && !distinct.contains(&value) {
                distinct.push(value);
            }
        }
        distinct
    }

    /// The words and numbers in the code that tests a value.
    fn compared_with(&self, need: &Need, now: &Json) -> Vec<Json> {
        let mut values = Vec::new();
        for literal in [need.test.site, need.guard.site].into_iter().flat_map(|site| self.judge.literals(site)) {
            match literal {
                Literal::Text(text) if now.is_array() => values.push(json!([text])),
                // A range of versions is crossed by a version on one side of it or the other.
                Literal::Text(text) if text.starts_with(['<', '>', '=', '^', '~']) => {
                    values.extend([json!("0.0.1"), json!("999.0.0")]);
                }
                Literal::Text(text) if !now.is_number() => values.push(json!(text)),
                Literal::Number(number) => values.extend([number + 1, number].map(Json::from)),
                Literal::Text(_) => {}
            }
        }
        values
    }

    fn examples(&self, path: &KeyPath) -> Vec<Json> {
        let is_known = self.original.trace.paths().find(path).is_some();
        examples(if is_known { self.original } else { self.judge }, path)
    }

    /// `None` for a path into a list that the user gave, whose other values are not the audit's to print, and for
    /// one that a template reads only with a moved dot.
    fn set(&self, overrides: Overrides, path: &KeyPath, value: Json) -> Option<Overrides> {
        if path.iter().skip(1).any(|key| key.name().is_some_and(|name| CONTEXT_FIELDS.contains(&name))) {
            return None;
        }
        let list = path.iter().position(|key| key.name().is_none()).map(|length| path.prefix(length));
        let Some(list) = list.filter(|list| overrides.around(list).is_none()) else {
            let default = self.original.merged.defaults.get(path).map_or(Json::Null, |tree| tree.to_json());
            let is_made_up = !(value.is_boolean() && default.is_boolean());
            return Some(overrides.with(Override { path: path.clone(), value, is_made_up }));
        };
        if self.original.merged.supplied.get(&list).is_some() {
            return None;
        }
        let mut items = self.original.merged.defaults.get(&list)?.to_json();
        put(&mut items, &path[list.len()..], value);
        Some(overrides.with(Override { path: list, value: items, is_made_up: true }))
    }

    /// The overrides after which the trace's first error may be gone: with the value that it asks for, or with one of
    /// the conditions around it reversed. Those that lead to `target` stay as they are.
    pub(super) fn past_failure(&self, target: Option<&Branch>) -> Vec<Overrides> {
        let trace = self.judge.trace;
        let Some(fault) = trace.fault() else { return Vec::new() };
        let mut options = Vec::new();
        if fault.kind != FaultKind::Refused {
            for &id in fault.paths.iter().take(2) {
                let path = self.judge.outermost_global(trace.paths().spell(id));
                let values = if path.is_empty() { Vec::new() } else { self.examples(&path) };
                options.extend(values.into_iter().filter_map(|value| self.set(self.overrides.clone(), &path, value)));
            }
        }
        let inside_target =
            fault.held.iter().rev().take_while(|held| target.is_none_or(|it| it.place != trace.place(held.site)));
        let mut decisions: Vec<_> = inside_target.take(2).map(|held| (held.site, held.why)).collect();
        // What `required` is given may be a helper's text, which conditions have left empty.
        if let (FaultKind::Required, Some(failure)) = (fault.kind, trace.failure()) {
            decisions.insert(0, (failure.site, fault.flow));
        }
        for (site, why) in decisions {
            let guard = Guard { cause: Cause::Branch, site, why, outer: LIVE, taint: Taint::NONE, firm: 1 };
            let mut ways = self.judge.ways_to_open(&guard, &[]);
            ways.retain(|way| way.iter().all(|need| self.overrides.iter().all(|it| it.path != need.path)));
            // What stands beside the values that were just set is likeliest to be what they lack.
            let nearness = |need: &Need| self.overrides.iter().map(|it| it.path.shared_start(&need.path)).max();
            ways.sort_by_key(|way| std::cmp::Reverse(way.first().and_then(nearness)));
            for way in ways.iter().take(MOST_WAYS_PAST_FAILURE) {
                options.extend(self.of(way).options.into_iter().take(2));
            }
        }
        options.retain(|option| option != self.overrides);
        options
    }
}
