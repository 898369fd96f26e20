//! What a Kubernetes API server would say of an object, worked out with no cluster.
//!
//! This is a part of `helm values-why`. Its API is internal, and may change in any release.

mod builtin;
mod catalog;
mod checks;
mod crd;
mod definitions;
mod fault;
mod form;
mod intended_field;
mod json_schema;
mod outline;
mod quantity;
mod schema;
mod scope;
mod slot;
mod update;
mod version;
mod walk;

use values_why_base::error::Error;
use values_why_base::yaml::Node;

pub use self::catalog::CustomType;
pub use self::definitions::Definitions;
pub use self::fault::{Effect, Fault, Part, Quotes};
pub use self::intended_field::{IntendedField, Typo};
pub use self::outline::{Container, Outline, OutlineField};
pub use self::quantity::respelled_quantity;
pub use self::scope::is_cluster_scoped;
pub use self::slot::{Slot, slot};
pub use self::update::{Refusal, Update, custom_group};
pub use self::version::Version;
use self::walk::Walk;

/// A cluster, as far as it is known.
pub struct Cluster<'a> {
    pub version: Version,
    /// Where to look for a CRD, best first.
    pub definitions: Vec<&'a Definitions>,
}

/// Parses the CRD that an object will need, if it needs one. No catalog is asked, since the manifests may hold it.
pub fn prepare(object: &Node, definitions: &[&Definitions]) {
    let Some((api_version, kind)) = type_of(object) else { return };
    if builtin::kind(api_version, kind, Version::ANY).is_none() {
        let mut at_hand = definitions.iter().filter(|definitions| !definitions.is_catalog());
        at_hand.find(|definitions| definitions.find(api_version, kind).record.is_some());
    }
}

fn type_of(object: &Node) -> Option<(&str, &str)> {
    Some((object.get("apiVersion")?.as_str()?, object.get("kind")?.as_str()?))
}

impl Cluster<'_> {
    /// The faults of one object. There are none where no schema is known for it.
    /// The CRD files that cannot be read are added to `unread`.
    pub fn faults(&self, object: &Node, unread: &mut Vec<Error>) -> Vec<Fault> {
        let Some((api_version, kind)) = type_of(object) else { return Vec::new() };
        if let Some(record) = builtin::kind(api_version, kind, self.version) {
            return Walk::object(object, kind, record, self.version);
        }
        for lookup in self.definitions.iter().map(|definitions| definitions.find(api_version, kind)) {
            for error in lookup.unread {
                if !unread.contains(&error) {
                    unread.push(error);
                }
            }
            if let Some(record) = lookup.record {
                return Walk::object(object, kind, &record, self.version);
            }
        }
        Vec::new()
    }
}

#[cfg(test)]
mod tests;

/// Whether objects of a kind declare releases, if they are Argo CD's, Flux's or k3s's.
pub fn is_release_kind(kind: &str) -> bool {
    matches!(kind, "Application" | "ApplicationSet" | "HelmRelease" | "HelmChart" | "HelmChartConfig")
}
