//! One entry of `releases`, with what it inherits and its own templates filled in.

use serde_json::{Value as Json, json};

use values_why_base::error::{Error, Result};
use values_why_base::placeholder;
use values_why_base::yaml::{Data, Entry, Node};
use values_why_engine::release::{Content, Layer, Release};

use super::state::State;
use super::templates::Templates;
use super::{chart, is_set, layers, provenance};
use crate::{tree, values};

/// The fields whose templates can refer to `.Release`, and which are themselves a part of it.
const OWN_FIELDS: [&str; 5] = ["name", "namespace", "chart", "version", "labels"];
/// How many times helmfile renders those fields, waiting for them to stop changing.
const ROUNDS: usize = 6;
/// The most release templates that one release may inherit.
const MOST_INHERITED: usize = 200;

pub(super) enum Listed {
    On(Box<Release>),
    /// It is switched off, or is no chart. Its layers are those that could be read.
    Skipped {
        name: String,
        reason: String,
        layers: Vec<Layer>,
    },
}

pub(super) fn read(item: &Node, state: &State, templates: &Templates) -> Result<Listed> {
    if !item.is_map() {
        return Err(Error::new("a release must be a map of keys").at(&item.place));
    }
    let mut spec = inherited(item, one_or_several(&state.root, "defaultInherit"), state, &mut 0)?;
    for field in ["namespace", "chart"] {
        if let Some(entry) = state.root.entry(field) {
            tree::insert(&mut spec, field, &entry.place, entry.value.clone());
        }
    }
    let written = spec.clone();
    let mut data = state.data();
    for _ in 0..ROUNDS {
        let before = describe(&spec, state);
        data["Release"] = before.clone();
        spec = written.clone();
        fill(&mut spec, &OWN_FIELDS, state, templates, &data)?;
        if describe(&spec, state) == before {
            break;
        }
    }
    let fields = ["installedTemplate", "conditionTemplate", "valuesTemplate", "setTemplate", "secrets"];
    fill(&mut spec, &fields, state, templates, &data)?;
    let layers = layers::read(&spec, state, templates, &data);
    let name = tree::required(&spec, "name").map(|name| name.trim().to_owned());
    let off = why_off(&spec, &data);
    let chart = if off.is_none() { chart::read(&spec, state, templates)? } else { None };
    let Some(chart) = chart else {
        let reason = off.unwrap_or_else(|| "its `chart` is a folder of plain manifests".into());
        return Ok(Listed::Skipped { name: name.unwrap_or_default(), reason, layers: layers.unwrap_or_default() });
    };
    let mut release = Release::new(name?, chart);
    release.namespace = tree::field(&spec, "namespace");
    release.declared = Some(tree::key_place(item, "name").clone());
    release.layers = layers?;
    release.notes = state.notes.clone();
    release.provenance.inputs = [templates.inputs.take(), provenance::of_release(&spec, state)].concat();
    let what = "a part of the helmfile that is remote, or depends on something outside the given files";
    release.layers.extend(state.missing.as_ref().map(|at| Layer::unknown(at, what)));
    let mut settings = state
        .root
        .get("helmDefaults")
        .filter(|it| it.is_map())
        .cloned()
        .unwrap_or_else(|| tree::empty_map(&item.place));
    for field in ["kubeVersion", "apiVersions", "skipSchemaValidation", "takeOwnership"] {
        if let Some(entry) = spec.entry(field).or_else(|| state.root.entry(field)) {
            tree::insert(&mut settings, field, &entry.place, entry.value.clone());
        }
    }
    release.deployer =
        values_why_engine::release::Deployer::Helm { takes_ownership: is_set(&settings, "takeOwnership") };
    release.flags = values::flags(&settings, &[]);
    if is_set(&settings, "skipSchemaValidation") {
        release.flags.push("--skip-schema-validation".into());
    }
    spec.list("dependencies").iter().for_each(|dependency| exclude_dependency_values(dependency, &mut release));
    Ok(Listed::On(Box::new(release)))
}

/// A release joined with its templates. Lists are concatenated; for any other field the last value wins.
fn inherited(item: &Node, defaults: &[Node], state: &State, count: &mut usize) -> Result<Node> {
    let own = one_or_several(item, "inherit");
    let is_repeated = |name: &&Node| !own.iter().any(|entry| entry.text("template") == name.to_text());
    let mut joined = tree::empty_map(&item.place);
    for entry in defaults.iter().filter(is_repeated).chain(own) {
        let name = entry.to_text().map_or_else(|| tree::required(entry, "template"), Ok)?;
        let template = state.root.get("templates").and_then(|all| all.get(&name));
        *count += 1;
        let mut template = match template {
            _ if *count > MOST_INHERITED => Err(Error::new("these templates inherit from one another without end")),
            Some(template) => inherited(template, &[], state, count),
            None => Err(Error::new(format!("`templates` has no {name}"))),
        }
        .map_err(|error| error.at(&entry.place))?;
        entry.list("except").iter().filter_map(Node::as_str).for_each(|field| tree::remove(&mut template, field));
        overlay(&mut joined, &template);
    }
    overlay(&mut joined, item);
    Ok(joined)
}

