//! All that is known of one release, and the stages that need no process: the trace, the verdicts and the rules.

use std::cell::OnceCell;

use values_why_base::dialect::Dialect;
use values_why_base::error::Error;
use values_why_base::path::KeyPath;
use values_why_base::source::Place;
use values_why_engine::merge::{Leaf, LeafId, Merged};
use values_why_engine::release::Release;
use values_why_engine::trace::{Baseline, Trace, TraceOptions, trace};
use values_why_kubernetes::Definitions;

use crate::breakage::first_unreadable;
use crate::omission::Omissions;
use crate::process_output::ProcessOutput;
use crate::rendered::Rendered;
use crate::rules::{RuleContext, RuleId, RuleOutput, TrialCaveats, TrialContext, Violation, find_mismatches};
use crate::secrets::{Secrets, SplitSecrets};
use crate::verdict::{Assessment, Judge, Verdict};

/// One release with its trace, its rendered objects and the verdict on each value.
pub struct Analysis {
    pub release: Release,
    pub merged: Merged,
    pub trace: Trace,
    /// What trials of this release reuse. The first trial makes it.
    pub baseline: OnceCell<Baseline>,
    pub omissions: Omissions,
    /// Helm's objects, or the evaluator's where Helm has not rendered them.
    pub rendered: Rendered,
    /// One for each leaf, and for each finding inside a list, in the order in which they were written.
    pub assessments: Vec<Assessment>,
    /// What the rules found that is no value's fault.
    pub notes: Vec<(RuleId, Error)>,
    pub secrets: Secrets,
    /// What `helm template` printed, once it has run.
    pub render: Option<ProcessOutput>,
    /// The place and the help to put beside Helm's error.
    pub failure_hint: Option<Error>,
    pub confirmation: ConfirmationStats,
    /// Whether findings in the chart's own `values.yaml` are shown in full, and count.
    pub shows_defaults: bool,
}

/// The cost and the outcome of confirming the verdicts with Helm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ConfirmationStats {
    pub renders: usize,
    /// How many verdicts Helm disproved. Each is a bug in the trace.
    pub taken_back: usize,
}

impl Analysis {
    /// Traces the chart and judges each value, with no help from Helm.
    pub fn of(release: Release, merged: Merged, dialect: &Dialect, options: TraceOptions<'_>) -> Self {
        let trace = trace(&merged, &release, dialect, options);
        let secrets = Secrets::find(&merged, &trace);
        Self::from_trace(release, merged, trace, dialect, secrets)
    }

    /// As [`Self::of`], without the search for suggestions, which is most of the work where many keys are wrong.
    pub(crate) fn without_suggestions(
        release: Release,
        merged: Merged,
        dialect: &Dialect,
        options: TraceOptions<'_>,
    ) -> Self {
        let trace = trace(&merged, &release, dialect, options);
        let secrets = Secrets::find(&merged, &trace);
        Self::judged(release, merged, trace, dialect, secrets, false)
    }

    /// Gives each value the verdict that follows from a trace.
    pub fn from_trace(release: Release, merged: Merged, trace: Trace, dialect: &Dialect, secrets: Secrets) -> Self {
        Self::judged(release, merged, trace, dialect, secrets, true)
    }

    fn judged(
        release: Release,
        merged: Merged,
        trace: Trace,
        dialect: &Dialect,
        secrets: Secrets,
        suggests: bool,
    ) -> Self {
        let mut judge = Judge::new(&merged, &trace, &release, dialect, secrets);
        judge.suggests = suggests;
        let mut of_each_leaf = judge.judge_all();
        find_mismatches(&judge, &mut of_each_leaf);
        let assessments = judge.reported(of_each_leaf);
        let secrets = judge.secrets;
        Self {
            rendered: Rendered::from_trace(&trace),
            release,
            merged,
            trace,
            baseline: OnceCell::new(),
            omissions: Omissions::default(),
            assessments,
            notes: Vec::new(),
            secrets,
            render: None,
            failure_hint: None,
            confirmation: ConfirmationStats::default(),
            shows_defaults: false,
        }
    }

    /// The same release with Helm's output, whose objects take the place of the evaluator's.
    pub fn with_render(mut self, render: ProcessOutput) -> Self {
        if render.succeeded {
            self.rendered = self.rendered.following_helm(&self.trace, &String::from_utf8_lossy(&render.stdout));
        }
        Self { render: Some(render), ..self }
    }

    /// The caveats that rest on trials. They need no Helm, so they can be found while Helm runs.
    ///
    /// Some take a trial for each value. Those are sought only on the values at the paths that `is_tried` lets through.
    pub fn trial_caveats(&self, is_tried: &dyn Fn(&KeyPath) -> bool, dialect: &Dialect) -> TrialCaveats {
        if !self.has_reliable_trials() {
            return TrialCaveats::default();
        }
        let judge = self.judge(dialect);
        let rules = RuleContext { judge: &judge, assessments: &self.assessments, rendered: &self.rendered, crds: &[] };
        TrialContext { rules, analysis: self, is_tried }.run_rules()
    }

