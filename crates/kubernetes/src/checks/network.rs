//! The checks of Services and Ingresses.

use std::net::Ipv4Addr;

use rustc_hash::FxHashMap;

use values_why_base::path::KeyPath;
use values_why_base::yaml::Node;

use super::Map;
use crate::form::Form;
use crate::schema::{is_unset, number};
use crate::{Fault, Part, Version};

pub(super) fn service(map: &mut Map<'_>) {
    let kind = if map.get("type").is_some() { map.text("type") } else { Some("ClusterIP") };
    let Some(kind) = kind else { return };
    let is_headless = map.text("clusterIP") == Some("None");
    if is_headless && matches!(kind, "NodePort" | "LoadBalancer") {
        map.conflict("type", "clusterIP", format!("a Service of the type {kind} cannot have clusterIP None"));
    }
    if kind != "LoadBalancer" {
        for key in ["loadBalancerClass", "loadBalancerSourceRanges"] {
            if map.get(key).is_some() {
                map.conflict(key, "type", format!("{key} needs a Service of the type LoadBalancer"));
            }
        }
    }
    if kind == "ClusterIP" && map.get("externalTrafficPolicy").is_some() && map.get("externalIPs").is_none() {
        let message = "externalTrafficPolicy needs a Service of the type NodePort or LoadBalancer";
        map.conflict("externalTrafficPolicy", "type", message);
    }
    if map.get("ports").is_none() && map.get("clusterIPs").is_none() && !is_headless && kind != "ExternalName" {
        map.miss("ports", "ports is required");
    }
    if kind == "ExternalName" && map.get("externalName").is_none() {
        map.conflict("type", "externalName", "a Service of the type ExternalName needs an externalName");
    }
    service_ports(map, kind);
}

fn service_ports(map: &mut Map<'_>, kind: &str) {
    map.unique(&["ports"], "name");
    let ports = map.items(&["ports"]);
    let mut seen = FxHashMap::default();
    for (path, port) in ports.iter().filter(|(_, port)| port.is_map()) {
        if ports.len() > 1 && port.get("name").is_none_or(is_unset) {
            let fault = Fault::new(path.child("name"), "each port needs a name where a Service has several");
            map.faults.push(fault.part(Part::Absence));
        }
        if kind == "ClusterIP" && port.get("nodePort").and_then(number).is_some_and(|number| number != 0.0) {
            let fault =
                Fault::new(path.child("nodePort"), "nodePort needs a Service of the type NodePort or LoadBalancer");
            map.faults.push(fault.against(KeyPath::dotted("type")));
        }
        let protocol = port.get("protocol").and_then(Node::as_str).filter(|text| !text.is_empty()).unwrap_or("TCP");
        if let Some(number) = port.get("port").and_then(number)
            && let Some(first) = seen.insert((number.to_bits(), protocol), path)
        {
            let fault = Fault::new(path.child("port"), format!("{path} has the same port and protocol as {first}"));
            map.faults.push(fault.against(first.child("port")));
        }
    }
}

pub(super) fn ingress(map: &mut Map<'_>) {
    let annotation = KeyPath::dotted("metadata.annotations").child("kubernetes.io/ingress.class");
    if let (Some(old), Some(class)) =
        (map.node.at(&annotation).and_then(Node::as_str), map.text("spec.ingressClassName"))
        && old != class
    {
        let fault = Fault::new(annotation, "the annotation kubernetes.io/ingress.class differs from ingressClassName");
        map.faults.push(fault.against(KeyPath::dotted("spec.ingressClassName")));
    }
    for (path, rule) in map.items(&["spec.rules"]) {
        if rule.get("host").and_then(Node::as_str).is_some_and(|host| host.parse::<Ipv4Addr>().is_ok()) {
            let fault = Fault::new(path.child("host"), "host must be a name, and is an IP address");
            map.faults.push(fault.help("leave the host empty to take requests for any address"));
        }
    }
}

pub(super) fn ingress_spec(map: &mut Map<'_>) {
    // `backend` is what `v1beta1` calls the default.
    if map.get("backend").is_none() {
        map.at_least_one(&["rules", "defaultBackend"]);
    }
}

pub(super) fn ingress_path(map: &mut Map<'_>) {
    // Only the backend of `v1` has `service`, and only `v1` has no default for the type.
    if map.get("pathType").is_none() && map.get("backend.service").is_some() {
        map.miss("pathType", "pathType is required");
    }
    map.demand("path", Form::AbsolutePath);
}

pub(super) fn backend_port(map: &mut Map<'_>) {
    // The number 0 is how Go spells no number.
    if map.get("name").is_none() || map.get("number").and_then(number) != Some(0.0) {
        map.exactly_one(&["name", "number"]);
    }
}

pub(super) fn service_name(map: &mut Map<'_>, version: Version) {
    /// The last version that is known to refuse a digit in front.
    const LAST_STRICT: u8 = 34;
    map.demand("metadata.name", Form::DnsLabel);
    let starts_with_digit =
        map.text("metadata.name").is_some_and(|name| name.starts_with(|c: char| c.is_ascii_digit()));
    if starts_with_digit && map.faults.is_empty() && version.is_at_most(LAST_STRICT) {
        map.refuse("metadata.name", "the name of a Service must start with a letter");
    }
}
