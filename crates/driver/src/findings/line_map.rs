//! The way from each line of a release's manifests to its values and its template, and back.

use serde_json::Value as Json;

use values_why_base::path::KeyPath;
use values_why_base::source::Place;

/// No text in it shows a secret. Its parts name each other by their positions in its lists.
#[derive(Clone, Default)]
pub struct LineMap {
    /// In Helm's order.
    pub objects: Vec<PageObject>,
    pub off: Vec<Off>,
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
    /// As `lands` spells it.
    pub field: String,
    pub origin: usize,
}

/// What made a line.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct LineOrigin {
    /// The line of its object's template, and then that of the named template which wrote it, if one did.
    pub sites: Vec<Place>,
    /// The keys whose values show in it.
    pub fills: Vec<usize>,
    /// Those that would show in it if they were set.
    pub rivals: Vec<usize>,
    /// The conditions that let it in, outermost first.
    pub conditions: Vec<usize>,
}

/// An `if` or a `with` that held, a loop, or what keeps a subchart on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Condition {
    pub place: Option<Place>,
    pub keys: Vec<usize>,
}

/// A key of the values, and how it stands.
#[derive(Clone)]
pub struct Setting {
    pub path: KeyPath,
    /// On one short line. A key that is not set has none.
    pub value: Option<String>,
    pub place: Option<Place>,
    pub is_supplied: bool,
}

/// An object that the chart can make, and now does not.
#[derive(Clone)]
pub struct Off {
    pub kind: String,
    pub name: String,
    /// The keys to change, each with its likeliest setting.
    pub needs: Vec<(usize, Json)>,
    /// The conditions that keep it out.
    pub places: Vec<Place>,
    pub needs_cluster: bool,
}
