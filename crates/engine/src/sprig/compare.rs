//! Comparisons, which in Go templates refuse to mix types.

use std::cmp::Ordering;

use super::arguments::{typed, wrong_count};
use super::{Call, Plain};

const INCOMPATIBLE: &str = "incompatible types for comparison";

pub(super) fn find(name: &str) -> Option<Call> {
    Some(match name {
        "eq" => |args| {
            let [first, others @ ..] = args else { return Err(wrong_count(args)) };
            if others.is_empty() {
                return Err("missing argument for comparison".into());
            }
            others.iter().try_fold(false, |found, other| Ok(found || equal(first, other)?)).map(Plain::Bool)
        },
        "ne" => typed!(|a: &Plain, b: &Plain| !equal(a, b)?),
        "lt" => typed!(|a: &Plain, b: &Plain| order(a, b)?.is_lt()),
        "le" => typed!(|a: &Plain, b: &Plain| order(a, b)?.is_le()),
        "gt" => typed!(|a: &Plain, b: &Plain| order(a, b)?.is_gt()),
        "ge" => typed!(|a: &Plain, b: &Plain| order(a, b)?.is_ge()),
        "deepEqual" => typed!(|a: &Plain, b: &Plain| a == b),
        _ => return None,
    })
}

fn integer(value: &Plain) -> Option<i64> {
    match value {
        Plain::Int(number) | Plain::Int64(number) => Some(*number),
        Plain::Object(object) => object.integer(),
        _ => None,
    }
}

fn equal(a: &Plain, b: &Plain) -> Result<bool, String> {
    match (a, b) {
        (Plain::Nil, _) | (_, Plain::Nil) | (Plain::Bool(_), Plain::Bool(_)) => Ok(a == b),
        _ if a.kind() == b.kind() => match a.kind() {
            "slice" | "map" => Err(format!("non-comparable type {}", b.type_name())),
            _ => Ok(a == b || integer(a).is_some_and(|a| integer(b) == Some(a))),
        },
        _ => order(a, b).map(Ordering::is_eq),
    }
}

fn order(a: &Plain, b: &Plain) -> Result<Ordering, String> {
    match (a, b) {
        (Plain::Str(a), Plain::Str(b)) => Ok(a.cmp(b)),
        // Go defines `gt` as "not `le`", which makes NaN greater.
        (Plain::Float(a), Plain::Float(b)) => Ok(a.partial_cmp(b).unwrap_or(Ordering::Greater)),
        _ => integer(a).zip(integer(b)).map(|(a, b)| a.cmp(&b)).ok_or_else(|| INCOMPATIBLE.into()),
    }
}
