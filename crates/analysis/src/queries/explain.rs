//! Explains one key: who set it, which templates read it, and where it lands.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use serde_json::json;

use values_why_base::dialect::Dialect;
use values_why_base::path::KeyPath;
use values_why_base::plural::count;
use values_why_base::source::Place;
use values_why_base::yaml::{Data, Node, write};
use values_why_engine::merge::{Shape, Tree};
use values_why_engine::release::Assignment;
use values_why_engine::trace::{self, LIVE, PathId, Uses};

use super::comments;
use super::key_search::{KeyMatch, search};
use crate::Analysis;
use crate::manifest::Field;
use crate::secrets::{MASK, Redaction};
use crate::verdict::{Judge, Verdict};
use crate::what_if::WhatIf;

/// The most paths that are offered for a key that nothing reads.
const MOST_SUGGESTIONS: usize = 5;

#[derive(Clone, Debug)]
pub struct Explanation {
    pub key: KeyPath,
    /// Whether any template reads it, or something beneath it.
    pub is_read: bool,
    /// The supplied values, from the lowest precedence to the highest.
    pub settings: Vec<Setting>,
    pub default: Option<ChartDefault>,
    pub readings: Vec<Reading>,
    pub fields: Vec<(KeyPath, Field)>,
    /// Whether `fields` are where a value would land, if one were given.
    pub is_hypothetical: bool,
    /// For a key that nothing reads, the paths that may have been meant.
    pub near: Vec<KeyPath>,
    pub help: Option<String>,
    /// Where no key has this path, those whose names or comments have its words.
    pub matches: Vec<KeyMatch>,
}

/// A supplied leaf at, above or beneath the key.
#[derive(Clone, Debug)]
pub struct Setting {
    pub path: KeyPath,
    pub place: Place,
    pub value: String,
    pub verdict: Verdict,
    pub message: String,
}

/// The key's value in the chart's `values.yaml`, with the comment that documents it.
#[derive(Clone, Debug)]
pub struct ChartDefault {
    pub value: String,
    pub place: Place,
    pub comment: Vec<String>,
}

/// A place where a template reads the key.
#[derive(Clone, Debug)]
pub struct Reading {
    pub path: KeyPath,
    pub place: Place,
    pub runs: bool,
    /// Each named template on the way, outermost first, with the line that calls it.
    pub includes: Vec<(String, Place)>,
    pub guards: Vec<Condition>,
}

/// A test that stands between the start of a template and a [`Reading`].
#[derive(Clone, Debug)]
pub struct Condition {
    pub place: Place,
    /// Why it keeps the code from running, if it does.
    pub blocks: Option<String>,
    pub because: Option<KeyPath>,
}

pub fn explain(analysis: &Analysis, key: &KeyPath, dialect: &Dialect) -> Explanation {
    let judge = analysis.judge(dialect);
    // A subchart reads its own copy of a global, and Helm itself reads a subchart's condition and tags.
    let mut conditions = analysis.merged.root.all().into_iter().flat_map(|part| &part.enablement.asked);
    let is_read = analysis.merged.with_global_copies(key).iter().any(|path| judge.evidence.is_read(path))
        || conditions.any(|(path, _)| path.starts_with(key));
    let related = analysis.assessments.iter().map(|assessment| (assessment, &analysis.merged.leaves[assessment.leaf]));
    let related = related.filter(|(_, leaf)| !leaf.is_default && leaf.path.overlaps(key));
    let settings = related.map(|(assessment, leaf)| Setting {
        path: leaf.path.clone(),
        place: leaf.place().clone(),
        value: analysis.secrets.value_text(assessment.leaf, leaf, Redaction::Values),
        verdict: assessment.verdict,
        message: assessment.message.clone(),
    });
    let fields = fields_of(analysis, key);
    let is_hypothetical = fields.is_empty() && is_read;
    let mut near = Vec::new();
    let mut help = None;
    if !is_read {
        near.extend(judge.suggest(key, None).into_iter().take(MOST_SUGGESTIONS).map(|suggestion| suggestion.path));
        help = Some(judge.evidence.list_level(key, judge.evidence.read_prefix(key)));
    }
    let settings: Vec<Setting> = settings.collect();
    // A chart that takes all its values whole reads any word as a key.
    let is_key =
        analysis.merged.all_on.get(key).is_some() || judge.evidence.is_named(key) || (is_read && key.len() > 1);
    Explanation {
        key: key.clone(),
        is_read,
        matches: if is_key || !settings.is_empty() { Vec::new() } else { search(&judge, key) },
        settings,
        default: analysis
            .merged
            .defaults
            .get(key)
            .or_else(|| analysis.merged.root.defaults.get(key))
            .map(|tree| describe_default(&judge, key, &tree)),
        readings: readings(&judge, key),
        fields: if is_hypothetical { fields_if_set(analysis, &judge, key) } else { fields }.into_iter().collect(),
        is_hypothetical,
        near,
        help,
    }
}

/// The nodes of a key and of all beneath it, in every subchart if it is a global.
fn nodes_of(analysis: &Analysis, key: &KeyPath) -> FxHashSet<PathId> {
    let paths = analysis.trace.paths();
    analysis
        .merged
        .with_global_copies(key)
        .iter()
        .filter_map(|path| paths.find(path))
        .flat_map(|id| paths.subtree(id))
        .collect()
}

