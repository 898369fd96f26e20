//! What a `helm_release` depends on beside its chart and its values.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use values_why_base::source::Place;
use values_why_base::system::System;
use values_why_engine::release::{Bearing, Input, InputContent};

use super::block::{Attribute, Block, MergedBlock, Term};
use super::module::{Module, RESOURCE};
use super::variables::{Inputs, Instance};
use crate::paths;

const OF_VALUES: [&str; 7] = ["values", "set", "set_list", "set_sensitive", "set_wo", "name", "namespace"];
const OF_CHART: [&str; 4] = ["chart", "repository", "version", "devel"];
/// These decide whether and when the release is installed, and change none of its objects.
const HARMLESS: [&str; 8] =
    ["count", "for_each", "depends_on", "timeout", "wait", "wait_for_jobs", "max_history", "set_wo_revision"];

/// Such as `local.tags`, `aws_iam_role.web` or `data.sops_file.web`.
static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(data\.)?([[:alpha:]][\w-]*)\.([\w-]+)").expect("the pattern is valid"));

pub(super) fn inputs(system: &dyn System, resource: &MergedBlock, mut instance: Option<&Instance>) -> Vec<Input> {
    let folder = paths::folder_of(&resource.first.place);
    let mut inputs = Vec::new();
    let mut expressions = Vec::new();
    for (name, place, text) in resource.versions().flat_map(|block| parts(block)) {
        if OF_VALUES.contains(&name) {
            expressions.push((place.clone(), text));
        } else if OF_CHART.contains(&name) {
            inputs.push(Input::text(format!("`{name}`"), place, text).bearing_on(Bearing::Chart));
        } else if !HARMLESS.contains(&name) {
            if name == "postrender" {
                inputs.push(paths_in("`postrender`", place, &text, &folder));
            }
            inputs.push(Input::text(format!("`{name}`"), place, text));
        }
    }
    while let Some(Instance { module, inputs: given, .. }) = instance.take() {
        let computed = computed_from(std::mem::take(&mut expressions), module, &module.folder);
        inputs.extend(computed.into_iter().map(|input| input.bearing_on(Bearing::UnknownValues)));
        match given {
            Inputs::Files(assigned) => inputs.extend(assigned.iter().flatten().map(|(_, it)| Input::file(&it.place))),
            Inputs::Call(call, caller) => {
                let arguments = call.versions().flat_map(|block| parts(block));
                let arguments = arguments.filter(|(name, ..)| !HARMLESS.contains(name));
                expressions.extend(arguments.map(|(_, place, text)| (place.clone(), text)));
                instance = caller.instance.as_deref();
            }
        }
    }
    for (name, value) in system.environment() {
        if let Some(name) = name.to_str().and_then(|name| name.strip_prefix("TF_VAR_")) {
            let variable = InputContent::Variable(value.to_string_lossy().into());
            inputs.push(Input::new(format!("TF_VAR_{name}"), &resource.first.place, variable));
        }
    }
    inputs
}

/// The data source, resource or module that a match of [`REFERENCE`] names.
fn block_of<'m>(reference: &Captures, module: &'m Module) -> Option<&'m Block> {
    let (kind, labels) = match (reference.get(1), &reference[2]) {
        (Some(_), kind) => ("data", vec![kind, &reference[3]]),
        (None, "module") => ("module", vec![&reference[3]]),
        (None, kind) => ("resource", vec![kind, &reference[3]]),
    };
    module.blocks(kind).map(|(_, block)| &**block).find(|block| block.labels == labels)
}

fn local_of<'m>(reference: &Captures, module: &'m Module) -> Option<&'m Attribute> {
    if &reference[2] == "local" { module.local(&reference[3]) } else { None }
}

/// Whether a text refers to something that only Terraform's state holds, also through locals.
fn needs_state(text: &str, module: &Module) -> bool {
    let mut texts = vec![text.to_owned()];
    let mut seen = BTreeSet::new();
    while let Some(text) = texts.pop() {
        for reference in REFERENCE.captures_iter(&text) {
            if block_of(&reference, module).is_some() {
                return true;
            }
            if seen.insert(reference[0].to_owned()) {
                texts.extend(local_of(&reference, module).map(expression));
            }
        }
    }
    false
}

/// The lines of some expressions that need Terraform's state, and all that those lines refer to.
fn computed_from(expressions: Vec<(Place, String)>, module: &Module, folder: &Path) -> Vec<Input> {
    // The flag says that the whole expression feeds an unknown value, so that every line of it is an input.
    let mut expressions: Vec<_> = expressions.into_iter().map(|(place, text)| (place, text, false)).collect();
    let mut inputs = Vec::new();
    let mut seen = BTreeSet::new();
    while let Some((place, text, feeds_unknown)) = expressions.pop() {
        for line in text.lines().filter(|line| feeds_unknown || needs_state(line, module)) {
            inputs.push(Input::text("an expression that needs Terraform's state", &place, line.trim()));
            for reference in REFERENCE.captures_iter(line).filter(|it| seen.insert(it[0].to_owned())) {
                let name = format!("`{}`", &reference[0]);
                if let Some(local) = local_of(&reference, module) {
                    let text = expression(local);
                    let feeds_unknown = feeds_unknown || !needs_state(&text, module);
                    expressions.push((local.place.clone(), text, feeds_unknown));
                } else if let ("var", Some(variable)) = (&reference[2], module.variable(&reference[3])) {
                    let default = variable.attribute("default").map(expression).unwrap_or_default();
                    inputs.push(Input::text(&name, &variable.first.place, default));
                    inputs.push(Input::new(name, &variable.first.place, InputContent::Key(reference[3].to_owned())));
                } else if let Some(block) = block_of(&reference, module).filter(|it| it.labels[0] != RESOURCE) {
                    inputs.push(Input::text(&name, &block.place, body(block)));
                    if block.kind == "data" {
                        inputs.push(paths_in(&name, &block.place, &body(block), folder));
                    }
                }
            }
        }
    }
    inputs
}

fn paths_in(name: &str, place: &Place, text: &str, folder: &Path) -> Input {
    let text = text.replace("${path.module}", ".").replace("${path.root}", ".").replace("${path.cwd}", ".");
    Input::new(name, place, InputContent::Paths { text, folder: folder.to_owned() })
}

/// The name, place and text of each attribute and inner block.
fn parts(block: &Block) -> Vec<(&str, &Place, String)> {
    let mut parts: Vec<_> = block.attributes.iter().map(|it| (it.name.as_str(), &it.place, expression(it))).collect();
    for inner in &block.blocks {
        let name = if inner.kind == "dynamic" { inner.labels.first().unwrap_or(&inner.kind) } else { &inner.kind };
        parts.push((name, &inner.place, body(inner)));
    }
    parts
}

fn body(block: &Block) -> String {
    parts(block).into_iter().map(|(name, _, text)| format!("{name} = {text}\n")).collect()
}

fn expression(attribute: &Attribute) -> String {
    match &attribute.value {
        Term::Native(expression) => expression.to_string().trim().to_owned(),
        Term::Json(node) => node.to_json().to_string(),
    }
}
