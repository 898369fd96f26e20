//! What an Application's settings say about deleting its objects.

use values_why_base::yaml::Node;
use values_why_engine::release::Deployer;

const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

/// `declared` is the object in the files: the Application itself, or the ApplicationSet that generates it.
pub(super) fn of(application: &Node, declared: &Node) -> Deployer {
    let words = |field: &str| application.list(field).iter().filter_map(Node::as_str);
    let is_generated = declared.text("kind").as_deref() == Some("ApplicationSet");
    // An ApplicationSet adds the finalizer to its Applications.
    let gets_finalizer = is_generated && !declared.is_on("spec.syncPolicy.preserveResourcesOnDeletion");
    Deployer::ArgoCd {
        prunes: !words("spec.syncPolicy.syncOptions").any(|option| option == "Prune=false"),
        cascades: gets_finalizer || words("metadata.finalizers").any(|name| name.starts_with(FINALIZER)),
    }
}
