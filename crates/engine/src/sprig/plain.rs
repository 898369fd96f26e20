//! A Go value with no origins.

use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use values_why_base::source::Str;
use values_why_base::yaml::scalar::{format_float, parse_integer};

use super::Object;

#[derive(Clone, Debug, PartialEq)]
pub enum Plain {
    Nil,
    Bool(bool),
    /// Go's `int`: a literal, or the result of `int` or `len`.
    Int(i64),
    /// Go's `int64`: from `--set`, `int64` or `add`.
    Int64(i64),
    Float(f64),
    Str(Str),
    /// `[]interface {}`
    List(Vec<Plain>),
    /// `[]string`
    Strings(Vec<Str>),
    Map(BTreeMap<Str, Plain>),
    /// A Go struct or named type, such as a time, a version or a certificate.
    Object(Rc<Object>),
}

impl Plain {
    /// Sprig's `int64`: whatever is not a number gives 0.
    pub fn to_int(&self) -> i64 {
        match self {
            Self::Bool(truth) => i64::from(*truth),
            Self::Int(number) | Self::Int64(number) => *number,
            Self::Float(number) if number.abs() < i64::MAX as f64 => *number as i64,
            // Go leaves this to the processor, and amd64 gives the lowest number.
            Self::Float(_) => i64::MIN,
            Self::Str(text) => {
                let zeros = |fraction: &str| !fraction.is_empty() && fraction.bytes().all(|b| b == b'0');
                let whole = text.rsplit_once('.').filter(|(_, rest)| zeros(rest)).map_or(&**text, |(whole, _)| whole);
                if whole.split('_').any(str::is_empty) {
                    return 0;
                }
                parse_integer(&whole.replace('_', "")).and_then(|number| number.try_into().ok()).unwrap_or(0)
            }
            Self::Object(object) => match **object {
                Object::Month(number) | Object::Weekday(number) => number.into(),
                _ => 0,
            },
            _ => 0,
        }
    }

    /// Sprig's `float64`: whatever is not a number gives 0.
    pub fn to_float(&self) -> f64 {
        match self {
            Self::Float(number) => *number,
            Self::Str(text) => {
                let overflowed = |number: &f64| number.is_infinite() && text.contains(|c: char| c.is_ascii_digit());
                text.parse().ok().filter(|number| !overflowed(number)).unwrap_or(0.0)
            }
            _ => self.to_int() as f64,
        }
    }

    /// Go's `%T`.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Nil => "<nil>",
            Self::List(_) => "[]interface {}",
            Self::Strings(_) => "[]string",
            Self::Map(_) => "map[string]interface {}",
            Self::Object(object) => object.type_and_kind().0,
            _ => self.kind(),
        }
    }

    /// Sprig's `kindOf`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Nil => "invalid",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Int64(_) => "int64",
            Self::Float(_) => "float64",
            Self::Str(_) => "string",
            Self::List(_) | Self::Strings(_) => "slice",
            Self::Map(_) => "map",
            Self::Object(object) => object.type_and_kind().1,
        }
    }
}

/// Go's `%v`.
impl fmt::Display for Plain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nil => f.write_str("<nil>"),
            Self::Bool(truth) => write!(f, "{truth}"),
            Self::Int(number) | Self::Int64(number) => write!(f, "{number}"),
            Self::Float(number) => f.write_str(&format_float(*number)),
            Self::Str(text) => f.write_str(text),
            Self::List(items) => write_list(f, items),
            Self::Strings(items) => write_list(f, items),
            Self::Map(entries) => {
                f.write_str("map")?;
                write_list(f, entries.iter().map(|(key, value)| Entry(key, value)))
            }
            Self::Object(object) => write!(f, "{object}"),
        }
    }
}

struct Entry<'a>(&'a str, &'a Plain);

impl fmt::Display for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.0, self.1)
    }
}

pub(super) fn write_list(f: &mut fmt::Formatter<'_>, items: impl IntoIterator<Item: fmt::Display>) -> fmt::Result {
    f.write_str("[")?;
    for (index, item) in items.into_iter().enumerate() {
        write!(f, "{}{item}", if index == 0 { "" } else { " " })?;
    }
    f.write_str("]")
}

impl From<bool> for Plain {
    fn from(truth: bool) -> Self {
        Self::Bool(truth)
    }
}

impl From<&str> for Plain {
    fn from(text: &str) -> Self {
        Self::Str(text.into())
    }
}

impl From<String> for Plain {
    fn from(text: String) -> Self {
        Self::Str(text.into())
    }
}

impl From<Object> for Plain {
    fn from(object: Object) -> Self {
        Self::Object(Rc::new(object))
    }
}
