//! The names of keys, variables and files that say that they hold a secret.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

/// A key is secret if one of these is in it.
const SECRET_PARTS: [&str; 30] = [
    "passw", "pasw", "passphrase", "passcode", "secret", "token", "credential", "private", "apikey", "accesskey",
    "connectionstring", "authorization", "license", "webhookurl", "cookie", "dockerconfig", "dockercfg", "stringdata",
    "kubeconfig", "bearer", "hmac", "mnemonic", "pepper", "basicauth", "connstr", "keytab", "privkey", "netrc",
    "recoverycode", "accesscode",
];

/// Or if it ends in one of these.
const SECRET_ENDINGS: [&str; 11] =
    ["key", "keys", "pass", "pwd", "pw", "webhook", "dsn", "salt", "auth", "creds", "jwt"];

/// Or if it is one of these.
const SECRET_NAMES: [&str; 1] = ["seed"];

/// Or if one of these is a word of it, as in `DB_PASS_PROD`.
const SECRET_WORDS: [&str; 11] = ["pass", "pwd", "pw", "pswd", "dsn", "creds", "psk", "pin", "otp", "totp", "pat"];

/// Or if `key` follows one of these, as in `ENCRYPTION_KEY_V2`.
const KINDS_OF_KEY: [&str; 24] = [
    "encryption", "encrypt", "decryption", "crypto", "cipher", "aes", "signing", "sign", "master", "root", "admin",
    "app", "account", "client", "shared", "session", "auth", "security", "ssh", "deploy", "gossip", "unseal",
    "integration", "subscription",
];

/// After such a word, one of these makes the key a fact about the secret: `PASS_MIN_LENGTH`, `SIGNING_KEY_ID`.
const FACTS: [&str; 26] = [
    "id", "ids", "size", "length", "len", "bits", "type", "format", "algorithm", "alg", "usage", "prefix", "header",
    "headers", "through", "mode", "method", "policy", "provider", "enabled", "required", "timeout", "interval", "days",
    "issuer", "host",
];

/// The endings of names that only say where a secret is, or how long it lasts.
const REFERENCE_ENDINGS: [&str; 13] = [
    "passwordkey", "userkey", "usernamekey", "name", "namespace", "path", "file", "dir", "ref", "ttl", "pullsecrets",
    "topologykey", "labelkey",
];

/// The endings of the names of variables whose text is the secret itself.
const VARIABLE_ENDINGS: [&str; 11] = [
    "password", "passwd", "passphrase", "secret", "token", "apikey", "secretkey", "accesskey", "privatekey",
    "encryptionkey", "credentials",
];

/// A file or a folder is sensitive if one of these is a word of its name.
const FILE_WORDS: [&str; 5] = ["secret", "secrets", "credentials", "passwords", "decrypted"];

/// The default automaton, a DFA, takes longer to build than a small chart's keys take to search.
static SECRET_PART: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(SECRET_PARTS).expect("they are few")
});

/// A name in lower case, with only its letters and digits.
pub fn folded(name: &str) -> String {
    let mut name = name.to_ascii_lowercase();
    name.retain(|c| c.is_ascii_alphanumeric());
    name
}

/// The words of `dbPass2`, `DB_PASS` or `db-pass`.
fn name_words(name: &str) -> impl Iterator<Item = &[u8]> + Clone {
    let continues = |before: &u8, next: &u8| {
        before.is_ascii_alphabetic()
            && (next.is_ascii_lowercase() || (before.is_ascii_uppercase() && next.is_ascii_uppercase()))
    };
    name.as_bytes().chunk_by(continues).filter(|word| word[0].is_ascii_alphabetic())
}

fn is_among(word: &[u8], list: &[&str]) -> bool {
    list.iter().any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
}

/// Whether a key's name says that its value is secret.
pub fn is_secret_name(name: &str) -> bool {
    let whole = folded(name);
    SECRET_PART.is_match(&whole)
        || SECRET_ENDINGS.iter().any(|ending| whole.ends_with(ending))
        || SECRET_NAMES.contains(&whole.as_str())
        || has_secret_word(name)
}

