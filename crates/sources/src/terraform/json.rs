//! Terraform's JSON syntax: objects that stand for blocks, and strings that are templates.

use std::rc::Rc;
use std::sync::Arc;

use values_why_base::error::{Error, Result};
use values_why_base::source::{Origin, Place, Source};
use values_why_base::yaml::{self, Data, Entry, Node};

use super::block::{Attribute, Block, Term};
use super::eval::{Evaluator, Scope, field};
use super::syntax;
use super::template::Form;
use super::value::{Fields, Kind, Value};

/// Parses a `.tf.json` file. Each key is an attribute, unless it is the name of a known type of block.
pub(super) fn parse(source: &Arc<Source>) -> Result<Block> {
    let whole = source.place(0..0);
    match &yaml::parse_all(source)?[..] {
        [root] if root.is_map() => Ok(filled(Block::new("", Vec::new(), whole), root)),
        _ => Err(Error::new("this file must hold one JSON object").at(&whole)),
    }
}

/// How many labels a nested block has, or `None` for an attribute. JSON itself does not tell the two apart.
fn labels_of(parent: &str, entry: &Entry) -> Option<usize> {
    match (parent, &*entry.key) {
        ("", "resource") => Some(2),
        ("", "module" | "variable") | ("resource", "dynamic") => Some(1),
        ("", "locals") | ("dynamic", "content") => Some(0),
        ("resource", "set" | "set_list" | "set_sensitive") if entry.value.is_map() => Some(0),
        _ => None,
    }
}

fn filled(mut block: Block, body: &Node) -> Block {
    for entry in body.entries().iter().filter(|entry| &*entry.key != "//") {
        match labels_of(&block.kind, entry) {
            Some(count) => add_blocks(&mut block, &entry.key, count, Vec::new(), &entry.place, &entry.value),
            None => block.attributes.push(Attribute {
                name: entry.key.to_string(),
                place: entry.place.clone(),
                value: Term::Json(entry.value.clone()),
            }),
        }
    }
    block
}

/// Each label is one more level of objects, and a list at any level holds several.
fn add_blocks(parent: &mut Block, kind: &str, count: usize, labels: Vec<String>, place: &Place, node: &Node) {
    if !node.is_map() {
        node.items().iter().for_each(|item| add_blocks(parent, kind, count, labels.clone(), place, item));
    } else if labels.len() == count {
        parent.blocks.push(Rc::new(filled(Block::new(kind, labels, place.clone()), node)));
    } else {
        for entry in node.entries() {
            let labels = [&labels[..], &[entry.key.to_string()]].concat();
            add_blocks(parent, kind, count, labels, &entry.place, &entry.value);
        }
    }
}

impl Evaluator {
    pub(super) fn eval_json(&mut self, node: &Node, scope: &Scope) -> Result<Value> {
        let kind = match &node.data {
            Data::Str(text) => return self.json_template(text, &node.place, scope),
            Data::List(items) => {
                Kind::list(items.iter().map(|item| self.eval_json(item, scope)).collect::<Result<Vec<_>>>()?)
            }
            Data::Map(entries) => {
                let mut fields = Fields::new();
                for entry in entries {
                    let key =
                        Value { place: entry.place.clone(), ..self.json_template(&entry.key, &entry.place, scope)? };
                    fields.extend([field(&key, self.eval_json(&entry.value, scope)?)?]);
                }
                Kind::map(fields)
            }
            _ => return Ok(Value::from_node(node)),
        };
        Ok(kind.at(&node.place))
    }

    fn json_template(&mut self, text: &str, place: &Place, scope: &Scope) -> Result<Value> {
        if !text.contains("${") && !text.contains("%{") {
            return Ok(Value::string(text, place));
        }
        self.in_string(text, place, scope, |this, inner| {
            let template = syntax::parse_template(&inner.source)?;
            this.render(template.iter(), Form::Lines, inner, place)
        })
    }

    /// Evaluates HCL that is written inside a string. Its values and errors all get the string's `place`.
    pub(super) fn in_string(
        &mut self,
        text: &str,
        place: &Place,
        scope: &Scope,
        evaluate: impl FnOnce(&mut Self, &Scope) -> Result<Value>,
    ) -> Result<Value> {
        let inner = scope.in_file(&Source::new(&place.source.name, text, Origin::Stream));
        let outer = |at: &Place| if at.is_in(&inner.source) { place.clone() } else { at.clone() };
        let (value, mut log) = self.with_separate_log(|this| {
            let value = evaluate(this, &inner);
            this.unknown_on_error(value, place)
        });
        log.notes.values_mut().for_each(|note| note.place = note.place.as_ref().map(outer));
        self.log.extend(&log);
        let value = value.map_err(|error| Error { place: error.place.as_ref().map(outer), ..error })?;
        self.spend(value.weight, place)?;
        Ok(value.relocated(&outer))
    }
}
