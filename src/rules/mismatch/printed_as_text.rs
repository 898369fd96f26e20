//! A map or list that is printed bare, in Go's own notation.

use super::shapes::shape_of;
use super::{Case, Mismatch};
use crate::rendered::Print;
use crate::trace::Form;
use crate::verdict::{Entry, Screen};

pub(super) const RULE: Mismatch = Mismatch { id: "printed-as-text", check };

fn check(case: &Case<'_>) -> Option<Entry> {
    let heights = if case.leaf.list.is_some() { 0..0 } else { 0..case.leaf.path.len() };
    heights.into_iter().find_map(|height| {
        let is_garbled =
            |print: &Print<'_>| print.text().contains("map[") || (print.is_quoted() && print.text() != "[]");
        let encoded = case.rewritten_prints(height).map(|print| print.given);
        let print =
            case.prints(height).chain(encoded).find(|print| print.form() == Form::Dumped && is_garbled(print))?;
        let subject = case.leaf.path.len() - height;
        let tree = case.judge.merged.values.get(&case.leaf.path[..subject])?;
        let hides = case
            .judge
            .secrets
            .instead_at(case.judge.merged, case.judge.trace, &case.leaf.path[..subject], Screen::Finding)
            .is_some();
        let shown = if hides { "Go's notation".to_owned() } else { case.quoting(print.text(), "Go's notation") };
        let message = format!("the chart prints this {} as text: it comes out as {shown}", shape_of(&tree)?);
        Some(Entry { subject, ..case.entry(message, "give it a string, a number or a boolean") })
    })
}
