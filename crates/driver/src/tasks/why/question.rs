//! `KIND[/NAME][:FIELD]`, and the kinds that it may stand for.

use values_why_base::error::{Error, Result};
use values_why_base::path::KeyPath;

/// Each built-in kind that kubectl has a short name for.
const SHORT_NAMES: [(&str, &str); 26] = [
    ("cj", "CronJob"),
    ("cm", "ConfigMap"),
    ("crd", "CustomResourceDefinition"),
    ("crds", "CustomResourceDefinition"),
    ("csr", "CertificateSigningRequest"),
    ("deploy", "Deployment"),
    ("ds", "DaemonSet"),
    ("ep", "Endpoints"),
    ("hpa", "HorizontalPodAutoscaler"),
    ("ing", "Ingress"),
    ("limits", "LimitRange"),
    ("netpol", "NetworkPolicy"),
    ("ns", "Namespace"),
    ("pc", "PriorityClass"),
    ("pdb", "PodDisruptionBudget"),
    ("po", "Pod"),
    ("psp", "PodSecurityPolicy"),
    ("pv", "PersistentVolume"),
    ("pvc", "PersistentVolumeClaim"),
    ("quota", "ResourceQuota"),
    ("rc", "ReplicationController"),
    ("rs", "ReplicaSet"),
    ("sa", "ServiceAccount"),
    ("sc", "StorageClass"),
    ("sts", "StatefulSet"),
    ("svc", "Service"),
];

#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    /// As it was typed, or a built-in kind's own name.
    pub kind: String,
    pub name: Option<String>,
    /// A field's whole path, or the end of it.
    pub field: Option<KeyPath>,
}

impl Question {
    pub fn parse(text: &str) -> Result<Self> {
        // A name such as `system:reader` may hold colons too, so a colon at the end says that no field follows.
        let key_start = text.find('"').unwrap_or(text.len());
        let (object, field) = text[..key_start].rfind(':').map_or((text, ""), |at| (&text[..at], &text[at + 1..]));
        let (kind, name) = object.split_once('/').unwrap_or((object, ""));
        let kind = kind.split('.').next().unwrap_or_default();
        if kind.is_empty() || !kind.chars().all(char::is_alphanumeric) {
            let error = Error::new("--why needs KIND[/NAME][:FIELD]");
            return Err(error.help("such as --why Ingress, or --why deploy/web:tolerations"));
        }
        let built_in =
            SHORT_NAMES.iter().find(|(short, full)| kind.eq_ignore_ascii_case(short) || is_form_of(kind, full));
        Ok(Self {
            kind: built_in.map_or(kind, |(_, full)| full).to_owned(),
            name: (!name.is_empty()).then(|| name.to_owned()),
            field: Some(KeyPath::parse(field)).filter(|field| !field.is_empty()),
        })
    }

    pub fn is_about(&self, kind: &str) -> bool {
        is_form_of(&self.kind, kind)
    }
}

/// Whether a word is a kind or its plural, in any case.
fn is_form_of(word: &str, kind: &str) -> bool {
    let (word, kind) = (word.to_lowercase(), kind.to_lowercase());
    let plural_of_y = kind.strip_suffix('y').is_some_and(|stem| word.strip_prefix(stem) == Some("ies"));
    plural_of_y || matches!(word.strip_prefix(&kind), Some("" | "s" | "es"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_is_read_as_kubectl_would() {
        let parts = |text| {
            let question = Question::parse(text).unwrap();
            (question.kind, question.name, question.field.map(|field| field.to_string()))
        };
        assert_eq!(parts("ingresses"), ("Ingress".into(), None, None));
        assert_eq!(parts("NETPOL/web"), ("NetworkPolicy".into(), Some("web".into()), None));
        assert_eq!(parts("deployments.apps:.spec.replicas"), ("Deployment".into(), None, Some("spec.replicas".into())));
        assert_eq!(parts("Role/system:reader:"), ("Role".into(), Some("system:reader".into()), None));
        assert_eq!(parts(r#"svc:labels."a.io/b:c""#).2.unwrap(), r#"labels."a.io/b:c""#);
        assert!(Question::parse("podmonitors").unwrap().is_about("PodMonitor"));
        assert!(!Question::parse("pod").unwrap().is_about("PodMonitor"));
        assert!(Question::parse(":image").is_err());
    }
}
