//! A list where the chart wants a map, or a map where it wants a list.

use indoc::indoc;

use values_why_base::path::Key;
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
    let field = trees.find_map(|print| print.field().filter(|field| FLAT_MAPS.contains(field)))?;
    Some(case.finding(format!("a list where the chart wants a map: it comes out as a list under `{field}`"), help))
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
        if !case.judge.merged.defaults.get(&case.leaf.path[..subject])?.is_list() {
            return None;
        }
        let field = trees.find_map(|print| print.field().filter(|field| LISTS.contains(field)))?;
        let message = format!("a map where the chart wants a list: it comes out as a map under `{field}`");
        let help = match field {
            "env" => "write it as a list, in which each item has a `name` and a `value`",
            _ => "write it as a list, with a dash before each item",
        };
        Some(Assessment { subject, ..case.finding(message, help) })
    })
}
