//! A number, a boolean or a list where a function takes only a string.

use super::{Case, Mismatch};
use crate::release::Syntax;
use crate::trace::Uses;
use crate::verdict::Entry;
use crate::yaml::Data;

pub(super) const RULE: Mismatch = Mismatch { id: "not-text", check };

fn check(case: &Case<'_>) -> Option<Entry> {
    let (given, help) = match case.leaf.value.data {
        _ if !case.uses.any(Uses::NOT_TEXT) => return None,
        Data::Bool(_) | Data::Int(_) | Data::Float(_) if case.leaf.syntax == Syntax::Flag => {
            ("a number or a boolean", "pass it with --set-string")
        }
        Data::Bool(_) | Data::Int(_) | Data::Float(_) => ("a number or a boolean", "put it in quotes"),
        Data::List(_) => ("a list", "write one string"),
        _ => return None,
    };
    Some(case.entry(format!("{given} where the chart wants a string: the template fails on it"), help))
}
