//! The rules: a file for each, with the id by which a report names it and a user suppresses it.
//!
//! A rule in `mismatch` judges one leaf. Any other sees the whole release with its rendered objects.

mod caveats;
mod details;
mod enabled_in_chart_file;
mod env_twice;
mod flaw;
mod kubernetes;
mod mismatch;
mod odd_space;
mod written_twice;

pub(crate) use self::details::{Caveat, Detail, Details};
pub(crate) use self::flaw::Flaw;
pub(crate) use self::kubernetes::{Answer, prepare_objects};
pub(crate) use self::mismatch::find_mismatches;
use crate::error::Error;
use crate::kubernetes::Definitions;
use crate::merge::LeafId;
use crate::rendered::Rendered;
use crate::verdict::{Entry, Judge, Verdict};

pub(crate) type RuleId = &'static str;

/// A rule over a whole release.
struct Rule {
    id: RuleId,
    check: fn(&Scene<'_>) -> Vec<Remark>,
}

const RULES: &[Rule] = &[
    enabled_in_chart_file::RULE,
    odd_space::RULE,
    written_twice::RULE,
    env_twice::RULE,
    caveats::broken_reference::RULE,
    caveats::only_tested::RULE,
    caveats::partial::RULE,
    caveats::merged_with_defaults::RULE,
    caveats::falls_back::RULE,
];

/// What a rule over a whole release is given.
pub(crate) struct Scene<'a> {
    pub judge: &'a Judge<'a>,
    /// In the order of their leaves. A leaf inside a list has one only if it is a finding.
    pub entries: &'a [Entry],
    pub rendered: &'a Rendered,
    /// Where to look for a CRD that is not rendered, best first.
    pub crds: &'a [&'a Definitions],
}

/// What a rule has to say.
pub(crate) enum Remark {
    Flaw(Box<Flaw>),
    Caveat(LeafId, Caveat),
    /// Something wrong that is no value's fault.
    Note(Error),
}

impl Scene<'_> {
    /// Runs every rule over a whole release.
    pub fn remarks(&self) -> Vec<(RuleId, Remark)> {
        let remarks = RULES.iter().flat_map(|rule| (rule.check)(self).into_iter().map(|remark| (rule.id, remark)));
        kubernetes::remarks(self).into_iter().chain(remarks).collect()
    }

    /// The leaves that the API server would drop or refuse, and that no sure suggestion mends.
    pub fn refused_leaves(&self) -> Vec<LeafId> {
        let refused = |(_, remark)| match remark {
            Remark::Flaw(flaw) if flaw.kubernetes.is_some() && !flaw.is_sure() => Some(flaw.entry.leaf),
            _ => None,
        };
        kubernetes::remarks(self).into_iter().filter_map(refused).collect()
    }
}

/// The rules that follow from a verdict, from the API server's answer, or from Helm's failure.
const OTHER_IDS: [RuleId; 15] = [
    "unread-key", "only-fills-parent", "needs-cluster", "kept-out", "never-arrives", "unfollowed", "dropped-field",
    "rejected-field", "rejected-later", "fraction-of-a-byte", "null-printed", "template-fault", "unreadable-crd",
    "fails-helm", "breaks-render",
];

/// The id of every rule.
pub(crate) fn ids() -> Vec<RuleId> {
    let mismatches = mismatch::RULES.iter().map(|rule| rule.id);
    OTHER_IDS.into_iter().chain(mismatches).chain(RULES.iter().map(|rule| rule.id)).collect()
}

/// The rule of a finding that follows from the trace alone.
pub(crate) fn rule_of_verdict(entry: &Entry) -> Option<RuleId> {
    match entry.verdict {
        Verdict::Ignored => Some("unread-key"),
        Verdict::Mismatched => Some("only-fills-parent"),
        Verdict::Inactive if entry.conditional => Some("needs-cluster"),
        Verdict::Inactive => Some("kept-out"),
        Verdict::Overridden => Some("never-arrives"),
        Verdict::Unknown => Some("unfollowed"),
        Verdict::Used => None,
    }
}
