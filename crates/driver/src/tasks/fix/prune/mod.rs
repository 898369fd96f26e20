//! `--prune`: finds the values that only repeat what would apply without them.

mod comments;

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashSet;

use values_why_analysis::Analysis;
use values_why_analysis::verdict::Verdict;
use values_why_base::path::Key;
use values_why_base::system::real_path;
use values_why_engine::merge::{ChartInstance, Leaf, LeafId, Merged};
use values_why_engine::release::Content;
use values_why_engine::trace::Uses;

use self::comments::ChartComments;
use crate::settings::Policy;

/// How other tools mark a variable, which may have another value when the release is deployed.
const VARIABLE_MARKS: [&str; 2] = ["${", "{{"];

/// The leaves that equal the value which would apply without them.
///
/// Removing one does not change the merged values up to its layer, so all can be removed together.
pub fn repeats(analysis: &Analysis, policy: &Policy) -> FxHashSet<LeafId> {
    let merged = &analysis.merged;
    let patched: FxHashSet<LeafId> = merged.leaves.iter().filter_map(|leaf| leaf.patch.as_ref()?.base).collect();
    let chart_comments = ChartComments::new(merged);
    let may_go = |id: &LeafId| {
        let leaf = &merged.leaves[*id];
        !patched.contains(id)
            && !holds_variable(leaf)
            && !chart_comments.has_other_on(leaf)
            && !shows_as_null(leaf, analysis)
            && !policy.ignores(&merged.root.chart.name, leaf, Verdict::Ignored)
    };
    supplied_repeats(analysis).into_iter().chain(wrapped_repeats(merged)).filter(may_go).collect()
}

/// The supplied leaves that equal a weaker layer's value, or else the chart's default.
fn supplied_repeats(analysis: &Analysis) -> Vec<LeafId> {
    let merged = &analysis.merged;
    let layers = &analysis.release.layers;
    let is_chart_file: Vec<bool> =
        layers.iter().map(|layer| layer.file().is_some_and(is_defaults_of_a_chart)).collect();
    let first_unknown = layers.iter().position(|layer| matches!(layer.content, Content::Unknown { .. }));
    let is_given = |(_, leaf): &(LeafId, &Leaf)| {
        !leaf.is_default && leaf.list.is_none() && !matches!(layers[leaf.layer].content, Content::Discarded { .. })
    };
    let mut found = Vec::new();
    let mut weaker = WeakerLeaves::default();
    for (id, leaf) in merged.leaves.iter().enumerate().filter(is_given) {
        let is_repeat = first_unknown.is_none_or(|unknown| leaf.layer < unknown)
            && weaker.is_repeated_by(leaf, merged)
            && !is_chart_file[leaf.layer];
        if is_repeat {
            found.push(id);
        }
        weaker.0.insert(&leaf.path, leaf);
    }
    found
}

/// Whether a file is a chart's own `values.yaml`.
/// One that is given again with `-f`, even to a packaged copy, only repeats itself and must stay.
fn is_defaults_of_a_chart(file: &Path) -> bool {
    let is_defaults = |path: &Path| path.ends_with("values.yaml") && path.with_file_name("Chart.yaml").is_file();
    is_defaults(file) || is_defaults(&real_path(file))
}

/// The leaves of a wrapper chart's own `values.yaml` that equal its subchart's default.
fn wrapped_repeats(merged: &Merged) -> impl Iterator<Item = LeafId> {
    let is_repeat = |leaf: &Leaf| {
        let default = merged.subchart_default(&leaf.path);
        default.is_some_and(|default| default.to_json() == leaf.value.to_json()) && !may_count_when_off(leaf, merged)
    };
    let leaves = merged.leaves.iter().enumerate().filter(|(_, leaf)| leaf.is_default && leaf.list.is_none());
    leaves.filter(move |(_, leaf)| is_repeat(leaf)).map(|(id, _)| id)
}

/// Whether a parent's template may need the leaf while the subchart is switched off, when Helm drops that subchart's
/// defaults.
fn may_count_when_off(leaf: &Leaf, merged: &Merged) -> bool {
    let parts = merged.root.along(&leaf.path);
    let has_switch = |part: &&ChartInstance| {
        part.dependency.as_ref().is_some_and(|it| it.node.get("condition").is_some() || it.node.get("tags").is_some())
    };
    let Some(switched) = parts.iter().rposition(has_switch) else { return false };
    parts[..switched].iter().any(|parent| !parent.chart.templates.is_empty())
}

/// The last leaf so far at each path.
#[derive(Default)]
struct WeakerLeaves<'m>(BTreeMap<&'m [Key], &'m Leaf>);

impl WeakerLeaves<'_> {
    fn is_repeated_by(&self, leaf: &Leaf, merged: &Merged) -> bool {
        let path: &[Key] = &leaf.path;
        let above = (1..path.len()).filter_map(|length| self.0.get(&path[..length]));
        let mut beneath = self.0.range(path..).map(|(_, other)| other).take_while(|other| other.path.starts_with(path));
        let is_reshaped =
            above.clone().any(|other| !other.value.is_map()) || beneath.any(|it| it.path.len() > path.len());
        match self.0.get(path) {
            _ if is_reshaped || leaf.is_unknown() => false,
            Some(other) => {
                other.patch.is_none() && !other.is_unknown() && other.value.to_json() == leaf.value.to_json()
            }
            None => match merged.defaults.get(path) {
                Some(default) => default.to_json() == leaf.value.to_json(),
                // Helm may have dropped a null default.
                None => {
                    let written = merged.root.defaults.get(path).or_else(|| merged.subchart_default(path));
                    leaf.value.is_null() && written.is_some_and(|default| default.is_null())
                }
            },
        }
    }
}

/// Whether the value as it is written has a variable that was filled in.
fn holds_variable(leaf: &Leaf) -> bool {
    let written = leaf.value.place.text();
    let read = leaf.value.to_json().to_string();
    VARIABLE_MARKS.iter().any(|mark| written.matches(mark).count() > read.matches(mark).count())
}

/// Whether removing a null would add or remove a key in the merged values, where a template can notice that.
fn shows_as_null(leaf: &Leaf, analysis: &Analysis) -> bool {
    let merged = &analysis.merged;
    let paths = analysis.trace.paths();
    if !leaf.value.is_null() || merged.all_on.get(&leaf.path).is_some() == merged.defaults.get(&leaf.path).is_some() {
        return false;
    }
    let levels = paths.levels(&leaf.path);
    levels.iter().rev().enumerate().any(|(height, level)| {
        let noticing_uses = match height {
            0 => Uses::PRESENCE,
            1 => Uses::WHOLE | Uses::HASHED | Uses::KEYS,
            _ => Uses::WHOLE | Uses::HASHED,
        };
        level.iter().any(|&id| paths[id].live.any(noticing_uses))
    })
}
