//! The allow-list: fields whose text is no secret, as long as it has the form of such a field.

use std::ops::RangeInclusive;

use values_why_base::path::Key;
use values_why_base::sensitive::{folded, is_secret_name, names_a_reference};

/// The endings of fields that hold a name, an image, a host, a path or a choice.
const NAME_FIELDS: [&str; 36] = [
    "name", "names", "namespace", "nameoverride", "class", "image", "registry", "repository", "tag", "version", "host",
    "hosts", "domain", "path", "type", "kind", "policy", "mode", "modes", "protocol", "scheme", "level", "strategy",
    "claim", "configmap", "region", "zone", "chart", "ip", "ips", "cidr", "ranges", "port", "timezone", "address",
    "arch",
];

/// Fields of Kubernetes in which all text is a name or an amount.
const HARMLESS_SECTIONS: [&str; 10] = [
    "tolerations", "affinity", "nodeselector", "matchexpressions", "matchlabels", "topologyspreadconstraints",
    "resources", "securitycontext", "secretkeyref", "configmapkeyref",
];

/// The folders in which a container has its files.
const TOP_FOLDERS: [&str; 20] = [
    "etc", "var", "run", "opt", "mnt", "home", "root", "tmp", "usr", "srv", "data", "app", "conf", "config", "cert",
    "certs", "tls", "secret", "secrets", "vault",
];

const UNITS: [&str; 19] =
    ["m", "k", "K", "M", "G", "T", "Ki", "Mi", "Gi", "Ti", "KB", "MB", "GB", "%", "ms", "s", "h", "d", "w"];

/// The most digits in an amount.
const AMOUNT_DIGITS: usize = 6;
/// The most bytes in a name, as in Kubernetes.
const NAME_BYTES: usize = 253;
/// The most bytes in a word of a name that mixes lower-case letters and digits. A longer one may be generated.
const LONGEST_LOWER_WORD: usize = 15;
/// The fewest letters for each hump of a camel-case word. A generated text has more humps than that.
const LETTERS_PER_HUMP: usize = 5;
/// The lengths of a file's extension, such as `pem`.
const EXTENSION_BYTES: RangeInclusive<usize> = 2..=6;

/// The longest word that may mix letters and digits in any way, as `k8s` and `x509` do.
const SHORT_WORD: usize = 4;

/// The runs of letters and digits in a text.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// Whether a person could have written a word as language or as an identifier: `chart`, `YAML`, `toJson`, `int64`.
pub(super) fn is_plain_word(word: &str) -> bool {
    let stem = ["32", "64", "256"].iter().find_map(|bits| word.strip_suffix(bits)).unwrap_or(word);
    let is_hump = |pair: &&[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    let humps = stem.as_bytes().windows(2).filter(is_hump).count();
    word.len() <= SHORT_WORD
        || (stem.bytes().all(|byte| byte.is_ascii_alphabetic()) && humps * LETTERS_PER_HUMP <= stem.len())
}

/// Whether the text at a path is known to be harmless.
pub(super) fn is_harmless(path: &[Key], text: &str) -> bool {
    let field = field(path);
    let is_name_field = NAME_FIELDS.iter().any(|ending| field.ends_with(ending));
    is_amount(text) || is_digest(path, text) || is_reference(path, text) || (is_name_field && is_name(text))
}

/// Whether the text only names something, such as the `Secret` that holds a password or a label to tolerate.
pub(super) fn is_reference(path: &[Key], text: &str) -> bool {
    let is_in_section = || path.iter().filter_map(Key::name).any(|name| HARMLESS_SECTIONS.contains(&&*folded(name)));
    let field = field(path);
    let is_label = || !is_secret_name(&field) || field == "key";
    let is_path = || is_file(text) || (text.starts_with('/') && text[1..].contains('/') && !is_secret_name(&field));
    is_name(text) && (is_path() || names_a_reference(&field) || (is_in_section() && is_label()))
}

/// Whether a text is a file's path. A password may start with a slash too, so a usual folder or an extension is needed.
fn is_file(text: &str) -> bool {
    let Some((top, rest)) = text.strip_prefix('/').and_then(|path| path.split_once('/')) else { return false };
    let is_ending =
        |ending: &str| EXTENSION_BYTES.contains(&ending.len()) && ending.bytes().all(|byte| byte.is_ascii_lowercase());
    TOP_FOLDERS.contains(&top) || rest.rsplit_once('.').is_some_and(|(_, ending)| is_ending(ending))
}

/// Whether a text is an image's digest or a commit, which looks generated but is no secret.
pub(super) fn is_digest(path: &[Key], text: &str) -> bool {
    let (name, hash) = text.rsplit_once([':', '-']).unwrap_or(("", text));
    let is_field = || ["image", "tag", "digest", "sha", "revision"].iter().any(|ending| field(path).ends_with(ending));
    // The lengths of a short git hash, a SHA-1 and a SHA-256.
    matches!(hash.len(), 7..=12 | 40 | 64)
        && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
        && (is_field() || name.ends_with("sha256"))
        && (name.is_empty() || is_name(&name.replace('@', "/")))
}

/// The last name of a path, in the form that [`folded`] gives for comparing.
fn field(path: &[Key]) -> String {
    path.iter().rev().find_map(Key::name).map(folded).unwrap_or_default()
}

/// Whether a text is a number with a unit, such as `100m`, `8Gi` or `30s`.
fn is_amount(text: &str) -> bool {
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    (1..=AMOUNT_DIGITS).contains(&(text.len() - unit.len())) && UNITS.contains(&unit)
}

/// Whether a text has the form of a name: `web-tls`, `*.example.com`, `nginx:1.25`, `/data` or `ClusterIP`.
fn is_name(text: &str) -> bool {
    let is_lower = |word: &str| word.len() <= LONGEST_LOWER_WORD && !word.contains(|c: char| c.is_ascii_uppercase());
    text.len() <= NAME_BYTES
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._/:*[]".contains(&byte))
        && !text.contains("://")
        && words(text).all(|word| is_lower(word) || is_plain_word(word))
}

#[cfg(test)]
mod tests {
    use values_why_base::path::KeyPath;

    use super::*;

    #[test]
    fn a_field_is_harmless_only_with_its_own_form() {
        let rows = [
            ("image.tag", "v1.2-rc1", true),
            ("tolerations[0].value", "gpu", true),
            ("ingress.hosts[0]", "*.example.com", true),
            ("anything", "8Gi", true),
            ("auth.existingSecret", "db-login", true),
            ("host", "user:pass@db", false),
            ("name", "Xk3Jd8Qm", false),
            ("note", "hello", false),
        ];
        for (path, text, expected) in rows {
            assert_eq!(is_harmless(&KeyPath::parse(path), text), expected, "{path}: {text}");
        }
    }
}
