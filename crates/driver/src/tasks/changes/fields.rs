//! The fields in which two versions of one object differ.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use values_why_base::diff::diff;
use values_why_base::path::{Key, KeyPath};
use values_why_base::source::Str;
use values_why_base::yaml::{Data, Entry, Node};

/// The keys by which Kubernetes merges the items of a list. Two mounts may share a name, so their paths come first.
const MERGE_KEYS: [&str; 7] = ["mountPath", "devicePath", "name", "containerPort", "port", "ip", "topologyKey"];

/// A step to a field that does not depend on where the old version had it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Step {
    Field(Str),
    /// The item with this value of its list's merge key.
    Keyed(String),
    /// In a list with no merge key, the item at this index of the new version.
    At(usize),
    /// In such a list, the item with this content, which the new version lacks.
    Gone(String),
    /// The order of a list's items.
    Order,
}

/// Where a difference is, in a form that can be held against the differences from another old version.
#[derive(Clone, Debug, Default)]
pub(super) struct Spot(Vec<Step>);

impl Spot {
    /// The spot that takes in the whole of any list with no merge key.
    pub(super) fn widened(&self) -> Self {
        Self(self.0.iter().take_while(|step| matches!(step, Step::Field(_) | Step::Keyed(_))).cloned().collect())
    }
}

/// A set of spots, as a tree of their steps.
#[derive(Default)]
pub(super) struct Spots {
    is_member: bool,
    beneath: FxHashMap<Step, Spots>,
}

impl Spots {
    pub(super) fn insert(&mut self, spot: &Spot) {
        spot.0.iter().fold(self, |spots, step| spots.beneath.entry(step.clone()).or_default()).is_member = true;
    }

    /// Whether it has the spot that is a whole object.
    pub(super) fn has_whole(&self) -> bool {
        self.is_member
    }

    /// Whether one of them is at, inside or around `spot`.
    pub(super) fn overlaps(&self, spot: &Spot) -> bool {
        let mut spots = self;
        for step in &spot.0 {
            match spots.beneath.get(step) {
                _ if spots.is_member => return true,
                Some(inner) => spots = inner,
                None => return false,
            }
        }
        true
    }
}

/// A field in one version.
#[derive(Clone, Debug)]
pub(super) struct Side<'n> {
    pub path: KeyPath,
    pub node: &'n Node,
}

impl<'n> Side<'n> {
    pub(super) fn whole(node: &'n Node) -> Self {
        Self { path: KeyPath::default(), node }
    }

    fn fields(&self) -> FxHashMap<&'n Str, Self> {
        let side = |entry: &'n Entry| Self { path: self.path.child(Key::Name(entry.key.clone())), node: &entry.value };
        self.node.entries().iter().map(|entry| (&entry.key, side(entry))).collect()
    }

    fn item(&self, index: usize) -> Self {
        Self { path: self.path.child(Key::Index(index)), node: &self.node.items()[index] }
    }
}

/// A scalar or a list's item that only one version has, or that the two have otherwise.
#[derive(Clone, Debug)]
pub(super) struct Difference<'n> {
    pub old: Option<Side<'n>>,
    pub new: Option<Side<'n>>,
    pub spot: Spot,
}

impl<'n> Difference<'n> {
    /// The new side, or else the old.
    pub(super) fn side(&self) -> &Side<'n> {
        self.new.as_ref().or(self.old.as_ref()).expect("a difference has a side")
    }

    /// Whether it is a list that has its items in another order.
    pub(super) fn is_reordering(&self) -> bool {
        self.spot.0.last() == Some(&Step::Order)
    }
}

pub(super) fn between<'n>(old: &'n Node, new: &'n Node) -> Vec<Difference<'n>> {
    let mut walk = Walk::default();
    walk.compare(Some(Side::whole(old)), Some(Side::whole(new)));
    walk.found
}

/// The merge key that tells apart the items of each of these lists.
pub(super) fn merge_key(lists: &[&[Node]]) -> Option<&'static str> {
    let tells_apart = |key: &str, items: &[Node]| {
        items.iter().filter_map(|item| item.text(key)).collect::<BTreeSet<_>>().len() == items.len()
    };
    MERGE_KEYS.into_iter().find(|key| lists.iter().all(|items| tells_apart(key, items)))
}

/// A node as text that is the same however its keys are ordered.
fn content(node: &Node) -> String {
    let mut json: Json = node.to_json();
    json.sort_all_objects();
    json.to_string()
}

#[derive(Default)]
struct Walk<'n> {
    steps: Vec<Step>,
    found: Vec<Difference<'n>>,
}

impl<'n> Walk<'n> {
    fn record(&mut self, old: Option<Side<'n>>, new: Option<Side<'n>>) {
        self.found.push(Difference { old, new, spot: Spot(self.steps.clone()) });
    }

    fn beneath(&mut self, step: Step, work: impl FnOnce(&mut Self)) {
        self.steps.push(step);
        work(self);
        self.steps.pop();
    }

