//! `--why`: why an object is missing, where a field comes from, and what to set to change it.

mod fields;
mod objects;
mod overlay;
mod question;
mod search;
mod sources;

use serde_json::Value as Json;

use values_why_analysis::rendered::{Draft, DraftObject, switched_off};
use values_why_analysis::verdict::Judge;
use values_why_base::error::{Error, Result};
use values_why_base::limits::{WHY_OBJECTS, WHY_TRACES};
use values_why_base::path::KeyPath;
use values_why_engine::trace::{Guard, Taint, Trace};

use self::fields::Target;
use self::objects::{Missing, Objects};
pub use self::overlay::is_example;
pub use self::question::Question;
use self::search::{Search, State};
use crate::findings::{Answer, Listed, Overlay, Way, Why};
use crate::pipeline::{AnalysedRelease, Setup};

type KindAndName = (String, String);

pub fn answer(question: &Question, analysed: &AnalysedRelease, setup: Setup<'_>) -> Result<Why> {
    let search = Search::new(analysed, setup);
    let base = search.state(Overlay::default()).ok_or_else(|| Error::new("--why cannot trace this release"))?;
    let drafts: Vec<Draft> = Draft::all(&base.trace).collect();
    let objects = Objects { search: &search, base: &base, drafts: &drafts };
    let (present, missing) = matching(&objects, question)?;

    let (judge, mut why) = (analysed.analysis.judge(setup.dialect()), Why::default());
    for ((kind, name), drafted) in present.iter().zip(objects.draft_objects_of(&present)) {
        let about = Answer {
            kind: kind.clone(),
            name: name.clone(),
            present: true,
            place: drafted.and_then(|drafted| objects.place_of(drafted)),
            ..Answer::default()
        };
        match &question.field {
            Some(tail) => {
                why.answers.extend(Target { search: &search, state: &base, kind, name }.answers(drafted, tail, &about)?)
            }
            None => why.answers.push(about),
        }
    }
    for missing in &missing {
        let about = describe(missing, &base.trace);
        match question.field.as_ref().zip(missing.solution.as_ref()) {
            Some((tail, solution)) => {
                let target =
                    Target { search: &search, state: &solution.state, kind: &missing.kind, name: &missing.name };
                let drafts: Vec<Draft> = Draft::all(&solution.state.trace).collect();
                let drafted = DraftObject::of_present(&drafts, &missing.kind, &missing.name);
                why.answers.extend(target.answers(drafted, tail, &about)?);
            }
            None => why.answers.push(Answer { field: question.field.clone(), ..about }),
        }
    }
    why.answers.iter_mut().for_each(|answer| answer.settings = settings(answer, &judge));
    if why.answers.is_empty() {
        let name = question.name.as_ref().map(|name| format!(" named {name}")).unwrap_or_default();
        why.note = Some(format!("no {}{name} was found among the objects that the chart can make", question.kind));
        why.objects = listing(&base, &search.judge(&base));
    }
    if search.has_left_objects_out() {
        why.note = Some(format!("changes were tried for the first {WHY_OBJECTS} objects only; name one of the others"));
    }
    if search.is_exhausted() {
        why.note = Some(format!(
            "the search stopped at its limit of {WHY_TRACES} trials; name one object, and one field in full"
        ));
    }
    Ok(why)
}

/// The matching objects that come out, and those that do not. A name may be a part of one.
fn matching(objects: &Objects<'_>, question: &Question) -> Result<(Vec<KindAndName>, Vec<Missing>)> {
    let of_kind = objects.base.rendered.objects.iter().filter(|object| question.is_about(&object.kind));
    let mut present: Vec<KindAndName> = of_kind.map(|object| (object.kind.clone(), object.name())).collect();
    present.sort();
    present.dedup();
    let part = question.name.as_deref().unwrap_or_default();
    let mut unsolved = None;
    if let Some(name) = &question.name {
        if let Some(exact) = present.iter().find(|(_, own)| own == name) {
            return Ok((vec![exact.clone()], Vec::new()));
        }
        match objects.named(question, name)? {
            Some(missing) if missing.solution.is_some() => return Ok((Vec::new(), vec![missing])),
            other => unsolved = other,
        }
    }
    present.retain(|(_, name)| name.contains(part) && unsolved.is_none());
    let mut missing = match unsolved {
        Some(exact) => vec![exact],
        // Someone who asks for a field has an object before them.
        None if question.field.is_some() && !present.is_empty() => Vec::new(),
        None => objects.missing(question, |name| name.contains(part))?,
    };
    if present.is_empty() && missing.iter().all(|it| it.solution.is_none()) {
        missing = objects.by_trial(question)?.map_or(missing, |found| vec![found]);
    }
    Ok((present, missing))
}

/// `trace` is that of the release as it is, in which `missing` was found.
fn describe(missing: &Missing, trace: &Trace) -> Answer {
    let way = |solution: &search::Solution| Way {
        path: None,
        shape: Json::Null,
        fills: false,
        needs: solution.state.changes.clone(),
        confirmed: solution.confirmed,
    };
    Answer {
        kind: missing.kind.clone(),
        name: missing.name.clone(),
        is_off: true,
        needs_cluster: needs_cluster(&missing.guards),
        place: missing.guards.first().map(|guard| trace.place(guard.site)),
        ways: missing.solution.iter().map(way).collect(),
        ..Answer::default()
    }
}

/// How the values of the best way stand now. `judge` knows which of them are secret.
fn settings(answer: &Answer, judge: &Judge<'_>) -> Vec<String> {
    let Some(best) = answer.ways.first() else { return Vec::new() };
    let needed = best.needs.values.iter().map(|(path, _)| path);
    let mut paths: Vec<&KeyPath> = needed.chain(best.path.as_ref().filter(|_| !answer.is_off)).collect();
    paths.dedup();
    paths.into_iter().map(|path| judge.describe_setting(path)).collect()
}

fn needs_cluster(guards: &[Guard]) -> bool {
    guards.iter().any(|guard| guard.taint.any(Taint::CLUSTER))
}

fn listing(base: &State, judge: &Judge<'_>) -> Vec<Listed> {
    let on = base.rendered.objects.iter().filter(|object| !object.kind.is_empty());
    let on = on.map(|it| Listed {
        kind: it.kind.clone(),
        name: it.name(),
        present: true,
        needs_cluster: false,
        needs: Vec::new(),
    });
    let off = switched_off(judge).into_iter().map(|it| Listed {
        kind: it.kind,
        name: it.name,
        present: false,
        needs_cluster: needs_cluster(&it.guards),
        needs: it.needs,
    });
    let mut all: Vec<Listed> = on.chain(off).collect();
    all.sort_by(|a, b| (!a.present, &a.kind, &a.name).cmp(&(!b.present, &b.kind, &b.name)));
    all
}
