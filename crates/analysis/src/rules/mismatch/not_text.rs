//! A number, a boolean or a list where a function takes only a string.

use indoc::indoc;

use values_why_base::yaml::Data;
use values_why_engine::release::Syntax;
use values_why_engine::trace::Uses;

use super::{Case, Mismatch};
use crate::rules::registry::{Attempt, File, Kind, RuleDefinition};
use crate::verdict::{Assessment, Verdict};

pub(super) const RULE: Mismatch = Mismatch { definition: &DEFINITION, check };

const DEFINITION: RuleDefinition = RuleDefinition {
    id: "not-text",
    kind: Kind::Finding(Verdict::Mismatched),
    summary: "A number, a boolean or a list stands where a template needs a string",
    explanation: indoc! {"
        The chart passes the value to a function that takes only strings, such as `b64enc` or `trunc`, and the
        template fails on it. Where Helm renders the release and fails for this reason, the rule is
        `fails-helm`.

        Put the value in quotes, or pass it with `--set-string`.
    "},
    chart: &[File {
        path: "chart/templates/app.yaml",
        text: indoc! {"
            apiVersion: v1
            kind: ConfigMap
            metadata: {name: app}
            data:
              commit: {{ .Values.commit | trunc 7 | quote }}
        "},
    }],
    wrong: Attempt { files: &[], values: "commit: 4815162\n", flags: "--no-render" },
    right: Attempt {
        files: &[],
        values: indoc! {r#"
            commit: "4815162"
        "#},
        flags: "--no-render",
    },
};

fn check(case: &Case<'_>) -> Option<Assessment> {
    if !case.uses.any(Uses::NOT_TEXT) {
        return None;
    }
    let (given, help) = match case.leaf.value.data {
        Data::Bool(_) | Data::Int(_) | Data::Float(_) if case.leaf.syntax == Syntax::Flag => {
            ("a number or a boolean", "pass it with --set-string")
        }
        Data::Bool(_) | Data::Int(_) | Data::Float(_) => ("a number or a boolean", "put it in quotes"),
        Data::List(_) => ("a list", "write one string"),
        _ => return None,
    };
    Some(case.finding(format!("{given} where the chart wants a string: the template fails on it"), help))
}
