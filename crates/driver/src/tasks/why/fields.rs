//! Finds the values that fill a field, by setting each and seeing where it lands.

use std::cmp::Reverse;
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value as Json, json};

use values_why_analysis::verdict::Judge;
use values_why_base::error::Result;
use values_why_base::path::{Key, KeyPath};
use values_why_base::source::Place;
use values_why_engine::trace::{Cause, Guard};

use super::overlay::list_around;
use super::search::{Goal, Search, State, steps};
use super::sources::{Lead, Shown, is_catch_all, is_global};
use super::trials::{Made, Manifests, Tried};
use crate::findings::{Answer, Overlay, Way};

/// Values that are tried for one field.
pub(super) const MOST_CANDIDATES: usize = 24;
/// Values for which the search goes on, where setting them alone does not reach the field.
pub(super) const MOST_PURSUED: usize = 6;
/// Sets of changes that are tried for one such value.
pub(super) const MOST_TRIALS: usize = 6;
/// Ways that are given for one field, beside a global.
const MOST_WAYS: usize = 4;
const MARK: &str = "marked";

/// A field of an object, in a state in which the object comes out.
#[derive(Clone)]
pub(super) struct Target<'t> {
    pub search: &'t Search<'t>,
    pub state: &'t State,
    pub shown: &'t Shown<'t>,
    pub made: &'t Made,
    pub field: KeyPath,
}

/// A value that was set, and changed the field.
struct Probe {
    lead: Lead,
    path: KeyPath,
    mark: Json,
    tried: Rc<Tried>,
    /// Whether the mark itself came out in the field.
    is_shown: bool,
    /// Whether the key serves another purpose first: it is in a catch-all map, or it renames the object.
    is_last_resort: bool,
}

/// As a goal: that the field changes, and through the value that is probed if there is one.
impl Goal for Target<'_> {
    fn is_met(&self, changes: &Overlay, manifests: &Manifests) -> bool {
        let Some(object) = self.object_in(manifests) else { return false };
        let now = object.field(&self.field);
        let Some(probed) = &changes.probed else { return now.is_some() && now != self.value() };
        // A switch that is turned off may take its field away.
        if now == self.value() || (now.is_none() && !changes.values.contains(&(probed.clone(), json!(false)))) {
            return false;
        }
        let others = Overlay { probed: None, ..changes.without(probed) };
        self.search.trials.run(&others).is_none_or(|without| self.value_in(&without.manifests) != now)
    }

    fn obstacles(&self, state: &State, judge: &Judge<'_>) -> Vec<Vec<Guard>> {
        match &state.tried.changes.probed {
            Some(probed) => self.guards_before(probed, state, judge),
            None => self.shown_in(state).map(|shown| shown.guards_of(&self.field)).unwrap_or_default(),
        }
    }
}

