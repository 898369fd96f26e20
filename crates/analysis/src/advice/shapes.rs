//! The same data in other shapes, as someone would write it who knew what the chart takes.

use values_why_base::path::{Key, KeyPath};
use values_why_base::source::{Origin, Place, Source};
use values_why_base::yaml::{self, Data, Entry, Node, Style, layout};
use values_why_engine::merge::{Leaf, Merged, Shape, Tree};
use values_why_engine::release::Syntax;
use values_why_engine::trace::{NO_PATH, PathId, Paths, Uses};
use values_why_kubernetes::respelled_quantity;

use crate::suggest::is_switch_name;
use crate::verdict::default_of_other_member;

/// One way to write a value otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reshape {
    /// `1.10` to `"1.10"`.
    Quote,
    /// `a` to `'"a"'`, for a template that prints it bare.
    QuoteInside,
    /// `"false"` to `false`.
    Unquote,
    /// `20GB` to `20Gi`.
    Unit,
    /// `{}` to `null`.
    Null,
    /// Text to the map or list that it spells.
    Parse,
    /// A map or list to its YAML.
    AsText,
    /// `a` to `[a]`.
    Wrap,
    /// `{a: 1}` to the default list, with `a` replaced in its item.
    Complete,
    /// `[a]` or `{k: a}` to `a`.
    Unwrap,
    /// `[{a: 1}, {b: 2}]` to `{a: 1, b: 2}`.
    Merge,
    /// `[a]` to `[{name: a}]`, and `{a: b}` to `[{name: a, value: b}]`.
    Name,
    /// The reverse of [`Self::Name`].
    Unname,
    /// `a,b` to a list, and `a=b` to a map.
    Split,
    /// `[a, b]` to `a,b`.
    Join,
    /// `true` to `{enabled: true}`, and an image to its parts.
    Nest,
}

impl Reshape {
    /// Whether each scalar of the new value comes from one of the old, and no key from any.
    pub(crate) fn keeps_scalars_apart(self) -> bool {
        !matches!(self, Self::Parse | Self::AsText | Self::Unname | Self::Split | Self::Join)
    }

    /// The edit as an order. It never quotes a value.
    pub fn words(self, new: &Node, leaf: &Leaf) -> String {
        let is_yaml = matches!(leaf.syntax, Syntax::Yaml | Syntax::GeneratedYaml);
        let shape = new.data.shape();
        let words = match (self, leaf.syntax) {
            (Self::Quote, Syntax::Flag) => "pass it with --set-string",
            (Self::Quote, Syntax::TerraformSet) => "add type = \"string\" to its entry",
            (Self::Quote, Syntax::PathField(_) | Syntax::SetMap) => {
                "force it to be a string, or move it among the values"
            }
            (Self::Quote, _) => "put it in quotes",
            (Self::QuoteInside, _) => "the chart prints it bare, so put a second pair of quotes inside the value",
            (Self::Unquote, Syntax::Flag) if is_fraction(new) => "--set takes a fraction for text, so use --set-json",
            (Self::Unquote, Syntax::TerraformSet | Syntax::PathField(_) | Syntax::SetMap) if is_fraction(new) => {
                "a fraction is text here, so move it among the values"
            }
            (Self::Unquote, Syntax::Flag) => "pass it with --set, which gives it a type",
            (Self::Unquote, Syntax::TerraformSet | Syntax::PathField(_) | Syntax::SetMap) => {
                "do not force it to be a string"
            }
            (Self::Unquote, Syntax::TerraformObject) if leaf.value.style == Style::Plain => {
                "keep it out of a conditional or a typed map that also holds strings"
            }
            (Self::Unquote, _) => return format!("write it as {shape}, without quotes"),
            (Self::Unit, _) => {
                let unit = new.as_str().unwrap_or_default().trim_start_matches(|c: char| !c.is_alphabetic());
                return format!("write the unit as {unit}, straight after the number");
            }
            (Self::Null, _) => "write null to remove the defaults",
            (Self::Parse, _) if leaf.place().source.name == "--set-file" => {
                "put the file's content under this key in a values file, and pass that with -f"
            }
            (Self::Parse, _) if is_yaml && leaf.value.style == Style::Block => {
                return format!("remove the `|` or `>` after the key, so that the lines beneath are {shape}");
            }
            (Self::Parse, _) if is_yaml => return format!("write it as {shape}, with no quotes around it"),
            (Self::AsText, _) if is_yaml => "put a `|` after the key, so that the lines beneath are text",
            (Self::Wrap, _) if is_yaml => "write it as a list, with a dash before the item",
            (Self::Unname, _) if !new.is_map() => {
                "the chart takes a list of strings, so give just the name of each item"
            }
            (Self::Complete, _) => "write it as a list, and repeat the other fields of the default's item",
            (Self::Merge, _) if is_yaml => "write it as `key: value` lines, with no dashes",
            (Self::Name, _) => {
                let fields = new.items().first().map_or(&[][..], Node::entries);
                let first = fields.first().map_or("name", |field| &field.key);
                return format!("write it as a list, in which each item has a `{first}`");
            }
            _ => return format!("write it as {shape}"),
        };
        words.to_owned()
    }
}

