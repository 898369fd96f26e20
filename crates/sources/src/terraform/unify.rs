//! Gives several values one type, as a conditional does to its two results and a collection to its items.

use std::collections::BTreeMap;
use std::mem::discriminant;

use values_why_base::error::Result;
use values_why_base::source::Str;

use super::value::{Fields, Kind, Value};

/// What must happen to a value for it to have the common type.
pub(super) enum Conversion {
    None,
    /// Beside a string, numbers and bools become strings.
    ToString,
    /// Beside an unknown value, numbers and bools may become strings, so they are unknown too.
    ToUnknown,
    /// Objects with the same keys, key by key.
    Fields(BTreeMap<Str, Conversion>),
    /// Tuples of one length, item by item.
    Items(Vec<Conversion>),
    /// Any others become maps or lists, all of whose items share one type.
    Each(Box<Conversion>),
}

impl Conversion {
    /// For the two results of a conditional.
    pub(super) fn between(taken: &Value, other: &Value) -> Self {
        Self::of(&[taken, other], false)
    }

    /// For a value that becomes a list, a set or a map.
    pub(super) fn within(collection: &Value) -> Self {
        Self::each(&[collection])
    }

    fn each(collections: &[&Value]) -> Self {
        let items: Vec<_> = collections.iter().flat_map(|collection| collection.children()).collect();
        Self::Each(Box::new(Self::of(&items, true)))
    }

    /// Values with no common type are left alone: Terraform refuses those, or knows more of their types than
    /// is known here.
    ///
    /// `pooled` says that the values are the items of one collection, where an unknown one may well be a string.
    /// Otherwise they are the same field of a conditional's two results, which usually have the same type.
    fn of(values: &[&Value], pooled: bool) -> Self {
        let known: Vec<&Value> = values.iter().copied().filter(|it| !it.is_null() && !it.is_unknown()).collect();
        let Some(first) = known.first() else { return Self::None };
        let maps: Option<Vec<&Fields>> = known
            .iter()
            .map(|value| if let Kind::Map(fields) = &value.kind { Some(&**fields) } else { None })
            .collect();
        if !known.iter().any(|value| value.is_collection()) {
            let is_mixed = known.iter().any(|value| discriminant(&value.kind) != discriminant(&first.kind));
            let has_unknown = pooled && values.iter().any(|value| value.is_unknown());
            let has_string = known.iter().any(|value| matches!(value.kind, Kind::Text(_)));
            if has_string || (has_unknown && is_mixed) {
                Self::ToString
            } else if has_unknown {
                Self::ToUnknown
            } else {
                Self::None
            }
        } else if let Some(maps) = maps {
            if !maps.iter().all(|map| map.keys().eq(maps[0].keys())) {
                return Self::each(&known);
            }
            let column = |key: &Str| Self::of(&maps.iter().map(|map| &map[key].1).collect::<Vec<_>>(), false);
            Self::Fields(maps[0].keys().map(|key| (key.clone(), column(key))).collect())
        } else if known.iter().all(|value| matches!(value.kind, Kind::List(_) | Kind::Set(_))) {
            let rows: Vec<Vec<&Value>> = known.iter().map(|value| value.children().collect()).collect();
            if rows.iter().any(|row| row.len() != rows[0].len()) {
                return Self::each(&known);
            }
            let column = |index: usize| Self::of(&rows.iter().map(|row| row[index]).collect::<Vec<_>>(), false);
            Self::Items((0..rows[0].len()).map(column).collect())
        } else {
            Self::None
        }
    }

    pub(super) fn apply(&self, value: &Value) -> Result<Value> {
        let inner = |key: Option<&Str>, index: usize| match self {
            Self::Fields(fields) => key.and_then(|key| fields.get(key)),
            Self::Items(items) => items.get(index),
            Self::Each(each) => Some(&**each),
            _ => None,
        };
        let convert =
            |key, index, child: &Value| inner(key, index).map_or_else(|| Ok(child.clone()), |it| it.apply(child));
        let items = |items: &[Value]| {
            items.iter().enumerate().map(|(index, item)| convert(None, index, item)).collect::<Result<Vec<_>>>()
        };
        Ok(value.with(match (self, &value.kind) {
            (Self::None, _) => return Ok(value.clone()),
            (Self::ToString, Kind::Number(_) | Kind::Bool(_)) => Kind::Text(value.text()?),
            (Self::ToUnknown, Kind::Number(_) | Kind::Bool(_)) => Kind::Unknown,
            (_, Kind::List(list)) => Kind::list(items(list)?),
            (_, Kind::Set(set)) => Kind::Set(items(set)?.into()),
            (_, Kind::Map(fields)) => {
                let mut converted = Fields::new();
                for (key, (place, field)) in fields.iter() {
                    converted.insert(key.clone(), (place.clone(), convert(Some(key), 0, field)?));
                }
                Kind::map(converted)
            }
            _ => return Ok(value.clone()),
        }))
    }
}
