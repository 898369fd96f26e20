//! A key that no template reads, and that only changes a checksum of the map around it.

use indoc::indoc;

use values_why_engine::trace::Uses;

use super::{Case, Mismatch};
use crate::rules::registry::{Attempt, File, Kind, RuleDefinition};
use crate::verdict::{Assessment, Verdict};

pub(super) const RULE: Mismatch = Mismatch { definition: &DEFINITION, check };

const DEFINITION: RuleDefinition = RuleDefinition {
    id: "only-in-checksum",
    kind: Kind::Finding(Verdict::Mismatched),
    summary: "A key only changes a checksum",
    explanation: indoc! {"
        No template reads this key. The chart hashes the map around it, so the key restarts the pods and
        configures nothing. A map that is there only to be hashed is not reported.

        Rename it to a key that the chart reads, or delete it.
    "},
    chart: &[
        File {
            path: "chart/values.yaml",
            text: indoc! {"
                config:
                  logLevel: info
            "},
        },
        File {
            path: "chart/templates/app.yaml",
            text: indoc! {r#"
                apiVersion: v1
                kind: Pod
                metadata:
                  name: app
                  annotations:
                    checksum: {{ toYaml .Values.config | sha256sum }}
                spec:
                  containers:
                    - name: app
                      image: app
                      args: ["--log={{ .Values.config.logLevel }}"]
            "#},
        },
    ],
    wrong: Attempt::values(indoc! {"
        config:
          loglevel: debug
    "}),
    right: Attempt::values(indoc! {"
        config:
          logLevel: debug
    "}),
};

fn check(case: &Case<'_>) -> Option<Assessment> {
    let evidence = &case.judge.evidence;
    if case.uses != Uses::HASHED || !evidence.is_unread_key_in_checksum(case.id) {
        return None;
    }
    let suggestion = case.judge.suggest(&case.leaf.path, Some(case.leaf)).into_iter().next();
    let assessment = case.finding(
        "no template reads this key: it only changes a checksum of the map around it",
        evidence.describe_level(&case.leaf.path, case.leaf.path.len() - 1),
    );
    if suggestion.is_some() {
        return Some(Assessment { help: None, suggestion, ..assessment });
    }
    Some(assessment)
}
