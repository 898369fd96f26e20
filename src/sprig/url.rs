//! URLs, taken apart and put together as Go does.

use super::arguments::{Parameter, typed, wrong_type};
use super::{Call, Outcome, Plain};

// What each part leaves unescaped, besides letters, digits and `-_.~`.
const USER_MARKS: &str = "$&+,;=";
const HOST_MARKS: &str = "!$&'()*+,;=:[]<>\"";
const PATH_MARKS: &str = "$&+,/:;=@";
const FRAGMENT_MARKS: &str = "$&+,/:;=?@!()*";

pub fn find(name: &str) -> Option<Call> {
    Some(match name {
        "urlParse" => typed!(|url: &str| parse(url).ok_or("unable to parse url")?),
        "urlJoin" => typed!(|parts: &Plain| join(parts)?),
        // Helm resolves names only with `--enable-dns`.
        "getHostByName" => typed!(|_name: &str| ""),
        _ => return None,
    })
}

pub fn escape(text: &str, marks: &str) -> String {
    let mut escaped = String::new();
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || marks.as_bytes().contains(&byte) {
            escaped.push(byte.into());
        } else {
            escaped += &format!("%{byte:02X}");
        }
    }
    escaped
}

fn unescape(text: &str) -> Option<String> {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next()?);
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2).filter(|_| !piece.starts_with('+'))?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    Some(String::from_utf8_lossy(&bytes).into())
}

fn normal_userinfo(text: &str) -> Option<String> {
    if !text.chars().all(|c| c.is_ascii_alphanumeric() || "-._:~!$&'()*+,;=%@".contains(c)) {
        return None;
    }
    let parts = text.splitn(2, ':').map(|part| Some(escape(&unescape(part)?, USER_MARKS)));
    Some(parts.collect::<Option<Vec<_>>>()?.join(":"))
}

fn hostname(host: &str) -> Option<&str> {
    let (name, port) = host.rsplit_once(':').filter(|_| !host.ends_with(']')).unwrap_or((host, ""));
    let allowed = |c: char| !c.is_ascii() || c.is_ascii_alphanumeric() || "-_.~%".contains(c) || HOST_MARKS.contains(c);
    if !port.bytes().all(|b| b.is_ascii_digit()) || !name.chars().all(allowed) {
        return None;
    }
    name.strip_prefix('[').map_or(Some(name), |address| address.strip_suffix(']'))
}

fn parse(url: &str) -> Option<Plain> {
    let (url, fragment) = url.split_once('#').unwrap_or((url, ""));
    let is_scheme = |text: &str| {
        text.starts_with(|c: char| c.is_ascii_alphabetic())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    let (scheme, rest) = url.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", url));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    if url.contains(|c: char| c.is_ascii_control()) || scheme.is_empty() && starts_like_scheme(rest) {
        return None;
    }
    let (opaque, rest) = if scheme.is_empty() || rest.starts_with('/') { ("", rest) } else { (rest, "") };
    let (authority, path) = match rest.strip_prefix("//").filter(|rest| !scheme.is_empty() || !rest.starts_with('/')) {
        Some(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
        None => ("", rest),
    };
    let (userinfo, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let parts = [
        ("scheme", scheme.to_ascii_lowercase()),
        ("userinfo", normal_userinfo(userinfo)?),
        ("host", unescape(host)?),
        ("hostname", unescape(hostname(host)?)?),
        ("path", unescape(path)?),
        ("query", query.into()),
        ("opaque", opaque.into()),
        ("fragment", unescape(fragment)?),
    ];
    Some(Plain::Map(parts.into_iter().map(|(key, text)| (key.into(), text.into())).collect()))
}

fn starts_like_scheme(path: &str) -> bool {
    path.split('/').next().is_some_and(|first| first.contains(':'))
}

fn join(parts: &Plain) -> Outcome {
    let Plain::Map(parts) = parts else { return Err(wrong_type("map[string]interface {}", parts)) };
    let part = |key: &str| parts.get(key).map_or(Ok(""), <&str>::read);
    let marked = |before: &str, text: &str, after: &str| {
        if text.is_empty() { String::new() } else { [before, text, after].concat() }
    };
    let user = normal_userinfo(part("userinfo")?).ok_or("unable to parse userinfo in dict")?;
    let authority = marked("", &user, "@") + &escape(part("host")?, HOST_MARKS);
    let (scheme, path) = (marked("", part("scheme")?, ":"), escape(part("path")?, PATH_MARKS));
    let body = match part("opaque")? {
        "" if scheme.is_empty() && authority.is_empty() && starts_like_scheme(&path) => format!("./{path}"),
        "" if scheme.is_empty() && authority.is_empty() => path,
        "" if part("host")?.is_empty() || path.starts_with('/') => marked("//", &(authority + &path), ""),
        "" => format!("//{authority}{}", marked("/", &path, "")),
        opaque => opaque.into(),
    };
    let fragment = marked("#", &escape(part("fragment")?, FRAGMENT_MARKS), "");
    Ok([scheme, body, marked("?", part("query")?, ""), fragment].concat().into())
}
