//! The failures of Helm for which the chart is to blame.

use std::mem::discriminant;
use std::ops::Range;

use serde_json::Value as Json;

use values_why_base::path::KeyPath;
use values_why_base::source::Place;
use values_why_engine::trace::{CONTEXT_FIELDS, Fault, FaultKind, Trace, TrialFailure};

use super::blame::{is_own, is_supplied, pieces_in, printed_paths};
use super::examples::examples;
use super::overrides::{Override, is_empty};
use super::runner::{Run, Runner};
use super::{Defect, Overrides, Proof};
use crate::breakage::first_unreadable;
use crate::queries::undocumented::is_mentioned;
use crate::rules::registry::audit::FAILS_TO_RENDER;
use crate::verdict::Judge;

/// The defect behind a template's error, if it is one.
pub(super) fn template_error(
    runner: &Runner<'_>,
    original: &Judge<'_>,
    run: &Run,
    failure: &TrialFailure,
) -> Option<Defect> {
    if matches!(failure.kind, FaultKind::Required | FaultKind::Refused) {
        return None;
    }
    let template = &run.outputs.iter().find(|output| output.fails)?.name;
    let traced = runner.trace(&run.overrides, &run.templates(|output| output.name == *template), false)?;
    let trace = &traced.trace;
    let fault = trace.fault()?;
    let paths: Vec<KeyPath> =
        fault.paths.iter().map(|&id| original.outermost_global(trace.paths().spell(id))).collect();
    let lost_field = lost_context(failure, fault, &paths);
    if lost_field.is_none() && paths.iter().any(|path| is_supplied(runner, &run.overrides, path)) {
        return None;
    }
    let missing = paths.first().filter(|path| traced.merged.values.get(path).is_none_or(|tree| tree.is_null()));
    // A function that gets no value for a key which the chart asks its users to set does the work of `required`.
    let is_asked_for = |path: &KeyPath| {
        runner.analysis.merged.root.defaults.get(path).is_some() || is_mentioned(runner.analysis, path)
    };
    if lost_field.is_none() && !failure.message.contains("the field ") && missing.is_some_and(is_asked_for) {
        return None;
    }
    // So does the first item of a list that it offers empty.
    let is_offered_empty = |path: &KeyPath| {
        let list = &path[..path.iter().take_while(|key| key.name().is_some()).count()];
        traced.merged.values.get(list).is_some_and(|tree| tree.is_list() && tree.width() == 0)
    };
    if failure.message.starts_with("index of") && paths.iter().any(is_offered_empty) {
        return None;
    }
    let overrides = smallest(runner, original, run);
    let is_explained = lost_field.is_some() || missing.is_some() || failure.kind == FaultKind::NoSuchTemplate;
    if overrides.iter().any(|it| it.is_made_up) && !(is_explained && is_own(template)) {
        return None;
    }
    let (reason, help) = match (lost_field, missing) {
        (Some(field), _) => (
            format!("the dot is not the chart's context here, so it has no .{field}"),
            Some("inside `range` and `with`, write $ for the context".to_owned()),
        ),
        (None, Some(path)) => (
            format!("{path} is not set, and this line needs it"),
            Some(format!("correct the path, or give {path} a default, or test it first")),
        ),
        (None, None) => (runner.analysis.secrets.scrubbed(&failure.message), None),
    };
    Some(Defect {
        rule: FAILS_TO_RENDER,
        message: format!("Helm fails: {reason}"),
        help,
        place: line_to_fix(runner, trace, fault, &failure.place, lost_field.is_some()),
        overrides,
        proof: Proof::Error(template.clone()),
    })
}

/// The field of the context that the failing line asks of something else.
fn lost_context(failure: &TrialFailure, fault: &Fault, paths: &[KeyPath]) -> Option<&'static str> {
    let has_no_context = fault.calls.last().is_some_and(|call| !call.passes_context);
    CONTEXT_FIELDS.into_iter().find(|field| {
        let is_in_path = paths.first().is_some_and(|path| path.len() > 1 && path.contains(&(*field).into()));
        let own_field = format!(".{field}.");
        let is_asked_of_dot = failure.place.text().split([' ', '(']).any(|word| word.starts_with(&own_field));
        is_in_path
            || failure.message.contains(&format!("the field {field} "))
            || (paths.is_empty() && has_no_context && is_asked_of_dot)
    })
}

