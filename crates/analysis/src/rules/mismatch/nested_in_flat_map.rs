//! A map inside one that takes only strings: `--set annotations.example.com/role=x` nests three keys.

use indoc::indoc;

use values_why_base::path::{Key, KeyPath};
use values_why_engine::release::Syntax;
use values_why_engine::trace::Form;

use super::{Case, Mismatch};
use crate::rendered::Print;
use crate::rules::registry::{Attempt, File, Kind, RuleDefinition};
use crate::suggest::{Mistake, Suggestion};
use crate::verdict::{Assessment, FLAT_MAPS, Verdict};

pub(super) const RULE: Mismatch = Mismatch { definition: &DEFINITION, check };

const DEFINITION: RuleDefinition = RuleDefinition {
    id: "nested-in-flat-map",
    kind: Kind::Finding(Verdict::Mismatched),
    summary: "A map is nested in labels, annotations or a node selector",
    explanation: indoc! {"
        These maps take only strings. `--set` starts a new level at each dot, so a key with dots in it becomes
        nested maps.

        In a flag, escape each dot of the key with a backslash. In a file, write the whole key on one line, and
        give it a string.
    "},
    chart: &[File {
        path: "chart/templates/app.yaml",
        text: indoc! {"
            apiVersion: v1
            kind: ConfigMap
            metadata:
              name: app
              annotations:
                {{- range $name, $value := .Values.annotations }}
                {{ $name }}: {{ $value | quote }}
                {{- end }}
        "},
    }],
    wrong: Attempt::flags("--set annotations.example.com/role=web"),
    right: Attempt::flags(r"--set 'annotations.example\.com/role=web'"),
};

fn check(case: &Case<'_>) -> Option<Assessment> {
    let path = &case.leaf.path;
    // Whether the map `height` levels above the leaf comes out as labels, annotations or a node selector.
    let is_flat = |height: usize| {
        let in_metadata =
            |print: &Print<'_>| print.keys().nth(1) == Some("metadata") || print.field() == Some("nodeSelector");
        let as_tree = case.prints(height).any(|print| {
            print.form() == Form::Tree
                && print.keys().next().is_some_and(|key| FLAT_MAPS.contains(&key))
                && print.field().is_some()
                && in_metadata(&print)
        });
        as_tree
            || case.prints(height - 1).any(|print| {
                print.form() == Form::Dumped && print.keys().nth(1).is_some_and(|field| FLAT_MAPS.contains(&field))
            })
    };
    let height = (2..path.len()).find(|&height| is_flat(height))?;
    let (map, rest) = path.split_at(path.len() - height);
    let name = rest.iter().map(Key::name).collect::<Option<Vec<&str>>>()?.join(".");
    let was_split = case.leaf.keys.first() == case.leaf.keys.last() && case.leaf.syntax != Syntax::Yaml;
    let message = format!("{} takes only strings, but this nests a map in it", KeyPath(map.to_vec()));
    let help = if was_split { "escape each dot in the key with a backslash" } else { "give each key a string" };
    let suggestion = if was_split {
        Some(Suggestion::new(KeyPath(map.to_vec()).child(name.as_str()), Mistake::Split))
    } else {
        None
    };
    Some(Assessment { subject: map.len() + 1, suggestion, ..case.finding(message, help) })
}
