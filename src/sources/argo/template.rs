//! Fills in an ApplicationSet's `template`, string by string.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::generators::Generators;
use crate::error::{Error, Result};
use crate::release::Layer;
use crate::sources::files::Files;
use crate::sources::object::Object;
use crate::sources::{gap, tree, values};
use crate::yaml::{Data, Node, Style};

static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{\{(.*?)\}\}").expect("the pattern is valid"));

/// A Go action with the space that it trims. Its quoted strings may hold braces.
static ACTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)(?:\s*\{\{-\s|\{\{)((?:`[^`]*`|"[^"]*"|.)*?)(?:\s-\}\}\s*|\}\})"#).expect("the pattern is valid")
});

/// One result of a generator.
pub struct Parameters {
    pub node: Node,
    /// Whether it has further parameters, which only a cluster or a service knows.
    pub is_open: bool,
    pub is_go: bool,
}

pub fn applications(set: &Object, files: &Files) -> Result<Vec<Object>> {
    let template =
        set.node.find("spec.template").ok_or_else(|| Error::new("`spec.template` is missing here").at(set.place()))?;
    let generators = Generators { files, is_go: set.node.is_on("spec.goTemplate") };
    let mut applications = Vec::new();
    for generator in tree::list(&set.node, "spec.generators")? {
        let mut template = template.clone();
        for own in generator.entries().iter().filter_map(|entry| entry.value.get("template")) {
            tree::merge(&mut template, own);
        }
        for parameters in generators.expand(generator)? {
            let mut application =
                Object { unapplied: set.unapplied.clone(), ..Object::new(parameters.filled(&template)) };
            if let Some(patch) = set.node.find("spec.templatePatch").filter(|patch| !patch.is_null()) {
                match values::documents(&parameters.filled(patch)) {
                    Ok(patches) if patches.iter().all(Node::is_map) => {
                        patches.iter().for_each(|patch| tree::merge(&mut application.node, patch));
                    }
                    // A patch that never mentions a source cannot change its values.
                    _ if !patch.as_str().is_some_and(|text| text.contains("source")) => {}
                    _ => application
                        .unapplied
                        .push(Layer::unknown(&patch.place, "a `templatePatch` that was not applied")),
                }
            }
            applications.push(application);
        }
    }
    Ok(applications)
}

impl Parameters {
    /// A parameter by its dotted name, whether it nests or has dots in its key.
    pub fn text(&self, name: &str) -> Option<String> {
        fn find<'a>(node: &'a Node, name: &str) -> Option<&'a Node> {
            node.get(name).or_else(|| {
                let (first, rest) = name.split_once('.')?;
                find(node.get(first)?, rest)
            })
        }
        find(&self.node, name)
            .or_else(|| {
                let (list, index) = name.rsplit_once('.')?;
                find(&self.node, list)?.items().get(index.parse::<usize>().ok()?)
            })?
            .to_text()
    }

    pub fn filled(&self, template: &Node) -> Node {
        let mut node = template.clone();
        tree::rewrite(&mut node, &|key| self.fill(key), &mut |node, text| {
            let new = self.fill(text);
            // The lines of a block that grew or shrank no longer match those of the file.
            if new.lines().count() != text.lines().count() {
                node.style = Style::Quoted;
            }
            node.data = Data::Str(new.into());
        });
        node
    }

    fn fill(&self, text: &str) -> String {
        if !self.is_go {
            let replace = |tag: &Captures| {
                let name = tag[1].trim();
                let may_exist = self.is_open && name.starts_with(char::is_alphabetic) && !name.contains(' ');
                self.text(name).unwrap_or_else(|| if may_exist { gap::new(name) } else { tag[0].to_owned() })
            };
            return TAG.replace_all(text, replace).into_owned();
        }
        let is_block =
            |action: Captures| matches!(action[1].split_whitespace().next(), Some("if" | "range" | "with" | "define"));
        if ACTION.captures_iter(text).any(is_block) {
            return gap::new("goTemplate");
        }
        ACTION
            .replace_all(text, |action: &Captures| {
                self.evaluate(action[1].trim()).unwrap_or_else(|| gap::new(&action[1]))
            })
            .into_owned()
    }

    /// The text of a Go action that is a field, an `index` of one, a string or a comment.
    fn evaluate(&self, action: &str) -> Option<String> {
        if action.starts_with("/*") {
            return Some(String::new());
        }
        if let Some(raw) = action.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')) {
            return (!raw.contains('`')).then(|| raw.to_owned());
        }
        match action.split_whitespace().collect::<Vec<_>>()[..] {
            _ if action.starts_with('"') => serde_json::from_str(action).ok(),
            [field] => self.text(field.strip_prefix('.')?),
            ["index", field, key] => self.text(format!("{field}.{}", key.trim_matches('"')).trim_start_matches('.')),
            _ => None,
        }
    }
}
