//! Finds the objects that a question is about, and what brings out those that are missing.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde_json::json;

use values_why_analysis::rendered::{Draft, Rendered, Sketch};
use values_why_analysis::verdict::Judge;
use values_why_base::error::Result;
use values_why_base::path::Key;
use values_why_base::source::Place;
use values_why_engine::trace::{Guard, Uses};

use super::search::{Goal, Search, Solution, State, steps};
use super::{KindAndName, Question};
use crate::findings::Overlay;

/// Sets of changes that are tried for one object.
const MOST_TRIALS: usize = 24;
/// Missing objects of other names that are brought out, to see whether they then take the name asked for.
const MOST_RENAMED: usize = 3;
/// Switches that are flipped for an object that no draft leads to.
const MOST_FLIPS: usize = 24;

const WORKLOADS: [&str; 3] = ["Deployment", "StatefulSet", "DaemonSet"];

/// An object that is missing.
pub(super) struct Missing {
    pub kind: String,
    pub name: String,
    /// What keeps it out.
    pub guards: Vec<Guard>,
    pub solution: Option<Solution>,
}

/// That an object comes out which the release lacks.
struct Appears<'g> {
    base: &'g State,
    kind: &'g str,
    /// With none, any name will do.
    name: Option<&'g str>,
    /// The template that should make it, and the name that its draft gives.
    sketched: Option<(&'g str, &'g str)>,
}

impl Appears<'_> {
    /// The name of the new object. Of several, the most like the sketch's.
    fn name_in(&self, rendered: &Rendered) -> Option<String> {
        let of_kind = rendered.objects.iter().filter(|it| it.kind == self.kind && it.node().is_some());
        let new = of_kind.map(|it| it.name()).filter(|name| self.base.object(self.kind, name).is_none());
        let sketched = self.sketched.map_or("", |(_, name)| name);
        new.filter(|name| self.name.is_none_or(|wanted| wanted == name))
            .min_by_key(|name| strsim::levenshtein(name, sketched))
    }
}

impl Goal for Appears<'_> {
    fn is_met(&self, _: &State, rendered: &Rendered) -> bool {
        self.name_in(rendered).is_some()
    }

    fn obstacles(&self, state: &State, _: &Judge<'_>) -> Vec<Vec<Guard>> {
        let Some((draft, name)) = self.sketched.and_then(|(it, name)| Some((Draft::of(&state.trace, it)?, name)))
        else {
            return Vec::new();
        };
        let of_kind: Vec<&Sketch> = draft.sketches.iter().filter(|sketch| sketch.kind == self.kind).collect();
        let has_namesake = of_kind.iter().any(|sketch| sketch.name == name);
        let meant = of_kind.into_iter().filter(|sketch| !has_namesake || sketch.name == name);
        meant.map(|sketch| draft.guards_at(&state.trace, sketch.at)).collect()
    }
}

/// The drafts of a release, and the search that tries changes on it.
pub(super) struct Objects<'o> {
    pub search: &'o Search<'o>,
    pub base: &'o State,
    pub drafts: &'o [Draft],
}

impl<'o> Objects<'o> {
    /// The sketch of each of these objects, which come out.
    pub(super) fn sketches_of(&self, present: &[KindAndName]) -> Vec<Option<(&'o Draft, &'o Sketch)>> {
        let mut by_name = FxHashMap::default();
        for draft in self.drafts {
            for sketch in draft.sketches.iter().filter(|sketch| draft.layout.guards_at(sketch.at).next().is_none()) {
                by_name.entry((&sketch.kind, &sketch.name)).or_insert((draft, sketch));
            }
        }
        let of = |(kind, name): &KindAndName| {
            by_name.get(&(kind, name)).copied().or_else(|| Sketch::of_present(self.drafts, kind, name))
        };
        present.iter().map(of).collect()
    }

    /// The line that writes the kind of an object.
    pub(super) fn place_of(&self, (draft, sketch): (&Draft, &Sketch)) -> Option<Place> {
        Some(self.base.trace.place(draft.layout.piece_at(sketch.at)?.site))
    }

    /// The sketches of a kind that are kept out, one for each name.
    fn kept_out(&self, question: &Question) -> Vec<(&Draft, &Sketch)> {
        let mut found: Vec<(&Draft, &Sketch)> = Vec::new();
        for draft in self.drafts {
            let off = draft.sketches.iter().filter(|sketch| draft.layout.guards_at(sketch.at).next().is_some());
            found.extend(off.filter(|sketch| question.is_about(&sketch.kind)).map(|sketch| (draft, sketch)));
        }
        found.sort_by_key(|(draft, sketch)| (&sketch.name, draft.layout.guards_at(sketch.at).count()));
        found.dedup_by_key(|(draft, sketch)| (draft.template.clone(), sketch.name.clone()));
        found
    }

