//! A string or another single value where the chart wants a map or list.

use indoc::indoc;

use values_why_base::plural::listed;
use values_why_base::yaml::{Data, Style};
use values_why_engine::trace::Uses;

use super::{Case, Mismatch};
use crate::rules::registry::{Attempt, File, Kind, RuleDefinition};
use crate::verdict::{Assessment, Verdict};

pub(super) const RULE: Mismatch = Mismatch { definition: &DEFINITION, check };

const DEFINITION: RuleDefinition = RuleDefinition {
    id: "scalar-for-container",
    kind: Kind::Finding(Verdict::Mismatched),
    summary: "A single value stands where the chart wants a map or a list",
    explanation: indoc! {"
        The value comes out as one string, or the template fails on it. A common cause is a `|` after the key,
        which turns the lines beneath it into text.

        Write a map or a list. On the command line, pass it with `--set-json`.
    "},
    chart: &[
        File { path: "chart/values.yaml", text: "nodeSelector: {}\n" },
        File {
            path: "chart/templates/app.yaml",
            text: indoc! {"
                apiVersion: v1
                kind: Pod
                metadata: {name: app}
                spec:
                  nodeSelector: {{- toYaml .Values.nodeSelector | nindent 4 }}
                  containers:
                    - name: app
                      image: app
            "},
        },
    ],
    wrong: Attempt::values(indoc! {"
        nodeSelector: |
          pool: fast
    "}),
    right: Attempt::values(indoc! {"
        nodeSelector:
          pool: fast
    "}),
};

fn check(case: &Case<'_>) -> Option<Assessment> {
    // `false` is a common way to switch a map or list off, so it counts only where the template fails on it.
    if matches!(case.leaf.value.data, Data::Bool(false)) && !case.uses.any(Uses::WRONG_SHAPE) {
        return None;
    }
    let (wanted, came_out) = case.wanted_container()?;
    let given = if case.leaf.value.as_str().is_some() { "a string" } else { "a single value" };
    let outcome = came_out.map_or("the template fails on it".to_owned(), |text| {
        format!("it comes out as {}", case.quoting(text, "one string"))
    });
    let is_word = case.leaf.value.style == Style::Plain;
    let fields = if is_word { case.judge.evidence.keys_at(&case.leaf.path) } else { Vec::new() };
    let fields: Vec<String> = fields.into_iter().map(str::to_owned).collect();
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
    Some(case.finding(format!("{given} where the chart wants a {wanted}: {outcome}"), help))
}
