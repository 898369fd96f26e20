//! The text of hovers and of completion items. Whatever comes from a file is quoted, so that it stays text.

use std::collections::BTreeMap;

use values_why_analysis::queries::explain::{ChartDefault, Explanation};
use values_why_base::escape;
use values_why_base::plural::listed;
use values_why_driver::editor::{Completion, Hover};
use values_why_driver::findings::{Effects, ValueReport};

use crate::report::markdown::quote::{code, fenced, prose};

/// The most items of one list in a hover.
const MOST_LISTED: usize = 8;
/// The most characters beside a completion's label.
const LONGEST_SUMMARY: usize = 60;

pub(super) fn hover(hover: &Hover) -> String {
    let explanation = &hover.explanation;
    let mut paragraphs = vec![format!("{}: {}", code(&explanation.key.to_string()), verdicts(&hover.values))];
    if let [value] = &hover.values[..] {
        paragraphs.extend(remarks(value));
    }
    paragraphs.extend(explanation.default.iter().flat_map(comment));
    paragraphs.extend(list("Set by, weakest first:", layers(explanation)));
    let mut effects = Vec::new();
    for value in &hover.values {
        let key = if hover.values.len() > 1 { format!("{}: ", code(&value.path.to_string())) } else { String::new() };
        effects.extend(value.effects.iter().flat_map(Effects::lines).map(|line| format!("{key}{}", code(&line))));
    }
    paragraphs.extend(list("What it does:", effects));
    // The effects name the objects that change. A value that repeats a default changes none, and still fills fields.
    let changes_objects = |value: &ValueReport| matches!(value.effects, Some(Effects::Changes { .. }));
    let heading = if explanation.is_hypothetical { "A value would land in:" } else { "Lands in:" };
    let mut fields: Vec<String> = explanation.fields.iter().map(|(_, field)| code(&field.to_string())).collect();
    fields.dedup();
    if !hover.values.iter().all(changes_objects) {
        paragraphs.extend(list(heading, fields));
    } else {
        let mut kinds: Vec<String> = explanation.fields.iter().map(|(_, field)| code(&field.kind)).collect();
        kinds.sort();
        kinds.dedup();
        // The effects of a value that many objects have only count them.
        if kinds.len() > 1 {
            paragraphs.push(format!("Lands in {}.", kinds.join(", ")));
        }
    }
    if let Some((title, count)) = &hover.release {
        paragraphs.push(format!("This is for {}, one of {count} releases that have the key.", code(title)));
    }
    paragraphs.join("\n\n")
}

/// A value's verdict with its reason, or how many values have each verdict.
fn verdicts(values: &[ValueReport]) -> String {
    match values {
        [] => "not checked".to_owned(),
        [ValueReport { assessment, .. }] if assessment.message.is_empty() => {
            format!("**{}**", assessment.verdict.name())
        }
        [ValueReport { assessment, .. }] => {
            format!("**{}**: {}", assessment.verdict.name(), prose(&assessment.message))
        }
        _ => {
            let mut counts = BTreeMap::new();
            values.iter().for_each(|value| *counts.entry(value.assessment.verdict).or_insert(0) += 1);
            Vec::from_iter(counts.iter().map(|(verdict, count)| format!("{count} **{}**", verdict.name()))).join(", ")
        }
    }
}

fn remarks(value: &ValueReport) -> Vec<String> {
    let mut remarks = Vec::new();
    if value.used_elsewhere {
        remarks.push("Another release uses it, or may.".to_owned());
    }
    let caveats = value.assessment.caveats.iter();
    remarks.extend(caveats.map(|(rule, caveat)| format!("Caveat ({}): {}", code(rule.id), prose(&caveat.message))));
    remarks
}

/// The default and each value that is given for the key itself.
fn layers(explanation: &Explanation) -> Vec<String> {
    let default = explanation.default.iter().map(|default| format!("the chart: {}", code(&default.value)));
    let own = explanation.settings.iter().filter(|setting| setting.path == explanation.key);
    let supplied = own.map(|setting| format!("{}: {}", code(&setting.place.brief()), code(&setting.value)));
    let layers: Vec<String> = default.chain(supplied).collect();
    if explanation.settings.iter().any(|setting| setting.path != explanation.key) { Vec::new() } else { layers }
}

fn list(heading: &str, items: Vec<String>) -> Option<String> {
    items.first()?;
    let mut text = format!("{heading}\n");
    text.extend(items.iter().take(MOST_LISTED).map(|item| format!("\n- {item}")));
    if items.len() > MOST_LISTED {
        text += &format!("\n- and {} more", items.len() - MOST_LISTED);
    }
    Some(text)
}

fn comment(default: &ChartDefault) -> Option<String> {
    if default.comment.is_empty() { None } else { Some(fenced("text", &default.comment)) }
}

/// The few words beside a completion's label, in plain text.
pub(super) fn summary(completion: &Completion) -> Option<String> {
    let candidate = &completion.candidate;
    let default = candidate.default.as_ref().map(|default| default.value.clone());
    let text = if completion.switch_edits.is_empty() {
        candidate.remark.clone().or(default)?
    } else {
        let switches = listed(&Vec::from_iter(candidate.switches.iter().map(ToString::to_string)));
        let default = default.map(|value| format!("{}, ", escape::cut(&value, LONGEST_SUMMARY / 3)));
        format!("{}turns on {switches}", default.unwrap_or_default())
    };
    Some(escape::cut(&escape::line(&text), LONGEST_SUMMARY))
}

pub(super) fn documentation(completion: &Completion) -> Option<String> {
    let candidate = &completion.candidate;
    let mut paragraphs = Vec::new();
    if let Some(default) = &candidate.default {
        paragraphs.extend(comment(default));
        paragraphs.push(format!("Default: {}", code(&default.value)));
    }
    if !candidate.obstacles.is_empty() {
        let remedy = if completion.switch_edits.is_empty() { "" } else { " Taking this key turns that on." };
        paragraphs.push(format!("It has no effect while {}.{remedy}", prose(&candidate.obstacles.join(", and "))));
    }
    if paragraphs.is_empty() { None } else { Some(paragraphs.join("\n\n")) }
}
