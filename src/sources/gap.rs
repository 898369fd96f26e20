//! Gaps: the parts of a string that a tool fills in from something that is not in the files.
//!
//! A gap is a name between two Unicode noncharacters. It survives being parsed as YAML or as a `--set` pair, so a
//! variable that cannot be known costs only the value that it stands in.

use crate::error::Error;
use crate::release::{Content, Layer, Location, Release};
use crate::source::Place;
use crate::trace::standalone::Gaps;
use crate::yaml::{Data, Node};

const OPEN: char = '\u{FDD0}';
const CLOSE: char = '\u{FDD1}';

pub const GAPS: Gaps = Gaps { new, is_in };

/// The gap for a variable or an expression.
pub fn new(name: &str) -> String {
    let words: Vec<_> =
        name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|w| !w.is_empty()).collect();
    format!("{OPEN}{}{CLOSE}", words.join("."))
}

/// Whether a text has a gap.
pub fn is_in(text: &str) -> bool {
    text.contains(OPEN)
}

/// Whether a text is nothing but gaps and space.
pub fn is_all(text: &str) -> bool {
    is_in(text) && text.split(CLOSE).all(|part| part.split(OPEN).next().unwrap_or_default().trim().is_empty())
}

/// Whether a text is what SOPS leaves in place of a value.
pub fn is_encrypted(text: &str) -> bool {
    text.starts_with("ENC[") && text.trim_end().ends_with(']')
}

/// A text for a message, with each gap as `${name}`.
pub fn shown(text: &str) -> String {
    text.replace(OPEN, "${").replace(CLOSE, "}")
}

/// Turns every gap and encrypted value of a release into something unknown, and says so once for each cause.
pub fn settle(mut release: Release) -> Release {
    let mut notes = std::mem::take(&mut release.notes);
    release.layers = release.layers.into_iter().flat_map(|layer| settle_layer(layer, &mut notes)).collect();
    if is_in(&release.name) || is_encrypted(&release.name) {
        let words = release.name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let stand_in: String = words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(53).collect();
        release.name = stand_in.trim_end_matches('-').to_owned();
        notes.push(Error::new(format!("the release's name cannot be known, so {} stands in for it", release.name)));
    }
    if release.namespace.take_if(|namespace| is_in(namespace) || is_encrypted(namespace)).is_some() {
        notes.push(Error::new("the release's namespace cannot be known, so the default stands in for it"));
    }
    release.flags.retain(|flag| !is_in(flag));
    let chart = &mut release.chart;
    let address = match &chart.location {
        Location::Local(_) => String::new(),
        Location::Repository(text) | Location::Reference { reference: text, .. } | Location::Unknown(text) => {
            text.clone()
        }
        Location::Git { url, revision, path } => format!("{url}{path}{}", revision.as_deref().unwrap_or_default()),
    };
    let version = chart.version.take_if(|version| is_in(version)).unwrap_or_default();
    if let Some(name) = names(&format!("{}{address}{version}", chart.name)).next() {
        chart.location =
            Location::Unknown(format!("it depends on the variable {name}, which is not in the given files"));
    }
    chart.name = shown(&chart.name);
    for note in notes {
        let note = Error { message: shown(&note.message), ..note };
        if !release.notes.iter().any(|earlier| earlier.message == note.message) {
            release.notes.push(note);
        }
    }
    release
}

fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(OPEN).skip(1).filter_map(|rest| rest.split(CLOSE).next())
}

/// The layer, followed by an unknown one if it had to give up a key.
fn settle_layer(mut layer: Layer, notes: &mut Vec<Error>) -> Vec<Layer> {
    let mut lost_key = None;
    match &mut layer.content {
        Content::Tree(tree) => settle_tree(tree, &mut lost_key, notes),
        Content::Discarded { tree, .. } => settle_tree(tree, &mut None, &mut Vec::new()),
        Content::Assignments(assignments) => assignments.retain_mut(|assignment| {
            settle_tree(&mut assignment.value, &mut lost_key, notes);
            keep_key(&assignment.path.to_plain(), &assignment.place, &mut lost_key)
        }),
        Content::ChartFile { path, named_at, .. } if is_in(path) => {
            return vec![Layer::unknown(named_at, format!("the file {}, whose name is filled in later", shown(path)))];
        }
        Content::ChartFile { .. } => {}
        Content::Unknown { what, .. } => *what = shown(what),
    }
    let unknown =
        lost_key.map(|place| Layer::unknown(&place, "a key whose name is filled in from outside the given files"));
    std::iter::once(layer).chain(unknown).collect()
}

fn keep_key(key: &str, place: &Place, lost_key: &mut Option<Place>) -> bool {
    if is_in(key) {
        lost_key.get_or_insert_with(|| place.clone());
    }
    !is_in(key)
}

fn settle_tree(tree: &mut Node, lost_key: &mut Option<Place>, notes: &mut Vec<Error>) {
    tree.walk_mut(&mut |node| match &mut node.data {
        Data::Map(entries) => entries.retain(|entry| keep_key(&entry.key, &entry.place, lost_key)),
        Data::Str(text) if is_encrypted(text) => {
            notes.push(Error::new("values that are encrypted with SOPS cannot be known").at(&node.place));
            node.data = Data::Unknown;
        }
        Data::Str(text) if is_in(text) => {
            let note = |name| format!("{name} cannot be known from the given files, nor can the values that use it");
            notes.extend(names(text).map(|name| Error::new(note(name)).at(&node.place)));
            node.data = Data::Unknown;
        }
        _ => {}
    });
}
