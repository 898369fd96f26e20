//! Finds the field that an unknown key stands for: one with a near name, or one of its name in a near place.

use values_why_base::path::{Key, KeyPath};
use values_why_base::yaml::Node;

use crate::builtin;
use crate::schema::{Field, Record, Schema, Shape};

/// The field that was meant.
#[derive(Clone, Debug, PartialEq)]
pub struct IntendedField {
    pub field: KeyPath,
    pub typo: Typo,
    /// Whether another field fits about as well, or the value does not fit this one.
    pub is_guess: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Typo {
    /// In capitals, hyphens or underscores.
    Case,
    Typo,
    OtherName,
    /// One key with dots in it stands for several.
    Dotted,
    /// The map's own key is written again inside it.
    Doubled,
    TooDeep,
    TooShallow,
    /// It belongs in another map of the same name, as with the two kinds of `securityContext`.
    Namesake,
}

/// A record that the walk is inside of.
pub(super) struct Level<'a> {
    pub record: &'a Record,
    pub node: &'a Node,
    /// The length of its path.
    pub depth: usize,
}

/// The costs of the ways to read a key. The cheapest wins.
const CASE: u32 = 1;
const ONE_LETTER: u32 = 3;
const ONE_LEVEL: u32 = 4;
const TWO_LETTERS: u32 = 7;
const NAMESAKE: u32 = 7;
const OTHER_NAME: u32 = 10;
/// Added for a map on the way that is not there yet, and for a field that is set already.
const NEW_MAP: u32 = 2;
const ALREADY_SET: u32 = 1;
const WRONG_TYPE: u32 = 6;
const MOST_COST: u32 = 12;

struct Search<'a> {
    value: &'a Node,
    found: Vec<(u32, IntendedField)>,
}

/// `path` ends with the unknown key, which is in the last of `levels`.
pub(super) fn search(path: &KeyPath, value: &Node, levels: &[Level<'_>]) -> Option<IntendedField> {
    let key = path.last()?.name()?;
    let (own, outer) = levels.split_last()?;
    let here = path.parent();
    let mut search = Search { value, found: Vec::new() };
    for field in current_fields(own.record) {
        if let Some((cost, typo)) = spelling_cost(key, &field.name) {
            search.offer(&here, Some(own.node), field, cost, typo);
        }
    }
    search.dotted(&here, own.record, key);
    search.below(&here, own.record, Some(own.node), key, ONE_LEVEL);
    for (level, cost) in outer.iter().rev().zip([ONE_LEVEL, 2 * ONE_LEVEL]) {
        let there = path.prefix(level.depth);
        match level.record.field(key) {
            Some(field) if there.child(key) == here => search.offer(&there, None, field, CASE, Typo::Doubled),
            Some(field) => search.offer(&there, Some(level.node), field, cost, Typo::TooDeep),
            None => {}
        }
        if let Some(map) = here.last().and_then(Key::name) {
            search.namesakes(&there, level, map, key);
        }
    }
    search.best()
}

/// The fields worth naming: those that the newest server has.
pub(super) fn current_fields(record: &Record) -> impl Iterator<Item = &Field> {
    let newest = builtin::versions().last().copied().unwrap_or_default();
    record.fields.iter().filter(move |field| field.versions.as_ref().is_none_or(|range| range.contains(&newest)))
}

/// The one word that `written` is a typo for.
pub(super) fn nearest_word<'w>(written: &str, words: impl Iterator<Item = &'w str>) -> Option<&'w str> {
    words.filter_map(|word| Some((spelling_cost(written, word)?.0, word))).min().map(|(_, word)| word)
}

