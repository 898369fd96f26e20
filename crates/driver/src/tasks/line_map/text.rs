//! The lines of an object as a page may show them, and the field that each is in.

use values_why_analysis::Analysis;
use values_why_analysis::manifest::{Document, LineIndex, documents};
use values_why_analysis::rendered::Object;
use values_why_analysis::secrets::{Redaction, Secrets, WithheldKeys};
use values_why_base::path::{Key, KeyPath};
use values_why_base::yaml::{Node, Style};

use crate::findings::{LineMap, LineOrigin, PageLine, PageObject, ReleaseReport, Setting};

/// Without the spans that secret values made, or the data of a `Secret`.
pub(super) fn shown_lines(analysis: &Analysis, object: &Object) -> Vec<String> {
    let Analysis { merged, trace, secrets, .. } = analysis;
    let mut lines = secrets.output_lines(merged, trace, object.text(), object.spans(), Redaction::Values);
    let own = object.output().map_or("", |output| trace.outputs[output].text.text.as_str());
    let is_whole = trace.gap().is_none() && own.contains(object.text());
    for (number, line) in lines.iter_mut().enumerate().filter(|_| !is_whole) {
        let start = object.offset_in_output(object.source().line_range(number + 1).start);
        let is_followed =
            start.and_then(|start| own.get(start..)).is_some_and(|it| it.starts_with(object.line(number)));
        if trace.gap().is_some() || !is_followed {
            *line = secrets.unfollowed_line(line);
        }
    }
    lines
}

/// A line with no key of its own is in the field of the line above.
pub(super) fn fields(object: &Object, keys: &WithheldKeys<'_>) -> Vec<String> {
    let mut fields = vec![String::new(); object.source().line_of(object.text().len())];
    // No value reaches into a schema, and its paths would be most of the page.
    if let Some(root) = object.node().filter(|_| object.kind != "CustomResourceDefinition") {
        name_lines(root, keys, &mut KeyPath::default(), &mut fields);
        for line in 1..root.place.source.line_of(root.place.range().end.saturating_sub(1)).min(fields.len()) {
            if fields[line].is_empty() {
                fields[line] = fields[line - 1].clone();
            }
        }
    }
    fields
}

fn name_lines(node: &Node, keys: &WithheldKeys<'_>, path: &mut KeyPath, fields: &mut [String]) {
    if node.style == Style::Flow {
        return;
    }
    let assessments = node
        .entries()
        .iter()
        .map(|assessment| (Key::from(keys.shown(&assessment.key)), &assessment.place, &assessment.value));
    let items = node.items().iter().enumerate().map(|(index, item)| (Key::Index(index), &item.place, item));
    for (key, place, inner) in assessments.chain(items) {
        path.0.push(key);
        fields[place.line() - 1] = path.to_string();
        name_lines(inner, keys, path, fields);
        path.0.pop();
    }
}

/// For a report that the library's user made, which knows only the lines that hold each value.
pub fn without_origins(release: &ReleaseReport) -> LineMap {
    let text = String::from_utf8_lossy(release.manifests.as_deref().unwrap_or_default());
    let mut origins = vec![LineOrigin::default(); LineIndex::new(&text).line_of(text.len()) + 1];
    let mut lines = Secrets::without_data(&text);
    let mut keys = Vec::new();
    for value in &release.values {
        for line in value.lines.iter().flatten().filter_map(|line| line.checked_sub(1)) {
            origins.get_mut(line).into_iter().for_each(|origin| origin.fills.push(keys.len()));
        }
        let (path, place) = (value.path.clone(), Some(value.place.clone()));
        keys.push(Setting { path, value: Some("set".into()), place, is_supplied: !value.is_default });
    }
    for (line, origin) in lines.iter_mut().zip(&origins) {
        let is_secret = origin.fills.iter().any(|&key| release.secrets.has(release.values[key].assessment.leaf));
        *line = if is_secret { Secrets::without_value(line) } else { release.secrets.unfollowed_line(line) };
    }
    let sheet = |document: Document<'_>| {
        let line = |origin: usize| PageLine { text: lines[origin].clone(), field: String::new(), origin };
        PageObject {
            kind: document.lines.iter().find_map(|line| line.strip_prefix("kind: ")).unwrap_or_default().to_owned(),
            name: document.source.to_owned(),
            first_line: document.first_line + 1,
            lines: (document.first_line..).take(document.lines.len()).map(line).collect(),
        }
    };
    LineMap { objects: documents(&text).into_iter().map(sheet).collect(), origins, keys, ..LineMap::default() }
}
