//! Walks an object beside its schema, and collects the faults.

use values_why_base::path::{Key, KeyPath};
use values_why_base::yaml::{Data, Entry, Node};

use crate::form::Form;
use crate::intended_field::{self, Level};
use crate::schema::{Limits, Record, Schema, Shape, is_placeholder, is_unset, number};
use crate::{Effect, Fault, IntendedField, Part, Quotes, Typo, Version, checks, quantity};

/// The most names that a message lists.
const MOST_LISTED: usize = 12;

pub(super) struct Walk<'a> {
    version: Version,
    path: KeyPath,
    /// The records around the current node, outermost first.
    levels: Vec<Level<'a>>,
    faults: Vec<Fault>,
    /// The further faults of maps that have a wrong key or type. They mostly follow from that, and are not reported.
    follow_ons: Vec<Fault>,
}

impl<'a> Walk<'a> {
    pub(crate) fn object(object: &'a Node, kind: &str, record: &'a Record, version: Version) -> Vec<Fault> {
        let mut walk =
            Self { version, path: KeyPath::default(), levels: Vec::new(), faults: Vec::new(), follow_ons: Vec::new() };
        walk.record(object, record);
        // What a misplaced key leaves missing is reported once, as that key's fault.
        let (mut misplaced, mut others): (Vec<Fault>, Vec<Fault>) =
            walk.faults.into_iter().partition(|fault| fault.meant.is_some());
        for fault in &mut misplaced {
            let consequence = others.iter().chain(&walk.follow_ons).find(|other| fault.causes(other));
            fault.consequence = consequence.map(|other| other.message.clone());
        }
        others.retain(|other| !misplaced.iter().any(|fault| fault.causes(other)));
        walk.faults = [misplaced, others].concat();
        checks::object(object, kind, record, version, &mut walk.faults);
        walk.faults
    }

    fn inside(&mut self, key: Key, visit: impl FnOnce(&mut Self)) {
        self.path.0.push(key);
        visit(self);
        self.path.0.pop();
    }

    fn is_built_in(&self) -> bool {
        self.levels.last().is_some_and(|level| level.record.name.is_some())
    }

    /// The current field as a message names it: its key, or the last few steps of its path.
    fn subject(&self) -> String {
        let field = self.levels.last().map_or(0, |level| level.depth);
        KeyPath(self.path[field..].to_vec()).to_string()
    }

    fn refusal(&self, demand: &str) -> Fault {
        Fault::new(self.path.clone(), format!("{} must be {demand}", self.subject()))
    }

    fn node(&mut self, node: &'a Node, schema: &'a Schema) {
        if matches!(node.data, Data::Null | Data::Unknown) {
            return;
        }
        if !schema.takes(node) {
            if !is_placeholder(node) {
                self.faults.push(self.wrong_type(node, schema));
            }
            return;
        }
        match (&schema.shape, schema.record()) {
            (_, Some(record)) => self.record(node, record),
            (Shape::List(item), _) => {
                for (index, node) in node.items().iter().enumerate() {
                    // A stray dash is a null, which a built-in kind reads as an item with no fields.
                    let empty = item.record().filter(|record| node.is_null() && record.name.is_some());
                    self.inside(Key::Index(index), |walk| match empty {
                        Some(record) => walk.record(node, record),
                        None => walk.node(node, item),
                    });
                }
            }
            (Shape::Map(member), _) => {
                for entry in last_entries(node) {
                    self.inside(Key::Name(entry.key.clone()), |walk| walk.member(entry, schema.key_form, member));
                }
            }
            _ => {
                if let Some(fault) = self.scalar(node, schema)
                    && !is_placeholder(node)
                {
                    self.faults.push(fault);
                }
            }
        }
    }

    fn member(&mut self, entry: &'a Entry, key_form: Option<Form>, schema: &'a Schema) {
        if let Some(form) = key_form.filter(|form| !form.takes_text(&entry.key) && !entry.key.contains("${")) {
            let message = format!("the key of {} must be {}", self.subject(), form.demand());
            self.faults.push(Fault::new(self.path.clone(), message).part(Part::Key));
        } else if entry.value.is_null() && self.is_built_in() {
            let empty = if matches!(schema.shape, Shape::Quantity) { "0" } else { "an empty string" };
            let message = format!("Kubernetes reads {} as {empty}", self.subject());
            self.faults.push(Fault { effect: Effect::NullKept, ..Fault::new(self.path.clone(), message) });
        } else if let Some(meant) = self.sibling_of_map(entry)
            && !schema.takes(&entry.value)
        {
            self.faults.push(Fault { meant: Some(meant), ..self.wrong_type(&entry.value, schema).part(Part::Key) });
        } else {
            self.node(&entry.value, schema);
        }
    }

