//! The changes to an existing object that the API server refuses.

use values_why_base::path::{Key, KeyPath};
use values_why_base::yaml::{Data, Node};

use crate::quantity::amount;
use crate::schema::{is_unset, number};

/// The fields that never change, with all beneath them.
const IMMUTABLE: [(&str, &str); 17] = [
    ("CSIDriver", "spec.attachRequired spec.volumeLifecycleModes"),
    ("ClusterRoleBinding", "roleRef"),
    ("CustomResourceDefinition", "spec.scope spec.names.kind"),
    ("DaemonSet", "spec.selector"),
    ("Deployment", "spec.selector"),
    ("EndpointSlice", "addressType"),
    ("IngressClass", "spec.controller"),
    (
        "Job",
        "spec.selector spec.template spec.completionMode spec.podFailurePolicy spec.backoffLimitPerIndex \
         spec.managedBy spec.successPolicy",
    ),
    (
        "PersistentVolumeClaim",
        "spec.accessModes spec.storageClassName spec.volumeMode spec.selector spec.dataSource spec.dataSourceRef \
         spec.resources.limits",
    ),
    ("PriorityClass", "value preemptionPolicy"),
    ("ReplicaSet", "spec.selector"),
    ("ResourceQuota", "spec.scopes"),
    ("RoleBinding", "roleRef"),
    ("RuntimeClass", "handler"),
    ("Secret", "type"),
    ("StatefulSet", "spec.selector spec.serviceName spec.volumeClaimTemplates spec.podManagementPolicy"),
    ("StorageClass", "provisioner parameters reclaimPolicy volumeBindingMode"),
];

/// The fields that `immutable: true` locks in a ConfigMap or a Secret.
const LOCKED: &str = "data binaryData stringData immutable";

/// All else in a PersistentVolume's `spec` is its source or its mode.
const MUTABLE_IN_VOLUME: &str = "spec.accessModes spec.capacity spec.claimRef spec.mountOptions \
    spec.persistentVolumeReclaimPolicy spec.storageClassName spec.volumeAttributesClassName";

/// What may change in a Job that has been suspended from its start.
const SCHEDULING: &str = "spec.template.metadata spec.template.spec.affinity.nodeAffinity \
    spec.template.spec.nodeSelector spec.template.spec.schedulingGates spec.template.spec.tolerations";

/// What the server fills in, by the field's name. Writing it out, or leaving it out, changes nothing.
const DEFAULTS: [(&str, &str); 30] = [
    ("apiGroup", "rbac.authorization.k8s.io"),
    ("apiVersion", "v1"),
    ("attachRequired", "true"),
    ("completionMode", "NonIndexed"),
    ("completions", "1"),
    ("defaultMode", "420"),
    ("dnsPolicy", "ClusterFirst"),
    ("failureThreshold", "3"),
    ("hostIPC", "false"),
    ("hostNetwork", "false"),
    ("hostPID", "false"),
    ("initialDelaySeconds", "0"),
    ("kind", "PersistentVolumeClaim"),
    ("periodSeconds", "10"),
    ("podManagementPolicy", "OrderedReady"),
    ("preemptionPolicy", "PreemptLowerPriority"),
    ("protocol", "TCP"),
    ("readOnly", "false"),
    ("reclaimPolicy", "Delete"),
    ("restartPolicy", "Always"),
    ("schedulerName", "default-scheduler"),
    ("scheme", "HTTP"),
    ("successThreshold", "1"),
    ("terminationGracePeriodSeconds", "30"),
    ("terminationMessagePath", "/dev/termination-log"),
    ("terminationMessagePolicy", "File"),
    ("timeoutSeconds", "1"),
    ("type", "Opaque"),
    ("volumeBindingMode", "Immediate"),
    ("volumeMode", "Filesystem"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Immutable,
    /// A claim may only grow.
    Shrunk,
}

/// One field in which two versions of an object differ.
pub struct Update<'a> {
    pub old: &'a Node,
    pub new: &'a Node,
    pub field: &'a KeyPath,
    pub from: Option<&'a Node>,
    pub to: Option<&'a Node>,
}

/// The group of an object's API, unless Kubernetes itself serves it.
pub fn custom_group(object: &Node) -> Option<&str> {
    let (group, _) = object.get("apiVersion")?.as_str()?.split_once('/')?;
    Some(group).filter(|group| group.contains('.') && !group.ends_with(".k8s.io"))
}

