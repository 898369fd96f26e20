//! The answer to `--why`.

use serde_json::Value as Json;

use values_why_base::path::KeyPath;
use values_why_base::source::Place;

/// The reply to one `--why` question. No text in it shows a secret.
#[derive(Clone, Default)]
pub struct Why {
    pub answers: Vec<Answer>,
    /// Where nothing matches, all that the chart can make.
    pub objects: Vec<Listed>,
    /// Says that nothing matches, or that a limit cut the search short.
    pub note: Option<String>,
}

/// One object, or one field of it.
#[derive(Clone, Default)]
pub struct Answer {
    pub kind: String,
    pub name: String,
    pub field: Option<KeyPath>,
    pub present: bool,
    /// The current settings of the values that keep it out or fill it, each as a phrase.
    pub settings: Vec<String>,
    /// Whether the object itself is kept out.
    pub is_off: bool,
    /// Whether being kept out also depends on what a cluster has.
    pub needs_cluster: bool,
    /// The condition that keeps it out, or else the line that writes it.
    pub place: Option<Place>,
    /// The ways to turn the object on or to set the field, best first.
    pub ways: Vec<Way>,
    /// The line that gives the field a value which nothing can change.
    pub fixed: Option<Place>,
}

/// One change of values that turns an object on or sets a field.
#[derive(Clone)]
pub struct Way {
    /// The value that fills the field.
    pub path: Option<KeyPath>,
    /// A value of the type that `path` takes.
    pub shape: Json,
    /// Whether the value at `path` already fills the field.
    pub fills: bool,
    /// What else must be set. This includes `path` where that is a switch which must have one setting.
    pub needs: Overlay,
    pub confirmed: bool,
}

/// One object that the chart can make, for the list that is shown when nothing matches.
#[derive(Clone)]
pub struct Listed {
    pub kind: String,
    pub name: String,
    pub present: bool,
    pub needs_cluster: bool,
    /// The settings that turn the object on according to the trace. Helm has not confirmed them.
    pub needs: Vec<(KeyPath, Json)>,
}

/// Values and flags that are laid over a release.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overlay {
    pub values: Vec<(KeyPath, Json)>,
    /// Helm's flags that simulate a cluster, such as `--api-versions`.
    pub flags: Vec<String>,
    /// The value that is set only to see where it lands.
    pub probed: Option<KeyPath>,
}
