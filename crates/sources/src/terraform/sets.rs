//! The layers of `set`, `set_list`, `set_sensitive` and `set_wo`, as the provider hands them to Helm.

use std::collections::BTreeMap;
use std::sync::Arc;

use values_why_base::error::{Error, Result};
use values_why_base::path::{Key, KeyPath};
use values_why_base::source::{Place, Source};
use values_why_base::yaml::{self, Data, Entry, Node};
use values_why_engine::release::set::Typing;
use values_why_engine::release::{Assignment, Content, Layer, Mangled, Syntax};

use super::encode::quote;
use super::text::Text;
use super::value::Value;

/// The entries of one argument.
pub(super) struct Entries<'a> {
    pub argument: &'a str,
    pub items: Vec<Value>,
    /// Whether they are written as blocks, as in version 2 of the Helm provider.
    pub are_blocks: bool,
}

pub(super) fn is_secret_argument(argument: &str) -> bool {
    matches!(argument, "set_sensitive" | "set_wo")
}

impl Entries<'_> {
    pub(super) fn layers(&self, notes: &mut Vec<Error>) -> Result<Vec<Layer>> {
        let is_secret = is_secret_argument(self.argument);
        let layer = |entry: &Value| Ok(Layer { secret: is_secret || entry.has_secret(), ..self.layer(entry)? });
        let mut layers = self.items.iter().filter(|entry| !entry.is_null()).map(layer).collect::<Result<Vec<_>>>()?;
        if self.are_blocks && self.argument != "set_list" {
            mark_conflicts_unknown(&mut layers, notes);
        }
        Ok(layers)
    }

    fn layer(&self, entry: &Value) -> Result<Layer> {
        let unknown = |place| {
            let what =
                format!("entries of `{}` that Terraform computes from something outside these files", self.argument);
            Ok(Layer::unknown(place, what))
        };
        if !entry.has_shape() {
            return unknown(&entry.place);
        }
        let field = |name| entry.field(name).filter(|value| !value.is_null());
        let nameless = || Error::new(format!("an entry of `{}` needs a name", self.argument)).at(&entry.place);
        let name = field("name").ok_or_else(nameless)?;
        let key = name.str()?;
        let place = &name.place;
        if !name.has_shape() {
            return unknown(place);
        }
        if self.argument == "set_list" {
            return self.list(&key, field("value").map_or(Ok(Vec::new()), |value| value.items())?, place);
        }
        let value = field("value").unwrap_or_else(|| Value::string("", place));
        let text = value.text().map_err(|error| error.help(values_advice(&KeyPath::parse(&key))))?;
        let typing = match field("type") {
            Some(typing) if !typing.has_shape() => return pair(&key, None, Typing::Auto, place),
            None => Typing::Auto,
            Some(typing) => match typing.str()?.as_str() {
                "" | "auto" => Typing::Auto,
                "string" => Typing::String,
                "literal" => return literal(&key, &text, place),
                _ => return Err(Error::new("the type must be auto, string or literal").at(&typing.place)),
            },
        };
        let is_encoded = text.encoded.as_ref().is_some_and(Value::is_collection);
        let known_text = if text.has_placeholder() { None } else { Some(text.string.as_str()) };
        let mut layer = pair(&key, known_text, typing, place)
            .map_err(|error| if is_encoded { error.help(values_advice(&KeyPath::parse(&key))) } else { error })?;
        if let Some(mangled) = assignments(&mut layer).first().and_then(|first| mangling(first, &value, &text)) {
            layer.mangled.insert(0, mangled);
        }
        Ok(layer)
    }

    fn list(&self, key: &str, items: Vec<Value>, place: &Place) -> Result<Layer> {
        let mut strings = items.iter().filter(|item| !item.is_null()).map(Value::str).collect::<Result<Vec<_>>>()?;
        strings.retain(|string| !(self.are_blocks && string.is_empty()));
        let joined = if items.iter().all(Value::is_known) { Some(format!("{{{}}}", strings.join(","))) } else { None };
        let mut layer = pair(key, joined.as_deref(), Typing::Auto, place)?;
        let split = assignments(&mut layer).first().filter(|first| first.value.items().len() > strings.len().max(1));
        let mangled = split.map(|first| Mangled {
            message: "an item is split at its commas into several items".into(),
            ..Mangled::cut_at_comma(&first.path, r"\\,", None)
        });
        layer.mangled.extend(mangled);
        Ok(layer)
    }
}

fn pair(key: &str, value: Option<&str>, typing: Typing, place: &Place) -> Result<Layer> {
    Layer::from_pair(key, value, typing, place, Syntax::TerraformSet)
        .map_err(|error| Error { help: error.help.map(|help| help.replace('\\', r"\\")), ..error })
}

fn assignments(layer: &mut Layer) -> &mut [Assignment] {
    match &mut layer.content {
        Content::Assignments(assignments) => assignments,
        _ => &mut [],
    }
}

/// `type = "literal"`: the name is one key, and the value is YAML.
fn literal(key: &str, text: &Text, place: &Place) -> Result<Layer> {
    let mut value = Node::new(if text.has_placeholder() { Data::Unknown } else { Data::Null }, place.clone());
    if !text.has_placeholder() {
        let first = |source: &Arc<Source>| Ok(Vec::from_iter(yaml::parse_first(source, 0..source.text.len())?.0));
        value = text.generated(place).trees(first)?.into_iter().flatten().next().unwrap_or(value);
    }
    let assignment = Assignment { path: KeyPath(vec![key.into()]), place: place.clone(), value };
    Ok(Layer::new(Content::Assignments(vec![assignment]), Syntax::TerraformSet))
}