/// The items of a field that may also hold a single one.
fn one_or_several<'a>(node: &'a Node, field: &str) -> &'a [Node] {
    node.get(field).filter(|one| one.is_map() || one.as_str().is_some()).map_or(node.list(field), std::slice::from_ref)
}

fn overlay(target: &mut Node, from: &Node) {
    let is_last = |entry: &&Entry| from.entry(&entry.key).is_some_and(|last| std::ptr::eq(last, *entry));
    for entry in from.entries().iter().filter(is_last).filter(|entry| !entry.value.is_null()) {
        match tree::get_mut(target, &entry.key) {
            Some(Node { data: Data::List(items), .. }) => items.extend(entry.value.items().iter().cloned()),
            Some(old) if old.is_map() => overlay(old, &entry.value),
            _ => tree::insert(target, &entry.key, &entry.place, entry.value.clone()),
        }
    }
}

/// The value of `.Release` in a release's templates.
fn describe(spec: &Node, state: &State) -> Json {
    let text = |field| tree::field(spec, field).unwrap_or_default();
    let labels = [spec.get("labels"), state.root.get("commonLabels")].into_iter().flatten().flat_map(Node::entries);
    let labels: Json = labels.map(|label| (label.key.to_string(), tree::spelled(&label.value))).collect();
    let context = tree::field(spec, "kubeContext").or_else(|| state.root.text("helmDefaults.kubeContext"));
    json!({
        "Name": text("name"), "Namespace": text("namespace"), "Chart": text("chart"), "ChartVersion": text("version"),
        "Labels": labels, "KubeContext": context.unwrap_or_default(),
    })
}

/// Renders every key and string beneath these fields.
fn fill(spec: &mut Node, fields: &[&str], state: &State, templates: &Templates, data: &Json) -> Result<()> {
    let mut failure = None;
    for field in fields {
        let Some(node) = tree::get_mut(spec, field) else { continue };
        let at = node.place.clone();
        let key = |key: &str| templates.fill(key, &at, &state.folder, data).unwrap_or_else(|_| placeholder::new(key));
        tree::rewrite(node, &key, &mut |node, text| match templates.fill(text, &node.place, &state.folder, data) {
            Ok(text) => node.data = Data::Str(text.into()),
            Err(error) => drop(failure.get_or_insert(error)),
        });
    }
    failure.map_or(Ok(()), Err)
}

/// Why a release is disabled, if it is. One whose condition cannot be known counts as enabled.
fn why_off(spec: &Node, data: &Json) -> Option<String> {
    let text = |fields: [&str; 2]| fields.iter().find_map(|field| tree::field(spec, field));
    let is_false = |text: &str| ["false", "no", "off"].contains(&text.trim().to_lowercase().as_str());
    let holds = |condition: &str| match condition.split('.').try_fold(&data["Values"], |value, key| value.get(key)) {
        Some(Json::String(text)) => placeholder::is_in(text),
        Some(value) => *value == true,
        None => !is_false(condition),
    };
    if text(["installedTemplate", "installed"]).is_some_and(|text| is_false(&text)) {
        return Some("`installed` is false".into());
    }
    let condition = text(["conditionTemplate", "condition"]).filter(|condition| !holds(condition))?;
    Some(format!("its condition {condition} does not hold"))
}

/// Leaves the values of an item of `dependencies` unchecked. helmfile adds that subchart to a copy of the chart, so
/// the chart that is checked here lacks it.
fn exclude_dependency_values(dependency: &Node, release: &mut Release) {
    let chart = || Some(dependency.text("chart")?.trim_end_matches('/').rsplit('/').next()?.to_owned());
    let Some(key) = tree::field(dependency, "alias").or_else(chart) else { return };
    for layer in &mut release.layers {
        for key in [key.as_str(), "global"] {
            layer.tree_mut().into_iter().for_each(|tree| tree::remove(tree, key));
        }
        if let Content::Assignments(all) = &mut layer.content {
            all.retain(|it| {
                it.path.first().and_then(|first| first.name()).is_none_or(|name| name != key && name != "global")
            });
        }
    }
    let what = format!("the values under {key} and global, which feed a subchart that helmfile adds");
    release.layers.push(Layer::unknown(&dependency.place, what));
}
