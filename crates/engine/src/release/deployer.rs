//! How a release gets onto a cluster, which decides what an upgrade deletes and what it fails on.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deployer {
    /// Helm itself, or a tool that has Helm install the release: Flux, helmfile or Terraform.
    Helm {
        /// Whether an upgrade adopts an object that exists already and is no part of the release.
        takes_ownership: bool,
    },
    /// Argo CD, which applies what `helm template` prints.
    ArgoCd {
        /// False where the Application has the sync option `Prune=false`.
        prunes: bool,
        /// Whether deleting the Application deletes its objects.
        cascades: bool,
    },
    /// Kustomize, which only prints manifests. Another program applies them, such as kubectl or Argo CD.
    Kustomize,
}
