//! The one table of the flags of `helm template`, with what this program must know of each.

use self::Property::{DivertsOutput, Global, Login, NotCompleted, NotForDependencies, Pull, Unrepeated};

pub struct HelmFlag {
    /// The long name, with its dashes.
    pub name: &'static str,
    pub short: Option<char>,
    /// A switch takes no value, or one only after `=`.
    pub takes_value: bool,
    properties: &'static [Property],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Property {
    /// Every Helm command takes it.
    Global,
    /// It is only about getting the chart.
    Pull,
    /// It is a part of a login.
    Login,
    /// `helm pull` is given it, but `helm dependency update` is not.
    NotForDependencies,
    /// It hides a part of the output, has a side effect or calls a cluster, so trial renders leave it out.
    Unrepeated,
    /// It picks which manifests are printed, or writes them to files.
    DivertsOutput,
    /// Shell completion does not offer it.
    NotCompleted,
}

impl HelmFlag {
    pub fn has(&self, property: Property) -> bool {
        self.properties.contains(&property)
    }
}

impl Property {
    /// Whether a flag has this property. The flag is one word with its long name, such as `--kube-version=1.30.0`.
    pub fn is_of(self, word: &str) -> bool {
        HELM_FLAGS.iter().any(|flag| flag.name == name_of(word) && flag.has(self))
    }
}

/// A flag without its `=value`.
pub fn name_of(word: &str) -> &str {
    word.split_once('=').map_or(word, |(name, _)| name)
}

const fn valued(name: &'static str, short: Option<char>, properties: &'static [Property]) -> HelmFlag {
    HelmFlag { name, short, takes_value: true, properties }
}

const fn switch(name: &'static str, properties: &'static [Property]) -> HelmFlag {
    HelmFlag { name, short: None, takes_value: false, properties }
}

pub const HELM_FLAGS: &[HelmFlag] = &[
    valued("--values", Some('f'), &[]),
    valued("--set", None, &[]),
    valued("--set-string", None, &[]),
    valued("--set-json", None, &[]),
    valued("--set-file", None, &[]),
    valued("--set-literal", None, &[]),
    valued("--api-versions", Some('a'), &[]),
    valued("--kube-version", None, &[]),
    valued("--show-only", Some('s'), &[Unrepeated, DivertsOutput]),
    valued("--output-dir", None, &[Unrepeated, DivertsOutput]),
    valued("--name-template", None, &[]),
    valued("--description", None, &[]),
    valued("--labels", Some('l'), &[]),
    valued("--timeout", None, &[]),
    valued("--post-renderer", None, &[Unrepeated]),
    valued("--post-renderer-args", None, &[Unrepeated]),
    valued("--repo", None, &[Pull]),
    valued("--version", None, &[Pull]),
    valued("--username", None, &[Pull, Login]),
    valued("--password", None, &[Pull, Login]),
    valued("--ca-file", None, &[Pull]),
    valued("--cert-file", None, &[Pull, Login]),
    valued("--key-file", None, &[Pull, Login]),
    valued("--keyring", None, &[Pull]),
    valued("--namespace", Some('n'), &[]),
    valued("--content-cache", None, &[Global]),
    valued("--kubeconfig", None, &[Global]),
    valued("--kube-context", None, &[Global]),
    valued("--kube-apiserver", None, &[Global]),
    valued("--kube-token", None, &[Global]),
    valued("--kube-as-user", None, &[Global]),
    valued("--kube-as-group", None, &[Global]),
    valued("--kube-ca-file", None, &[Global]),
    valued("--kube-tls-server-name", None, &[Global]),
    valued("--registry-config", None, &[Global]),
    valued("--repository-cache", None, &[Global]),
    valued("--repository-config", None, &[Global]),
    valued("--qps", None, &[Global]),
    valued("--burst-limit", None, &[Global]),
    switch("--atomic", &[]),
    switch("--create-namespace", &[]),
    switch("--debug", &[]),
    switch("--dependency-update", &[]),
    switch("--devel", &[Pull, NotForDependencies]),
    switch("--disable-openapi-validation", &[]),
    switch("--dry-run", &[Unrepeated]),
    switch("--enable-dns", &[Unrepeated]),
    switch("--force", &[]),
    switch("--force-conflicts", &[]),
    switch("--force-replace", &[]),
    switch("--generate-name", &[]),
    switch("--hide-notes", &[]),
    switch("--include-crds", &[]),
    switch("--insecure-skip-tls-verify", &[Pull]),
    switch("--is-upgrade", &[]),
    switch("--kube-insecure-skip-tls-verify", &[Global]),
    switch("--no-hooks", &[Unrepeated]),
    switch("--pass-credentials", &[Pull, Login, NotForDependencies]),
    switch("--plain-http", &[Pull]),
    switch("--release-name", &[Unrepeated, DivertsOutput]),
    switch("--render-subchart-notes", &[]),
    switch("--replace", &[]),
    switch("--rollback-on-failure", &[]),
    switch("--server-side", &[]),
    switch("--skip-crds", &[]),
    switch("--skip-schema-validation", &[]),
    switch("--skip-tests", &[Unrepeated]),
    switch("--take-ownership", &[]),
    switch("--validate", &[Unrepeated]),
    switch("--verify", &[Pull, NotForDependencies]),
    switch("--wait", &[NotCompleted]),
    switch("--wait-for-jobs", &[NotCompleted]),
];