/// What went wrong between the value as written and the assignment that Helm gets.
fn mangling(assignment: &Assignment, value: &Value, text: &Text) -> Option<Mangled> {
    let path = &assignment.path;
    let string = &text.string;
    let loses_backslash =
        string.replace(r"\\", "").split('\\').skip(1).any(|rest| rest.starts_with(char::is_alphanumeric));
    let mut is_encoded = false;
    let (message, help) = if string.starts_with("{\"") && !assignment.value.items().is_empty() {
        ("`set` reads JSON's braces as a list of strings", values_advice(path))
    } else if text.encoded.as_ref().is_some_and(Value::is_collection) {
        is_encoded = true;
        ("`set` passes this as one string, not as the map or list that was encoded", values_advice(path))
    } else if value.spelling.as_ref().is_some_and(|typed| **typed != **string && !typed.contains(['e', 'E'])) {
        ("Terraform reads this as a number, and drops its leading or trailing zeros", "put it in quotes".into())
    } else if loses_backslash {
        ("`set` takes a backslash for an escape, and drops it", r"write each backslash as \\\\".into())
    } else {
        return None;
    };
    Some(Mangled { path: path.clone(), message: message.into(), help, stray: None, is_encoded })
}

fn values_advice(path: &KeyPath) -> String {
    let nest = |inner: String, key: &Key| match key.name() {
        Some(name) if hcl_edit::Ident::try_new(name).is_ok() => format!("{{ {name} = {inner} }}"),
        Some(name) => format!("{{ {} = {inner} }}", quote(name)),
        None => format!("[{inner}]"),
    };
    format!("pass it in `values` instead: values = [yamlencode({})]", path.iter().rev().fold("…".to_owned(), nest))
}

/// Makes a key unknown if blocks give it different values, since version 2 of the provider applies them in hash order.
fn mark_conflicts_unknown(layers: &mut [Layer], notes: &mut Vec<Error>) {
    let mut by_path = BTreeMap::<KeyPath, Vec<&mut Assignment>>::new();
    // Helm cuts a value at a comma, so each key after an entry's first is a part of its value.
    let mut secret_paths = Vec::new();
    for layer in layers {
        let is_secret = layer.secret;
        for (index, assignment) in assignments(layer).iter_mut().enumerate() {
            if is_secret && index > 0 {
                secret_paths.push(assignment.path.clone());
            }
            by_path.entry(assignment.path.clone()).or_default().push(assignment);
        }
    }
    for (path, conflicting) in by_path {
        if let Some(other) = conflicting.iter().find(|one| one.value.to_json() != conflicting[0].value.to_json()) {
            let key = if secret_paths.contains(&path) { "the same key".to_owned() } else { path.to_string() };
            let message = format!("several blocks set {key}, and the provider applies them in no known order");
            notes.push(Error::new(message).at(&other.place).help("keep one of them"));
            conflicting.into_iter().for_each(|one| one.value.data = Data::Unknown);
        }
    }
}

/// `set_wo` is parsed separately and merged as a map, and only while `set_wo_revision` is above zero.
pub(super) fn write_only(layers: Vec<Layer>, revision: Option<&Value>, place: &Place) -> Result<Vec<Layer>> {
    let is_applied = match revision {
        Some(revision) if revision.has_shape() => Some(revision.number()? > 0.0),
        Some(_) => None,
        None => Some(false),
    };
    let mut tree = Node::new(Data::Map(Vec::new()), place.clone());
    let mut mangled = Vec::new();
    let mut unknown = Vec::new();
    for layer in layers {
        let Content::Assignments(assignments) = layer.content else {
            unknown.push(layer);
            continue;
        };
        mangled.extend(layer.mangled);
        for Assignment { path, place, value } in assignments {
            let value = if is_applied.is_some() { value } else { Node::new(Data::Unknown, value.place) };
            insert(&mut tree, &path, &place, value);
        }
    }
    if is_applied == Some(false) {
        let reason = "the provider applies `set_wo` only when `set_wo_revision` is above 0";
        return Ok(vec![Layer { secret: true, syntax: Syntax::TerraformSet, ..Layer::discarded(tree, reason, None) }]);
    }
    unknown.insert(0, Layer { secret: true, mangled, ..Layer::new(Content::Tree(tree), Syntax::TerraformSet) });
    Ok(unknown)
}

fn insert(node: &mut Node, path: &[Key], place: &Place, value: Node) {
    let vacant = || Node::new(Data::Null, place.clone());
    match (path.split_first(), &mut node.data) {
        (None, _) => *node = value,
        (Some((Key::Name(name), rest)), Data::Map(entries)) => {
            // A repeated key stays, so that the earlier one is seen to be overridden.
            let earlier = if rest.is_empty() { None } else { entries.iter().rposition(|entry| entry.key == *name) };
            let index = earlier.unwrap_or_else(|| {
                entries.push(Entry { key: name.clone(), place: place.clone(), value: vacant() });
                entries.len() - 1
            });
            insert(&mut entries[index].value, rest, place, value);
        }
        (Some((Key::Index(index), rest)), Data::List(items)) => {
            items.resize_with(items.len().max(index + 1), vacant);
            insert(&mut items[*index], rest, place, value);
        }
        (Some((key, _)), data) => {
            *data = if key.name().is_some() { Data::Map(Vec::new()) } else { Data::List(Vec::new()) };
            insert(node, path, place, value);
        }
    }
}
