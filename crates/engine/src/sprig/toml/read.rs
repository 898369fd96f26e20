//! Reads TOML into the Go values that Helm gets.

use toml::Value;

use super::Table;
use crate::sprig::{CallError, Object, Plain, layout};

const TIME_LAYOUTS: [&str; 4] = ["2006-01-02T15:04:05Z07:00", "2006-01-02T15:04:05", "2006-01-02", "15:04:05"];

pub(super) fn document(text: &str) -> Result<Table, CallError> {
    table(text.parse().map_err(|error: toml::de::Error| {
        // Helm has no limit of depth, so what it makes of such a text is not known.
        if error.message().contains("recursion") {
            return CallError::Limit("depth in TOML".into());
        }
        let start = error.span().map_or(0, |span| span.start);
        let line = 1 + text.bytes().take(start).filter(|&byte| byte == b'\n').count();
        CallError::Other(format!("toml: line {line}: {}", error.message()))
    })?)
}

fn table(entries: toml::Table) -> Result<Table, CallError> {
    entries.into_iter().map(|(key, value)| Ok((key.into(), plain(value)?))).collect()
}

fn plain(value: Value) -> Result<Plain, CallError> {
    Ok(match value {
        Value::String(text) => text.into(),
        Value::Integer(number) => Plain::Int64(number),
        Value::Float(number) => Plain::Float(number),
        Value::Boolean(truth) => Plain::Bool(truth),
        Value::Datetime(time) => {
            let parsed = TIME_LAYOUTS.iter().find_map(|layout| layout::parse(layout, &time.to_string()));
            Object::Time(parsed.ok_or("toml: invalid datetime")?).into()
        }
        Value::Array(items) => Plain::List(items.into_iter().map(plain).collect::<Result<_, _>>()?),
        Value::Table(entries) => Plain::Map(table(entries)?),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_header_is_an_error_and_great_depth_is_a_limit() {
        assert!(document("[a]\n[a]\n").unwrap_err().to_string().starts_with("toml: line 2:"));
        for deep in [format!("a = {}{}", "[".repeat(300), "]".repeat(300)), format!("{}a = 1", "a.".repeat(300))] {
            assert!(matches!(document(&deep), Err(CallError::Limit(_))));
        }
    }
}
