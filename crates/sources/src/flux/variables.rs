//! The `${var}` expressions of a Flux Kustomization's `postBuild`.

use std::cell::{Cell, RefCell};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use rustc_hash::FxHashMap;

use values_why_base::limits::FILE_BYTES;
use values_why_base::{pattern, placeholder};
use values_why_engine::release::Input;

/// `$$`, or `${`, an optional `#`, a name, and an operator whose argument may hold one more level of braces.
static EXPRESSION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\$|\$\{(#?)([[:word:]]+)((?:[^{}]|\{[^{}]*\})*)\}").expect("the pattern is valid"));

#[derive(Default)]
pub(super) struct Variables {
    /// Each value, and whether it comes from a Secret.
    pub values: FxHashMap<String, (String, bool)>,
    /// Whether a source that is not in the files may set further ones.
    pub is_open: bool,
    /// The names that were asked for, and replaced by nothing since no source sets them.
    pub unset: RefCell<Vec<String>>,
    pub used_secret: Cell<bool>,
    /// The text as written, such as SOPS ciphertext, of each variable whose value cannot be known.
    pub opaque: FxHashMap<String, Input>,
    /// The files that set the variables.
    pub files: Vec<Input>,
}

impl Variables {
    pub(super) fn expand(&self, text: &str) -> String {
        let mut room = FILE_BYTES as usize;
        let replace = |found: &Captures| {
            let Some(name) = found.get(2).map(|name| name.as_str()) else { return "$".to_owned() };
            let value = if room > 0 { self.evaluate(name, !found[1].is_empty(), &found[3]) } else { None };
            room = room.saturating_sub(value.as_ref().map_or(0, String::len));
            value.unwrap_or_else(|| placeholder::new(name))
        };
        EXPRESSION.replace_all(text, replace).into_owned()
    }

    fn evaluate(&self, name: &str, wants_length: bool, operator: &str) -> Option<String> {
        let value = match self.values.get(name) {
            Some((value, is_secret)) => {
                self.used_secret.set(self.used_secret.get() || *is_secret);
                value
            }
            None if self.is_open => return None,
            None => {
                if operator.is_empty() {
                    self.unset.borrow_mut().push(name.to_owned());
                }
                ""
            }
        };
        if let Some(fallback) = [":=", ":-", "="].iter().find_map(|sign| operator.strip_prefix(sign)) {
            return Some(if value.is_empty() { self.expand(fallback) } else { value.to_owned() });
        }
        match (operator, wants_length) {
            ("", false) => Some(value.to_owned()),
            _ if placeholder::is_in(value) || operator.contains(['$', '\\']) => None,
            ("", true) => Some(value.len().to_string()),
            _ => transform(value, operator),
        }
    }
}

/// The shell's string operators. `None` for one that is not known here.
fn transform(value: &str, operator: &str) -> Option<String> {
    let (first, rest) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
    let cuts = || (0..=value.len()).filter(|&at| value.is_char_boundary(at));
    let sign = ["^^", "^", ",,", ",", "##", "#", "%%", "%", "//", "/#", "/%", "/", ":"]
        .into_iter()
        .find(|sign| operator.starts_with(sign))?;
    let argument = &operator[sign.len()..];
    let (old, new) = argument.split_once('/').unwrap_or((argument, ""));
    let fits = |part: &str| pattern::matches(&argument.replace('*', "**"), part);
    Some(match sign {
        "^^" => value.to_uppercase(),
        "^" => first.to_uppercase() + rest,
        ",," => value.to_lowercase(),
        "," => first.to_lowercase() + rest,
        "#" => value[cuts().find(|&at| fits(&value[..at])).unwrap_or(0)..].to_owned(),
        "##" => value[cuts().rfind(|&at| fits(&value[..at])).unwrap_or(0)..].to_owned(),
        "%" => value[..cuts().rfind(|&at| fits(&value[at..])).unwrap_or(value.len())].to_owned(),
        "%%" => value[..cuts().find(|&at| fits(&value[at..])).unwrap_or(value.len())].to_owned(),
        "//" => value.replace(old, new),
        "/" => value.replacen(old, new, 1),
        "/#" => value.strip_prefix(old).map_or(value.to_owned(), |rest| format!("{new}{rest}")),
        "/%" => value.strip_suffix(old).map_or(value.to_owned(), |rest| format!("{rest}{new}")),
        _ => {
            let (start, length) =
                argument.split_once(':').map_or((argument, None), |(start, length)| (start, Some(length)));
            value.chars().skip(start.parse().ok()?).take(length.map_or(Ok(usize::MAX), str::parse).ok()?).collect()
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expressions_expand_as_in_the_shell() {
        let values = [("v".to_owned(), ("a.b.c".to_owned(), false))].into_iter().collect();
        let variables = Variables { values, ..Variables::default() };
        let rows = [
            ("${v} $v $${v} ${x}|", "a.b.c $v ${v} |"),
            ("${x:=1} ${x:-${v}} ${v:=1}", "1 a.b.c a.b.c"),
            ("${v^} ${v^^} ${#v} ${v:2} ${v:2:1}", "A.b.c A.B.C 5 b.c b"),
            ("${v#*.} ${v##*.} ${v%.*} ${v%%.*}", "b.c c a.b a"),
            ("${v/./-} ${v//./-} ${v/#a/x} ${v/%c/x}", "a-b.c a-b-c x.b.c a.b.x"),
        ];
        for (text, expected) in rows {
            assert_eq!(variables.expand(text), expected);
        }
    }
}
