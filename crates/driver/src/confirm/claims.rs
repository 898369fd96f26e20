//! The claims that Helm is asked to confirm, and the values with which it tests them.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use values_why_analysis::verdict::{Assessment, Verdict};
use values_why_base::path::Key;
use values_why_base::yaml::Data;
use values_why_engine::merge::{Edit, LeafId, Merged, Shape, Tree};

/// The claim that one leaf has no effect.
#[derive(Clone, Copy, Debug)]
pub(super) struct Claim {
    /// The index of the leaf's assessment.
    pub assessment: usize,
    pub leaf: LeafId,
    /// Whether it is tested by changing the value, since taking it away would prove nothing.
    pub changes: bool,
}

/// The claims that a render can test. With `defaults`, those about the chart's own `values.yaml` too.
pub(super) fn claims(merged: &Merged, assessments: &[Assessment], defaults: bool) -> Vec<Claim> {
    let claim = |(index, assessment): (usize, &Assessment)| {
        let leaf = &merged.leaves[assessment.leaf];
        let is_claim = match assessment.verdict {
            Verdict::Ignored if leaf.loss.is_some() => false,
            Verdict::Ignored => !leaf.is_default || (defaults && leaf.list.is_none() && !leaf.value.is_null()),
            Verdict::Inactive => !leaf.is_default && !assessment.conditional,
            // A subchart's global that its parent beats is still among the supplied values.
            Verdict::Overridden => !leaf.is_default && merged.is_supplied(assessment.leaf),
            _ => false,
        };
        if !is_claim || leaf.is_unknown() {
            return None;
        }
        Some(Claim {
            assessment: index,
            leaf: assessment.leaf,
            changes: assessment.is_default_value || leaf.is_default,
        })
    };
    assessments.iter().enumerate().filter_map(claim).collect()
}

/// The supplied values, with each claimed leaf removed or changed.
pub(super) fn values_without(merged: &Merged, claims: &[Claim]) -> Tree {
    let changes: FxHashMap<LeafId, bool> = claims.iter().map(|claim| (claim.leaf, claim.changes)).collect();
    let edited = merged.supplied.edited(&mut |tree| match tree.leaf.and_then(|id| changes.get(&id)) {
        Some(true) => Edit::Replace(changed(tree)),
        Some(false) => Edit::Remove,
        None => Edit::Keep,
    });
    let values = edited.unwrap_or_else(|| Tree::empty_map(&merged.supplied.place));
    for leaf in claims.iter().map(|claim| &merged.leaves[claim.leaf]).filter(|leaf| leaf.is_default) {
        if let Some(default) = merged.root.defaults.get(&leaf.path) {
            put(&values, &leaf.path, Tree::new(changed(&default), &default.place));
        }
    }
    values
}

/// Another value of the same type, so that a template which only checks the type still runs.
fn changed(tree: &Tree) -> Shape {
    let word = || Tree::new(Shape::Scalar(Data::Str("x".into())), &tree.place);
    match &tree.shape {
        Shape::Scalar(Data::Bool(value)) => Shape::Scalar(Data::Bool(!value)),
        Shape::Scalar(Data::Int(value)) => Shape::Scalar(Data::Int(value.wrapping_add(1))),
        Shape::Scalar(Data::Float(value)) => Shape::Scalar(Data::Float(value + 1.0)),
        Shape::Scalar(Data::Str(text)) => Shape::Scalar(Data::Str(format!("{text}x").into())),
        Shape::Scalar(_) => word().shape,
        Shape::List(items) if items.is_empty() => Shape::List(Rc::new(vec![word()])),
        Shape::List(_) => Shape::List(Rc::default()),
        Shape::Map(_) => {
            let map = Tree::empty_map(&tree.place);
            put(&map, &["x".into()], word());
            map.shape
        }
    }
}

fn put(map: &Tree, path: &[Key], value: Tree) {
    let (Some(table), [Key::Name(name), rest @ ..]) = (map.table(), path) else { return };
    let mut table = table.borrow_mut();
    match rest {
        [] => drop(table.insert(name.clone(), value)),
        _ => put(table.entry(name.clone()).or_insert_with(|| Tree::empty_map(&map.place)), rest, value),
    }
}

/// The leaves that count only because they keep their map from being empty. Helm may show that even they can go.
pub(super) fn last_keys(assessments: &[Assessment]) -> Vec<Claim> {
    let last_keys = assessments.iter().enumerate().filter(|(_, assessment)| assessment.if_removable.is_some());
    last_keys.map(|(index, assessment)| Claim { assessment: index, leaf: assessment.leaf, changes: false }).collect()
}

/// Gives each such leaf its `if_removable` assessment, once Helm has shown that removing them changes nothing.
pub(super) fn mark_last_keys_removable(assessments: &mut [Assessment]) -> Vec<Claim> {
    let last_keys = last_keys(assessments);
    for assessment in assessments {
        if let Some(if_removable) = assessment.if_removable.take() {
            *assessment = *if_removable;
        }
    }
    last_keys
}
