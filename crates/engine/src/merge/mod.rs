//! Merges a release's layers with its chart's defaults, as Helm does, and records where each leaf went.

mod coalesce;
mod layers;
mod parts;
mod tree;

use std::cell::RefCell;
use std::sync::Arc;

use values_why_base::dialect::Dialect;
use values_why_base::error::Result;
use values_why_base::path::{Key, KeyPath};
use values_why_base::source::{Place, Str};
use values_why_base::yaml::{Data, Node};

use self::coalesce::Defaults;
use self::layers::{Owner, stack};
pub use self::parts::{ChartInstance, Enablement};
pub use self::tree::{Edit, Shape, Table, Tree};
use crate::chart::Chart;
use crate::release::{Content, LossKind, Release, Syntax};

/// An index into [`Merged::leaves`].
pub type LeafId = usize;

/// A scalar, a null, a whole list or an empty map that someone wrote; or a scalar inside such a list.
#[derive(Clone, Debug)]
pub struct Leaf {
    pub path: KeyPath,
    /// The place of each key of the path.
    pub keys: Vec<Place>,
    pub value: Node,
    /// Its layer's index.
    pub layer: usize,
    pub syntax: Syntax,
    pub secret: bool,
    /// Whether it is in the chart's own `values.yaml`.
    pub is_default: bool,
    /// The list that it is inside.
    pub list: Option<LeafId>,
    pub patch: Option<Patch>,
    pub loss: Option<Loss>,
}

/// A list that is written item by item, as `--set list[0].x=1` does.
#[derive(Clone, Debug)]
pub struct Patch {
    /// The whole path of the first assignment.
    pub path: KeyPath,
    /// The earlier list that it edits.
    pub base: Option<LeafId>,
}

/// Why a leaf never reaches the chart.
#[derive(Clone, Debug)]
pub struct Loss {
    pub winner: Option<Place>,
    pub reason: String,
    pub kind: LossKind,
}

impl Loss {
    fn to(winner: &Place, reason: &str) -> Self {
        Self { winner: Some(winner.clone()), reason: reason.to_owned(), kind: LossKind::Overridden }
    }
}

impl Leaf {
    /// The place of its own key.
    pub fn place(&self) -> &Place {
        self.keys.last().unwrap_or(&self.value.place)
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.value.data, Data::Unknown)
    }
}

pub struct Merged {
    pub leaves: Vec<Leaf>,
    /// For each leaf, the paths at which templates meet it: more than one for a global or an import.
    pub read_paths: Vec<Vec<KeyPath>>,
    pub root: ChartInstance,
    /// The user's layers, merged, without the values that cannot be known.
    pub supplied: Tree,
    /// What templates get.
    pub values: Tree,
    /// What they would get with every subchart on.
    pub all_on: Tree,
    /// What they would get with every subchart on and nothing supplied.
    pub defaults: Tree,
    /// The index of the strongest layer that cannot be known.
    pub unknown_layer: Option<usize>,
    /// The conditions and tags that were asked for subcharts which are on.
    pub conditions: rustc_hash::FxHashSet<KeyPath>,
}

/// Takes out the values that cannot be known. The maps around them stay, since a template may fail without those.
fn without_unknown(tree: &Tree) -> Edit {
    let known = |(key, child): (&Str, &Tree)| Some((key.clone(), child.edited(&mut without_unknown)?));
    match &tree.shape {
        Shape::Scalar(Data::Unknown) => Edit::Remove,
        Shape::Map(table) => {
            Edit::Replace(Shape::Map(Table::new(RefCell::new(table.borrow().iter().filter_map(known).collect()))))
        }
        _ => Edit::Keep,
    }
}

/// With `check_defaults`, the leaves of the chart's own `values.yaml` are recorded too.
pub fn merge(release: &Release, chart: &Arc<Chart>, dialect: &Dialect, check_defaults: bool) -> Result<Merged> {
    let mut leaves = Vec::new();
    let place = &chart.metadata.place;
    let written = stack(&release.layers, Owner::User, place, &mut leaves)?;
    let supplied = written.edited(&mut without_unknown).unwrap_or_else(|| Tree::empty_map(place));
    let owner = if check_defaults { Owner::Chart } else { Owner::Nobody };
    let own = stack(release.replaced_defaults.as_ref().unwrap_or(&chart.defaults), owner, place, &mut leaves)?;

    let mut root = ChartInstance::root(chart, own)?;
    if !root.children.is_empty() {
        root.decide(&Defaults::written(&root).under(&supplied, dialect));
    }
    let every = Defaults::imported(&root, &|_| true, dialect);
    let all_on = every.under(&supplied, dialect);
    let values = if root.all().iter().any(|instance| instance.enablement.off) {
        Defaults::imported(&root, &|instance| !instance.enablement.off, dialect).under(&supplied, dialect)
    } else {
        all_on.clone()
    };
    let enablements = root.all().into_iter().map(|instance| &instance.enablement).filter(|enablement| !enablement.off);
    let mut merged = Merged {
        conditions: enablements.flat_map(|enablement| &enablement.asked).map(|(path, _)| path.clone()).collect(),
        read_paths: vec![Vec::new(); leaves.len()],
        defaults: every.under(&Tree::empty_map(place), dialect),
        unknown_layer: release.layers.iter().rposition(|layer| matches!(layer.content, Content::Unknown { .. })),
        leaves,
        root,
        supplied,
        values,
        all_on,
    };
    merged.find_read_paths();
    Ok(merged)
}

