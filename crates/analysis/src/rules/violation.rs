//! A value that is found `mismatched` only once the objects are rendered, and how that changes its verdict.

use values_why_engine::merge::Leaf;

use super::RuleId;
use crate::verdict::{Assessment, KubernetesOutcome, Verdict};

pub(crate) struct Violation {
    pub assessment: Assessment,
    /// A list inside a list, which is no leaf so far. It gets the assessment in place of the scalar that it holds.
    pub part: Option<Leaf>,
    pub kubernetes: Option<KubernetesOutcome>,
    /// What Kubernetes does about it. If this is set, an earlier finding on the leaf stands, and gains these words.
    pub consequence: Option<String>,
}

impl Violation {
    pub(super) fn new(assessment: Assessment) -> Self {
        Self { assessment, part: None, kubernetes: None, consequence: None }
    }

    pub(super) fn is_sure(&self) -> bool {
        self.assessment.suggestion.as_ref().is_some_and(|suggestion| suggestion.sure)
    }

    /// The leaf's assessment with this violation in it. `earlier` is its assessment so far, and `of_list` that of the
    /// list that it is in, or else its own.
    pub(crate) fn added_to(self, rule: RuleId, earlier: Option<&Assessment>, of_list: &Assessment) -> Assessment {
        let is_sure = self.is_sure();
        let kubernetes = earlier.and_then(|earlier| earlier.kubernetes.clone()).or(self.kubernetes);
        if let Some(earlier) = earlier
            && earlier.verdict == Verdict::Mismatched
            && (self.consequence.is_some() || earlier.suggestion.is_some())
            && !is_sure
        {
            let consequence = self.consequence.map(|words| format!("; {words}")).unwrap_or_default();
            let message = format!("{}{consequence}", earlier.message);
            return Assessment { message, kubernetes, caveats: Vec::new(), ..earlier.clone() };
        }
        Assessment {
            found_by: Some(rule),
            kubernetes,
            related: if self.assessment.related.is_empty() { &of_list.related } else { &self.assessment.related }
                .clone(),
            is_default_value: of_list.is_default_value,
            ..self.assessment
        }
    }
}
