//! Finds the values that fill a field, by setting each and seeing where it lands.

use serde_json::{Value as Json, json};

use values_why_analysis::rendered::{Draft, DraftObject, Object, Rendered};
use values_why_analysis::verdict::Judge;
use values_why_base::error::Result;
use values_why_base::path::{Key, KeyPath};
use values_why_base::source::Place;
use values_why_engine::trace::{Cause, Guard};

use super::search::{Goal, Search, State, find, steps};
use super::sources::{Lead, Shown};
use super::{Answer, Way};
use crate::findings::Overlay;

/// Values that are tried for one field.
const MOST_CANDIDATES: usize = 12;
/// Ways that are given for one field.
const MOST_WAYS: usize = 4;
/// Sets of changes that are tried for one value.
const MOST_TRIALS: usize = 6;
const MARK: &str = "marked";

/// An object, in a state in which it comes out.
#[derive(Clone, Copy)]
pub(super) struct Target<'t> {
    pub search: &'t Search<'t>,
    pub state: &'t State,
    pub kind: &'t str,
    pub name: &'t str,
}

/// That a field changes, and holds the value that is probed if there is one.
struct Fills<'g> {
    target: Target<'g>,
    field: &'g KeyPath,
    template: Option<&'g str>,
}

impl Fills<'_> {
    fn object<'r>(&self, rendered: &'r Rendered) -> Option<&'r Object> {
        let Target { state, kind, name, .. } = self.target;
        let is_renamed = |it: &&Object| it.kind == kind && state.object(kind, &it.name()).is_none();
        match *self.field == KeyPath::dotted("metadata.name") {
            true => rendered.objects.iter().filter(is_renamed).find(|_| find(rendered, kind, name).is_none()),
            false => find(rendered, kind, name),
        }
    }

    fn value(&self, object: Option<&Object>) -> Option<Json> {
        Some(object?.node()?.at(self.field)?.to_json())
    }
}

impl Goal for Fills<'_> {
    fn is_met(&self, state: &State, rendered: &Rendered) -> bool {
        let Some(object) = self.object(rendered) else { return false };
        let (now, before) =
            (self.value(Some(object)), self.value(self.target.state.object(self.target.kind, self.target.name)));
        let Some(probed) = &state.changes.probed else { return now.is_some() && now != before };
        let copies = state.merged.with_global_copies(probed);
        let mut own = object.occurrences(&state.trace).filter(|it| {
            let path = state.trace.paths().spell(it.path);
            copies.iter().any(|copy| path.starts_with(copy))
        });
        // A switch that is turned off may take its field away.
        let is_switch = state.changes.values.last() == Some(&(probed.clone(), json!(false)));
        let is_marked = now.as_ref().is_some_and(|now| now.to_string().contains(MARK));
        now != before
            && (is_switch
                || is_marked
                || own.any(|it| object.field_of(&it).is_some_and(|at| at.path.starts_with(self.field))))
    }

    fn obstacles(&self, state: &State, judge: &Judge<'_>) -> Vec<Vec<Guard>> {
        let draft = self.template.and_then(|template| Draft::of(&state.trace, template));
        let Some(shown) = Target { state, ..self.target }.shown(draft.as_slice()) else { return Vec::new() };
        let Some((draft, _)) = shown.drafted else { return Vec::new() };
        let Some(probed) = &state.changes.probed else {
            return shown.lines_of(self.field).map(|line| draft.guards_at(&state.trace, line.range.start)).collect();
        };
        let prints = shown
            .prints(self.field)
            .into_iter()
            .filter(|(_, path)| judge.outermost_global(path.clone()).starts_with(probed));
        let mut chains: Vec<Vec<Guard>> =
            prints.map(|(piece, _)| draft.guards_at(&state.trace, piece.range.end.saturating_sub(1))).collect();
        if chains.iter().any(Vec::is_empty) {
            let uses = state.merged.with_global_copies(probed).into_iter().flat_map(|it| judge.evidence.untaken(&it));
            let guards = uses.map(|untaken| *state.trace.ledger.guard(untaken.guard));
            chains.extend(guards.filter(|guard| guard.cause == Cause::Rival).map(|guard| vec![guard]));
        }
        chains
    }
}

