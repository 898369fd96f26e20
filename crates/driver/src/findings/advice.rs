//! Spells the advice of one finding as one block, in the syntax that the user wrote the wrong keys in.

use values_why_analysis::Analysis;
use values_why_analysis::advice::is_fraction;
use values_why_analysis::verdict::Assessment;
use values_why_base::path::{Key, KeyPath};
use values_why_base::yaml::write::inline;
use values_why_base::yaml::{Node, layout, scalar};
use values_why_engine::merge::Leaf;
use values_why_engine::release::Syntax;

/// The most lines that one piece of advice spells out.
const MOST_LINES: usize = 20;

/// A key as it should be written.
struct Correction<'a> {
    leaf: &'a Leaf,
    path: KeyPath,
    value: Shown,
}

/// A value as it may be shown.
enum Shown {
    /// As the user typed it.
    Kept(String),
    Rewritten {
        shown: Node,
        /// The value itself, whose types decide how it must be passed.
        real: Node,
    },
}

/// The text under "write instead", in the syntax of the first leaf: YAML, HCL or flags.
pub(super) fn corrected(analysis: &Analysis, group: &[&Assessment]) -> Option<String> {
    let mut corrections: Vec<Correction<'_>> = group.iter().filter_map(|it| correction(analysis, it)).collect();
    corrections.dedup_by(|a, b| a.path == b.path);
    let is_cut = corrections.len() > MOST_LINES;
    corrections.truncate(MOST_LINES);
    // The keys of one map must stand together, and otherwise keep their order.
    let paths: Vec<KeyPath> = corrections.iter().map(|correction| correction.path.clone()).collect();
    corrections.sort_by_cached_key(|Correction { path, .. }| -> Vec<_> {
        (1..=path.len()).map(|length| paths.iter().position(|other| other.starts_with(&path[..length]))).collect()
    });
    let as_map = |notation: &Notation| {
        let values: Vec<String> = corrections.iter().map(|it| it.value.in_map(notation)).collect();
        nested(corrections.iter().map(|it| &it.path).zip(&values), notation)
    };
    let lines: Vec<String> = match corrections.first()?.leaf.syntax {
        Syntax::Yaml | Syntax::GeneratedYaml => as_map(&YAML),
        Syntax::TerraformObject => as_map(&HCL),
        _ => corrections.iter().map(assignments).collect::<Option<Vec<_>>>()?.concat(),
    };
    let text = lines.join("\n");
    let mut lines: Vec<&str> = text.lines().collect();
    if is_cut || lines.len() > MOST_LINES {
        lines.truncate(MOST_LINES);
        lines.push("(and likewise the rest)");
    }
    Some(lines.join("\n"))
}

fn correction<'a>(analysis: &'a Analysis, assessment: &Assessment) -> Option<Correction<'a>> {
    let leaf = &analysis.merged.leaves[assessment.leaf];
    if let Some(edit) = &assessment.rewrite {
        let shown = analysis.secrets.shown_rewrite(&analysis.merged, &analysis.trace, edit)?;
        return Some(Correction {
            leaf,
            path: edit.to.clone(),
            value: Shown::Rewritten { shown, real: edit.value.clone() },
        });
    }
    let suggestion = assessment.suggestion.as_ref().filter(|suggestion| suggestion.arrives())?;
    let value = Shown::Kept(analysis.secrets.shown(assessment.leaf, leaf));
    Some(Correction { leaf, path: suggestion.path.clone(), value })
}

impl Shown {
    fn in_map(&self, notation: &Notation) -> String {
        match self {
            Self::Kept(text) => text.clone(),
            Self::Rewritten { shown, .. } => (notation.value)(shown),
        }
    }
}

/// The lines for a syntax that sets one scalar at a time. `None` where it cannot express the value.
fn assignments(Correction { leaf, path, value }: &Correction<'_>) -> Option<Vec<String>> {
    let (new, real) = match value {
        Shown::Rewritten { shown, real } => (shown, real),
        Shown::Kept(text) => {
            // `--set a[0].b=1` makes one leaf, the list `a`, so the rest of the key (`[0].b`) is added back.
            let key = path.join(leaf.patch.as_ref().map_or(&[], |patch| &patch.path[leaf.path.len()..])).to_set_key();
            return Some(vec![match leaf.syntax {
                Syntax::TerraformSet => format!("name = {}", hcl_string(&key)),
                Syntax::PathField(field) => format!("{field}: {}", inline(&key)),
                Syntax::SetMap => format!("{}: {text}", inline(&key)),
                _ => format!("{} {}", leaf.place().source.name, shell_word(&format!("{key}={text}"))),
            }]);
        }
    };
    let scalars = new.scalars();
    let line = |(rest, _, node): &(KeyPath, _, &Node)| {
        let key = path.join(rest).to_set_key();
        let text = if node.is_null() { "null".to_owned() } else { node.to_text()? };
        let real = real.at(rest)?;
        let is_forced = real.as_str().is_some_and(|text| scalar::resolve(text).is_some());
        let escaped = text.replace('\\', r"\\").replace(',', r"\,");
        match leaf.syntax {
            _ if text.contains('\n') || leaf.place().source.name == "--set-file" => None,
            Syntax::Flag if is_fraction(real) => Some(format!("--set-json {}", shell_word(&format!("{key}={text}")))),
            _ if is_fraction(real) => None,
            Syntax::TerraformSet => {
                let forced = if is_forced { "\n  type  = \"string\"" } else { "" };
                Some(format!("set {{\n  name  = {}\n  value = {}{forced}\n}}", hcl_string(&key), hcl_string(&escaped)))
            }
            Syntax::PathField(field) if scalars.len() == 1 && !rest.is_empty() => {
                Some(format!("{field}: {}", inline(&key)))
            }
            Syntax::PathField(_) => None,
            Syntax::SetMap if is_forced => None,
            Syntax::SetMap if real.as_str().is_some() => Some(format!("{}: {}", inline(&key), inline(&escaped))),
            Syntax::SetMap => Some(format!("{}: {text}", inline(&key))),
            _ => Some(format!(
                "{} {}",
                if is_forced { "--set-string" } else { "--set" },
                shell_word(&format!("{key}={escaped}"))
            )),
        }
    };
    scalars.iter().map(line).collect()
}

/// How a language writes nested maps.
struct Notation {
    key: fn(&str) -> String,
    /// A value on lines of its own starts with a line break, and is indented for a key at the margin.
    value: fn(&Node) -> String,
    /// After a key that holds a map, and after one that holds a value.
    opens: &'static str,
    assigns: &'static str,
    closes: Option<&'static str>,
}

const YAML: Notation = Notation {
    key: inline,
    value: |node| layout::after_key(node, 2).trim_start_matches(' ').to_owned(),
    opens: ":",
    assigns: ": ",
    closes: None,
};
const HCL: Notation = Notation {
    key: hcl_key,
    value: |node| hcl_literal(&node.to_json()),
    opens: " = {",
    assigns: " = ",
    closes: Some("}"),
};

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
        let margin = "  ".repeat(open.len());
        let assigns = if value.starts_with('\n') { notation.opens } else { notation.assigns };
        let value = value.replace('\n', &format!("\n{margin}"));
        lines.push(format!("{margin}{}{assigns}{value}", (notation.key)(last)));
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
    hcl_literal(&text.into())
}

/// JSON is HCL, but for the signs that start a template.
fn hcl_literal(json: &serde_json::Value) -> String {
    json.to_string().replace("${", "$${").replace("%{", "%%{")
}

/// One word that any POSIX shell passes on as it is.
fn shell_word(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "=./:_-+@".contains(c));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
