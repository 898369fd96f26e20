//! The constraints on single fields. The server's own `required` lists too few fields, and some that have defaults.

use crate::form::Form::{self, *};
use crate::form::{NOT_NEGATIVE, OPTIONAL_PORT, PORT, POSITIVE};
use crate::schema::{Field, Shape};

const REQUIRED: &[(&str, &str)] = &[
    ("autoscaling.HPAScalingPolicy", "periodSeconds type value"),
    ("autoscaling.HorizontalPodAutoscalerSpec", "maxReplicas"),
    ("autoscaling.MetricSpec", "type"),
    ("autoscaling.MetricTarget", "type"),
    ("batch.CronJobSpec", "schedule"),
    ("core.CSIVolumeSource", "driver"),
    ("core.ConfigMapEnvSource", "name"),
    ("core.ConfigMapKeySelector", "key name"),
    ("core.ConfigMapProjection", "name"),
    ("core.ConfigMapVolumeSource", "name"),
    ("core.Container", "image name"),
    ("core.ContainerPort", "containerPort"),
    ("core.EnvVar", "name"),
    ("core.ExecAction", "command"),
    ("core.GRPCAction", "port"),
    ("core.HTTPGetAction", "port"),
    ("core.HTTPHeader", "name"),
    ("core.HostAlias", "ip"),
    ("core.HostPathVolumeSource", "path"),
    ("core.KeyToPath", "key path"),
    ("core.NFSVolumeSource", "path server"),
    ("core.NodeSelector", "nodeSelectorTerms"),
    ("core.NodeSelectorRequirement", "key operator"),
    ("core.ObjectFieldSelector", "fieldPath"),
    ("core.PersistentVolumeClaimSpec", "accessModes"),
    ("core.PersistentVolumeClaimVolumeSource", "claimName"),
    ("core.PodAffinityTerm", "topologyKey"),
    ("core.PodDNSConfigOption", "name"),
    ("core.PodSpec", "containers"),
    ("core.PreferredSchedulingTerm", "weight"),
    ("core.ResourceFieldSelector", "resource"),
    ("core.SeccompProfile", "type"),
    ("core.SecretEnvSource", "name"),
    ("core.SecretKeySelector", "key name"),
    ("core.SecretProjection", "name"),
    ("core.SecretVolumeSource", "secretName"),
    ("core.ServiceAccountTokenProjection", "path"),
    ("core.ServicePort", "port"),
    ("core.Sysctl", "name"),
    ("core.TCPSocketAction", "port"),
    ("core.TopologySpreadConstraint", "maxSkew topologyKey whenUnsatisfiable"),
    ("core.Volume", "name"),
    ("core.VolumeMount", "mountPath name"),
    ("core.WeightedPodAffinityTerm", "podAffinityTerm weight"),
    ("meta.LabelSelectorRequirement", "key operator"),
    ("networking.HTTPIngressPath", "backend"),
    ("networking.HTTPIngressRuleValue", "paths"),
    ("networking.IPBlock", "cidr"),
    ("networking.IngressServiceBackend", "name port"),
    ("rbac.PolicyRule", "verbs"),
    ("rbac.RoleRef", "kind name"),
    ("rbac.Subject", "kind name"),
];

