//! Terraform's values, each with its place. Any part of one may be unknown.

use std::collections::BTreeMap;
use std::rc::Rc;

use values_why_base::error::{Error, Result};
use values_why_base::placeholder::{self, UNNAMED};
use values_why_base::source::{Place, Str};
use values_why_base::yaml::{Data, Entry, Node};

use super::text::Text;

/// The fixed cost of a value, which is added to its bytes for the limits on size and steps.
pub(super) const NODE_WEIGHT: usize = 64;

#[derive(Clone)]
pub(super) struct Value {
    pub kind: Kind,
    pub place: Place,
    /// Whether all of it is sensitive.
    pub secret: bool,
    /// How a number was typed, where Terraform prints it otherwise: `1.10`.
    pub spelling: Option<Str>,
    /// The value's size and nesting depth, with shared parts counted each time. Limits on them bound every
    /// walk over it.
    pub weight: usize,
    pub depth: usize,
}

#[derive(Clone)]
pub(super) enum Kind {
    Null,
    Bool(bool),
    Number(f64),
    Text(Rc<Text>),
    List(Rc<Vec<Value>>),
    /// Sorted, with no repeats.
    Set(Rc<Vec<Value>>),
    /// The key [`UNNAMED`] stands for any number of unknown keys.
    Map(Rc<Fields>),
    Unknown,
    /// In a list, any number of unknown items.
    UnknownItems,
}

/// Each key's place and value.
pub(super) type Fields = BTreeMap<Str, (Place, Value)>;

impl Kind {
    pub(super) fn list(items: impl IntoIterator<Item = Value>) -> Self {
        Self::List(Rc::new(items.into_iter().collect()))
    }

    pub(super) fn map(fields: impl IntoIterator<Item = (Str, (Place, Value))>) -> Self {
        Self::Map(Rc::new(fields.into_iter().collect()))
    }

    pub(super) fn text(text: Text) -> Self {
        Self::Text(Rc::new(text))
    }

    pub(super) fn at(self, place: &Place) -> Value {
        let secret = match &self {
            Self::Text(text) => place.source.is_sensitive() || text.file.as_ref().is_some_and(|it| it.is_sensitive()),
            Self::Number(_) => place.source.is_sensitive(),
            _ => false,
        };
        let mut value = Value { kind: self, place: place.clone(), secret, spelling: None, weight: 0, depth: 0 };
        let own = match &value.kind {
            Self::Text(text) => text.weight(),
            Self::Map(fields) => fields.keys().map(|key| key.len()).sum(),
            _ => 0,
        };
        value.weight = value.children().fold(NODE_WEIGHT + own, |sum, child| sum.saturating_add(child.weight));
        value.depth = value.children().map(|child| child.depth + 1).max().unwrap_or(0);
        value
    }
}

/// The field that says a map has further keys, which cannot be known.
pub(super) fn unknown_keys(place: &Place) -> (Str, (Place, Value)) {
    (UNNAMED.into(), (place.clone(), Kind::Unknown.at(place)))
}

impl Value {
    pub(super) fn string(string: &str, place: &Place) -> Self {
        Kind::text(Text::new(string, place)).at(place)
    }

    pub(super) fn object<const N: usize>(fields: [(&str, Value); N], place: &Place) -> Self {
        Kind::map(fields.map(|(key, value)| (key.into(), (place.clone(), value)))).at(place)
    }

    /// A value of another kind, with this one's place, secrecy and spelling.
    pub(super) fn with(&self, kind: Kind) -> Self {
        Self { secret: self.secret, spelling: self.spelling.clone(), ..kind.at(&self.place) }
    }

    pub(super) fn secret_if(mut self, secret: bool) -> Self {
        self.secret |= secret;
        self
    }

    pub(super) fn children(&self) -> impl Iterator<Item = &Value> {
        let (items, fields, encoded) = match &self.kind {
            Kind::List(items) | Kind::Set(items) => (&items[..], None, None),
            Kind::Map(fields) => (&[][..], Some(fields), None),
            Kind::Text(text) => (&[][..], None, text.encoded.as_ref()),
            _ => (&[][..], None, None),
        };
        items.iter().chain(fields.into_iter().flat_map(|fields| fields.values().map(|(_, value)| value))).chain(encoded)
    }

    pub(super) fn has_secret(&self) -> bool {
        self.secret || self.children().any(Self::has_secret)
    }

    /// How many times it holds the bool `false`.
    pub(super) fn count_false(&self) -> usize {
        usize::from(matches!(self.kind, Kind::Bool(false))) + self.children().map(Self::count_false).sum::<usize>()
    }

