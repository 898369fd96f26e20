//! Blocks and attributes, which are the same whether a file is in HCL or in JSON.

use std::rc::Rc;
use std::sync::Arc;

use hcl_edit::expr::Expression;
use hcl_edit::structure::{Body, Structure};

use values_why_base::source::{Place, Source};
use values_why_base::yaml::{Data, Node};

use super::syntax;

/// A block, or a whole file.
pub(super) struct Block {
    pub kind: String,
    pub labels: Vec<String>,
    pub place: Place,
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Rc<Block>>,
}

pub(super) struct Attribute {
    pub name: String,
    /// The name's place.
    pub place: Place,
    pub value: Term,
}

/// An attribute's value as it is written.
pub(super) enum Term {
    Native(Expression),
    Json(Node),
}

impl Block {
    pub(super) fn new(kind: &str, labels: Vec<String>, place: Place) -> Self {
        Self { kind: kind.into(), labels, place, attributes: Vec::new(), blocks: Vec::new() }
    }

    /// The file whose HCL is `body`.
    pub(super) fn native(source: &Arc<Source>, body: Body) -> Self {
        Self::new("", Vec::new(), source.place(0..0)).filled(source, body)
    }

    fn filled(mut self, source: &Arc<Source>, body: Body) -> Self {
        for structure in body {
            match structure {
                Structure::Attribute(attribute) => self.attributes.push(Attribute {
                    name: attribute.key.as_str().into(),
                    place: syntax::place(source, &attribute.key),
                    value: Term::Native(attribute.value),
                }),
                Structure::Block(block) => {
                    let labels = block.labels.iter().map(|label| label.as_str().into()).collect();
                    let inner = Self::new(&block.ident, labels, syntax::place(source, &block.ident));
                    self.blocks.push(Rc::new(inner.filled(source, block.body)));
                }
            }
        }
        self
    }

    pub(super) fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| attribute.name == name)
    }
}

impl Attribute {
    /// The attribute's value, if it is a string without interpolation, or a bare name.
    pub(super) fn word(&self) -> Option<&str> {
        match &self.value {
            Term::Native(expression) => expression.as_str().or(expression.as_variable().map(|name| name.as_str())),
            Term::Json(node) => node.as_str(),
        }
    }

    fn truth(&self) -> Option<bool> {
        match &self.value {
            Term::Native(expression) => expression.as_bool(),
            Term::Json(Node { data: Data::Bool(truth), .. }) => Some(*truth),
            Term::Json(_) => None,
        }
    }
}

/// A block, together with the blocks of `*_override.tf` files that change it.
#[derive(Clone)]
pub(super) struct MergedBlock {
    pub first: Rc<Block>,
    pub overrides: Vec<Rc<Block>>,
}

impl MergedBlock {
    /// The block's last label, which is its name.
    pub(super) fn label(&self) -> &str {
        self.first.labels.last().map_or("", String::as_str)
    }

    pub(super) fn versions(&self) -> impl DoubleEndedIterator<Item = &Rc<Block>> {
        std::iter::once(&self.first).chain(&self.overrides)
    }

    pub(super) fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.versions().rev().find_map(|block| block.attribute(name))
    }

    /// The nested blocks of one type, `dynamic` ones included. An override replaces them all.
    pub(super) fn blocks(&self, name: &str) -> Vec<&Rc<Block>> {
        let is_wanted = |block: &&Rc<Block>| block.kind == name || (block.kind == "dynamic" && block.labels == [name]);
        let within = self.versions().map(|block| block.blocks.iter().filter(is_wanted).collect::<Vec<_>>());
        within.rev().find(|blocks| !blocks.is_empty()).unwrap_or_default()
    }

    /// An attribute that is written as `true` or `false`.
    pub(super) fn switch(&self, name: &str) -> Option<bool> {
        self.attribute(name)?.truth()
    }
}
