//! The words of `--why`, which every format shares.

use serde_json::{Value as Json, json};

use values_why_base::path::KeyPath;
use values_why_base::source::Place;
use values_why_base::yaml::write::{flow, inline};
use values_why_driver::findings::{Answer, Listed, Way, Why, nested_yaml};
use values_why_driver::tasks::why::is_example;

use super::json::{present, source};

/// Such as `Ingress/demo spec.tls`.
pub(super) fn title(answer: &Answer) -> String {
    let field = answer.field.as_ref().map(|field| format!(" {field}")).unwrap_or_default();
    format!("{}/{}{field}", answer.kind, answer.name)
}

/// The sentence that says whether the object is rendered or the field is set, and why.
pub(super) fn message(answer: &Answer) -> String {
    let settings = answer.settings.join(", and ");
    let cluster = "it depends on what the cluster has";
    match (answer.is_off, answer.present) {
        (true, _) if answer.needs_cluster && settings.is_empty() => format!("not rendered here: {cluster}"),
        (true, _) if answer.needs_cluster => format!("not rendered, because {settings}; and {cluster}"),
        (true, _) if answer.ways.is_empty() && answer.field.is_some() => {
            "not rendered, and no value was found that would set this field".into()
        }
        (true, _) if answer.ways.is_empty() => {
            "not rendered, and no change of values was found that brings it out".into()
        }
        (true, _) if settings.is_empty() => "not rendered".into(),
        (true, _) => format!("not rendered, because {settings}"),
        (_, true) if answer.field.is_none() => "it is rendered".into(),
        (_, true) if answer.fixed.is_some() => "the template fixes it: no value changes it".into(),
        (_, true) if answer.ways.is_empty() => "no value was found that changes it".into(),
        (_, false) if answer.ways.is_empty() => "it is not set, and no value was found that sets it".into(),
        (_, true) if answer.ways[0].fills => format!("it comes from the values: {settings}"),
        (_, true) => format!("the chart fills it in; at present {settings}"),
        (_, false) => format!("not set, because {settings}"),
    }
}

/// The label before an answer's place.
pub(super) fn place_label(answer: &Answer) -> &'static str {
    match (answer.is_off, answer.present) {
        (true, _) => "decided here",
        (false, true) => "written here",
        (false, false) => "would be written here",
    }
}

/// A sentence that leads in to a way, and the YAML to paste, if it needs any.
pub(super) fn way(way: &Way, is_first: bool) -> (String, String) {
    let comment = |value: &Json| if is_example(value) { "  # an example" } else { "" };
    let mut lines: Vec<(&KeyPath, String)> =
        way.needs.values.iter().map(|(path, value)| (path, shown(value) + comment(value))).collect();
    let filled = way.path.as_ref().filter(|path| lines.iter().all(|(needed, _)| needed != path));
    let in_list = filled.filter(|path| path.iter().any(|key| key.name().is_none()));
    if let Some(path) = filled
        && in_list.is_none()
    {
        lines.push((path, placeholder(&way.shape)));
    }
    lines.sort_by_key(|(path, _)| *path);

    let flags = way.needs.flags.join(" ");
    let mut steps: Vec<String> = in_list.map(|path| format!("edit {path} in its list")).into_iter().collect();
    if !flags.is_empty() {
        steps.push(format!("to see it without a cluster, add {flags}"));
    }
    if !lines.is_empty() {
        steps.push("set".to_owned());
    }
    let checked = if way.confirmed { "Helm confirms it" } else { "not confirmed by Helm" };
    let start = if is_first { "" } else { "or " };
    let end = if lines.is_empty() { "" } else { ":" };
    (format!("{start}{} ({checked}){end}", steps.join(", and ")), nested_yaml(&lines))
}

fn shown(value: &Json) -> String {
    value.as_str().map_or_else(|| flow(value), inline)
}

/// An example of the right type, for the user to replace with their own value.
fn placeholder(shape: &Json) -> String {
    match shape {
        Json::Array(_) => "[]  # your list".into(),
        Json::Object(_) => "{}  # your map".into(),
        Json::Number(_) => "1  # your number".into(),
        Json::Bool(_) => shape.to_string(),
        _ => "\"\"  # your value".into(),
    }
}

/// One line of the list of all that the chart can make.
pub(super) fn listed(object: &Listed) -> String {
    let needs: Vec<String> = object.needs.iter().map(|(path, value)| format!("{path}: {}", shown(value))).collect();
    let off = if object.needs_cluster { "off, and depends on the cluster" } else { "off" };
    let state = match (object.present, needs.is_empty()) {
        (true, _) => String::new(),
        (false, true) => format!("  ({off})"),
        (false, false) => format!("  ({off}; try {})", needs.join(", ")),
    };
    format!("{}/{}{state}", object.kind, object.name)
}

/// Each answer and any note as plain text, whose first line is a sentence of its own.
pub(super) fn passages(why: &Why) -> impl Iterator<Item = (String, Option<&Place>)> {
    let objects: String = why.objects.iter().map(|object| format!("\n{}", listed(object))).collect();
    let note = why.note.as_ref().map(|note| (format!("{note}{objects}"), None));
    why.answers.iter().map(|answer| (text(answer), answer.place.as_ref())).chain(note)
}

fn text(answer: &Answer) -> String {
    let mut lines = vec![format!("{}: {}", title(answer), message(answer))];
    for (position, one) in answer.ways.iter().enumerate() {
        let (lead, yaml) = way(one, position == 0);
        lines.push(lead);
        lines.extend(yaml.lines().map(|line| format!("  {line}")));
    }
    lines.join("\n")
}

/// The release's `why`.
pub(super) fn answers_json(why: &Why) -> Json {
    let way = |way: &Way| {
        let needs = way.needs.values.iter().filter(|(path, _)| Some(path) != way.path.as_ref());
        let own = way.needs.values.iter().find(|(path, _)| Some(path) == way.path.as_ref());
        present(json!({
            "path": way.path,
            "value": own.map(|(_, value)| value),
            "needs": Json::from_iter(needs.map(need_json)),
            "flags": if way.needs.flags.is_empty() { None } else { Some(&way.needs.flags) },
            "confirmed": way.confirmed,
        }))
    };
    let answer = |answer: &Answer| {
        present(json!({
            "kind": answer.kind,
            "name": answer.name,
            "field": answer.field.as_ref().map(ToString::to_string),
            "present": answer.present,
            "message": message(answer),
            "source": answer.place.as_ref().map(source),
            "ways": Json::from_iter(answer.ways.iter().map(way)),
            "fixed": answer.fixed.as_ref().map(source),
        }))
    };
    why.answers.iter().map(answer).collect()
}

/// The release's `objects`.
pub(super) fn objects_json(why: &Why) -> Option<Json> {
    let object = |object: &Listed| {
        let needs = Json::from_iter(object.needs.iter().map(need_json));
        json!({"kind": object.kind, "name": object.name, "present": object.present, "needs": needs})
    };
    if why.objects.is_empty() { None } else { Some(why.objects.iter().map(object).collect()) }
}

fn need_json((path, value): &(KeyPath, Json)) -> Json {
    json!({"path": path, "value": value})
}