fn has_secret_word(name: &str) -> bool {
    let mut words = name_words(name);
    let mut before: &[u8] = &[];
    while let Some(word) = words.next() {
        let is_secret_key = is_among(word, &["key"]) && is_among(before, &KINDS_OF_KEY);
        if is_secret_key || is_among(word, &SECRET_WORDS) {
            return !words.any(|later| is_among(later, &FACTS));
        }
        before = word;
    }
    false
}

/// Whether a name is that of a pointer to a secret, such as `existingSecret` or `passwordFile`.
pub fn names_a_reference(name: &str) -> bool {
    let name = folded(name);
    (name.contains("existing") && !name.ends_with("password"))
        || REFERENCE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// Whether a tool's variable is named as a secret. All that is computed from it is hidden, so few names count.
pub fn is_secret_variable(name: &str) -> bool {
    let whole = folded(name);
    let is_named = whole.contains("password")
        || VARIABLE_ENDINGS.iter().any(|ending| whole.ends_with(ending))
        || has_secret_word(name);
    is_named && !names_a_reference(name) && !whole.ends_with("pullsecret") && !whole.ends_with("tlssecret")
}

/// Whether one step of a path is named for secrets, or is a file that helm-secrets has decrypted.
pub fn is_secret_step(name: &str) -> bool {
    name_words(name).any(|word| is_among(word, &FILE_WORDS)) || name.split('.').skip(1).any(|part| part == "dec")
}

/// Whether a file on disk, what it links to, or a folder on the way to either, is named for secrets.
pub fn is_secret_file(path: &Path) -> bool {
    let is_named = |path: &Path| steps_inside_project(path).iter().any(|step| is_secret_step(step));
    is_named(path) || path.canonicalize().is_ok_and(|target| is_named(&target))
}

/// The names that lead to a file, from the root of its repository or else from the working folder.
///
/// The folders above those say where a project was put, and nothing of what its files hold.
pub fn steps_inside_project(path: &Path) -> Vec<String> {
    let here = std::env::current_dir().unwrap_or_default();
    let mut whole = PathBuf::new();
    for step in here.join(path).components() {
        if step == Component::ParentDir {
            whole.pop();
        } else {
            whole.push(step);
        }
    }
    let is_root = |folder: &&Path| folder.join(".git").exists();
    let shared = whole.ancestors().skip(1).find(|folder| here.starts_with(folder));
    let root = if path.is_relative() || whole.starts_with(&here) {
        shared.and_then(|shared| shared.ancestors().find(is_root))
    } else {
        whole.ancestors().skip(1).filter(is_root).last()
    };
    let inside = root.or(shared).and_then(|start| whole.strip_prefix(start).ok()).unwrap_or(&whole);
    inside.iter().map(|step| step.to_string_lossy().into_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_recognised_by_name() {
        let secret = [
            "adminPassword", "DB_PASS", "tls.key", "api-token", "erlangCookie", "DB_PASS_PROD", "ENCRYPTION_KEY_V2",
            "dbPwdOld", "SENTRY_DSN_BACKEND", "GITHUB_PAT", "masterKey2", "SQL_CONN_STR",
        ];
        for name in secret {
            assert!(is_secret_name(name), "{name}");
        }
        let plain = [
            "replicaCount", "username", "keycloak", "ping", "passThrough", "proxy_pass_header", "SIGNING_KEY_ID",
            "keyUsage", "CACHE_KEY_PREFIX", "path", "passive",
        ];
        for name in plain {
            assert!(!is_secret_name(name), "{name}");
        }
    }

    #[test]
    fn files_are_recognised_by_a_word_of_their_name() {
        for name in ["secrets", "values-secret.yaml", "prod_SECRETS.yml", "dbSecrets.json", "prod.yaml.dec"] {
            assert!(is_secret_step(name), "{name}");
        }
        for name in ["values.yaml", "secretary.yaml", "dec", "release-dec-2024.yaml"] {
            assert!(!is_secret_step(name), "{name}");
        }
    }
}
