//! Writes values as YAML and JSON, with a span for each one.

use std::borrow::Cow;

use values_why_base::source::Str;
use values_why_base::yaml::scalar::format_float;
use values_why_base::yaml::write::{inline, natural_order, write_string};

use super::ledger::NO_FLOW;
use super::machine::Machine;
use super::notes::Note;
use super::paths::{NO_PATH, Uses};
use super::text::{Form, Text};
use super::value::{Data, ListType, MapType, Value};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Notation {
    Yaml,
    /// With lists indented, and no folding.
    PrettyYaml,
    Json,
    PrettyJson,
    /// With `<`, `>` and `&` left as they are.
    RawJson,
}

impl Machine<'_> {
    pub(super) fn encode(&mut self, value: &Value, notation: Notation) -> Text {
        let mut out = Text::with_line_capacity();
        self.encode_into(&mut out, value, notation, 0);
        out
    }

    /// `indent` is that of the value's own lines.
    fn encode_into(&mut self, out: &mut Text, value: &Value, notation: Notation, indent: usize) {
        let start = out.text.len();
        let is_yaml = matches!(notation, Notation::Yaml | Notation::PrettyYaml);
        if !(value.is_container() || value.is_nil()) {
            let shown = self.scalar_text(&mut out.text, value, notation, indent);
            self.write_as(out, value, &shown);
            if let Some(span) = out.spans.last_mut().filter(|span| value.path != NO_PATH && span.path == value.path) {
                span.form = Form::Encoded;
            }
            return;
        }
        if !self.pay(2 * value.length().unwrap_or(0)) {
            return;
        }
        let members = members(value, is_yaml);
        let brackets = if value.as_map().is_some() { ['{', '}'] } else { ['[', ']'] };
        let new_line = |out: &mut Text, indent: usize| {
            out.text.push('\n');
            out.text.extend(std::iter::repeat_n(' ', indent));
        };
        let is_null = matches!(value.data, Data::Nil | Data::List(_, ListType::Nil));
        match value.data {
            _ if is_null => out.text.push_str("null"),
            _ if is_yaml && !members.is_empty() => {}
            _ => out.text.push(brackets[0]),
        }
        for (position, (key, member)) in members.iter().enumerate() {
            let mut inner = indent + 2;
            if is_yaml {
                if position > 0 {
                    new_line(out, indent);
                }
                if let Some(key) = key {
                    self.write_key(out, &inline(key), member);
                }
                out.text.push(if key.is_some() { ':' } else { '-' });
                if key.is_some() && member.is_container() && member.is_true() {
                    inner = if member.as_map().is_none() && notation == Notation::Yaml { indent } else { inner };
                    new_line(out, inner);
                } else {
                    out.text.push(' ');
                }
            } else {
                if position > 0 {
                    out.text.push(',');
                }
                if notation == Notation::PrettyJson {
                    new_line(out, inner);
                }
                if let Some(key) = key {
                    self.write_key(out, &json_string(key, notation), member);
                    out.text.push_str(if notation == Notation::PrettyJson { ": " } else { ":" });
                }
            }
            if !self.spend((inner + key.as_deref().map_or(0, str::len)) / 16)
                || self.descend(|this| this.encode_into(out, member, notation, inner)).is_none()
            {
                break;
            }
        }
        if notation == Notation::PrettyJson && !members.is_empty() {
            new_line(out, indent);
        }
        if !is_null && (!is_yaml || members.is_empty()) {
            out.text.push(brackets[1]);
        }
        let flow = self.surroundings(value, Uses::WHOLE);
        self.add_span(out, start as u32, value.path, flow, Form::Tree);
        if let Some(root) = self.root_in(value).filter(|&root| root != value.path) {
            self.add_span(out, start as u32, root, NO_FLOW, Form::Tree);
        }
    }

    fn write_key(&mut self, out: &mut Text, shown: &str, member: &Value) {
        let start = out.text.len();
        out.text.push_str(shown);
        if member.path != NO_PATH {
            self.note(out, start, Note::Key(member.path));
        }
    }

    /// `before` is the text so far, since YAML folds by column. It is left as it was.
    fn scalar_text(&mut self, before: &mut String, value: &Value, notation: Notation, indent: usize) -> String {
        let text = match &value.data {
            Data::Float(number) if notation == Notation::PrettyYaml => return format_float(*number),
            Data::Float(number) if number.fract() == 0.0 && number.abs() < 1e19 => return format!("{number:.0}"),
            Data::Float(number) if notation == Notation::Yaml || !(1e-6..1e21).contains(&number.abs()) => {
                return format_float(*number);
            }
            Data::Float(number) => return number.to_string(),
            Data::Bool(_) | Data::Int(_) | Data::Int64(_) => return value.outline().to_string(),
            Data::Files(_) => return "{}".into(),
            _ => value.as_str().map_or_else(|| Cow::Owned(value.outline().to_string()), Cow::Borrowed),
        };
        match notation {
            Notation::PrettyYaml if !text.contains('\n') => inline(&text),
            Notation::Yaml | Notation::PrettyYaml => {
                let length = before.len();
                write_string(before, &text, Some(indent.max(2)));
                before.split_off(length)
            }
            _ => json_string(&text, notation),
        }
    }
}

