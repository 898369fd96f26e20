//! Functions that build or cut text, and so keep its spans, and those that turn values into text and back.

use std::ops::Range;

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use values_why_base::limits::STRING_BYTES;

use super::lists;
use super::table::Tracked;
use crate::sprig::{self, Plain};
use crate::trace::encode::Notation;
use crate::trace::fault::FaultKind;
use crate::trace::ledger::NO_FLOW;
use crate::trace::machine::Machine;
use crate::trace::paths::Uses;
use crate::trace::rewrites::Rewriting;
use crate::trace::text::{Form, Text};
use crate::trace::value::{Data, Map, MapType, Value};

pub(super) fn find(name: &str) -> Option<Tracked> {
    Some(match name {
        "toString" => |m, a| Some(lists::as_string(m, a.first()?)),
        "print" => |m, a| Some(print(m, a, false)),
        "println" => |m, a| Some(print(m, a, true)),
        "printf" => printf,
        "cat" => |m, a| Some(spaced(m, a, "")),
        "quote" => |m, a| Some(spaced(m, a, "\"")),
        "squote" => |m, a| Some(spaced(m, a, "'")),
        "join" => join,
        "indent" => |m, a| indent(m, a, ""),
        "nindent" => |m, a| indent(m, a, "\n"),
        "replace" => replace,
        "trim" => |m, a| cut(m, a, |text, _| within(text, text.trim())),
        "trimAll" | "trimall" => |m, a| cut(m, a, trimmed),
        "trimPrefix" => |m, a| cut(m, a, |text, prefix| within(text, text.strip_prefix(prefix).unwrap_or(text))),
        "trimSuffix" => |m, a| cut(m, a, |text, suffix| within(text, text.strip_suffix(suffix).unwrap_or(text))),
        "trunc" => |m, a| cut(m, a, truncated),
        "toYaml" => |m, a| encode(m, a, Notation::Yaml),
        "toYamlPretty" => |m, a| encode(m, a, Notation::PrettyYaml),
        "toJson" => |m, a| encode(m, a, Notation::Json),
        "toPrettyJson" => |m, a| encode(m, a, Notation::PrettyJson),
        "toRawJson" => |m, a| encode(m, a, Notation::RawJson),
        "fromYaml" => |m, a| decode(m, a, false, true),
        "fromYamlArray" => |m, a| decode(m, a, false, false),
        "fromJson" => |m, a| decode(m, a, true, true),
        "mustFromJson" => |m, a| {
            let text = m.text_of(a.first()?);
            Some(m.decode(text, true).unwrap_or_else(|error| {
                m.enter(error.flow);
                m.fail(FaultKind::BadArgument, a, || "mustFromJson was given something other than JSON".into());
                Value::computed(Data::Nil, error.flow)
            }))
        },
        "fromJsonArray" => |m, a| decode(m, a, true, false),
        _ => return None,
    })
}

impl Machine<'_> {
    /// Notes that Helm would fail on an argument that is absent, or is not a string.
    pub(super) fn expect_string(&mut self, value: &Value) {
        self.mark(value.path, Uses::NEEDED);
        if value.as_str().is_none() {
            self.mark(value.path, Uses::NOT_TEXT);
            let flow = self.aspect(value, Uses::KIND);
            self.enter(flow);
            self.fail_on_type(value, || "a function that takes a string was given something else".into());
        }
    }

    fn text_of(&mut self, value: &Value) -> Text {
        self.expect_string(value);
        let mut text = Text::default();
        self.write_as(&mut text, value, value.as_str().unwrap_or_default());
        text
    }

    /// Text as a value that also depends on `settings`, and keeps the reasons of `inputs`.
    fn finish(&mut self, text: Text, inputs: &[Value], settings: &[Value]) -> Value {
        let reasons = inputs.iter().fold(NO_FLOW, |flow, input| self.ledger.both(flow, input.flow));
        let reasons = self.ledger.reason(reasons);
        let settings = self.contents(settings);
        Value { flow: self.ledger.both(reasons, settings), ..text.into() }
    }
}

