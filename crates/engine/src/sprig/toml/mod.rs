//! Helm's TOML functions. All but `mustToToml` give an error as their result.

mod read;
mod write;

use super::arguments::typed;
use super::{Call, PAST_LIMIT, Plain};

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

fn as_result(error: String) -> Result<String, String> {
    if error.starts_with(PAST_LIMIT) { Err(error) } else { Ok(error) }
}

type Table = std::collections::BTreeMap<values_why_base::source::Str, Plain>;

fn is_bare(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}
