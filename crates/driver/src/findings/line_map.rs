//! Links each line of a release's manifests to the values and the template line that made it.

use serde_json::Value as Json;

use values_why_base::path::KeyPath;
use values_why_base::source::Place;

/// The links of one release. Its parts refer to each other by index, and no text in it shows a secret.
#[derive(Clone, Default)]
pub struct LineMap {
    /// In Helm's order.
    pub objects: Vec<PageObject>,
    pub off: Vec<SwitchedOffObject>,
    pub origins: Vec<LineOrigin>,
    pub conditions: Vec<Condition>,
    pub keys: Vec<Setting>,
}

/// One document of Helm's manifests.
#[derive(Clone, Default)]
pub struct PageObject {
    pub kind: String,
    pub name: String,
    /// The line of the manifests on which it begins, from 1.
    pub first_line: usize,
    pub lines: Vec<PageLine>,
}

#[derive(Clone)]
pub struct PageLine {
    pub text: String,
    /// The path of the field that the line is in, such as `spec.replicas`.
    pub field: String,
    pub origin: usize,
}

/// What made a line.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct LineOrigin {
    /// The line of its object's template, and then that of the named template which wrote it, if one did.
    pub sites: Vec<Place>,
    /// The keys whose values appear in the line.
    pub fills: Vec<usize>,
    /// The keys whose values would appear in the line if they were set.
    pub fallback_keys: Vec<usize>,
    /// The conditions under which the line is rendered, outermost first.
    pub conditions: Vec<usize>,
}

/// An `if` or a `with` that held, a loop, or what keeps a subchart on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Condition {
    pub place: Option<Place>,
    pub keys: Vec<usize>,
}

/// A key of the values, with its current value and where that is set.
#[derive(Clone)]
pub struct Setting {
    pub path: KeyPath,
    /// The value, shortened to one line. A key that is not set has none.
    pub value: Option<String>,
    pub place: Option<Place>,
    pub is_supplied: bool,
}

/// An object that the chart can make, and now does not.
#[derive(Clone)]
pub struct SwitchedOffObject {
    pub kind: String,
    pub name: String,
    /// The keys to change, each with its likeliest setting.
    pub needs: Vec<(usize, Json)>,
    /// The conditions that keep it out.
    pub places: Vec<Place>,
    pub needs_cluster: bool,
}
