//! A value under a key that the template then writes again, so that it is in Helm's text and not in the object.

use std::ops::Range;

use indoc::indoc;
use rustc_hash::FxHashMap;

use values_why_base::yaml::{self, Node, Sharing};
use values_why_engine::merge::LeafId;

use super::kubernetes::Makers;
use super::{Rule, RuleContext, RuleOutput, Violation};
use crate::rendered::{Object, Owners};
use crate::rules::registry::{Attempt, File, Kind, RuleDefinition};
use crate::verdict::{Assessment, Verdict};

pub(super) const RULE: Rule = Rule { definition: &DEFINITION, check };

const DEFINITION: RuleDefinition = RuleDefinition {
    id: "field-written-twice",
    kind: Kind::Finding(Verdict::Mismatched),
    summary: "The chart writes the value's field again, and only the last counts",
    explanation: indoc! {"
        The template writes one key twice in a map. The value is in the earlier one, so it is in Helm's text and
        not in the object. It is not reported where another supplied value wins, as when a pod's own label
        replaces a common one.

        Use the chart's own key for that field. If there is none, the chart must change.
    "},
    chart: &[
        File { path: "chart/values.yaml", text: "logLevel: info\n" },
        File {
            path: "chart/templates/app.yaml",
            text: indoc! {"
                apiVersion: v1
                kind: ConfigMap
                metadata: {name: app}
                data:
                  {{- with .Values.extra }}{{ toYaml . | nindent 2 }}{{ end }}
                  level: {{ .Values.logLevel }}
            "},
        },
    ],
    wrong: Attempt::values(indoc! {"
        extra:
          level: debug
    "}),
    right: Attempt::values("logLevel: debug\n"),
};

/// An entry of a map, and the later one of the same key that takes its place.
struct Repeat<'n> {
    lost: &'n yaml::Entry,
    winner: &'n yaml::Entry,
}

fn check(context: &RuleContext<'_>) -> Vec<RuleOutput> {
    let objects = context.rendered.objects.iter().filter(|object| object.kind != "CustomResourceDefinition");
    let with_repeats = |object| Some((object, repeats(Object::node(object)?))).filter(|(_, found)| !found.is_empty());
    let repeating: Vec<(&Object, Vec<Repeat<'_>>)> = objects.filter_map(with_repeats).collect();
    if repeating.is_empty() {
        return Vec::new();
    }
    let judge = context.judge;
    let owners = Owners::new(judge.merged, judge.trace);
    let mut outputs = Vec::new();
    let lost =
        repeating.iter().flat_map(|(object, repeats)| repeats.iter().map(|repeat| (*object, &repeat.lost.value)));
    let survivors = survivors(context, &owners, lost);
    for (object, repeats) in &repeating {
        let Some(root) = object.node() else { continue };
        let makers = Makers::new(judge, &owners, object, root);
        let changed = |node: &Node| -> Vec<LeafId> {
            makers.leaves_in(node).into_iter().map(|(leaf, _)| leaf).filter(|&leaf| makers.is_changed(leaf)).collect()
        };
        for Repeat { lost, winner } in repeats {
            // One supplied value that replaces another is how a chart lets the more particular one win.
            if winner.value.to_text().is_some() && !changed(&winner.value).is_empty() {
                continue;
            }
            for leaf in changed(&lost.value).into_iter().filter(|&leaf| !survivors[leaf]) {
                let message = format!(
                    "the chart writes {} twice in one map of the {}, and only the last counts: this value is in the first",
                    lost.key, object.kind
                );
                let assessment = Assessment::new(leaf, makers.leaf(leaf), Verdict::Mismatched, message);
                let help = Some("look for the chart's own key for this field; otherwise the chart must change".into());
                outputs.push(RuleOutput::Violation(Box::new(Violation::new(Assessment { help, ..assessment }))));
            }
        }
    }
    outputs
}

/// For each leaf, whether it shows anywhere outside the `lost` parts of the objects.
pub(super) fn survivors<'r>(
    context: &RuleContext<'_>,
    owners: &Owners,
    lost: impl Iterator<Item = (&'r Object, &'r Node)>,
) -> Vec<bool> {
    let mut ranges: FxHashMap<*const Object, Vec<Range<usize>>> = FxHashMap::default();
    for (object, node) in lost {
        ranges.entry(object).or_default().push(node.place.range());
    }
    let mut survives = vec![false; context.judge.merged.leaves.len()];
    for object in &context.rendered.objects {
        let lost = ranges.remove(&std::ptr::from_ref(object)).unwrap_or_default();
        let is_lost = |range: &Range<usize>| lost.iter().any(|lost| lost.start <= range.start && range.end <= lost.end);
        for occurrence in object.occurrences(context.judge.trace).filter(|occurrence| !is_lost(&occurrence.range)) {
            for &leaf in owners.of(occurrence.path) {
                survives[leaf] = true;
            }
        }
    }
    survives
}

/// The repeated keys in a node whose values differ. A key that `<<` brought in is exempt: it is there to be replaced.
fn repeats(node: &Node) -> Vec<Repeat<'_>> {
    let last: FxHashMap<&str, &yaml::Entry> = node.entries().iter().map(|entry| (&*entry.key, entry)).collect();
    let mut found: Vec<Repeat<'_>> = node.items().iter().flat_map(repeats).collect();
    for entry in node.entries() {
        let winner = last[&*entry.key];
        if std::ptr::eq(winner, entry) {
            found.extend(repeats(&entry.value));
        } else if !matches!(entry.value.sharing, Sharing::Copy(_)) && entry.value.to_json() != winner.value.to_json() {
            found.push(Repeat { lost: entry, winner });
        }
    }
    found
}
