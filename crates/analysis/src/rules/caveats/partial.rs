//! A value that reaches some pods or containers, and misses others.

use std::collections::BTreeMap;
use std::sync::Arc;

use indoc::indoc;

use values_why_base::path::{Key, KeyPath};
use values_why_base::plural::listed;
use values_why_base::yaml::Node;
use values_why_engine::merge::{ChartInstance, LeafId};
use values_why_engine::trace::{PathId, PathNode, Site};

use super::pods::{Pod, pods};
use crate::rules::registry::{Attempt, File, Kind, RuleDefinition};
use crate::rules::{Caveat, Rule, RuleContext, RuleOutput};

pub(in crate::rules) const RULE: Rule = Rule { definition: &DEFINITION, check };

const DEFINITION: RuleDefinition = RuleDefinition {
    id: "partial",
    kind: Kind::Caveat,
    summary: "The value reaches some pods or containers, and misses others",
    explanation: indoc! {"
        The value fills `nodeSelector`, `tolerations`, `affinity`, `imagePullSecrets`, `priorityClassName` or
        `runtimeClassName` in some pods, and others lack that field. The pods of `helm test` do not count. The
        caveat also marks `env`, `envFrom` and `resources` that reach only an init container.

        Set the key for the other pods too. Where their template or subchart reads one, JSON gives it as
        `suggestion`.
    "},
    chart: &[
        File {
            path: "chart/values.yaml",
            text: indoc! {"
                nodeSelector: {}
                worker:
                  nodeSelector: {}
            "},
        },
        File {
            path: "chart/templates/app.yaml",
            text: indoc! {"
                apiVersion: v1
                kind: Pod
                metadata: {name: app}
                spec:
                  nodeSelector: {{- toYaml .Values.nodeSelector | nindent 4 }}
                  containers:
                    - name: app
                      image: app
                ---
                apiVersion: v1
                kind: Pod
                metadata: {name: worker}
                spec:
                  nodeSelector: {{- toYaml .Values.worker.nodeSelector | nindent 4 }}
                  containers:
                    - name: worker
                      image: worker
            "},
        },
    ],
    wrong: Attempt::values(indoc! {"
        nodeSelector:
          pool: fast
    "}),
    right: Attempt::values(indoc! {"
        nodeSelector:
          pool: fast
        worker:
          nodeSelector:
            pool: fast
    "}),
};

/// Fields of a pod's `spec` that are commonly meant for every pod of a release.
const POD_FIELDS: [&str; 6] =
    ["nodeSelector", "tolerations", "affinity", "imagePullSecrets", "priorityClassName", "runtimeClassName"];
const CONTAINER_FIELDS: [&str; 3] = ["env", "envFrom", "resources"];

/// Where one leaf lands in the pods.
#[derive(Default)]
struct Reach {
    /// A path beneath the pod's `spec`, as far as the leaf's own keys go.
    pod_field: Option<KeyPath>,
    pods: Vec<usize>,
    in_init_container: bool,
    /// Whether it shows anywhere but in an init container's `env` or `resources`.
    is_elsewhere: bool,
}

fn check(context: &RuleContext<'_>) -> Vec<RuleOutput> {
    let pods = pods(context.rendered);
    let mut outputs = Vec::new();
    let mut seen = Vec::new();
    for (id, reach) in reaches(context, &pods) {
        let leaf = &context.judge.merged.leaves[id];
        let caveat = match &reach.pod_field {
            Some(field) => missed_pods(context, &pods, &reach, field, &leaf.path),
            None => missed_containers(context, &pods, &reach),
        };
        // The leaves of one setting, such as an `affinity`, get one caveat between them.
        let setting = reach.pod_field.as_ref().map(|field| leaf.path.prefix(setting_length(&leaf.path, field)));
        if let Some(caveat) = caveat
            && (setting.is_none() || !seen.contains(&setting))
        {
            seen.push(setting);
            outputs.push(RuleOutput::Caveat(id, caveat));
        }
    }
    outputs
}

/// Where each leaf that the user changed lands in the pods.
fn reaches(context: &RuleContext<'_>, pods: &[Pod<'_>]) -> BTreeMap<LeafId, Reach> {
    let trace = context.judge.trace;
    let mut reaches = BTreeMap::<LeafId, Reach>::new();
    let mut changed: BTreeMap<PathId, LeafId> = BTreeMap::new();
    for (assessment, _) in context.used().filter(|(assessment, _)| !assessment.is_default_value) {
        let nodes = context.nodes_of(assessment.leaf).flat_map(|id| trace.paths().subtree(id));
        changed.extend(nodes.map(|id| (id, assessment.leaf)));
    }
    if changed.is_empty() {
        return reaches;
    }
    for (number, pod) in pods.iter().enumerate() {
        for occurrence in pod.object.occurrences(trace).filter(|occurrence| !occurrence.is_tree) {
            let Some(&id) = changed.get(&occurrence.path) else { continue };
            let path = pod.object.field_of(&occurrence).map(|field| field.path).unwrap_or_default();
            let inside = path.strip_prefix(&pod.at.child("spec")[..]).unwrap_or_default();
            let reach = reaches.entry(id).or_default();
            let is_among = |at: usize, names: &[&str]| {
                inside.get(at).and_then(Key::name).is_some_and(|name| names.contains(&name))
            };
            let is_init = is_among(0, &["initContainers"]) && is_among(2, &CONTAINER_FIELDS);
            if is_among(0, &POD_FIELDS) {
                reach.pod_field = Some(inside.iter().take_while(|key| key.name().is_some()).cloned().collect());
            }
            reach.in_init_container |= is_init;
            reach.is_elsewhere |= !is_init;
            if reach.pods.last() != Some(&number) {
                reach.pods.push(number);
            }
        }
    }
    reaches
}

/// How many keys of a leaf's path lead to the map that fills a pod's field: `nodeSelector` of `nodeSelector.pool`.
fn setting_length(path: &KeyPath, field: &KeyPath) -> usize {
    path.len() - path.shared_end(&field[1..]).min(path.len() - 1)
}

fn missed_pods(
    context: &RuleContext<'_>,
    pods: &[Pod<'_>],
    reach: &Reach,
    field: &KeyPath,
    path: &KeyPath,
) -> Option<Caveat> {
    let is_set = |node: &Node| {
        node.to_text().is_some_and(|text| !text.is_empty()) || !node.items().is_empty() || !node.entries().is_empty()
    };
    let lacks = |pod: &Pod<'_>| !pod.node.get("spec").and_then(|spec| spec.at(field)).is_some_and(is_set);
    let missed: Vec<&Pod<'_>> = pods
        .iter()
        .enumerate()
        .filter(|(number, pod)| !reach.pods.contains(number) && lacks(pod))
        .map(|(_, pod)| pod)
        .collect();
    if missed.is_empty() {
        return None;
    }
    let (setting, rest) = path.split_at(setting_length(path, field));
    let similar = similar_keys(context, setting, &field[0]);
    let mut keys: Vec<KeyPath> = missed.iter().filter_map(|pod| key_for(context, pod, &similar)).collect();
    keys.sort();
    keys.dedup();
    let reached: Vec<String> = reach.pods.iter().map(|&number| context.title(pods[number].object)).collect();
    let missed: Vec<String> = missed.iter().map(|pod| context.title(pod.object)).collect();
    let names: Vec<String> = keys.iter().map(ToString::to_string).collect();
    Some(Caveat {
        message: format!("it reaches {}, and not {}", listed(&reached), listed(&missed)),
        help: if keys.is_empty() { None } else { Some(format!("for the rest, the chart reads {}", listed(&names))) },
        suggestion: keys.first().map(|key| key.join(rest)),
        ..Caveat::default()
    })
}

/// The other keys that the chart reads, and that have the name of the setting or of the field that it fills.
fn similar_keys(context: &RuleContext<'_>, setting: &[Key], field: &Key) -> Vec<(KeyPath, PathId)> {
    let paths = context.judge.trace.paths();
    let is_alike =
        |node: &PathNode| node.looked.is_some() && [Some(field), setting.last()].contains(&node.key.as_ref());
    let similar = paths.ids().filter(|&id| is_alike(&paths[id]) && paths.upward(id).all(|id| paths[id].key.is_some()));
    let is_candidate = |path: &KeyPath| **path != *setting && !path.iter().any(|key| key.name() == Some("global"));
    similar.map(|id| (paths.spell(id), id)).filter(|(path, _)| is_candidate(path)).collect()
}

/// The key that a pod's own template reads for the same field, or else the only one that its subchart has.
fn key_for(context: &RuleContext<'_>, pod: &Pod<'_>, similar: &[(KeyPath, PathId)]) -> Option<KeyPath> {
    let trace = context.judge.trace;
    let merged = context.judge.merged;
    let paths = trace.paths();
    let template = pod.object.template(trace)?;
    let is_own = |site: Site| trace.place(site).is_in(template);
    let is_read_here = |node: &PathNode| {
        node.looked.into_iter().chain(node.used_at).chain(node.nearest.iter().map(|untaken| untaken.site)).any(is_own)
    };
    let in_subchart = || {
        let owns = |part: &&ChartInstance| part.chart.templates.values().any(|source| Arc::ptr_eq(source, template));
        let part = merged.root.all().into_iter().find(owns).filter(|part| !part.prefix.is_empty())?;
        let mut inside = similar.iter().filter(|(path, _)| path.starts_with(&part.prefix));
        match (inside.next(), inside.next()) {
            (Some(only), None) => Some(only),
            _ => None,
        }
    };
    similar.iter().find(|(_, id)| is_read_here(&paths[*id])).or_else(in_subchart).map(|(path, _)| path.clone())
}

fn missed_containers(context: &RuleContext<'_>, pods: &[Pod<'_>], reach: &Reach) -> Option<Caveat> {
    if !reach.in_init_container || reach.is_elsewhere {
        return None;
    }
    let pod = &pods[*reach.pods.first()?];
    let main: Vec<String> =
        pod.node.list("spec.containers").iter().filter_map(|container| container.text("name")).collect();
    let message = format!(
        "it reaches only an init container of {}, and not the container {}",
        context.title(pod.object),
        listed(&main)
    );
    Some(Caveat { message, ..Caveat::default() })
}
