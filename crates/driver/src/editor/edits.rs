//! Small edits that add to a YAML text: a setting, or the comment that suppresses a finding.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use values_why_base::path::KeyPath;
use values_why_base::source::Place;
use values_why_base::yaml::{Entry, Node, Sharing, Style, write};

use crate::findings::nested_yaml;

/// A range of a text, and what takes its place.
pub type Replacement = (Place, String);

/// Sets scalars in the tree of a layer. `None` if any cannot be set by a plain edit, as inside an alias.
pub(super) fn set(tree: &Node, settings: &[(KeyPath, Json)]) -> Option<Vec<Replacement>> {
    let mut replacements = Vec::new();
    // For each map that gains keys, their paths from there.
    let mut additions: BTreeMap<KeyPath, Vec<(KeyPath, String)>> = BTreeMap::new();
    for (path, value) in settings {
        let text = value.as_str().map_or_else(|| value.to_string(), write::inline);
        let depth = (0..=path.len()).take_while(|&length| tree.at(&path[..length]).is_some()).last()?;
        let is_written_out = |length: usize| tree.at(&path[..length]).is_some_and(|node| node.sharing == Sharing::None);
        let deepest = tree.at(&path[..depth])?;
        if !(0..=depth).all(is_written_out) || path[depth..].iter().any(|key| key.name().is_none()) {
            return None;
        }
        if depth < path.len() {
            additions.entry(path.prefix(depth)).or_default().push((KeyPath(path[depth..].to_vec()), text));
        } else if deepest.to_text().is_some() && deepest.style != Style::Block && !deepest.place.text().contains('$') {
            replacements.push((deepest.place.clone(), text));
        } else {
            return None;
        }
    }
    for (path, mut keys) in additions {
        keys.sort();
        replacements.push(add(tree.at(&path)?, &keys)?);
    }
    Some(replacements)
}

fn add(map: &Node, keys: &[(KeyPath, String)]) -> Option<Replacement> {
    if map.is_map() && map.style == Style::Flow {
        let [(path, text)] = keys else { return None };
        let pair = |inner: String, name: &str| format!("{}: {inner}", write::inline(name));
        let mut names = path.iter().rev().filter_map(|key| key.name());
        let innermost = pair(text.clone(), names.next()?);
        let entry = names.fold(innermost, |inner, name| pair(format!("{{{inner}}}"), name));
        let after_brace = map.place.start() + map.place.text().find('{')? + 1;
        let separator = if map.entries().is_empty() { "" } else { ", " };
        return Some((map.place.source.place(after_brace..after_brace), entry + separator));
    }
    // A comment stays with the key beneath it, if some key has none.
    let starts_line = |entry: &&Entry| before(&entry.place).trim().is_empty() && !entry.place.text().starts_with('*');
    let entry =
        map.entries().iter().filter(starts_line).min_by_key(|entry| line_above(&entry.place).starts_with('#'))?;
    let settings: Vec<(&KeyPath, String)> = keys.iter().map(|(path, text)| (path, text.clone())).collect();
    Some(lines_above(&entry.place, &nested_yaml(&settings)))
}

/// A comment above a key that makes it exempt from a rule. `None` if other keys share its line.
pub(super) fn suppress(key: &Place, rule: &str) -> Option<Replacement> {
    const MARKER: &str = "# values-why: ignore[";
    if !before(key).chars().all(|c| c == ' ' || c == '-') {
        return None;
    }
    if line_above(key).starts_with(MARKER) {
        let above = key.source.line_range(key.line() - 1);
        let list = above.start + key.source.text[above].find('[')? + 1;
        return Some((key.source.place(list..list), format!("{rule}, ")));
    }
    Some(lines_above(key, &format!("{MARKER}{rule}]")))
}

/// The text of a place's line, up to the place.
fn before(place: &Place) -> &str {
    &place.source.text[place.source.line_range(place.line()).start..place.start()]
}

/// Without its indentation.
fn line_above(place: &Place) -> &str {
    if place.line() == 1 { "" } else { place.source.text[place.source.line_range(place.line() - 1)].trim_start() }
}

/// Inserts lines above that of a place, with its indentation and the file's line ends.
pub(super) fn lines_above(place: &Place, text: &str) -> Replacement {
    let source = &place.source;
    let head = before(place);
    let indentation = &head[..head.len() - head.trim_start().len()];
    let line_end = if source.text[source.line_range(1).end..].starts_with("\r\n") { "\r\n" } else { "\n" };
    let start = place.start() - head.len();
    (source.place(start..start), text.lines().map(|line| format!("{indentation}{line}{line_end}")).collect())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use values_why_base::source::{Origin, Source};
    use values_why_base::yaml::parse_all;

    use super::*;

    fn with_on(text: &str, keys: &[&str]) -> Option<String> {
        let tree = parse_all(&Source::new("", text, Origin::Stream)).unwrap().remove(0);
        let settings: Vec<_> = keys.iter().map(|key| (KeyPath::dotted(key), json!(true))).collect();
        let mut replacements = set(&tree, &settings)?;
        replacements.sort_by_key(|(place, _)| place.start());
        let mut edited = text.to_owned();
        replacements.iter().rev().for_each(|(place, new)| edited.replace_range(place.range(), new));
        Some(edited)
    }

    #[test]
    fn a_switch_is_set_in_the_style_of_its_map() {
        let cases = [
            ("a:\n    x: 1\n", &["a.enabled"][..], Some("a:\n    enabled: true\n    x: 1\n")),
            ("a:\n  enabled: false # why\n", &["a.enabled"], Some("a:\n  enabled: true # why\n")),
            (
                "# of a\r\na: 1\r\nb: 2\r\n",
                &["c.up", "c.d.up"],
                Some("# of a\r\na: 1\r\nc:\r\n  d:\r\n    up: true\r\n  up: true\r\nb: 2\r\n"),
            ),
            ("a: {x: 1}\n", &["a.b.up"], Some("a: {b: {up: true}, x: 1}\n")),
            ("a: {}\n", &["a.up"], Some("a: {up: true}\n")),
            ("a: &shared\n  x: 1\nb: *shared\n", &["b.up"], None),
            ("a: text\n", &["a.up"], None),
        ];
        for (text, keys, expected) in cases {
            assert_eq!(with_on(text, keys).as_deref(), expected, "{text}");
        }
    }
}
