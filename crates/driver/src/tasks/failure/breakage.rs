//! Where a render breaks, and the values that had a part in it.

use std::ops::Range;

use values_why_analysis::manifest::documents;
use values_why_analysis::rendered::{Occurrence, occurrences};
use values_why_base::path::{Key, KeyPath};
use values_why_base::source::{Origin, Place, Source};
use values_why_base::yaml::{self, Data, Node};
use values_why_engine::merge::Merged;
use values_why_engine::trace::{FaultKind, FlowId, PathId, Trace};

#[derive(Clone, PartialEq)]
pub(super) enum Kind {
    Template(FaultKind),
    /// The output is not YAML that Helm can read.
    Yaml,
    /// The evaluator does not fail as Helm does.
    Unseen,
}

pub(super) struct Breakage {
    pub kind: Kind,
    /// The line of a template.
    pub place: Option<Place>,
    /// The index of an output, and the range of the line in it.
    pub line: Option<(usize, Range<usize>)>,
    /// The values that the broken line was given, absent ones too, likeliest first.
    pub given: Vec<KeyPath>,
    /// The values that let it run, nearest first.
    pub leading: Vec<KeyPath>,
    /// The list whose first item is the broken line, where the template has written it out as YAML.
    pub copied_list: Option<KeyPath>,
}

/// The first thing that would stop Helm. A trace that took notes also knows what led to a line of YAML.
pub(super) fn breakage(trace: &Trace) -> Option<Breakage> {
    let Some((failure, fault)) = trace.failure().zip(trace.fault()) else { return broken_yaml(trace) };
    let conditions = fault.held.iter().rev().map(|held| held.why);
    Some(Breakage {
        kind: Kind::Template(fault.kind),
        place: Some(trace.place(failure.site)),
        line: None,
        given: spelled(trace, fault.paths.iter().copied()),
        leading: deciders(trace, [fault.flow].into_iter().chain(conditions)),
        copied_list: None,
    })
}

fn spelled(trace: &Trace, ids: impl Iterator<Item = PathId>) -> Vec<KeyPath> {
    ids.map(|id| trace.paths().spell(id)).filter(|path| !path.is_empty()).collect()
}

fn deciders(trace: &Trace, flows: impl Iterator<Item = FlowId>) -> Vec<KeyPath> {
    spelled(trace, flows.flat_map(|flow| trace.ledger.deciders(flow)).map(|(id, ..)| id))
}

/// The ranges of a document that Helm cannot read, and of the line on which it stops.
pub(super) struct Unreadable {
    document: Range<usize>,
    pub line: Range<usize>,
}

pub(super) fn first_unreadable(text: &str) -> Option<Unreadable> {
    documents(text).iter().find_map(|document| {
        let document = document.range_in(text);
        let offset = document.start + unreadable_at(&text[document.clone()])?;
        Some(Unreadable { document, line: line_around(text, offset) })
    })
}

fn line_around(text: &str, offset: usize) -> Range<usize> {
    let start = text[..offset].rfind('\n').map_or(0, |end| end + 1);
    start..text[offset..].find('\n').map_or(text.len(), |end| offset + end)
}

fn broken_yaml(trace: &Trace) -> Option<Breakage> {
    let mut printed = trace.outputs.iter().enumerate().filter(|(_, output)| output.is_printed());
    let (number, output, Unreadable { document, line }) =
        printed.find_map(|(number, output)| Some((number, output, first_unreadable(&output.text.text)?)))?;
    let text = &output.text.text;
    // A parser stops on the bad line or after it, and an open quote carries it far.
    let mut before: Vec<_> = occurrences(trace, &output.text.spans).collect();
    before.retain(|it| it.range.start <= line.end && it.range.end > document.start);
    before.sort_by_key(|it| (line.start.saturating_sub(it.range.end), it.range.len()));
    let layout = trace.layout(&output.name);
    let last_line = line_around(text, text[..line.start].trim_end().len());
    let held =
        layout.iter().flat_map(|layout| [line.start, last_line.start].map(|at| layout.held_at(at).collect::<Vec<_>>()));
    let held: Vec<FlowId> = held.flat_map(|held| held.into_iter().rev().map(|held| held.why)).collect();
    let first_byte = line.end - text[line.clone()].trim_start().len();
    let starts_list = |it: &&Occurrence| {
        let copy = text[it.range.clone()].trim_start();
        it.is_tree && copy.starts_with("- ") && it.range.end - copy.len() == first_byte
    };
    Some(Breakage {
        copied_list: before.iter().find(starts_list).map(|it| trace.paths().spell(it.path)),
        kind: Kind::Yaml,
        place: layout.as_ref().and_then(|layout| Some(trace.place(layout.piece_at(first_byte)?.site))),
        line: Some((number, line)),
        given: spelled(trace, before.iter().map(|it| it.path)),
        leading: deciders(trace, held.into_iter()),
    })
}

