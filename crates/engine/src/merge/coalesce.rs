//! Lays values over the defaults of a chart and its subcharts, with Helm's rules for null and `global`.

use std::cell::RefCell;
use std::rc::Rc;

use values_why_base::dialect::Dialect;
use values_why_base::path::KeyPath;
use values_why_base::source::Str;

use super::{ChartInstance, Shape, Table, Tree};

/// A chart's defaults and those of its subcharts, as one coalescing sees them.
pub(super) struct Defaults {
    key: Str,
    values: Tree,
    children: Vec<Defaults>,
}

impl Defaults {
    /// As written, with every subchart. Conditions are decided on these.
    pub(super) fn written(instance: &ChartInstance) -> Self {
        Self {
            key: instance.key.clone(),
            values: instance.defaults.clone(),
            children: instance.children.iter().map(Self::written).collect(),
        }
    }

    /// With the subcharts that `keep` accepts, whose defaults and exports are folded into their parents'.
    pub(super) fn imported(
        instance: &ChartInstance,
        keep: &impl Fn(&ChartInstance) -> bool,
        dialect: &Dialect,
    ) -> Self {
        let kept: Vec<&ChartInstance> = instance.children.iter().filter(|child| keep(child)).collect();
        let children = kept.iter().map(|child| Self::imported(child, keep, dialect)).collect();
        let mut this = Self { key: instance.key.clone(), values: instance.defaults.clone(), children };
        if kept.iter().all(|child| child.dependency.is_none()) {
            return this;
        }
        let merging = Coalescer { dialect, keep_nulls: true };
        let folded = Tree::empty_map(&this.values.place);
        merging.chart(&this, &folded);
        let imports = Tree::empty_map(&folded.place);
        for child in kept {
            for (from, to) in child.imports() {
                let Some(found) = folded.get(&KeyPath::dotted(&format!("{}.{from}", child.key))) else { continue };
                let nest = |inner: Tree, key: &str| {
                    let outer = Tree::empty_map(&inner.place);
                    outer.table().map(|table| table.borrow_mut().insert(key.into(), inner));
                    outer
                };
                if found.table().is_some() {
                    let nested = to.rsplit('.').filter(|key| !key.is_empty()).fold(found, nest);
                    merging.fill(&imports, &nested, Taking::Copied);
                }
            }
        }
        merging.fill(&folded, &imports, Taking::Shared);
        this.values = folded;
        this
    }

    /// The values that templates get.
    pub(super) fn under(&self, supplied: &Tree, dialect: &Dialect) -> Tree {
        let values = supplied.deep_copy();
        Coalescer { dialect, keep_nulls: false }.chart(self, &values);
        values
    }
}

#[derive(Clone, Copy)]
struct Coalescer<'a> {
    dialect: &'a Dialect,
    /// Whether a null stays, to delete a default in a later step.
    keep_nulls: bool,
}

/// How a weaker value gets into a map that lacks it.
#[derive(Clone, Copy, PartialEq)]
enum Taking {
    Shared,
    Copied,
    /// As a copy, in which each null counts as absent.
    WithoutNulls,
}

impl Taking {
    fn take(self, tree: &Tree) -> Tree {
        let taken = if self == Self::Shared { tree.clone() } else { tree.deep_copy() };
        if self == Self::WithoutNulls {
            remove_nulls(&taken);
        }
        taken
    }
}

impl Coalescer<'_> {
    fn chart(self, chart: &Defaults, values: &Tree) {
        let Some(table) = values.table() else { return };
        self.own_defaults(chart, table);
        for child in &chart.children {
            let own = table
                .borrow_mut()
                .entry(child.key.clone())
                .or_insert_with(|| Tree::empty_map(&child.values.place))
                .clone();
            // The values of a subchart named `global` are the globals themselves, so sharing would put a map in itself.
            let globals = values.child(&"global".into());
            let globals = if &*child.key == "global" { globals.map(|it| it.deep_copy()) } else { globals };
            self.pass_globals(globals.as_ref(), &own);
            self.chart(child, &own);
        }
    }

    fn own_defaults(self, chart: &Defaults, table: &Table) {
        let Some(defaults) = chart.values.table() else { return };
        let subcharts: rustc_hash::FxHashSet<&Str> = chart.children.iter().map(|child| &child.key).collect();
        let cleans = self.dialect.drops_null_defaults() && !self.keep_nulls;
        for (key, default) in defaults.borrow().iter() {
            let given = table.borrow().get(key).cloned();
            let for_subchart = given.is_some() && subcharts.contains(key);
            let taking = if cleans && !for_subchart { Taking::WithoutNulls } else { Taking::Copied };
            match given {
                Some(given) if given.is_null() && !self.keep_nulls => drop(table.borrow_mut().remove(key)),
                Some(given) => {
                    Self { keep_nulls: self.keep_nulls || for_subchart, ..self }.fill(&given, default, taking)
                }
                None if cleans && default.is_null() => {}
                None => drop(table.borrow_mut().insert(key.clone(), taking.take(default))),
            }
        }
    }

    /// Fills the map `strong` in from the map `weak`.
    fn fill(self, strong: &Tree, weak: &Tree, taking: Taking) {
        let (Some(strong), Some(weak)) = (strong.table(), weak.table()) else { return };
        if Rc::ptr_eq(strong, weak) {
            return;
        }
        for (key, default) in weak.borrow().iter().filter(|(_, it)| taking != Taking::WithoutNulls || !it.is_null()) {
            let deletes = !(self.keep_nulls || default.is_null() && self.dialect.keeps_null_over_null());
            let given = strong.borrow().get(key).cloned();
            match given {
                Some(given) if given.is_null() && deletes => drop(strong.borrow_mut().remove(key)),
                Some(given) => self.fill(&given, default, taking),
                None => drop(strong.borrow_mut().insert(key.clone(), taking.take(default))),
            }
        }
    }

    /// The parent's globals beat the child's. The copy is one level deep, so deeper maps are shared.
    fn pass_globals(self, inherited: Option<&Tree>, child: &Tree) {
        let Some(table) = child.table() else { return };
        let own = table.borrow_mut().entry("global".into()).or_insert_with(|| Tree::empty_map(&child.place)).clone();
        let (Some(own), Some(inherited)) = (own.table(), inherited.and_then(Tree::table)) else { return };
        for (key, value) in inherited.borrow().iter() {
            let existing = own.borrow().get(key).cloned();
            if existing.as_ref().is_some_and(|existing| existing.table().is_some() != value.table().is_some()) {
                continue;
            }
            let mut copy = value.clone();
            if let Shape::Map(entries) = &value.shape {
                copy.shape = Shape::Map(Rc::new(RefCell::new(entries.borrow().clone())));
                existing.inspect(|existing| Self { keep_nulls: true, ..self }.fill(&copy, existing, Taking::Shared));
            }
            own.borrow_mut().insert(key.clone(), copy);
        }
    }
}

fn remove_nulls(tree: &Tree) {
    if let Some(table) = tree.table() {
        table.borrow_mut().retain(|_, child| !child.is_null());
        table.borrow().values().for_each(remove_nulls);
    }
}
