//! A Service whose target port met a container's port with the defaults, and no longer does.

use values_why_base::yaml::Node;
use values_why_engine::merge::LeafId;

use super::pods::Pod;
use crate::rendered::Object;
use crate::rules::{Caveat, RuleContext};

pub(super) fn broken_ports(context: &RuleContext<'_>, pods: &[Pod<'_>]) -> Vec<(LeafId, Caveat)> {
    let mut found = Vec::new();
    for service in context.rendered.objects.iter().filter(|object| object.kind == "Service") {
        let Some(spec) = service.node().and_then(|node| node.get("spec")) else { continue };
        let declared = declared_ports(spec, pods);
        for target in spec.list("ports").iter().filter_map(|port| port.get("targetPort").or(port.get("port"))) {
            let Some(port) = target.to_text() else { continue };
            let is_declared = |port: &str| declared.iter().any(|(_, node)| node.to_text().as_deref() == Some(port));
            if is_declared(&port) {
                continue;
            }
            let moved_target = || leaf_with_default(context, service, target, is_declared);
            let moved_port =
                |(pod, node): &(&Object, &Node)| leaf_with_default(context, pod, node, |default| default == port);
            if let Some(leaf) = declared.iter().find_map(moved_port).or_else(moved_target) {
                let message = format!(
                    "with it, {} points at port {port}, which no container of {} declares; with the default they meet",
                    context.title(service),
                    context.title(declared[0].0)
                );
                found.push((leaf, Caveat { message, is_always_shown: true, ..Caveat::default() }));
            }
        }
    }
    found
}

/// The numbers and names of the ports in the pods that a Service selects.
fn declared_ports<'r>(spec: &Node, pods: &[Pod<'r>]) -> Vec<(&'r Object, &'r Node)> {
    let selector = spec.get("selector").map(Node::entries).unwrap_or_default();
    let is_selected = |pod: &&Pod<'r>| {
        let label = |key: &str| pod.node.find("metadata.labels")?.get(key)?.to_text();
        !selector.is_empty() && selector.iter().all(|entry| label(&entry.key) == entry.value.to_text())
    };
    let mut declared = Vec::new();
    for pod in pods.iter().filter(is_selected) {
        for port in pod.containers().flat_map(|container| container.list("ports")) {
            declared.extend(["containerPort", "name"].iter().filter_map(|key| Some((pod.object, port.get(key)?))));
        }
    }
    declared
}

/// The changed leaf that is printed in a scalar, and whose default `fits`.
fn leaf_with_default(
    context: &RuleContext<'_>,
    object: &Object,
    scalar: &Node,
    fits: impl Fn(&str) -> bool,
) -> Option<LeafId> {
    context.printed_in(object, scalar).iter().find_map(|path| {
        let default = context.judge.merged.defaults.get(path)?.to_json();
        let default = default.as_str().map_or_else(|| default.to_string(), str::to_owned);
        if fits(&default) { context.changed_leaf(path) } else { None }
    })
}
