//! What differs from one version of Helm to the next.

use serde::{Deserialize, Serialize};

/// One build of Helm, as its `.Capabilities` describe it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dialect {
    pub version: (u64, u64, u64),
    pub kube_version: String,
    pub api_versions: Vec<String>,
}

/// The API groups that Helm 4.2 knows without a cluster, each with its versions.
const BUILT_IN_APIS: &str = "admissionregistration.k8s.io:v1,v1alpha1,v1beta1 internal.apiserver.k8s.io:v1alpha1 \
    apps:v1,v1beta1,v1beta2 authentication.k8s.io:v1,v1alpha1,v1beta1 authorization.k8s.io:v1,v1beta1 \
    autoscaling:v1,v2 batch:v1,v1beta1 certificates.k8s.io:v1,v1beta1,v1alpha1 \
    coordination.k8s.io:v1alpha2,v1beta1,v1 discovery.k8s.io:v1,v1beta1 events.k8s.io:v1,v1beta1 extensions:v1beta1 \
    flowcontrol.apiserver.k8s.io:v1,v1beta1,v1beta2,v1beta3 networking.k8s.io:v1,v1beta1 \
    node.k8s.io:v1,v1alpha1,v1beta1 policy:v1,v1beta1 rbac.authorization.k8s.io:v1,v1beta1,v1alpha1 \
    resource.k8s.io:v1,v1beta2,v1beta1,v1alpha3 scheduling.k8s.io:v1alpha2,v1beta1,v1 \
    storage.k8s.io:v1beta1,v1,v1alpha1 storagemigration.k8s.io:v1beta1 apiextensions.k8s.io:v1beta1,v1";

impl Dialect {
    /// The newest Helm that this program knows, which is followed when no Helm is asked.
    pub fn newest() -> Self {
        let groups = BUILT_IN_APIS.split_whitespace().filter_map(|group| group.split_once(':'));
        let named = groups.flat_map(|(group, versions)| versions.split(',').map(move |v| format!("{group}/{v}")));
        Self {
            version: (4, 2, 0),
            kube_version: "v1.36.0".into(),
            api_versions: std::iter::once("v1".to_owned()).chain(named).collect(),
        }
    }

    pub fn is_helm_4(&self) -> bool {
        self.version.0 >= 4
    }

    /// Whether a nested null stays when the default beneath it is null too.
    pub fn keeps_null_over_null(&self) -> bool {
        self.version >= (4, 1, 3) || (self.version >= (3, 20, 1) && !self.is_helm_4())
    }

    /// Whether nulls in a chart's own `values.yaml` vanish.
    pub fn drops_null_defaults(&self) -> bool {
        self.version >= (4, 2, 0)
    }

    pub fn can_skip_schema(&self) -> bool {
        self.version >= (3, 16, 0)
    }
}