/// What the chart shows of the value that it takes at one key.
pub(super) struct Wanted {
    /// The chart's default, unless that is null.
    default: Option<Tree>,
    uses: Uses,
    /// The keys that the chart reads beneath it, and beneath its items.
    fields: Vec<String>,
    item_fields: Vec<String>,
    /// Whether a template treats an item as text.
    are_items_text: bool,
}

impl Wanted {
    pub(super) fn at(merged: &Merged, paths: &Paths, path: &KeyPath) -> Self {
        let nodes = paths.levels(path).pop().unwrap_or_default();
        let fields_of = |ids: &[PathId]| {
            let named = ids.iter().filter(|&&id| id != NO_PATH).flat_map(|&id| &paths[id].named);
            let mut fields: Vec<_> =
                named.filter(|(_, id)| paths[**id].looked.is_some()).map(|it| it.0.to_string()).collect();
            fields.sort();
            fields.dedup();
            fields
        };
        let members = nodes.iter().flat_map(|&id| paths[id].children());
        let items: Vec<PathId> =
            members.filter(|&id| paths[id].looked.is_none() || !matches!(paths[id].key, Some(Key::Name(_)))).collect();
        let is_in_list = path.iter().any(|key| key.name().is_none());
        // In a wrapper chart the user writes the defaults, so a subchart's own say more.
        let default = merged.subchart_default(path).or_else(|| merged.defaults.get(path));
        let default = default.or_else(|| default_of_other_member(merged, paths, path));
        Self {
            default: default.filter(|default| !default.is_null() && !is_in_list),
            uses: nodes.iter().map(|&id| paths[id].uses()).collect(),
            fields: fields_of(&nodes),
            item_fields: fields_of(&items),
            are_items_text: items.iter().any(|&id| paths[id].uses().any(Uses::NOT_TEXT | Uses::CONTENT)),
        }
    }

    /// Whether a default shows another of scalar, list and map.
    pub(super) fn differs_from(&self, value: &Node) -> bool {
        self.default.as_ref().is_some_and(|default| match default.shape {
            Shape::Map(_) => !value.is_map(),
            Shape::List(_) => !matches!(value.data, Data::List(_)),
            Shape::Scalar(_) => value.is_container(),
        })
    }

    /// Whether the default has content, and so shows the shape for certain. Charts often have `{}` for a list.
    fn is_certain(&self) -> bool {
        self.default
            .as_ref()
            .is_some_and(|default| default.width() > 0 || default.scalar().is_some_and(|_| default.to_json() != ""))
    }

    pub(super) fn may_be_other_than_map(&self) -> bool {
        let is_map = self.default.as_ref().is_some_and(|default| default.table().is_some());
        !(is_map && self.is_certain())
    }

    /// The default list's only item with some of its fields replaced, since a list is not merged with its default.
    fn default_item_with(&self, fields: &Node) -> Option<Node> {
        let default = self.default.as_ref().filter(|default| default.is_list() && default.width() == 1)?;
        let item = Node::from_json(&default.child(&Key::Index(0))?.to_json(), &default.place);
        if !fields.entries().iter().all(|entry| item.get(&entry.key).is_some()) {
            return None;
        }
        let entries = item.entries().iter().map(|entry| fields.entry(&entry.key).unwrap_or(entry).clone());
        Some(Node::new(Data::Map(entries.collect()), fields.place.clone()))
    }

