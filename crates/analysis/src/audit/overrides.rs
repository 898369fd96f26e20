//! The values that the audit lays over a release.

use serde_json::{Map, Value as Json};

use values_why_base::path::{Key, KeyPath};

/// Values by path. No path lies beneath another, or leads into a list.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overrides(Vec<Override>);

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Override {
    pub path: KeyPath,
    pub value: Json,
    /// Whether it is a guess, which may not be of the form that the chart wants. The other state of a switch is none.
    pub is_made_up: bool,
}

impl Overrides {
    /// The values as a file would hold them.
    pub fn to_json(&self) -> Json {
        let mut map = Json::Object(Map::new());
        for Override { path, value, .. } in &self.0 {
            put(&mut map, path, value.clone());
        }
        map
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Override> {
        self.0.iter()
    }

    /// These with one more, which replaces whatever was at or beneath its path.
    pub(super) fn with(mut self, new: Override) -> Self {
        if let Some(outer) =
            self.0.iter_mut().find(|it| it.path.len() < new.path.len() && new.path.starts_with(&it.path))
        {
            put(&mut outer.value, &new.path[outer.path.len()..], new.value);
            outer.is_made_up = true;
        } else {
            self.0.retain(|it| !it.path.starts_with(&new.path));
            self.0.push(new);
        }
        self
    }

    pub(super) fn without(&self, path: &KeyPath) -> Self {
        Self(self.0.iter().filter(|it| it.path != *path).cloned().collect())
    }

    /// The one that sets `path`, or a map or list around it.
    pub(super) fn around(&self, path: &[Key]) -> Option<&Override> {
        self.0.iter().find(|it| path.starts_with(&it.path))
    }

    /// Adds all of `other`, unless the two disagree on a value. Says whether it did.
    pub fn absorb(&mut self, other: &Self) -> bool {
        let new: Vec<&Override> = other.0.iter().filter(|it| !self.0.contains(it)).collect();
        if new.iter().any(|new| {
            self.0.iter().any(|own| own.path.overlaps(&new.path) && !extends(new, own) && !extends(own, new))
        }) {
            return false;
        }
        for new in new {
            match self.0.iter_mut().find(|own| own.path == new.path) {
                Some(own) if extends(new, own) => *own = new.clone(),
                Some(_) => {}
                None => self.0.push(new.clone()),
            }
        }
        true
    }

    /// Whether any of them switches something off, or empties it.
    pub(super) fn takes_away(&self) -> bool {
        self.0.iter().any(|it| is_empty(&it.value))
    }
}

/// Whether `more` is `less` with further keys in its maps.
fn extends(more: &Override, less: &Override) -> bool {
    fn holds(more: &Json, less: &Json) -> bool {
        match (more, less) {
            (Json::Object(more), Json::Object(less)) if !less.is_empty() => {
                less.iter().all(|(key, less)| more.get(key).is_some_and(|more| holds(more, less)))
            }
            (Json::Array(more), Json::Array(less)) => {
                more.len() == less.len() && more.iter().zip(less).all(|(more, less)| holds(more, less))
            }
            _ => more == less,
        }
    }
    more.path == less.path && holds(&more.value, &less.value)
}

/// Whether a template takes a value for false.
pub(super) fn is_empty(value: &Json) -> bool {
    match value {
        Json::Null => true,
        Json::Bool(is_on) => !is_on,
        Json::Number(number) => number.as_f64() == Some(0.0),
        Json::String(text) => text.is_empty(),
        Json::Array(items) => items.is_empty(),
        Json::Object(map) => map.is_empty(),
    }
}

/// Sets a value, and makes maps of whatever is in the way.
pub(super) fn put(json: &mut Json, path: &[Key], value: Json) {
    match path.split_first() {
        None => *json = value,
        Some((Key::Index(index), rest)) => {
            if let Some(item) = json.get_mut(index) {
                put(item, rest, value);
            }
        }
        Some((Key::Name(name), rest)) => {
            if !json.is_object() {
                *json = Json::Object(Map::new());
            }
            put(&mut json[&**name], rest, value);
        }
    }
}