/// A map's entries or a list's items, in the order in which they are written.
fn members(value: &Value, is_yaml: bool) -> Vec<(Option<Str>, Value)> {
    let Some(map) = value.as_map().map(|map| map.borrow()) else {
        return value.items().iter().map(|item| (None, item.clone())).collect();
    };
    let mut entries: Vec<(Str, Value)> = map.entries.iter().map(|(key, entry)| (key.clone(), entry.clone())).collect();
    if map.kind == MapType::Struct {
        entries.retain(|(key, entry)| entry.is_true() || matches!(&**key, "IsRoot" | "Repository"));
        for (key, _) in entries.iter_mut().filter(|(key, _)| &**key != "IsRoot") {
            let capitals = key.chars().take_while(char::is_ascii_uppercase).count();
            let lowered = if capitals == key.len() { capitals } else { capitals.saturating_sub(1).max(1) };
            *key = key
                .chars()
                .enumerate()
                .map(|(at, c)| if at < lowered { c.to_ascii_lowercase() } else { c })
                .collect::<String>()
                .into();
        }
    }
    if is_yaml {
        entries = sorted(entries);
    }
    entries.into_iter().map(|(key, entry)| (Some(key), entry)).collect()
}

/// Go's order is not quite transitive, which the standard sort may refuse.
fn sorted(mut entries: Vec<(Str, Value)>) -> Vec<(Str, Value)> {
    if entries.is_sorted_by(|a, b| natural_order(&a.0, &b.0).is_le()) {
        return entries;
    }
    let mut second = sorted(entries.split_off(entries.len() / 2)).into_iter().peekable();
    let mut merged = Vec::with_capacity(2 * second.len());
    for entry in sorted(entries) {
        merged.extend(std::iter::from_fn(|| second.next_if(|other| natural_order(&entry.0, &other.0).is_gt())));
        merged.push(entry);
    }
    merged.extend(second);
    merged
}

fn json_string(text: &str, notation: Notation) -> String {
    let json = serde_json::to_string(text).expect("any string can be written");
    let is_escaped = |c: char| {
        matches!(c, '\u{2028}' | '\u{2029}') || (notation != Notation::RawJson && matches!(c, '<' | '>' | '&'))
    };
    if !json.contains(is_escaped) {
        return json;
    }
    let escaped = ['\u{2028}', '\u{2029}', '<', '>', '&'].into_iter().filter(|&c| is_escaped(c));
    escaped.fold(json, |json, c| json.replace(c, &format!("\\u{:04x}", u32::from(c))))
}
