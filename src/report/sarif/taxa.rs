//! The rules of the registry in SARIF. A result's `ruleId` is taken by its verdict, so its rule is a taxon.

use rustc_hash::FxHashSet;
use serde_json::{Value as Json, json};

use values_why_analysis::rules::RuleId;
use values_why_analysis::verdict::Verdict;

use super::message;

/// The rules that a log's results name, in the order of their first use.
#[derive(Default)]
pub(super) struct Taxa {
    rules: Vec<RuleId>,
    /// A result on a value that is `used` has its rule as `ruleId` too.
    of_used_values: FxHashSet<RuleId>,
}

impl Taxa {
    /// A result's reference to a rule, which the log will then describe.
    pub(super) fn reference(&mut self, rule: RuleId, verdict: Verdict) -> Json {
        if verdict == Verdict::Used {
            self.of_used_values.insert(rule);
        }
        let index = self.rules.iter().position(|known| *known == rule).unwrap_or(self.rules.len());
        if index == self.rules.len() {
            self.rules.push(rule);
        }
        json!({"id": rule, "index": index})
    }

    /// The log's `tool.driver.taxa`.
    pub(super) fn descriptors(&self) -> Vec<Json> {
        self.rules.iter().copied().map(descriptor).collect()
    }

    /// What `tool.driver.rules` needs beside the verdicts.
    pub(super) fn rules_of_used_values(&self) -> Vec<Json> {
        self.rules.iter().copied().filter(|rule| self.of_used_values.contains(rule)).map(descriptor).collect()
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
