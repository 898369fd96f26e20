//! What differs between two renders of a release, and why.

use serde::Serialize;
use serde_json::Value as Json;

use values_why_base::path::KeyPath;
use values_why_base::source::Place;

#[derive(Clone, Default)]
pub struct Changes {
    /// In the order of the new manifests, with the objects that are gone last.
    pub list: Vec<Change>,
    /// The values that differ.
    pub edits: Vec<EditedValue>,
    /// How the chart differs, such as `shop 1.0.0 → 2.0.0`.
    pub chart: Option<String>,
}

/// A value that the two renders were given otherwise.
#[derive(Clone)]
pub struct EditedValue {
    pub path: KeyPath,
    /// The place of its key. A value that was removed has none.
    pub place: Option<Place>,
    /// Whether the manifests are known to be the same without this edit.
    pub is_idle: bool,
}

/// An object, or a field of one.
#[derive(Clone)]
pub struct Change {
    pub kind: String,
    pub name: String,
    /// Only where it is not the release's.
    pub namespace: Option<String>,
    pub field: Option<KeyPath>,
    /// The name of the list's item that the field is in, such as a variable's.
    pub item: Option<String>,
    pub motion: ChangeKind,
    /// With secrets masked. For a list in a new order, the names of its items.
    pub from: Option<Json>,
    pub to: Option<Json>,
    /// The edits that caused it.
    pub by: Vec<KeyPath>,
    /// Whether the chart's own change did.
    pub by_chart: bool,
    pub routine: Option<FoldedChange>,
    pub hazard: Option<Hazard>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Added,
    Removed,
    Changed,
}

/// A change that only follows another, and is folded.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FoldedChange {
    Version,
    Checksum,
}

/// How a change hurts on a live cluster.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Hazard {
    Deleted,
    /// It is deleted by a tool that does so only when it is told to prune.
    #[serde(rename = "deleted")]
    Pruned,
    Immutable,
    /// A claim asks for less than it has.
    #[serde(rename = "immutable")]
    Shrunk,
    /// The object exists already and is no part of the release, so Helm refuses to update it.
    Unowned,
}

impl Change {
    /// Such as `Deployment/web`.
    pub fn object(&self) -> String {
        let namespace = self.namespace.as_ref().map(|namespace| format!(" in {namespace}")).unwrap_or_default();
        format!("{}/{}{namespace}", self.kind, self.name)
    }
}
