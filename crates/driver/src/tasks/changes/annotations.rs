//! The annotations by which an object tells Helm, Argo CD or Flux how to treat it.

use values_why_base::yaml::Node;

const HELM_HOOK: &str = "helm.sh/hook";
const ARGO_HOOK: &str = "argocd.argoproj.io/hook";

#[derive(Clone, Copy)]
pub(super) struct Annotations<'n>(pub &'n Node);

impl<'n> Annotations<'n> {
    fn get(self, name: &str) -> Option<&'n str> {
        self.0.find("metadata.annotations")?.get(name)?.as_str()
    }

    /// The words of an annotation that is a list with commas.
    fn words(self, name: &str) -> impl Iterator<Item = &'n str> {
        self.get(name).into_iter().flat_map(|text| text.split(',')).map(str::trim)
    }

    /// Whether one of Helm's annotations for hooks has one of these words, in any case.
    fn lists(self, name: &str, wanted: &[&str]) -> bool {
        self.words(name).any(|word| wanted.contains(&word.to_ascii_lowercase().as_str()))
    }

    pub(super) fn is_helm_hook(self) -> bool {
        self.get(HELM_HOOK).is_some()
    }

    pub(super) fn is_kept_by_helm(self) -> bool {
        self.get("helm.sh/resource-policy") == Some("keep")
    }

    /// Whether Helm deletes an object of this hook's name during an upgrade, before it makes the hook.
    pub(super) fn is_replaced_in_upgrade(self) -> bool {
        let policy = "helm.sh/hook-delete-policy";
        self.lists(HELM_HOOK, &["pre-upgrade", "post-upgrade"])
            && (self.get(policy).is_none() || self.lists(policy, &["before-hook-creation"]))
    }

    /// Whether this hook's object is still on the cluster after an install or an upgrade.
    pub(super) fn outlives_its_run(self) -> bool {
        self.lists(HELM_HOOK, &["pre-install", "post-install", "pre-upgrade", "post-upgrade"])
            && !self.lists("helm.sh/hook-delete-policy", &["hook-succeeded"])
    }

    /// Whether it carries the mark by which Helm adopts an object.
    pub(super) fn names_its_release(self) -> bool {
        self.get("meta.helm.sh/release-name").is_some()
    }

    /// Argo CD takes Helm's hooks for its own, but for Helm 2's `crd-install`.
    pub(super) fn is_argo_hook(self) -> bool {
        match self.get(ARGO_HOOK) {
            Some(_) => !self.is_skipped_by_argo(),
            None => self.get(HELM_HOOK).is_some_and(|events| events != "crd-install"),
        }
    }

    pub(super) fn is_skipped_by_argo(self) -> bool {
        self.get(ARGO_HOOK).is_some_and(|phase| phase.trim() == "Skip")
    }

    pub(super) fn has_sync_option(self, option: &str) -> bool {
        self.words("argocd.argoproj.io/sync-options").any(|word| word == option)
    }

    /// Whether it has a setting of Flux's kustomize controller, which may also be a label.
    pub(super) fn has_flux_setting(self, name: &str, value: &str) -> bool {
        let key = format!("kustomize.toolkit.fluxcd.io/{name}");
        let label = self.0.find("metadata.labels").and_then(|labels| labels.get(&key)?.as_str());
        self.get(&key).or(label).is_some_and(|own| own.eq_ignore_ascii_case(value))
    }
}
