//! Reads YAML and JSON that a template wrote, and gives each value back the origin of its text.

use values_why_base::error::{Error, ErrorKind};
use values_why_base::source::{Origin, Source};
use values_why_base::yaml::{self, Node};

use super::context::scalar;
use super::ledger::{Flow, NO_FLOW, Taint};
use super::machine::Machine;
use super::paths::{NO_PATH, Uses};
use super::text::{Form, Span, Text};
use super::value::{Map, Value};

const MOST_WIDE: usize = 256;
const LARGE_FILE_BYTES: usize = 16 << 10;

/// The spans of a text, in order, that no value has taken yet.
struct Unclaimed {
    spans: Vec<(Span, bool)>,
    /// The strings that are themselves YAML, and so may hold many values.
    wide: Vec<Span>,
}

impl Unclaimed {
    fn take(&mut self, from: usize, to: usize, fits: impl Fn(&Span) -> bool) -> Vec<Span> {
        let first = self.spans.partition_point(|(span, _)| (span.start as usize) < from);
        let candidates = self.spans[first..].iter_mut().take_while(|(span, _)| span.start as usize <= to);
        let mut spans = Vec::new();
        for (span, is_taken) in candidates {
            if !*is_taken && fits(span) {
                *is_taken = true;
                spans.push(*span);
            }
        }
        spans
    }
}

impl Machine<'_> {
    /// An error still carries the text's origins, in its flow.
    pub(super) fn decode(&mut self, text: Text, is_json: bool) -> Result<Value, Value> {
        let Text { text, mut spans } = text;
        spans.retain(|span| !span.is_note());
        // A large file, read by code that does not run, says nothing about the values.
        if !self.control.is_live()
            && text.len() > LARGE_FILE_BYTES
            && spans.iter().all(|span| span.path == NO_PATH)
            && !text.contains("{{")
        {
            return Ok(Value { flow: self.spans_flow(&spans), ..Value::NIL });
        }
        spans.sort_by_key(|span| span.start);
        let is_wide = |span: &&Span| span.form != Form::Tree && text[span.range()].contains([':', '\n', ',']);
        let wide = spans.iter().filter(is_wide).take(MOST_WIDE).copied().collect();
        let mut unclaimed = Unclaimed { spans: spans.into_iter().map(|span| (span, false)).collect(), wide };
        if !self.spend(text.len() / 2) || !self.pay(6 * memchr::memchr3_iter(b',', b'[', b'{', text.as_bytes()).count())
        {
            return Ok(Value::NIL);
        }
        let parsed = if is_json {
            yaml::parse_json(&Source::new("", text, Origin::Stream))
                .map(|node| Some(node.into()))
                .map_err(|error| Error::new(error.to_string()))
        } else {
            self.documents.parse(text)
        };
        let mut result = match parsed {
            Ok(node) => Ok(node.map_or(Value::NIL, |node| self.restore(&node, &mut unclaimed))),
            Err(error) if error.kind == ErrorKind::Limit => {
                self.give_up(error.message);
                Ok(Value::NIL)
            }
            Err(error) => Err(Value::from(error.message.as_str())),
        };
        let rest: Vec<Span> = unclaimed.spans.into_iter().filter(|(_, taken)| !taken).map(|(span, _)| span).collect();
        let flow = self.spans_flow(&rest);
        let (Ok(value) | Err(value)) = &mut result;
        // The remaining spans are used once any member is, but they are no member's content.
        let flow = self.ledger.wrap(flow, Flow::Truth, Taint::NONDETERMINISTIC);
        self.add_flow(&mut value.flow, flow);
        result
    }

    fn restore(&mut self, node: &Node, unclaimed: &mut Unclaimed) -> Value {
        let range = node.place.range();
        let is_container = matches!(node.data, yaml::Data::List(_) | yaml::Data::Map(_));
        let spans = if is_container {
            unclaimed.take(range.start, range.start, |span| span.form == Form::Tree)
        } else {
            unclaimed.take(range.start, range.end, |span| span.end as usize <= range.end)
        };
        let mut value: Value = match &node.data {
            yaml::Data::List(items) => Value::list(items.iter().map(|item| self.restore(item, unclaimed)).collect()),
            yaml::Data::Map(entries) => {
                let entries =
                    entries.iter().map(|entry| (entry.key.clone(), self.restore(&entry.value, unclaimed))).collect();
                Map { entries, ..Map::default() }.into()
            }
            other => scalar(other).into(),
        };
        self.pay_for(&value);
        let fills =
            |span: &Span| is_container || (span.range().len() + 2 >= range.len() && span.form != Form::Rendered);
        let own = spans.iter().position(|span| span.path != NO_PATH && fills(span));
        for (position, span) in spans.iter().enumerate() {
            let flow = if Some(position) == own { span.flow } else { self.spans_flow(&[*span]) };
            self.add_flow(&mut value.flow, flow);
        }
        let covers = |span: &&Span| (span.start as usize) <= range.start && range.end <= span.end as usize;
        if spans.is_empty() && !is_container {
            value.flow = self.spans_flow(&unclaimed.wide.iter().filter(covers).copied().collect::<Vec<_>>());
        }
        value.path = own.map_or(NO_PATH, |position| spans[position].path);
        if let Some(map) = value.as_map() {
            let mut shape = NO_FLOW;
            for entry in map
                .borrow()
                .entries
                .values()
                .filter(|entry| self.ledger.paths[entry.path].parent != value.path)
                .cloned()
                .collect::<Vec<_>>()
            {
                let present = self.using(entry.path, Uses::PRESENCE);
                self.add_flow(&mut shape, present);
            }
            map.borrow_mut().shape = shape;
        }
        value
    }
}
