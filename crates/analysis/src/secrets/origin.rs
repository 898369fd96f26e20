//! Values that are secret for where they come from, or where they go.

use std::ops::Range;

use rustc_hash::FxHashSet;

use values_why_base::path::Key;
use values_why_base::sensitive::{is_secret_step, steps_inside_project};
use values_why_base::source::{Origin, Source};
use values_why_base::yaml::writes_kind;
use values_why_engine::merge::Leaf;
use values_why_engine::trace::{PathId, Span, Trace, Untaken, Uses};

/// Where values go to a `Secret`.
#[derive(Clone, Default)]
pub(super) struct Destinations {
    /// The paths whose content reaches the data of one.
    paths: FxHashSet<PathId>,
    /// The trace's files that write one.
    files: FxHashSet<u32>,
}

impl Destinations {
    pub(super) fn of(trace: &Trace) -> Self {
        let files = (0..).zip(trace.files());
        let files =
            files.filter(|(_, source)| source.name.contains("templates/") && writes_kind(&source.text, "Secret"));
        let contents = |span: &Span| trace.ledger.contents(span.flow).into_iter().chain([span.path]);
        let mut paths = FxHashSet::default();
        for output in &trace.outputs {
            let data = secret_data(&output.text.text);
            let is_in_data = |span: &&Span| {
                let next = data.partition_point(|range| range.end <= span.start as usize);
                data.get(next).is_some_and(|range| range.start <= span.start as usize)
            };
            paths.extend(output.text.spans.iter().filter(is_in_data).flat_map(contents));
        }
        // A value that names an object is in plain view, even if a `Secret` has that name in an address.
        for output in &trace.outputs {
            if paths.is_empty() {
                break;
            }
            let names_object = |span: &&Span| {
                let before = output.text.text[..span.start as usize].trim_end_matches('"');
                before.ends_with("\n  name: ") || before.ends_with("\n  namespace: ")
            };
            for path in output.text.spans.iter().filter(names_object).flat_map(contents) {
                paths.remove(&path);
            }
        }
        Self { paths, files: files.map(|(file, _)| file).collect() }
    }

    /// Whether a value at this path goes to a `Secret`, or would if its template ran.
    pub(super) fn include(&self, trace: &Trace, path: &[Key]) -> bool {
        if self.files.is_empty() && self.paths.is_empty() {
            return false;
        }
        let paths = trace.paths();
        let is_in_secret_file = |near: &Untaken| near.uses.any(Uses::DEEP) && self.files.contains(&near.site.file);
        paths.levels(path)[1..].iter().flatten().any(|&id| {
            self.paths.contains(&id) || (paths[id].used_at.is_none() && paths[id].nearest.iter().any(is_in_secret_file))
        })
    }
}

/// What stands under `data` and `stringData` in each `Secret` of a text, in order. The text need not be valid YAML.
pub(super) fn secret_data(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::<Range<usize>>::new();
    let mut at = 0;
    for document in text.split_inclusive("\n---") {
        if !writes_kind(document, "Secret") {
            at += document.len();
            continue;
        }
        // The indentation of the `data` key whose lines these are.
        let mut open = None;
        let mut start = at;
        for line in document.split_inclusive('\n') {
            let rest = line.trim_start();
            let indent = line.len() - rest.len();
            let other_fields = ["kind:", "metadata:", "type:", "apiVersion:", "immutable:", "---"];
            open = open.filter(|&depth| indent > depth || !other_fields.iter().any(|field| rest.starts_with(field)));
            if open.is_some()
                && let Some(last) = found.last_mut()
            {
                last.end = start + line.len();
            } else if let Some(key) = ["data:", "stringData:"].into_iter().find(|key| rest.starts_with(key)) {
                open = Some(indent);
                found.push(start + indent + key.len()..start + line.len());
            }
            start += line.len();
        }
        at += document.len();
    }
    found
}

/// Whether a leaf comes from a sensitive layer or file, or was computed from one or from the environment.
pub(super) fn has_secret_source(leaf: &Leaf) -> bool {
    let place = &leaf.value.place;
    if leaf.secret || place.is_marked_secret() {
        return true;
    }
    place.source.is_sensitive() && !(leaf.is_default && is_only_named_after_its_chart(&place.source))
}

/// Whether only its chart's name makes a file look sensitive, as with the defaults of `external-secrets`.
fn is_only_named_after_its_chart(source: &Source) -> bool {
    let steps = match &source.origin {
        Origin::File(path) => steps_inside_project(path),
        _ => source.name.split('/').map(str::to_owned).collect(),
    };
    let Some((file, folders)) = steps.split_last() else { return false };
    !is_secret_step(file) && !folders.iter().any(|folder| matches!(folder.as_str(), "secret" | "secrets"))
}
