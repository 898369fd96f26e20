//! The kinds whose objects are in no namespace. The server ignores one that they name.

const BUILT_IN: [&str; 21] = [
    "APIService",
    "CSIDriver",
    "CustomResourceDefinition",
    "DeviceClass",
    "FlowSchema",
    "GatewayClass",
    "IngressClass",
    "MutatingAdmissionPolicy",
    "MutatingAdmissionPolicyBinding",
    "MutatingWebhookConfiguration",
    "Namespace",
    "PersistentVolume",
    "PodSecurityPolicy",
    "PriorityClass",
    "PriorityLevelConfiguration",
    "RuntimeClass",
    "StorageClass",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration",
    "VolumeAttributesClass",
];

/// A kind such as `ClusterRole` or `ClusterIssuer` says so in its name. `Cluster` alone is a database or the like.
pub fn is_cluster_scoped(kind: &str) -> bool {
    BUILT_IN.contains(&kind) || kind.strip_prefix("Cluster").is_some_and(|rest| rest.starts_with(char::is_uppercase))
}
