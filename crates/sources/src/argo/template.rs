//! Fills in an ApplicationSet's `template`, string by string.

use std::cell::RefCell;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use values_why_base::dialect::Dialect;
use values_why_base::error::{Error, Result};
use values_why_base::host::Host;
use values_why_base::placeholder;
use values_why_base::source::{Origin, Source};
use values_why_base::yaml::{self, Data, Entry, Node, Style};
use values_why_engine::release::Layer;
use values_why_engine::trace::standalone::{self, Rendered, Tool};

use super::generators::Generators;
use crate::files::Files;
use crate::object::Object;
use crate::{Declarations, tree, values};

static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{\{(.*?)\}\}").expect("the pattern is valid"));

/// One result of a generator.
pub(super) struct Parameters {
    pub node: Node,
    /// Whether it has further parameters, which only a cluster or a service knows.
    pub is_open: bool,
    pub is_go: bool,
    pub host: Host,
}

pub(super) fn applications(set: &Object, files: &Files, found: &mut Declarations) -> Result<Vec<Object>> {
    let template =
        set.node.find("spec.template").ok_or_else(|| Error::new("`spec.template` is missing here").at(set.place()))?;
    let generators = Generators { files, is_go: set.node.is_on("spec.goTemplate"), unread: RefCell::default() };
    let mut applications = Vec::new();
    for generator in tree::list(&set.node, "spec.generators")? {
        let mut template = template.clone();
        for own in generator.entries().iter().filter_map(|entry| entry.value.get("template")) {
            overlay(&mut template, own);
        }
        for parameters in generators.expand(generator)? {
            let mut application =
                Object { unapplied: set.unapplied.clone(), ..Object::new(parameters.filled(&template)) };
            if let Some(patch) = set.node.find("spec.templatePatch").filter(|patch| !patch.is_null()) {
                let mut filled = patch.clone();
                parameters.fill_tree(&mut filled, true, false);
                match values::documents(&filled) {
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
    for place in generators.unread.take() {
        let reason = "it reads another repository, so one stand-in is checked for all its Applications";
        found.skip(&format!("the generator of {}", set.name()), &place, reason, []);
    }
    Ok(applications)
}

/// Lays a generator's own template over the ApplicationSet's. A field that is empty there is taken for absent.
fn overlay(template: &mut Node, own: &Node) {
    for Entry { key, place, value } in own.entries() {
        let is_empty = match &value.data {
            Data::Null | Data::Bool(false) => true,
            Data::Str(text) => text.is_empty(),
            Data::List(items) => items.is_empty(),
            _ => false,
        };
        match tree::get_mut(template, key) {
            _ if is_empty => {}
            // Argo CD holds a `valuesObject` as one string of bytes, so two are never merged.
            Some(outer) if outer.is_map() && value.is_map() && &**key != "valuesObject" => overlay(outer, value),
            _ => tree::insert(template, key, place, value.clone()),
        }
    }
}

impl Parameters {
    /// These parameters with those of an earlier generator, which win a clash.
    pub(super) fn under(&self, earlier: &Self) -> Self {
        let mut node = self.node.clone();
        tree::merge(&mut node, &earlier.node);
        Self { node, is_open: self.is_open || earlier.is_open, is_go: self.is_go, host: self.host.clone() }
    }

    /// A parameter by its dotted name, whether it nests or has dots in its key.
    pub(super) fn text(&self, name: &str) -> Option<String> {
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

    pub(super) fn filled(&self, template: &Node) -> Node {
        let mut node = template.clone();
        self.fill_tree(&mut node, false, false);
        node
    }

    /// `is_yaml` says that the node is a string which is parsed later, and `is_helm` that its `values` is one.
    fn fill_tree(&self, node: &mut Node, is_yaml: bool, is_helm: bool) {
        match &mut node.data {
            Data::Str(text) => {
                let new = self.fill(text, is_yaml);
                // The lines of a block that grew or shrank no longer match those of the file.
                if new.lines().count() != text.lines().count() {
                    node.style = Style::Quoted;
                }
                *text = new.into();
            }
            Data::List(items) => items.iter_mut().for_each(|item| self.fill_tree(item, false, false)),
            Data::Map(entries) => entries.iter_mut().for_each(|entry| {
                entry.key = self.fill(&entry.key, false).into();
                self.fill_tree(&mut entry.value, is_helm && &*entry.key == "values", &*entry.key == "helm");
            }),
            _ => {}
        }
    }

    fn fill(&self, text: &str, is_yaml: bool) -> String {
        if !self.is_go || !text.contains("{{") {
            let replace = |tag: &Captures| {
                let name = tag[1].trim();
                let may_exist = self.is_open && name.starts_with(char::is_alphabetic) && !name.contains(' ');
                self.text(name).unwrap_or_else(|| if may_exist { placeholder::new(name) } else { tag[0].to_owned() })
            };
            return TAG.replace_all(text, replace).into_owned();
        }
        let mut data = self.node.to_json();
        if self.is_open
            && let Some(parameters) = data.as_object_mut()
        {
            parameters.insert(placeholder::new("any"), ().into());
        }
        let source = Source::new("", text, Origin::Stream);
        match standalone::render(&self.host, &source.place(0..text.len()), &data, Tool::Argo, &Dialect::newest()) {
            Ok(rendered) if rendered.skipped.is_none() => {
                if is_yaml && let Some(aligned) = aligned(&rendered, text.lines().count()) {
                    return aligned;
                }
                rendered.text
            }
            _ => placeholder::new("goTemplate"),
        }
    }
}

/// YAML with empty lines added, so that each line has the number that it has in its template.
fn aligned(rendered: &Rendered, lines: usize) -> Option<String> {
    // An empty line would change a string that spans lines.
    let documents = yaml::parse_all(&Source::new("", rendered.text.as_str(), Origin::Stream)).ok()?;
    if documents.iter().flat_map(Node::scalars).any(|(.., node)| node.place.text().contains('\n')) {
        return None;
    }
    let mut aligned = vec![""; lines];
    let mut offset = 0;
    let mut last = 0;
    for line in rendered.text.split_inclusive('\n') {
        let start = offset + line.len() - line.trim_start().len();
        offset += line.len();
        if start < offset {
            last = Some(rendered.place_of(start..start).line()).filter(|number| *number > last)?;
            *aligned.get_mut(last - 1)? = line.trim_end();
        }
    }
    Some(aligned.join("\n") + "\n")
}
