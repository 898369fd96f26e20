//! Which of a scalar, a list and a map the chart wants at a key.

use values_why_base::path::Key;
use values_why_engine::merge::{Shape, Tree};
use values_why_engine::trace::{CONTEXT_FIELDS, Form, Uses};

use super::Case;
use crate::verdict::default_of_other_member;

/// Fields of Kubernetes objects that hold a list.
pub(super) const LISTS: [&str; 10] = [
    "tolerations", "env", "envFrom", "volumes", "volumeMounts", "imagePullSecrets", "initContainers", "hostAliases",
    "topologySpreadConstraints", "loadBalancerSourceRanges",
];

pub(super) fn shape_of(tree: &Tree) -> Option<&'static str> {
    match tree.shape {
        Shape::Map(_) => Some("map"),
        Shape::List(_) => Some("list"),
        Shape::Scalar(_) => None,
    }
}

impl Case<'_> {
    /// The default that shows the shape of the leaf, or of a map above it.
    pub(super) fn example_at(&self, key: &[Key]) -> Option<Tree> {
        let merged = self.judge.merged;
        let own = if key.len() == self.leaf.path.len() { self.default.clone() } else { merged.defaults.get(key) };
        let is_users = !self.leaf.is_default && self.leaf.list.is_none();
        own.or_else(|| if is_users { default_of_other_member(merged, self.judge.trace.paths(), key) } else { None })
    }

    /// What the chart wants in place of a scalar leaf, and what came out.
    pub(super) fn wanted_container(&self) -> Option<(&'static str, Option<&str>)> {
        let text = self.leaf.value.to_text().filter(|text| !text.is_empty())?;
        let documented = self.example_at(&self.leaf.path).as_ref().and_then(shape_of);
        if self.uses.any(Uses::WRONG_SHAPE) {
            // A template that looks for `.Values` in a value has forgotten that its dot has moved.
            if self.judge.evidence.keys_at(&self.leaf.path).iter().any(|key| CONTEXT_FIELDS.contains(key)) {
                return None;
            }
            return Some((documented.unwrap_or("map or list"), None));
        }
        let is_structured =
            text.trim_start().starts_with(['{', '[', '"']) || text.starts_with("- ") || text.contains(": ");
        let is_alone = !self.prints(1).any(|parent| parent.form() == Form::Tree);
        for print in self.prints(0) {
            let is_block = print.text().starts_with('|');
            if print.form() != Form::Encoded && !is_block {
                continue;
            }
            // Kubernetes wants a map or list in this field.
            if is_alone && let Some(container) = print.slot().and_then(|slot| slot.container) {
                return Some((container, Some(print.text())));
            }
            // The chart's default is a map or list. But the data of a ConfigMap or a Secret is rightly text.
            let is_data =
                || !print.is_in_block() && print.keys().nth(1).is_some_and(|key| matches!(key, "data" | "stringData"));
            if let Some(container) = documented
                && !is_data()
                && (is_alone || is_structured)
                && print.stands_alone()
                && !self.uses.any(Uses::KIND)
            {
                return Some((container, Some(print.text())));
            }
            // `toYaml` has put a second `|` inside a block of the template's.
            if is_alone && is_structured && is_block && print.is_in_block() && print.before().trim().is_empty() {
                return Some(("map or list", Some(print.text())));
            }
        }
        None
    }
}
