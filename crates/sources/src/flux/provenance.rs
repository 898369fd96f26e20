//! What a HelmRelease depends on beside its chart and its values.

use std::path::Path;

use values_why_base::error::Result;
use values_why_base::yaml::Node;
use values_why_engine::release::{Bearing, Input, InputContent};

use super::substituted;
use crate::object::{Object, Scope};
use crate::provenance::{Fields, whole};
use crate::{tree, unknowns};

const RELEASE: Fields = Fields {
    prefix: "spec.",
    accounted_for: &[
        "values", "valuesFrom", "valueFileSecrets", "releaseName", "targetNamespace", "chart", "interval", "timeout",
        "dependsOn", "maxHistory",
    ],
    of_chart: &["chartRef"],
    ..Fields::NONE
};

const CHART: Fields = Fields {
    prefix: "spec.chart.spec.",
    accounted_for: &["interval", "valuesFile", "valuesFiles", "ignoreMissingValuesFiles"],
    of_chart: &["chart", "version", "sourceRef"],
    ..Fields::NONE
};

const SOURCE: Fields = Fields {
    prefix: "spec.",
    accounted_for: &["interval", "timeout", "secretRef", "certSecretRef", "valuesFiles"],
    of_chart: &["url", "ref", "type", "insecure", "chart", "version", "sourceRef"],
    ..Fields::NONE
};

/// `object` has its variables filled in.
pub(super) fn inputs(object: &Object, spec: &Node, scope: Scope) -> Result<Vec<Input>> {
    let mut inputs = object.inputs.clone();
    inputs.extend(RELEASE.inputs(Some(spec), Path::new("")));
    match spec.entry("chart") {
        Some(chart) if chart.value.get("spec").is_none() => {
            inputs.push(whole("`spec.chart`", &chart.place, &chart.value).bearing_on(Bearing::Chart));
        }
        _ => inputs.extend(CHART.inputs(spec.find("chart.spec"), Path::new(""))),
    }
    if let Some(reference) = spec.find("chart.spec.sourceRef").or(spec.get("chartRef")) {
        inputs.extend(of_source(reference, object, scope)?);
    }
    for entry in spec.list("valueFileSecrets") {
        inputs.extend(of_values(entry, "Secret", object, scope)?);
    }
    for entry in spec.list("valuesFrom") {
        let (reference, kind) = match (entry.get("configMapKeyRef"), entry.get("secretKeyRef")) {
            (Some(reference), _) => (reference, "ConfigMap".to_owned()),
            (_, Some(reference)) => (reference, "Secret".to_owned()),
            _ => (entry, tree::field(entry, "kind").unwrap_or_default()),
        };
        inputs.extend(of_values(reference, &kind, object, scope)?);
    }
    Ok(inputs)
}

/// The object that a reference names, with its variables filled in, and its inputs. A missing object is
/// itself an input.
fn follow(reference: &Node, kind: &str, from: &Object, scope: Scope) -> Result<(Option<Object>, Vec<Input>)> {
    let Some(name) = tree::field(reference, "name") else { return Ok((None, Vec::new())) };
    let namespace = tree::field(reference, "namespace");
    let Ok(found) = scope.find(from, kind, &name, namespace.as_deref().or(from.namespace())) else {
        let title = format!("the {kind} {name}");
        return Ok((None, vec![Input::new(title, &reference.place, InputContent::Object { kind: kind.into(), name })]));
    };
    let mut object = substituted(found, scope)?.object;
    let inputs = std::mem::take(&mut object.inputs);
    Ok((Some(object), inputs))
}

fn of_source(reference: &Node, from: &Object, scope: Scope) -> Result<Vec<Input>> {
    let (source, mut inputs) = follow(reference, &tree::field(reference, "kind").unwrap_or_default(), from, scope)?;
    let Some(source) = source else { return Ok(inputs) };
    inputs.extend(SOURCE.inputs(source.node.get("spec"), Path::new("")));
    if let Some(inner) = source.node.find("spec.sourceRef").filter(|inner| inner.text("kind") != reference.text("kind"))
    {
        let (repository, own) = follow(inner, &tree::field(inner, "kind").unwrap_or_default(), &source, scope)?;
        inputs.extend(own);
        inputs.extend(SOURCE.inputs(repository.as_ref().and_then(|it| it.node.get("spec")), Path::new("")));
    }
    Ok(inputs)
}

fn of_values(reference: &Node, kind: &str, from: &Object, scope: Scope) -> Result<Vec<Input>> {
    let (object, mut inputs) = follow(reference, kind, from, scope)?;
    let Some(object) = object else { return Ok(inputs) };
    let key = tree::field(reference, "valuesKey").or(tree::field(reference, "key"));
    let title = format!("the {kind} {}", object.name());
    match object.data(key.as_deref().unwrap_or("values.yaml")) {
        Ok(Some(content)) if object.unapplied.is_empty() && !content.as_str().is_some_and(unknowns::is_encrypted) => {}
        Ok(Some(content)) => inputs.push(whole(&title, object.place(), &content)),
        _ => inputs.push(whole(&title, object.place(), &object.node).bearing_on(Bearing::UnknownValues)),
    }
    Ok(inputs)
}
