//! `enabled: false` on a dependency in `Chart.yaml`, which Helm never obeys.

use super::{Remark, Rule, Scene};
use crate::error::Error;
use crate::yaml::Data;

pub(super) const RULE: Rule = Rule { id: "enabled-in-chart-file", check };

fn check(scene: &Scene<'_>) -> Vec<Remark> {
    let root = &scene.judge.merged.root;
    let mut remarks = Vec::new();
    for dependency in &root.chart.dependencies {
        let key = dependency.key();
        let is_on = root.children.iter().any(|part| &*part.key == key && !part.gate.off);
        let switch = dependency.node.entry("enabled").filter(|entry| matches!(entry.value.data, Data::Bool(false)));
        if let Some(switch) = switch.filter(|_| is_on) {
            let help = match dependency.node.text("condition") {
                Some(condition) => format!("its `condition` decides: set {condition} to false in the values"),
                None => format!("write `condition: {key}.enabled` here, and set {key}.enabled to false in the values"),
            };
            let note = Error::new(format!("Helm does not obey `enabled` here, so {key} is installed all the same"));
            remarks.push(Remark::Note(note.at(&switch.place).help(help)));
        }
    }
    remarks
}
