//! The rules that follow from a failure of Helm.

use indoc::indoc;

use super::{Attempt, File, Kind, RuleDefinition, RuleId};
use crate::verdict::Verdict;

pub(super) const RULES: &[RuleId] = &[FAILS_HELM, BREAKS_RENDER];

pub const FAILS_HELM: RuleId = &RuleDefinition {
    id: "fails-helm",
    kind: Kind::Finding(Verdict::Mismatched),
    summary: "Helm fails because of this value",
    explanation: indoc! {"
        The value's text breaks the YAML that a template prints, its type breaks a template, the chart's schema
        refuses it, or its `null` deletes a default that a template needs.

        Make the change that the finding names. Where it says that Helm then succeeds, Helm has rendered that
        change.
    "},
    chart: &[
        File {
            path: "chart/templates/app.yaml",
            text: indoc! {"
                apiVersion: v1
                kind: ConfigMap
                metadata: {name: app}
                data:
                  port: {{ .Values.port | quote }}
            "},
        },
        File {
            path: "chart/values.schema.json",
            text: indoc! {r#"
                {"properties": {"port": {"type": "integer"}}}
            "#},
        },
    ],
    wrong: Attempt::values(indoc! {r#"
        port: "8080"
    "#}),
    right: Attempt::values("port: 8080\n"),
};

pub const BREAKS_RENDER: RuleId = &RuleDefinition {
    id: "breaks-render",
    kind: Kind::Caveat,
    summary: "The value leads to a line on which Helm fails",
    explanation: indoc! {"
        The value itself is fine. It turns on a line that is broken, or the chart's own `fail` or `required`. In
        JSON, `because` is any key that the line needs and nothing sets.

        Set that key too. If the line itself is broken, the chart must change.
    "},
    chart: &[
        File {
            path: "chart/values.yaml",
            text: indoc! {"
                backup:
                  enabled: false
            "},
        },
        File {
            path: "chart/templates/app.yaml",
            text: indoc! {r#"
                apiVersion: v1
                kind: ConfigMap
                metadata: {name: app}
                data:
                  {{- if .Values.backup.enabled }}
                  bucket: {{ required "a bucket is needed" .Values.backup.bucket }}
                  {{- end }}
            "#},
        },
    ],
    wrong: Attempt::values(indoc! {"
        backup:
          enabled: true
    "}),
    right: Attempt::values(indoc! {"
        backup:
          enabled: true
          bucket: archive
    "}),
};
