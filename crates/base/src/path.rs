//! Key paths into a tree of values.

use std::fmt;
use std::ops::Deref;

use serde::Serialize;

use crate::source::Str;

/// One step of a path: a map's key or a list's index.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key {
    Name(Str),
    Index(usize),
}

impl Key {
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Name(name) => Some(name),
            Self::Index(_) => None,
        }
    }
}

impl From<&str> for Key {
    fn from(name: &str) -> Self {
        Self::Name(name.into())
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Index(index) => write!(f, "[{index}]"),
        }
    }
}

impl Serialize for Key {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Name(name) => serializer.serialize_str(name),
            Self::Index(index) => index.serialize(serializer),
        }
    }
}

/// A path from the root of a release's values. It prints as `a."dotted.key"[0].b`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct KeyPath(pub Vec<Key>);

impl KeyPath {
    /// Splits at every dot, as Helm does for a `condition`.
    pub fn dotted(text: &str) -> Self {
        text.split('.').map(Key::from).collect()
    }

    /// Reads a path as it prints, or as `--set` spells it.
    pub fn parse(text: &str) -> Self {
        let mut keys = Vec::new();
        let mut name = String::new();
        let mut quoted = false;
        let mut finish = |name: &mut String, index: Option<usize>| {
            if !name.is_empty() {
                keys.push(Key::from(std::mem::take(name).as_str()));
            }
            keys.extend(index.map(Key::Index));
        };
        let mut chars = text.chars();
        while let Some(c) = chars.next() {
            let index = || chars.as_str().split_once(']').and_then(|(digits, rest)| Some((digits.parse().ok()?, rest)));
            match c {
                '\\' => name.extend(chars.next()),
                '"' => quoted = !quoted,
                '.' if !quoted => finish(&mut name, None),
                '[' if !quoted => match index() {
                    Some((index, rest)) => {
                        finish(&mut name, Some(index));
                        chars = rest.chars();
                    }
                    None => name.push(c),
                },
                _ => name.push(c),
            }
        }
        finish(&mut name, None);
        Self(keys)
    }

    pub fn child(&self, key: impl Into<Key>) -> Self {
        self.join(&[key.into()])
    }

    pub fn join(&self, rest: &[Key]) -> Self {
        Self([&self.0, rest].concat())
    }

    /// The first `length` keys.
    pub fn prefix(&self, length: usize) -> Self {
        self.iter().take(length).cloned().collect()
    }

    pub fn parent(&self) -> Self {
        self.prefix(self.len().saturating_sub(1))
    }

    /// How many keys both paths start with.
    pub fn shared_start(&self, other: &[Key]) -> usize {
        self.iter().zip(other).take_while(|(a, b)| a == b).count()
    }

    /// Whether one path is the other, or lies beneath it.
    pub fn overlaps(&self, other: &[Key]) -> bool {
        self.starts_with(other) || other.starts_with(self)
    }

    /// How many keys both paths end with.
    pub fn shared_end(&self, other: &[Key]) -> usize {
        self.iter().rev().zip(other.iter().rev()).take_while(|(a, b)| a == b).count()
    }

    /// The path as the key of a `--set` argument.
    pub fn to_set_key(&self) -> String {
        self.spell(|name, out| {
            for c in name.chars() {
                if matches!(c, '.' | ',' | '=' | '[' | '\\') {
                    out.push('\\');
                }
                out.push(c);
            }
        })
    }

    /// The keys joined by dots with nothing quoted, which is what globs match.
    pub fn to_plain(&self) -> String {
        self.spell(|name, out| out.push_str(name))
    }

    fn spell(&self, write_name: impl Fn(&str, &mut String)) -> String {
        let mut out = String::new();
        for (position, key) in self.iter().enumerate() {
            match key {
                Key::Name(name) => {
                    if position > 0 {
                        out.push('.');
                    }
                    write_name(name, &mut out);
                }
                Key::Index(_) => out.push_str(&key.to_string()),
            }
        }
        out
    }
}

impl Deref for KeyPath {
    type Target = [Key];

    fn deref(&self) -> &[Key] {
        &self.0
    }
}

impl FromIterator<Key> for KeyPath {
    fn from_iter<I: IntoIterator<Item = Key>>(keys: I) -> Self {
        Self(keys.into_iter().collect())
    }
}

impl fmt::Display for KeyPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spell(|name, out| {
            if name.is_empty() || name.contains(['.', '[', '"', '\\', ' ']) {
                out.push_str(&format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"")));
            } else {
                out.push_str(name);
            }
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_spellings_read_back() {
        let path = KeyPath(vec!["a".into(), "x.io/y".into(), Key::Index(2), "b".into()]);
        assert_eq!(path.to_string(), r#"a."x.io/y"[2].b"#);
        assert_eq!(path.to_set_key(), r"a.x\.io/y[2].b");
        assert_eq!(KeyPath::parse(&path.to_string()), path);
        assert_eq!(KeyPath::parse(&path.to_set_key()), path);
    }
}
