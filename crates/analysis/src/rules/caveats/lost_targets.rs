//! The references that meet in a trial without a value, and with it do not. They are `broken-reference` too.

use std::cell::{LazyCell, OnceCell};

use rustc_hash::FxHashSet;

use values_why_base::yaml::writes_kind;
use values_why_engine::merge::LeafId;
use values_why_engine::trace::TraceOptions;

use super::broken_reference::DEFINITION;
use super::pods::Pod;
use super::references::{Reference, Targets, references};
use crate::manifest::field_at;
use crate::omission::Omission;
use crate::rendered::{Object, Rendered};
use crate::rules::{Caveat, TrialContext, TrialRule};
use crate::what_if::WhatIf;

pub(in crate::rules) const RULE: TrialRule = TrialRule { definition: &DEFINITION, check };

/// The most references whose cause is sought, since each takes some trials.
const MOST_SOUGHT: usize = 8;

fn check(context: &TrialContext<'_>) -> Vec<(LeafId, Caveat)> {
    let rules = &context.rules;
    if rules.changed().next().is_none() {
        return Vec::new();
    }
    let targets = Targets::of(&rules.rendered.objects);
    let all = references(rules.rendered);
    let mut seen = FxHashSet::default();
    let is_written = |kind| rules.judge.trace.files().iter().any(|file| writes_kind(&file.text, kind));
    let mut found = Vec::new();
    let mut broken = Vec::new();
    for reference in all.iter().filter(|reference| reference.is_required() && !targets.meet(reference)) {
        let is_absent = targets.find(reference).is_none();
        let part = if is_absent { None } else { reference.part.as_ref() };
        if !seen.insert((reference.kind, &reference.name, part)) || reference.may_be_made_later(rules.rendered) {
            continue;
        }
        // An object that the user names is made elsewhere. An account that the chart makes in vain is the exception.
        let is_users = is_absent && rules.is_named_by_user(reference.from, reference.node);
        if is_absent && (!is_users || reference.kind == "ServiceAccount") {
            found.extend(renamed(context, reference, &targets, &all));
        }
        if !is_users && is_written(reference.kind) {
            broken.push((reference, is_absent));
        }
    }
    found.extend(taken_away(context, &broken));
    found
}

/// The changed values that are printed in the name of a reference.
fn naming_leaves(context: &TrialContext<'_>, reference: &Reference<'_>) -> Vec<LeafId> {
    let printed = context.rules.printed_in(reference.from, reference.node);
    printed.iter().filter_map(|path| context.rules.changed_leaf(path)).collect()
}

