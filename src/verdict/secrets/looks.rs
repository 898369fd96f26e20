//! Whether a key, a text or a manifest looks secret.

use crate::merge::{Leaf, Merged};
use crate::path::Key;

/// A key is secret if one of these is in it.
const SECRET_WORDS: [&str; 14] = [
    "password", "passwd", "passphrase", "secret", "token", "credential", "private", "apikey", "accesskey",
    "connectionstring", "authorization", "license", "htpasswd", "webhookurl",
];

/// Or if it ends in one of these.
const SECRET_ENDINGS: [&str; 9] = ["key", "keys", "pass", "pwd", "pw", "webhook", "dsn", "salt", "auth"];

/// Fields of Kubernetes in which a `key` is only a name.
const KEY_HOLDERS: [&str; 6] =
    ["tolerations", "affinity", "matchExpressions", "topologySpreadConstraints", "secretKeyRef", "configMapKeyRef"];

/// Whether a key's name says that its value is secret.
pub fn is_secret_name(name: &str) -> bool {
    let name: String = name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    SECRET_WORDS.iter().any(|word| name.contains(word)) || SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

pub fn is_secret_path(path: &[Key]) -> bool {
    let names_a_key = |key: &Key| key.name().is_some_and(|name| KEY_HOLDERS.contains(&name));
    if path.last().and_then(Key::name).is_some_and(|name| matches!(name, "key" | "topologyKey"))
        && path.iter().any(names_a_key)
    {
        return false;
    }
    // `auth.username` is no secret, but anything under `secrets` or `credentials` may be.
    let names = path.iter().filter_map(Key::name).rev().enumerate();
    names.into_iter().any(|(height, name)| {
        is_secret_name(name)
            && (height == 0 || !["auth", "webhook"].iter().any(|ending| name.to_lowercase().ends_with(ending)))
    })
}

/// A private key, a URL with a password, or text such as `password: x`.
pub fn holds_secret(text: &str) -> bool {
    let has_login = |rest: &str| {
        rest.split(['/', ' ', '\n'])
            .next()
            .and_then(|host| host.split_once('@'))
            .is_some_and(|(user, _)| user.contains(':'))
    };
    let assigns = |(at, _): (usize, &str)| {
        let before = text[..at].trim_end_matches([' ', '"', '\'']);
        is_secret_name(
            before.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-').next().unwrap_or_default(),
        )
    };
    text.contains("PRIVATE KEY")
        || text.split("://").skip(1).any(has_login)
        || text.match_indices([':', '=']).any(assigns)
}

pub fn writes_secret(text: &str) -> bool {
    let kinds =
        memchr::memmem::find_iter(text.as_bytes(), "kind:").map(|at| text[at + 5..].lines().next().unwrap_or_default());
    kinds.into_iter().any(|kind| kind.trim().trim_matches(['"', '\'']) == "Secret")
}

/// Where the data of a document begins, if it is a `Secret`.
pub fn payload_start(document: &str) -> Option<usize> {
    let starts = ["\ndata:", "\nstringData:"].into_iter().filter_map(|key| document.find(key));
    starts.min().filter(|_| writes_secret(document))
}

/// The `value` of an item such as `{name: DB_PASSWORD, value: x}`.
pub fn has_secret_name(merged: &Merged, leaf: &Leaf) -> bool {
    if leaf.path.last().and_then(Key::name) != Some("value") {
        return false;
    }
    let list = leaf.list.map(|list| &merged.leaves[list]);
    let written = list.and_then(|list| list.value.at(&leaf.path[list.path.len()..leaf.path.len() - 1])?.text("name"));
    let name = written
        .or_else(|| merged.supplied.get(&leaf.path.parent().child("name"))?.to_json().as_str().map(str::to_owned));
    name.is_some_and(|name| is_secret_name(&name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_told_by_name_or_by_form() {
        assert!(["adminPassword", "DB_PASS", "tls.key", "api-token"].into_iter().all(is_secret_name));
        assert!(!["replicaCount", "username", "keycloak"].into_iter().any(is_secret_name));
        assert!(["postgres://app:hunter2@db/x", "user: a\npassword: b", "--api-key=1"].into_iter().all(holds_secret));
        assert!(!["https://example.com:8080/a@b", "level: debug"].into_iter().any(holds_secret));
    }
}
