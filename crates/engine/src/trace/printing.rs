//! Turns values into plain ones, and into text with spans.

use values_why_base::limits::STRING_BYTES;

use super::budget::MAP_STEPS;
use super::ledger::{FlowId, Taint};
use super::machine::Machine;
use super::notes::Note;
use super::paths::{NO_PATH, PathId, Uses};
use super::rewrites::Rewriting;
use super::text::{Form, Span, Text};
use super::value::{Data, ListType, MapType, Value};
use crate::sprig::Plain;

impl Machine<'_> {
    /// The value without its origins.
    pub(super) fn plain(&mut self, value: &Value) -> Plain {
        self.plain_within(value, self.total() + STRING_BYTES as u64 / 4)
    }

    /// A list may hold one long string many times, and whoever prints it makes that many copies.
    fn plain_within(&mut self, value: &Value, most_steps: u64) -> Plain {
        let inner = |this: &mut Self, member: &Value| {
            this.pay(1 + member.as_str().map_or(0, str::len) / 8);
            this.descend(|this| this.plain_within(member, most_steps)).unwrap_or(Plain::Nil)
        };
        let size = match &value.data {
            Data::List(items, ListType::Any | ListType::Frozen) => items.len(),
            Data::List(items, _) => items.iter().map(|item| 2 + item.length().unwrap_or(0) / 8).sum(),
            Data::Map(map) => map.borrow().entries.keys().fold(MAP_STEPS, |size, key| size + 2 + key.len() / 8),
            _ => value.length().unwrap_or(0) / 64,
        };
        match &value.data {
            _ if !self.pay(size) => Plain::Nil,
            _ if self.total() > most_steps => {
                self.give_up(format!("a value is too large to print within the limit of {} MiB", STRING_BYTES >> 20));
                Plain::Nil
            }
            Data::List(items, ListType::Any | ListType::Frozen) => {
                Plain::List(items.iter().map(|item| inner(self, item)).collect())
            }
            Data::List(items, _) => Plain::Strings(items.iter().filter_map(Value::as_str).map(Into::into).collect()),
            Data::Map(map) if map.borrow().kind == MapType::KubeVersion => {
                let version = map.borrow().entries.get("String").map(Value::outline);
                version.unwrap_or(Plain::Nil)
            }
            Data::Map(map) => {
                Plain::Map(map.borrow().entries.iter().map(|(key, entry)| (key.clone(), inner(self, entry))).collect())
            }
            _ if self.spend(value.length().unwrap_or(0) / 64) => value.outline(),
            _ => Plain::Nil,
        }
    }

    /// Appends `shown`, which is how `value` looks, and the spans that say so.
    pub(super) fn write_as(&mut self, out: &mut Text, value: &Value, shown: &str) {
        if !self.afford(shown.len()) {
            return;
        }
        let start = out.text.len() as u32;
        let mut flow = self.surroundings(value, Uses::CONTENT);
        match &value.data {
            Data::Text(text) if !self.pay(text.spans.len()) => return,
            Data::Text(text) if text.text == shown => out.append(text),
            _ => {
                out.text.push_str(shown);
                let inside = self.inside(value);
                self.add_flow(&mut flow, inside);
                if let Data::Text(text) = &value.data {
                    let rewritten = self.rewrite_text(text, Rewriting::Edits);
                    self.add_flow(&mut flow, rewritten);
                }
            }
        }
        let form = if value.is_container() { Form::Dumped } else { Form::Bare };
        self.add_span(out, start, value.path, flow, form);
    }

    /// Covers the text from `start` on, unless nothing about it is worth knowing.
    pub(super) fn add_span(&mut self, out: &mut Text, start: u32, path: PathId, flow: FlowId, form: Form) {
        let ledger = &self.ledger;
        if path != NO_PATH || ledger.has_uses(flow) || ledger.has_choice(flow) || ledger.taint(flow) != Taint::NONE {
            out.spans.push(Span { start, end: out.text.len() as u32, path, flow, form, site: self.control.site() });
            self.pay(1);
        }
    }

    /// Notes something about the text from `start` on, if notes are wanted.
    pub(super) fn note(&mut self, out: &mut Text, start: usize, note: Note) {
        if let Some(notes) = &mut self.notes {
            notes.add(out, start..out.text.len(), note);
        }
    }

    /// Appends a value as Go's `%v` shows it.
    pub(super) fn write(&mut self, out: &mut Text, value: &Value) {
        match value.as_str() {
            Some(text) => self.write_as(out, value, text),
            None => {
                let shown = self.plain(value).to_string();
                self.write_as(out, value, &shown);
            }
        }
    }
}
