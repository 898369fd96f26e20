//! The functions on lists, sets and maps.

use std::collections::BTreeSet;

use values_why_base::error::Result;

use super::Call;
use crate::terraform::eval::{field, identity, rounded};
use crate::terraform::types;
use crate::terraform::value::{Fields, Kind, Value};

/// The most numbers that `range` gives, which is Terraform's own limit.
const RANGE_ITEMS: usize = 1024;

pub(super) fn on_partly_known(call: &Call) -> Result<Option<Kind>> {
    Ok(Some(match call.name {
        "concat" => Kind::list(call.args.iter().map(Value::items).collect::<Result<Vec<_>>>()?.into_iter().flatten()),
        "merge" => {
            let mut merged = Fields::new();
            for map in call.args.iter().filter(|arg| !arg.is_null()) {
                merged.extend(Fields::clone(&*map.fields()?));
            }
            Kind::map(merged)
        }
        "flatten" => Kind::list(flatten(call.arg(0)?)?),
        "compact" => {
            let mut kept = Vec::new();
            for item in call.arg(0)?.items()?.into_iter().filter(|item| !item.is_null()) {
                let text = item.text()?;
                if item.is_unknown() {
                    kept.push(item.with(Kind::UnknownItems));
                } else if !text.string.is_empty() {
                    kept.push(item.with(Kind::Text(text)));
                }
            }
            Kind::list(kept)
        }
        "coalesce" | "coalescelist" => {
            let is_empty = |arg: &Value| match call.name {
                "coalesce" => arg.text().is_ok_and(|text| text.string.is_empty()),
                _ => arg.items().is_ok_and(|items| items.is_empty()),
            };
            let first = call.args.iter().find(|arg| !arg.is_null() && !is_empty(arg));
            let first = first.ok_or_else(|| call.error("is given only empty values"))?;
            let has_string = call.args.iter().any(|arg| matches!(arg.kind, Kind::Text(_)));
            match first.kind {
                Kind::Number(_) | Kind::Bool(_) if has_string => Kind::Text(first.text()?),
                Kind::List(_) | Kind::Set(_) if !first.has_shape() => Kind::Unknown,
                _ => first.kind.clone(),
            }
        }
        _ => return Ok(None),
    }))
}

fn flatten(list: &Value) -> Result<Vec<Value>> {
    let mut flat = Vec::new();
    for item in list.items()? {
        match item.kind {
            Kind::List(_) | Kind::Set(_) | Kind::Unknown => flat.extend(flatten(&item)?),
            _ => flat.push(item),
        }
    }
    Ok(flat)
}

/// The functions that need their arguments' lengths and keys, but not their items.
pub(super) fn on_known_shapes(call: &Call) -> Result<Option<Value>> {
    let items = |index| call.arg(index)?.items();
    let kind = match call.name {
        "element" => {
            let mut items = items(0)?;
            let index = (call.arg(1)?.number()? as i64).checked_rem_euclid(items.len() as i64);
            return Ok(Some(items.swap_remove(index.ok_or_else(|| call.error("is given an empty list"))? as usize)));
        }
        "one" => match &items(0)?[..] {
            [] => Kind::Null,
            [only] => return Ok(Some(only.clone())),
            _ => return Err(call.error("is given several items")),
        },
        "length" => Kind::Number(match call.arg(0)? {
            collection if collection.is_collection() => collection.children().count(),
            other => other.str()?.chars().count(),
        } as f64),
        "keys" => Kind::list(call.arg(0)?.fields()?.iter().map(|(key, (place, _))| Value::string(key, place))),
        "values" => Kind::list(call.arg(0)?.fields()?.values().map(|(_, value)| value.clone())),
        "reverse" => Kind::list(items(0)?.into_iter().rev()),
        "slice" => {
            let items = items(0)?;
            let range = call.arg(1)?.index()?..call.arg(2)?.index()?;
            Kind::list(items.get(range).ok_or_else(|| call.error("reaches outside its list"))?.to_vec())
        }
        "zipmap" => {
            let keys = items(0)?;
            let values = items(1)?;
            if keys.len() != values.len() {
                return Err(call.error("needs as many keys as values"));
            }
            Kind::map(keys.iter().zip(values).map(|(key, value)| field(key, value)).collect::<Result<Vec<_>>>()?)
        }
        _ => return Ok(None),
    };
    Ok(Some(kind.at(call.place)))
}

pub(super) fn on_known(call: &Call) -> Result<Option<Kind>> {
    let items = |index| call.arg(index)?.items();
    let position = || {
        let wanted = identity(call.arg(1)?);
        items(0).map(|items| items.iter().position(|item| identity(item) == wanted))
    };
    let truths = || items(0)?.iter().map(|item| Ok(!item.is_null() && item.bool()?)).collect::<Result<Vec<_>>>();
    Ok(Some(match call.name {
        "contains" => Kind::Bool(position()?.is_some()),
        "index" => Kind::Number(position()?.ok_or_else(|| call.error("does not find the item"))? as f64),
        "alltrue" => Kind::Bool(!truths()?.contains(&false)),
        "anytrue" => Kind::Bool(truths()?.contains(&true)),
        "distinct" => {
            let mut seen = BTreeSet::new();
            Kind::list(items(0)?.into_iter().filter(|item| seen.insert(identity(item))))
        }
        "sort" => {
            let mut sorted = items(0)?.iter().map(|item| types::to("string", item)).collect::<Result<Vec<_>>>()?;
            sorted.sort_by_cached_key(|item| item.str().ok());
            Kind::list(sorted)
        }
        "setunion" | "setintersection" | "setsubtract" => {
            let mut kept = items(0)?;
            for other in &call.args[1..] {
                let members: BTreeSet<_> = other.items()?.iter().map(identity).collect();
                match call.name {
                    "setunion" => kept.extend(other.items()?),
                    name => kept.retain(|item| members.contains(&identity(item)) == (name == "setintersection")),
                }
            }
            types::set(kept)
        }
        "range" => {
            let (start, end) = match call.args {
                [start, end, ..] => (start.number()?, end.number()?),
                _ => (0.0, call.arg(0)?.number()?),
            };
            let step = call.args.get(2).map_or(Ok(if end < start { -1.0 } else { 1.0 }), Value::number)?;
            let count = ((end - start) / step).ceil() as usize;
            if count > RANGE_ITEMS {
                return Err(call.error(&format!("gives more numbers than the limit of {RANGE_ITEMS}")));
            }
            let numbers = (0..count).map(|index| Ok(rounded(start + step * index as f64)?.at(call.place)));
            Kind::list(numbers.collect::<Result<Vec<_>>>()?)
        }
        _ => return Ok(None),
    }))
}
