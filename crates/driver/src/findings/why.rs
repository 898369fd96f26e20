//! The answer to `--why`.

use serde_json::Value as Json;

use values_why_base::path::KeyPath;
use values_why_base::source::Place;

/// All that is said in reply to one question. No text in it shows a secret.
#[derive(Clone, Default)]
pub struct Why {
    pub answers: Vec<Answer>,
    /// Where nothing matches, all that the chart can make.
    pub objects: Vec<Listed>,
    /// That nothing matches, or that a limit cut the search short.
    pub note: Option<String>,
}

/// One object, or one field of it.
#[derive(Clone, Default)]
pub struct Answer {
    pub kind: String,
    pub name: String,
    pub field: Option<KeyPath>,
    pub present: bool,
    /// How the values that keep it out, or that fill it, stand now.
    pub settings: Vec<String>,
    /// Whether the object itself is kept out.
    pub is_off: bool,
    /// Whether what a cluster says has a part in that.
    pub needs_cluster: bool,
    /// The condition that keeps it out, or else the line that writes it.
    pub place: Option<Place>,
    /// Best first.
    pub ways: Vec<Way>,
    /// The line that gives the field a value which nothing can change.
    pub fixed: Option<Place>,
}

#[derive(Clone)]
pub struct Way {
    /// The value that fills the field.
    pub path: Option<KeyPath>,
    /// A value of the type that `path` takes.
    pub shape: Json,
    /// Whether `path` stands in the field now.
    pub fills: bool,
    /// It holds `path` too, where that is a switch which must have one setting.
    pub needs: Overlay,
    pub confirmed: bool,
}

#[derive(Clone)]
pub struct Listed {
    pub kind: String,
    pub name: String,
    pub present: bool,
    pub needs_cluster: bool,
    /// What turns it on, by the trace alone.
    pub needs: Vec<(KeyPath, Json)>,
}

/// Values and flags that are laid over a release.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overlay {
    pub values: Vec<(KeyPath, Json)>,
    /// Helm's flags that stand in for a cluster.
    pub flags: Vec<String>,
    /// The value that is set only to see where it lands.
    pub probed: Option<KeyPath>,
}
