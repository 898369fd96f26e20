//! Merged values. Maps are shared by reference, as Helm's are: `global` depends on it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::Value as Json;

use values_why_base::path::{Key, KeyPath};
use values_why_base::source::{Place, Str};
use values_why_base::yaml::{Data, Node};

use super::LeafId;

pub type Table = Rc<RefCell<BTreeMap<Str, Tree>>>;

#[derive(Clone, Debug)]
pub struct Tree {
    pub shape: Shape,
    /// The place of its key.
    pub place: Place,
    /// The supplied leaf that it is, if any.
    pub leaf: Option<LeafId>,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Scalar(Data),
    List(Rc<Vec<Tree>>),
    Map(Table),
}

impl Tree {
    pub fn new(shape: Shape, place: &Place) -> Self {
        Self { shape, place: place.clone(), leaf: None }
    }

    pub fn empty_map(place: &Place) -> Self {
        Self::new(Shape::Map(Table::default()), place)
    }

    pub fn table(&self) -> Option<&Table> {
        match &self.shape {
            Shape::Map(table) => Some(table),
            _ => None,
        }
    }

    pub fn scalar(&self) -> Option<&Data> {
        match &self.shape {
            Shape::Scalar(data) => Some(data),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.shape, Shape::Scalar(Data::Null))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.shape, Shape::List(_))
    }

    /// How many entries or items it has.
    pub fn width(&self) -> usize {
        match &self.shape {
            Shape::Scalar(_) => 0,
            Shape::List(items) => items.len(),
            Shape::Map(table) => table.borrow().len(),
        }
    }

    pub fn child(&self, key: &Key) -> Option<Self> {
        self.get(std::slice::from_ref(key))
    }

    pub fn get(&self, path: &[Key]) -> Option<Self> {
        match (&self.shape, path) {
            (_, []) => Some(self.clone()),
            (Shape::Map(table), [Key::Name(name), rest @ ..]) => table.borrow().get(name)?.get(rest),
            (Shape::List(items), [Key::Index(index), rest @ ..]) => items.get(*index)?.get(rest),
            _ => None,
        }
    }

    /// Calls `visit` on this tree and all beneath it, with the path from here.
    pub fn walk(&self, visit: &mut impl FnMut(&KeyPath, &Self)) {
        self.walk_from(&mut KeyPath::default(), visit);
    }

    fn walk_from(&self, path: &mut KeyPath, visit: &mut impl FnMut(&KeyPath, &Self)) {
        visit(path, self);
        let mut enter = |key: Key, child: &Self| {
            path.0.push(key);
            child.walk_from(path, visit);
            path.0.pop();
        };
        match &self.shape {
            Shape::Scalar(_) => {}
            Shape::List(items) => items.iter().enumerate().for_each(|(index, item)| enter(Key::Index(index), item)),
            Shape::Map(table) => table.borrow().iter().for_each(|(key, child)| enter(Key::Name(key.clone()), child)),
        }
    }

    /// A copy that shares no map with this tree. Nothing merges into a list, so lists stay shared.
    pub fn deep_copy(&self) -> Self {
        let Shape::Map(table) = &self.shape else { return self.clone() };
        let mut entries = table.borrow().clone();
        entries.values_mut().filter(|child| child.table().is_some()).for_each(|child| *child = child.deep_copy());
        Self { shape: Shape::Map(Rc::new(RefCell::new(entries))), place: self.place.clone(), leaf: self.leaf }
    }

    /// A copy in which `edit` has replaced or removed some subtrees. A map that this empties goes too.
    pub fn edited(&self, edit: &mut impl FnMut(&Self) -> Edit) -> Option<Self> {
        let shape = match (edit(self), &self.shape) {
            (Edit::Remove, _) => return None,
            (Edit::Replace(shape), _) => shape,
            (Edit::Keep, Shape::Scalar(_)) => self.shape.clone(),
            (Edit::Keep, Shape::List(items)) => {
                let item =
                    |item: &Self| item.edited(edit).or_else(|| item.table().map(|_| Self::empty_map(&item.place)));
                Shape::List(Rc::new(items.iter().filter_map(item).collect()))
            }
            (Edit::Keep, Shape::Map(table)) => {
                let entry = |(key, child): (&Str, &Self)| Some((key.clone(), child.edited(edit)?));
                let entries: BTreeMap<Str, Self> = table.borrow().iter().filter_map(entry).collect();
                if entries.is_empty() && self.width() > 0 && self.leaf.is_none() {
                    return None;
                }
                Shape::Map(Rc::new(RefCell::new(entries)))
            }
        };
        Some(Self { shape, place: self.place.clone(), leaf: self.leaf })
    }

    pub fn to_json(&self) -> Json {
        match &self.shape {
            Shape::Scalar(data) => Node::new(data.clone(), self.place.clone()).to_json(),
            Shape::List(items) => items.iter().map(Self::to_json).collect(),
            Shape::Map(table) => table.borrow().iter().map(|(key, child)| (key.to_string(), child.to_json())).collect(),
        }
    }
}

/// What [`Tree::edited`] does with a subtree.
pub enum Edit {
    Keep,
    Remove,
    Replace(Shape),
}
