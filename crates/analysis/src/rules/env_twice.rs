//! Two items of one name in a container's `env`. The container gets the last, and server-side apply refuses both.

use indoc::indoc;
use rustc_hash::{FxHashMap, FxHashSet};

use values_why_base::yaml::Node;
use values_why_engine::merge::LeafId;

use super::caveats::pods::pods;
use super::kubernetes::Makers;
use super::registry::{Attempt, File, Kind, RuleDefinition};
use super::written_twice::survivors;
use super::{Caveat, Rule, RuleContext, RuleOutput, Violation};
use crate::rendered::{Object, Owners};
use crate::verdict::{Assessment, Verdict};

pub(super) const RULE: Rule = Rule { definition: &DEFINITION, check };

const DEFINITION: RuleDefinition = RuleDefinition {
    id: "env-written-twice",
    kind: Kind::Finding(Verdict::Mismatched),
    summary: "A container's `env` has two items of one name",
    explanation: indoc! {"
        Helm 3 installs that with a warning, and the container gets the later item. A fresh Helm 4 install
        fails, like any server-side apply. A value that is in the earlier item and shows nowhere else is
        `mismatched`. One that is in the later item, or that the later item repeats or builds on with `$(NAME)`,
        gets a caveat under this id.

        Set the variable once, by the chart's own key if it has one.
    "},
    chart: &[
        File { path: "chart/values.yaml", text: "logLevel: info\n" },
        File {
            path: "chart/templates/app.yaml",
            text: indoc! {"
                apiVersion: v1
                kind: Pod
                metadata: {name: app}
                spec:
                  containers:
                    - name: app
                      image: app
                      env:
                        {{- with .Values.extraEnv }}{{ toYaml . | nindent 8 }}{{ end }}
                        - name: LOG_LEVEL
                          value: {{ .Values.logLevel }}
            "},
        },
    ],
    wrong: Attempt::values(indoc! {"
        extraEnv:
          - name: LOG_LEVEL
            value: debug
    "}),
    right: Attempt::values("logLevel: debug\n"),
};

const REFUSAL: &str = "a fresh Helm 4 install, like any server-side apply, refuses the repeat";

/// An item of `env`, and the next one of its name.
struct Repeat<'r> {
    earlier: &'r Node,
    later: &'r Node,
    /// Whether the container gets something else than the earlier one says, and nothing is built from that.
    is_lost: bool,
}

fn check(context: &RuleContext<'_>) -> Vec<RuleOutput> {
    let mut repeating: Vec<(&Object, Vec<Repeat<'_>>)> = Vec::new();
    for pod in pods(context.rendered) {
        let found: Vec<Repeat<'_>> = pod.containers().flat_map(|container| repeats(container.list("env"))).collect();
        if !found.is_empty() {
            repeating.push((pod.object, found));
        }
    }
    if repeating.is_empty() {
        return Vec::new();
    }
    let owners = Owners::new(context.judge.merged, context.judge.trace);
    let lost = repeating.iter().flat_map(|(object, repeats)| {
        repeats.iter().filter(|repeat| repeat.is_lost).map(|repeat| (*object, repeat.earlier))
    });
    let survivors = survivors(context, &owners, lost);

    let mut outputs = Vec::new();
    let mut reported = FxHashSet::default();
    for (object, repeats) in &repeating {
        let Some(root) = object.node() else { continue };
        let makers = Makers::new(context.judge, &owners, object, root);
        for repeat in repeats {
            let earlier = changed_leaf(&makers, repeat.earlier);
            if let Some(leaf) = earlier.filter(|&leaf| repeat.is_lost && !survivors[leaf]) {
                if reported.insert(leaf) {
                    outputs.push(violation(&makers, leaf));
                }
            } else if let Some(leaf) = changed_leaf(&makers, repeat.later).or(earlier) {
                let whole_list = makers.leaf(leaf).list.unwrap_or(leaf);
                if reported.insert(whole_list) {
                    outputs.push(caveat(object, whole_list));
                }
            }
        }
    }
    outputs
}

fn repeats(env: &[Node]) -> Vec<Repeat<'_>> {
    let mut positions: FxHashMap<&str, usize> = FxHashMap::default();
    let mut found = Vec::new();
    for (position, later) in env.iter().enumerate() {
        let Some(name) = later.get("name").and_then(Node::as_str).filter(|name| !name.is_empty()) else { continue };
        let Some(earlier) = positions.insert(name, position) else { continue };
        // A value such as `$(PATH):/opt` is filled in from the items before it.
        let reference = format!("$({name})");
        let mut values = env[earlier + 1..=position].iter().filter_map(|item| item.get("value")?.as_str());
        let is_lost = env[earlier].to_json() != later.to_json() && !values.any(|value| value.contains(&reference));
        found.push(Repeat { earlier: &env[earlier], later, is_lost });
    }
    found
}

/// The value by which the user made an item: what it holds, or else its name.
fn changed_leaf(makers: &Makers<'_>, item: &Node) -> Option<LeafId> {
    let parts = ["value", "valueFrom", "name"].into_iter().filter_map(|key| item.get(key));
    parts.flat_map(|part| makers.leaves_in(part)).map(|(leaf, _)| leaf).find(|&leaf| makers.is_changed(leaf))
}

fn violation(makers: &Makers<'_>, leaf: LeafId) -> RuleOutput {
    let message = format!(
        "a later item of env in the {} has the same name, so the container never gets this value; {REFUSAL}",
        makers.object.kind
    );
    let assessment = Assessment::new(leaf, makers.leaf(leaf), Verdict::Mismatched, message);
    let help = Some("set the variable once: delete this item, or change the one that follows it".to_owned());
    RuleOutput::Violation(Box::new(Violation::new(Assessment { help, ..assessment })))
}

fn caveat(object: &Object, leaf: LeafId) -> RuleOutput {
    let message = format!(
        "through it, env in {}/{} has one name twice: Helm 3 installs that and the later item counts, but {REFUSAL}",
        object.kind,
        object.name()
    );
    let help = Some("set the variable once, by the chart's own key if it has one".to_owned());
    RuleOutput::Caveat(leaf, Caveat { message, help, is_always_shown: true, ..Caveat::default() })
}