/// Where Helm cannot read a document. Of a readable one, it takes only the kind, the name and the annotations.
fn unreadable_at(text: &str) -> Option<usize> {
    let document = match yaml::parse_all(&Source::new("", text, Origin::Stream)) {
        Ok(documents) => documents.into_iter().next()?,
        Err(error) => {
            let at = error.place.map_or(0, |place| place.start());
            // A key with no colon is only noticed on the line after it.
            let is_late = error.message.contains("could not find expected ':'");
            return Some(if is_late { text[..at].trim_end().rfind('\n').map_or(0, |end| end + 1) } else { at });
        }
    };
    let is_container = |node: &&Node| matches!(node.data, Data::Map(_) | Data::List(_));
    let is_no_map = |node: &&Node| !node.is_map() && !node.is_null();
    let annotations = document.find("metadata.annotations");
    let maps = [Some(&document), document.get("metadata"), annotations].into_iter().flatten().filter(is_no_map);
    let names = ["apiVersion", "kind", "metadata.name"].into_iter().filter_map(|field| document.find(field));
    let texts = names.chain(annotations.into_iter().flat_map(Node::entries).map(|entry| &entry.value));
    maps.chain(texts.filter(is_container)).next().map(|node| node.place.start())
}

/// Each path that Helm's complaint about a schema or a subchart's key names, with its words.
pub(super) fn refusals(error_message: &str, merged: &Merged) -> Vec<(KeyPath, String)> {
    let parts = merged.root.all();
    let prefix_of = |name: &str| parts.iter().find(|part| &*part.key == name).map(|part| part.prefix.clone());
    if let Some((name, _)) = error_message.split_once("type mismatch on ").and_then(|(_, rest)| rest.split_once(':')) {
        return prefix_of(name).map(|prefix| (prefix, String::new())).into_iter().collect();
    }
    let (mut prefix, mut found) = (KeyPath::default(), Vec::new());
    for line in error_message.lines().skip_while(|line| !line.contains("specifications of the schema")).skip(1) {
        let Some(item) = line.trim_start().strip_prefix("- ") else {
            prefix = prefix_of(line.trim_end_matches(':')).unwrap_or(prefix);
            continue;
        };
        // Since Helm 3.18.5 a place is a JSON pointer, and before that it is dotted.
        let (keys, words): (Vec<String>, &str) = match item.strip_prefix("at '").and_then(|rest| rest.split_once("': "))
        {
            Some((pointer, words)) => {
                (pointer.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~")).collect(), words)
            }
            None => match item.split_once(": ") {
                Some((dotted, words)) => {
                    (dotted.split('.').filter(|key| *key != "(root)").map(str::to_owned).collect(), words)
                }
                None => continue,
            },
        };
        let path = keys.iter().fold(prefix.clone(), |path, key| {
            let index = key.parse().ok().filter(|_| merged.values.get(&path).is_some_and(|tree| tree.is_list()));
            path.child(index.map_or_else(|| Key::from(key.as_str()), Key::Index))
        });
        let members = named_members(words);
        found.extend(members.iter().map(|name| (path.child(*name), words.to_owned())));
        found.extend(members.is_empty().then(|| (path, words.to_owned())));
    }
    // A line such as `'anyOf' failed` only heads those beneath it.
    found.retain(|(_, words)| !words.ends_with(" failed"));
    found
}

/// The keys in `missing property 'a'`, `additional properties 'a', 'b' not allowed`, and their older wordings.
fn named_members(words: &str) -> Vec<&str> {
    if words.starts_with("missing propert") || words.starts_with("additional propert") {
        return words.split('\'').skip(1).step_by(2).collect();
    }
    let extra = words.strip_prefix("Additional property ").and_then(|rest| rest.strip_suffix(" is not allowed"));
    extra.or(words.strip_suffix(" is required")).into_iter().collect()
}
