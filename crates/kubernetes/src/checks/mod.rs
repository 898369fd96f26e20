//! What the server checks of a built-in kind beyond its schema.

mod fields;
mod network;
mod pods;
mod resources;
mod workloads;

use values_why_base::path::{Key, KeyPath};
use values_why_base::yaml::Node;

pub(super) use self::fields::constrain;
use crate::fault::FaultKind;
use crate::form::Form;
use crate::schema::{Record, is_placeholder, is_unset};
use crate::{Effect, Fault, Part, Version};

/// The first version that checks the pod template of a StatefulSet.
const CHECKS_STATEFUL_PODS: u8 = 34;

/// The faults in how the fields of one record combine. Their paths are relative to the record.
pub(super) fn record(record: &Record, node: &Node) -> Vec<Fault> {
    let mut map = Map { node, faults: Vec::new() };
    let check: fn(&mut Map<'_>) = match record.name.as_deref().unwrap_or_default() {
        "core.PodSpec" => pods::pod,
        "core.Container" => pods::container,
        "core.Probe" => |map| map.exactly_one(&["exec", "grpc", "httpGet", "tcpSocket"]),
        "core.LifecycleHandler" => |map| map.exactly_one(&["exec", "httpGet", "sleep", "tcpSocket"]),
        "core.EnvVar" => |map| map.at_most_one(&["value", "valueFrom"]),
        "core.EnvVarSource" => pods::env_source,
        "core.EnvFromSource" => |map| map.exactly_one(&["configMapRef", "secretRef"]),
        "core.ObjectFieldSelector" => pods::field_selector,
        "core.Volume" => pods::volume,
        "core.VolumeMount" => |map| map.at_most_one(&["subPath", "subPathExpr"]),
        "core.SecurityContext" => pods::security_context,
        "core.SeccompProfile" | "core.AppArmorProfile" => pods::profile,
        "core.Toleration" => pods::toleration,
        "core.NodeSelectorRequirement" | "meta.LabelSelectorRequirement" => pods::requirement,
        "core.ResourceRequirements" | "core.VolumeResourceRequirements" => resources::amounts,
        "core.PersistentVolumeClaimSpec" => resources::claim,
        "core.ServiceSpec" => network::service,
        "networking.Ingress" => network::ingress,
        "networking.HTTPIngressPath" => network::ingress_path,
        "networking.IngressSpec" => network::ingress_spec,
        "networking.NetworkPolicyPeer" => |map| map.at_least_one(&["podSelector", "namespaceSelector", "ipBlock"]),
        "rbac.PolicyRule" => policy_rule,
        "autoscaling.MetricSpec" => workloads::metric,
        "networking.ServiceBackendPort" => network::backend_port,
        "apps.DeploymentSpec" | "apps.DaemonSetSpec" | "apps.StatefulSetSpec" => workloads::controller,
        "apps.DeploymentStrategy" | "apps.StatefulSetUpdateStrategy" => workloads::strategy,
        "apps.RollingUpdateDeployment" => workloads::rolling_update,
        "batch.JobSpec" => workloads::job,
        "policy.PodDisruptionBudgetSpec" => |map| map.at_most_one(&["maxUnavailable", "minAvailable"]),
        "autoscaling.HorizontalPodAutoscalerSpec" => workloads::autoscaler,
        _ => return Vec::new(),
    };
    check(&mut map);
    map.faults
}

fn policy_rule(map: &mut Map<'_>) {
    for key in ["apiGroups", "resources"] {
        if map.get(key).is_none() && map.get("nonResourceURLs").is_none() {
            map.miss(key, format!("{key} is required"));
        }
    }
}

/// Adds the faults that depend on the object's kind, and withdraws or defers those that the server skips in it.
pub(super) fn object(object: &Node, kind: &str, record: &Record, version: Version, faults: &mut Vec<Fault>) {
    let mut map = Map { node: object, faults: Vec::new() };
    match kind {
        _ if record.name.is_none() => map.demand("metadata.name", Form::DnsName),
        "Service" => network::service_name(&mut map, version),
        "Namespace" => map.demand("metadata.name", Form::DnsLabel),
        "CronJob" => workloads::cron_job(&mut map, version),
        "ConfigMap"
        | "DaemonSet"
        | "Deployment"
        | "HorizontalPodAutoscaler"
        | "Ingress"
        | "Job"
        | "NetworkPolicy"
        | "PersistentVolume"
        | "PersistentVolumeClaim"
        | "Pod"
        | "Secret"
        | "ServiceAccount"
        | "StatefulSet" => {
            map.demand("metadata.name", Form::DnsName);
        }
        _ => {}
    }
    faults.append(&mut map.faults);
    faults.retain(|fault| {
        fault.stops_decoding || fault.effect != Effect::Rejected || !is_unchecked(object, record, fault)
    });
    if record.name.as_deref() == Some("apps.StatefulSet") {
        workloads::defer_stateful_faults(object, version.is_at_least(CHECKS_STATEFUL_PODS), faults);
    }
    // Only a Job that is made from it gets this metadata checked.
    for fault in
        faults.iter_mut().filter(|fault| fault.field.starts_with(&KeyPath::dotted("spec.jobTemplate.metadata")))
    {
        defer(fault);
    }
}

