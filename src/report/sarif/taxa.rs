//! The rules of the registry in SARIF. A result's `ruleId` is taken by its verdict, so its rule is a taxon.

use serde_json::{Value as Json, json};

use super::message;
use crate::report::item::Level;
use crate::rules::RuleId;
use crate::rules::registry::Kind;

/// The rules that a log's results name, in the order of their first use.
#[derive(Default)]
pub struct Taxa {
    rules: Vec<RuleId>,
}

impl Taxa {
    /// A result's reference to a rule, which the log will then describe.
    pub fn reference(&mut self, rule: RuleId) -> Json {
        let index = self.rules.iter().position(|known| *known == rule).unwrap_or(self.rules.len());
        if index == self.rules.len() {
            self.rules.push(rule);
        }
        json!({"id": rule, "index": index})
    }

    /// The driver's `taxa`.
    pub fn descriptors(&self) -> Vec<Json> {
        self.rules.iter().copied().map(descriptor).collect()
    }

    /// What the driver's `rules` need beside the verdicts: a value that is `used` has its rule as `ruleId`.
    pub fn rules_of_used_values(&self) -> Vec<Json> {
        let mut descriptors = Vec::new();
        for &rule in &self.rules {
            let level = match rule.kind {
                Kind::Caveat => Level::Note,
                Kind::Edit => Level::Warning,
                Kind::Finding(_) | Kind::Note => continue,
            };
            let mut descriptor = descriptor(rule);
            descriptor["defaultConfiguration"] = json!({"level": level});
            descriptors.push(descriptor);
        }
        descriptors
    }
}

fn descriptor(rule: RuleId) -> Json {
    json!({
        "id": rule,
        "shortDescription": message(rule.summary),
        "fullDescription": message(&format!("{}.", rule.summary)),
        "help": message(rule.explanation.trim_end()),
    })
}
