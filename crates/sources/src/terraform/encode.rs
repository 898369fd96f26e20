//! `yamlencode` and `jsonencode`, spelled as Terraform spells them, with every key at its own place.

use values_why_base::placeholder::UNNAMED;
use values_why_base::source::Place;

use super::text::Text;
use super::value::{Kind, Value};

/// Terraform's YAML folds a quoted string at the first space past this column.
const FOLD_COLUMN: usize = 80;

pub(super) fn json(value: &Value) -> Text {
    let mut out = Text::default();
    write_json(value, &mut out);
    out
}

pub(super) fn yaml(value: &Value) -> Text {
    let mut out = Text::default();
    write_yaml(value, 0, &mut out);
    if matches!(value.kind, Kind::Null | Kind::Bool(_) | Kind::Number(_)) {
        out.push("...\n", &value.place);
    }
    out
}

pub(super) fn quote(string: &str) -> String {
    serde_json::Value::from(string).to_string()
}

fn quote_json(string: &str) -> String {
    let escape = |quoted: String, c: char| quoted.replace(c, &format!("\\u{:04x}", u32::from(c)));
    ['<', '>', '&', '\u{2028}', '\u{2029}'].into_iter().fold(quote(string), escape)
}

fn write_json(value: &Value, out: &mut Text) {
    let place = &value.place;
    match &value.kind {
        Kind::Map(fields) if value.has_shape() => {
            out.push("{", place);
            for (index, (key, (key_place, field))) in fields.iter().enumerate() {
                out.push(if index > 0 { "," } else { "" }, place);
                out.push(&format!("{}:", quote_json(key)), key_place);
                write_json(field, out);
            }
            out.push("}", place);
        }
        Kind::List(items) | Kind::Set(items) if value.has_shape() => {
            out.push("[", place);
            for (index, item) in items.iter().enumerate() {
                out.push(if index > 0 { "," } else { "" }, place);
                write_json(item, out);
            }
            out.push("]", place);
        }
        Kind::Text(text) => out.push(&quote_json(&text.string), place),
        Kind::Null => out.push("null", place),
        _ => out.push(&value.str().unwrap_or_else(|_| UNNAMED.into()), place),
    }
}

/// Writes from the current column, and ends the line. Further lines get `indent` spaces.
fn write_yaml(value: &Value, indent: usize, out: &mut Text) {
    let margin = " ".repeat(indent);
    let place = &value.place;
    match &value.kind {
        Kind::Map(fields) if is_block(value) => {
            for (index, (key, (key_place, field))) in fields.iter().enumerate() {
                out.push(if index > 0 { &margin } else { "" }, key_place);
                out.push(&quote(key), key_place);
                let inner = if matches!(field.kind, Kind::List(_) | Kind::Set(_)) { indent } else { indent + 2 };
                out.push(&if is_block(field) { format!(":\n{:inner$}", "") } else { ": ".into() }, key_place);
                write_yaml(field, inner, out);
            }
        }
        Kind::List(items) | Kind::Set(items) if is_block(value) => {
            for (index, item) in items.iter().enumerate() {
                out.push(&format!("{}- ", if index > 0 { &margin } else { "" }), &item.place);
                write_yaml(item, indent + 2, out);
            }
        }
        Kind::Text(text) => write_string(&text.string, &" ".repeat(indent.max(2)), place, out),
        _ => {
            write_json(value, out);
            out.push("\n", place);
        }
    }
}

fn is_block(value: &Value) -> bool {
    match value.kind {
        Kind::Map(_) => value.depth > 0,
        Kind::List(_) | Kind::Set(_) => value.depth > 0 && value.has_shape(),
        _ => false,
    }
}

fn write_string(string: &str, margin: &str, place: &Place, out: &mut Text) {
    let needs_quotes =
        string.ends_with(' ') || string.contains(" \n") || string.contains(|c: char| c.is_control() && c != '\n');
    if string.contains('\n') && !needs_quotes {
        let width = if string.starts_with([' ', '\n']) { "2" } else { "" };
        let keeps_end = string.ends_with("\n\n") || string == "\n";
        let chomping = if keeps_end {
            "+"
        } else if string.ends_with('\n') {
            ""
        } else {
            "-"
        };
        out.push(&format!("|{width}{chomping}\n"), place);
        for line in string.lines() {
            out.push(&format!("{}{line}\n", if line.is_empty() { "" } else { margin }), place);
        }
        return;
    }
    let mut column = out.string.chars().rev().take_while(|c| *c != '\n').count();
    let quoted = quote(string);
    let mut after_space = true;
    for (index, word) in quoted.split(' ').enumerate() {
        if index > 0 {
            let folds = column > FOLD_COLUMN && !after_space && !matches!(word, "" | "\"");
            out.push(&if folds { format!("\n{margin}") } else { " ".into() }, place);
            column = if folds { margin.len() } else { column + 1 };
        }
        out.push(word, place);
        column += word.chars().count();
        after_space = word.is_empty();
    }
    out.push("\n", place);
}
