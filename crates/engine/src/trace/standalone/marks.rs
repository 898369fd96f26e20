//! Rewrites a template so that its output has a span for all that it prints, and no branch is taken on a guess.

use std::sync::Arc;

use crate::chart::compiled::Numbering;
use crate::template::{Branch, Parsed, Pipeline, Span as Range, Statement, Term};
use crate::trace::functions::Tracked;
use crate::trace::ledger::{NO_FLOW, Taint};
use crate::trace::machine::Machine;
use crate::trace::paths::{NO_PATH, Site};
use crate::trace::text::{Form, Span, Text};
use crate::trace::value::{Data, Value};

/// The functions that the rewritten template calls. No template can spell their names.
pub(super) fn find(name: &str) -> Option<Tracked> {
    Some(match name {
        "%literal" => literal,
        "%printed" => printed,
        "%field" => |_, a| a.first().cloned(),
        "%isUnknown" => |m, a| {
            let why = m.truth(a.first()?);
            Some(Data::Bool(m.ledger.taint(why).any(Taint::UNKNOWN)).into())
        },
        "%skipped" => |m, a| {
            m.leave_unfollowed(String::new());
            unknown(m, a)
        },
        _ => return None,
    })
}

/// A result that cannot be known.
pub(super) fn unknown(machine: &mut Machine<'_>, _: &[Value]) -> Option<Value> {
    Some(Value::computed(Data::Str("unknown".into()), machine.ledger.tainted(Taint::UNKNOWN)))
}

pub(super) fn add(parsed: &mut Parsed, text: &str, numbering: Numbering) {
    let templates = parsed.defines.iter_mut().map(|(_, template)| template).chain([&mut parsed.main]);
    for template in templates.filter_map(Arc::get_mut) {
        let spare = template.slots.max(1);
        template.slots = spare + 1;
        Marker { text, numbering, spare }.block(&mut template.body, &mut Vec::new());
    }
}

struct Marker<'a> {
    text: &'a str,
    numbering: Numbering,
    /// The slot that holds a branch's test.
    spare: usize,
}

impl Marker<'_> {
    fn call(&self, name: &str, argument: Option<Term>) -> Vec<Term> {
        (self.numbering)(name).map(Term::Function).into_iter().chain(argument).collect()
    }

    /// Adds to `assigned` the variables that the block changes.
    fn block(&self, body: &mut Vec<Statement>, assigned: &mut Vec<usize>) {
        for mut statement in std::mem::take(body) {
            match &mut statement {
                Statement::Text(span) => {
                    let text = Term::Str(self.text[span.range()].into());
                    statement = Statement::Action(pipeline(*span, Vec::new(), vec![self.call("%literal", Some(text))]));
                }
                Statement::Action(action) if action.targets.is_empty() => {
                    self.fields(action);
                    action.commands.push(self.call("%printed", None));
                }
                Statement::Action(action) | Statement::Call(_, action) => {
                    self.fields(action);
                    assigned.extend(action.targets.iter().filter(|_| action.reassigns));
                }
                Statement::If(branch) | Statement::With(branch) | Statement::Range(branch) => {
                    self.fields(&mut branch.test);
                    let (span, first_slot) = (branch.test.span, branch.first_slot);
                    let test = std::mem::replace(&mut branch.test.commands, vec![vec![Term::Variable(self.spare)]]);
                    body.push(Statement::Action(pipeline(span, vec![self.spare], test)));
                    let skip = self.skip(branch, assigned);
                    let test =
                        pipeline(span, Vec::new(), vec![self.call("%isUnknown", Some(Term::Variable(self.spare)))]);
                    statement =
                        Statement::If(Box::new(Branch { test, body: skip, otherwise: vec![statement], first_slot }));
                }
                _ => {}
            }
            body.push(statement);
        }
    }

    /// Passes each chain of fields through `%field`.
    fn fields(&self, outer: &mut Pipeline) {
        for (position, command) in outer.commands.iter_mut().enumerate() {
            let is_operand = position == 0 && command.len() == 1;
            for term in command.iter_mut().skip(usize::from(!is_operand)) {
                match term {
                    Term::Group(inner) => self.fields(inner),
                    Term::Fields(_) | Term::VariableFields(..) => {
                        let call = self.call("%field", Some(std::mem::replace(term, Term::Nil)));
                        *term = Term::Group(Box::new(pipeline(outer.span, Vec::new(), vec![call])));
                    }
                    _ => {}
                }
            }
        }
    }

    /// Marks a branch's two sides, and gives what runs in their place when its test cannot be known.
    fn skip(&self, branch: &mut Branch, assigned: &mut Vec<usize>) -> Vec<Statement> {
        let text = |statement: Option<&Statement>| match statement {
            Some(Statement::Text(span)) => &self.text[span.range()],
            _ => "",
        };
        // Whole lines stay apart from those around them.
        let is_lines = text(branch.body.first()).trim_start_matches([' ', '\r']).starts_with('\n');
        let last = text(branch.otherwise.last().or(branch.body.last()));
        let ends = [if is_lines { "\n" } else { "" }, &last[last.trim_end().len()..]];
        let (span, known) = (branch.test.span, assigned.len());
        self.block(&mut branch.body, assigned);
        self.block(&mut branch.otherwise, assigned);
        let [before, after] =
            ends.map(|text| Statement::Action(pipeline(span, Vec::new(), vec![vec![Term::Str(text.into())]])));
        let gap = |targets| Statement::Action(pipeline(span, targets, vec![self.call("%skipped", None)]));
        let outer = assigned[known..].iter().copied().filter(|slot| *slot < branch.first_slot);
        vec![gap(outer.chain([self.spare]).collect()), before, gap(Vec::new()), after]
    }
}

fn pipeline(span: Range, targets: Vec<usize>, commands: Vec<Vec<Term>>) -> Pipeline {
    Pipeline { span, targets, reassigns: false, commands }
}

fn mark(start: usize, end: usize, site: Site) -> Span {
    Span { start: start as u32, end: end as u32, path: NO_PATH, flow: NO_FLOW, form: Form::Rendered, site }
}

/// The template's own text, with a span for each line, since `indent` may move each by itself.
fn literal(machine: &mut Machine<'_>, arguments: &[Value]) -> Option<Value> {
    let (mut out, site) = (Text::default(), machine.control.site());
    for line in arguments.first()?.as_str()?.split_inclusive('\n') {
        let (start, end) = (out.text.len(), out.text.len() + line.trim_end_matches('\n').len());
        out.spans.push(mark(
            start,
            end,
            Site { start: site.start + start as u32, end: site.start + end as u32, ..site },
        ));
        out.text.push_str(line);
    }
    Some(out.into())
}

/// An action's output. That of an absent value is in doubt, since the tool may be given it in another way.
fn printed(machine: &mut Machine<'_>, arguments: &[Value]) -> Option<Value> {
    let (mut out, mut value) = (Text::default(), arguments.first()?.clone());
    if value.is_nil() {
        let absent = machine.ledger.tainted(Taint::LOOKUP);
        machine.add_flow(&mut value.flow, absent);
    }
    machine.write(&mut out, &value);
    out.spans.push(mark(0, out.text.len(), machine.control.site()));
    Some(out.into())
}
