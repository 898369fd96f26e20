//! Keeps how a value was printed, where a function such as `b64enc` then transforms that text.

use super::Trace;
use super::ledger::{FlowId, NO_FLOW};
use super::machine::Machine;
use super::paths::NO_PATH;
use super::text::{Form, Span, Text};
use super::value::{Data, Value};

/// How much of its argument a function hands on to the reader of the manifests.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rewriting {
    /// All of it, once the reader has decoded it.
    Encodes,
    /// Some of it. The function may be there to fix a map's notation or a placeholder, but rarely a number's spelling.
    Edits,
}

/// Printed text that reaches the manifests only after a function has transformed it.
pub struct Rewrite<'t> {
    /// What the function was given.
    pub given: &'t Text,
    /// The template's output, and the span in it that came of the function's result.
    pub output: &'t str,
    pub result: &'t Span,
}

impl Machine<'_> {
    /// The flow that ties a function's result to the printed values in its argument that may be mismatches.
    pub(super) fn rewrite(&mut self, argument: &Value, rewriting: Rewriting) -> FlowId {
        if !self.control.is_live() {
            return NO_FLOW;
        }
        match &argument.data {
            Data::Text(text) => self.rewrite_text(text, rewriting),
            Data::Str(string)
                if argument.path != NO_PATH && rewriting == Rewriting::Encodes && string.contains("{{") =>
            {
                let mut text = Text::default();
                self.write_as(&mut text, argument, string);
                self.rewrite_text(&text, rewriting)
            }
            _ => NO_FLOW,
        }
    }

    pub(super) fn rewrite_text(&mut self, text: &Text, rewriting: Rewriting) -> FlowId {
        let may_be_mismatch = |span: &&Span| {
            let shown = &text.text[span.range()];
            let is_scalar =
                span.form == Form::Bare && (matches!(shown, "true" | "false") || shown.parse::<f64>().is_ok());
            is_scalar || (rewriting == Rewriting::Encodes && (span.form == Form::Dumped || shown.contains("{{")))
        };
        if !self.control.is_live() {
            return NO_FLOW;
        }
        let prints = text.spans.iter().filter(|span| span.path != NO_PATH && !span.is_note());
        let spans: Vec<Span> = prints.filter(may_be_mismatch).copied().collect();
        if spans.is_empty() || !self.afford(text.text.len()) {
            return NO_FLOW;
        }
        for span in &spans {
            self.ledger.paths.reach_mut(span.path).is_rewritten = true;
        }
        self.rewritten.push(Text { text: text.text.clone(), spans });
        self.ledger.rewritten(self.rewritten.len() - 1)
    }
}

impl Trace {
    /// Each place in the manifests that shows the result of such a function.
    pub fn rewrites(&self) -> Vec<Rewrite<'_>> {
        let mut rewrites = Vec::new();
        if self.rewritten.is_empty() {
            return rewrites;
        }
        for output in self.outputs.iter().filter(|output| output.is_printed()) {
            for result in output.text.spans.iter().filter(|span| span.start < span.end) {
                for number in self.ledger.rewritten_in(result.flow) {
                    rewrites.push(Rewrite { given: &self.rewritten[number], output: &output.text.text, result });
                }
            }
        }
        rewrites
    }
}
