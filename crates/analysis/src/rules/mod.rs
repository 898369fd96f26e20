//! The rules: a file for each, with the id by which a report names it and a user suppresses it.
//!
//! A rule here sees the whole release, with its rendered objects. One in [`mismatch`] sees one `used` value, and the
//! text that it made. `docs/architecture.md` has the steps for adding either.
//!
//! The rules that follow from a verdict, from the API server's answer or from a failure of Helm have no `check` of
//! their own. They are defined in [`registry`].

mod caveats;
mod enabled_in_chart_file;
mod env_twice;
pub(crate) mod kubernetes;
mod mismatch;
mod odd_space;
pub mod registry;
mod values_file_name;
mod violation;
mod written_twice;

use values_why_base::dialect::Dialect;
use values_why_base::error::Error;
use values_why_base::path::KeyPath;
use values_why_engine::merge::LeafId;
use values_why_kubernetes::Definitions;

pub use self::caveats::references::objects_that_name;
pub(crate) use self::caveats::references::references;
pub use self::kubernetes::{prepare_objects, rendered_crds};
pub(crate) use self::mismatch::find_mismatches;
pub use self::registry::RuleId;
use self::registry::verdicts;
pub(crate) use self::violation::Violation;
use crate::Analysis;
use crate::rendered::Rendered;
use crate::verdict::{Assessment, Caveat, Judge, Verdict};

/// A rule over a whole release.
struct Rule {
    definition: RuleId,
    check: fn(&RuleContext<'_>) -> Vec<RuleOutput>,
}

const RULES: &[Rule] = &[
    enabled_in_chart_file::RULE,
    values_file_name::RULE,
    odd_space::RULE,
    written_twice::RULE,
    env_twice::RULE,
    caveats::broken_reference::RULE,
    caveats::only_tested::RULE,
    caveats::partial::RULE,
    caveats::merged_with_defaults::RULE,
    caveats::replaces_defaults::RULE,
    caveats::falls_back::RULE,
];

/// A caveat that rests on trials.
struct TrialRule {
    definition: RuleId,
    check: fn(&TrialContext<'_>) -> Vec<(LeafId, Caveat)>,
}

const TRIAL_RULES: &[TrialRule] = &[
    caveats::lost_targets::RULE,
    caveats::unused_object::RULE,
    caveats::left_behind::RULE,
    caveats::changes_nothing::RULE,
];

/// What a rule over a whole release is given.
pub(crate) struct RuleContext<'a> {
    pub judge: &'a Judge<'a>,
    /// The assessments, in the order of their leaves. A leaf inside a list has one only if it is a finding.
    pub assessments: &'a [Assessment],
    pub rendered: &'a Rendered,
    /// Where to look for a CRD that is not rendered, best first.
    pub crds: &'a [&'a Definitions],
}

pub type TrialCaveats = Vec<(RuleId, LeafId, Caveat)>;

/// What a [`TrialRule`] is given. The objects of `rules` are the evaluator's, as those of a trial are.
pub(crate) struct TrialContext<'a> {
    pub rules: RuleContext<'a>,
    pub analysis: &'a Analysis,
    /// Whether the value at a path may have a trial of its own.
    pub is_tried: &'a dyn Fn(&KeyPath) -> bool,
}

impl TrialContext<'_> {
    /// Each value gets the caveat of the first rule that has one for it.
    pub(crate) fn run_rules(&self) -> TrialCaveats {
        let mut found = Vec::new();
        for rule in TRIAL_RULES {
            found.extend((rule.check)(self).into_iter().map(|(leaf, caveat)| (rule.definition, leaf, caveat)));
        }
        found.sort_by_key(|(_, leaf, _)| *leaf);
        found.dedup_by_key(|(_, leaf, _)| *leaf);
        found
    }
}

/// What a rule has to say.
pub(crate) enum RuleOutput {
    Violation(Box<Violation>),
    Caveat(LeafId, Caveat),
    /// Something wrong that is no value's fault.
    Note(Error),
}

impl RuleContext<'_> {
    /// Runs every rule over a whole release.
    pub(crate) fn run_rules(&self) -> Vec<(RuleId, RuleOutput)> {
        let mut outputs = kubernetes::check(self);
        for rule in RULES {
            outputs.extend((rule.check)(self).into_iter().map(|output| (rule.definition, output)));
        }
        outputs
    }
}

/// What the API server would say of a release's objects.
#[derive(Default)]
pub(crate) struct Objections {
    /// The values that it would drop or refuse, and that no sure suggestion fixes.
    pub findings: Vec<Assessment>,
    /// Those that a sure edit mends, or that the server lets pass. They speak against no move.
    pub lesser_findings: Vec<Assessment>,
    /// How many faults are in the templates' own text.
    pub template_faults: usize,
}

impl Analysis {
    pub(crate) fn objections(&self, crds: &[&Definitions], dialect: &Dialect) -> Objections {
        let judge = self.judge(dialect);
        let context = RuleContext { judge: &judge, assessments: &self.assessments, rendered: &self.rendered, crds };
        let mut objections = Objections::default();
        for (_, output) in kubernetes::check(&context) {
            match output {
                RuleOutput::Violation(violation) if violation.kubernetes.is_some() && !violation.is_sure() => {
                    objections.findings.push(Assessment { kubernetes: violation.kubernetes, ..violation.assessment });
                }
                RuleOutput::Violation(violation) => objections.lesser_findings.push(violation.assessment),
                RuleOutput::Note(_) => objections.template_faults += 1,
                RuleOutput::Caveat(..) => {}
            }
        }
        objections
    }
}

impl Assessment {
    /// The rule that makes it a finding. A `used` value has none.
    pub fn rule(&self) -> Option<RuleId> {
        self.found_by.or(match self.verdict {
            Verdict::Ignored => Some(verdicts::UNREAD_KEY),
            Verdict::Mismatched => Some(verdicts::ONLY_FILLS_PARENT),
            Verdict::Inactive if self.conditional => Some(verdicts::NEEDS_CLUSTER),
            Verdict::Inactive => Some(verdicts::KEPT_OUT),
            Verdict::Overridden => Some(verdicts::NEVER_ARRIVES),
            Verdict::Unknown => Some(verdicts::UNFOLLOWED),
            Verdict::Used => None,
        })
    }
}
