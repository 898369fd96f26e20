//! The fields that Kubernetes would drop or refuse, and for which the chart is to blame.

use std::ops::Range;

use values_why_base::path::{Key, KeyPath};
use values_why_base::source::Place;
use values_why_base::yaml::Node;
use values_why_engine::trace::Layout;
use values_why_kubernetes::{Fault, Part};

use super::blame::{is_supplied, pieces_in, printed_paths};
use super::overrides::is_empty;
use super::runner::{Refusal, Run, Runner, Traced};
use super::{Defect, Overrides, Proof};
use crate::rendered::{Object, Rendered};
use crate::rules::kubernetes::consequence;
use crate::verdict::FLAT_MAPS;

/// The defects among some of a trial's refusals, each with all of the trial's overrides.
pub(super) fn defects(runner: &Runner<'_>, run: &Run, refusals: &[&Refusal]) -> Vec<Defect> {
    let templates = run.templates(|output| refusals.iter().any(|refusal| refusal.template == output.name));
    let Some(traced) = runner.trace(&run.overrides, &templates, true) else { return Vec::new() };
    let mut defects = Vec::new();
    for object in &Rendered::from_trace(&traced.trace).objects {
        let Some((root, output)) = object.node().zip(object.output()) else { continue };
        let template = &traced.trace.outputs[output].name;
        let Some(layout) = traced.trace.layout(template) else { continue };
        let printed = Printed { runner, overrides: &run.overrides, traced: &traced, object, root, layout };
        // An item that is written twice conflicts with its twin in several fields.
        let mut faults = runner.cluster.faults(root, &mut Vec::new());
        faults.dedup_by(|later, first| {
            !later.conflicts.is_empty()
                && !first.conflicts.is_empty()
                && later.field.parent().parent() == first.field.parent().parent()
        });
        for fault in faults {
            if let Some(refusal) = Refusal::of(template, root, &fault).filter(|it| refusals.contains(&it))
                && let Some(place) = printed.faulty_line(&fault)
            {
                let (rule, consequence) = consequence(fault.effect, &format!("the {}", object.kind));
                defects.push(Defect {
                    rule,
                    message: format!("as the chart writes {}, {}: {consequence}", fault.field, fault.message),
                    help: fault.help,
                    place,
                    overrides: run.overrides.clone(),
                    proof: Proof::Refusal(refusal),
                });
            }
        }
    }
    defects
}

/// Whether a field is for whatever a program is told, as a variable, an argument or a label is. `true` may be meant there.
fn takes_any_text(field: &KeyPath) -> bool {
    let mut keys = field.iter().rev().map(Key::name);
    let is_free_form = |map: &str| FLAT_MAPS.contains(&map) || matches!(map, "data" | "stringData");
    matches!(keys.next(), Some(None | Some("value"))) || keys.next().flatten().is_some_and(is_free_form)
}

/// One object of a trial, with the origins of its text.
struct Printed<'a> {
    runner: &'a Runner<'a>,
    overrides: &'a Overrides,
    traced: &'a Traced,
    object: &'a Object,
    root: &'a Node,
    layout: Layout,
}

impl Printed<'_> {
    /// The line of a template that is to blame for a fault, if the chart is.
    fn faulty_line(&self, fault: &Fault) -> Option<Place> {
        let field = (0..=fault.field.len()).rev().map(|length| fault.field.prefix(length));
        let field = field.into_iter().find(|field| self.root.at(field).is_some())?;
        let key = self.key_range(&field)?;
        let piece = self.layout.piece_at(key.start)?;
        let is_charts_fault = match fault.part {
            Part::Key => !self.has_foreign_value(key.clone(), true),
            // A field that the template can write is only waiting for its value.
            Part::Absence => {
                let name = format!("{}:", fault.field.last()?.name()?);
                let is_written = self.traced.trace.files().iter().any(|file| file.text.contains(&name));
                field != fault.field && !is_written && !self.has_foreign_value(self.range(&field)?, true)
            }
            Part::Type | Part::Value => {
                let mut fields = std::iter::once(&field).chain(&fault.conflicts);
                let may_hold_switch = fault.part == Part::Value || takes_any_text(&field);
                !fields
                    .any(|field| self.range(field).is_some_and(|range| self.has_foreign_value(range, may_hold_switch)))
            }
        };
        if is_charts_fault { Some(self.traced.trace.place(piece.site)) } else { None }
    }

    /// Where the last key of a field stands in the template's output. An item of a list has only its start.
    fn key_range(&self, field: &KeyPath) -> Option<Range<usize>> {
        let entry = field.last().and_then(|key| self.root.at(&field.parent())?.entry(key.name()?));
        let start = entry.map_or(self.root.at(field)?.place.start(), |entry| entry.place.start());
        let start = self.object.offset_in_output(start)?;
        Some(start..start + 1)
    }

    /// Where a field stands there, from its key to the end of its last line.
    fn range(&self, field: &KeyPath) -> Option<Range<usize>> {
        let end = self.object.offset_in_output(self.root.at(field)?.place.range().end)?;
        let rest = self.layout.text.get(end..)?;
        let is_at_line_start = self.layout.text[..end].trim_end_matches(' ').ends_with('\n');
        let rest_of_line = if is_at_line_start { 0 } else { rest.find('\n').unwrap_or(rest.len()) };
        Some(self.key_range(field)?.start..end + rest_of_line)
    }

    /// Whether a range holds a value that is supplied, or one that is empty and waits to be.
    fn has_foreign_value(&self, range: Range<usize>, may_hold_switch: bool) -> bool {
        let trace = &self.traced.trace;
        pieces_in(&self.layout, range).any(|piece| {
            let paths = printed_paths(trace, piece);
            let is_unset = |path: &KeyPath| {
                let value = self.traced.merged.values.get(path).map(|tree| tree.to_json());
                value.is_none_or(|value| is_empty(&value) && !value.is_boolean() && !value.is_number())
            };
            let is_foreign = |path: &KeyPath| {
                match self.overrides.around(path) {
                    // A switch is printed as it is, except where `false` only stands for "not set".
                    Some(set) if !set.is_made_up => {
                        let name = path.last().map(ToString::to_string).unwrap_or_default().to_lowercase();
                        (set.value == true && !may_hold_switch)
                            || ["name", "secret", "claim", "class"].iter().any(|word| name.contains(word))
                    }
                    Some(_) => true,
                    None => !is_unset(path) && is_supplied(self.runner, self.overrides, path),
                }
            };
            paths.iter().any(is_foreign) || (!paths.is_empty() && paths.iter().all(is_unset))
        })
    }
}
