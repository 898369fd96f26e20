//! The logins that come from outside a release's files: the command line's, and those that `helm repo add` stored.

use std::path::PathBuf;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use values_why_engine::release::{Login, address, has_switch};

use crate::helm::Helm;

/// The login on the command line. It goes to one server at most.
#[derive(Default)]
pub struct TypedLogin {
    /// The login's flags, each as one word, such as `--username=me`.
    pub flags: Vec<String>,
    /// The server that the command line names.
    pub named_server: Option<String>,
    /// The server that all the releases' charts share, if they do. It counts only without `named_server`.
    only_server: OnceLock<Option<String>>,
}

/// When a login may be sent to an address.
#[derive(Clone, Copy, PartialEq)]
pub enum Permission {
    Always,
    /// The address may be a public one, so only after it has refused a download without the login.
    IfRefused,
    Never,
}

impl TypedLogin {
    pub fn new(flags: Vec<String>, named_address: Option<&str>) -> Self {
        Self { flags, named_server: named_address.map(address::server), only_server: OnceLock::new() }
    }

    /// Records the addresses of the releases' charts. Only the first call has an effect.
    pub fn note_addresses<'a>(&self, addresses: impl Iterator<Item = &'a str>) {
        self.only_server.get_or_init(|| only_server(addresses));
    }

    pub fn permission(&self, chart_address: &str) -> Permission {
        let server = Some(address::server(chart_address));
        match &self.named_server {
            _ if self.flags.is_empty() => Permission::Never,
            Some(_) if self.named_server == server => Permission::Always,
            None if self.only_server.get() == Some(&server) => Permission::IfRefused,
            _ => Permission::Never,
        }
    }

    pub fn for_address(&self, chart_address: &str) -> Login {
        let text = |flag: &str| last_value(&self.flags, flag).map(str::to_owned);
        Login {
            address: address::bare(chart_address),
            user: text("--username").zip(text("--password")),
            cert_file: text("--cert-file").map(PathBuf::from),
            key_file: text("--key-file").map(PathBuf::from),
            ca_file: None,
            goes_to_other_hosts: has_switch(&self.flags, "--pass-credentials"),
        }
    }
}

/// The one server that all these addresses have.
pub fn only_server<'a>(addresses: impl Iterator<Item = &'a str>) -> Option<String> {
    let mut servers = addresses.map(address::server);
    let first = servers.next()?;
    if servers.all(|server| server == first) { Some(first) } else { None }
}

fn last_value<'a>(flags: &'a [String], name: &str) -> Option<&'a str> {
    flags.iter().rev().find_map(|flag| flag.strip_prefix(name)?.strip_prefix('='))
}

/// Helm's `repositories.yaml`.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct RepositoryFile {
    pub repositories: Vec<RepositoryEntry>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct RepositoryEntry {
    pub name: String,
    pub url: String,
    username: String,
    password: String,
    #[serde(rename = "certFile")]
    cert_file: PathBuf,
    #[serde(rename = "keyFile")]
    key_file: PathBuf,
    #[serde(rename = "caFile")]
    ca_file: PathBuf,
    insecure_skip_tls_verify: bool,
    pass_credentials_all: bool,
}

impl RepositoryFile {
    /// Reads the user's `repositories.yaml`. A file that cannot be read counts as empty.
    pub fn of_user(helm: &Helm) -> Self {
        let read = || {
            let path = String::from_utf8(helm.output(["env", "HELM_REPOSITORY_CONFIG"]).ok()?).ok()?;
            serde_yaml::from_slice(&std::fs::read(path.trim_end()).ok()?).ok()
        };
        read().unwrap_or_default()
    }

    /// The entry for exactly this repository, if it has a login or TLS settings that a download may need.
    pub fn entry_for(&self, url: &str) -> Option<&RepositoryEntry> {
        let adds_something = |entry: &&RepositoryEntry| {
            let has_file = [&entry.cert_file, &entry.ca_file].iter().any(|file| !file.as_os_str().is_empty());
            has_file || entry.insecure_skip_tls_verify || !entry.password.is_empty() || address::holds_login(&entry.url)
        };
        self.repositories.iter().filter(adds_something).find(|entry| address::bare(&entry.url) == address::bare(url))
    }
}

impl RepositoryEntry {
    pub fn new(url: &str, login: &Login) -> Self {
        let (username, password) = login.user.clone().unwrap_or_default();
        Self {
            name: String::new(),
            url: url.to_owned(),
            username,
            password,
            cert_file: login.cert_file.clone().unwrap_or_default(),
            key_file: login.key_file.clone().unwrap_or_default(),
            ca_file: login.ca_file.clone().unwrap_or_default(),
            insecure_skip_tls_verify: false,
            pass_credentials_all: login.goes_to_other_hosts,
        }
    }

    /// Copies the TLS flags of `helm pull` into the entry, since `helm repo update` does not accept them.
    pub fn with_trust_from(mut self, flags: &[String]) -> Self {
        if let Some(file) = last_value(flags, "--ca-file") {
            self.ca_file = file.into();
        }
        self.insecure_skip_tls_verify |= has_switch(flags, "--insecure-skip-tls-verify");
        self
    }
}