    fn has_field(&self, name: &str) -> bool {
        self.fields.iter().any(|field| field == name)
    }

    /// The field of an item that a bare word stands for.
    fn naming_field(&self) -> &str {
        match &self.item_fields[..] {
            [only] => only,
            fields => {
                ["name", "host"].into_iter().find(|name| fields.iter().any(|field| field == name)).unwrap_or("name")
            }
        }
    }
}

/// Each other way to write `value`, best first. `is_refused` says that Helm or Kubernetes refuses it as it is.
pub(super) fn reshapes(value: &Node, wanted: &Wanted, is_refused: bool) -> Vec<(Reshape, Node)> {
    let is_printed_bare = value.is_container() && wanted.uses.any(Uses::CONTENT);
    let takes_text = wanted.uses.any(Uses::NOT_TEXT | Uses::TEMPLATED);
    let is_shape_in_doubt = is_refused
        || is_printed_bare
        || wanted.differs_from(value)
        || wanted.uses.any(Uses::WRONG_SHAPE | Uses::NOT_TEXT | Uses::LOOPED);
    let mut found = retyped(value);
    if is_shape_in_doubt {
        found.extend(match &value.data {
            Data::List(items) => of_list(items, &value.place, wanted),
            Data::Map(entries) => of_map(value, entries, wanted),
            _ => of_scalar(value, wanted),
        });
    }
    if is_shape_in_doubt && !value.scalars().iter().any(|(path, ..)| path.is_empty()) {
        found.push((Reshape::AsText, text(&(layout::document(value) + "\n"), &value.place)));
    }
    if let Some(word) = spelling(value).filter(|word| is_refused && !word.contains('\n')) {
        found.push((Reshape::QuoteInside, text(&serde_json::Value::from(word).to_string(), &value.place)));
    }
    let is_unlike = |(reshape, new): &(Reshape, Node)| match reshape {
        Reshape::Null => false,
        Reshape::AsText if takes_text => false,
        _ => wanted.differs_from(new),
    };
    found.retain(|it| !(wanted.is_certain() && is_unlike(it)));
    found.sort_by_key(is_unlike);
    found
}

/// A quantity with the unit that Kubernetes has for the one that is written.
pub(super) fn with_right_unit(value: &Node) -> Option<Node> {
    Some(Node::new(Data::Str(respelled_quantity(value.as_str()?)?.into()), value.place.clone()))
}

/// The edits that keep a scalar a scalar.
fn retyped(value: &Node) -> Vec<(Reshape, Node)> {
    match &value.data {
        Data::Bool(_) | Data::Int(_) | Data::Float(_) => {
            spelling(value).map(|word| (Reshape::Quote, text(&word, &value.place))).into_iter().collect()
        }
        Data::Str(word) => {
            let typed = parsed(word, &value.place).filter(|node| matches!(node.data, Data::Bool(_) | Data::Float(_)));
            // `no` is text to some tools, so a boolean is spelled as all of them read it.
            let plain =
                |node: Node| if matches!(node.data, Data::Bool(_)) { Node { spelling: None, ..node } } else { node };
            typed.map(|node| (Reshape::Unquote, plain(node))).into_iter().collect()
        }
        Data::Map(entries) if entries.is_empty() => vec![(Reshape::Null, Node::new(Data::Null, value.place.clone()))],
        _ => Vec::new(),
    }
}

fn of_scalar(value: &Node, wanted: &Wanted) -> Vec<(Reshape, Node)> {
    let Some(word) = spelling(value).filter(|word| !word.is_empty()) else { return Vec::new() };
    let place = &value.place;
    if let Some(data) = parsed(&word, place).filter(|data| data.is_container() && !word.trim_start().starts_with("{{"))
    {
        let wrapped = (Reshape::Parse, list(vec![data.clone()], place));
        return vec![(Reshape::Parse, data), (Reshape::Wrap, list(vec![value.clone()], place)), wrapped];
    }
    let mut found = Vec::new();
    found.extend(nested(value, &word, wanted).map(|map| (Reshape::Nest, map)));
    let parts: Vec<Node> = word.split(',').map(|part| text(part.trim(), place)).collect();
    if !word.starts_with('-') && (parts.len() > 1 || word.contains('=')) {
        let of_parts = split_pairs(&parts, place).into_iter().chain([list(parts.clone(), place)]);
        found.extend(of_parts.map(|node| (Reshape::Split, node)));
    }
    let mut as_item = [
        (Reshape::Wrap, list(vec![value.clone()], place)),
        (Reshape::Name, named(std::slice::from_ref(value), place, wanted)),
    ];
    if !wanted.item_fields.is_empty() {
        as_item.reverse();
    }
    found.extend(as_item);
    found
}