impl Update<'_> {
    pub fn refusal(&self) -> Option<Refusal> {
        let kind = self.old.get("kind")?.as_str()?;
        if custom_group(self.old).is_some() || self.is_same_when_stored() {
            return None;
        }
        if kind == "PersistentVolumeClaim" && self.is_in("spec.resources.requests.storage") {
            let is_smaller = amount(self.to?)? < amount(self.from?)?;
            return if is_smaller { Some(Refusal::Shrunk) } else { None };
        }
        let is_listed = IMMUTABLE.iter().any(|(own, fields)| *own == kind && self.is_in(fields));
        let is_refused = match kind {
            "ConfigMap" | "Secret" => is_listed || (self.old.is_on("immutable") && self.is_in(LOCKED)),
            // An Indexed Job may change its completions together with its parallelism.
            "Job" if self.is_in("spec.completions") => !self.is_elastic_job(),
            "Job" => is_listed && !(self.old.is_on("spec.suspend") && self.is_in(SCHEDULING)),
            // A claim may be given the name of the volume that it is bound to already.
            "PersistentVolumeClaim" => is_listed || (self.is_in("spec.volumeName") && self.had_value()),
            "PersistentVolume" if self.is_in("spec.nodeAffinity") => self.old.find("spec.nodeAffinity").is_some(),
            "PersistentVolume" if self.is_in("spec.csi.controllerExpandSecretRef") => self.had_value(),
            "PersistentVolume" => self.is_in("spec") && !self.is_in(MUTABLE_IN_VOLUME),
            "Pod" => self.is_refused_in_pod(),
            "Service" => self.is_refused_in_service(),
            _ => is_listed,
        };
        if is_refused { Some(Refusal::Immutable) } else { None }
    }

    /// Whether the field is at or beneath one of some dotted paths, which blanks separate.
    fn is_in(&self, fields: &str) -> bool {
        fields.split_whitespace().any(|field| self.field.starts_with(&KeyPath::dotted(field)))
    }

    fn name(&self) -> &str {
        self.field.last().and_then(Key::name).unwrap_or_default()
    }

    fn had_value(&self) -> bool {
        self.from.is_some_and(|node| !is_unset(node))
    }

    fn has_value(&self) -> bool {
        self.to.is_some_and(|node| !is_unset(node))
    }

    /// Whether the server stores both values alike, as with `1Gi` and `1024Mi`, or a default and no value.
    fn is_same_when_stored(&self) -> bool {
        let parent_key = self.field.iter().rev().nth(1).and_then(Key::name).unwrap_or_default();
        let is_quantity = matches!(parent_key, "limits" | "requests") || matches!(self.name(), "divisor" | "sizeLimit");
        if is_quantity && let (Some(from), Some(to)) = (self.from.and_then(amount), self.to.and_then(amount)) {
            return from == to;
        }
        // An empty class means none, and the server does not let a claim lose it.
        if self.name() == "storageClassName" && self.from.and_then(Node::as_str) == Some("") {
            return false;
        }
        self.is_default(self.old, self.from) && self.is_default(self.new, self.to)
    }

    fn is_default(&self, object: &Node, value: Option<&Node>) -> bool {
        let Some(value) = value.filter(|value| !is_unset(value)) else { return true };
        if let Data::Map(entries) = &value.data {
            return entries.is_empty();
        }
        let Some(text) = value.to_text() else { return false };
        if self.name() == "imagePullPolicy" {
            let image = object.at(&self.field.parent()).and_then(|container| container.text("image"));
            return text == default_pull_policy(&image.unwrap_or_default());
        }
        DEFAULTS.contains(&(self.name(), &text))
    }

    fn is_elastic_job(&self) -> bool {
        let count = |field: &str| self.new.find(field).and_then(number);
        self.new.text("spec.completionMode").as_deref() == Some("Indexed")
            && count("spec.completions") == count("spec.parallelism")
    }

    fn is_refused_in_pod(&self) -> bool {
        let is_image = self.is_in("spec.containers spec.initContainers") && self.field.len() == 4;
        if is_image && self.name() == "image" {
            return false;
        }
        if self.is_in("spec.tolerations") {
            let is_new_item = self.field.len() == 3 && self.from.is_none();
            let is_other_order = self.field.len() == 2;
            return !is_new_item && !is_other_order && self.name() != "tolerationSeconds";
        }
        if self.is_in("spec.schedulingGates") {
            return self.has_value();
        }
        if self.is_in("spec.activeDeadlineSeconds") {
            let Some(from) = self.from.and_then(number) else { return false };
            return self.to.and_then(number).is_none_or(|to| to > from);
        }
        let is_gated = !self.old.list("spec.schedulingGates").is_empty();
        self.is_in("spec") && !(is_gated && self.is_in("spec.nodeSelector spec.affinity.nodeAffinity"))
    }

    fn is_refused_in_service(&self) -> bool {
        let types = [self.old, self.new].map(|service| service.text("spec.type").unwrap_or_default());
        // A Service of this type has no address, so it gets a new one or gives up its own.
        if types.iter().any(|name| name == "ExternalName") {
            return false;
        }
        // A Service keeps its address when the field is left out, and so a headless one stays headless.
        if self.is_in("spec.type") {
            let was_headless = self.old.text("spec.clusterIP").as_deref() == Some("None");
            return was_headless && matches!(types[1].as_str(), "LoadBalancer" | "NodePort");
        }
        if self.is_in("spec.clusterIP") {
            return self.has_value();
        }
        if self.is_in("spec.clusterIPs spec.ipFamilies") {
            return self.field.last() == Some(&Key::Index(0)) && self.had_value() && self.has_value();
        }
        let stays_balancer = types.iter().all(|name| name == "LoadBalancer");
        if self.is_in("spec.healthCheckNodePort") {
            return stays_balancer && self.had_value() && self.has_value();
        }
        stays_balancer && self.is_in("spec.loadBalancerClass")
    }
}

fn default_pull_policy(image: &str) -> &'static str {
    let name = image.rsplit('/').next().unwrap_or_default();
    let is_pinned = name.contains(':') && !name.contains(":latest");
    if is_pinned { "IfNotPresent" } else { "Always" }
}
