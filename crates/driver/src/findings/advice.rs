//! Spells the right keys in the syntax that the user wrote the wrong ones in.

use values_why_base::path::{Key, KeyPath};
use values_why_base::yaml::write::inline;
use values_why_engine::merge::Leaf;
use values_why_engine::release::Syntax;

/// The most values that one piece of advice spells out.
const MOST_SPELLED: usize = 4;

/// A leaf, the path that it belongs at, and its value as it may be shown.
pub(super) type Correction<'a> = (&'a Leaf, &'a KeyPath, String);

/// The text under "write instead", in the syntax of the first leaf: YAML, HCL or flags.
pub(super) fn corrected(corrections: &[Correction<'_>]) -> Option<String> {
    let shown = &corrections[..corrections.len().min(MOST_SPELLED)];
    // `--set a[0].b=1` makes one leaf, the list `a`, so the rest of the key (`[0].b`) is added back.
    let full_key = |(leaf, path, _): &Correction<'_>| {
        path.join(leaf.patch.as_ref().map_or(&[], |patch| &patch.path[leaf.path.len()..])).to_set_key()
    };
    let settings = || shown.iter().map(|(_, path, value)| (*path, value));
    let mut lines: Vec<String> = match corrections.first()?.0.syntax {
        Syntax::Yaml | Syntax::GeneratedYaml => nested(settings(), &YAML),
        Syntax::TerraformObject => nested(settings(), &HCL),
        Syntax::TerraformSet => {
            shown.iter().map(|correction| format!("name = {}", hcl_string(&full_key(correction)))).collect()
        }
        Syntax::PathField(field) => {
            shown.iter().map(|correction| format!("{field}: {}", inline(&full_key(correction)))).collect()
        }
        Syntax::Flag => shown
            .iter()
            .map(|correction @ (leaf, _, value)| {
                let assignment = format!("{}={value}", full_key(correction));
                format!("{} {}", leaf.place().source.name, shell_word(&assignment))
            })
            .collect(),
    };
    if corrections.len() > shown.len() {
        lines.push(format!("(and likewise {} more)", corrections.len() - shown.len()));
    }
    Some(lines.join("\n"))
}

/// How a language writes nested maps.
struct Notation {
    key: fn(&str) -> String,
    /// After a key that holds a map, and after one that holds a value.
    opens: &'static str,
    assigns: &'static str,
    closes: Option<&'static str>,
}

const YAML: Notation = Notation { key: inline, opens: ":", assigns: ": ", closes: None };
const HCL: Notation = Notation { key: hcl_key, opens: " = {", assigns: " = ", closes: Some("}") };

/// Values as nested YAML: `a.b` and `a.c` go under one `a:`, provided that they follow one another in `settings`.
pub fn nested_yaml(settings: &[(&KeyPath, String)]) -> String {
    nested(settings.iter().map(|(path, value)| (*path, value)), &YAML).join("\n")
}

fn nested<'s>(settings: impl Iterator<Item = (&'s KeyPath, &'s String)>, notation: &Notation) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let mut open: Vec<&str> = Vec::new();
    let close_to = |depth: usize, open: &mut Vec<&str>, lines: &mut Vec<String>| {
        while open.len() > depth {
            open.pop();
            lines.extend(notation.closes.map(|bracket| "  ".repeat(open.len()) + bracket));
        }
    };
    for (path, value) in settings {
        // Inside a list, only the item's own keys are shown.
        let start = path.iter().rposition(|key| key.name().is_none()).map_or(0, |index| index + 1);
        let names: Vec<&str> = path[start..].iter().filter_map(Key::name).collect();
        let Some((last, parents)) = names.split_last() else { continue };
        close_to(open.iter().zip(parents).take_while(|(a, b)| a == b).count(), &mut open, &mut lines);
        for parent in &parents[open.len()..] {
            lines.push(format!("{}{}{}", "  ".repeat(open.len()), (notation.key)(parent), notation.opens));
            open.push(parent);
        }
        lines.push(format!("{}{}{}{value}", "  ".repeat(open.len()), (notation.key)(last), notation.assigns));
    }
    close_to(0, &mut open, &mut lines);
    lines
}

fn hcl_key(name: &str) -> String {
    let is_bare =
        name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'));
    if is_bare { name.to_owned() } else { hcl_string(name) }
}

fn hcl_string(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace("${", "$${").replace("%{", "%%{")
}

/// One word that any POSIX shell passes on as it is.
fn shell_word(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "=./:_-+@".contains(c));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
