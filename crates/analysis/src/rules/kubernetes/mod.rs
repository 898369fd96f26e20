//! Values that land where the API server would drop or refuse them. One pass over the objects serves several rules.

mod advice;
mod makers;
mod notes;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use values_why_base::source::Source;
use values_why_base::yaml::{Node, parse_first};
use values_why_engine::merge::Leaf;
use values_why_kubernetes::{Cluster, Definitions, Effect, Fault, IntendedField, Part, Version, prepare};

use self::makers::Culprit;
pub(super) use self::makers::Makers;
use self::notes::TemplateFaults;
use super::registry::kubernetes::{
    DROPPED_FIELD, FRACTION_OF_A_BYTE, NULL_PRINTED, REJECTED_FIELD, REJECTED_LATER, TEMPLATE_FAULT, UNREADABLE_CRD,
};
use super::{RuleContext, RuleId, RuleOutput, Violation};
use crate::manifest::Field;
use crate::rendered::{Object, Owners, Rendered};
use crate::verdict::{Assessment, KubernetesOutcome, Verdict};

const CRD: &str = "CustomResourceDefinition";

pub(super) fn check(context: &RuleContext<'_>) -> Vec<(RuleId, RuleOutput)> {
    let judge = context.judge;
    let rendered_crds = rendered_crds(context.rendered);
    let cluster = Cluster {
        version: judge.release.flag_values("--kube-version").last().map_or(Version::ANY, Version::parse),
        definitions: std::iter::once(&rendered_crds).chain(context.crds.iter().copied()).collect(),
    };
    let mut violations = Vec::new();
    let mut unreadable_crds = Vec::new();
    let mut template_faults = TemplateFaults::default();
    let owners = std::cell::OnceCell::new();
    let is_complete = is_complete(context);
    for object in &context.rendered.objects {
        let is_crd = object.kind == CRD;
        let head = if is_crd { head_of_crd(object) } else { None };
        let Some(root) = (if is_crd { head.as_ref() } else { object.node() }) else { continue };
        let mut faults = cluster.faults(root, &mut unreadable_crds);
        faults.retain(|fault| is_complete || fault.is_local);
        if faults.is_empty() {
            continue;
        }
        let makers = Makers::new(judge, owners.get_or_init(|| Owners::new(judge.merged, judge.trace)), object, root);
        for fault in &faults {
            let culprits = makers.culprits(fault);
            if culprits.is_empty() && is_complete {
                template_faults.add(&makers, fault);
            }
            violations.extend(culprits.into_iter().filter_map(|culprit| violation(&makers, fault, culprit)));
        }
    }
    // A value that is at fault in several places is reported once, with the server's own answer if there is one.
    violations.sort_by_key(|(_, violation)| violation.kubernetes.is_none());
    let mut seen = FxHashSet::default();
    violations.retain(|(_, violation)| {
        let leaf = violation.part.as_ref().unwrap_or(&judge.merged.leaves[violation.assessment.leaf]);
        seen.insert((leaf.is_default, leaf.layer, leaf.path.clone()))
    });
    let violations = violations.into_iter().map(|(rule, violation)| (rule, RuleOutput::Violation(Box::new(violation))));
    let unreadable_crds = unreadable_crds.into_iter().map(|note| (UNREADABLE_CRD, RuleOutput::Note(note)));
    violations
        .chain(template_faults.notes().map(|note| (TEMPLATE_FAULT, RuleOutput::Note(note))))
        .chain(unreadable_crds)
        .collect()
}

/// Parses the objects and their CRDs ahead of the rules, to use the time in which Helm is still running.
pub fn prepare_objects(rendered: &Rendered, crds: &[&Definitions]) {
    let objects = rendered.objects.iter().filter(|object| object.kind != CRD);
    objects.filter_map(Object::node).for_each(|root| prepare(root, crds));
}

/// The fields of a CRD before its `spec`, which is large and holds no values.
fn head_of_crd(object: &Object) -> Option<Node> {
    let head = &object.text()[..object.text().find("\nspec:")?];
    parse_first(object.source(), 0..head.len()).ok()?.0
}

/// The CRDs among some objects.
pub fn rendered_crds(rendered: &Rendered) -> Definitions {
    let objects = rendered.objects.iter().filter(|object| object.kind == CRD);
    let sources: Vec<Arc<Source>> = objects.map(|object| Arc::clone(object.source())).collect();
    Definitions::new(move || sources.iter().cloned().map(Ok).collect())
}

