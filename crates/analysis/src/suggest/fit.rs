//! Whether a value can be meant for a path: it must have the shape that the chart takes there, and mean the same.

use values_why_base::path::{Key, KeyPath};
use values_why_base::yaml::{Data, Node};
use values_why_engine::merge::Tree;
use values_why_engine::trace::{NO_PATH, PathId, Uses};

use super::{Candidate, Mistake, is_switch_name};
use crate::verdict::Evidence;
use crate::verdict::cite::has_pods;

/// What the chart takes at a candidate's path, if `value` is not that.
pub(super) fn wanted_instead(evidence: &Evidence<'_>, candidate: &Candidate, value: &Node) -> Option<&'static str> {
    let default = evidence.merged.defaults.get(&candidate.suggestion.path).filter(|default| !default.is_null());
    // The node of a free-form candidate is that of the map around it.
    let node = if candidate.is_free { None } else { Some(candidate.node) };
    let uses = node.map_or(Uses::NONE, |node| evidence.paths[node].uses());
    let is_filled_map = default.as_ref().is_some_and(|tree| tree.table().is_some() && tree.width() > 0);
    let is_lenient = uses.any(Uses::KIND | Uses::TEMPLATED);
    let is_rename = candidate.suggestion.mistake == Mistake::OtherName;
    match &value.data {
        Data::Null | Data::Unknown | Data::Map(_) => None,
        _ if node.is_some_and(|node| has_fields(evidence, node)) && !uses.any(Uses::KIND) => Some("a map"),
        Data::List(items) => {
            let are_words = items.iter().any(|item| item.to_text().is_some());
            let takes_maps = node.is_some_and(|node| has_items_with_fields(evidence, node))
                || (is_rename && first_item(default.as_ref()).is_some_and(|item| item.table().is_some()));
            match default {
                _ if are_words && takes_maps => Some("a list of maps"),
                Some(default) if is_rename && !default.is_list() && !is_lenient => Some("no list"),
                _ => None,
            }
        }
        _ if is_filled_map => Some("a map"),
        _ if is_lenient => None,
        _ => match default {
            Some(default) if default.is_list() && (is_rename || uses.any(Uses::LOOPED)) => Some("a list"),
            Some(default) if default.table().is_some() && (is_rename || uses.any(Uses::LOOPED)) => Some("a map"),
            Some(default) if is_rename => other_meaning(&default, value),
            _ => None,
        },
    }
}

fn has_fields(evidence: &Evidence<'_>, node: PathId) -> bool {
    evidence.paths[node].named.values().any(|&field| evidence.paths[field].looked.is_some())
}

fn has_items_with_fields(evidence: &Evidence<'_>, list: PathId) -> bool {
    let list = &evidence.paths[list];
    let mut items = list.items.iter().copied().chain([list.any]).filter(|&item| item != NO_PATH);
    items.any(|item| has_fields(evidence, item) && !evidence.paths[item].uses().any(Uses::KIND))
}

fn first_item(list: Option<&Tree>) -> Option<Tree> {
    list?.child(&Key::Index(0))
}

/// What a default shows that its key means, if `value` cannot mean that.
fn other_meaning(default: &Tree, value: &Node) -> Option<&'static str> {
    let is_amount = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    let given = value.to_text().filter(|text| !text.is_empty() && !text.contains("{{"))?;
    match default.scalar()? {
        Data::Bool(_) if !matches!(value.data, Data::Bool(_)) => Some("true or false"),
        Data::Int(_) | Data::Float(_) if !is_amount(given.trim_start_matches('-')) => Some("a number"),
        Data::Str(text) if is_amount(text) && !text.contains('.') && !is_amount(&given) => Some("an amount"),
        _ => None,
    }
}

/// How many keys of `written` make a key that the chart's own `values.yaml` offers, and that no template reads.
pub(crate) fn offered_keys(evidence: &Evidence<'_>, written: &KeyPath) -> Option<usize> {
    let length = evidence.read_prefix(written) + 1;
    let owner = *evidence.merged.root.along(written).last()?;
    let own = written.get(owner.prefix.len()..length).filter(|own| !own.is_empty())?;
    // What a chart offers under `global` is for its subcharts to read.
    let is_offered = owner.defaults.get(own).is_some() && own[0].name() != Some("global");
    if is_offered { Some(length) } else { None }
}

/// Whether a key that the chart offers can still be meant for a candidate, rather than being another component's key.
pub(super) fn is_same_setting(evidence: &Evidence<'_>, candidate: &Candidate, written: &KeyPath, is_own: bool) -> bool {
    let root = &evidence.merged.root;
    let path = &candidate.suggestion.path;
    let owners = root.along(written);
    let is_wrapper =
        || owners.last().is_some_and(|owner| !owner.chart.templates.iter().any(|(_, file)| has_pods(&file.text)));
    match candidate.suggestion.mistake {
        Mistake::Dotted | Mistake::Split | Mistake::Case | Mistake::Typo | Mistake::Alias => true,
        _ if root.along(path).len() > owners.len() => is_own || is_wrapper(),
        Mistake::OtherName => evidence.merged.defaults.get(&path.prefix(path.shared_start(written) + 1)).is_none(),
        Mistake::Regrouped | Mistake::ExtraParent => evidence.merged.defaults.get(path).is_none(),
        Mistake::MissingParent | Mistake::WrongParent => false,
    }
}

/// Whether moving `value` from `written` to `path` could do something that was not meant.
pub(super) fn is_risky(written: &KeyPath, path: &KeyPath, mistake: Mistake, value: &Node) -> bool {
    // A key such as `_old` or `x-old` was put out of use on purpose.
    let is_disabled = |key: &&Key| {
        let name = key.name().unwrap_or_default();
        (name.starts_with(['_', '.']) || name.starts_with("x-") || name.starts_with("x_")) && !path.contains(key)
    };
    let is_switch =
        written.last().and_then(Key::name).is_some_and(|name| is_switch_name(name) || name.starts_with("disable"));
    let changes_parent = mistake >= Mistake::MissingParent && mistake != Mistake::Alias && path.shared_end(written) < 2;
    // Other charts, and the templates in other values, may read a global where it is.
    let is_global = |path: &KeyPath| path[0].name() == Some("global");
    let leaves_global = is_global(written) && !is_global(path);
    leaves_global || is_empty(value) || written.iter().any(|key| is_disabled(&key)) || (is_switch && changes_parent)
}

/// Whether a move takes a setting that each component has, such as `image`, out of a component with its own switch.
/// It may well have been meant for that one, and would then change another.
pub(super) fn leaves_component(evidence: &Evidence<'_>, written: &KeyPath, path: &KeyPath) -> bool {
    const FEWEST_COMPONENTS: usize = 2;
    let kept = path.shared_start(written);
    let (Some(dropped), Some(setting)) = (written.get(..=kept), path.get(kept)) else { return false };
    let paths = evidence.paths;
    let has_setting = |id: &PathId| paths[*id].key.as_ref() == Some(setting) && paths[*id].looked.is_some();
    evidence.keys_at(dropped).into_iter().any(is_switch_name)
        && paths.ids().filter(has_setting).count() >= FEWEST_COMPONENTS
}

pub(crate) fn is_empty(value: &Node) -> bool {
    match &value.data {
        Data::Null => true,
        Data::Str(text) => text.is_empty(),
        Data::List(items) => items.is_empty(),
        Data::Map(entries) => entries.is_empty(),
        _ => false,
    }
}