impl Target<'_> {
    pub(super) fn object_in<'m>(&self, manifests: &'m Manifests) -> Option<&'m Rc<Made>> {
        manifests.counterpart(self.made)
    }

    fn shown_in<'s>(&self, state: &'s State) -> Option<Shown<'s>> {
        Shown::of(state, self.object_in(&state.tried.manifests)?)
    }

    /// What the field holds now.
    pub(super) fn value(&self) -> Option<Json> {
        self.made.field(&self.field)
    }

    pub(super) fn value_in(&self, manifests: &Manifests) -> Option<Json> {
        self.object_in(manifests)?.field(&self.field)
    }

    /// The chains of guards that stand between a value and the field.
    pub(super) fn guards_before(&self, value: &KeyPath, state: &State, judge: &Judge<'_>) -> Vec<Vec<Guard>> {
        let Some(shown) = self.shown_in(state) else { return Vec::new() };
        let Some((draft, _)) = shown.drafted else { return Vec::new() };
        let copies = state.merged.with_global_copies(value);
        let prints = shown.prints(&self.field).into_iter();
        let own = prints.filter(|(_, path)| copies.iter().any(|copy| path.starts_with(copy)));
        let mut chains: Vec<Vec<Guard>> =
            own.map(|(piece, _)| draft.guards_at(&state.trace, piece.range.end.saturating_sub(1))).collect();
        if chains.iter().any(Vec::is_empty) {
            let uses = copies.iter().flat_map(|copy| judge.evidence.untaken(copy));
            let guards = uses.map(|untaken| *state.trace.ledger.guard(untaken.guard));
            chains.extend(guards.filter(|guard| guard.cause == Cause::Rival).map(|guard| vec![guard]));
        }
        chains
    }

    /// The answer for this field, with no ways yet. `about` is the answer for the object itself.
    pub(super) fn describe(&self, about: &Answer) -> Answer {
        Answer {
            present: about.present && self.value().is_some(),
            place: if about.is_off { about.place.clone() } else { self.line() },
            field: Some(self.field.clone()),
            ways: Vec::new(),
            ..about.clone()
        }
    }

    /// The line that fixes the field, where its origins prove that.
    pub(super) fn fixed(&self) -> Option<Place> {
        if self.value().is_some() && self.shown.is_fixed(&self.field) { self.line() } else { None }
    }

    /// The template line that writes the field, or would.
    fn line(&self) -> Option<Place> {
        let (draft, _) = self.shown.drafted?;
        let lines = self.shown.lines_of(&self.field);
        let line = lines.min_by_key(|line| draft.layout.guards_at(line.range.start).count())?;
        Some(self.state.trace.place(draft.layout.piece_at(line.range.start)?.site))
    }

    /// The ways to set the field, best first. `asked` holds all the fields of the question.
    pub(super) fn ways(&self, judge: &Judge<'_>, asked: &[Target<'_>]) -> Result<Vec<Way>> {
        let mut probes = self.probes(judge);
        if probes.iter().all(|probe| !probe.is_shown || probe.is_last_resort)
            && let Some(switch) = self.switch(judge)?
            && probes.iter().all(|probe| !probe.is_shown)
        {
            return Ok(vec![switch]);
        }
        let before = &self.state.tried.manifests;
        probes.sort_by_cached_key(|Probe { path, mark, tried, is_shown, is_last_resort, .. }| {
            let is_whole = !mark.is_string() || self.value_in(&tried.manifests).as_ref() == Some(mark);
            let reached =
                asked.iter().filter(|it| it.value_in(&tried.manifests).is_some_and(|now| Some(now) != it.value()));
            let effort = (!is_shown, *is_last_resort, tried.changes.values.len(), !is_whole);
            (effort, Reverse(reached.count()), is_global(path), tried.manifests.differing(before).count())
        });
        let mut ways: Vec<Way> = Vec::new();
        for probe in &probes {
            // A way that takes more changes than the best mostly just clears the best one's value out of its path.
            let is_worse = probe.tried.changes.values.len() > probes[0].tried.changes.values.len()
                || probe.is_shown != probes[0].is_shown
                || (self.is_renamed_by(&probe.tried) && !self.is_renamed_by(&probes[0].tried));
            let holds_another = probes.iter().any(|it| it.path != probe.path && it.path.starts_with(&probe.path));
            let is_first_global =
                is_global(&probe.path) && !ways.iter().flat_map(|way| &way.path).any(|it| is_global(it));
            if !is_worse && !holds_another && (ways.len() < MOST_WAYS || is_first_global) {
                ways.push(self.way(probe)?);
            }
        }
        if ways.iter().any(|way| way.confirmed) {
            ways.retain(|way| way.confirmed);
        }
        Ok(ways)
    }

    fn way(&self, probe: &Probe) -> Result<Way> {
        let list = self.state.merged.all_on.get(&list_around(&probe.path));
        Ok(Way {
            path: Some(probe.path.clone()),
            shape: probe.mark.clone(),
            fills: probe.lead == Lead::Fills,
            edits_list: list_around(&probe.path) != probe.path && list.is_some_and(|list| list.width() > 0),
            renames: self.is_renamed_by(&probe.tried),
            needs: probe.tried.changes.without(&probe.path),
            confirmed: self.search.helm_agrees(self, &probe.tried)? == Some(true),
        })
    }

    fn is_renamed_by(&self, tried: &Tried) -> bool {
        self.field != KeyPath::dotted("metadata.name")
            && self.object_in(&tried.manifests).is_some_and(|object| object.name() != self.made.name())
    }

    /// Sets each likely value alone. Only where no good one reaches the field does it look for what else they need.
    fn probes(&self, judge: &Judge<'_>) -> Vec<Probe> {
        let mut probes = Vec::new();
        let mut short = Vec::new();
        for (lead, path) in self.shown.candidates(judge, &self.field).into_iter().take(MOST_CANDIDATES) {
            match self.probe(judge, lead, &path, 1) {
                Some(probe) => probes.push(probe),
                None => short.push((lead, path)),
            }
        }
        if probes.iter().all(|probe| !probe.is_shown || probe.is_last_resort) {
            let pursued = short.iter().take(MOST_PURSUED);
            probes.extend(pursued.filter_map(|(lead, path)| self.probe(judge, *lead, path, MOST_TRIALS)));
        }
        probes
    }

    fn probe(&self, judge: &Judge<'_>, lead: Lead, path: &KeyPath, most_trials: usize) -> Option<Probe> {
        let mut given = Overlay { probed: Some(path.clone()), ..self.state.tried.changes.without(path) };
        if given.values.iter().any(|(other, _)| other.starts_with(path)) {
            return None;
        }
        let container = self.shown.slot(&self.field).and_then(|slot| slot.container);
        let shape = self.value().or(container.map(|name| if name == "list" { json!([]) } else { json!({}) }));
        let others = given.values.len();
        marks(judge, path, shape.as_ref()).into_iter().find_map(|mark| {
            given.values.truncate(others);
            given.values.push((path.clone(), mark.clone()));
            let tried = self.search.solutions(self, &given, vec![(0, given.clone())], most_trials).next()?;
            let value = self.value_in(&tried.manifests);
            let is_shown = shows(value.as_ref(), &mark);
            // YAML that comes out inside a string shows that the key takes plain text.
            let yaml = mark.as_str().filter(|text| text.contains('\n'));
            let stays_text = yaml.zip(value).is_some_and(|(yaml, value)| value.to_string().contains(yaml.trim()));
            if stays_text || (!is_shown && lead > Lead::Printed) {
                return None;
            }
            let is_last_resort = is_catch_all(judge, path, &self.field) || self.is_renamed_by(&tried);
            Some(Probe { lead, path: path.clone(), mark, tried, is_shown, is_last_resort })
        })
    }

    /// The values that are printed in the field now. They take no trial.
    pub(super) fn ways_by_origin(&self) -> Vec<Way> {
        let (trace, object) = (&self.state.trace, self.shown.object);
        let mut ways: Vec<Way> = Vec::new();
        for occurrence in object.occurrences(trace).filter(|it| it.is_direct) {
            let path = trace.paths().spell(occurrence.path);
            let is_there = object.field_of(&occurrence).is_some_and(|at| at.path == self.field);
            if is_there && ways.len() < MOST_WAYS && ways.iter().all(|way| way.path.as_ref() != Some(&path)) {
                let edits_list = list_around(&path) != path;
                ways.push(Way { path: Some(path), shape: json!(MARK), fills: true, edits_list, ..Way::default() });
            }
        }
        ways
    }

    /// For a field whose text is the template's own, the switch that brings out that text, or another.
    fn switch(&self, judge: &Judge<'_>) -> Result<Option<Way>> {
        let given = &self.state.tried.changes;
        let first = steps(judge, &self.shown.guards_of(&self.field), given);
        let Some(solution) = self.search.solutions(self, given, first, MOST_TRIALS).best()? else { return Ok(None) };
        let needs = solution.tried.changes.clone();
        let switch = needs.values.last().filter(|last| !given.values.contains(last)).cloned();
        let (path, shape) = switch.map_or((None, Json::Null), |(path, value)| (Some(path), value));
        let renames = self.is_renamed_by(&solution.tried);
        Ok(Some(Way { path, shape, needs, renames, confirmed: solution.confirmed, ..Way::default() }))
    }
}

