//! `{}` over a default map, whose keys all stay.

use indoc::indoc;

use values_why_base::path::Key;
use values_why_engine::trace::Uses;

use super::{Case, Mismatch};
use crate::rules::registry::{Attempt, File, Kind, RuleDefinition};
use crate::verdict::{Assessment, Verdict};

pub(super) const RULE: Mismatch = Mismatch { definition: &DEFINITION, check };

const DEFINITION: RuleDefinition = RuleDefinition {
    id: "empty-map-clears-nothing",
    kind: Kind::Finding(Verdict::Mismatched),
    summary: "An empty map leaves the chart's defaults in place",
    explanation: indoc! {"
        Helm merges maps, so `{}` over a default map changes nothing: all its keys stay.

        Write `null` to remove the defaults.
    "},
    chart: &[
        File {
            path: "chart/values.yaml",
            text: indoc! {"
                resources:
                  limits:
                    memory: 128Mi
            "},
        },
        File {
            path: "chart/templates/app.yaml",
            text: indoc! {"
                apiVersion: v1
                kind: Pod
                metadata: {name: app}
                spec:
                  containers:
                    - name: app
                      image: app
                      resources: {{- toYaml .Values.resources | nindent 8 }}
            "},
        },
    ],
    wrong: Attempt::values("resources: {}\n"),
    right: Attempt::values("resources: null\n"),
};

/// The most keys that the message names.
const MOST_LISTED: usize = 4;

fn check(case: &Case<'_>) -> Option<Assessment> {
    if !case.leaf.value.is_map() || !case.uses.any(Uses::WHOLE | Uses::MEMBERS) {
        return None;
    }
    let default = case.default.as_ref()?;
    let kept = case.judge.merged.values.get(&case.leaf.path)?;
    let keys: Vec<String> = default
        .table()?
        .borrow()
        .keys()
        .filter(|key| kept.child(&Key::Name((*key).clone())).is_some())
        .map(ToString::to_string)
        .collect();
    if keys.is_empty() {
        return None;
    }
    let more = if keys.len() > MOST_LISTED { ", …" } else { "" };
    let listed = keys[..keys.len().min(MOST_LISTED)].join(", ") + more;
    let message = format!("{{}} clears nothing: Helm merges it with the chart's defaults, so these stay: {listed}");
    Some(case.finding(message, "write null to remove the defaults"))
}