    /// The same release with what the rules say of its objects. `crds` are searched in their order.
    pub fn with_rules_applied(mut self, crds: &[&Definitions], dialect: &Dialect) -> Self {
        let no_objects = Rendered::default();
        let has_failed = self.render.as_ref().is_some_and(|render| !render.succeeded);
        let rendered = if has_failed { &no_objects } else { &self.rendered };
        let judge = self.judge(dialect);
        let context = RuleContext { judge: &judge, assessments: &self.assessments, rendered, crds };
        let mut outputs = context.run_rules();
        // A caveat is only for a value that stays `used`, so violations come last and remove the caveats.
        outputs.sort_by_key(|(_, output)| matches!(output, RuleOutput::Violation(_)));
        for (rule, output) in outputs {
            match output {
                RuleOutput::Violation(violation) => self.add_violation(rule, *violation),
                RuleOutput::Caveat(leaf, caveat) => {
                    if let Ok(position) = self.position_of(leaf) {
                        self.assessments[position].caveats.push((rule, caveat));
                    }
                }
                RuleOutput::Note(note) => self.notes.push((rule, note)),
            }
        }
        self
    }

    /// Adds each caveat to its value, unless that is no longer `used` or has one of the same rule.
    pub fn add_trial_caveats(&mut self, caveats: TrialCaveats) {
        if self.render.as_ref().is_some_and(|render| !render.succeeded) {
            return;
        }
        for (rule, leaf, caveat) in caveats {
            let Ok(position) = self.position_of(leaf) else { continue };
            let assessment = &mut self.assessments[position];
            if assessment.verdict == Verdict::Used && assessment.caveats.iter().all(|(other, _)| *other != rule) {
                assessment.caveats.push((rule, caveat));
            }
        }
    }

    /// The same release with a mask for each key that is a part of a secret, unless it `is_intended` as a key.
    ///
    /// Nothing may be rendered from the leaves after this.
    pub fn with_secret_keys_masked(mut self, is_intended: impl Fn(&Leaf) -> bool) -> Self {
        let Self { release, trace, merged, assessments, secrets, .. } = &mut self;
        SplitSecrets { release, trace, merged, assessments, secrets }.hide(is_intended);
        self
    }

    /// Makes a value `mismatched`, unless it or the list that it is in has no effect anyway.
    fn add_violation(&mut self, rule: RuleId, mut violation: Violation) {
        let whole_list = self.merged.leaves[violation.assessment.leaf].list.unwrap_or(violation.assessment.leaf);
        let Ok(list_position) = self.position_of(whole_list) else { return };
        if !self.assessments[list_position].verdict.has_effect() {
            return;
        }
        if let Some(inner_list) = violation.part.take() {
            violation.assessment.leaf = self.merged.leaves.len();
            self.secrets.mask_like(violation.assessment.leaf, inner_list.list);
            self.merged.read_paths.push(vec![inner_list.path.clone()]);
            self.merged.leaves.push(inner_list);
        }
        match self.position_of(violation.assessment.leaf) {
            Ok(own) => {
                self.assessments[own] =
                    violation.added_to(rule, Some(&self.assessments[own]), &self.assessments[list_position])
            }
            Err(position) => {
                let assessment = violation.added_to(rule, None, &self.assessments[list_position]);
                self.assessments.insert(position, assessment);
            }
        }
    }

    /// The index of a leaf's assessment, or as `Err` the index at which to insert one.
    fn position_of(&self, leaf: LeafId) -> Result<usize, usize> {
        self.assessments.binary_search_by_key(&leaf, |assessment| assessment.leaf)
    }

    pub fn judge<'a>(&'a self, dialect: &'a Dialect) -> Judge<'a> {
        Judge::new(&self.merged, &self.trace, &self.release, dialect, self.secrets.clone())
    }

    /// Helm's manifests, if it has rendered them.
    pub fn manifests(&self) -> Option<&[u8]> {
        self.render.as_ref().filter(|render| render.succeeded).map(|render| render.stdout.as_slice())
    }

    /// Why Helm would fail, and the line of a template, as far as the trace shows it.
    pub fn expected_failure(&self) -> Option<(String, Place)> {
        if let Some(failure) = self.trace.failure() {
            return Some((self.secrets.scrubbed(failure.message.trim()), self.trace.place(failure.site)));
        }
        // A CRD is large and holds no values, so it is never parsed.
        let objects = self.rendered.objects.iter().filter(|object| object.kind != "CustomResourceDefinition");
        let mut unparsed =
            objects.filter(|object| self.trace.gap().is_none() && object.node().is_none_or(|node| !node.is_map()));
        let template = unparsed.find(|object| first_unreadable(object.text()).is_some())?.template(&self.trace)?;
        Some(("what this template prints is not valid YAML".to_owned(), template.place(0..0)))
    }

    /// The supplied leaf that the trace's failing line was given, or that it looked into.
    pub fn failing_leaf(&self) -> Option<LeafId> {
        let mut given = self.trace.fault()?.paths.iter().map(|&id| self.trace.paths().spell(id));
        let is_supplied =
            |leaf: &Leaf| !leaf.is_default && leaf.loss.is_none() && leaf.list.is_none() && !leaf.is_unknown();
        given.find_map(|path| {
            self.merged.leaves.iter().position(|leaf| is_supplied(leaf) && path.starts_with(&leaf.path))
        })
    }

    /// Whether Helm was given less than the release really has.
    pub fn lacks_values(&self) -> bool {
        self.merged.unknown_layer.is_some()
            || self.merged.leaves.iter().any(|leaf| leaf.is_unknown() && leaf.loss.is_none())
    }
}
