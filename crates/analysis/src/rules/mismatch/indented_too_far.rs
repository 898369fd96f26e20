//! A key of the chart's own that stands inside the free-form map beside it.

use indoc::indoc;

use super::{Case, Mismatch};
use crate::rules::registry::{Attempt, File, Kind, RuleDefinition};
use crate::verdict::{Assessment, Verdict};

pub(super) const RULE: Mismatch = Mismatch { definition: &DEFINITION, check };

const DEFINITION: RuleDefinition = RuleDefinition {
    id: "indented-too-far",
    kind: Kind::Finding(Verdict::Mismatched),
    summary: "One of the chart's own keys stands inside the free-form map beside it",
    explanation: indoc! {"
        The chart copies the map out with this key in it, while the key that was meant keeps its default. A
        common word such as `env` among labels is not reported, nor a key that the comments in the chart's
        `values.yaml` show there.

        Indent the key less.
    "},
    chart: &[
        File {
            path: "chart/values.yaml",
            text: indoc! {"
                podAnnotations: {}
                priorityClassName: low
            "},
        },
        File {
            path: "chart/templates/app.yaml",
            text: indoc! {"
                apiVersion: v1
                kind: Pod
                metadata:
                  name: app
                  annotations: {{- toYaml .Values.podAnnotations | nindent 4 }}
                spec:
                  priorityClassName: {{ .Values.priorityClassName }}
                  containers:
                    - name: app
                      image: app
            "},
        },
    ],
    wrong: Attempt::values(indoc! {"
        podAnnotations:
          team: shop
          priorityClassName: high
    "}),
    right: Attempt::values(indoc! {"
        podAnnotations:
          team: shop
        priorityClassName: high
    "}),
};

fn check(case: &Case<'_>) -> Option<Assessment> {
    let suggestion = case.judge.misplaced_in_free_form(case.leaf)?;
    let at = suggestion.path.shared_start(&case.leaf.path);
    let map = case.leaf.path.prefix(at + 1);
    let own = suggestion.path.prefix(at + 1);
    // A map that is spliced in beside the chart's own fields is another way to set them.
    let own_prints = case.judge.trace.paths().find(&suggestion.path).into_iter().flat_map(|node| case.prints.of(node));
    if own_prints.into_iter().any(|own| case.prints(0).any(|print| print.keys().eq(own.keys()))) {
        return None;
    }
    if case.prints(0).any(|print| print.slot().is_some_and(|slot| slot.is_field)) {
        return None;
    }
    let message =
        format!("indented too far: it is copied out as a member of {map}, while the chart's own {own} stays unset");
    Some(Assessment { subject: at + 2, suggestion: Some(suggestion), help: None, ..case.finding(message, "") })
}
