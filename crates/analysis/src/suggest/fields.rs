//! Finds the free-form map that a key belongs in, such as `resources` for a `limits` that stands beside it.
//!
//! The chart names no key of such a map, so this goes by the fields that Kubernetes has there.

use values_why_base::path::{Key, KeyPath};
use values_why_base::source::Str;
use values_why_engine::trace::{PathId, Uses};

use super::{Candidate, Mistake, Suggestion};
use crate::verdict::Evidence;

/// The cost of such a guess: a little more than a missing parent that the chart itself confirms.
const COST: u32 = 34;

/// How the name of a map ends, and the fields that Kubernetes has in such a map.
const USUAL_FIELDS: [(&str, &str); 8] = [
    ("resources", "limits requests claims"),
    (
        "securitycontext",
        "runAsUser runAsGroup runAsNonRoot fsGroup fsGroupChangePolicy supplementalGroups seccompProfile seLinuxOptions \
        sysctls capabilities privileged readOnlyRootFilesystem allowPrivilegeEscalation",
    ),
    ("affinity", "nodeAffinity podAffinity podAntiAffinity"),
    (
        "probe",
        "httpGet tcpSocket exec initialDelaySeconds periodSeconds timeoutSeconds failureThreshold successThreshold",
    ),
    ("strategy", "rollingUpdate"),
    ("dnsconfig", "nameservers searches options"),
    ("lifecycle", "preStop postStart"),
    ("behavior", "scaleUp scaleDown"),
];

/// The fields of a security context that only a pod's has, and those that only a container's has.
const FOREIGN_FIELDS: [(&str, &str); 2] = [
    ("containersecuritycontext", "fsGroup fsGroupChangePolicy supplementalGroups sysctls"),
    ("podsecuritycontext", "capabilities privileged readOnlyRootFilesystem allowPrivilegeEscalation"),
];

/// The free-form maps beside the first unread key of `written` that usually hold such a key.
pub(super) fn usual_parents(evidence: &Evidence<'_>, written: &KeyPath) -> Vec<Candidate> {
    let level = evidence.read_prefix(written);
    let Some(name) = written.get(level).and_then(Key::name) else { return Vec::new() };
    let is_qualified = name.contains('/') && level + 1 == written.len();
    let cost_in = |map: &str| {
        let map = map.to_lowercase();
        let lists =
            |(ending, fields): &(&str, &str)| map.ends_with(ending) && fields.split_whitespace().any(|it| it == name);
        let is_usual = USUAL_FIELDS.iter().any(lists) && !FOREIGN_FIELDS.iter().any(lists);
        let is_label = name.starts_with("app.kubernetes.io/");
        if is_qualified && map.ends_with("annotations") {
            Some(COST + u32::from(is_label))
        } else if is_qualified && map.ends_with("labels") {
            Some(COST + u32::from(!is_label))
        } else if is_usual {
            Some(COST)
        } else {
            None
        }
    };
    if !is_qualified && USUAL_FIELDS.iter().all(|(_, fields)| !fields.contains(name)) {
        return Vec::new();
    }
    let parents = evidence.paths.levels(&written[..level]).pop().unwrap_or_default();
    let maps = parents.iter().flat_map(|&parent| &evidence.paths[parent].named);
    let candidate = |(map, &node): (&Str, &PathId)| {
        let cost = cost_in(map)?;
        if !evidence.paths[node].uses().any(Uses::WHOLE | Uses::MEMBERS) {
            return None;
        }
        let path = written.prefix(level).child(&**map).join(&written[level..]);
        let suggestion = Suggestion { cost, is_guess: true, ..Suggestion::new(path, Mistake::MissingParent) };
        Some(Candidate { suggestion, node, is_free: true })
    };
    maps.filter_map(candidate).collect()
}