fn print(machine: &mut Machine<'_>, values: &[Value], as_line: bool) -> Value {
    let mut text = Text::default();
    for (position, value) in values.iter().enumerate() {
        if position > 0 && (as_line || (value.as_str().is_none() && values[position - 1].as_str().is_none())) {
            text.text.push(' ');
        }
        machine.write(&mut text, value);
    }
    if as_line {
        text.text.push('\n');
    }
    machine.finish(text, values, &[])
}

fn printf(machine: &mut Machine<'_>, arguments: &[Value]) -> Option<Value> {
    let (format, values) = arguments.split_first()?;
    machine.expect_string(format);
    let plain: SmallVec<[Plain; 4]> = values.iter().map(|value| machine.plain(value)).collect();
    let verbs = memchr::memchr_iter(b'%', format.as_str().unwrap_or_default().as_bytes()).count();
    if !machine.pay(2 * verbs) {
        return None;
    }
    let mut text = Text::with_line_capacity();
    let mut unshown = SmallVec::<[bool; 8]>::from_elem(true, values.len());
    for (piece, index) in sprig::printf(format.as_str().unwrap_or_default(), &plain) {
        match index.filter(|&index| index < values.len()) {
            Some(index) => {
                machine.write_as(&mut text, &values[index], &piece);
                unshown[index] = false;
            }
            None if machine.pay(piece.len() / 32) => text.text.push_str(&piece),
            None => break,
        }
    }
    let unshown = values.iter().zip(unshown).filter(|(_, unshown)| *unshown).map(|(value, _)| value);
    let settings: SmallVec<[Value; 2]> = unshown.chain([format]).cloned().collect();
    Some(machine.finish(text, values, &settings))
}

/// Each value but nil, in quotes, with spaces between.
fn spaced(machine: &mut Machine<'_>, values: &[Value], quote: &str) -> Value {
    let mut text = Text::with_line_capacity();
    let mut is_first = true;
    for value in values {
        if !machine.pay(0) {
            break;
        }
        if value.is_nil() {
            machine.write_as(&mut text, value, "");
            continue;
        }
        if !is_first {
            text.text.push(' ');
        }
        is_first = false;
        let string = lists::as_string(machine, value);
        let shown = string.as_str().unwrap_or_default();
        let escaped = if quote == "\"" { Some(sprig::quote(shown)) } else { None };
        text.text.push_str(quote);
        machine.write_as(&mut text, &string, escaped.as_ref().map_or(shown, |quoted| &quoted[1..quoted.len() - 1]));
        text.text.push_str(quote);
    }
    machine.finish(text, values, &[])
}

fn join(machine: &mut Machine<'_>, arguments: &[Value]) -> Option<Value> {
    let [separator, list] = arguments else { return None };
    let list = lists::strings(machine, list)?;
    let mut text = Text::default();
    for (position, item) in list.items().iter().enumerate() {
        let separator = if position > 0 { separator.as_str().unwrap_or_default() } else { "" };
        if text.text.len() > STRING_BYTES || !machine.afford(text.text.len().min(separator.len())) {
            break;
        }
        text.text.push_str(separator);
        machine.write(&mut text, item);
    }
    let flow = machine.surroundings(&list, Uses::WHOLE);
    machine.add_span(&mut text, 0, list.path, flow, Form::Tree);
    Some(machine.finish(text, &arguments[1..], &arguments[..1]))
}

fn indent(machine: &mut Machine<'_>, arguments: &[Value], start: &str) -> Option<Value> {
    let [width, value] = arguments else { return None };
    let width = usize::try_from(width.outline().to_int()).ok()?;
    let text = machine.text_of(value);
    let lines = memchr::memchr_iter(b'\n', text.text.as_bytes()).count() + 1;
    if !machine.afford(width.saturating_mul(lines)) || !machine.pay(lines) {
        return Some("".into());
    }
    let pad = " ".repeat(width);
    let room = start.len() + width * lines + text.text.len();
    let mut result = Text { text: String::with_capacity(room) + start + &pad, spans: Vec::new() };
    result.append(&if lines > 1 { text.replaced("\n", &format!("\n{pad}")) } else { text });
    result.indent_notes(width);
    Some(machine.finish(result, &arguments[1..], &arguments[..1]))
}

