//! What a Kubernetes API server would say of an object, worked out with no cluster.

mod builtin;
mod checks;
mod crd;
mod definitions;
mod fault;
mod form;
mod meant;
mod quantity;
mod schema;
mod scope;
mod slot;
mod update;
mod version;
mod walk;

pub(crate) use self::definitions::Definitions;
pub(crate) use self::fault::{ADD_QUOTES, DROP_QUOTES, Effect, Fault, Part};
pub(crate) use self::meant::{Meant, Typo};
pub(crate) use self::scope::is_cluster_scoped;
pub(crate) use self::slot::{Slot, slot};
pub(crate) use self::update::{Refusal, Update, custom_group};
pub(crate) use self::version::Version;
use self::walk::Walk;
use crate::error::Error;
use crate::yaml::Node;

/// A cluster, as far as it is known.
pub(crate) struct Cluster<'a> {
    pub version: Version,
    /// Where to look for a CRD, best first.
    pub definitions: Vec<&'a Definitions>,
}

/// Parses the CRD that an object will need, if it needs one.
pub(crate) fn prepare(object: &Node, definitions: &[&Definitions]) {
    let Some((api_version, kind)) = type_of(object) else { return };
    if builtin::kind(api_version, kind, Version::ANY).is_none() {
        definitions.iter().find(|definitions| definitions.find(api_version, kind).record.is_some());
    }
}

fn type_of(object: &Node) -> Option<(&str, &str)> {
    Some((object.get("apiVersion")?.as_str()?, object.get("kind")?.as_str()?))
}

impl Cluster<'_> {
    /// The faults of one object. There are none where no schema is known for it.
    /// The CRD files that cannot be read are added to `unread`.
    pub(crate) fn faults(&self, object: &Node, unread: &mut Vec<Error>) -> Vec<Fault> {
        let Some((api_version, kind)) = type_of(object) else { return Vec::new() };
        if let Some(record) = builtin::kind(api_version, kind, self.version) {
            return Walk::object(object, kind, record, self.version);
        }
        for lookup in self.definitions.iter().map(|definitions| definitions.find(api_version, kind)) {
            for error in lookup.unread {
                unread.extend((!unread.contains(error)).then(|| error.clone()));
            }
            if let Some(record) = lookup.record {
                return Walk::object(object, kind, record, self.version);
            }
        }
        Vec::new()
    }
}

#[cfg(test)]
mod tests;

/// Whether objects of a kind declare releases, if they are Argo CD's or Flux's.
pub fn is_release_kind(kind: &str) -> bool {
    matches!(kind, "Application" | "ApplicationSet" | "HelmRelease")
}