    /// The field that a member of a free map stands for if it is only indented too far, as `requests` under `limits`.
    fn sibling_of_map(&self, entry: &Entry) -> Option<IntendedField> {
        if !entry.value.is_map() {
            return None;
        }
        let level = self.levels.last()?;
        let field = self.path.prefix(level.depth).child(&*level.record.field(&entry.key)?.name);
        let typo = if field == self.path.parent() { Typo::Doubled } else { Typo::TooDeep };
        Some(IntendedField { field, typo, is_guess: false })
    }

    fn record(&mut self, node: &'a Node, record: &'a Record) {
        self.levels.push(Level { record, node, depth: self.path.len() });
        let before = self.faults.len();
        let version = self.version;
        for entry in last_entries(node) {
            let field = record.field(&entry.key);
            let field = field.filter(|field| field.versions.as_ref().is_none_or(|range| version.may_have(range)));
            self.inside(Key::Name(entry.key.clone()), |walk| match field {
                Some(field) => walk.node(&entry.value, &field.schema),
                None if record.is_open => {}
                None => walk.faults.extend(walk.unknown(entry, record)),
            });
        }
        let is_own = |fault: &Fault| fault.field.len() == self.path.len() + 1 && fault.part != Part::Absence;
        let has_own_fault = self.faults[before..].iter().any(is_own);
        for fault in missing(node, record).chain(checks::record(record, node)) {
            let is_follow_on = has_own_fault && fault.effect != Effect::FractionOfByte;
            if is_follow_on { &mut self.follow_ons } else { &mut self.faults }.push(fault.under(&self.path));
        }
        self.levels.pop();
    }

    fn unknown(&self, entry: &Entry, record: &Record) -> Option<Fault> {
        let dropped = |message: String| Fault {
            effect: Effect::Dropped,
            ..Fault::new(self.path.clone(), message).part(Part::Key)
        };
        let owner = self.path.iter().rev().skip(1).find_map(Key::name).unwrap_or("the object");
        let message = format!("{owner} has no field {}", entry.key);
        if record.field(&entry.key).is_some() {
            return Some(dropped(format!("{message} in {}", self.version)));
        }
        let meant = intended_field::search(&self.path, &entry.value, &self.levels);
        let is_typo = meant.as_ref().is_some_and(|meant| !meant.is_guess);
        if self.is_built_in() && self.version.is_beyond_table() && !is_typo {
            return None;
        }
        let current_fields = || intended_field::current_fields(record).map(|field| &*field.name);
        let mut fault = Fault { meant, ..dropped(message) };
        if fault.meant.is_none() && (1..=MOST_LISTED).contains(&current_fields().count()) {
            fault.help = Some(format!("its fields are {}", current_fields().collect::<Vec<_>>().join(", ")));
        }
        Some(fault)
    }

    fn wrong_type(&self, node: &Node, schema: &Schema) -> Fault {
        let given = match node.data {
            Data::Bool(_) => "a boolean",
            Data::Str(_) => "a string",
            Data::List(_) => "a list",
            Data::Map(_) => "a map",
            _ if matches!(schema.shape, Shape::Int32 | Shape::Integer | Shape::IntOrText) => "a fraction",
            _ => "a number",
        };
        let unquoted = node.as_str().and_then(values_why_base::yaml::scalar::resolve);
        let unquoted = unquoted.map(|data| Node::new(data, node.place.clone())).filter(|node| !node.is_null());
        let fault = self.refusal(&format!("{}, and is {given}", schema.noun())).part(Part::Type);
        let fault = Fault { stops_decoding: true, ..fault };
        match (&schema.shape, &node.data) {
            _ if unquoted.is_some_and(|node| schema.takes(&node)) => fault.advise_quotes(Quotes::Drop),
            (Shape::Text | Shape::IntOrText, Data::Bool(_) | Data::Float(_)) => fault.advise_quotes(Quotes::Add),
            (Shape::Int32 | Shape::Integer, Data::Str(_)) => fault.help("write the number alone, with no unit"),
            (Shape::List(item), _) if item.takes(node) => fault.help("make it an item of a list, with `- ` in front"),
            (Shape::Map(_) | Shape::Record(_) | Shape::BuiltIn(_), Data::List(_)) => {
                fault.help("write `key: value` lines, with no `- ` in front")
            }
            _ => fault,
        }
    }

