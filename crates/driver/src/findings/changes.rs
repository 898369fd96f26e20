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

/// A value that differs between the two renders.
#[derive(Clone)]
pub struct EditedValue {
    pub path: KeyPath,
    /// The place of its key. A value that was removed has none.
    pub place: Option<Place>,
    /// Whether the manifests are known to be the same without this edit.
    pub changes_nothing: bool,
}

/// One object, or one field of an object, that differs between the renders.
#[derive(Clone)]
pub struct Change {
    pub kind: String,
    pub name: String,
    /// Set only where it differs from the release's namespace.
    pub namespace: Option<String>,
    pub field: Option<KeyPath>,
    /// The name of the list's item that the field is in, such as a variable's.
    pub item: Option<String>,
    pub change_kind: ChangeKind,
    /// The old and new values, with secrets masked. For a list in a new order, the names of its items.
    pub from: Option<Json>,
    pub to: Option<Json>,
    /// The edits that caused it.
    pub by: Vec<KeyPath>,
    /// Whether a change to the chart caused it.
    pub by_chart: bool,
    pub folded: Option<FoldedChange>,
    pub hazard: Option<Hazard>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Added,
    Removed,
    Changed,
}

/// A change that only follows from another, so that reports count it instead of listing it.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FoldedChange {
    Version,
    Checksum,
}

/// The harm that a change would do on a live cluster.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Hazard {
    Deleted,
    /// The object is deleted only if the deploying tool is set to prune.
    #[serde(rename = "deleted")]
    Pruned,
    Immutable,
    /// A PersistentVolumeClaim asks for less storage than it has.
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