    /// The same value with every place in it replaced.
    pub(super) fn relocated(&self, to: &impl Fn(&Place) -> Place) -> Self {
        let items = |items: &[Value]| Rc::new(items.iter().map(|item| item.relocated(to)).collect());
        let kind = match &self.kind {
            Kind::List(list) => Kind::List(items(list)),
            Kind::Set(set) => Kind::Set(items(set)),
            Kind::Map(fields) => {
                Kind::map(fields.iter().map(|(key, (place, value))| (key.clone(), (to(place), value.relocated(to)))))
            }
            Kind::Text(text) => {
                let mut text = Text::clone(text);
                text.places.relocate(to);
                text.encoded = text.encoded.map(|value| value.relocated(to));
                Kind::text(text)
            }
            other => other.clone(),
        };
        Self { place: to(&self.place), ..self.with(kind) }
    }

    pub(super) fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null)
    }

    pub(super) fn is_unknown(&self) -> bool {
        matches!(self.kind, Kind::Unknown | Kind::UnknownItems)
    }

    pub(super) fn is_collection(&self) -> bool {
        matches!(self.kind, Kind::List(_) | Kind::Set(_) | Kind::Map(_))
    }

    /// Whether a scalar is known, or a collection's length and keys are.
    pub(super) fn has_shape(&self) -> bool {
        match &self.kind {
            Kind::Text(text) => !text.has_placeholder(),
            Kind::List(items) | Kind::Set(items) => !items.iter().any(|item| matches!(item.kind, Kind::UnknownItems)),
            Kind::Map(fields) => !fields.contains_key(UNNAMED),
            _ => !self.is_unknown(),
        }
    }

    pub(super) fn is_known(&self) -> bool {
        self.has_shape() && self.children().all(Self::is_known)
    }

    pub(super) fn type_error(&self, wanted: &str) -> Error {
        let found = match self.kind {
            Kind::Null => "null",
            Kind::Bool(_) => "a bool",
            Kind::Number(_) => "a number",
            Kind::Text(_) => "a string",
            Kind::List(_) => "a list",
            Kind::Set(_) => "a set",
            Kind::Map(_) => "a map",
            Kind::Unknown | Kind::UnknownItems => "unknown",
        };
        Error::new(format!("Terraform needs {wanted} here, and this is {found}")).at(&self.place)
    }

    /// The value as a string, in which what is unknown is a placeholder.
    pub(super) fn text(&self) -> Result<Rc<Text>> {
        let string = match (&self.kind, &self.spelling) {
            (Kind::Text(text), _) => return Ok(text.clone()),
            (Kind::Bool(value), _) => value.to_string(),
            // Terraform's integers have more digits than a float holds.
            (Kind::Number(_), Some(typed)) if typed.bytes().all(|b| b.is_ascii_digit()) && !typed.starts_with('0') => {
                typed.to_string()
            }
            (Kind::Number(number), _) => number.to_string(),
            (Kind::Unknown | Kind::UnknownItems, _) => UNNAMED.to_owned(),
            _ => return Err(self.type_error("a string")),
        };
        Ok(Rc::new(Text::new(&string, &self.place)))
    }

    pub(super) fn str(&self) -> Result<String> {
        Ok(self.text()?.string.clone())
    }

    pub(super) fn number(&self) -> Result<f64> {
        let number = match &self.kind {
            Kind::Number(number) => Some(*number),
            Kind::Text(text) => text.string.parse().ok().filter(|number: &f64| number.is_finite()),
            _ => None,
        };
        number.ok_or_else(|| self.type_error("a number"))
    }

    pub(super) fn index(&self) -> Result<usize> {
        let whole = Some(self.number()?).filter(|number| *number >= 0.0 && number.fract() == 0.0);
        whole.map(|number| number as usize).ok_or_else(|| self.type_error("a whole number that is not negative"))
    }

    pub(super) fn bool(&self) -> Result<bool> {
        match &self.kind {
            Kind::Bool(value) => Ok(*value),
            Kind::Text(text) => text.string.parse().map_err(|_| self.type_error("a bool")),
            _ => Err(self.type_error("a bool")),
        }
    }

    /// A condition's answer, if it is known.
    pub(super) fn truth(&self) -> Result<Option<bool>> {
        if self.has_shape() { self.bool().map(Some) } else { Ok(None) }
    }

    /// The items of a list or set. An unknown one gives a single [`Kind::UnknownItems`].
    pub(super) fn items(&self) -> Result<Vec<Value>> {
        match &self.kind {
            Kind::List(items) | Kind::Set(items) => {
                Ok(items.iter().map(|item| item.clone().secret_if(self.secret)).collect())
            }
            Kind::Unknown | Kind::UnknownItems => Ok(vec![self.with(Kind::UnknownItems)]),
            _ => Err(self.type_error("a list")),
        }
    }

    pub(super) fn fields(&self) -> Result<Rc<Fields>> {
        match &self.kind {
            Kind::Map(fields) => Ok(fields.clone()),
            Kind::Unknown | Kind::UnknownItems => Ok(Rc::new([unknown_keys(&self.place)].into())),
            _ => Err(self.type_error("a map")),
        }
    }

    pub(super) fn field(&self, key: &str) -> Option<Value> {
        let Kind::Map(fields) = &self.kind else { return None };
        fields.get(key).map(|(_, value)| value.clone().secret_if(self.secret))
    }

    /// The keys and values that a loop sees. `None` stands for any number of unknown iterations.
    pub(super) fn iterations(&self) -> Result<Vec<Option<(Value, Value)>>> {
        if let Kind::Map(fields) = &self.kind {
            let iteration = |(key, (place, value)): (&Str, &(Place, Value))| {
                if &**key == UNNAMED {
                    return None;
                }
                Some((Value::string(key, place), value.clone().secret_if(self.secret)))
            };
            return Ok(fields.iter().map(iteration).collect());
        }
        let mut after_unknown = false;
        let iteration = |(index, item): (usize, Value)| {
            let is_unknown = matches!(item.kind, Kind::UnknownItems);
            after_unknown |= is_unknown;
            let key = match self.kind {
                Kind::Set(_) => item.clone(),
                _ if after_unknown => Kind::Unknown.at(&item.place),
                _ => Kind::Number(index as f64).at(&item.place),
            };
            if is_unknown { None } else { Some((key, item)) }
        };
        Ok(self.items()?.into_iter().enumerate().map(iteration).collect())
    }

    pub(super) fn from_node(node: &Node) -> Self {
        let field = |entry: &Entry| {
            if placeholder::is_in(&entry.key) {
                unknown_keys(&entry.place)
            } else {
                (entry.key.clone(), (entry.place.clone(), Self::from_node(&entry.value)))
            }
        };
        let kind = match &node.data {
            Data::Null => Kind::Null,
            Data::Bool(value) => Kind::Bool(*value),
            Data::Int(number) => Kind::Number(*number as f64),
            // Terraform reads `0755` as a decimal number.
            Data::Float(number) => {
                Kind::Number(node.spelling.as_ref().and_then(|typed| typed.parse().ok()).unwrap_or(*number))
            }
            // What fills the placeholder may make it a number, a map or anything else.
            Data::Str(string) if placeholder::is_in(string) => Kind::Unknown,
            Data::Str(string) => Kind::text(Text::new(string, &node.place)),
            Data::List(items) => Kind::list(items.iter().map(Self::from_node)),
            Data::Map(entries) => Kind::map(entries.iter().map(field)),
            Data::Unknown => Kind::Unknown,
        };
        kind.at(&node.place).spelled(node.spelling.as_deref().unwrap_or_default())
    }

    /// Remembers how a number was typed.
    pub(super) fn spelled(mut self, typed: &str) -> Self {
        let differs = matches!(self.kind, Kind::Number(number) if !typed.is_empty() && number.to_string() != typed);
        self.spelling = if differs { Some(typed.into()) } else { None };
        self
    }

    /// The tree that Helm reads from this value's encoding.
    pub(super) fn to_node(&self) -> Node {
        let entry = |(key, (place, value)): (&Str, &(Place, Value))| Entry {
            key: key.clone(),
            place: place.clone(),
            value: value.to_node(),
        };
        let data = match &self.kind {
            Kind::Map(fields) => Data::Map(fields.iter().map(entry).collect()),
            Kind::Null => Data::Null,
            Kind::Bool(value) => Data::Bool(*value),
            Kind::Number(number) => Data::Float(*number),
            Kind::Text(text) if self.has_shape() => Data::Str(text.string.as_str().into()),
            Kind::List(items) | Kind::Set(items) if self.has_shape() => {
                Data::List(items.iter().map(Self::to_node).collect())
            }
            _ => Data::Unknown,
        };
        let spelling = if matches!(data, Data::Float(_)) { self.spelling.clone() } else { None };
        Node { spelling, ..Node::new(data, self.place.clone()) }
    }
}
