//! Which of a scalar, a list and a map the chart wants at a key.

use values_why_engine::merge::{Shape, Tree};
use values_why_engine::trace::{Form, Uses};

use super::Case;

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
    /// What the chart wants in place of a scalar leaf, and what came out.
    pub(super) fn wanted_container(&self) -> Option<(&'static str, Option<&str>)> {
        let text = self.leaf.value.to_text().filter(|text| !text.is_empty())?;
        let documented = self.default.as_ref().and_then(shape_of);
        if self.uses.any(Uses::WRONG_SHAPE) {
            return Some((documented.unwrap_or("map or list"), None));
        }
        let is_structured =
            text.trim_start().starts_with(['{', '[', '"']) || text.starts_with("- ") || text.contains(": ");
        let is_alone = !self.prints(1).any(|parent| parent.form() == Form::Tree);
        self.prints(0).filter(|print| print.form() == Form::Encoded || print.text().starts_with('|')).find_map(
            |print| {
                let has_stray_bar = is_alone
                    && print.text().starts_with('|')
                    && print.is_in_block()
                    && print.before().trim().is_empty();
                let holds_text = || {
                    !print.is_in_block() && print.keys().nth(1).is_some_and(|key| matches!(key, "data" | "stringData"))
                };
                let by_field = is_alone.then(|| print.slot()?.container).flatten();
                let by_default = documented.filter(|_| {
                    !holds_text() && (is_alone || is_structured) && print.stands_alone() && !self.uses.any(Uses::KIND)
                });
                Some((
                    by_field.or(by_default).or((has_stray_bar && is_structured).then_some("map or list"))?,
                    Some(print.text()),
                ))
            },
        )
    }
}
