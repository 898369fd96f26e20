//! A string or another single value where the chart wants a map or list.

use super::{Case, Mismatch};
use crate::plural::listed;
use crate::trace::Uses;
use crate::verdict::Entry;
use crate::yaml::{Data, Style};

pub(super) const RULE: Mismatch = Mismatch { id: "scalar-for-container", check };

fn check(case: &Case<'_>) -> Option<Entry> {
    let (wanted, came_out) = case
        .wanted_container()
        .filter(|_| !matches!(case.leaf.value.data, Data::Bool(false)) || case.uses.any(Uses::WRONG_SHAPE))?;
    let given = if case.leaf.value.as_str().is_some() { "a string" } else { "a single value" };
    let outcome = came_out.map_or("the template fails on it".to_owned(), |text| {
        format!("it comes out as {}", case.quoting(text, "one string"))
    });
    let is_word = case.leaf.value.style == Style::Plain;
    let fields = case.judge.evidence.keys_at(&case.leaf.path).into_iter().filter(|_| is_word);
    let fields: Vec<String> = fields.map(str::to_owned).collect();
    let help = match (case.leaf.value.style, case.leaf.place().source.name.as_str()) {
        (Style::Block, _) => format!("remove the `|` or `>` after the key, so that the lines beneath are a {wanted}"),
        (_, "--set-file") => "put the file's content under this key in a values file, and pass that with -f".into(),
        (_, flag) if flag.starts_with("--set") => {
            format!("pass the {wanted} with --set-json, or set its members one by one")
        }
        _ if !fields.is_empty() => format!("write a map here: the chart reads {} in it", listed(&fields)),
        (Style::Plain, _) => format!("write a {wanted} here"),
        _ => format!("write a {wanted} here, with no quotes around it"),
    };
    Some(case.entry(format!("{given} where the chart wants a {wanted}: {outcome}"), help))
}
