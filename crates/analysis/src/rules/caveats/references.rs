//! The fields by which one object names another, or a key or a port of another.

use rustc_hash::FxHashMap;

use values_why_base::yaml::Node;

use super::pods::{Pod, pods};
use crate::rendered::{Object, Rendered};

/// The accounts and roles that every cluster has, beside those with a `:` in their names.
const BUILT_IN: [&str; 6] =
    ["default", "view", "edit", "admin", "cluster-admin", "extension-apiserver-authentication-reader"];

/// The kinds that a reference may lead to.
const TARGET_KINDS: [&str; 9] = [
    "ServiceAccount", "PersistentVolumeClaim", "ConfigMap", "Secret", "Service", "Role", "ClusterRole", "Deployment",
    "StatefulSet",
];

pub(crate) struct Reference<'r> {
    pub from: &'r Object,
    pub kind: &'static str,
    pub name: String,
    /// The scalar that holds the name.
    pub node: &'r Node,
    /// The key of a Secret or a ConfigMap, or the port of a Service.
    pub part: Option<String>,
    /// Whether `from` works without its target.
    pub is_optional: bool,
}

/// The objects that references may lead to, by kind and name.
pub(super) struct Targets<'r>(FxHashMap<(&'r str, String), &'r Object>);

impl<'r> Targets<'r> {
    pub(super) fn of(objects: impl IntoIterator<Item = &'r Object>) -> Self {
        let objects = objects.into_iter().filter(|object| TARGET_KINDS.contains(&object.kind.as_str()));
        Self(objects.map(|object| ((object.kind.as_str(), object.name()), object)).collect())
    }

    pub(super) fn find(&self, reference: &Reference<'_>) -> Option<&'r Object> {
        self.0.get(&(reference.kind, reference.name.clone())).copied()
    }

    /// Whether the object is there, with the key or the port that is asked of it.
    pub(super) fn meet(&self, reference: &Reference<'_>) -> bool {
        let Some(target) = self.find(reference).and_then(Object::node) else { return false };
        let Some(part) = &reference.part else { return true };
        let keys = ["data", "stringData", "binaryData"].into_iter().filter_map(|field| target.get(field));
        let mut parts: Vec<String> = keys.flat_map(Node::entries).map(|entry| entry.key.to_string()).collect();
        parts
            .extend(target.list("spec.ports").iter().flat_map(|port| [port.text("name"), port.text("port")]).flatten());
        // An object that is made empty is filled on the cluster.
        parts.is_empty() || parts.contains(part)
    }
}

impl Reference<'_> {
    /// Whether an object, perhaps of another render, is the one that refers.
    pub(super) fn is_from(&self, object: &Object) -> bool {
        object.kind == self.from.kind && object.name() == self.from.name()
    }

    /// Whether `from` cannot work unless somebody makes the target.
    pub(crate) fn is_required(&self) -> bool {
        let is_role_or_account = matches!(self.kind, "ServiceAccount" | "Role" | "ClusterRole");
        let is_built_in = self.name.contains(':') || BUILT_IN.contains(&self.name.as_str());
        !(self.is_optional || (is_role_or_account && is_built_in))
    }

    /// Whether another object may make the target on the cluster, as a Certificate, an ExternalSecret or a Job does.
    pub(crate) fn may_be_made_later(&self, rendered: &Rendered) -> bool {
        let has_name =
            |text: &str| text.split(|c: char| !c.is_alphanumeric() && !"-.".contains(c)).any(|it| it == self.name);
        let makes = |object: &Object| match object.kind.as_str() {
            "Secret" => false,
            "Job" => containers_of(object).any(|container| {
                let mut words = container.list("command").iter().chain(container.list("args"));
                words.any(|word| word.as_str().is_some_and(has_name))
            }),
            kind => (kind.contains("Secret") || kind == "Certificate") && has_name(object.text()),
        };
        self.kind == "Secret" && rendered.objects.iter().any(makes)
    }
}

/// The containers of an object's pod.
fn containers_of(object: &Object) -> impl Iterator<Item = &Node> {
    Pod::of(object).into_iter().flat_map(|pod| pod.containers())
}

/// The objects that need one of this kind and name, each as `Deployment/web`.
pub fn objects_that_name(rendered: &Rendered, kind: &str, name: &str) -> Vec<String> {
    if !TARGET_KINDS.contains(&kind) {
        return Vec::new();
    }
    let mut found = references(rendered);
    found.retain(|it| it.kind == kind && it.name == name && it.is_required() && !it.may_be_made_later(rendered));
    let mut titles: Vec<String> = found.iter().map(|it| format!("{}/{}", it.from.kind, it.from.name())).collect();
    titles.dedup();
    titles
}

