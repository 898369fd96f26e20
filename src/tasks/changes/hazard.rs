//! The changes that hurt on a live cluster.

use super::fields::{Difference, Side};
use crate::outcome::Hazard;
use crate::path::KeyPath;
use crate::yaml::{Data, Node};

/// The fields, with all beneath them, that the API server refuses to update.
const IMMUTABLE: [(&str, &[&str]); 14] = [
    ("Deployment", &["spec.selector"]),
    ("DaemonSet", &["spec.selector"]),
    ("ReplicaSet", &["spec.selector"]),
    ("StatefulSet", &["spec.selector", "spec.serviceName", "spec.volumeClaimTemplates", "spec.podManagementPolicy"]),
    ("Job", &["spec.selector", "spec.template", "spec.completionMode"]),
    ("Service", &["spec.clusterIP"]),
    (
        "PersistentVolumeClaim",
        &["spec.accessModes", "spec.storageClassName", "spec.volumeMode", "spec.selector", "spec.dataSource"],
    ),
    ("Secret", &["type"]),
    ("RoleBinding", &["roleRef"]),
    ("ClusterRoleBinding", &["roleRef"]),
    ("StorageClass", &["provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"]),
    ("PriorityClass", &["value", "preemptionPolicy"]),
    ("IngressClass", &["spec.controller"]),
    ("CustomResourceDefinition", &["spec.scope"]),
];

/// The fields that `immutable: true` locks in a ConfigMap or a Secret.
const LOCKED: [&str; 4] = ["data", "binaryData", "stringData", "immutable"];

/// What the API server fills in, among those fields. Writing it out, or leaving it out, changes nothing.
const DEFAULTS: [(&str, &str); 10] = [
    ("podManagementPolicy", "OrderedReady"),
    ("completionMode", "NonIndexed"),
    ("volumeMode", "Filesystem"),
    ("type", "Opaque"),
    ("apiGroup", "rbac.authorization.k8s.io"),
    ("reclaimPolicy", "Delete"),
    ("volumeBindingMode", "Immediate"),
    ("preemptionPolicy", "PreemptLowerPriority"),
    ("apiVersion", "v1"),
    ("kind", "PersistentVolumeClaim"),
];

fn annotation<'n>(object: &'n Node, name: &str) -> Option<&'n str> {
    object.find("metadata.annotations")?.get(name)?.as_str()
}

/// A hook is made anew each time, and no upgrade updates or deletes it.
fn is_hook(object: &Node) -> bool {
    ["helm.sh/hook", "argocd.argoproj.io/hook"].iter().any(|name| annotation(object, name).is_some())
}

/// For an object that is no longer rendered.
pub fn of_removal(object: &Node) -> Option<Hazard> {
    let stays = is_hook(object) || annotation(object, "helm.sh/resource-policy") == Some("keep");
    (!stays).then_some(Hazard::Deleted)
}

/// For a field of an object that stays.
pub fn of_field(old: &Node, difference: &Difference<'_>) -> Option<Hazard> {
    let (kind, api) = (old.text("kind")?, old.text("apiVersion")?);
    let is_built_in = api.split_once('/').is_none_or(|(group, _)| !group.contains('.') || group.ends_with(".k8s.io"));
    let immutable = IMMUTABLE.iter().filter(|(own, _)| *own == kind).flat_map(|(_, fields)| *fields);
    let mut fields = immutable.chain(LOCKED.iter().filter(|_| old.is_on("immutable")));
    let field = fields.find(|field| difference.side().path.starts_with(&KeyPath::dotted(field)))?;
    let [had_value, has_value] =
        [&difference.old, &difference.new].map(|side| side.as_ref().is_some_and(says_something));
    // A Service keeps its address when the field is left out.
    let differs = has_value || (had_value && *field != "spec.clusterIP");
    (is_built_in && differs && !is_hook(old)).then_some(Hazard::Immutable)
}

fn says_something(side: &Side<'_>) -> bool {
    let name = side.path.last().and_then(|key| key.name()).unwrap_or_default();
    match &side.node.data {
        Data::Null => false,
        Data::Str(text) => !text.is_empty() && !DEFAULTS.contains(&(name, text)),
        Data::Map(entries) => !entries.is_empty(),
        Data::List(items) => !items.is_empty(),
        _ => true,
    }
}