/// For a value that renames a reference, while its target keeps the old name and nothing names that any more.
fn renamed(
    context: &TrialContext<'_>,
    reference: &Reference<'_>,
    targets: &Targets<'_>,
    all: &[Reference<'_>],
) -> Option<(LeafId, Caveat)> {
    let rules = &context.rules;
    let is_named = |object: &Object| {
        let mut from_pods = all.iter().filter(|it| it.kind == object.kind && Pod::of(it.from).is_some());
        from_pods.any(|it| it.name == object.name())
    };
    let mut of_kind = rules.rendered.objects.iter().filter(|object| object.kind == reference.kind);
    if !of_kind.any(|object| !is_named(object)) {
        return None;
    }
    let field = |it: &Reference<'_>| Some((it.from.kind.clone(), field_at(it.from.node()?, it.node.place.range())));
    for leaf in naming_leaves(context, reference) {
        let omission = context.analysis.without(leaf, rules.judge.dialect);
        let Omission::Differs { without, .. } = &*omission else { continue };
        let mut earlier = references(&without.rendered);
        // Unless the value renames the referring object too, others of its kind say nothing of it.
        let is_same_object = |it: &Reference<'_>| reference.is_from(it.from);
        if earlier.iter().any(is_same_object) {
            earlier.retain(is_same_object);
        }
        let mut old_targets =
            earlier.iter().filter(|it| field(it) == field(reference)).filter_map(|it| targets.find(it));
        if let Some(target) = old_targets.find(|target| target.kind == reference.kind && !is_named(target)) {
            let message = format!(
                "with it, {} names another {} than the chart makes, which is still {}",
                rules.title(reference.from),
                reference.kind,
                rules.title(target)
            );
            return Some((leaf, caveat(message)));
        }
    }
    None
}

/// For the values that take away or rename a target, or its key or port. Each reference comes with whether its whole
/// target is absent.
fn taken_away<'r>(context: &TrialContext<'_>, broken: &[(&'r Reference<'r>, bool)]) -> Vec<(LeafId, Caveat)> {
    // The values that make up the names stay, so that a trial looks for the same names.
    let absent = broken.iter().filter(|(_, is_absent)| *is_absent);
    let naming: FxHashSet<LeafId> = absent.flat_map(|(reference, _)| naming_leaves(context, reference)).collect();
    let suspects: Vec<LeafId> = context.rules.changed().map(|(id, _)| id).filter(|id| !naming.contains(id)).collect();
    if broken.is_empty() || suspects.is_empty() {
        return Vec::new();
    }
    // The searches for different references try the same first suspects.
    let trials: Vec<OnceCell<Rendered>> = (0..=suspects.len()).map(|_| OnceCell::new()).collect();
    let without_first = |count: usize| trials[count].get_or_init(|| objects_without(context, &suspects[..count]));
    let without_switches = LazyCell::new(|| {
        let switches: Vec<LeafId> = broken.iter().filter_map(|(it, _)| own_switch(context, it, &suspects)).collect();
        objects_without(context, &switches)
    });
    let culprit = |&(reference, is_absent): &(&'r Reference<'r>, bool)| {
        if !is_absent
            && let Some(switch) = own_switch(context, reference, &suspects)
            && !without_switches.objects.is_empty()
            && !without_switches.objects.iter().any(|object| reference.is_from(object))
        {
            return Some((reference, is_absent, switch));
        }
        if !is_sound(reference, is_absent, without_first(suspects.len())) {
            return None;
        }
        // The value to blame is the one whose removal mends the reference, once all before it are removed.
        let counts: Vec<usize> = (1..suspects.len()).collect();
        let position = counts.partition_point(|&count| !is_sound(reference, is_absent, without_first(count)));
        Some((reference, is_absent, suspects[position]))
    };
    let mut found = Vec::new();
    for (reference, is_absent, leaf) in broken.iter().filter_map(culprit).take(MOST_SOUGHT) {
        let from = context.rules.title(reference.from);
        let target = format!("{}/{}", reference.kind, reference.name);
        let message = if is_absent {
            format!("with it, the chart no longer makes {target}, which {from} still names")
        } else {
            let part = if reference.kind == "Service" { "port" } else { "key" };
            format!("with it, {from} names a {part} that {target} does not have")
        };
        found.push((leaf, caveat(message)));
    }
    found
}

/// The switch that is named for the referring object, as `web.ingress.enabled` is. Trying it first saves a search.
fn own_switch(context: &TrialContext<'_>, reference: &Reference<'_>, suspects: &[LeafId]) -> Option<LeafId> {
    let leaves = &context.analysis.merged.leaves;
    let name = reference.from.name();
    let is_named_for_it = |id: &LeafId| {
        let [component @ .., kind, _] = &leaves[*id].path[..] else { return false };
        leaves[*id].value.to_json() == true
            && kind.to_string().eq_ignore_ascii_case(&reference.from.kind)
            && component.iter().all(|key| name.contains(&key.to_string().to_lowercase()))
    };
    suspects.iter().copied().find(is_named_for_it)
}

/// Whether other objects have what a reference lacks. A key or a port that none of them asks for is not missed.
fn is_sound(reference: &Reference<'_>, is_absent: bool, rendered: &Rendered) -> bool {
    let may_be_target =
        |object: &&Object| object.kind == reference.kind && (!is_absent || object.text().contains(&reference.name));
    let targets = Targets::of(rendered.objects.iter().filter(may_be_target));
    if is_absent {
        return targets.find(reference).is_some();
    }
    let is_same = |other: &&Reference<'_>| other.kind == reference.kind && other.part == reference.part;
    !rendered.objects.is_empty() && references(rendered).iter().filter(is_same).all(|other| targets.meet(other))
}

fn objects_without(context: &TrialContext<'_>, leaves: &[LeafId]) -> Rendered {
    let analysis = context.analysis;
    let dialect = context.rules.judge.dialect;
    let variant = WhatIf::of(analysis).remove_all(leaves.iter().map(|&leaf| &analysis.merged.leaves[leaf].path));
    // One trial is not worth making a baseline.
    let rendered = if analysis.baseline.get().is_some() {
        variant.trial(dialect).map(|trial| Rendered::from_trial(&trial))
    } else {
        let options = TraceOptions { skips_untaken: true, ..TraceOptions::default() };
        variant.trace(dialect, options).map(|(_, trace)| Rendered::from_trace(&trace))
    };
    rendered.unwrap_or_default()
}

fn caveat(message: String) -> Caveat {
    let help = Some("unless you provide that yourself, it will be missing on the cluster".to_owned());
    Caveat { message, help, is_always_shown: true, ..Caveat::default() }
}
