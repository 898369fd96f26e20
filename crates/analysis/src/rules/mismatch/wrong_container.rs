//! A list where the chart wants a map, or a map where it wants a list.

use indoc::indoc;

use values_why_base::path::Key;
use values_why_engine::merge::Tree;
use values_why_engine::trace::{Form, Uses};

use super::shapes::{LISTS, shape_of};
use super::{Case, Mismatch};
use crate::rendered::Print;
use crate::rules::registry::{Attempt, File, Kind, RuleDefinition};
use crate::verdict::{Assessment, FLAT_MAPS, Verdict};

pub(super) const RULE: Mismatch = Mismatch { definition: &DEFINITION, check };

const DEFINITION: RuleDefinition = RuleDefinition {
    id: "wrong-container",
    kind: Kind::Finding(Verdict::Mismatched),
    summary: "A list stands where the chart wants a map, or a map where it wants a list",
    explanation: indoc! {"
        A chart that loops over a map takes a list's indexes for keys, so they come out as `0`, `1` and so on. A
        chart that copies the value out gives Kubernetes the wrong shape.

        Use the shape of the chart's default: `key: value` lines for `{}`, and items with dashes for `[]`.
    "},
    chart: &[
        File { path: "chart/values.yaml", text: "settings: {}\n" },
        File {
            path: "chart/templates/app.yaml",
            text: indoc! {"
                apiVersion: v1
                kind: ConfigMap
                metadata: {name: app}
                data:
                  {{- range $name, $value := .Values.settings }}
                  {{ $name }}: {{ $value | quote }}
                  {{- end }}
            "},
        },
    ],
    wrong: Attempt::values(indoc! {"
        settings:
          - TZ=UTC
    "}),
    right: Attempt::values(indoc! {"
        settings:
          TZ: UTC
    "}),
};

fn check(case: &Case<'_>) -> Option<Assessment> {
    if !case.leaf.value.items().is_empty() && !case.uses.any(Uses::KIND) {
        list_for_map(case)
    } else {
        map_for_list(case)
    }
}

fn list_for_map(case: &Case<'_>) -> Option<Assessment> {
    let merged = case.judge.merged;
    let paths = case.judge.trace.paths();
    let help = "write it as `key: value` lines, with no dashes";
    let wants_map = case.default.as_ref().and_then(shape_of) == Some("map");
    let first = merged.read_paths[case.id].iter().filter_map(|path| paths.find(&path.child(Key::Index(0))));
    let is_key = |print: &Print<'_>| {
        let before = print.before().trim().trim_end_matches('"');
        let after = print.after().trim_start_matches('"');
        (before.is_empty() && after.starts_with(':'))
            || (wants_map && (before.trim_end().ends_with("name:") && after.is_empty() || after.starts_with('=')))
    };
    if first.filter_map(|item| case.prints.first_index(item)).any(|print| is_key(&print)) {
        return Some(case.finding("a list where the chart wants a map: its keys come out as 0, 1 and so on", help));
    }
    let mut trees = case.prints(0).filter(|print| wants_map && print.form() == Form::Tree);
    let is_certain = case.default.as_ref().is_some_and(|default| default.width() > 0);
    let takes_map =
        |print: &Print<'_>, field: &str| FLAT_MAPS.contains(&field) || (is_certain && print.slot().is_none());
    let field = trees.find_map(|print| print.field().filter(|field| takes_map(&print, field)))?;
    Some(case.finding(format!("a list where the chart wants a map: it comes out as a list under `{field}`"), help))
}

/// Whether a key is a plural, other than those of Kubernetes' own maps.
fn names_list(name: &str) -> bool {
    const MAPS: [&str; 9] =
        ["annotations", "labels", "resources", "limits", "requests", "options", "settings", "parameters", "params"];
    let name = name.to_lowercase();
    name.ends_with('s') && !name.ends_with("ss") && !MAPS.iter().any(|map| name.ends_with(map))
}

/// The leaf is inside the wrong map, so each map above it is tried.
fn map_for_list(case: &Case<'_>) -> Option<Assessment> {
    if case.leaf.list.is_some() || case.leaf.is_default {
        return None;
    }
    (1..case.leaf.path.len()).find_map(|height| {
        let subject = case.leaf.path.len() - height;
        let mut trees = case.prints(height).filter(|print| print.form() == Form::Tree).peekable();
        trees.peek()?;
        let key = &case.leaf.path[..subject];
        let default = case.example_at(key).filter(Tree::is_list)?;
        let paths = case.judge.trace.paths();
        let is_tested = paths.find(key).is_some_and(|id| paths[id].uses().any(Uses::KIND));
        // Where no schema knows the field, the default must show a list: charts also have `[]` for a map.
        let is_certain = !is_tested && (default.width() > 0 || key.last().and_then(Key::name).is_some_and(names_list));
        let field = trees.find_map(|print| match print.field() {
            Some(field) if LISTS.contains(&field) => Some(field),
            _ if is_certain && print.slot().is_none() => print.keys().next(),
            _ => None,
        })?;
        let message = format!("a map where the chart wants a list: it comes out as a map under `{field}`");
        let help = match field {
            "env" => "write it as a list, in which each item has a `name` and a `value`",
            _ => "write it as a list, with a dash before each item",
        };
        Some(Assessment { subject, ..case.finding(message, help) })
    })
}