impl Search<'_> {
    /// Offers `field` of the map at `path`. `map` is what that map holds now.
    fn offer(&mut self, path: &KeyPath, map: Option<&Node>, field: &Field, cost: u32, typo: Typo) {
        let fits = fits(self.value, &field.schema);
        let is_set = map.and_then(|map| map.get(&field.name)).is_some();
        let cost = cost + if fits { 0 } else { WRONG_TYPE } + if is_set { ALREADY_SET } else { 0 };
        let is_typo = matches!(typo, Typo::Case | Typo::Typo);
        if cost <= MOST_COST && (fits || is_typo) {
            let is_guess = !fits || typo == Typo::OtherName;
            self.found.push((cost, IntendedField { field: path.child(&*field.name), typo, is_guess }));
        }
    }

    /// Offers the nested field that a key such as `limits.cpu` spells with dots.
    fn dotted(&mut self, path: &KeyPath, record: &Record, key: &str) {
        let Some((first, rest)) = key.split_once('.') else { return };
        let Some(schema) = record.field(first).map(|field| &field.schema) else { return };
        let inner = path.child(first);
        match schema.record() {
            Some(record) => match record.field(rest) {
                Some(field) => self.offer(&inner, None, field, CASE, Typo::Dotted),
                None => self.dotted(&inner, record, rest),
            },
            None if matches!(schema.shape, Shape::Map(_)) => {
                self.found
                    .push((CASE, IntendedField { field: inner.child(rest), typo: Typo::Dotted, is_guess: false }));
            }
            None => {}
        }
    }

    /// Offers the fields named `key` in the maps beneath `record`, for a key that is indented too little.
    fn below(&mut self, path: &KeyPath, record: &Record, node: Option<&Node>, key: &str, cost: u32) {
        for field in current_fields(record) {
            let mut path = path.child(&*field.name);
            let mut node = node.and_then(|node| node.get(&field.name));
            let mut schema = &field.schema;
            // A key that is indented too little belongs in the last item of a list.
            if let (Shape::List(item), Some(items @ [.., last])) = (&schema.shape, node.map(Node::items)) {
                path = path.child(Key::Index(items.len() - 1));
                node = Some(last);
                schema = item;
            }
            let Some(inner) = schema.record() else { continue };
            let cost = cost + if node.is_some() { 0 } else { NEW_MAP };
            match inner.field(key) {
                Some(field) => self.offer(&path, node, field, cost, Typo::TooShallow),
                None if cost + ONE_LEVEL <= MOST_COST => self.below(&path, inner, node, key, cost + ONE_LEVEL),
                None => {}
            }
        }
    }

    /// Looks for `key` in the maps called `map` of a level, and of the first item of each list there.
    fn namesakes(&mut self, path: &KeyPath, level: &Level<'_>, map: &str, key: &str) {
        let mut parents = vec![(path.clone(), level.record, level.node)];
        for field in &level.record.fields {
            if let Shape::List(item) = &field.schema.shape
                && let (Some(record), [first, ..]) = (item.record(), level.node.list(&field.name))
            {
                parents.push((path.child(&*field.name).child(Key::Index(0)), record, first));
            }
        }
        let mut found = parents.into_iter().filter_map(|(path, record, node)| {
            Some((path.child(map), node.get(map), record.field(map)?.schema.record()?.field(key)?))
        });
        if let Some((path, node, field)) = found.next() {
            self.offer(&path, node, field, NAMESAKE, Typo::Namesake);
        }
    }

    /// The cheapest offer. It is a guess if one other costs the same, and there is none if more do.
    fn best(mut self) -> Option<IntendedField> {
        self.found.sort_by_key(|(cost, _)| *cost);
        let (cost, best) = self.found.first()?;
        let ties = self.found.iter().filter(|(other, meant)| other == cost && meant.field != best.field).count();
        if ties >= 2 {
            return None;
        }
        Some(IntendedField { is_guess: best.is_guess || ties > 0, ..best.clone() })
    }
}

/// Whether the value has the type, and for a record some of its keys.
fn fits(value: &Node, schema: &Schema) -> bool {
    let has_keys = |record: &Record| {
        record.is_open || value.entries().is_empty() || value.entries().iter().any(|e| record.field(&e.key).is_some())
    };
    schema.takes(value) && schema.record().is_none_or(has_keys)
}

/// The cost of reading `written` as `known`: `nodeselector` is a matter of case, `replica` is one letter from
/// `replicas`, and `env` is another name for `envFrom`. Short names must be closer, since any two of them are alike.
fn spelling_cost(written: &str, known: &str) -> Option<(u32, Typo)> {
    let loosely = |name: &str| name.to_ascii_lowercase().replace(['-', '_', ' '], "");
    let written = loosely(written);
    let known = loosely(known);
    let singular = |name: &str| name.strip_suffix("ies").map_or(name.to_owned(), |stem| format!("{stem}y"));
    let (shorter, longer) = if written.len() < known.len() { (&written, &known) } else { (&known, &written) };
    // No typo changes the length this much, and the distance costs the product of the lengths.
    if longer.len() > 2 * shorter.len() + 12 {
        return None;
    }
    match strsim::osa_distance(&written, &known) {
        0 => Some((CASE, Typo::Case)),
        1 if longer.len() >= 4 || (longer.len() == 3 && shorter.chars().all(|c| longer.contains(c))) => {
            Some((ONE_LETTER, Typo::Typo))
        }
        _ if singular(&written) == singular(&known) => Some((ONE_LETTER, Typo::Typo)),
        2 if shorter.len() >= 7 => Some((TWO_LETTERS, Typo::Typo)),
        _ if shorter.len() >= 3 && longer.starts_with(shorter.as_str()) => Some((OTHER_NAME, Typo::OtherName)),
        _ if shorter.len() >= 4 && longer.ends_with(shorter.as_str()) => Some((OTHER_NAME + 1, Typo::OtherName)),
        _ => None,
    }
}
