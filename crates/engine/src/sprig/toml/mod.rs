//! Helm's TOML functions. All but `mustToToml` give an error as their result.

mod read;
mod write;

use super::arguments::typed;
use super::{Call, CallError, Plain};

pub(super) fn find(name: &str) -> Option<Call> {
    Some(match name {
        "toToml" => typed!(|value: &Plain| match value {
            Plain::Nil => return Err("nil has no TOML form".into()),
            _ => write::document(value).or_else(as_result)?,
        }),
        "mustToToml" => typed!(|value: &Plain| write::document(value)?),
        "fromToml" => typed!(|text: &str| Plain::Map(match read::document(text) {
            Ok(table) => table,
            Err(error) => [("Error".into(), as_result(error)?.into())].into(),
        })),
        _ => return None,
    })
}

/// An error's text as the function's result.
/// A limit stays an error, since Helm has no such limit and would not print it.
fn as_result(error: CallError) -> Result<String, CallError> {
    if matches!(error, CallError::Limit(_)) { Err(error) } else { Ok(error.to_string()) }
}

type Table = std::collections::BTreeMap<values_why_base::source::Str, Plain>;

fn is_bare(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}