/// Whether a field holds a mark, in any case or in base64.
fn shows(field: Option<&Json>, mark: &Json) -> bool {
    let Some(field) = field else { return true };
    let text = field.to_string();
    match mark {
        Json::Bool(_) => field.is_boolean() || field.as_str() == Some(&mark.to_string()),
        Json::String(word) if word.contains(MARK) => {
            text.to_lowercase().contains(MARK) || text.contains(&BASE64_STANDARD.encode(word))
        }
        Json::String(word) => text.contains(word),
        Json::Array(items) => items.iter().any(|item| shows(Some(field), item)),
        Json::Object(members) => members.values().any(|member| shows(Some(field), member)),
        _ => text.contains(&mark.to_string()),
    }
}

/// Values for `path` that differ from its own, of the shapes that it may take. `field` is of the field's own shape.
pub(crate) fn marks(judge: &Judge<'_>, path: &KeyPath, field: Option<&Json>) -> Vec<Json> {
    let now = judge.merged.all_on.get(path).map_or(Json::Null, |tree| tree.to_json());
    let is_named = path.last().and_then(Key::name).is_some() && judge.evidence.is_named(path);
    let examples = judge.examples(path).into_iter();
    let mut marks: Vec<Json> = match (&now, field) {
        (Json::Bool(is_on), _) | (Json::Null, Some(Json::Bool(is_on))) => return vec![json!(!is_on)],
        (Json::Number(number), _) | (Json::Null, Some(Json::Number(number))) => {
            return vec![json!(number.as_i64().unwrap_or(0).saturating_add(7))];
        }
        // A chart may take a map or a list as text.
        (Json::String(_), Some(Json::Array(_))) => vec![json!(format!("- name: {MARK}\n")), json!(MARK)],
        (Json::String(_), Some(Json::Object(_))) => vec![json!(format!("{MARK}: {MARK}\n")), json!(MARK)],
        (Json::String(_), _) => vec![json!(MARK), json!("7")],
        (Json::Object(_), _) => [json!({MARK: MARK})].into_iter().chain(examples).collect(),
        (Json::Array(_), _) => examples.collect(),
        (_, Some(Json::Object(_))) => vec![json!({MARK: MARK})],
        (_, Some(Json::Array(_))) => [json!([{"name": MARK}])].into_iter().chain(examples).collect(),
        (_, Some(Json::String(_))) => vec![json!(MARK)],
        _ if is_named => examples.map(|it| if it.is_string() { json!(MARK) } else { it }).collect(),
        _ => vec![json!(MARK)],
    };
    marks.retain(|mark| *mark != now);
    marks
}
