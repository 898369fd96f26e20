//! The string `"false"` as a switch or as a subchart's condition.

use super::{Case, Mismatch};
use crate::release::Syntax;
use crate::trace::Uses;
use crate::verdict::Entry;

pub(super) const RULE: Mismatch = Mismatch { id: "false-as-text", check };

fn check(case: &Case<'_>) -> Option<Entry> {
    case.leaf.value.as_str().filter(|text| text.trim().eq_ignore_ascii_case("false"))?;
    let message = match case.judge.merged.conditions.contains(&case.leaf.path) {
        true => {
            "this is the string \"false\", and Helm skips a condition that is not a boolean, so the subchart stays on"
        }
        false if case.uses.any(Uses::TRUTH) && !case.uses.any(Uses::CONTENT | Uses::KIND | Uses::HASHED) => {
            "this is the string \"false\", and any string that is not empty counts as true"
        }
        false => return None,
    };
    let help = match case.leaf.syntax {
        Syntax::Flag => "pass it with --set, which makes it a boolean",
        Syntax::TerraformSet | Syntax::PathField(_) => "do not force it to be a string",
        _ => "write false without quotes",
    };
    Some(case.entry(message, help))
}
