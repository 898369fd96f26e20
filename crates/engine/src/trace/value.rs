//! A template's value, with where it came from and what else it could have been.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use values_why_base::source::Str;

use super::entries::Entries;
use super::ledger::{FlowId, GuardId, NO_FLOW};
use super::paths::{NO_PATH, PathId};
use super::text::Text;
use crate::chart::Files;
use crate::sprig::{Object, Plain};

/// Counts the calls that were begun.
pub(super) type CallCount = u32;

#[derive(Clone)]
pub(super) struct Value {
    pub data: Data,
    /// Where in `.Values` it is, or would be if it is an absent value.
    pub path: PathId,
    /// What else it depends on.
    pub flow: FlowId,
    pub alternatives: Option<Rc<Vec<Alternative>>>,
}

/// A value that would stand in another's place but for a guard. With no guard, it is an absent value that only says
/// that the other was built from the map or list at its path. An alternative has no alternatives of its own.
#[derive(Clone)]
pub(super) struct Alternative {
    pub value: Value,
    pub guard: GuardId,
}

#[derive(Clone)]
pub(super) enum Data {
    Nil,
    Bool(bool),
    Int(i64),
    Int64(i64),
    Float(f64),
    Str(Str),
    Text(Rc<Text>),
    List(Rc<Vec<Value>>, ListType),
    Map(Rc<RefCell<Map>>),
    Files(Rc<Files>),
    Object(Rc<Object>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ListType {
    Any,
    /// As `Any`, in a frozen map.
    Frozen,
    Strings,
    /// Go's nil slice, which is encoded as `null`.
    Nil,
    /// `.Capabilities.APIVersions`
    Apis,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum MapType {
    #[default]
    Plain,
    /// `.Values` itself, which has methods.
    Values,
    /// A subchart's `.Values`, which its parent holds as a plain map.
    SubchartValues,
    /// A Go struct, whose JSON names start in lower case.
    Struct,
    /// `.Capabilities.KubeVersion`, a struct that prints as a version.
    KubeVersion,
}

#[derive(Clone, Default)]
pub(super) struct Map {
    pub entries: Entries,
    pub kind: MapType,
    /// What decided which keys it has.
    pub shape: FlowId,
    /// The maps that were merged into it, or would have been.
    pub merged: Vec<Alternative>,
    /// Absent values for the keys that other settings would give it.
    pub untaken_keys: Entries,
    /// Since when remembered calls may depend on it.
    pub pinned_at: Option<CallCount>,
    /// Whether it is the dot with which a chart's templates start.
    pub is_context: bool,
    /// Whether later templates can reach it. Only a trial marks this.
    pub is_shared: bool,
    /// Whether copies share it, so that it must be thawed before a template gets hold of it.
    pub is_frozen: bool,
    /// Its frozen copy, and the epoch in which that holds.
    pub snapshot: Option<(u64, Data)>,
}

impl Map {
    /// Sets or removes a key, and gives its old value.
    pub(super) fn put(&mut self, key: Str, value: Option<Value>) -> Option<Value> {
        match value {
            Some(value) => self.entries.insert(key, value),
            None => self.entries.remove(&key),
        }
    }

    /// A new map with the same members.
    pub(super) fn copy(&self) -> Self {
        Self { pinned_at: None, is_context: false, is_shared: false, is_frozen: false, snapshot: None, ..self.clone() }
    }
}

impl Data {
    /// Whether it is the same scalar, or the very same map or list.
    pub(super) fn is_identical(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Nil, Self::Nil) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) | (Self::Int64(a), Self::Int64(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::Str(a), Self::Str(b)) => a == b,
            (Self::List(a, a_type), Self::List(b, b_type)) => Rc::ptr_eq(a, b) && a_type == b_type,
            (Self::Map(a), Self::Map(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }
}

impl From<Data> for Value {
    fn from(data: Data) -> Self {
        Self { data, path: NO_PATH, flow: NO_FLOW, alternatives: None }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Data::Str(text.into()).into()
    }
}

impl From<Text> for Value {
    fn from(text: Text) -> Self {
        Data::Text(Rc::new(text)).into()
    }
}

impl From<Map> for Value {
    fn from(map: Map) -> Self {
        Data::Map(Rc::new(RefCell::new(map))).into()
    }
}

impl From<Plain> for Value {
    fn from(plain: Plain) -> Self {
        match plain {
            Plain::Nil => Self::NIL,
            Plain::Bool(value) => Data::Bool(value).into(),
            Plain::Int(value) => Data::Int(value).into(),
            Plain::Int64(value) => Data::Int64(value).into(),
            Plain::Float(value) => Data::Float(value).into(),
            Plain::Str(text) => Data::Str(text).into(),
            Plain::List(items) => Self::list(items.into_iter().map(Self::from).collect()),
            Plain::Strings(items) => Self::strings(items.into_iter().map(|text| Data::Str(text).into()).collect()),
            Plain::Map(entries) => {
                Self::map(MapType::Plain, entries.into_iter().map(|(key, value)| (key, value.into())))
            }
            Plain::Object(object) => Data::Object(object).into(),
        }
    }
}

impl Value {
    pub(super) const NIL: Self = Self::absent(NO_PATH);

    pub(super) const fn absent(path: PathId) -> Self {
        Self { data: Data::Nil, path, flow: NO_FLOW, alternatives: None }
    }

    pub(super) fn computed(data: Data, flow: FlowId) -> Self {
        Self { data, path: NO_PATH, flow, alternatives: None }
    }

    pub(super) fn list(items: Vec<Self>) -> Self {
        Data::List(Rc::new(items), ListType::Any).into()
    }

    pub(super) fn strings(items: Vec<Self>) -> Self {
        Data::List(Rc::new(items), ListType::Strings).into()
    }

    pub(super) fn map<K: Into<Str>>(kind: MapType, entries: impl IntoIterator<Item = (K, Self)>) -> Self {
        Map { entries: entries.into_iter().map(|(key, value)| (key.into(), value)).collect(), kind, ..Map::default() }
            .into()
    }

    #[inline]
    pub(super) fn as_str(&self) -> Option<&str> {
        match &self.data {
            Data::Str(text) => Some(text),
            Data::Text(text) => Some(&text.text),
            _ => None,
        }
    }

    pub(super) fn as_map(&self) -> Option<&Rc<RefCell<Map>>> {
        match &self.data {
            Data::Map(map) => Some(map),
            _ => None,
        }
    }

    /// A list's items, or none.
    pub(super) fn items(&self) -> &[Self] {
        match &self.data {
            Data::List(items, _) => items,
            _ => &[],
        }
    }

    /// A map's members or a list's items.
    pub(super) fn members(&self) -> Vec<Self> {
        self.as_map().map_or_else(|| self.items().to_vec(), |map| map.borrow().entries.values().cloned().collect())
    }

    pub(super) fn alternatives(&self) -> &[Alternative] {
        self.alternatives.as_deref().map_or(&[], Vec::as_slice)
    }

    pub(super) fn push_alternative(&mut self, new: Alternative) {
        match self.alternatives.as_mut().and_then(Rc::get_mut) {
            Some(own) => own.push(new),
            None => self.alternatives = Some(Rc::new(self.alternatives().iter().cloned().chain([new]).collect())),
        }
    }

    /// With the maps that were merged into it.
    pub(super) fn all_alternatives(&self) -> Cow<'_, [Alternative]> {
        match self.as_map().map(|map| map.borrow()).filter(|map| !map.merged.is_empty()) {
            Some(map) => [self.alternatives(), &map.merged].concat().into(),
            None => self.alternatives().into(),
        }
    }

    /// Itself, without its alternatives.
    pub(super) fn alone(&self) -> Self {
        Self { data: self.data.clone(), alternatives: None, ..*self }
    }

    pub(super) fn is_nil(&self) -> bool {
        matches!(self.data, Data::Nil)
    }

    pub(super) fn is_container(&self) -> bool {
        matches!(self.data, Data::List(..) | Data::Map(_))
    }

    /// Whether any of `others` [is the same](Self::is_same).
    pub(super) fn is_among<'v>(&self, mut others: impl Iterator<Item = &'v Self>) -> bool {
        match self.data {
            _ if self.path != NO_PATH => others.any(|other| other.path == self.path),
            Data::Map(_) | Data::List(..) | Data::Text(_) | Data::Str(_) => others.any(|other| self.is_same(other)),
            _ => false,
        }
    }

    /// Whether it is the same value of `.Values`, or the very same map or list.
    #[inline]
    pub(super) fn is_same(&self, other: &Self) -> bool {
        match (&self.data, &other.data) {
            _ if self.path != NO_PATH || other.path != NO_PATH => self.path == other.path,
            (Data::Map(a), Data::Map(b)) => Rc::ptr_eq(a, b),
            (Data::List(a, _), Data::List(b, _)) => Rc::ptr_eq(a, b),
            (Data::Text(a), Data::Text(b)) => Rc::ptr_eq(a, b),
            (Data::Str(a), Data::Str(b)) => self.flow == other.flow && a == b,
            _ => false,
        }
    }

    pub(super) fn is_true(&self) -> bool {
        match &self.data {
            Data::Nil => false,
            Data::Bool(value) => *value,
            Data::Int(value) | Data::Int64(value) => *value != 0,
            Data::Float(value) => *value != 0.0,
            Data::Object(object) => !matches!(&**object, Object::Bytes(bytes) if bytes.is_empty()),
            _ => self.length() != Some(0),
        }
    }

    pub(super) fn length(&self) -> Option<usize> {
        match &self.data {
            Data::List(items, _) => Some(items.len()),
            Data::Map(map) => Some(map.borrow().entries.len()),
            Data::Files(files) => Some(files.len()),
            Data::Object(object) => match &**object {
                Object::Bytes(bytes) => Some(bytes.len()),
                _ => None,
            },
            _ => self.as_str().map(str::len),
        }
    }

    /// The value without its origins and, if it is a map or list, without what is in it.
    pub(super) fn outline(&self) -> Plain {
        match &self.data {
            Data::Nil => Plain::Nil,
            Data::Bool(value) => Plain::Bool(*value),
            Data::Int(value) => Plain::Int(*value),
            Data::Int64(value) => Plain::Int64(*value),
            Data::Float(value) => Plain::Float(*value),
            Data::Str(text) => Plain::Str(text.clone()),
            Data::Text(text) => Plain::Str(text.text.as_str().into()),
            Data::List(_, ListType::Any | ListType::Frozen) => Plain::List(Vec::new()),
            Data::List(..) => Plain::Strings(Vec::new()),
            Data::Map(_) | Data::Files(_) => Plain::Map(BTreeMap::new()),
            Data::Object(object) => Plain::Object(Rc::clone(object)),
        }
    }
}
