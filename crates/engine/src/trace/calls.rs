//! `include`, `template` and `tpl`.

use std::sync::Arc;

use values_why_base::limits::CALL_DEPTH;
use values_why_base::source::{Origin, Source, Str};

use super::fault::FaultKind;
use super::ledger::{Cause, FlowId, GuardId, LIVE, NO_FLOW, Sink, Taint};
use super::library::Definition;
use super::machine::Machine;
use super::paths::{NO_PATH, ROOT, Uses};
use super::text::{Form, Text};
use super::value::{Data, Value};
use crate::template::Template;

/// How often code that does not run may call `tpl` inside itself.
const TPL_ROUNDS: usize = 4;
/// How often it may call a named template inside itself, each time with a new literal string.
const MOST_ROUNDS: usize = 4;

impl Machine<'_> {
    pub(super) fn include(&mut self, name: &str, argument: &Value) -> Value {
        let Some(definition) = self.library.find(name) else {
            self.fail(FaultKind::NoSuchTemplate, &[], || format!("no template is named {name:?}"));
            return "".into();
        };
        let Definition { name, template, source, file } = &*definition;
        let run = |this: &mut Self| this.run(template, &source.text, *file, argument).out;
        self.remembered(name, argument, |this| this.call(name.clone(), template, argument, run))
    }

    fn call(&mut self, name: Str, template: &Template, argument: &Value, run: impl FnOnce(&mut Self) -> Text) -> Value {
        if !self.control.is_live() && self.is_recursion_exhausted(&name, argument) {
            let flow = self.unexplored(argument);
            return Value::computed(Data::Str("".into()), flow);
        }
        if self.control.calls().len() >= if self.control.is_live() { CALL_DEPTH } else { CALL_DEPTH / 10 } {
            // A template that is under way already has nothing more to show.
            let is_new = self.control.calls().iter().all(|call| call.name != name);
            let stop = if is_new { Self::leave_unread } else { Self::give_up };
            stop(
                self,
                format!("templates call one another deeper than the limit of {} levels", self.control.calls().len()),
            );
            return "".into();
        }
        let outer = self.control.begin_call(name, argument.clone());
        let output = run(self);
        let decided = self.control.end_call(outer);
        let flow = if template.prints_in_blocks {
            self.ledger.reason_for_unlisted_text(decided)
        } else {
            self.ledger.reason(decided)
        };
        Value { flow, ..output.into() }
    }

    /// Code that does not run has no reason to end its recursion, so it gets one round. A call that passes a new
    /// string of the chart's own, such as the name of a file to load, does other work and gets a round of its own.
    fn is_recursion_exhausted(&self, name: &Str, argument: &Value) -> bool {
        let calls = self.control.calls().iter().zip(self.control.arguments()).filter(|(call, _)| call.name == *name);
        let rounds = calls.clone().filter(|(call, _)| call.guard != self.control.guard()).count();
        if name.as_ref() == "tpl" {
            return rounds >= TPL_ROUNDS;
        }
        if rounds == 0 {
            return false;
        }
        if argument.path != NO_PATH || rounds >= MOST_ROUNDS {
            return true;
        }
        let Some(map) = argument.as_map() else { return true };
        let is_new = |(key, member): (&Str, &Value)| {
            is_own_string(member) && calls.clone().all(|(_, earlier)| has_other_own_string(earlier, key, member))
        };
        !map.borrow().entries.iter().any(is_new)
    }

    /// What a call that is not followed may read: its argument, but for any chart's whole context in it.
    fn unexplored(&mut self, argument: &Value) -> FlowId {
        let is_context = |value: &Value| value.as_map().is_some_and(|map| map.borrow().entries.contains_key("Values"));
        let parts: Vec<Value> = match argument.as_map() {
            _ if is_context(argument) => Vec::new(),
            Some(map) if argument.path == NO_PATH => map.borrow().entries.values().cloned().collect(),
            _ if argument.path == NO_PATH && argument.is_container() => argument.items().to_vec(),
            _ => vec![argument.clone()],
        };
        let is_root = |value: &Value| value.path == ROOT;
        let parts: Vec<Value> = parts.into_iter().filter(|part| !is_context(part) && !is_root(part)).collect();
        self.contents(&parts)
    }

    /// `include` with a name that may come from the values, and so might have been that of a sibling.
    pub(super) fn include_computed(&mut self, name: &Value, argument: &Value) -> Value {
        let flow = self.content(name);
        self.enter(flow);
        if self.ledger.taint(flow).any(Taint::UNFOLLOWED) {
            self.leave_unfollowed("a template's name comes from code that it does not know".into());
            return Value::computed(Data::Str("".into()), flow);
        }
        if self.library.find(name.as_str().unwrap_or_default()).is_none() {
            let message = || format!("no template is named {:?}", name.as_str().unwrap_or_default());
            self.fail(FaultKind::NoSuchTemplate, std::slice::from_ref(name), message);
        }
        if let Data::Text(text) = &name.data
            && self.ledger.has_uses(flow)
        {
            let spans = || text.spans.iter().filter(|span| !span.is_note());
            let start = spans().map(|span| span.start as usize).min().unwrap_or(0);
            let end = spans().map(|span| span.end as usize).max().unwrap_or(0);
            let prefix = &text.text[..start];
            let suffix = &text.text[end..];
            if prefix.len() + suffix.len() > 0 && self.budget.walks_untaken() {
                let mut others = self.library.names_like(prefix, suffix);
                self.spend(others.len());
                others.retain(|other| **other != text.text);
                let guard = self.inner_guard(Cause::Branch, flow);
                others.iter().for_each(|other| self.walk_output(guard, |this| this.include(other, argument)));
            }
        }
        self.include(name.as_str().unwrap_or_default(), argument)
    }

    /// Walks code that does not run, as if its result would be printed.
    pub(super) fn walk_output(&mut self, guard: GuardId, walk: impl FnOnce(&mut Self) -> Value) {
        self.untaken(guard, |this| {
            let output = walk(this);
            let flow = this.content(&output);
            this.enter(flow);
        });
    }

    pub(super) fn tpl(&mut self, template: &Value, context: &Value) -> Value {
        for alternative in template.alternatives().iter().filter(|alternative| alternative.guard != LIVE) {
            if alternative.value.as_str().is_some_and(|text| text.contains("{{")) {
                let guard = self.ledger.stronger(self.control.guard(), alternative.guard);
                self.walk_output(guard, |this| this.tpl(&alternative.value, context));
            }
        }
        let mut source = Text::default();
        self.write_as(&mut source, template, template.as_str().unwrap_or_default());
        if source.spans.iter().any(|span| self.ledger.taint(span.flow).any(Taint::UNFOLLOWED)) {
            self.leave_unfollowed("a string given to tpl comes from code that it does not know".into());
        }
        if !source.text.contains("{{") {
            return source.without_no_value().into();
        }
        // A string that may change a map, or fail, counts whatever becomes of the result.
        for span in &mut source.spans {
            if self.pay(span.range().len() / 256) && span.holds_text() && source.text[span.range()].contains("{{") {
                span.form = Form::Rendered;
                self.ledger.mark(span.path, Uses::TEMPLATED, span.site, self.control.guard());
                if ["set ", "merge", "fail ", "required "].iter().any(|word| source.text[span.range()].contains(word)) {
                    self.enter_spans(&[*span], Sink::Decision);
                }
            }
        }
        let file = Source::new("tpl", source.text.as_str(), Origin::Stream);
        let parsed = match self.library.compile_string(&file) {
            Ok(parsed) if self.spend(source.text.len() / 4) => parsed,
            Ok(_) => return source.into(),
            Err(error) if error.is_past_limit => {
                self.leave_unread(format!("a string given to tpl is {}", error.message));
                return source.into();
            }
            Err(error) => {
                self.enter_spans(&source.spans, Sink::Decision);
                self.fail(FaultKind::BadTemplate, std::slice::from_ref(template), || format!("tpl: {}", error.message));
                // A newer Helm may know what stands there, and the rest of the string still says which keys it reads.
                let Ok(parsed) = self.library.compile_string_leniently(&file) else { return source.into() };
                parsed
            }
        };
        let define = |this: &mut Self, name: &Str, template: &Arc<_>| {
            let template = Arc::clone(template);
            let source = Arc::clone(&file);
            this.memo.forget_since(0);
            (name.clone(), this.library.define(Definition { name: name.clone(), template, source, file: None }))
        };
        let replaced: Vec<_> = parsed.defines.iter().map(|(name, template)| define(self, name, template)).collect();
        let result = self.call("tpl".into(), &parsed.main, context, |this| {
            let frame = this.run(&parsed.main, &file.text, None, context);
            let mut output = Text::remapped(frame.out.text, &source.spans, &frame.kept);
            output.spans.extend(frame.out.spans);
            output.without_no_value()
        });
        for (name, old) in replaced.into_iter().rev() {
            self.memo.forget_since(0);
            self.library.restore(name, old);
        }
        result
    }
}

fn is_own_string(value: &Value) -> bool {
    matches!(value.data, Data::Str(_)) && value.path == NO_PATH && value.flow == NO_FLOW
}

/// Whether `map` has a string of the chart's own at `key` that is not `string`.
fn has_other_own_string(map: &Value, key: &str, string: &Value) -> bool {
    let differs = |other: &Value| is_own_string(other) && other.as_str() != string.as_str();
    map.as_map().is_some_and(|map| map.borrow().entries.get(key).is_some_and(differs))
}
