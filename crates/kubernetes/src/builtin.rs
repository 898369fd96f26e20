//! The schemas of the built-in kinds, read from a generated table. A type is parsed when an object first meets it.

use std::ops::RangeInclusive;
use std::sync::{LazyLock, OnceLock};

use crate::schema::{Field, Record, Schema, Shape};
use crate::{Version, checks};

/// Written by `scripts/kubernetes/generate.py`: a head, then a paragraph for each type, in the order of their names.
const TEXT: &str = include_str!("schemas.txt");

static TABLE: LazyLock<Table> = LazyLock::new(|| Table::new(TEXT));

struct Table {
    versions: Vec<u8>,
    types: Vec<Type>,
}

struct Type {
    /// Such as `core.v1.Probe`.
    name: &'static str,
    paragraph: &'static str,
    record: OnceLock<Record>,
}

#[derive(Clone, Copy)]
pub(super) struct TypeId(usize);

impl Table {
    /// A checkout may have given the text CRLF line ends.
    fn new(text: &'static str) -> Self {
        let has_crlf = text.split('\n').next().is_some_and(|line| line.ends_with('\r'));
        let blank_line = if has_crlf { "\r\n\r\n" } else { "\n\n" };
        let mut start = 0;
        let mut paragraphs = memchr::memmem::find_iter(text.as_bytes(), blank_line).chain([text.len()]).map(|end| {
            let paragraph = &text[start..end];
            start = end + blank_line.len();
            paragraph
        });
        let versions = paragraphs.next().and_then(|head| head.lines().last()).unwrap_or_default();
        let types = paragraphs.map(|paragraph| Type {
            name: paragraph.split_ascii_whitespace().next().unwrap_or_default(),
            paragraph,
            record: OnceLock::new(),
        });
        let versions = versions.split(' ').filter_map(|minor| minor.parse::<u8>().ok());
        Self { versions: versions.collect(), types: types.collect() }
    }
}

/// The minor versions whose servers the table was made from, oldest first.
pub(super) fn versions() -> &'static [u8] {
    &TABLE.versions
}

pub(super) fn named(name: &str) -> Option<TypeId> {
    TABLE.types.binary_search_by_key(&name, |known| known.name).ok().map(TypeId)
}

/// The schema of a kind, if `version` serves it.
pub(super) fn kind(api_version: &str, kind: &str, version: Version) -> Option<&'static Record> {
    let (group, group_version) = api_version.split_once('/').unwrap_or(("core", api_version));
    let id = named(&format!("{}.{group_version}.{kind}", group.split('.').next()?))?;
    let mut head = TABLE.types[id.0].paragraph.lines().next()?.split(' ').skip(1);
    let is_served = head.next()? == api_version && version.may_have(&range(head.next()?)?);
    if is_served { Some(record(id)) } else { None }
}

pub(super) fn record(id: TypeId) -> &'static Record {
    let known = &TABLE.types[id.0];
    known.record.get_or_init(|| {
        let parts: Vec<&str> = known.name.split('.').collect();
        let name = format!("{}.{}", parts[0], parts[parts.len() - 1]);
        let mut fields: Vec<Field> = known.paragraph.lines().skip(1).filter_map(field).collect();
        checks::constrain(&name, &mut fields);
        Record { name: Some(name), fields, is_open: false }
    })
}

fn field(line: &str) -> Option<Field> {
    let mut words = line.split_ascii_whitespace();
    let name = words.next()?.into();
    let schema = schema(words.next()?);
    Some(Field { name, schema, is_required: false, versions: words.next().and_then(range) })
}

fn range(text: &str) -> Option<RangeInclusive<u8>> {
    let (first, last) = text.strip_prefix('@')?.split_once('-')?;
    Some(first.parse().ok()?..=last.parse().ok()?)
}

fn schema(text: &str) -> Schema {
    let inner = || Box::new(schema(&text[1..text.len() - 1]));
    let shape = match text {
        "boolean" => Shape::Boolean,
        "int32" => Shape::Int32,
        "integer" => Shape::Integer,
        "number" => Shape::Number,
        "string" => Shape::Text,
        "byte" => Shape::Bytes,
        "int-or-string" => Shape::IntOrText,
        "quantity" => Shape::Quantity,
        _ if text.starts_with('[') => Shape::List(inner()),
        _ if text.starts_with('{') => Shape::Map(inner()),
        _ if text.contains('|') => {
            return Schema { words: text.split('|').map(Into::into).collect(), ..Shape::Text.into() };
        }
        _ => named(text).map_or(Shape::Any, Shape::BuiltIn),
    };
    shape.into()
}

#[cfg(test)]
pub(super) fn all_records() -> impl Iterator<Item = &'static Record> {
    (0..TABLE.types.len()).map(|index| record(TypeId(index)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_the_same_with_either_line_end() {
        let facts = |table: &Table| {
            let types = table.types.iter().map(|known| (known.name, known.paragraph.lines().collect::<Vec<_>>()));
            (table.versions.clone(), types.collect::<Vec<_>>())
        };
        let with_crlf = Table::new(TEXT.replace('\r', "").replace('\n', "\r\n").leak());
        assert!(with_crlf.types.len() > 100 && facts(&with_crlf) == facts(&TABLE));
    }

    #[test]
    fn the_table_is_sorted_and_whole() {
        assert!(TABLE.types.is_sorted_by_key(|known| known.name) && versions().is_sorted() && versions().len() > 10);
        let types = TEXT.lines().filter(|line| line.starts_with(' ')).filter_map(|line| line.split(' ').nth(3));
        for name in types.map(|text| text.trim_matches(['[', ']', '{', '}'])).filter(|text| text.contains(".v")) {
            assert!(named(name).is_some(), "{name}");
        }
    }
}
