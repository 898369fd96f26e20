//! Which values stand in which parts of the evaluator's text.

use std::collections::BTreeSet;
use std::ops::Range;

use crate::manifest::{Field, Fields};
use crate::path::KeyPath;
use crate::trace::{Form, NO_PATH, Output, PathId, Trace};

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
    output.text.spans.iter().filter(|span| span.start < span.end).flat_map(|span| {
        let own = (span.path != NO_PATH).then(|| Landing {
            path: span.path,
            range: span.range(),
            is_direct: true,
            is_tree: span.form == Form::Tree,
        });
        let computed = trace.ledger.contents(span.flow).into_iter().filter(|&path| path != span.path);
        own.into_iter().chain(computed.map(|path| Landing {
            path,
            range: span.range(),
            is_direct: false,
            is_tree: false,
        }))
    })
}

/// The fields of the manifests that the scalars at the `wanted` paths land in.
pub fn fields(trace: &Trace, wanted: impl Fn(PathId) -> bool) -> BTreeSet<(KeyPath, Field)> {
    let mut found = BTreeSet::new();
    for output in trace.outputs.iter().filter(|output| output.is_printed()) {
        let mut fields = None;
        for landing in landings(trace, output).filter(|landing| !landing.is_tree && wanted(landing.path)) {
            let text = &output.text.text[landing.range.clone()];
            let start = landing.range.end - text.trim_start().len();
            let field =
                fields.get_or_insert_with(|| Fields::new(&output.text.text)).at(start..start + text.trim().len());
            found.extend(
                field.filter(|field| !field.path.is_empty()).map(|field| (trace.paths().spell(landing.path), field)),
            );
        }
    }
    found
}
