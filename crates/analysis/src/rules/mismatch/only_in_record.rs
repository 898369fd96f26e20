//! A near miss that lands only in a record of all the values. Any other key there may be meant for its reader.

use indoc::indoc;

use values_why_base::path::{Key, KeyPath};

use super::{Case, Mismatch};
use crate::rules::registry::{Attempt, File, Kind, RuleDefinition};
use crate::suggest::Mistake;
use crate::verdict::{Assessment, Verdict};

pub(super) const RULE: Mismatch = Mismatch { definition: &DEFINITION, check };

const DEFINITION: RuleDefinition = RuleDefinition {
    id: "only-in-record",
    kind: Kind::Finding(Verdict::Mismatched),
    summary: "A misspelt key lands only in a copy of all the values",
    explanation: indoc! {"
        The chart prints all its values as a record, and the key shows there alone, while a template reads one
        with nearly the same name. Other keys in such a record are not reported, since a program may read them.

        Rename it to the key that the finding suggests.
    "},
    chart: &[
        File { path: "chart/values.yaml", text: "logLevel: info\n" },
        File {
            path: "chart/templates/app.yaml",
            text: indoc! {"
                apiVersion: v1
                kind: ConfigMap
                metadata: {name: app}
                data:
                  level: {{ .Values.logLevel }}
                  values.yaml: | {{- toYaml .Values | nindent 4 }}
            "},
        },
    ],
    wrong: Attempt::values("loglevel: debug\n"),
    right: Attempt::values("logLevel: debug\n"),
};

fn check(case: &Case<'_>) -> Option<Assessment> {
    let judge = case.judge;
    let leaf = case.leaf;
    if leaf.is_default || leaf.list.is_some() || !case.is_only_recorded() || judge.evidence.is_named(&leaf.path) {
        return None;
    }
    let suggestion = judge.suggest(&leaf.path, Some(leaf)).into_iter().next()?;
    let wrong = leaf.path.get(..=suggestion.path.shared_start(&leaf.path))?;
    let is_typo = suggestion.mistake <= Mistake::Typo && suggestion.is_close();
    if !is_typo || !judge.evidence.is_named(&suggestion.path) || is_offered(case, wrong) {
        return None;
    }
    let message = format!(
        "no template reads this key: it only lands in a record of all the values, while the chart reads {}",
        suggestion.path
    );
    Some(Assessment { subject: wrong.len(), suggestion: Some(suggestion), help: None, ..case.finding(message, "") })
}

/// Whether the defaults have these keys, under whatever parent: some charts keep theirs apart and merge them in.
fn is_offered(case: &Case<'_>, keys: &[Key]) -> bool {
    let mut is_offered = false;
    case.judge.merged.defaults.walk(&mut |path: &KeyPath, _| is_offered |= path.ends_with(keys));
    is_offered
}
