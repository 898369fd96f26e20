//! A value through which an object names another that this chart can make, and now does not.

use std::collections::BTreeMap;

use indoc::indoc;

use values_why_base::path::KeyPath;
use values_why_base::yaml::{Node, writes_kind};
use values_why_engine::merge::LeafId;
use values_why_engine::trace::{Guard, Taint, Trace, TraceOptions, trace};

use super::pods::{Pod, pods};
use super::ports::broken_ports;
use crate::rendered::{Object, SwitchedOff, switched_off};
use crate::rules::registry::{Attempt, File, Kind, RuleDefinition};
use crate::rules::{Caveat, Rule, RuleContext, RuleOutput};
use crate::verdict::{Judge, Related};

pub(in crate::rules) const RULE: Rule = Rule { definition: &DEFINITION, check };

const DEFINITION: RuleDefinition = RuleDefinition {
    id: "broken-reference",
    kind: Kind::Caveat,
    summary: "An object names another that the chart can make, and now does not",
    explanation: indoc! {"
        Through the value, an object names a claim, a ConfigMap, a Service or an account that the chart now
        leaves out. In JSON, `because` is the key that keeps it out. The same goes for a Service whose target
        port met a container's port with the defaults, and no longer does.

        Switch the object on, or name one that exists. If you both give the name and switch the object off,
        there is no caveat.
    "},
    chart: &[
        File {
            path: "chart/values.yaml",
            text: indoc! {"
                account:
                  create: true
                  name: app
            "},
        },
        File {
            path: "chart/templates/app.yaml",
            text: indoc! {"
                apiVersion: v1
                kind: Pod
                metadata: {name: app}
                spec:
                  serviceAccountName: {{ .Values.account.name }}
                  containers:
                    - name: app
                      image: app
                {{- if .Values.account.create }}
                ---
                apiVersion: v1
                kind: ServiceAccount
                metadata:
                  name: {{ .Values.account.name }}
                {{- end }}
            "},
        },
    ],
    wrong: Attempt::values(indoc! {"
        account:
          create: false
    "}),
    right: Attempt::values(indoc! {"
        account:
          create: false
          name: shared
    "}),
};

/// A field that names another object.
struct Reference<'r> {
    from: &'r Object,
    kind: &'static str,
    name: &'r Node,
}

fn check(context: &RuleContext<'_>) -> Vec<RuleOutput> {
    if context.used().all(|(assessment, _)| assessment.is_default_value) {
        return Vec::new();
    }
    let pods = pods(context.rendered);
    let mut caveats: BTreeMap<LeafId, Caveat> = broken_ports(context, &pods).into_iter().collect();
    let mut dangling = references(context, &pods);
    dangling.retain(|reference| is_dangling(context, reference) && is_written(context, reference.kind));
    if !dangling.is_empty() {
        // Only a second trace knows what is kept out, and few releases need it.
        let Judge { merged, release, dialect, secrets, .. } = context.judge;
        let trace = trace(merged, release, dialect, TraceOptions { notes: true, ..TraceOptions::default() });
        let judge = Judge::new(merged, &trace, release, dialect, secrets.clone());
        let absent = switched_off(&judge);
        for (leaf, caveat) in dangling.iter().filter_map(|reference| caveat(context, &judge, &absent, reference)) {
            caveats.entry(leaf).or_insert(caveat);
        }
    }
    caveats.into_iter().map(|(leaf, caveat)| RuleOutput::Caveat(leaf, caveat)).collect()
}

fn references<'r>(context: &RuleContext<'r>, pods: &[Pod<'r>]) -> Vec<Reference<'r>> {
    let mut found = Vec::new();
    let mut add = |from: &'r Object, kind: &'static str, map: Option<&'r Node>, field: &str| {
        let name = map.filter(|map| !map.is_on("optional")).and_then(|map| map.get(field));
        found.extend(name.map(|name| Reference { from, kind, name }));
    };
    for pod in pods {
        add(pod.object, "ServiceAccount", pod.node.get("spec"), "serviceAccountName");
        for volume in pod.node.list("spec.volumes") {
            add(pod.object, "PersistentVolumeClaim", volume.get("persistentVolumeClaim"), "claimName");
            add(pod.object, "ConfigMap", volume.get("configMap"), "name");
        }
        for container in pod.containers() {
            let sources = container.list("envFrom").iter().map(|source| source.get("configMapRef"));
            let keys = container.list("env").iter().map(|variable| variable.find("valueFrom.configMapKeyRef"));
            sources.chain(keys).for_each(|map| add(pod.object, "ConfigMap", map, "name"));
        }
    }
    for ingress in context.rendered.objects.iter().filter(|object| object.kind == "Ingress") {
        let rules = ingress.node().map(|node| node.list("spec.rules")).unwrap_or_default();
        for path in rules.iter().flat_map(|rule| rule.list("http.paths")) {
            add(ingress, "Service", path.find("backend.service"), "name");
            add(ingress, "Service", path.get("backend"), "serviceName");
        }
    }
    found
}

/// Whether no rendered object has the name. The account `default` is exempt, since every namespace has it.
fn is_dangling(context: &RuleContext<'_>, reference: &Reference<'_>) -> bool {
    let Some(name) = reference.name.as_str().filter(|name| !matches!(*name, "" | "default")) else { return false };
    !context.rendered.objects.iter().any(|object| object.kind == reference.kind && object.name() == name)
}

/// Whether a template spells out an object of this kind. Only such an object can be seen in code that does not run.
fn is_written(context: &RuleContext<'_>, kind: &str) -> bool {
    context.judge.trace.files().iter().any(|file| writes_kind(&file.text, kind))
}

fn caveat(
    context: &RuleContext<'_>,
    judge: &Judge<'_>,
    absent: &[SwitchedOff],
    reference: &Reference<'_>,
) -> Option<(LeafId, Caveat)> {
    let name = reference.name.as_str()?;
    let trace = judge.trace;
    let target = absent.iter().find(|object| object.kind == reference.kind && object.name == name)?;
    let (because, _) = target.needs.first().cloned()?;
    let decides = |guard: &&Guard| {
        trace.ledger.deciders(guard.why).iter().any(|(id, ..)| trace.paths().spell(*id).ends_with(&because))
    };
    let certain_guards = || target.guards.iter().filter(|guard| guard.taint == Taint::NONE);
    let guard = certain_guards().find(decides).or_else(|| certain_guards().next())?;

    let named_by =
        context.printed_in(reference.from, reference.name).iter().find_map(|path| context.changed_leaf(path));
    let switched_by = context.changed_leaf(&because);
    // A user who gives a name and also keeps the chart from making the object has made it elsewhere.
    // A switch counts for that even where it only repeats the default.
    let is_switched_off = target.needs.iter().any(|(path, _)| judge.merged.supplied.get(path).is_some());
    if named_by.is_some() && (switched_by.is_some() || is_switched_off) {
        return None;
    }
    let enabled_by = conditions(trace, reference).into_iter().find_map(|path| context.changed_leaf(&path));
    let caveat = Caveat {
        message: format!(
            "{} names a {} that the chart can make and now does not, because {}",
            context.title(reference.from),
            reference.kind,
            judge.describe_setting(&because)
        ),
        help: Some("unless it exists already, change that too".to_owned()),
        because: Some(because),
        related: vec![Related { label: "kept out here".to_owned(), place: trace.place(guard.site) }],
        is_always_shown: true,
        ..Caveat::default()
    };
    Some((switched_by.or(enabled_by).or(named_by)?, caveat))
}

/// The values whose conditions let a reference be printed, innermost first.
fn conditions(trace: &Trace, reference: &Reference<'_>) -> Vec<KeyPath> {
    let layout = reference.from.output().and_then(|output| trace.layout(&trace.outputs.get(output)?.name));
    let Some((layout, offset)) = layout.zip(reference.from.offset_in_output(reference.name.place.start())) else {
        return Vec::new();
    };
    let held: Vec<_> = layout.held_at(offset).collect();
    held.iter().rev().flat_map(|held| trace.ledger.deciders(held.why)).map(|(id, ..)| trace.paths().spell(id)).collect()
}
