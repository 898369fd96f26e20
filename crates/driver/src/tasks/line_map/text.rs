//! The lines of an object as a page may show them, and the field that each is in.

use values_why_analysis::Analysis;
use values_why_analysis::rendered::Object;
use values_why_analysis::secrets::{Redaction, WithheldKeys};
use values_why_base::path::{Key, KeyPath};
use values_why_base::yaml::{Node, Style};

/// An object's lines without the spans that secret values made, or the data of a `Secret`.
pub(super) fn shown_lines(analysis: &Analysis, object: &Object) -> Vec<String> {
    let Analysis { merged, trace, secrets, .. } = analysis;
    let mut lines = secrets.output_lines(merged, trace, object.text(), object.spans(), Redaction::Values);
    let own = object.output().map_or("", |output| trace.outputs[output].text.text.as_str());
    let is_whole = trace.gap().is_none() && own.contains(object.text());
    if is_whole {
        return lines;
    }
    // The trace cannot say which values made a line that it did not print itself, so such a line is masked by its form.
    for (number, line) in lines.iter_mut().enumerate() {
        let start = object.offset_in_output(object.source().line_range(number + 1).start);
        let is_followed =
            start.and_then(|start| own.get(start..)).is_some_and(|rest| rest.starts_with(object.line(number)));
        if trace.gap().is_some() || !is_followed {
            *line = secrets.unfollowed_line(line);
        }
    }
    lines
}

/// The field that each line is in. A line with no key of its own is in the field of the line above.
pub(super) fn fields(object: &Object, keys: &WithheldKeys<'_>) -> Vec<String> {
    let mut fields = vec![String::new(); object.source().line_of(object.text().len())];
    // No value reaches into a schema, and its paths would be most of the page.
    if let Some(root) = object.node()
        && object.kind != "CustomResourceDefinition"
    {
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
    let entries = node.entries().iter().map(|entry| (Key::from(keys.shown(&entry.key)), &entry.place, &entry.value));
    let items = node.items().iter().enumerate().map(|(index, item)| (Key::Index(index), &item.place, item));
    for (key, place, inner) in entries.chain(items) {
        path.0.push(key);
        fields[place.line() - 1] = path.to_string();
        name_lines(inner, keys, path, fields);
        path.0.pop();
    }
}