/// The line that fails, or the call that passed it the wrong dot. Where that is in a library, the chart's own call.
fn line_to_fix(runner: &Runner<'_>, trace: &Trace, fault: &Fault, failing: &Place, has_lost_context: bool) -> Place {
    let templates = &runner.analysis.merged.root.chart.templates;
    let mut place = failing.clone();
    for call in fault.calls.iter().rev() {
        let caller = trace.place(call.site);
        let passes_dot = caller.text().split([' ', ')']).any(|word| word == ".");
        let is_in_own_file = templates.values().any(|source| place.is_in(source));
        if is_in_own_file && !(has_lost_context && !call.passes_context && passes_dot) {
            break;
        }
        place = caller;
    }
    place
}

/// The defect behind an output that is not YAML, if it is one.
pub(super) fn broken_yaml(runner: &Runner<'_>, original: &Judge<'_>, run: &Run, template: &str) -> Option<Defect> {
    if !is_own(template) {
        return None;
    }
    let overrides = smallest(runner, original, run);
    let traced = runner.trace(&overrides, &run.templates(|output| output.name == template), true)?;
    let trace = &traced.trace;
    let layout = trace.layout(template)?;
    let line = first_unreadable(&layout.text)?.line;
    let before = line_before(&layout.text, line.start);
    let near: Vec<KeyPath> =
        pieces_in(&layout, before.start..line.end).flat_map(|piece| printed_paths(trace, piece)).collect();
    if near.iter().any(|path| overrides.around(path).is_none() && original.merged.supplied.get(path).is_some()) {
        return None;
    }
    for guess in overrides.iter().filter(|it| it.is_made_up && near.iter().any(|path| path.starts_with(&it.path))) {
        // The shapes of a map's or an item's own fields are too many to try.
        let paths = trace.paths();
        let is_field = |&id: &u32| paths[id].key.is_some() && paths[id].looked.is_some();
        let has_read_fields = paths.find(&guess.path).is_some_and(|id| paths.subtree(id)[1..].iter().any(is_field));
        let renders = |value: Json| {
            let other = overrides.clone().with(Override { value, ..guess.clone() });
            runner.run(other).is_none_or(|other| other.failure != run.failure)
        };
        if is_empty(&guess.value) || has_read_fields || examples(original, &guess.path).into_iter().any(renders) {
            return None;
        }
    }
    let first_byte = line.end - layout.text[line].trim_start().len();
    let piece = layout.piece_at(first_byte).or_else(|| pieces_in(&layout, before).last())?;
    Some(Defect {
        rule: FAILS_TO_RENDER,
        message: "Helm fails: what the template prints is not valid YAML at this line".to_owned(),
        help: Some("check the indentation, the quotes and the `-` of the actions here and just above".to_owned()),
        place: trace.place(piece.site),
        overrides,
        proof: Proof::Error(template.to_owned()),
    })
}

/// The last line before `offset` that is not blank.
fn line_before(text: &str, offset: usize) -> Range<usize> {
    let end = text[..offset].trim_end().len();
    text[..end].rfind('\n').map_or(0, |at| at + 1)..end
}

/// The fewest overrides that fail as `run` does, each with its shortest example of the same type that does too.
fn smallest(runner: &Runner<'_>, original: &Judge<'_>, run: &Run) -> Overrides {
    let fails_alike = |other: &Run| other.failure == run.failure;
    let fewest = runner.fewest(&run.overrides, fails_alike);
    let length = |value: &Json| value.to_string().len();
    let mut smallest = fewest.clone();
    for guess in fewest.iter().filter(|it| it.value.is_array() || it.value.is_object()) {
        let is_alike = |value: &Json| {
            let has_like_items = value.get(0).map(discriminant) == guess.value.get(0).map(discriminant);
            discriminant(value) == discriminant(&guess.value) && has_like_items && length(value) < length(&guess.value)
        };
        let shortest = examples(original, &guess.path).into_iter().filter(is_alike).min_by_key(length);
        let shorter = shortest.and_then(|value| runner.run(smallest.clone().with(Override { value, ..guess.clone() })));
        if let Some(shorter) = shorter.filter(fails_alike) {
            smallest = shorter.overrides;
        }
    }
    smallest
}
