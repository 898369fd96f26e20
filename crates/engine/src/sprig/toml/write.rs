//! TOML, laid out as Helm writes it.

use super::{Table, is_bare};
use crate::sprig::arguments::check_bytes;
use crate::sprig::{CallError, Object, Plain, layout};

pub(super) fn document(value: &Plain) -> Result<String, CallError> {
    match value {
        Plain::Map(table) => {
            let mut out = String::new();
            write_table(&mut out, table, "", 0)?;
            Ok(out)
        }
        _ if is_section(value) => Err("toml: top-level values must be Go maps or structs".into()),
        _ => inline(value),
    }
}

/// Whether it is written under a header: a table, or a list of nothing but tables.
fn is_section(value: &Plain) -> bool {
    match value {
        Plain::List(items) => !items.is_empty() && items.iter().all(|item| matches!(item, Plain::Map(_))),
        _ => matches!(value, Plain::Map(_)),
    }
}

/// The entries that are not nil, with their keys spelled, and sections last.
fn entries(table: &Table) -> Vec<(String, &Plain)> {
    let spell = |key: &str| if !key.is_empty() && key.chars().all(is_bare) { key.into() } else { string(key) };
    let mut entries: Vec<_> =
        table.iter().filter(|(_, value)| **value != Plain::Nil).map(|(key, value)| (spell(key), value)).collect();
    entries.sort_by_key(|(_, value)| is_section(value));
    entries
}

fn write_table(out: &mut String, table: &Table, prefix: &str, depth: usize) -> Result<(), CallError> {
    let indent = "  ".repeat(depth);
    for (key, value) in entries(table) {
        let (sections, open, close) = match value {
            Plain::Map(_) => (std::slice::from_ref(value), "[", "]"),
            Plain::List(items) if is_section(value) => (&items[..], "[[", "]]"),
            _ => {
                *out += &format!("{indent}{key} = {}\n", inline(value)?);
                check_bytes(out.len())?;
                continue;
            }
        };
        for section in sections {
            let spacing = if !out.is_empty() && (depth == 0 || open == "[[") { "\n" } else { "" };
            *out += &format!("{spacing}{indent}{open}{prefix}{key}{close}\n");
            check_bytes(out.len())?;
            if let Plain::Map(table) = section {
                write_table(out, table, &format!("{prefix}{key}."), depth + 1)?;
            }
        }
    }
    Ok(())
}

fn inline(value: &Plain) -> Result<String, CallError> {
    let joined = |items: Result<Vec<String>, CallError>| items.map(|items| items.join(", "));
    Ok(match value {
        Plain::Nil => return Err("toml: cannot encode array with nil element".into()),
        Plain::Bool(_) | Plain::Int(_) | Plain::Int64(_) => value.to_string(),
        // From a million up this follows Helm 4, which writes an exponent. Helm 3 does not.
        Plain::Float(number) if number.fract() == 0.0 && number.abs() < 1e6 => format!("{number}.0"),
        Plain::Float(_) => value.to_string().to_lowercase(),
        Plain::Str(text) => string(text),
        Plain::List(items) => format!("[{}]", joined(items.iter().map(inline).collect())?),
        Plain::Strings(items) => format!("[{}]", joined(items.iter().map(|item| Ok(string(item))).collect())?),
        Plain::Map(table) => {
            let pairs = entries(table).into_iter().map(|(key, value)| Ok(format!("{key} = {}", inline(value)?)));
            format!("{{{}}}", joined(pairs.collect())?)
        }
        Plain::Object(object) => match &**object {
            Object::Time(time) => layout::format(time, "2006-01-02T15:04:05.999999999Z07:00"),
            _ => string(&object.to_string()),
        },
    })
}

fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\x7f', "\\u007f")
}
