//! Whether a key, a text or its neighbours make a value look secret.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::forms::has_secret_form;
use super::harmless;
use crate::path::{Key, KeyPath};
use crate::yaml::writes_kind;

/// A key is secret if one of these is in it.
const SECRET_WORDS: [&str; 24] = [
    "passw", "pasw", "passphrase", "passcode", "secret", "token", "credential", "private", "apikey", "accesskey",
    "connectionstring", "authorization", "license", "webhookurl", "cookie", "dockerconfig", "dockercfg", "stringdata",
    "kubeconfig", "bearer", "hmac", "mnemonic", "pepper", "basicauth",
];

/// Or if it ends in one of these.
const SECRET_ENDINGS: [&str; 11] =
    ["key", "keys", "pass", "pwd", "pw", "webhook", "dsn", "salt", "auth", "creds", "jwt"];

/// Or if it is one of these.
const SECRET_NAMES: [&str; 4] = ["pin", "seed", "otp", "psk"];

/// Fields that say what the other fields of their map hold, as in `{name: DB_PASSWORD, value: x}`.
const NAMING_FIELDS: [&str; 4] = ["name", "Name", "key", "Key"];

/// Beside one of these, a `key` is the name of a label or a file.
const BESIDE_A_NAME: [&str; 5] = ["operator", "effect", "value", "values", "path"];

/// The length from which a word of letters and digits is taken for a generated one.
const GENERATED_LENGTH: usize = 20;

const PIN_DIGITS: usize = 4;

/// The default automaton, a DFA, takes longer to build than a small chart's keys take to search.
static SECRET_WORD: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(SECRET_WORDS).expect("they are few")
});

/// The text of the scalar at a path of the same values, if there is one.
pub type Neighbours<'a> = &'a dyn Fn(&[Key]) -> Option<String>;

/// Whether a key's name says that its value is secret.
pub fn is_secret_name(name: &str) -> bool {
    let name = harmless::folded(name);
    SECRET_WORD.is_match(&name)
        || SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || SECRET_NAMES.contains(&name.as_str())
}

/// Whether a scalar looks secret by its key, its form or what stands around it.
pub fn is_secret(path: &[Key], text: &str, neighbours: Neighbours<'_>) -> bool {
    let is_harmless = || harmless::is_harmless(path, text);
    has_secret_key(path, text, neighbours)
        || (holds_secret(text) && !harmless::is_digest(path, text))
        || (is_under_secret_key(path) && !is_harmless())
        || is_named_secret(path, text, neighbours)
        || follows_secret_flag(path, text, neighbours)
        || is_in_secret_object(path, neighbours)
}

fn has_secret_key(path: &[Key], text: &str, neighbours: Neighbours<'_>) -> bool {
    let Some(name) = path.iter().rev().find_map(Key::name).filter(|name| is_secret_name(name)) else { return false };
    let is_beside = |field: &&str| neighbours(&sibling(path, field)).is_some();
    let is_name = name == "key" && BESIDE_A_NAME.iter().any(is_beside);
    !is_name && !harmless::is_reference(path, text)
}

/// `auth.username` is no secret, but anything under `secrets` or `credentials` may be.
fn is_under_secret_key(path: &[Key]) -> bool {
    let is_section = |name: &str| ["auth", "webhook"].iter().any(|ending| name.to_lowercase().ends_with(ending));
    path.iter().filter_map(Key::name).rev().skip(1).any(|name| is_secret_name(name) && !is_section(name))
}

/// The value in `{name: DB_PASSWORD, value: x}`, however its field is spelled. A long number with no name may be a PIN.
fn is_named_secret(path: &[Key], text: &str, neighbours: Neighbours<'_>) -> bool {
    let is_value = |field: &str| {
        (field.chars().count() <= 7 && strsim::osa_distance(&field.to_lowercase(), "value") <= 2) || field == "content"
    };
    if !path.last().and_then(Key::name).is_some_and(is_value) {
        return false;
    }
    let names: Vec<String> = NAMING_FIELDS.iter().filter_map(|field| neighbours(&sibling(path, field))).collect();
    let is_pin = text.len() >= PIN_DIGITS && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_in_item = matches!(path, [.., Key::Index(_), _]);
    names.iter().any(|name| is_secret_name(name)) || (names.is_empty() && is_pin && is_in_item)
}