    /// A map or list that takes the place of nothing is opened, so that its first member is one change like any later.
    fn compare(&mut self, old: Option<Side<'n>>, new: Option<Side<'n>>) {
        let nodes = || [&old, &new].into_iter().flatten().map(|side| side.node).filter(|node| !node.is_null());
        let has_members = nodes().any(|node| !node.entries().is_empty() || !node.items().is_empty());
        if has_members && nodes().all(Node::is_map) {
            let names: Vec<&Str> = nodes().flat_map(Node::entries).map(|entry| &entry.key).collect();
            let mut fields = [&old, &new].map(|side| side.as_ref().map(Side::fields).unwrap_or_default());
            let mut seen = BTreeSet::new();
            for name in names.into_iter().filter(|name| seen.insert(*name)) {
                let [old, new] = fields.each_mut().map(|fields| fields.remove(name));
                self.beneath(Step::Field(name.clone()), |walk| walk.compare(old, new));
            }
        } else if has_members && nodes().all(|node| matches!(node.data, Data::List(_))) {
            self.compare_lists(old.as_ref(), new.as_ref());
        } else if old.as_ref().map(|side| side.node.to_json()) != new.as_ref().map(|side| side.node.to_json()) {
            self.record(old, new);
        }
    }

    fn compare_lists(&mut self, old: Option<&Side<'n>>, new: Option<&Side<'n>>) {
        let lists = [old, new].map(|side| side.map_or(&[][..], |side| side.node.items()));
        let pairs = match merge_key(&lists) {
            Some(key) => pair_by_key(lists, key),
            None => pair_by_content(lists),
        };
        let kept = pairs.iter().filter_map(|pair| pair.new.and(pair.old));
        if !kept.is_sorted() {
            self.beneath(Step::Order, |walk| walk.record(old.cloned(), new.cloned()));
        }
        for pair in pairs {
            let [old, new] = [(old, pair.old), (new, pair.new)].map(|(list, index)| Some(list?.item(index?)));
            let is_in_both = old.is_some() && new.is_some();
            self.beneath(pair.step, |walk| if is_in_both { walk.compare(old, new) } else { walk.record(old, new) });
        }
    }
}

/// An item's index in each version of a list.
struct Pair {
    step: Step,
    old: Option<usize>,
    new: Option<usize>,
}

fn pair_by_key([old, new]: [&[Node]; 2], key: &str) -> Vec<Pair> {
    let name = |item: &Node| item.text(key).unwrap_or_default();
    let mut unpaired: FxHashMap<String, usize> = old.iter().map(name).zip(0..).collect();
    let present = |(name, index)| Pair { old: unpaired.remove(&name), new: Some(index), step: Step::Keyed(name) };
    let mut pairs: Vec<Pair> = new.iter().map(name).zip(0..).map(present).collect();
    let gone = old.iter().map(name).zip(0..).filter(|(name, _)| unpaired.contains_key(name));
    pairs.extend(gone.map(|(name, index)| Pair { step: Step::Keyed(name), old: Some(index), new: None }));
    pairs
}

/// Equal items pair up, and between them the rest do in turn. A flag such as `--level=1` goes by its name.
fn pair_by_content([old, new]: [&[Node]; 2]) -> Vec<Pair> {
    let identity = |item: &Node| match item.as_str().filter(|text| text.starts_with('-')) {
        Some(flag) => flag.split('=').next().unwrap_or(flag).to_owned(),
        None => content(item),
    };
    let [olds, news] = [old, new].map(|items| items.iter().map(identity).collect::<Vec<_>>());
    let mut pairs = Vec::new();
    for run in diff(&olds, &news) {
        let mut olds = run.old_range();
        pairs.extend(run.new_range().map(|index| Pair { step: Step::At(index), old: olds.next(), new: Some(index) }));
        pairs.extend(olds.map(|index| Pair { step: Step::Gone(content(&old[index])), old: Some(index), new: None }));
    }
    pairs
}

#[cfg(test)]
mod tests {
    use values_why_base::source::{Origin, Source};

    use super::*;

    fn differences(old: &str, new: &str) -> Vec<String> {
        let [old, new] = [old, new]
            .map(|text| values_why_base::yaml::parse_all(&Source::new("", text, Origin::Stream)).unwrap().remove(0));
        let spell = |difference: &Difference<'_>| {
            let sign = match (&difference.old, &difference.new) {
                _ if difference.is_reordering() => "order",
                (None, _) => "+",
                (_, None) => "-",
                _ => "~",
            };
            format!("{sign} {}", difference.side().path)
        };
        between(&old, &new).iter().map(spell).collect()
    }

    #[test]
    fn each_difference_is_as_small_as_a_reader_would_make_it() {
        let cases: [(&str, &str, &[&str]); 10] = [
            ("{a: 1, b: {c: 2}}", "{b: {c: 2}, a: 1.0}", &[]),
            ("{a: 1}", "{a: '1'}", &["~ a"]),
            ("{a: null}", "{a: {b: 1, c: [x]}}", &["+ a.b", "+ a.c[0]"]),
            ("{a: {}}", "{b: {}}", &["- a", "+ b"]),
            ("{a: {b: 1}}", "{a: text}", &["~ a"]),
            (
                "env: [{name: B, value: b}]",
                "env: [{name: A, value: a}, {name: B, value: c}]",
                &["+ env[0]", "~ env[1].value"],
            ),
            ("env: [{name: A}, {name: B}, {name: C}]", "env: [{name: C}, {name: A}]", &["order env", "- env[1]"]),
            ("m: [{name: v, mountPath: /a}]", "m: [{name: v, mountPath: /b}, {name: v, mountPath: /a}]", &["+ m[0]"]),
            ("args: [run, --level=1]", "args: [run, --fast, --level=2]", &["+ args[1]", "~ args[2]"]),
            ("t: [{key: a}, {key: b, effect: x}]", "t: [{effect: x, key: b}]", &["- t[0]"]),
        ];
        for (old, new, expected) in cases {
            assert_eq!(differences(old, new), expected, "{old} against {new}");
        }
    }
}
