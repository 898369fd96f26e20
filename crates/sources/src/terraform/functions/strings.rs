//! The functions on strings.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex::{Captures, Regex};
use sha2::Digest;

use values_why_base::error::Result;
use values_why_base::escape::hex;
use values_why_base::limits::STRING_BYTES;
use values_why_base::percent;

use super::{Call, format};
use crate::terraform::text::Text;
use crate::terraform::value::{Kind, Value};

/// The functions that YAML passes through, which keep its places and its unknown parts.
pub(super) fn on_partly_known(call: &Call) -> Result<Option<Kind>> {
    let mut out = Text::default();
    match call.name {
        "format" if call.arg(0)?.has_shape() => return format::format(call, call.args).map(Some),
        "join" if call.args.iter().all(Value::has_shape) => {
            let separator = call.str(0)?;
            let lists = call.args[1..].iter().map(Value::items).collect::<Result<Vec<_>>>()?;
            for (index, item) in lists.iter().flatten().enumerate() {
                out.push(if index > 0 { &separator } else { "" }, call.place);
                out.embed(&*item.text()?, &item.place);
            }
        }
        "indent" if call.arg(0)?.has_shape() => {
            let margin = " ".repeat(call.arg(0)?.index()?.min(STRING_BYTES));
            let text = call.arg(1)?.text()?;
            let mut at = 0;
            for line in text.string.split_inclusive('\n') {
                out.copy(&text, at..at + line.len());
                out.push(if line.ends_with('\n') { &margin } else { "" }, call.place);
                at += line.len();
            }
        }
        "chomp" => {
            let text = call.arg(0)?.text()?;
            out = text.slice(0..text.string.trim_end_matches(['\r', '\n']).len());
        }
        "trimspace" => {
            let text = call.arg(0)?.text()?;
            out = text.slice(text.string.len() - text.string.trim_start().len()..text.string.trim_end().len());
        }
        "replace" if call.arg(1)?.has_shape() => {
            let text = call.arg(0)?.text()?;
            let search = call.str(1)?;
            let replacement = call.str(2)?;
            let pattern = search.strip_prefix('/').and_then(|rest| rest.strip_suffix('/'));
            let Ok(regex) = Regex::new(&pattern.map_or_else(|| regex::escape(&search), str::to_owned)) else {
                return Ok(None);
            };
            if pattern.is_some() && text.has_placeholder() {
                return Ok(None);
            }
            let mut at = 0;
            for captures in regex.captures_iter(&text.string) {
                let found = captures.get_match();
                let mut expanded = String::new();
                if out.weight() > STRING_BYTES || found.len() * replacement.matches('$').count() > STRING_BYTES {
                    return Ok(Some(Kind::Unknown));
                }
                if pattern.is_some() {
                    captures.expand(&replacement, &mut expanded);
                }
                out.copy(&text, at..found.start());
                let place = text.places.place_of(found.range()).unwrap_or_else(|| call.place.clone());
                out.push(if pattern.is_some() { &expanded } else { &replacement }, &place);
                at = found.end();
            }
            out.copy(&text, at..text.string.len());
        }
        _ => return Ok(None),
    }
    Ok(Some(Kind::text(out)))
}

pub(super) fn on_known(call: &Call) -> Result<Option<Kind>> {
    let string = match call.name {
        "lower" => call.str(0)?.to_lowercase(),
        "upper" => call.str(0)?.to_uppercase(),
        "title" => {
            let capitalize = |word: &str| -> String {
                word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect()
            };
            call.str(0)?.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').map(capitalize).collect()
        }
        "trim" => call.str(0)?.trim_matches(&call.str(1)?.chars().collect::<Vec<_>>()[..]).into(),
        "trimprefix" => call.str(0)?.strip_prefix(&call.str(1)?).map_or(call.str(0)?, str::to_owned),
        "trimsuffix" => call.str(0)?.strip_suffix(&call.str(1)?).map_or(call.str(0)?, str::to_owned),
        "substr" => {
            let string = call.str(0)?;
            let offset = call.arg(1)?.number()?;
            let length = call.arg(2)?.number()?;
            let start = if offset < 0.0 { offset + string.chars().count() as f64 } else { offset };
            string.chars().skip(start as usize).take(if length < 0.0 { usize::MAX } else { length as usize }).collect()
        }
        "base64encode" => base64(call.str(0)?.as_bytes()),
        "base64decode" => {
            let decoded = STANDARD.decode(call.str(0)?.replace(['\r', '\n'], "")).ok();
            decoded
                .and_then(|bytes| String::from_utf8(bytes).ok())
                .ok_or_else(|| call.error("needs Base64 of UTF-8"))?
        }
        "urlencode" => percent::query(&call.str(0)?),
        "sha1" => hex(&sha1::Sha1::digest(call.str(0)?)),
        "sha256" => hex(&sha2::Sha256::digest(call.str(0)?)),
        "sha512" => hex(&sha2::Sha512::digest(call.str(0)?)),
        _ => return to_other_types(call),
    };
    Ok(Some(call.string(&string)))
}

fn to_other_types(call: &Call) -> Result<Option<Kind>> {
    Ok(Some(match call.name {
        "startswith" => Kind::Bool(call.str(0)?.starts_with(&call.str(1)?)),
        "endswith" => Kind::Bool(call.str(0)?.ends_with(&call.str(1)?)),
        "strcontains" => Kind::Bool(call.str(0)?.contains(&call.str(1)?)),
        "split" => {
            let separator = call.str(0)?;
            let string = call.str(1)?;
            let parts = string.split(&separator).filter(|part| !separator.is_empty() || !part.is_empty());
            Kind::list(parts.map(|part| Value::string(part, call.place)))
        }
        "formatlist" => format::format_list(call)?,
        "regex" | "regexall" => {
            let pattern = call.str(0)?;
            let string = call.str(1)?;
            let Ok(regex) = Regex::new(&pattern) else { return Ok(None) };
            let mut matches = regex.captures_iter(&string).map(|captures| groups(call, &regex, &captures));
            match call.name {
                "regex" => matches.next().ok_or_else(|| call.error("finds no match"))?,
                _ => Kind::list(matches.map(|kind| kind.at(call.place))),
            }
        }
        _ => return Ok(None),
    }))
}

/// A match as Terraform gives it: a map of the named groups, a list of the unnamed ones, or else its text.
fn groups(call: &Call, regex: &Regex, captures: &Captures) -> Kind {
    let group = |found: Option<regex::Match>| found.map_or(Kind::Null, |it| call.string(it.as_str())).at(call.place);
    let mut names = regex.capture_names().flatten().peekable();
    match (names.peek(), captures.len()) {
        (Some(_), _) => Kind::map(names.map(|name| (name.into(), (call.place.clone(), group(captures.name(name)))))),
        (None, 1) => group(captures.get(0)).kind,
        (None, _) => Kind::list(captures.iter().skip(1).map(group)),
    }
}

pub(super) fn base64(bytes: &[u8]) -> String {
    STANDARD.encode(bytes)
}
