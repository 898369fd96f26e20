//! The checks of the objects that make pods.

use values_why_base::path::KeyPath;
use values_why_base::yaml::Node;

use super::{Map, defer};
use crate::fault::FaultKind;
use crate::form::Form;
use crate::schema::number;
use crate::{Fault, Version};

const RESTART_POLICY: &str = "template.spec.restartPolicy";

pub(super) fn controller(map: &mut Map<'_>) {
    if matches!(map.text(RESTART_POLICY), Some("Never" | "OnFailure")) {
        map.refuse(RESTART_POLICY, "restartPolicy must be Always outside a Job");
    }
    let Some(labels) = map.get("template.metadata.labels").filter(|labels| labels.is_map()) else { return };
    let Some(selector) = map.get("selector.matchLabels") else { return };
    for key in selector.entries().iter().map(|entry| &*entry.key) {
        let Some(wanted) = selector.get(key).and_then(Node::as_str) else { continue };
        if labels.get(key).is_none_or(|label| label.as_str().is_some_and(|label| label != wanted)) {
            let field = KeyPath::dotted("template.metadata.labels").child(key);
            let fault = Fault::new(field, format!("the pods' label {key} does not match the selector"));
            map.faults.push(fault.against(KeyPath::dotted("selector.matchLabels").child(key)));
        }
    }
}

pub(super) fn strategy(map: &mut Map<'_>) {
    if let Some(kind @ ("Recreate" | "OnDelete")) = map.text("type")
        && map.get("rollingUpdate").is_some()
    {
        map.conflict("type", "rollingUpdate", format!("the type {kind} cannot have a rollingUpdate"));
    }
}

pub(super) fn rolling_update(map: &mut Map<'_>) {
    let is_zero = |key: &str| map.get(key).and_then(number) == Some(0.0) || map.text(key) == Some("0%");
    if is_zero("maxSurge") && is_zero("maxUnavailable") {
        map.conflict("maxUnavailable", "maxSurge", "maxUnavailable and maxSurge cannot both be 0");
    }
}

pub(super) fn job(map: &mut Map<'_>) {
    if map.text(RESTART_POLICY) == Some("Always") {
        map.refuse(RESTART_POLICY, "restartPolicy must be Never or OnFailure in a Job");
    }
    if map.get("template.spec").is_some_and(Node::is_map) && map.get(RESTART_POLICY).is_none() {
        map.miss(RESTART_POLICY, "restartPolicy is required in a Job: Never or OnFailure");
    }
}

pub(super) fn autoscaler(map: &mut Map<'_>) {
    let count = |key: &str| map.get(key).and_then(number);
    if count("minReplicas").zip(count("maxReplicas")).is_some_and(|(least, most)| least > most) {
        map.conflict("minReplicas", "maxReplicas", "minReplicas is above maxReplicas");
    }
}

/// The `type` of a metric names the field that describes it.
pub(super) fn metric(map: &mut Map<'_>) {
    let Some(kind) = map.text("type") else { return };
    let mut sources = ["containerResource", "external", "object", "pods", "resource"].into_iter();
    if let Some(key) = sources.find(|key| key.eq_ignore_ascii_case(kind) && map.get(key).is_none()) {
        map.miss(key, format!("a metric of the type {kind} needs {key}"));
    }
}

/// A StatefulSet's claims are volumes too, and an older server stores its templates unchecked.
pub(super) fn defer_stateful_faults(object: &Node, checks_pods: bool, faults: &mut Vec<Fault>) {
    let claims = object.list("spec.volumeClaimTemplates");
    let is_claimed = |fault: &Fault| {
        let name = object.at(&fault.field).and_then(Node::to_text);
        claims.iter().map(|claim| claim.text("metadata.name")).any(|claim| claim.is_none() || claim == name)
    };
    faults.retain(|fault| fault.kind != FaultKind::MountWithoutVolume || !is_claimed(fault));
    let unchecked: &[&str] =
        if checks_pods { &["spec.volumeClaimTemplates"] } else { &["spec.volumeClaimTemplates", "spec.template.spec"] };
    for prefix in unchecked.iter().map(|prefix| KeyPath::dotted(prefix)) {
        faults.iter_mut().filter(|fault| fault.field.starts_with(&prefix)).for_each(defer);
    }
}

/// Whether a field of a StatefulSet is in a volume that a claim template of the same name replaces.
pub(super) fn is_in_replaced_volume(object: &Node, field: &KeyPath) -> bool {
    let volumes = KeyPath::dotted("spec.template.spec.volumes");
    if !field.starts_with(&volumes) {
        return false;
    }
    let Some(name) = object.at(&field.prefix(volumes.len() + 1)).and_then(|volume| volume.text("name")) else {
        return false;
    };
    object.list("spec.volumeClaimTemplates").iter().any(|claim| claim.text("metadata.name").as_ref() == Some(&name))
}

pub(super) fn cron_job(map: &mut Map<'_>, version: Version) {
    /// The first version that refuses a time zone in a new schedule.
    const REFUSES_ZONE: u8 = 29;
    map.demand("metadata.name", Form::CronJobName);
    if map.text("spec.schedule").is_some_and(|schedule| schedule.contains("TZ=")) && version.is_at_least(REFUSES_ZONE) {
        let fault = Fault::new(KeyPath::dotted("spec.schedule"), "schedule cannot name a time zone");
        map.faults.push(fault.help("put the zone in the CronJob's timeZone"));
    }
}
