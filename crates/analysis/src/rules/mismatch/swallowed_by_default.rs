//! `false` or `0` that `default` or `merge` takes for not set.

use indoc::indoc;

use values_why_engine::trace::Uses;

use super::{Case, Mismatch};
use crate::rules::registry::{Attempt, File, Kind, RuleDefinition};
use crate::verdict::{Assessment, Verdict};

pub(super) const RULE: Mismatch = Mismatch { definition: &DEFINITION, check };

const DEFINITION: RuleDefinition = RuleDefinition {
    id: "swallowed-by-default",
    kind: Kind::Finding(Verdict::Mismatched),
    summary: "The chart takes `false` or `0` for not set",
    explanation: indoc! {r#"
        `default` and `merge` treat `false` and `0` as empty, so the chart's fallback comes out instead. A
        fallback that is the same value is not reported.

        Where the chart only prints the value, a string such as `"0"` gets through. Otherwise the chart must
        change.
    "#},
    chart: &[File {
        path: "chart/templates/app.yaml",
        text: indoc! {"
            apiVersion: v1
            kind: ConfigMap
            metadata: {name: app}
            data:
              retries: {{ .Values.retries | default 3 | quote }}
        "},
    }],
    wrong: Attempt::values("retries: 0\n"),
    right: Attempt::values(indoc! {r#"
        retries: "0"
    "#}),
};

fn check(case: &Case<'_>) -> Option<Assessment> {
    let given = case.leaf.value.to_json();
    // A chart whose own default is false or 0 means it as "not set".
    let is_own_default = case.leaf.is_default && case.default.is_none()
        || case.default.as_ref().is_some_and(|default| default.to_json() == given);
    if !case.uses.any(Uses::SWALLOWED) || case.uses.any(Uses::CONTENT | Uses::KIND) || is_own_default {
        return None;
    }
    let trace = case.judge.trace;
    let read_paths = &case.judge.merged.read_paths[case.id];
    let fallback = read_paths.iter().find_map(|path| trace.fallbacks.get(&trace.paths().find(path)?))?;
    let is_opposite = if given.is_boolean() {
        fallback == "true"
    } else {
        fallback.starts_with(|c: char| matches!(c, '1'..='9' | '-')) || fallback.starts_with("0.")
    };
    if !is_opposite {
        return None;
    }
    // The fallback may be another of the user's values, and so a secret.
    let is_plain = case.judge.secrets.scrubbed(fallback) == *fallback;
    let fallback = if is_plain { super::case::quoted(fallback) } else { "its fallback".to_owned() };
    let message = format!("the chart treats {given} as not set, and uses {fallback} instead");
    let would_be_printed = case.uses.any(Uses::TRUTH)
        && trace.paths().find(&case.leaf.path).is_some_and(|id| trace.paths()[id].untaken.any(Uses::CONTENT));
    let help = if would_be_printed {
        format!("where the chart only prints it, the string \"{given}\" gets through; otherwise the chart must change")
    } else {
        "the chart must change for this to work".to_owned()
    };
    Some(case.finding(message, help))
}