/// Whether a fault lies in a part of the object that the server decodes and does not check.
fn is_unchecked(object: &Node, record: &Record, fault: &Fault) -> bool {
    let is_in = |dotted: &str| fault.field.starts_with(&KeyPath::dotted(dotted));
    match record.name.as_deref().unwrap_or_default() {
        "autoscaling.HorizontalPodAutoscaler" => is_in("spec.metrics") && fault.field.contains(&"selector".into()),
        "apps.DaemonSet" => {
            is_in("spec.updateStrategy.rollingUpdate")
                && object.text("spec.updateStrategy.type").as_deref() == Some("OnDelete")
        }
        "apps.StatefulSet" => {
            is_in("spec.template.spec.hostname")
                || is_in("spec.template.spec.subdomain")
                || workloads::is_in_replaced_volume(object, &fault.field)
        }
        _ => false,
    }
}

/// Marks a refusal as hitting the pods or claims made from this object, unless the server cannot even decode it.
fn defer(fault: &mut Fault) {
    if fault.effect == Effect::Rejected && !fault.stops_decoding {
        fault.effect = Effect::RejectedLater;
    }
}

/// One map that is being checked, with the faults found in it so far.
struct Map<'a> {
    node: &'a Node,
    faults: Vec<Fault>,
}

impl<'a> Map<'a> {
    /// The field at a dotted path, unless it is empty.
    fn get(&self, dotted: &str) -> Option<&'a Node> {
        self.node.find(dotted).filter(|node| !is_unset(node))
    }

    /// The text at a dotted path, unless it is empty or is filled in later.
    fn text(&self, dotted: &str) -> Option<&'a str> {
        self.get(dotted).filter(|node| !is_placeholder(node))?.as_str()
    }

    fn refuse(&mut self, dotted: &str, message: impl Into<String>) {
        self.faults.push(Fault::new(KeyPath::dotted(dotted), message));
    }

    fn miss(&mut self, dotted: &str, message: impl Into<String>) {
        self.faults.push(Fault::new(KeyPath::dotted(dotted), message).part(Part::Absence));
    }

    fn conflict(&mut self, dotted: &str, other: &str, message: impl Into<String>) {
        self.faults.push(Fault::new(KeyPath::dotted(dotted), message).against(KeyPath::dotted(other)));
    }

    fn demand(&mut self, dotted: &str, form: Form) {
        if let Some(node) = self.get(dotted).filter(|node| !is_placeholder(node) && !form.takes(node)) {
            let fault = Fault::new(KeyPath::dotted(dotted), format!("{dotted} must be {}", form.demand()));
            self.faults.push(fault.lacking_form(form, node));
        }
    }

    fn at_most_one(&mut self, keys: &[&str]) {
        let set: Vec<&&str> = keys.iter().filter(|key| self.get(key).is_some()).collect();
        if let [first, second, ..] = set[..] {
            self.conflict(first, second, format!("{first} and {second} cannot both be set"));
        }
    }

    fn exactly_one(&mut self, keys: &[&str]) {
        self.at_most_one(keys);
        self.at_least_one(keys);
    }

    fn at_least_one(&mut self, keys: &[&str]) {
        if keys.iter().all(|key| self.get(key).is_none()) {
            // An empty one is the likeliest to have been meant.
            let key = keys.iter().find(|key| self.node.get(key).is_some()).unwrap_or(&keys[0]);
            let fault = Fault::new(KeyPath::dotted(key), format!("one of {} is required", keys.join(", ")));
            self.faults.push(Fault { kind: FaultKind::NoAlternativeSet, ..fault.part(Part::Absence) });
        }
    }

    /// The items of some lists, each with its path.
    fn items(&self, lists: &[&str]) -> Vec<(KeyPath, &'a Node)> {
        let of = |list: &&str| {
            let path = KeyPath::dotted(list);
            let items = self.node.list(list).iter().enumerate();
            items.map(move |(index, item)| (path.child(Key::Index(index)), item))
        };
        lists.iter().flat_map(of).collect()
    }

    /// No two items of the lists may have the same text at `key`.
    fn unique(&mut self, lists: &[&str], key: &str) {
        let mut seen = rustc_hash::FxHashMap::default();
        for (path, item) in self.items(lists) {
            let Some(text) = item.get(key).and_then(Node::as_str).filter(|text| !text.is_empty()) else { continue };
            if let Some(first) = seen.insert(text, path.child(key)) {
                let message = format!("{path} has the same {key} as {}", first.parent());
                self.faults.push(Fault::new(path.child(key), message).against(first));
            }
        }
    }
}
