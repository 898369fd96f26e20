//! The checks of a pod and its parts.

use values_why_base::path::{Key, KeyPath};
use values_why_base::yaml::{Data, Node};

use super::Map;
use crate::Fault;
use crate::fault::FaultKind;
use crate::intended_field::nearest_word;
use crate::schema::{is_placeholder, number};

const CONTAINERS: [&str; 2] = ["containers", "initContainers"];

pub(super) fn pod(map: &mut Map<'_>) {
    map.unique(&CONTAINERS, "name");
    map.unique(&["volumes"], "name");
    if map.text("dnsPolicy") == Some("None") && map.get("dnsConfig.nameservers").is_none() {
        map.conflict("dnsPolicy", "dnsConfig", "dnsPolicy None needs dnsConfig.nameservers");
    }
    for (path, container) in map.items(&["initContainers"]) {
        let is_sidecar = container.get("restartPolicy").is_some_and(|policy| !policy.is_null());
        for key in ["lifecycle", "livenessProbe", "readinessProbe", "startupProbe"] {
            if !is_sidecar && container.get(key).is_some_and(Node::is_map) {
                let message = format!("an init container may have a {key} only with restartPolicy Always");
                map.faults.push(Fault::new(path.child(key), message).against(path.child("restartPolicy")));
            }
        }
    }
    mounts(map);
}

fn mounts(map: &mut Map<'_>) {
    fn name_of(item: &Node) -> Option<&str> {
        item.get("name").filter(|name| !is_placeholder(name))?.as_str().filter(|name| !name.is_empty())
    }
    // Where the volumes have a fault of their own, it is not known which were meant.
    let is_list = map.get("volumes").is_none_or(|volumes| matches!(volumes.data, Data::List(_)));
    let names: Option<Vec<&str>> = map.node.list("volumes").iter().map(name_of).collect();
    let Some(names) = names else { return };
    if !is_list {
        return;
    }
    for (path, container) in map.items(&CONTAINERS) {
        for (index, mount) in container.list("volumeMounts").iter().enumerate() {
            let Some(name) = name_of(mount).filter(|name| !names.contains(name)) else { continue };
            let field = path.child("volumeMounts").child(Key::Index(index)).child("name");
            let near = nearest_word(name, names.iter().copied());
            let help = match names.iter().position(|&other| Some(other) == near) {
                Some(index) => format!("the name of the pod's volumes[{index}] is nearly the same"),
                None => "add a volume with this name".to_owned(),
            };
            let fault = Fault::new(field, "the pod has no volume of this name").help(help);
            map.faults.push(Fault { kind: FaultKind::MountWithoutVolume, is_local: false, ..fault });
        }
    }
}

pub(super) fn container(map: &mut Map<'_>) {
    map.unique(&["ports"], "name");
    map.unique(&["volumeMounts"], "mountPath");
    for threshold in ["livenessProbe.successThreshold", "startupProbe.successThreshold"] {
        if map.get(threshold).and_then(number).is_some_and(|count| count > 1.0) {
            map.refuse(threshold, format!("{threshold} must be 1"));
        }
    }
    super::resources::container(map);
}

pub(super) fn env_source(map: &mut Map<'_>) {
    map.exactly_one(&["configMapKeyRef", "fieldRef", "fileKeyRef", "resourceFieldRef", "secretKeyRef"]);
}

pub(super) fn field_selector(map: &mut Map<'_>) {
    const PATHS: [&str; 11] = [
        "metadata.annotations", "metadata.labels", "metadata.name", "metadata.namespace", "metadata.uid",
        "spec.nodeName", "spec.serviceAccountName", "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs",
    ];
    let Some(path) = map.text("fieldPath").and_then(|path| path.split('[').next()) else { return };
    if PATHS.contains(&path) || path == "spec.host" {
        return;
    }
    // Only a near miss is reported, since a newer version may offer more.
    if let Some(near) = nearest_word(path, PATHS.into_iter()) {
        let fault = Fault::new(KeyPath::dotted("fieldPath"), "fieldPath names no field that a pod offers");
        map.faults.push(fault.help(format!("write {near}")));
    }
}

pub(super) fn volume(map: &mut Map<'_>) {
    let mut sources: Vec<&str> =
        map.node.entries().iter().map(|entry| &*entry.key).filter(|&key| key != "name").collect();
    sources.sort_unstable();
    sources.dedup();
    map.at_most_one(&sources);
}

pub(super) fn security_context(map: &mut Map<'_>) {
    let forbids = map.get("allowPrivilegeEscalation").is_some_and(|node| matches!(node.data, Data::Bool(false)));
    if forbids && map.node.is_on("privileged") {
        let message = "privileged cannot be true while allowPrivilegeEscalation is false";
        map.conflict("privileged", "allowPrivilegeEscalation", message);
    }
}

pub(super) fn profile(map: &mut Map<'_>) {
    match (map.text("type"), map.get("localhostProfile")) {
        (Some("Localhost"), None) => {
            map.conflict("type", "localhostProfile", "the type Localhost needs a localhostProfile")
        }
        (Some("RuntimeDefault" | "Unconfined"), Some(_)) => {
            map.conflict("localhostProfile", "type", "localhostProfile needs the type Localhost");
        }
        _ => {}
    }
}

pub(super) fn toleration(map: &mut Map<'_>) {
    let exists = map.text("operator") == Some("Exists");
    if exists && map.get("value").is_some() {
        map.conflict("value", "operator", "a toleration with the operator Exists takes no value");
    }
    if !exists && map.get("key").is_none() {
        map.miss("key", "a toleration needs a key, or the operator Exists");
    }
    if map.get("tolerationSeconds").is_some() && map.text("effect") != Some("NoExecute") {
        map.conflict("tolerationSeconds", "effect", "tolerationSeconds needs the effect NoExecute");
    }
}

pub(super) fn requirement(map: &mut Map<'_>) {
    match (map.text("operator"), map.get("values")) {
        (Some(operator @ ("In" | "NotIn" | "Gt" | "Lt")), None) => {
            map.miss("values", format!("the operator {operator} needs values"));
        }
        (Some(operator @ ("Exists" | "DoesNotExist")), Some(_)) => {
            map.conflict("values", "operator", format!("the operator {operator} takes no values"));
        }
        _ => {}
    }
}