/// A scalar as the map that the chart reads in its place.
fn nested(value: &Node, word: &str, wanted: &Wanted) -> Option<Node> {
    let place = &value.place;
    if let Ok(is_on) = word.parse() {
        let switch = wanted.fields.iter().find(|field| is_switch_name(field))?;
        return Some(map([(switch.as_str(), Node::new(Data::Bool(is_on), place.clone()))], place));
    }
    if wanted.has_field("repository") {
        let (name, tag) = word.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((word, ""));
        let hosted = name.split_once('/').filter(|(host, _)| host.contains(['.', ':']) && wanted.has_field("registry"));
        let (registry, repository) = hosted.unwrap_or(("", name));
        let parts = [("registry", registry), ("repository", repository), ("tag", tag)];
        return Some(map(
            parts.into_iter().filter(|(_, part)| !part.is_empty()).map(|(key, part)| (key, text(part, place))),
            place,
        ));
    }
    // Only a default shows that the field is one for such a value.
    let default = wanted.default.as_ref()?;
    let field = match &wanted.fields[..] {
        [only] => only.as_str(),
        _ => "name",
    };
    default.child(&field.into())?.scalar()?;
    Some(map([(field, value.clone())], place))
}

fn of_list(items: &[Node], place: &Place, wanted: &Wanted) -> Vec<(Reshape, Node)> {
    let mut found = Vec::new();
    if items.is_empty() {
        return found;
    }
    if items.iter().all(Node::is_map) {
        let has_only = |fields: &[&str]| {
            items
                .iter()
                .all(|item| item.entries().len() == fields.len() && fields.iter().all(|it| item.get(it).is_some()))
        };
        let pair = |item: &Node| Some((item.text("name")?, item.get("value")?.clone()));
        if let Some(pairs) = items.iter().map(pair).collect::<Option<Vec<_>>>().filter(|_| has_only(&["name", "value"]))
        {
            found.push((Reshape::Unname, map(pairs.iter().map(|(name, value)| (name.as_str(), value.clone())), place)));
        }
        let entries: Vec<Entry> = items.iter().flat_map(Node::entries).cloned().collect();
        let merged = Node::new(Data::Map(entries), place.clone());
        if merged.to_json().as_object().is_some_and(|keys| keys.len() == merged.entries().len()) {
            found.push((Reshape::Merge, merged.clone()));
            found.push((Reshape::Wrap, list(vec![merged.clone()], place)));
            found.push((Reshape::Name, pairs(merged.entries(), place)));
        }
        // Items may lose their other fields, where the chart takes only words and reads none.
        let may_lose_fields = wanted.item_fields.is_empty() && wanted.are_items_text;
        for field in ["name", "host"].into_iter().filter(|field| has_only(&[field]) || may_lose_fields) {
            let words: Option<Vec<Node>> = items.iter().map(|item| item.get(field).cloned()).collect();
            found.extend(words.map(|words| (Reshape::Unname, list(words, place))));
        }
    } else if let Some(words) = items.iter().map(spelling).collect::<Option<Vec<_>>>() {
        found.extend(split_pairs(items, place).into_iter().map(|node| (Reshape::Split, node)));
        found.push((Reshape::Name, named(items, place, wanted)));
        if let [item] = items {
            found.push((Reshape::Unwrap, item.clone()));
        } else {
            found.push((Reshape::Join, text(&words.join(","), place)));
        }
    } else if let [item] = items {
        found.push((Reshape::Unwrap, item.clone()));
    }
    found.retain(|(_, new)| new.to_json() != list(items.to_vec(), place).to_json());
    found
}

