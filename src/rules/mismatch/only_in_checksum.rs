//! A key that no template reads, and that only changes a checksum of the map around it.

use indoc::indoc;

use super::{Case, Mismatch};
use crate::path::KeyPath;
use crate::rules::registry::{Attempt, File, Kind, RuleDefinition};
use crate::trace::{PathId, Uses};
use crate::verdict::{Entry, Verdict};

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

fn check(case: &Case<'_>) -> Option<Entry> {
    let (evidence, landings) = (&case.judge.evidence, &case.judge.merged.landings[case.id]);
    let is_read = |path: &KeyPath| {
        let is_meant = |&id: &PathId| evidence.paths[id].uses().any(Uses::DEEP);
        let parent_is_looped =
            evidence.paths.find(&path.parent()).is_some_and(|id| evidence.paths[id].uses().any(Uses::MEMBERS));
        evidence.is_named(path) || parent_is_looped || evidence.paths.matches(path).iter().flatten().any(is_meant)
    };
    if case.uses != Uses::HASHED || case.leaf.list.is_some() || landings.iter().any(is_read) {
        return None;
    }
    // A map that only feeds a checksum is there to restart pods, and any key in it is meant.
    let has_read_sibling = (1..=case.leaf.path.len()).rev().find_map(|length| {
        let parent = &evidence.paths[evidence.paths.find(&case.leaf.path[..length - 1])?];
        parent
            .live
            .any(Uses::HASHED)
            .then(|| parent.named.values().any(|&id| evidence.paths[id].looked.is_some()))
            .filter(|&found| found)
    });
    has_read_sibling?;
    let suggestion = case.judge.suggest(&case.leaf.path, Some(case.leaf)).into_iter().next();
    let entry = case.entry(
        "no template reads this key: it only changes a checksum of the map around it",
        evidence.describe_level(&case.leaf.path, case.leaf.path.len() - 1),
    );
    Some(Entry { help: entry.help.clone().filter(|_| suggestion.is_none()), suggestion, ..entry })
}
