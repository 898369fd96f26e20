//! `enabled: false` on a dependency in `Chart.yaml`, which Helm never obeys.

use indoc::indoc;

use values_why_base::error::Error;
use values_why_base::yaml::Data;

use super::{Rule, RuleContext, RuleOutput};
use crate::rules::registry::{Attempt, File, Kind, RuleDefinition};

pub(super) const RULE: Rule = Rule { definition: &DEFINITION, check };

const DEFINITION: RuleDefinition = RuleDefinition {
    id: "enabled-in-chart-file",
    kind: Kind::Note,
    summary: "Helm does not obey `enabled: false` in `Chart.yaml`",
    explanation: indoc! {"
        A dependency with `enabled: false` is installed all the same.

        Give it a `condition`, and set that value to `false`.
    "},
    chart: &[File {
        path: "chart/charts/cache/Chart.yaml",
        text: indoc! {"
            apiVersion: v2
            name: cache
            version: 1.0.0
        "},
    }],
    wrong: Attempt {
        files: &[File {
            path: "chart/Chart.yaml",
            text: indoc! {"
                apiVersion: v2
                name: app
                version: 1.0.0
                dependencies:
                  - name: cache
                    version: 1.0.0
                    enabled: false
            "},
        }],
        values: "",
        flags: "",
    },
    right: Attempt {
        files: &[File {
            path: "chart/Chart.yaml",
            text: indoc! {"
                apiVersion: v2
                name: app
                version: 1.0.0
                dependencies:
                  - name: cache
                    version: 1.0.0
                    condition: cache.enabled
            "},
        }],
        values: indoc! {"
            cache:
              enabled: false
        "},
        flags: "",
    },
};

fn check(context: &RuleContext<'_>) -> Vec<RuleOutput> {
    let root = &context.judge.merged.root;
    let mut outputs = Vec::new();
    for dependency in &root.chart.dependencies {
        let key = dependency.key();
        let is_on = root.children.iter().any(|part| &*part.key == key && !part.enablement.off);
        let switch = dependency.node.entry("enabled").filter(|entry| matches!(entry.value.data, Data::Bool(false)));
        if is_on && let Some(switch) = switch {
            let help = match dependency.node.text("condition") {
                Some(condition) => format!("its `condition` decides: set {condition} to false in the values"),
                None => format!("write `condition: {key}.enabled` here, and set {key}.enabled to false in the values"),
            };
            let note = Error::new(format!("Helm does not obey `enabled` here, so {key} is installed all the same"));
            outputs.push(RuleOutput::Note(note.at(&switch.place).help(help)));
        }
    }
    outputs
}