/// The second item of `["--password", "x"]`.
fn follows_secret_flag(path: &[Key], text: &str, neighbours: Neighbours<'_>) -> bool {
    let Some((Key::Index(index @ 1..), list)) = path.split_last() else { return false };
    let before = neighbours(&[list, &[Key::Index(index - 1)]].concat()).unwrap_or_default();
    before.starts_with('-') && !before.contains(['=', ' ']) && is_secret_name(&before) && !text.starts_with("--")
}

/// The data of a `Secret` that is written out among the values.
fn is_in_secret_object(path: &[Key], neighbours: Neighbours<'_>) -> bool {
    let is_secrets_data = |at: usize| {
        path[at].name() == Some("data") && neighbours(&sibling(&path[..=at], "kind")).as_deref() == Some("Secret")
    };
    (0..path.len()).any(is_secrets_data)
}

fn sibling(path: &[Key], name: &str) -> KeyPath {
    KeyPath(path[..path.len().saturating_sub(1)].to_vec()).child(name)
}

/// A private key, an address with a login, a token, or text such as `password: x`.
pub fn holds_secret(text: &str) -> bool {
    let is_generated = |word: &str| {
        word.len() >= GENERATED_LENGTH
            && word.contains(|c: char| c.is_ascii_digit())
            && word.contains(|c: char| c.is_ascii_alphabetic())
    };
    has_secret_form(text) || harmless::words(text).any(is_generated) || sets_secret(text) || writes_kind(text, "Secret")
}

/// Whether a secret name in a text is given a value: `password: x`, `--password x` or `name: TOKEN` above `value: x`.
fn sets_secret(text: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    let mut end = 0;
    text.split_inclusive(|c| !is_in_name(c)).any(|piece| {
        let name = piece.trim_end_matches(|c| !is_in_name(c));
        let (before, after) = (&text[..end], &text[end + name.len()..]);
        end += piece.len();
        let rest = after.trim_start_matches([' ', '"', '\'']);
        let is_setting = before.is_empty() || before.ends_with('\n') || name.starts_with('-');
        let value = match rest.strip_prefix([':', '=', '>']) {
            Some(value) => value,
            None if is_setting && after.starts_with(' ') => rest,
            None => rest.trim_start_matches([',', '"', ' ', '\r', '\n']).strip_prefix("value").unwrap_or_default(),
        };
        let value = value.trim_start_matches([' ', '"', '\'']);
        let refers_elsewhere = ["{{", "${", "$("].iter().any(|start| value.starts_with(start));
        !value.is_empty() && !refers_elsewhere && is_secret_name(name) && !harmless::names_a_reference(name)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_told_by_name() {
        assert!(["adminPassword", "DB_PASS", "tls.key", "api-token", "erlangCookie"].into_iter().all(is_secret_name));
        assert!(!["replicaCount", "username", "keycloak", "ping"].into_iter().any(is_secret_name));
    }

    #[test]
    fn secrets_are_told_by_form() {
        let secret = [
            "postgres://app:hunter2@db/x",
            "postgres://app:hun/ter@db/x",
            "https://ghp_x@example.com",
            "root:x@tcp(db:3306)/x",
            "user: a\npassword: b",
            "--api-key=1",
            "redis-server --requirepass x",
            "port 1\nrequirepass x",
            "- name: DB_PASSWORD\n  value: x",
            "<password>x</password>",
            "admin:$apr1$x",
            "mysql -u root -pswordfish db",
            "curl -u admin:swordfish host",
            "redis-cli -h db -a swordfish ping",
            "CREATE USER app WITH PASSWORD 'swordfish';",
            "https://hooks.example.com/services/T0/B0/x",
        ];
        for text in secret {
            assert!(holds_secret(text), "{text}");
        }
        let plain = [
            "https://example.com:8080/a@b", "level: debug", "password: ${PASSWORD}", "--token-file=/a", "a token",
            "mkdir -p /a", "mysql -p$PW",
        ];
        for text in plain {
            assert!(!holds_secret(text), "{text}");
        }
    }
}
