//! Encodings, escapes and checksums.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};

use values_why_base::escape::hex;
use values_why_base::percent;

use super::arguments::{typed, within_limits};
use super::format::is_printable;
use super::{Call, Outcome, Plain};

const BASE32: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
const BASE64: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

pub(super) fn find(name: &str) -> Option<Call> {
    Some(match name {
        "b64enc" => typed!(|text: &[u8]| BASE64_STANDARD.encode(text)),
        "b64dec" => typed!(|text: &str| decode(text, BASE64, 4)),
        "b32enc" => typed!(|text: &str| encode_base32(text.as_bytes())),
        "b32dec" => typed!(|text: &str| decode(text, BASE32, 8)),
        "sha1sum" => typed!(|text: &[u8]| hex(&Sha1::digest(text))),
        "sha256sum" => typed!(|text: &[u8]| hex(&Sha256::digest(text))),
        "sha512sum" => typed!(|text: &[u8]| hex(&Sha512::digest(text))),
        "adler32sum" => typed!(|text: &str| adler32(text).to_string()),
        "html" => |args| escape(args, escape_html),
        "js" => |args| escape(args, escape_js),
        "urlquery" => |args| escape(args, percent::query),
        _ => return None,
    })
}

fn adler32(text: &str) -> u32 {
    const MODULUS: u32 = 65_521;
    let (low, high) = text.bytes().fold((1, 0), |(low, high), byte| {
        let low = (low + u32::from(byte)) % MODULUS;
        (low, (high + low) % MODULUS)
    });
    high << 16 | low
}

fn encode_base32(bytes: &[u8]) -> String {
    let group = |chunk: &[u8]| {
        let bits = chunk.iter().fold(0u64, |bits, byte| bits << 8 | u64::from(*byte)) << (8 * (5 - chunk.len()));
        let used = (chunk.len() * 8).div_ceil(5);
        (0..8).map(move |n| if n < used { char::from(BASE32[(bits >> (35 - 5 * n) & 31) as usize]) } else { '=' })
    };
    bytes.chunks(5).flat_map(group).collect()
}

/// Decodes groups of `group` digits. As in Sprig, bad input gives the text of Go's error as its result.
fn decode(text: &str, alphabet: &[u8], group: usize) -> String {
    let illegal = |at: usize| format!("illegal base{} data at input byte {at}", alphabet.len());
    let width = alphabet.len().ilog2() as usize;
    let mut bytes = Vec::new();
    let mut bits = 0u32;
    let mut digits = 0;
    let mut padding = 0;
    for (at, byte) in text.bytes().enumerate().filter(|(_, byte)| !matches!(byte, b'\r' | b'\n')) {
        let incomplete = (digits + padding) % group != 0;
        match memchr::memchr(byte, alphabet) {
            _ if byte == b'=' && incomplete && digits * width % 8 < width => padding += 1,
            Some(digit) if padding == 0 => {
                (bits, digits) = (bits << width | digit as u32, digits + 1);
                let spare = digits * width % 8;
                if spare < width {
                    bytes.push((bits >> spare) as u8);
                }
            }
            _ => return illegal(at - usize::from(padding > 0 && incomplete)),
        }
    }
    match (digits + padding) % group {
        0 => String::from_utf8_lossy(&bytes).into(),
        _ if padding > 0 => illegal(text.len()),
        left => illegal(text.len() - left),
    }
}

/// Go's escapers take any arguments, and join them as `print` does.
fn escape(args: &[Plain], escaper: fn(&str) -> String) -> Outcome {
    let is_text = |value: &Plain| matches!(value, Plain::Str(_) | Plain::Nil);
    let mut text = String::new();
    for (index, value) in args.iter().enumerate() {
        if index > 0 && !is_text(value) && !is_text(&args[index - 1]) {
            text.push(' ');
        }
        text += &if *value == Plain::Nil { "<no value>".into() } else { value.to_string() };
    }
    within_limits(escaper(&text).into())
}

fn escape_html(text: &str) -> String {
    [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&#34;"), ('\'', "&#39;"), ('\0', "\u{fffd}")]
        .iter()
        .fold(text.into(), |text: String, (from, to)| text.replace(*from, to))
}

fn escape_js(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        match c {
            '\\' | '\'' | '"' => escaped.extend(['\\', c]),
            _ if "<>&=".contains(c) || !is_printable(c) && c != '\x7f' => escaped += &format!("\\u{:04X}", c as u32),
            _ => escaped.push(c),
        }
    }
    escaped
}