pub(crate) fn references(rendered: &Rendered) -> Vec<Reference<'_>> {
    let mut found = Vec::new();
    for pod in pods(rendered) {
        Collector { from: pod.object, found: &mut found }.pod(&pod);
    }
    for object in rendered.objects.iter().filter(|object| object.kind != "CustomResourceDefinition") {
        if let Some(node) = object.node() {
            Collector { from: object, found: &mut found }.object(node);
        }
    }
    found
}

struct Collector<'c, 'r> {
    from: &'r Object,
    found: &'c mut Vec<Reference<'r>>,
}

impl<'r> Collector<'_, 'r> {
    /// Adds the name at `field` of a map, with the first of `parts` that the map has.
    fn add(&mut self, kind: &str, map: Option<&'r Node>, field: &str, parts: &[&str]) {
        let Some(map) = map else { return };
        let Some(kind) = TARGET_KINDS.into_iter().find(|known| *known == kind) else { return };
        let Some(node) = map.get(field) else { return };
        let Some(name) = node.as_str().filter(|name| !name.is_empty()) else { return };
        let part = parts.iter().find_map(|part| map.text(part));
        let is_optional = map.is_on("optional");
        self.found.push(Reference { from: self.from, kind, name: name.to_owned(), node, part, is_optional });
    }

    fn pod(&mut self, pod: &Pod<'r>) {
        self.add("ServiceAccount", pod.node.get("spec"), "serviceAccountName", &[]);
        self.add("ServiceAccount", pod.node.get("spec"), "serviceAccount", &[]);
        for secret in pod.node.list("spec.imagePullSecrets") {
            self.add("Secret", Some(secret), "name", &[]);
        }
        for volume in pod.node.list("spec.volumes") {
            self.add("PersistentVolumeClaim", volume.get("persistentVolumeClaim"), "claimName", &[]);
            self.add("ConfigMap", volume.get("configMap"), "name", &[]);
            self.add("Secret", volume.get("secret"), "secretName", &[]);
            for source in volume.list("projected.sources") {
                self.add("ConfigMap", source.get("configMap"), "name", &[]);
                self.add("Secret", source.get("secret"), "name", &[]);
            }
        }
        for container in pod.containers() {
            for source in container.list("envFrom") {
                self.add("ConfigMap", source.get("configMapRef"), "name", &[]);
                self.add("Secret", source.get("secretRef"), "name", &[]);
            }
            for variable in container.list("env") {
                self.add("ConfigMap", variable.find("valueFrom.configMapKeyRef"), "name", &["key"]);
                self.add("Secret", variable.find("valueFrom.secretKeyRef"), "name", &["key"]);
            }
        }
    }

    fn object(&mut self, node: &'r Node) {
        let kind_in = |map: &Node| map.text("kind").unwrap_or_default();
        match self.from.kind.as_str() {
            "Ingress" => {
                for path in node.list("spec.rules").iter().flat_map(|rule| rule.list("http.paths")) {
                    self.add("Service", path.find("backend.service"), "name", &["port.number", "port.name"]);
                    self.add("Service", path.get("backend"), "serviceName", &["servicePort"]);
                }
                for tls in node.list("spec.tls") {
                    self.add("Secret", Some(tls), "secretName", &[]);
                }
            }
            "HTTPRoute" | "GRPCRoute" => {
                for backend in node.list("spec.rules").iter().flat_map(|rule| rule.list("backendRefs")) {
                    self.add(&backend.text("kind").unwrap_or("Service".into()), Some(backend), "name", &["port"]);
                }
            }
            "RoleBinding" | "ClusterRoleBinding" => {
                for map in node.list("subjects").iter().chain(node.get("roleRef")) {
                    self.add(&kind_in(map), Some(map), "name", &[]);
                }
            }
            "HorizontalPodAutoscaler" => {
                if let Some(target) = node.find("spec.scaleTargetRef") {
                    self.add(&kind_in(target), Some(target), "name", &[]);
                }
            }
            "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => {
                for webhook in node.list("webhooks") {
                    self.add("Service", webhook.find("clientConfig.service"), "name", &["port"]);
                }
            }
            _ => {}
        }
    }
}
