//! Helm's own objects in braces, in a value that no template renders.

use indoc::indoc;

use values_why_engine::trace::{Form, Uses};

use super::{Case, Mismatch};
use crate::rules::registry::{Attempt, File, Kind, RuleDefinition};
use crate::verdict::{Assessment, Verdict};

pub(super) const RULE: Mismatch = Mismatch { definition: &DEFINITION, check };

const DEFINITION: RuleDefinition = RuleDefinition {
    id: "unrendered-template",
    kind: Kind::Finding(Verdict::Mismatched),
    summary: "A template in a value comes out as it is",
    explanation: indoc! {"
        Helm does not render values. Braces in one work only where the chart passes it through `tpl`, and here
        it does not. Braces that are meant for another program, such as `{{ $labels.job }}`, are not reported.
        The rule also sees braces behind `b64enc`.

        Write the final text.
    "},
    chart: &[File {
        path: "chart/templates/app.yaml",
        text: indoc! {"
            apiVersion: v1
            kind: ConfigMap
            metadata: {name: app}
            data:
              host: {{ .Values.host | quote }}
        "},
    }],
    wrong: Attempt::values(indoc! {r#"
        host: "{{ .Release.Name }}.example.com"
    "#}),
    right: Attempt::values("host: app.example.com\n"),
};

fn check(case: &Case<'_>) -> Option<Assessment> {
    let is_left_as_it_is = case.uses.any(Uses::CONTENT) && !case.uses.any(Uses::TEMPLATED);
    let text = case.leaf.value.as_str().filter(|text| is_left_as_it_is && text.contains("{{"))?;
    // Where the template that renders it is switched off, the braces are right in any record of the values.
    let paths = case.judge.trace.paths();
    let mut nodes = case.judge.merged.read_paths[case.id].iter().filter_map(|path| paths.find(path));
    if nodes.any(|node| paths[node].untaken.any(Uses::TEMPLATED))
        && case.prints(0).all(|print| print.form() == Form::Encoded && print.is_in_block())
    {
        return None;
    }
    // A record of all the values rightly keeps them as they were written, and another chart may render them.
    if case.is_only_recorded() || case.prints(0).any(|print| print.feeds_release()) {
        return None;
    }
    // Other programs have a `.Values` too, as in `.Values.A`, so the key must look like a chart's or be one.
    let starts_with_chart_key = |rest: &str| {
        let key = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
        let read_paths = || case.judge.merged.root.all().into_iter().map(|part| part.prefix.child(key));
        key.len() > 2 && key.starts_with(char::is_lowercase)
            || key.len() > 1 && read_paths().any(|path| case.judge.merged.values.get(&path).is_some())
    };
    let names_helm_object = |action: &&str| {
        action.contains(".Release.")
            || action.contains(".Chart.")
            || action.split(".Values.").skip(1).any(starts_with_chart_key)
    };
    let action = text.split("{{").skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0)).find(names_helm_object)?;
    let first_word = action.split_whitespace().find(|word| names_helm_object(word))?;
    let encoded = case.rewritten_prints(0).map(|print| print.given);
    if !case.prints(0).chain(encoded).any(|print| print.text().contains(first_word)) && !case.prints.contain(action) {
        return None;
    }
    // An action is safe to quote unless it has a string, which may be a secret.
    let shown = if action.contains(['"', '`']) {
        "the template in it".to_owned()
    } else {
        super::case::quoted(&format!("{{{{{action}}}}}"))
    };
    Some(case.finding(
        format!("the chart does not pass this through `tpl`, so {shown} comes out as it is"),
        "write the final text here",
    ))
}