fn replace(machine: &mut Machine<'_>, arguments: &[Value]) -> Option<Value> {
    let [old, new, value] = arguments else { return None };
    let text = machine.text_of(value);
    let old = old.as_str().unwrap_or("\0");
    let new = new.as_str().unwrap_or_default();
    arguments[..2].iter().for_each(|argument| machine.expect_string(argument));
    let count = text.text.matches(old).count();
    let rewritten = if count > 0 { machine.rewrite_text(&text, Rewriting::Edits) } else { NO_FLOW };
    let text = if machine.afford(count.saturating_mul(new.len())) && machine.pay(count) {
        text.replaced(old, new)
    } else {
        text
    };
    let mut result = machine.finish(text, &arguments[2..], &arguments[..2]);
    machine.add_flow(&mut result.flow, rewritten);
    Some(result)
}

/// A part of the last argument. `keep` also gets the argument before it, as text.
fn cut(machine: &mut Machine<'_>, arguments: &[Value], keep: fn(&str, &str) -> Range<usize>) -> Option<Value> {
    let (value, settings) = arguments.split_last()?;
    let text = machine.text_of(value);
    let range = keep(&text.text, &settings.first().map(|setting| setting.outline().to_string()).unwrap_or_default());
    let text = if range.len() == text.text.len() { text } else { text.slice(range) };
    Some(machine.finish(text, std::slice::from_ref(value), settings))
}

/// Where `part`, a slice of `text`, lies in it.
fn within(text: &str, part: &str) -> Range<usize> {
    let start = (part.as_ptr() as usize).saturating_sub(text.as_ptr() as usize).min(text.len() - part.len());
    start..start + part.len()
}

fn trimmed(text: &str, set: &str) -> Range<usize> {
    let unwanted: FxHashSet<char> = set.chars().collect();
    within(text, text.trim_matches(|c| unwanted.contains(&c)))
}

fn truncated(text: &str, count: &str) -> Range<usize> {
    let count: isize = count.parse().unwrap_or(isize::MAX);
    let boundary = |at: usize| (0..=at.min(text.len())).rev().find(|&at| text.is_char_boundary(at)).unwrap_or(0);
    if count < 0 { boundary(text.len().saturating_add_signed(count))..text.len() } else { 0..boundary(count as usize) }
}

fn encode(machine: &mut Machine<'_>, arguments: &[Value], notation: Notation) -> Option<Value> {
    let text = machine.encode(arguments.first()?, notation);
    Some(machine.finish(text, arguments, &[]))
}

/// Helm gives an error as a map's `Error` key, or as a list's only item.
fn decode(machine: &mut Machine<'_>, arguments: &[Value], is_json: bool, wants_map: bool) -> Option<Value> {
    let text = machine.text_of(arguments.first()?);
    let wrap = |error: Value| {
        if wants_map { Value::map(MapType::Plain, [("Error", error)]) } else { Value::list(vec![error]) }
    };
    let mut value = match machine.decode(text, is_json) {
        Ok(value) if value.is_nil() && wants_map => Value { data: Value::from(Map::default()).data, ..value },
        Ok(value) if value.is_nil() => Value { data: Value::list(Vec::new()).data, ..value },
        Ok(value) if value.is_container() && matches!(value.data, Data::Map(_)) == wants_map => value,
        Ok(value) => Value {
            flow: machine.content(&value),
            ..wrap("error unmarshaling JSON: the text is of another type".into())
        },
        Err(error) => Value { flow: error.flow, ..wrap(error) },
    };
    let reason = machine.ledger.reason(arguments[0].flow);
    machine.add_flow(&mut value.flow, reason);
    Some(value)
}
