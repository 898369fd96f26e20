//! Values to try for a key that is empty: the chart's own example, one that Kubernetes takes, and plain guesses.

use serde_json::{Value as Json, json};

use values_why_base::path::{Key, KeyPath};
use values_why_engine::trace::CONTEXT_FIELDS;

use super::overrides::is_empty;
use crate::comments;
use crate::verdict::{EXAMPLE, Judge};

/// The values to try at `path`, the likeliest first. They have several shapes wherever the chart leaves that open.
pub(super) fn examples(judge: &Judge<'_>, path: &KeyPath) -> Vec<Json> {
    let written = judge.merged.root.defaults.get(path).or_else(|| judge.merged.subchart_default(path));
    let default = written.as_ref().map_or(Json::Null, |tree| tree.to_json());
    if default.is_boolean() {
        return vec![json!(true)];
    }
    let mut all = Vec::new();
    all.extend(written.zip(path.last()).and_then(|(tree, name)| comments::example(name, &tree.place)));
    let name = path.iter().rev().find_map(Key::name).unwrap_or_default().to_lowercase();
    let fits_default = |example: &Json| match &default {
        Json::Array(_) => example.is_array(),
        Json::Object(_) => example.is_array() || example.is_object(),
        Json::Number(_) => example.is_number(),
        _ => true,
    };
    all.extend(for_kubernetes(&name).filter(fits_default));
    all.extend(judge.examples(path).into_iter().map(without_context));
    let list = json!([{"name": EXAMPLE}]);
    match default {
        Json::Array(_) => all.extend([list, json!([EXAMPLE]), json!([1])]),
        Json::Object(_) => all.extend([json!({EXAMPLE: EXAMPLE}), json!({EXAMPLE: {"name": EXAMPLE}}), list]),
        Json::Number(_) => {}
        _ => all.extend([json!(EXAMPLE), json!(1), json!({EXAMPLE: EXAMPLE}), list]),
    }
    if default.is_string() || default.is_null() {
        // A template may paste a string in as YAML.
        all.extend([json!(format!("{EXAMPLE}: {EXAMPLE}")), json!(format!("- name: {EXAMPLE}"))]);
    }
    let mut distinct = Vec::new();
    for example in all {
        if !is_empty(&example) && !distinct.contains(&example) {
            distinct.push(example);
        }
    }
    distinct
}

/// A value without the fields that a template asks of it only because it takes it for the context.
fn without_context(value: Json) -> Json {
    match value {
        Json::Array(items) => items.into_iter().map(without_context).collect(),
        Json::Object(mut fields) => {
            fields.retain(|name, _| !CONTEXT_FIELDS.contains(&name.as_str()));
            if fields.is_empty() {
                return json!({"name": EXAMPLE});
            }
            fields.into_iter().map(|(name, field)| (name, without_context(field))).collect()
        }
        scalar => scalar,
    }
}

/// A valid value for the field of Kubernetes that a key is named after. `name` is in lower case.
fn for_kubernetes(name: &str) -> Option<Json> {
    let ends = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    let selector = json!({"matchLabels": {EXAMPLE: EXAMPLE}});
    Some(match () {
        () if ends(&["tolerations"]) => json!([{"key": EXAMPLE, "operator": "Exists"}]),
        () if name == "affinity" => json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
            {"topologyKey": "kubernetes.io/hostname", "labelSelector": selector}
        ]}}),
        () if ends(&["topologyspreadconstraints"]) => {
            json!([{"maxSkew": 1, "topologyKey": "kubernetes.io/hostname", "whenUnsatisfiable": "ScheduleAnyway"}])
        }
        () if ends(&["resources"]) => json!({"requests": {"cpu": "10m"}}),
        () if ends(&["securitycontext"]) => json!({"runAsUser": 1000}),
        () if ends(&["volumes"]) => json!([{"name": EXAMPLE, "emptyDir": {}}]),
        () if ends(&["volumemounts"]) => json!([{"name": EXAMPLE, "mountPath": "/example"}]),
        () if ends(&["containers", "sidecars"]) => json!([{"name": EXAMPLE, "image": EXAMPLE}]),
        () if ends(&["envfrom"]) => json!([{"configMapRef": {"name": EXAMPLE}}]),
        () if ends(&["hostaliases"]) => json!([{"ip": "192.0.2.1", "hostnames": [EXAMPLE]}]),
        () if ends(&["dnsconfig"]) => json!({"searches": [EXAMPLE]}),
        () if ends(&["dnspolicy"]) => json!("ClusterFirst"),
        () if ends(&["pullpolicy"]) => json!("IfNotPresent"),
        () if ends(&["trafficpolicy"]) => json!("Local"),
        () if ends(&["sessionaffinity"]) => json!("ClientIP"),
        () if ends(&["ipfamilypolicy"]) => json!("PreferDualStack"),
        () if ends(&["ipfamilies"]) => json!(["IPv4"]),
        () if ends(&["lifecycle", "lifecyclehooks"]) => json!({"preStop": {"exec": {"command": ["true"]}}}),
        () if ends(&["probe"]) => json!({"exec": {"command": ["true"]}}),
        () if ends(&["args", "command"]) => json!([EXAMPLE]),
        () if ends(&["clusterip", "loadbalancerip"]) => json!("192.0.2.1"),
        () if ends(&["externalips"]) => json!(["192.0.2.1"]),
        () if ends(&["sourceranges"]) => json!(["192.0.2.0/24"]),
        () if ends(&["nodeport"]) => json!(30080),
        () if ends(&["port"]) => json!(8080),
        () if ends(&["seconds", "replicas", "limit", "available", "percentage"]) => json!(1),
        () if ends(&["objects", "manifests", "deploy"]) => {
            json!([{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": EXAMPLE}}])
        }
        () => return None,
    })
}
