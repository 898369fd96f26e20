//! Keys, certificates and random text. Only the shape of each result is like Helm's.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::arguments::{Parameter, check_bytes, typed, wrong_type};
use super::{Call, CallError, Object, Plain};

pub(super) fn find(name: &str) -> Option<Call> {
    Some(match name {
        "randAlphaNum" | "randAlpha" | "randAscii" => typed!(|count: i64| filler("x", count)?),
        "randNumeric" => typed!(|count: i64| filler("7", count)?),
        "randBytes" => typed!(|count: i64| BASE64_STANDARD.encode(filler("x", count)?)),
        "randInt" => {
            typed!(|low: i64, high: i64| if low < high { Plain::Int(low) } else { return Err("empty range".into()) })
        }
        "shuffle" => typed!(|text: &str| text),
        "uuidv4" => typed!(|| "abcdefab-cdef-4abc-8def-abcdefabcdef"),
        "bcrypt" => typed!(|_password: &str| bcrypt()),
        "htpasswd" => typed!(|user: &str, _password: &str| {
            if user.contains(':') { format!("invalid username: {user}") } else { format!("{user}:{}", bcrypt()) }
        }),
        "derivePassword" => typed!(|_counter: i64, style: &str, _password: &str, _user: &str, _site: &str| {
            match style {
                "maximum" => filler("x", 20)?,
                "long" => filler("x", 14)?,
                "medium" | "basic" => filler("x", 8)?,
                "short" => filler("x", 4)?,
                "pin" => filler("7", 4)?,
                _ => format!("cannot find password template {style}"),
            }
        }),
        "encryptAES" => typed!(|_password: &str, text: &str| encrypt(text)),
        "decryptAES" => typed!(|_password: &str, text: &str| decrypt(text)?),
        "genPrivateKey" => typed!(|kind: &str| match kind {
            "" | "rsa" => pem("RSA PRIVATE KEY", 49),
            "dsa" => pem("DSA PRIVATE KEY", 18),
            "ecdsa" => pem("EC PRIVATE KEY", 3),
            "ed25519" => pem("PRIVATE KEY", 1),
            _ => format!("Unknown type {kind}"),
        }),
        "genCA" => typed!(|_name: &str, _days: i64| certificate()),
        "genCAWithKey" => typed!(|_name: &str, _days: i64, _key: &str| certificate()),
        "genSelfSignedCert" => typed!(|_name: &str, _ips: List, _hosts: List, _days: i64| certificate()),
        "genSelfSignedCertWithKey" => {
            typed!(|_name: &str, _ips: List, _hosts: List, _days: i64, _key: &str| certificate())
        }
        "genSignedCert" => typed!(|_name: &str, _ips: List, _hosts: List, _days: i64, _ca: &Object| certificate()),
        "genSignedCertWithKey" => {
            typed!(|_name: &str, _ips: List, _hosts: List, _days: i64, _ca: &Object, _key: &str| certificate())
        }
        "buildCustomCert" => typed!(|cert: &str, key: &str| {
            Object::Certificate { cert: decode(cert)?.into(), key: decode(key)?.into() }
        }),
        _ => return None,
    })
}

/// A list parameter whose items go unread.
struct List;

impl Parameter<'_> for List {
    fn read(value: &Plain) -> Result<Self, CallError> {
        if matches!(value, Plain::Nil | Plain::List(_)) { Ok(Self) } else { Err(wrong_type("[]interface {}", value)) }
    }
}

fn filler(letter: &str, count: i64) -> Result<String, CallError> {
    Ok(letter.repeat(check_bytes(usize::try_from(count).unwrap_or(0))?))
}

fn bcrypt() -> String {
    format!("$2a$10${}", "x".repeat(53))
}

fn pem(label: &str, lines: usize) -> String {
    format!("-----BEGIN {label}-----\n{}-----END {label}-----\n", format!("{}\n", "x".repeat(64)).repeat(lines))
}

fn certificate() -> Object {
    Object::Certificate { cert: pem("CERTIFICATE", 17).into(), key: pem("RSA PRIVATE KEY", 25).into() }
}

fn decode(text: &str) -> Result<String, &'static str> {
    let bytes = BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")).map_err(|_| "illegal base64 data")?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

const AES_BLOCK: usize = 16;

/// A fake ciphertext of the real one's length: one block, then the text padded to whole blocks.
fn encrypt(text: &str) -> String {
    let padding = "\0".repeat(AES_BLOCK - text.len() % AES_BLOCK);
    if text.is_empty() {
        String::new()
    } else {
        BASE64_STANDARD.encode(["x".repeat(AES_BLOCK), text.into(), padding].concat())
    }
}

fn decrypt(text: &str) -> Result<String, &'static str> {
    Ok(decode(text)?.trim_end_matches('\0').chars().skip(AES_BLOCK).collect())
}
