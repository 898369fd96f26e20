//! The comment that documents a key of a chart's `values.yaml`.

use values_why_base::source::Place;

/// The most lines that are taken from above a key, and from beneath it.
const MOST_LINES: usize = 12;
/// Words that start a sentence of a comment, and only look like keys.
const LABELS: [&str; 6] = ["ref", "e.g", "e.g.", "eg", "example", "default"];

/// The lines above a key, without another key that is commented out there.
pub(super) fn above(key: &Place) -> Vec<String> {
    let before = &key.source.text[..key.source.line_range(key.line()).start];
    let mut lines: Vec<&str> = before.lines().rev().map(str::trim).take_while(|line| line.starts_with('#')).collect();
    lines.reverse();
    // YAML after a line such as "For example:" is a part of the comment.
    let introduces_example = |line: &&str| line.ends_with(':') && commented_key(line).is_none();
    let searched = lines.iter().position(introduces_example).unwrap_or(lines.len());
    let is_other = |line: &&str| commented_key(line).is_some_and(|name| name != key.text());
    if let Some(other) = lines[..searched].iter().rposition(is_other) {
        let members = lines[other + 1..].iter().take_while(|line| line.starts_with("#  ")).count();
        lines.drain(..=other + members);
    }
    lines.drain(..lines.len().saturating_sub(MOST_LINES));
    lines.into_iter().map(|line| without_own_param(text_of(line), key.text())).collect()
}

/// `@param a.key TEXT` as its text, for that key.
fn without_own_param(text: String, key: &str) -> String {
    match text.strip_prefix("@param ").and_then(|rest| rest.split_once(' ')) {
        Some((path, rest)) if path.rsplit('.').next() == Some(key) => rest.to_owned(),
        _ => text,
    }
}

/// The members that are commented out beneath an empty map or list, as an example.
pub(super) fn example_beneath(key: &Place) -> Vec<String> {
    let after = &key.source.text[key.source.line_range(key.line() + 1).start..];
    let first = after.lines().next().unwrap_or_default();
    let is_indented = first.find('#').is_some_and(|column| column >= key.column()) || first.contains("#  ");
    let is_member = |line: &&str| commented_key(line).is_some() || line.starts_with("#  ") || line.starts_with("# -");
    if !is_indented && !first.contains("# - ") {
        return Vec::new();
    }
    let lines = after.lines().map(str::trim).take_while(|line| is_member(line) && !line.starts_with("# --"));
    lines.take(MOST_LINES).map(text_of).collect()
}

/// The key of a line such as `# name: value` or `# - name: value`.
fn commented_key(line: &str) -> Option<&str> {
    let rest = line.strip_prefix('#')?.trim_start().trim_start_matches("- ");
    let (name, value) = rest.split_once(": ").or_else(|| Some((rest.strip_suffix(':')?, "")))?;
    let is_name = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_alphanumeric() || "._-/".contains(c));
    if is_name && !LABELS.contains(&name) && !value.starts_with("http") { Some(name) } else { None }
}

/// A line without its marks. It keeps its indentation, which matters in an example.
pub(super) fn text_of(line: &str) -> String {
    let text = line.trim_start_matches('#');
    text.strip_prefix(' ').unwrap_or(text).trim_start_matches("-- ").to_owned()
}

#[cfg(test)]
mod tests {
    use values_why_base::source::{Origin, Source};

    use super::*;

    fn key_in(text: &str) -> Place {
        let at = text.find("\nkey").unwrap() + 1;
        Source::new("", text, Origin::Stream).place(at..at + 3)
    }

    #[test]
    fn a_commented_out_key_belongs_to_what_is_above_it() {
        let cases = [
            ("a: 1\n# other: x\n#   more: y\n# Its own.\nkey: 1", "Its own."),
            ("a: {}\n# kubernetes.io/class: nginx\nkey: 1", ""),
            ("## @param a.key Its own.\nkey: 1", "Its own."),
            ("# -- Its own.\n# ref: the manual\nkey: 1", "Its own.|ref: the manual"),
            ("# For example:\n# limits:\n#   cpu: 1\nkey: 1", "For example:|limits:|  cpu: 1"),
        ];
        for (text, expected) in cases {
            assert_eq!(above(&key_in(text)).join("|"), expected);
        }
        assert_eq!(example_beneath(&key_in("\nkey: []\n# - a: 1\n#   b: 2\n# -- Next.\nc: 1")), ["- a: 1", "  b: 2"]);
        assert!(example_beneath(&key_in("\nkey: []\n# other: 1\n")).is_empty());
    }
}