impl Merged {
    fn find_read_paths(&mut self) {
        let mut record = |path: &KeyPath, tree: &Tree| {
            let mut next = tree.leaf;
            while let Some(id) = next {
                self.read_paths[id].push(path.clone());
                next = self.leaves[id].patch.as_ref().and_then(|patch| patch.base);
            }
        };
        self.all_on.walk(&mut record);
        if self.root.all().iter().any(|instance| instance.enablement.off) {
            self.values.walk(&mut record);
        }
        for id in 0..self.leaves.len() {
            self.read_paths[id].sort();
            self.read_paths[id].dedup();
            if self.leaves[id].loss.is_some() {
                continue;
            }
            let leaf = &self.leaves[id];
            if self.read_paths[id].is_empty() || leaf.value.is_null() {
                let loss = if self.read_paths[id].is_empty() { self.winner_over(id) } else { None };
                match loss {
                    Some(loss) => self.leaves[id].loss = Some(loss),
                    None => self.read_paths[id] = self.with_global_copies(&leaf.path),
                }
            }
        }
    }

    /// What took the place of a leaf that is not in the final values. A null that deleted a default has no winner.
    fn winner_over(&self, id: LeafId) -> Option<Loss> {
        let leaf = &self.leaves[id];
        let blocker = |root: &Tree| {
            let step = |tree: Tree, key| if tree.table().is_some() { tree.child(key) } else { Some(tree) };
            leaf.path.iter().try_fold(root.clone(), step)
        };
        if leaf.is_default
            && let Some(winner) = blocker(&self.supplied)
        {
            let is_filled = leaf.value.is_map() && winner.table().is_some();
            if is_filled {
                return None;
            }
            return Some(Loss::to(&winner.place, "a supplied value replaces this default"));
        }
        if leaf.is_default && leaf.value.is_null() {
            let survives = |default: &Tree| self.all_on.get(&leaf.path).is_some_and(|kept| kept.place == default.place);
            let default =
                self.subchart_default(&leaf.path).filter(|default| !default.is_null() && survives(default))?;
            let reason = "this Helm drops a null in a chart's own values.yaml, so the subchart's default stays; \
                in a file that is passed with -f, the null removes it";
            return Some(Loss::to(&default.place, reason));
        }
        let is_global = leaf.path.iter().skip(1).any(|key| key.name() == Some("global"));
        let stays = leaf.value.is_null() || leaf.is_unknown() || leaf.list.is_some() || leaf.value.is_map();
        if !is_global || stays {
            return None;
        }
        let winner = blocker(&self.all_on)?;
        Some(Loss::to(&winner.place, "the parent chart's `global` beats a subchart's, even where it is only a default"))
    }

    /// `path`, and where it is a global, its copy in each subchart.
    pub fn with_global_copies(&self, path: &KeyPath) -> Vec<KeyPath> {
        let mut paths = vec![path.clone()];
        if let Some(at) = path.iter().position(|key| key.name() == Some("global")) {
            let below = |instance: &&ChartInstance| instance.prefix.len() > at && instance.prefix[..at] == path[..at];
            paths.extend(self.root.all().into_iter().filter(below).map(|instance| instance.prefix.join(&path[at..])));
        }
        paths
    }

    /// What a subchart has at `path`, beneath the root chart's own defaults.
    pub fn subchart_default(&self, path: &[Key]) -> Option<Tree> {
        self.root.along(path)[1..].iter().find_map(|instance| instance.defaults.get(&path[instance.prefix.len()..]))
    }

    /// Whether a leaf is among the user's merged layers, with no later one in its place.
    pub fn is_supplied(&self, id: LeafId) -> bool {
        self.supplied.get(&self.leaves[id].path).is_some_and(|tree| tree.leaf == Some(id))
    }

    /// The user's leaf that supplies a tree of the final values.
    pub fn supplier(&self, tree: &Tree) -> Option<&Leaf> {
        tree.leaf.map(|id| &self.leaves[id]).filter(|leaf| !leaf.is_default)
    }
}