    /// Each missing object of the question's kind whose name is `wanted`.
    pub(super) fn missing(&self, question: &Question, wanted: impl Fn(&str) -> bool) -> Result<Vec<Missing>> {
        let mut all: Vec<Missing> = Vec::new();
        let mut untried: Vec<Missing> = Vec::new();
        for (draft, sketch) in self.kept_out(question) {
            let is_solved = |name: &str| all.iter().any(|it| it.name == name && it.solution.is_some());
            if !wanted(&sketch.name)
                || self.base.object(&sketch.kind, &sketch.name).is_some()
                || is_solved(&sketch.name)
            {
                continue;
            }
            if !self.search.admits_object() {
                let guards = draft.guards_at(&self.base.trace, sketch.at);
                untried.push(Missing { kind: sketch.kind.clone(), name: sketch.name.clone(), guards, solution: None });
                continue;
            }
            let mut missing = self.bring_out(draft, sketch, Some(&sketch.name))?;
            if missing.solution.is_none() {
                missing = self.bring_out(draft, sketch, None)?;
            }
            if !is_solved(&missing.name) {
                all.retain(|it| it.name != missing.name);
                all.push(missing);
            }
        }
        all.append(&mut untried);
        Ok(all)
    }

    /// The object of exactly this name, which it may take only once it comes out.
    pub(super) fn named(&self, question: &Question, name: &str) -> Result<Option<Missing>> {
        let mut sketches = self.kept_out(question);
        sketches.sort_by_key(|(_, sketch)| strsim::levenshtein(&sketch.name, name));
        let namesakes = sketches.iter().take_while(|(_, sketch)| sketch.name == name).count();
        let mut unsolved = None;
        for (draft, sketch) in sketches.into_iter().take(namesakes.max(MOST_RENAMED)) {
            let missing = self.bring_out(draft, sketch, Some(name))?;
            if missing.solution.is_some() {
                return Ok(Some(missing));
            }
            unsolved = unsolved.or((sketch.name == name).then_some(missing));
        }
        Ok(unsolved)
    }

    fn bring_out(&self, draft: &Draft, sketch: &Sketch, name: Option<&str>) -> Result<Missing> {
        let goal =
            Appears { base: self.base, kind: &sketch.kind, name, sketched: Some((&draft.template, &sketch.name)) };
        let judge = self.search.judge(self.base);
        let first = steps(&judge, &goal.obstacles(self.base, &judge), &Overlay::default());
        let most_trials = if name.is_none_or(|name| name == sketch.name) { MOST_TRIALS } else { MOST_TRIALS / 6 };
        let solution = self.search.solve(&goal, &Overlay::default(), first, most_trials)?;
        let name = solution.as_ref().and_then(|it| goal.name_in(&it.state.rendered)).unwrap_or(sketch.name.clone());
        Ok(Missing { kind: sketch.kind.clone(), name, guards: draft.guards_at(&self.base.trace, sketch.at), solution })
    }

    /// For a chart that computes its objects: tries each value that names a kind, and each likely switch.
    pub(super) fn by_trial(&self, question: &Question) -> Result<Option<Missing>> {
        let known = self.drafts.iter().flat_map(|draft| &draft.sketches).find(|it| question.is_about(&it.kind));
        let kind = known.map_or(&question.kind, |sketch| &sketch.kind);
        let goal = Appears { base: self.base, kind, name: question.name.as_deref(), sketched: None };
        let first =
            self.kind_values(kind).into_iter().chain(self.flips(question, known.is_some())).enumerate().collect();
        let solution = self.search.solve(&goal, &Overlay::default(), first, MOST_FLIPS)?;
        let name = solution.as_ref().and_then(|it| goal.name_in(&it.state.rendered));
        Ok(name.map(|name| Missing { kind: kind.clone(), name, guards: Vec::new(), solution }))
    }

    /// A value that names the kind of one workload may name that of another.
    fn kind_values(&self, kind: &str) -> Vec<Overlay> {
        let (trace, mut all) = (&self.base.trace, Vec::new());
        let workloads = self.base.rendered.objects.iter().filter(|it| WORKLOADS.contains(&it.kind.as_str()));
        for object in workloads.filter(|_| WORKLOADS.contains(&kind)) {
            for occurrence in
                object.occurrences(trace).filter(|it| it.is_direct && object.text()[it.range.clone()] == object.kind)
            {
                let mut changes = Overlay::default();
                changes.set(&trace.paths().spell(occurrence.path), json!(kind));
                all.push(changes);
            }
        }
        all
    }

    /// The switches that running code tests, those most like the question first.
    fn flips(&self, question: &Question, is_known_kind: bool) -> Vec<Overlay> {
        let paths = self.base.trace.paths();
        let asked = format!("{} {}", question.kind, question.name.as_deref().unwrap_or_default()).to_lowercase();
        let mut switches = Vec::new();
        for path in paths.ids().filter(|&id| paths[id].live.any(Uses::TRUTH | Uses::CONTENT)).map(|id| paths.spell(id))
        {
            let Some(is_on) =
                self.base.merged.values.get(&path).filter(|it| it.width() == 0).and_then(|it| it.to_json().as_bool())
            else {
                continue;
            };
            let words = path.iter().filter_map(Key::name).map(str::to_lowercase);
            let likeness = words.filter(|word| word.len() > 2 && asked.contains(word.trim_end_matches('s'))).count();
            if likeness > 0 || (is_known_kind && question.name.is_some()) {
                switches.push((Reverse(likeness), is_on, path));
            }
        }
        switches.sort();
        let flip =
            |(_, is_on, path): (_, bool, _)| Overlay { values: vec![(path, json!(!is_on))], ..Overlay::default() };
        switches.into_iter().map(flip).collect()
    }
}