fn of_map(value: &Node, entries: &[Entry], wanted: &Wanted) -> Vec<(Reshape, Node)> {
    let place = &value.place;
    if entries.is_empty() {
        return Vec::new();
    }
    let mut found = vec![(Reshape::Wrap, list(vec![value.clone()], place)), (Reshape::Name, pairs(entries, place))];
    let is_field =
        |entry: &Entry| &*entry.key == "name" || wanted.item_fields.iter().any(|field| **field == *entry.key);
    let is_variable =
        |entry: &Entry| entry.key.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
    if !entries.iter().any(is_field) && (entries.iter().all(is_variable) || !wanted.item_fields.is_empty()) {
        found.reverse();
    }
    found.extend(wanted.default_item_with(value).map(|item| (Reshape::Complete, list(vec![item], place))));
    if let (Some(repository), Some(tag), 2) =
        (value.text("repository"), value.get("tag").and_then(spelling), entries.len())
    {
        found.push((Reshape::Join, text(&format!("{repository}:{tag}"), place)));
    }
    // This loses a key, so the chart must show that it takes no map.
    if let [only] = entries
        && (wanted.differs_from(value) || wanted.uses.any(Uses::CONTENT))
    {
        found.push((Reshape::Unwrap, only.value.clone()));
    }
    found
}

/// Words such as `a=b` and `--a=b`, as a map and as named items. Nothing where one is no pair.
fn split_pairs(words: &[Node], place: &Place) -> Vec<Node> {
    let pair = |word: &Node| {
        let (key, value) = match word.as_str()?.strip_prefix("--") {
            Some(flag) => flag.split_once('=').unwrap_or((flag, "")),
            None => word.as_str()?.split_once('=')?,
        };
        Some(Entry { key: key.into(), place: place.clone(), value: text(value, &word.place) })
    };
    let Some(entries) = words.iter().map(pair).collect::<Option<Vec<_>>>() else { return Vec::new() };
    let named = pairs(&entries, place);
    vec![Node::new(Data::Map(entries), place.clone()), named]
}

/// Each entry as an item with a `name`: beside a scalar's `value`, or beside a map's own fields.
fn pairs(entries: &[Entry], place: &Place) -> Node {
    let item = |entry: &Entry| {
        let name = ("name", text(&entry.key, &entry.place));
        if entry.value.is_map() {
            return map(
                [name].into_iter().chain(entry.value.entries().iter().map(|it| (&*it.key, it.value.clone()))),
                place,
            );
        }
        let value = spelling(&entry.value).map_or_else(|| entry.value.clone(), |word| text(&word, &entry.value.place));
        map([name, ("value", value)], place)
    };
    list(entries.iter().map(item).collect(), place)
}

fn named(words: &[Node], place: &Place, wanted: &Wanted) -> Node {
    list(words.iter().map(|word| map([(wanted.naming_field(), word.clone())], place)).collect(), place)
}

/// A scalar as it was typed.
fn spelling(value: &Node) -> Option<String> {
    match (&value.spelling, &value.data) {
        (Some(spelling), _) => Some(spelling.to_string()),
        (None, Data::Float(_)) => Some(value.to_json().to_string()),
        _ => value.to_text(),
    }
}

/// What a text is as YAML, with every node at the text's own place.
fn parsed(text: &str, place: &Place) -> Option<Node> {
    let [mut node] = <[Node; 1]>::try_from(yaml::parse_all(&Source::new("", text, Origin::Stream)).ok()?).ok()?;
    node.relocate(&|_| place.clone());
    Some(node)
}

/// Whether it is a number that `--set` cannot give.
pub fn is_fraction(value: &Node) -> bool {
    value.to_json().is_f64()
}

fn text(text: &str, place: &Place) -> Node {
    Node { style: Style::Quoted, ..Node::new(Data::Str(text.into()), place.clone()) }
}

fn list(items: Vec<Node>, place: &Place) -> Node {
    Node::new(Data::List(items), place.clone())
}

fn map<'k>(entries: impl IntoIterator<Item = (&'k str, Node)>, place: &Place) -> Node {
    let entry = |(key, value): (&str, Node)| Entry { key: key.into(), place: place.clone(), value };
    Node::new(Data::Map(entries.into_iter().map(entry).collect()), place.clone())
}