fn fields_of(analysis: &Analysis, key: &KeyPath) -> BTreeSet<(KeyPath, Field)> {
    let nodes = nodes_of(analysis, key);
    analysis.rendered.filled_fields(&analysis.trace, |id| nodes.contains(&id))
}

/// The fields that an empty key would fill, found by tracing again with a made-up value.
fn fields_if_set(analysis: &Analysis, judge: &Judge<'_>, key: &KeyPath) -> BTreeSet<(KeyPath, Field)> {
    let paths = judge.evidence.paths;
    let copies = analysis.merged.with_global_copies(key);
    let mut nodes = copies.iter().filter_map(|copy| paths.find(copy));
    let is_whole = nodes.any(|id| paths[id].uses().any(Uses::WHOLE | Uses::MEMBERS));
    let value = match analysis.merged.values.get(key).map(|tree| (tree.width(), tree.shape)) {
        Some((0, Shape::List(_))) => json!(["x"]),
        Some((0, Shape::Map(_))) => json!({"x": "x"}),
        Some((_, Shape::Scalar(Data::Bool(false)))) => json!(true),
        Some((_, Shape::Scalar(Data::Float(_) | Data::Int(_)))) => json!(1),
        Some((1.., _)) => return BTreeSet::new(),
        _ if is_whole => json!({"x": "x"}),
        _ => json!("x"),
    };
    let place = &analysis.merged.root.chart.metadata.place;
    let assignment = Assignment { path: key.clone(), place: place.clone(), value: Node::from_json(&value, place) };
    let Ok(tried) = WhatIf::of(analysis).assign(vec![assignment]).check(judge.dialect) else {
        return BTreeSet::new();
    };
    // A made-up map or list puts its member one level beneath the field that the key fills.
    let extra_levels = usize::from(value.is_array() || value.is_object());
    let real = |(_, field): (KeyPath, Field)| {
        (key.clone(), Field { path: field.path.prefix(field.path.len() - extra_levels), ..field })
    };
    fields_of(&tried, key).into_iter().map(real).collect()
}

pub(super) fn describe_default(judge: &Judge<'_>, key: &KeyPath, tree: &Tree) -> ChartDefault {
    let text = &tree.place.source.text;
    let line = tree.place.source.line_range(tree.place.line());
    let mut comment = comments::above(&tree.place);
    let is_hidden = judge.secrets.hides_in(&judge.merged.defaults, judge.trace, key, tree);
    if !is_hidden && let Some((_, trailing)) = text[line].split_once(" # ") {
        comment.push(comments::text_of(trailing));
    }
    if tree.scalar().is_none() && tree.width() == 0 {
        comment.extend(comments::example_beneath(&tree.place));
    }
    comment.retain(|line| !line.trim().is_empty());
    let value = if tree.table().is_some() && tree.width() > 0 {
        format!("a map with {}", count(tree.width(), "key"))
    } else if is_hidden {
        MASK.to_owned()
    } else {
        crate::verdict::shortened(&write::flow(&tree.to_json()))
    };
    ChartDefault { value, place: tree.place.clone(), comment }
}

fn readings(judge: &Judge<'_>, key: &KeyPath) -> Vec<Reading> {
    let trace = judge.trace;
    let paths = judge.trace.paths();
    let copies = judge.merged.with_global_copies(key);
    // Reading a map above the key matters only where the map is then taken whole.
    let takes_key = |reading: &&trace::Reading| {
        let path = paths.spell(reading.path);
        copies.iter().any(|copy| path.starts_with(copy)) || paths[reading.path].uses().any(Uses::WHOLE | Uses::MEMBERS)
    };
    let mut relevant: Vec<&trace::Reading> = trace.readings.iter().filter(takes_key).collect();
    relevant.sort_by_key(|reading| (reading.guard != LIVE, trace.ledger.rank(reading.guard)));
    let mut seen = FxHashSet::default();
    relevant.retain(|reading| seen.insert((reading.path, reading.site.file, trace.place(reading.site).line())));
    let describe = |reading: &trace::Reading| {
        let passed =
            reading.passed.iter().map(|site| Condition { place: trace.place(*site), blocks: None, because: None });
        let blocking = trace.ledger.chain(reading.guard).into_iter().map(|guard| {
            let because = judge.decider(guard, key).or_else(|| judge.decider(guard, &[]));
            Condition {
                place: trace.place(guard.site),
                blocks: Some(judge.explain_guard(guard, because.as_ref())),
                because,
            }
        });
        let calls = reading
            .calls
            .iter()
            .filter(|call| !call.name.contains("/templates/") || call.site != trace::Site::default());
        Reading {
            path: paths.spell(reading.path),
            place: trace.place(reading.site),
            runs: reading.guard == LIVE,
            includes: calls.map(|call| (call.name.to_string(), trace.place(call.site))).collect(),
            guards: passed.chain(blocking).collect(),
        }
    };
    let in_loop = || {
        Some(Reading {
            path: key.clone(),
            place: trace.place(copies.iter().find_map(|copy| judge.evidence.read_at(copy))?),
            runs: false,
            includes: Vec::new(),
            guards: Vec::new(),
        })
    };
    if relevant.is_empty() { in_loop().into_iter().collect() } else { relevant.into_iter().map(describe).collect() }
}
