//! URLs, taken apart and put together as Go does.

use percent_encoding::{AsciiSet, percent_decode_str, utf8_percent_encode};

use values_why_base::percent::all_but;

use super::arguments::{Parameter, typed, wrong_type};
use super::{Call, Outcome, Plain};

// What each part leaves unescaped, besides letters, digits and `-_.~`.
const USER_ESCAPES: &AsciiSet = &all_but("$&+,;=");
const HOST_MARKS: &str = "!$&'()*+,;=:[]<>\"";
const HOST_ESCAPES: &AsciiSet = &all_but(HOST_MARKS);
const PATH_ESCAPES: &AsciiSet = &all_but("$&+,/:;=@");
const FRAGMENT_ESCAPES: &AsciiSet = &all_but("$&+,/:;=?@!()*");

pub(super) fn find(name: &str) -> Option<Call> {
    Some(match name {
        "urlParse" => typed!(|url: &str| parse(url).ok_or("unable to parse url")?),
        "urlJoin" => typed!(|parts: &Plain| join(parts)?),
        // Helm resolves names only with `--enable-dns`.
        "getHostByName" => typed!(|_name: &str| ""),
        _ => return None,
    })
}

fn escape(text: &str, escaped: &'static AsciiSet) -> String {
    utf8_percent_encode(text, escaped).to_string()
}

/// Go refuses a `%` that two hexadecimal digits do not follow.
fn unescape(text: &str) -> Option<String> {
    let is_escape = |rest: &str| rest.get(..2).is_some_and(|digits| digits.bytes().all(|b| b.is_ascii_hexdigit()));
    if !text.split('%').skip(1).all(is_escape) {
        return None;
    }
    Some(percent_decode_str(text).decode_utf8_lossy().into())
}

fn normal_userinfo(text: &str) -> Option<String> {
    if !text.chars().all(|c| c.is_ascii_alphanumeric() || "-._:~!$&'()*+,;=%@".contains(c)) {
        return None;
    }
    let parts = text.splitn(2, ':').map(|part| Some(escape(&unescape(part)?, USER_ESCAPES)));
    Some(parts.collect::<Option<Vec<_>>>()?.join(":"))
}

fn hostname(host: &str) -> Option<&str> {
    let (name, port) = match host.rsplit_once(':') {
        Some(parts) if !host.ends_with(']') => parts,
        _ => (host, ""),
    };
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
    let authority = marked("", &user, "@") + &escape(part("host")?, HOST_ESCAPES);
    let scheme = marked("", part("scheme")?, ":");
    let path = escape(part("path")?, PATH_ESCAPES);
    let body = match part("opaque")? {
        "" if scheme.is_empty() && authority.is_empty() && starts_like_scheme(&path) => format!("./{path}"),
        "" if scheme.is_empty() && authority.is_empty() => path,
        "" if part("host")?.is_empty() || path.starts_with('/') => marked("//", &(authority + &path), ""),
        "" => format!("//{authority}{}", marked("/", &path, "")),
        opaque => opaque.into(),
    };
    let fragment = marked("#", &escape(part("fragment")?, FRAGMENT_ESCAPES), "");
    Ok([scheme, body, marked("?", part("query")?, ""), fragment].concat().into())
}
