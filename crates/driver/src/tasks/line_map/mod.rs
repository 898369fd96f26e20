//! Ties each line of Helm's objects to its values, its template line and the conditions that let it in.

mod keys;
mod origins;
mod text;

use std::sync::Arc;

use values_why_analysis::Analysis;
use values_why_analysis::rendered::{Object, SwitchedOff, switched_off};
use values_why_analysis::secrets::Secrets;
use values_why_analysis::verdict::Judge;
use values_why_analysis::what_if::WhatIf;
use values_why_base::dialect::Dialect;
use values_why_base::error::Result;
use values_why_engine::trace::{Taint, Trace, TraceOptions};

use self::keys::{Keys, PathResolver};
use self::origins::Origins;
use crate::findings::{LineMap, PageLine, PageObject, SwitchedOffObject};

/// Builds a release's line map. That takes one more trace, which notes where literal text and conditions stand.
pub fn draw(analysis: &Analysis, dialect: &Dialect) -> Result<LineMap> {
    let rendered = &analysis.rendered;
    let (merged, noted) =
        WhatIf::of(analysis).trace(dialect, TraceOptions { notes: true, ..TraceOptions::default() })?;
    let mut origins = Origins::new(analysis, PathResolver::new(&merged, &noted), &noted);
    let mut documents: Vec<&Object> = rendered.objects.iter().filter(|object| object.first_line.is_some()).collect();
    // The items of a `List` share one text.
    documents.dedup_by(|later, first| Arc::ptr_eq(later.source(), first.source()));
    let keys = analysis.secrets.withheld_keys();
    let page_object = |object: &Object| {
        let fields = text::fields(object, &keys);
        let parts = text::shown_lines(analysis, object).into_iter().zip(fields).zip(origins.of(object));
        PageObject {
            kind: object.kind.clone(),
            name: object.name(),
            first_line: object.first_line.unwrap_or_default() + 1,
            lines: parts.map(|((text, field), origin)| PageLine { text, field, origin }).collect(),
        }
    };
    let objects = documents.into_iter().map(page_object).collect();
    let judge = Judge::new(&merged, &noted, &analysis.release, dialect, Secrets::default());
    let off = switched_off(&judge).into_iter().map(|object| describe(object, &noted, &mut origins.keys)).collect();
    Ok(LineMap { objects, off, ..origins.into_line_map() })
}

fn describe(object: SwitchedOff, trace: &Trace, keys: &mut Keys<'_>) -> SwitchedOffObject {
    SwitchedOffObject {
        kind: object.kind,
        name: object.name,
        needs: object.needs.into_iter().map(|(path, value)| (keys.number(&path), value)).collect(),
        places: object.guards.iter().map(|guard| trace.place(guard.site)).collect(),
        needs_cluster: object.guards.iter().any(|guard| guard.taint.any(Taint::CLUSTER)),
    }
}
