//! The shape that a field must have, for built-in kinds and custom resources alike.

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use regex::Regex;

use values_why_base::go_regex;
use values_why_base::source::Str;
use values_why_base::yaml::{Data, Node};

use crate::builtin::{self, TypeId};
use crate::form::Form;

pub(super) enum Shape {
    Any,
    Boolean,
    Int32,
    Integer,
    Number,
    Text,
    /// Text in base64.
    Bytes,
    IntOrText,
    Quantity,
    List(Box<Schema>),
    /// A map whose keys are free.
    Map(Box<Schema>),
    Record(Record),
    BuiltIn(TypeId),
}

/// A shape, and the limits on a scalar of that shape.
pub(super) struct Schema {
    pub shape: Shape,
    /// The only words allowed, if there are any.
    pub words: Vec<Str>,
    pub form: Option<Form>,
    /// The form of a free map's keys.
    pub key_form: Option<Form>,
    pub limits: Option<Box<Limits>>,
}

/// What only a CRD states.
pub(super) struct Limits {
    pub range: RangeInclusive<f64>,
    pub length: RangeInclusive<usize>,
    pub pattern: Option<Pattern>,
}

/// Compiled on first use: a CRD has hundreds, and an object meets few.
pub(super) struct Pattern {
    pub text: String,
    compiled: OnceLock<Option<Regex>>,
}

/// A map whose keys are fixed.
pub(super) struct Record {
    /// A built-in type's group and name, such as `core.Probe`. A custom resource's records have none.
    pub name: Option<String>,
    pub fields: Vec<Field>,
    /// Whether other keys are kept too.
    pub is_open: bool,
}

pub(super) struct Field {
    pub name: Str,
    pub schema: Schema,
    pub is_required: bool,
    /// The minor versions that have it, unless all do.
    pub versions: Option<RangeInclusive<u8>>,
}

impl From<Shape> for Schema {
    fn from(shape: Shape) -> Self {
        Self { shape, words: Vec::new(), form: None, key_form: None, limits: None }
    }
}

impl Schema {
    pub(crate) fn record(&self) -> Option<&Record> {
        match &self.shape {
            Shape::Record(record) => Some(record),
            Shape::BuiltIn(id) => Some(builtin::record(*id)),
            _ => None,
        }
    }

    /// Whether the node is of the right type, whatever it holds. A null stands for any type.
    pub(crate) fn takes(&self, node: &Node) -> bool {
        let number = number(node);
        let is_integer = number.is_some_and(|number| number.fract() == 0.0);
        let is_text = node.as_str().is_some();
        match self.shape {
            _ if matches!(node.data, Data::Null | Data::Unknown) => true,
            Shape::Any => true,
            Shape::Boolean => matches!(node.data, Data::Bool(_)),
            Shape::Int32 | Shape::Integer => is_integer,
            Shape::Number => number.is_some(),
            Shape::Text | Shape::Bytes => is_text,
            Shape::IntOrText => is_integer || is_text,
            Shape::Quantity => number.is_some() || is_text,
            Shape::List(_) => matches!(node.data, Data::List(_)),
            Shape::Map(_) | Shape::Record(_) | Shape::BuiltIn(_) => node.is_map(),
        }
    }

    /// The type in words.
    pub(crate) fn noun(&self) -> &'static str {
        match self.shape {
            Shape::Any => "anything",
            Shape::Boolean => "true or false",
            Shape::Int32 | Shape::Integer => "a whole number",
            Shape::Number => "a number",
            Shape::Text | Shape::Bytes => "a string",
            Shape::IntOrText => "a whole number or a string",
            Shape::Quantity => "a quantity",
            Shape::List(_) => "a list",
            Shape::Map(_) | Shape::Record(_) | Shape::BuiltIn(_) => "a map",
        }
    }
}

impl Record {
    pub(crate) fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| &*field.name == name)
    }
}

impl Pattern {
    pub(crate) fn new(text: String) -> Self {
        Self { text, compiled: OnceLock::new() }
    }

    /// Whether `text` fails the pattern. If only Go can compile the pattern, all text passes.
    pub(crate) fn refuses(&self, text: &str) -> bool {
        let compiled = self.compiled.get_or_init(|| Regex::new(&go_regex::translate(&self.text)).ok());
        compiled.as_ref().is_some_and(|regex| !regex.is_match(text))
    }
}

pub(super) fn number(node: &Node) -> Option<f64> {
    match node.data {
        Data::Int(number) => Some(number as f64),
        Data::Float(number) => Some(number),
        _ => None,
    }
}

/// Whether Go reads the node as its type's zero, which a built-in kind cannot tell from a field that is left out.
pub(super) fn is_unset(node: &Node) -> bool {
    match &node.data {
        Data::Null => true,
        Data::Str(text) => text.is_empty(),
        Data::List(items) => items.is_empty(),
        _ => false,
    }
}

/// Whether another tool fills in some of the text, such as `${DOMAIN}`, `<path:vault#key>` or `ref+vault://db#key`.
pub(super) fn is_placeholder(node: &Node) -> bool {
    let Some(text) = node.as_str() else { return false };
    let is_key = |inner: &str| inner.starts_with("path:") || !inner.contains([' ', '@']);
    let has_key = text.split('<').skip(1).any(|rest| rest.split_once('>').is_some_and(|(inner, _)| is_key(inner)));
    let has_reference = text.split_once("ref+").is_some_and(|(_, rest)| rest.contains("://"));
    text.contains("${") || has_key || has_reference || (text.starts_with('<') && text.ends_with('>'))
}
