//! Which values stand in which parts of the evaluator's text.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::manifest::Field;
use crate::path::KeyPath;
use crate::rendered::{Occurrence, Rendered, occurrences};
use crate::trace::{Output, PathId, Trace};

/// A value that shows in a range of one template's text.
pub struct Landing {
    pub path: PathId,
    pub range: Range<usize>,
    /// Whether the text is the value itself, rather than something computed from it.
    pub is_direct: bool,
    /// Whether it is a map or list, whose members have landings of their own.
    pub is_tree: bool,
}

pub fn landings<'t>(trace: &'t Trace, output: &'t Output) -> impl Iterator<Item = Landing> + 't {
    let landing = |Occurrence { path, range, is_direct, is_tree, .. }| Landing { path, range, is_direct, is_tree };
    occurrences(trace, &output.text.spans).map(landing)
}

/// The fields of the manifests that the scalars at the `wanted` paths land in.
pub fn fields(trace: &Trace, wanted: impl Fn(PathId) -> bool) -> BTreeSet<(KeyPath, Field)> {
    let found = Rendered::from_trace(trace).fields(trace, wanted);
    found.into_iter().map(|(path, field)| (trace.paths().spell(path), field)).collect()
}
