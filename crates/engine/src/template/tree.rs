//! A parsed template. Text and names are spans of the source, and variables are slots.

use std::ops::Range;
use std::sync::Arc;

use values_why_base::source::Str;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A file's own body, and the templates that it defines.
#[derive(Debug)]
pub struct Parsed {
    /// How many tokens its actions have, as a measure of its memory.
    pub tokens: usize,
    pub main: Arc<Template>,
    pub defines: Vec<(Str, Arc<Template>)>,
}

#[derive(Debug)]
pub struct Template {
    pub body: Vec<Statement>,
    /// How many variables are in scope at once, at most. Slot 0 is `$`.
    pub slots: usize,
    /// Whether it holds nothing but white space, and so replaces no earlier definition.
    pub is_blank: bool,
    /// Whether it prints anything inside an `if`, a `with` or a `range`.
    pub prints_in_blocks: bool,
}

#[derive(Debug)]
pub enum Statement {
    Text(Span),
    Action(Pipeline),
    If(Box<Branch>),
    With(Box<Branch>),
    Range(Box<Branch>),
    /// `template "name" argument`
    Call(Str, Pipeline),
    Break,
    Continue,
}

impl Statement {
    pub(super) fn is_block(&self) -> bool {
        matches!(self, Self::If(_) | Self::With(_) | Self::Range(_))
    }

    /// Whether it may add to the output.
    pub(super) fn prints(&self) -> bool {
        match self {
            Self::Text(_) | Self::Call(..) => true,
            Self::Action(pipeline) => pipeline.targets.is_empty(),
            Self::If(branch) | Self::With(branch) | Self::Range(branch) => {
                branch.body.iter().chain(&branch.otherwise).any(Self::prints)
            }
            Self::Break | Self::Continue => false,
        }
    }
}

#[derive(Debug)]
pub struct Branch {
    pub test: Pipeline,
    pub body: Vec<Statement>,
    pub otherwise: Vec<Statement>,
    /// The first slot that is declared inside.
    pub first_slot: usize,
}

#[derive(Debug)]
pub struct Pipeline {
    pub span: Span,
    /// The slots before `:=` or `=`.
    pub targets: Vec<usize>,
    /// Whether the targets are assigned with `=`, and not declared with `:=`.
    pub reassigns: bool,
    /// The commands between the pipes. Each is a function or method with its arguments, or one operand.
    pub commands: Vec<Vec<Term>>,
}

#[derive(Debug)]
pub enum Term {
    Dot,
    Nil,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(Str),
    Variable(usize),
    /// A function, by the number that the parser's caller gave it.
    Function(usize),
    Group(Box<Pipeline>),
    /// `.a.b` of the dot.
    Fields(Vec<Span>),
    /// `$x.a.b`
    VariableFields(usize, Vec<Span>),
    /// `(pipeline).a.b`
    Chain(Box<Term>, Vec<Span>),
}