/// Whether the objects are all that Helm would make.
fn is_complete(context: &RuleContext<'_>) -> bool {
    let merged = context.judge.merged;
    let trace = context.judge.trace;
    let is_from_helm = context.rendered.objects.iter().any(|object| object.first_line.is_some());
    merged.unknown_layer.is_none()
        && !merged.leaves.iter().any(|leaf| leaf.is_unknown() && leaf.loss.is_none())
        && (is_from_helm || (trace.gap().is_none() && trace.failure().is_none()))
}

/// The rule for an effect, and the end of a sentence that says what happens to the object.
pub(crate) fn consequence(effect: Effect, object: &str) -> (RuleId, String) {
    match effect {
        Effect::Dropped => {
            (DROPPED_FIELD, format!("Helm 3 installs {object} without it, and a fresh Helm 4 install fails"))
        }
        Effect::Rejected => (REJECTED_FIELD, format!("Kubernetes refuses {object}")),
        Effect::RejectedLater => (REJECTED_LATER, format!("Kubernetes takes {object}, and refuses what it then makes")),
        Effect::FractionOfByte => (FRACTION_OF_A_BYTE, format!("Kubernetes takes {object} as it is")),
        Effect::NullKept => (NULL_PRINTED, format!("this null removes no default, so it is printed in {object}")),
    }
}

fn violation(makers: &Makers<'_>, fault: &Fault, culprit: Culprit) -> Option<(RuleId, Violation)> {
    let part = list_in_list(makers, fault, culprit);
    let leaf = part.as_ref().unwrap_or(makers.leaf(culprit.leaf));
    if fault.effect == Effect::NullKept && !(leaf.value.is_null() && makers.is_changed(culprit.leaf)) {
        return None;
    }
    let field = Field { kind: makers.object.kind.clone(), name: makers.object.name(), path: fault.field.clone() };
    let (rule, mut consequence) = consequence(fault.effect, &format!("the {}", field.kind));
    if let Some(reason) = &fault.consequence
        && fault.effect == Effect::Dropped
    {
        consequence = format!("Kubernetes drops it, and the {} is then not valid, as {reason}", field.kind);
    }
    let suggestion = advice::suggestion(makers, fault, leaf, culprit);
    let is_spelled_out = |meant: &&IntendedField| {
        suggestion.is_some() && !meant.is_guess && meant.field.parent() == fault.field.parent()
    };
    let message = match fault.meant.as_ref().filter(|meant| !is_spelled_out(meant)) {
        _ if fault.effect == Effect::NullKept => format!("{consequence}: {}", fault.message),
        Some(meant) => format!("{} ({}): {consequence}", fault.message, advice::hint(&fault.field, meant)),
        None => format!("{}: {consequence}", fault.message),
    };
    let assessment = Assessment::new(culprit.leaf, leaf, Verdict::Mismatched, message);
    let assessment =
        Assessment { subject: culprit.subject, help: advice::help(makers, fault, leaf), suggestion, ..assessment }
            .see("used here", makers.print_of(&fault.field, leaf));
    let outcome = match fault.effect {
        Effect::Dropped => Some("dropped"),
        Effect::Rejected => Some("rejected"),
        _ => None,
    };
    // The rules that judge one leaf know more of why its type is wrong, such as a stray `|` or a lost zero.
    let prefers_earlier = fault.part == Part::Type || (assessment.suggestion.is_none() && fault.part != Part::Key);
    let consequence = if prefers_earlier { Some(consequence) } else { None };
    let kubernetes =
        outcome.map(|outcome| KubernetesOutcome { outcome, field, is_about_content: fault.part == Part::Value });
    Some((rule, Violation { assessment, part, kubernetes, consequence }))
}

/// Only the scalars of a list in a list are leaves. Where a key above it is wrong, the inner list moves as one.
fn list_in_list(makers: &Makers<'_>, fault: &Fault, culprit: Culprit) -> Option<Leaf> {
    let leaf = makers.leaf(culprit.leaf);
    if fault.part != Part::Key {
        return None;
    }
    let list = makers.leaf(leaf.list?);
    let length = culprit.subject + leaf.path[culprit.subject..].iter().position(|key| key.name().is_none())?;
    let value = list.value.at(leaf.path.get(list.path.len()..length)?)?.clone();
    Some(Leaf { path: leaf.path.prefix(length), keys: leaf.keys[..length].to_vec(), value, ..leaf.clone() })
}