/// The form of a scalar, or of the members of a list or a map.
const FORMS: &[(&str, &str, Form)] = &[
    ("apps.DeploymentSpec", "minReadySeconds replicas revisionHistoryLimit", NOT_NEGATIVE),
    ("apps.RollingUpdateDaemonSet", "maxSurge maxUnavailable", CountOrPercent),
    ("apps.RollingUpdateDeployment", "maxSurge maxUnavailable", CountOrPercent),
    ("apps.StatefulSetSpec", "replicas", NOT_NEGATIVE),
    ("autoscaling.HPAScalingPolicy", "periodSeconds", Between(1, 1800)),
    ("autoscaling.HPAScalingRules", "stabilizationWindowSeconds", Between(0, 3600)),
    ("autoscaling.HorizontalPodAutoscalerSpec", "maxReplicas", POSITIVE),
    ("autoscaling.MetricTarget", "averageUtilization", POSITIVE),
    ("batch.CronJobSpec", "schedule", Schedule),
    ("batch.JobSpec", "backoffLimit completions parallelism ttlSecondsAfterFinished", NOT_NEGATIVE),
    ("core.ConfigMapKeySelector", "key", DataKey),
    ("core.ConfigMapKeySelector", "name", DnsName),
    ("core.ConfigMapVolumeSource", "defaultMode", FileMode),
    ("core.Container", "name", DnsLabel),
    ("core.ContainerPort", "containerPort", PORT),
    ("core.ContainerPort", "hostPort", OPTIONAL_PORT),
    ("core.ContainerPort", "name", PortName),
    ("core.DownwardAPIVolumeSource", "defaultMode", FileMode),
    ("core.GRPCAction", "port", PORT),
    ("core.HTTPGetAction", "port", PortOrName),
    ("core.HostAlias", "hostnames", DnsName),
    ("core.HostAlias", "ip", Ip),
    ("core.KeyToPath", "mode", FileMode),
    ("core.KeyToPath", "path", RelativePath),
    ("core.NFSVolumeSource", "path", AbsolutePath),
    ("core.NodeSelectorRequirement", "key", LabelKey),
    ("core.PersistentVolumeClaimSpec", "storageClassName", DnsName),
    ("core.PodAffinityTerm", "topologyKey", LabelKey),
    ("core.PodDNSConfig", "nameservers", Ip),
    ("core.PodSecurityContext", "fsGroup runAsGroup runAsUser supplementalGroups", NOT_NEGATIVE),
    ("core.PodSpec", "hostname subdomain", DnsLabel),
    ("core.PodSpec", "nodeName priorityClassName runtimeClassName serviceAccountName", DnsName),
    ("core.PodSpec", "nodeSelector", LabelValue),
    ("core.PreferredSchedulingTerm", "weight", Between(1, 100)),
    ("core.Probe", "failureThreshold initialDelaySeconds periodSeconds successThreshold timeoutSeconds", NOT_NEGATIVE),
    ("core.ProjectedVolumeSource", "defaultMode", FileMode),
    ("core.SecretKeySelector", "key", DataKey),
    ("core.SecretKeySelector", "name", DnsName),
    ("core.SecretVolumeSource", "defaultMode", FileMode),
    ("core.SecurityContext", "runAsGroup runAsUser", NOT_NEGATIVE),
    ("core.ServicePort", "name", DnsLabel),
    ("core.ServicePort", "nodePort", OPTIONAL_PORT),
    ("core.ServicePort", "port", PORT),
    ("core.ServicePort", "targetPort", PortOrName),
    ("core.ServiceSpec", "clusterIP", ClusterIp),
    ("core.ServiceSpec", "externalIPs", Ip),
    ("core.ServiceSpec", "loadBalancerSourceRanges", Cidr),
    ("core.ServiceSpec", "selector", LabelValue),
    ("core.TCPSocketAction", "port", PortOrName),
    ("core.Toleration", "key", LabelKey),
    ("core.Toleration", "value", LabelValue),
    ("core.TopologySpreadConstraint", "maxSkew", POSITIVE),
    ("core.Volume", "name", DnsLabel),
    ("core.VolumeMount", "subPath subPathExpr", RelativePath),
    ("core.WeightedPodAffinityTerm", "weight", Between(1, 100)),
    ("meta.LabelSelector", "matchLabels", LabelValue),
    ("meta.LabelSelectorRequirement", "key", LabelKey),
    ("meta.ObjectMeta", "labels", LabelValue),
    ("networking.IPBlock", "cidr except", Cidr),
    ("networking.IngressRule", "host", Host),
    ("networking.IngressServiceBackend", "name", DnsLabel),
    ("networking.IngressSpec", "ingressClassName", DnsName),
    ("networking.IngressTLS", "hosts", Host),
    ("networking.IngressTLS", "secretName", DnsName),
    ("networking.NetworkPolicyPort", "port", PortOrName),
    ("networking.ServiceBackendPort", "name", PortName),
    ("networking.ServiceBackendPort", "number", OPTIONAL_PORT),
    ("policy.PodDisruptionBudgetSpec", "maxUnavailable minAvailable", CountOrPercent),
];

/// The form of a map's keys.
const KEY_FORMS: &[(&str, &str, Form)] = &[
    ("core.ConfigMap", "binaryData data", DataKey),
    ("core.PodSpec", "nodeSelector", LabelKey),
    ("core.Secret", "data stringData", DataKey),
    ("core.ServiceSpec", "selector", LabelKey),
    ("meta.LabelSelector", "matchLabels", LabelKey),
    ("meta.ObjectMeta", "annotations", AnnotationKey),
    ("meta.ObjectMeta", "labels", LabelKey),
];

/// Adds the constraints to the fields of the type with this name.
pub(crate) fn constrain(name: &str, fields: &mut [Field]) {
    for (_, keys) in REQUIRED.iter().filter(|row| row.0 == name) {
        for field in among(fields, keys) {
            field.is_required = true;
        }
    }
    for (_, keys, form) in FORMS.iter().filter(|row| row.0 == name) {
        for field in among(fields, keys) {
            match &mut field.schema.shape {
                Shape::List(member) | Shape::Map(member) => member.form = Some(*form),
                _ => field.schema.form = Some(*form),
            }
        }
    }
    for (_, keys, form) in KEY_FORMS.iter().filter(|row| row.0 == name) {
        for field in among(fields, keys) {
            field.schema.key_form = Some(*form);
        }
    }
}

fn among<'f>(fields: &'f mut [Field], keys: &str) -> impl Iterator<Item = &'f mut Field> {
    fields.iter_mut().filter(move |field| keys.split(' ').any(|key| key == &*field.name))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::builtin::all_records;

    #[test]
    fn every_row_names_real_fields() {
        let forms = FORMS.iter().chain(KEY_FORMS).map(|&(name, keys, _)| (name, keys));
        for (name, keys) in forms.chain(REQUIRED.iter().copied()) {
            for key in keys.split(' ') {
                let mut records = all_records().filter(|record| record.name.as_deref() == Some(name));
                assert!(records.any(|record| record.field(key).is_some()), "{name}.{key}");
            }
        }
    }
}
