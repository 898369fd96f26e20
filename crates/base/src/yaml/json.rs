//! JSON as nodes with their places, which `serde_json` does not give and the YAML reader gives slowly.

use std::sync::Arc;

use super::scalar::resolve;
use super::{Data, Entry, Node};
use crate::source::{Source, Str};

/// Only text that `serde_json` takes is walked, so the walk meets no fault and no deep nesting.
pub fn parse_json(source: &Arc<Source>) -> serde_json::Result<Node> {
    serde_json::from_str::<serde_json::Value>(&source.text)?;
    Walk { source, at: 0 }.node()
}

struct Walk<'a> {
    source: &'a Arc<Source>,
    at: usize,
}

impl Walk<'_> {
    fn skip(&mut self, is_skipped: impl Fn(u8) -> bool) {
        self.at += self.source.text.as_bytes()[self.at..].iter().take_while(|&&byte| is_skipped(byte)).count();
    }

    /// The first byte of the next value or closing bracket.
    fn next(&mut self) -> u8 {
        self.skip(|byte| byte.is_ascii_whitespace() || matches!(byte, b',' | b':'));
        self.source.text.as_bytes()[self.at]
    }

    fn node(&mut self) -> serde_json::Result<Node> {
        let first = self.next();
        let start = self.at;
        self.at += 1;
        let data = match first {
            b'[' => Data::List(self.members(Self::node)?),
            b'{' => Data::Map(self.members(Self::entry)?),
            b'"' => Data::Str(self.string()?),
            _ => {
                self.skip(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'+' | b'-'));
                resolve(&self.source.text[start..self.at]).unwrap_or(Data::Null)
            }
        };
        Ok(Node::new(data, self.source.place(start..self.at)))
    }

    fn members<T>(&mut self, member: fn(&mut Self) -> serde_json::Result<T>) -> serde_json::Result<Vec<T>> {
        let mut members = Vec::new();
        while !matches!(self.next(), b']' | b'}') {
            members.push(member(self)?);
        }
        self.at += 1;
        Ok(members)
    }

    fn entry(&mut self) -> serde_json::Result<Entry> {
        let start = self.at;
        self.at += 1;
        let key = self.string()?;
        Ok(Entry { key, place: self.source.place(start..self.at), value: self.node()? })
    }

    /// The string whose opening quote has been passed.
    fn string(&mut self) -> serde_json::Result<Str> {
        let text = &self.source.text;
        let start = self.at;
        self.skip(|byte| !matches!(byte, b'"' | b'\\'));
        if text.as_bytes()[self.at] == b'"' {
            self.at += 1;
            return Ok(text[start..self.at - 1].into());
        }
        let mut strings = serde_json::Deserializer::from_str(&text[start - 1..]).into_iter::<String>();
        let string = strings.next().transpose()?.unwrap_or_default();
        self.at = start - 1 + strings.byte_offset();
        Ok(string.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Origin;
    use crate::yaml::parse_first;

    fn source(text: &str) -> Arc<Source> {
        Source::new("", text, Origin::Stream)
    }

    #[test]
    fn values_and_places_are_those_of_the_yaml_reader() {
        let places = |node: &Node| {
            let mut places = Vec::new();
            node.clone().walk_mut(&mut |node| places.push(node.place.range()));
            places
        };
        let nested = r#" {"a": [1, -2.5e+3, true, null, [], {}], "é\"}": "x\\\n\u00e9", "" : "]", "a":"no"} "#;
        for text in [nested, "0", "\"\"", "\"\\\\\"", "[\"\\t\",\"b\"]"] {
            let source = source(text);
            let json = parse_json(&source).unwrap();
            let yaml = parse_first(&source, 0..text.len()).unwrap().0.unwrap();
            assert_eq!((json.to_json(), places(&json)), (yaml.to_json(), places(&yaml)), "{text}");
        }
    }

    #[test]
    fn it_takes_all_of_json_and_nothing_else() {
        assert_eq!(parse_json(&source(r#""\ud83d\ude00""#)).unwrap().as_str(), Some("😀"));
        for text in ["", "{a: 1}", "[1,]", "[1", "\"a", "1 2", &"[".repeat(100_000)] {
            assert!(parse_json(&source(text)).is_err(), "{text:.20}");
        }
    }
}
