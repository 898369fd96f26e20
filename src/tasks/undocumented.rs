//! For a chart's author: the keys that the templates read, and that `values.yaml` never mentions.

use std::collections::BTreeMap;

use crate::analysis::Analysis;
use crate::error::Error;
use crate::path::{Key, KeyPath};
use crate::source::Place;
use crate::trace::{PathId, ROOT, Uses};

/// A note for each template that is the first to read such keys.
pub(crate) fn notes(analysis: &Analysis) -> Vec<Error> {
    let mut by_template: BTreeMap<String, Vec<(Place, KeyPath)>> = BTreeMap::new();
    let paths = analysis.trace.paths();
    let mut pending = vec![ROOT];
    while let Some(parent) = pending.pop() {
        for &id in paths[parent].named.values() {
            let path = paths.spell(id);
            if analysis.merged.root.along(&path).len() > 1 {
                // A subchart's keys are for its own values.yaml to mention.
                continue;
            }
            match analysis.merged.root.defaults.get(&path) {
                Some(default) => {
                    pending.extend((default.table().is_some() && !is_passed_on(analysis, id)).then_some(id))
                }
                None if path.last().and_then(Key::name) == Some("global") && parent == ROOT => pending.push(id),
                None => {
                    let place = offered_at(analysis, id).filter(|_| !is_mentioned(analysis, &path));
                    place.into_iter().for_each(|place| {
                        by_template.entry(place.source.name.clone()).or_default().push((place, path.clone()));
                    });
                }
            }
        }
    }
    by_template.into_values().map(note).collect()
}

fn note(mut keys: Vec<(Place, KeyPath)>) -> Error {
    keys.sort_by_key(|(place, path)| (place.start(), path.clone()));
    let names: Vec<String> = keys.iter().map(|(_, path)| path.to_string()).collect();
    Error::new(format!("values.yaml never mentions {}, which this template reads", names.join(", "))).at(&keys[0].0)
}

/// Whether a map is printed whole. Its keys are then Kubernetes' or another program's, and the chart only peeks.
fn is_passed_on(analysis: &Analysis, id: PathId) -> bool {
    let is_empty =
        || analysis.merged.root.defaults.get(&analysis.trace.paths().spell(id)).is_some_and(|it| it.width() == 0);
    analysis.trace.paths()[id].uses().any(Uses::WHOLE | Uses::MEMBERS) && is_empty()
}

/// Where one of the chart's own templates reads a key, other than to turn it away.
fn offered_at(analysis: &Analysis, id: PathId) -> Option<Place> {
    let (trace, chart) = (&analysis.trace, &analysis.merged.root.chart);
    let place = trace.place(trace.paths()[id].looked?);
    let is_own = chart.templates.values().any(|template| template.name == place.source.name);
    let uses = trace.paths().subtree(id).into_iter().fold(Uses::NONE, |all, id| all | trace.paths()[id].uses());
    let is_only_tested = !uses.any(Uses::DEEP | Uses::MEMBERS);
    (is_own && uses.any(Uses::EFFECT) && !(is_only_tested && leads_to_warning(&place))).then_some(place)
}

/// Whether a test stands in the notes or before a `fail`, as that of a key which the chart has given up does.
fn leads_to_warning(test: &Place) -> bool {
    let after = &test.source.text[test.start()..];
    let actions = after.split("{{").skip(1).map(|action| action.trim_start_matches(['-', ' ']));
    let mut body = actions.take_while(|action| !action.starts_with("end") && !action.starts_with("else"));
    test.source.name.ends_with("NOTES.txt") || body.any(|action| action.split_whitespace().any(|word| word == "fail"))
}

/// Whether the defaults get the key from a subchart, or a comment shows it: as `name:`, or by its whole path.
fn is_mentioned(analysis: &Analysis, path: &KeyPath) -> bool {
    let name = path.last().and_then(Key::name).unwrap_or_default();
    let text = analysis.merged.root.chart.values.as_ref().map_or("", |values| &values.text);
    let (as_key, as_path) = (format!("{name}:"), path.to_plain());
    let comments = text.lines().filter_map(|line| Some(line.split_once('#')?.1));
    let mut words = comments.flat_map(|comment| comment.split([' ', '\t', '#', '`', '{', ',']));
    let names_it = |word: &str| {
        let is_path = word.strip_prefix(&as_path).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric));
        word == as_key || is_path
    };
    analysis.merged.defaults.get(path).is_some() || words.any(names_it)
}