    fn scalar(&self, node: &Node, schema: &Schema) -> Option<Fault> {
        let text = node.as_str();
        if matches!(schema.shape, Shape::Quantity) && quantity::amount(node).is_none() {
            let fault = self.refusal(&Form::Quantity.demand()).help(quantity::advice(text?));
            return Some(Fault { form: Some(Form::Quantity), stops_decoding: true, ..fault });
        }
        if matches!(schema.shape, Shape::Int32) && number(node)?.abs() > f64::from(i32::MAX) {
            return Some(Fault { stops_decoding: true, ..self.refusal("less than 2^31") });
        }
        // A built-in field that is empty gets its default. An item of a list has none.
        // Nor has a field in which Go can tell an empty text from none.
        let takes_empty =
            |name: &str| !matches!(name, "runtimeClassName" | "minAvailable" | "maxUnavailable" | "maxSurge");
        if text == Some("") && self.is_built_in() && self.path.last()?.name().is_some_and(takes_empty) {
            return None;
        }
        if let Some(word) = text.filter(|text| !schema.words.is_empty() && !schema.words.iter().any(|w| &**w == *text))
        {
            return self.wrong_word(word, schema);
        }
        let form = if matches!(schema.shape, Shape::Bytes) { Some(Form::Base64) } else { schema.form };
        if let Some(form) = form.filter(|form| !form.takes(node)) {
            return Some(self.refusal(&form.demand()).lacking_form(form, node));
        }
        broken_limit(node, schema.limits.as_ref()?).map(|demand| self.refusal(&demand))
    }

    fn wrong_word(&self, word: &str, schema: &Schema) -> Option<Fault> {
        let words = || schema.words.iter().map(|word| &**word);
        let near = intended_field::nearest_word(word, words());
        if near.is_none() && self.is_built_in() && self.version.is_beyond_table() {
            return None;
        }
        let mut listed: Vec<&str> = words().take(MOST_LISTED).collect();
        if schema.words.len() > MOST_LISTED {
            listed.push("…");
        }
        let help = near.map(|near| format!("write {near}"));
        Some(Fault { help, ..self.refusal(&format!("one of {}", listed.join(", "))) })
    }
}

/// The required fields that a map lacks. Their paths start there.
fn missing<'a>(node: &'a Node, record: &'a Record) -> impl Iterator<Item = Fault> + 'a {
    let is_empty = move |node: &Node| if record.name.is_some() { is_unset(node) } else { node.is_null() };
    let lacking =
        record.fields.iter().filter(move |field| field.is_required && node.get(&field.name).is_none_or(is_empty));
    lacking.map(|field| {
        Fault::new(KeyPath::default().child(&*field.name), format!("{} is required", field.name)).part(Part::Absence)
    })
}

/// Of a key that is written twice, the server gets the last.
fn last_entries(node: &Node) -> impl Iterator<Item = &Entry> {
    let last: rustc_hash::FxHashMap<&str, usize> =
        node.entries().iter().enumerate().map(|(index, entry)| (&*entry.key, index)).collect();
    node.entries().iter().enumerate().filter(move |(index, entry)| last[&*entry.key] == *index).map(|(_, entry)| entry)
}

/// The demand that the node does not meet.
fn broken_limit(node: &Node, limits: &Limits) -> Option<String> {
    let Some(text) = node.as_str() else {
        return match number(node)? {
            number if number < *limits.range.start() => Some(format!("at least {}", limits.range.start())),
            number if number > *limits.range.end() => Some(format!("at most {}", limits.range.end())),
            _ => None,
        };
    };
    match text.chars().count() {
        0 if *limits.length.start() > 0 => Some("more than an empty string".to_owned()),
        length if length < *limits.length.start() => {
            Some(format!("at least {} characters long", limits.length.start()))
        }
        length if length > *limits.length.end() => Some(format!("at most {} characters long", limits.length.end())),
        _ => {
            let pattern = limits.pattern.as_ref().filter(|pattern| pattern.refuses(text))?;
            Some(format!("text that matches {}", pattern.text))
        }
    }
}
