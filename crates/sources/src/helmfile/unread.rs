//! The values of an environment that no template of the helmfile could read. They never reach a chart.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use values_why_base::placeholder;
use values_why_base::yaml::{Data, Node, Sharing};
use values_why_engine::release::{Content, Layer, LossKind, Release, Syntax};

use super::state::State;
use super::templates::Templates;

const REASON: &str = "these values only feed helmfile's own templates, and none reads this one: \
                      give it to the chart in the release's `values`";

static ACTION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?s)\{\{.*?\}\}").expect("the pattern is valid"));

/// The use of all the values at once, or of a template that is not seen here.
static WHOLE_VALUES_READ: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\.(State)?Values[^.\w]|\.Environment[^.\w]|\btpl\b|\bto[A-Z]\w+ \$[^.\w]")
        .expect("the pattern is valid")
});

pub(super) fn layers(state: &State, templates: &Templates, releases: &[Release]) -> Vec<Layer> {
    let seen = templates.seen.borrow();
    let actions = || seen.iter().flat_map(|file| ACTION.find_iter(&file.text)).map(|action| action.as_str());
    let all = || releases.iter().flat_map(|release| &release.layers);
    let hides_template = |layer: &Layer| !layer.secret && matches!(layer.content, Content::Unknown { .. });
    if all().any(hides_template) || actions().any(|action| WHOLE_VALUES_READ.is_match(action)) {
        return Vec::new();
    }
    let conditions = seen.iter().flat_map(|file| file.text.lines()).filter(|line| line.contains("condition"));
    let is_part_of_key = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    let words: FxHashSet<&str> =
        actions().chain(conditions).flat_map(|text| text.split(|c| !is_part_of_key(c))).collect();
    let is_passed = |tree: &Node| {
        let is_same = |own: &Node| own.place.is_in(&tree.place.source) && own.place.start() == tree.place.start();
        all().any(|layer| matches!(&layer.content, Content::Tree(own) if is_same(own)))
    };
    let mut layers = Vec::new();
    for mut tree in state.trees.iter().filter(|tree| !is_passed(tree) && tree.sharing == Sharing::None).cloned() {
        let Data::Map(entries) = &mut tree.data else { continue };
        entries.retain_mut(|entry| {
            let mut is_shared = false;
            entry.value.walk_mut(&mut |node| is_shared |= node.sharing != Sharing::None);
            !is_shared && !placeholder::is_in(&entry.key) && !words.contains(&*entry.key)
        });
        let content =
            Content::Discarded { tree, reason: REASON.into(), winner: None, kind: LossKind::OverriddenIfRead };
        layers.push(Layer::new(content, Syntax::GeneratedYaml));
    }
    layers
}
