//! A tree of values in which every key and value knows its place.

use serde_json::Value as Json;

use super::scalar::format_float;
use crate::path::{Key, KeyPath};
use crate::source::{Place, Str};

#[derive(Clone, Debug)]
pub struct Node {
    pub data: Data,
    pub place: Place,
    pub style: Style,
    /// How a number or boolean was typed, such as `1.10` or `no`.
    pub spelling: Option<Str>,
    pub sharing: Sharing,
}

#[derive(Clone, Debug)]
pub enum Data {
    Null,
    Bool(bool),
    /// Only `--set` makes integers: every number in a file is a float.
    Int(i64),
    Float(f64),
    Str(Str),
    List(Vec<Node>),
    /// The entries as written. Of a repeated key, the last counts.
    Map(Vec<Entry>),
    /// A value that is encrypted, or computed from something that is not in the files.
    Unknown,
}

impl Data {
    /// Its type in words, such as `a list`.
    pub fn shape(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "a boolean",
            Self::Int(_) | Self::Float(_) => "a number",
            Self::Str(_) => "a string",
            Self::List(_) => "a list",
            Self::Map(_) => "a map",
            Self::Unknown => "a value",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Str,
    /// The key's place.
    pub place: Place,
    pub value: Node,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// A bare scalar, or a map or list laid out by indentation.
    Plain,
    Quoted,
    /// A `|` or `>` scalar.
    Block,
    /// A map or list in brackets.
    Flow,
}

/// A node's part in YAML anchors. An alias's nodes have the alias's place, and their original's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    None,
    Original(u32),
    Copy(u32),
}

impl Node {
    pub fn new(data: Data, place: Place) -> Self {
        Self { data, place, style: Style::Plain, spelling: None, sharing: Sharing::None }
    }

    /// A tree whose keys and values all have one place. Numbers become floats, as in a file.
    pub fn from_json(json: &Json, place: &Place) -> Self {
        let entry = |(key, value): (&String, &Json)| Entry {
            key: key.as_str().into(),
            place: place.clone(),
            value: Self::from_json(value, place),
        };
        let data = match json {
            Json::Null => Data::Null,
            Json::Bool(value) => Data::Bool(*value),
            Json::Number(number) => Data::Float(number.as_f64().unwrap_or_default()),
            Json::String(text) => Data::Str(text.as_str().into()),
            Json::Array(items) => Data::List(items.iter().map(|item| Self::from_json(item, place)).collect()),
            Json::Object(entries) => Data::Map(entries.iter().map(entry).collect()),
        };
        Self::new(data, place.clone())
    }

    pub fn to_json(&self) -> Json {
        match &self.data {
            Data::Null | Data::Unknown => Json::Null,
            Data::Bool(value) => (*value).into(),
            Data::Int(value) => (*value).into(),
            Data::Float(value) if value.fract() == 0.0 && value.abs() < 9e15 => (*value as i64).into(),
            Data::Float(value) => (*value).into(),
            Data::Str(text) => text.as_ref().into(),
            Data::List(items) => items.iter().map(Self::to_json).collect(),
            Data::Map(entries) => entries.iter().map(|entry| (entry.key.to_string(), entry.value.to_json())).collect(),
        }
    }

    /// A map's entries, or none.
    pub fn entries(&self) -> &[Entry] {
        match &self.data {
            Data::Map(entries) => entries,
            _ => &[],
        }
    }

    /// A list's items, or none.
    pub fn items(&self) -> &[Node] {
        match &self.data {
            Data::List(items) => items,
            _ => &[],
        }
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().rfind(|entry| &*entry.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value)
    }

    /// The node at a path such as `spec.chart.name`.
    pub fn find(&self, dotted: &str) -> Option<&Node> {
        dotted.split('.').try_fold(self, Self::get)
    }

    pub fn at(&self, path: &[Key]) -> Option<&Node> {
        path.iter().try_fold(self, |node, key| match key {
            Key::Name(name) => node.get(name),
            Key::Index(index) => node.items().get(*index),
        })
    }

    /// The items of the list at a dotted path, or none.
    pub fn list(&self, dotted: &str) -> &[Node] {
        self.find(dotted).map_or(&[], Self::items)
    }

    /// The scalar at a dotted path, as text.
    pub fn text(&self, dotted: &str) -> Option<String> {
        self.find(dotted)?.to_text()
    }

    /// Whether a dotted path holds `true`.
    pub fn is_on(&self, dotted: &str) -> bool {
        self.find(dotted).is_some_and(|node| matches!(node.data, Data::Bool(true)))
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.data {
            Data::Str(text) => Some(text),
            _ => None,
        }
    }

    /// A string, number or boolean as a template would print it.
    pub fn to_text(&self) -> Option<String> {
        match &self.data {
            Data::Bool(value) => Some(value.to_string()),
            Data::Int(value) => Some(value.to_string()),
            Data::Float(value) => Some(format_float(*value)),
            Data::Str(text) => Some(text.to_string()),
            _ => None,
        }
    }

    pub fn is_map(&self) -> bool {
        matches!(self.data, Data::Map(_))
    }

    pub fn is_container(&self) -> bool {
        matches!(self.data, Data::Map(_) | Data::List(_))
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    /// Calls `visit` on this node and all beneath it, parents first.
    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Node)) {
        visit(self);
        match &mut self.data {
            Data::List(items) => items.iter_mut().for_each(|item| item.walk_mut(visit)),
            Data::Map(entries) => entries.iter_mut().for_each(|entry| entry.value.walk_mut(visit)),
            _ => {}
        }
    }

    /// Replaces every place in the tree, for YAML that was cut out of another text or generated from it.
    pub fn relocate(&mut self, to: &impl Fn(&Place) -> Place) {
        self.walk_mut(&mut |node| {
            node.place = to(&node.place);
            if let Data::Map(entries) = &mut node.data {
                for entry in entries.iter_mut() {
                    entry.place = to(&entry.place);
                }
            }
        });
    }

    /// Every scalar and empty container beneath, lists opened too, with its path from here and its key's place.
    pub fn scalars(&self) -> Vec<(KeyPath, &Place, &Node)> {
        fn collect<'a>(node: &'a Node, key: &'a Place, path: KeyPath, out: &mut Vec<(KeyPath, &'a Place, &'a Node)>) {
            for entry in node.entries() {
                collect(&entry.value, &entry.place, path.child(Key::Name(entry.key.clone())), out);
            }
            for (index, item) in node.items().iter().enumerate() {
                collect(item, &item.place, path.child(Key::Index(index)), out);
            }
            if node.entries().is_empty() && node.items().is_empty() {
                out.push((path, key, node));
            }
        }
        let mut out = Vec::new();
        collect(self, &self.place, KeyPath::default(), &mut out);
        out
    }
}
