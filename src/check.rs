//! From merged values to verdicts: the trace, the judge and the rules. It reads no file and starts no process.

use crate::analysis::Analysis;
use crate::confirm::Tally;
use crate::dialect::Dialect;
use crate::kubernetes::Definitions;
use crate::merge::Merged;
use crate::path::KeyPath;
use crate::release::Release;
use crate::rendered::Rendered;
use crate::rules::{Details, Remark, Scene, find_mismatches};
use crate::trace::{Trace, trace};
use crate::verdict::{Entry, Judge, Secrets};

/// A release with its verdicts.
pub(crate) struct Check {
    pub analysis: Analysis,
    pub details: Details,
}

/// Every reading of `watched` is recorded.
pub(crate) fn check(release: Release, merged: Merged, dialect: &Dialect, watched: Option<&KeyPath>) -> Check {
    let trace = trace(&merged, &release, dialect, watched);
    let secrets = Secrets::find(&merged, &trace);
    check_trace(release, merged, trace, dialect, secrets)
}

/// The verdicts that follow from a trace.
pub(crate) fn check_trace(
    release: Release,
    merged: Merged,
    trace: Trace,
    dialect: &Dialect,
    secrets: Secrets,
) -> Check {
    let mut judge = Judge::new(&merged, &trace, &release, dialect, secrets);
    let (entries, details) = verdicts(&mut judge);
    let (secrets, tally) = (judge.secrets, Tally::default());
    let analysis = Analysis { release, merged, trace, entries, secrets, render: None, tally, shows_defaults: false };
    Check { analysis, details }
}

/// An entry for each leaf, and for each finding inside a list, in the order in which they were written.
pub(crate) fn verdicts(judge: &mut Judge<'_>) -> (Vec<Entry>, Details) {
    let (mut entries, mut details) = (judge.judge_all(), Details::default());
    find_mismatches(judge, &mut entries, &mut details);
    (judge.listed(entries), details)
}

impl Check {
    /// Runs the rules that see the whole release.
    pub fn apply_rules(&mut self, rendered: &Rendered, crds: &[&Definitions], dialect: &Dialect) {
        let judge = self.analysis.judge(dialect);
        // Where Helm fails, there are no objects to judge.
        let (has_failed, none) = (self.analysis.render.as_ref().is_some_and(|it| !it.succeeded), Rendered::default());
        let rendered = if has_failed { &none } else { rendered };
        let mut remarks = Scene { judge: &judge, entries: &self.analysis.entries, rendered, crds }.remarks();
        drop(judge);
        // A caveat is only for a value that stays `used`, so a flaw comes last and removes it.
        remarks.sort_by_key(|(_, remark)| matches!(remark, Remark::Flaw(_)));
        for (rule, remark) in remarks {
            self.details.record(rule, remark, &mut self.analysis);
        }
    }
}
