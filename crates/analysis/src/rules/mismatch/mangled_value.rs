//! A value that a flag's parser or another tool changed on its way to Helm.

use indoc::indoc;

use values_why_engine::release::Mangled;

use super::{Case, Mismatch};
use crate::rules::registry::{Attempt, File, Kind, RuleDefinition};
use crate::verdict::{Assessment, Verdict};

pub(super) const RULE: Mismatch = Mismatch { definition: &DEFINITION, check };

const DEFINITION: RuleDefinition = RuleDefinition {
    id: "mangled-value",
    kind: Kind::Finding(Verdict::Mismatched),
    summary: "A flag's parser or another tool changes the value on its way to Helm",
    explanation: indoc! {"
        `--set` cuts a value at its first comma. Terraform's `set` also drops backslashes, and passes an encoded
        map or list as one string. Flux replaces each `${variable}`, even one that nothing sets.

        Escape the character as the finding says, or move the value to a values file.
    "},
    chart: &[File {
        path: "chart/templates/app.yaml",
        text: indoc! {"
            apiVersion: v1
            kind: ConfigMap
            metadata: {name: app}
            data:
              options: {{ .Values.options | quote }}
        "},
    }],
    wrong: Attempt::flags("--set options=retries=3,timeout=5"),
    right: Attempt::flags(r"--set 'options=retries=3\,timeout=5'"),
};

fn check(case: &Case<'_>) -> Option<Assessment> {
    if case.leaf.is_default {
        return None;
    }
    let layer = case.judge.release.layers.get(case.leaf.layer)?;
    let applies = |mangled: &&Mangled| {
        let is_stray = mangled.stray.as_ref().is_none_or(|stray| !case.judge.evidence.is_read(stray));
        let wants_text =
            || case.wanted_container().is_none() && case.default.as_ref().is_none_or(|tree| tree.scalar().is_some());
        mangled.path == case.leaf.path && is_stray && !(mangled.is_encoded && wants_text())
    };
    layer.mangled.iter().find(applies).map(|mangled| case.finding(&mangled.message, &mangled.help))
}