impl<'t> Target<'t> {
    fn shown(self, drafts: &'t [Draft]) -> Option<Shown<'t>> {
        let drafted = DraftObject::of_present(drafts, self.kind, self.name);
        Some(Shown { state: self.state, object: self.state.object(self.kind, self.name)?, drafted })
    }

    /// An answer for each field that ends in `tail`. `about` is the answer for the object itself.
    pub(super) fn answers(
        self,
        drafted: Option<(&'t Draft, &'t DraftObject)>,
        tail: &KeyPath,
        about: &Answer,
    ) -> Result<Vec<Answer>> {
        let Some(object) = self.state.object(self.kind, self.name) else { return Ok(Vec::new()) };
        let shown = Shown { state: self.state, object, drafted };
        // A missing object was admitted when it was brought out.
        let may_try = about.is_off || self.search.admits_object();
        let mut answers = Vec::new();
        for field in shown.fields(tail) {
            let template = shown.drafted.map(|(draft, _)| draft.template.as_str());
            let goal = Fills { target: self, field: &field, template };
            let ways = if may_try { self.ways(&shown, &goal)? } else { self.ways_by_origin(&shown, &field) };
            let is_there = goal.value(Some(shown.object)).is_some();
            let line = self.line_of(&shown, &field);
            let is_fixed = may_try && ways.is_empty() && is_there && !self.search.is_exhausted();
            answers.push(Answer {
                present: about.present && is_there,
                fixed: line.clone().filter(|_| is_fixed),
                place: about.place.clone().filter(|_| !about.present).or(line),
                field: Some(field),
                ways,
                ..about.clone()
            });
        }
        let nowhere = || Answer {
            field: Some(tail.clone()),
            present: false,
            place: about.place.clone().filter(|_| about.is_off),
            ways: Vec::new(),
            ..about.clone()
        };
        Ok(if answers.is_empty() { vec![nowhere()] } else { answers })
    }

    /// The template line that writes a field, or would.
    fn line_of(self, shown: &Shown<'_>, field: &KeyPath) -> Option<Place> {
        let (draft, _) = shown.drafted?;
        let line = shown.lines_of(field).min_by_key(|line| draft.layout.guards_at(line.range.start).count())?;
        Some(self.state.trace.place(draft.layout.piece_at(line.range.start)?.site))
    }

    fn ways(self, shown: &Shown<'_>, goal: &Fills<'_>) -> Result<Vec<Way>> {
        let judge = self.search.judge(self.state);
        let mut found = Vec::new();
        for (lead, path) in shown.candidates(&judge, goal.field).into_iter().take(MOST_CANDIDATES) {
            // A global changes every subchart too, so the search goes on for a key of the chart's own.
            let is_own = |(_, way): &(_, Way)| way.path.as_ref().is_some_and(|path| path[0].name() != Some("global"));
            if found.len() >= MOST_WAYS || (lead >= Lead::Namesake && found.iter().any(is_own)) {
                break;
            }
            for mark in marks(&judge, &path, goal.value(Some(shown.object)).as_ref()) {
                let Some(given) = self.probe(&path, mark.clone()) else { break };
                let Some(solution) = self.search.solve(goal, &given, vec![(0, given.clone())], MOST_TRIALS)? else {
                    continue;
                };
                let is_whole =
                    !mark.is_string() || goal.value(goal.object(&solution.state.rendered)) == Some(mark.clone());
                let needs = solution.state.changes.without(&path);
                let rank = (
                    !solution.confirmed,
                    needs.values.len(),
                    !is_whole,
                    path[0].name() == Some("global"),
                    reach(&solution.state, &path),
                );
                let (fills, confirmed) = (lead == Lead::Fills, solution.confirmed);
                found.push((rank, Way { path: Some(path), shape: mark, fills, needs, confirmed }));
                break;
            }
        }
        found.sort_by_key(|(rank, _)| *rank);
        // A way that takes more changes than the best mostly just clears the best one's value out of its path.
        let best = found.first().map(|((is_unconfirmed, needs, ..), _)| (*is_unconfirmed, *needs));
        found.retain(|((is_unconfirmed, needs, ..), _)| Some((*is_unconfirmed, *needs)) == best);
        match found.is_empty() {
            true => Ok(self.switch(&judge, goal)?.into_iter().collect()),
            false => Ok(found.into_iter().map(|(_, way)| way).collect()),
        }
    }

    /// The values that are printed in a field now. They take no trial.
    fn ways_by_origin(self, shown: &Shown<'_>, field: &KeyPath) -> Vec<Way> {
        let (trace, mut ways) = (&self.state.trace, Vec::<Way>::new());
        for occurrence in shown.object.occurrences(trace).filter(|it| it.is_direct) {
            let path = Some(trace.paths().spell(occurrence.path));
            let is_there = shown.object.field_of(&occurrence).is_some_and(|at| at.path == *field);
            if is_there && ways.len() < MOST_WAYS && ways.iter().all(|way| way.path != path) {
                ways.push(Way { path, shape: json!(MARK), fills: true, needs: Overlay::default(), confirmed: false });
            }
        }
        ways
    }

    /// The changes so far, with one value set.
    fn probe(self, path: &KeyPath, mark: Json) -> Option<Overlay> {
        let mut changes = Overlay { probed: Some(path.clone()), ..self.state.changes.without(path) };
        // An item of a list can be named, though YAML can only replace the list whole.
        let is_free = changes.values.iter().all(|(other, _)| !other.starts_with(path));
        changes.values.push((path.clone(), mark));
        is_free.then_some(changes)
    }

    /// For a field whose text is the template's own, the switch that brings that text out.
    fn switch(self, judge: &Judge<'_>, goal: &Fills<'_>) -> Result<Option<Way>> {
        let given = &self.state.changes;
        let first = steps(judge, &goal.obstacles(self.state, judge), given);
        let Some(solution) = self.search.solve(goal, given, first, MOST_TRIALS)? else { return Ok(None) };
        let (changes, confirmed) = (&solution.state.changes, solution.confirmed);
        Ok(Some(match changes.values.last().filter(|last| !given.values.contains(last)) {
            Some((path, value)) => {
                Way { path: Some(path.clone()), shape: value.clone(), fills: false, needs: changes.clone(), confirmed }
            }
            None => Way { path: None, shape: Json::Null, fills: false, needs: changes.clone(), confirmed },
        }))
    }
}

/// Values for `path` that differ from its own, of the shapes that it may take. `shown` is what the field has now.
fn marks(judge: &Judge<'_>, path: &KeyPath, shown: Option<&Json>) -> Vec<Json> {
    let now = judge.merged.all_on.get(path).map_or(Json::Null, |tree| tree.to_json());
    let is_named = path.last().and_then(Key::name).is_some() && judge.evidence.is_named(path);
    let examples = judge.examples(path).into_iter();
    let mut marks: Vec<Json> = match (&now, shown) {
        (Json::Bool(is_on), _) => return vec![json!(!is_on)],
        (Json::Number(number), _) => return vec![json!(number.as_i64().unwrap_or(0).saturating_add(7))],
        (Json::String(_), _) => vec![json!(MARK), json!("7")],
        (Json::Object(_), _) => [json!({MARK: MARK})].into_iter().chain(examples).collect(),
        (Json::Array(_), _) => examples.collect(),
        (_, Some(Json::Object(_))) => vec![json!({MARK: MARK})],
        (_, Some(Json::Array(_))) => vec![json!([{"name": MARK}])],
        (_, Some(Json::String(_))) => vec![json!(MARK)],
        _ if is_named => examples.map(|it| if it.is_string() { json!(MARK) } else { it }).collect(),
        _ => vec![json!(MARK)],
    };
    marks.retain(|mark| *mark != now);
    marks
}

/// How many fields of the release show a value. One that reaches fewer changes less beside what was asked for.
fn reach(state: &State, path: &KeyPath) -> usize {
    let (paths, copies) = (state.trace.paths(), state.merged.with_global_copies(path));
    let nodes: Vec<_> = copies.iter().filter_map(|copy| paths.find(copy)).flat_map(|id| paths.subtree(id)).collect();
    state.rendered.objects.iter().filter(|it| it.occurrences(&state.trace).any(|it| nodes.contains(&it.path))).count()
}
