//! One release from end to end: Helm renders it while the trace runs, and then referees the verdicts.

use std::sync::Arc;

use crate::analysis::{Analysis, Job, Setup};
use crate::check::{Check, check_trace};
use crate::confirm::Referee;
use crate::crds::{Crds, crds_of};
use crate::error::Result;
use crate::fix::{self, Doubts, Whose};
use crate::helm::Running;
use crate::kubernetes::Definitions;
use crate::merge::{Leaf, merge};
use crate::rendered::Rendered;
use crate::renderer::Renderer;
use crate::rules::{Details, prepare_objects};
use crate::trace::{parse_ahead, trace};
use crate::verdict::{Disclosure, Judge, Looks};
use crate::workspace::Workspace;
use crate::{parallel, unsaved};

/// All that is known of a release, for the tasks and the report to draw on.
pub(crate) struct Examined {
    pub check: Check,
    pub rendered: Rendered,
    /// With none, nothing is rendered.
    pub renderer: Option<Renderer>,
}

/// A borrowed [`Examined`].
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub analysis: &'a Analysis,
    pub details: &'a Details,
    pub rendered: &'a Rendered,
}

impl Examined {
    pub fn subject(&self) -> Subject<'_> {
        Subject { analysis: &self.check.analysis, details: &self.check.details, rendered: &self.rendered }
    }
}

pub(crate) fn examine(job: &Job, setup: Setup<'_>) -> Result<Examined> {
    examine_showing(job, setup, &Disclosure::default(), &setup.fetcher.crds)
}

/// As [`examine`], with what `disclosure` lets through.
pub(crate) fn examine_showing(job: &Job, setup: Setup<'_>, disclosure: &Disclosure, crds: &Crds) -> Result<Examined> {
    let workspace = Workspace::from(setup);
    let mut release = job.release.clone();
    let path = workspace.locate(&mut release)?;
    // Helm cannot see unsaved text in the chart's folder, and so must wait for a copy of it.
    let given = job.given.clone().filter(|_| !unsaved::is_any_in(&path));
    let mut renderer = setup.helm.zip(given).map(|(helm, given)| Renderer::typed(helm, &release, path.clone(), given));
    let mut running = renderer.as_ref().map(Renderer::start).transpose()?;

    let chart = workspace.load(&mut release, &path)?;
    if setup.helm.is_none() {
        // This uses the processor that Helm would otherwise take.
        let chart = Arc::clone(&chart);
        parallel::ahead(move || parse_ahead(&chart));
    }
    let is_local = release.chart.is_users_own() && path.is_dir();
    let checks_defaults = setup.defaults.unwrap_or(is_local || release.replaced_defaults.is_some());
    let merged = merge(&release, &chart, setup.dialect, checks_defaults)?;
    if let Some(helm) = setup.helm.filter(|_| renderer.is_none()) {
        let path = workspace.for_helm(&release, path)?;
        running = Some(renderer.insert(Renderer::declared(helm, &release, path, &merged)?).start()?);
    }

    let leaves = &merged.leaves;
    let (looks, trace) =
        parallel::join(|| Looks::of(leaves), || trace(&merged, &release, setup.dialect, setup.watched));
    let (mut rendered, own_crds) = (Rendered::from_trace(&trace), crds_of(&chart));
    let crds = crds.with(&own_crds);
    let judge = || {
        let secrets = disclosure.apply(looks.with(&merged, &trace), &merged, &trace);
        let mut check = check_trace(release, merged, trace, setup.dialect, secrets);
        settle_defaults(&mut check.analysis, job, setup);
        check
    };
    let mut check;
    if let Some((renderer, running)) = renderer.as_ref().zip(running) {
        check = judge();
        rendered = finish_render(&mut check.analysis, renderer, running, rendered, &crds, setup)?;
    } else {
        ((), check) = parallel::join(|| prepare_objects(&rendered, &crds), judge);
        doubt_suggestions(&check.analysis, setup).cast_on(&mut check.analysis.entries);
    }
    check.apply_rules(&rendered, &crds, setup.dialect);
    Ok(Examined { check, rendered, renderer })
}

/// Decides whether the findings in the chart's own `values.yaml` are shown.
fn settle_defaults(analysis: &mut Analysis, job: &Job, setup: Setup<'_>) {
    let (leaves, chart) = (&analysis.merged.leaves, &analysis.merged.root.chart);
    let is_configured_in_chart = !chart.has_own_templates() || leaves.iter().all(|leaf| leaf.is_default);
    let shows_defaults = setup.defaults.unwrap_or(is_configured_in_chart);
    // kustomize and many Applications pass a chart's own values.yaml to Helm again, which makes it no less the chart's.
    if let Some(own) = chart.values.as_ref().filter(|_| job.given.is_none()) {
        let is_repeat = |leaf: &Leaf| !leaf.is_default && leaf.place().source.name == own.name;
        analysis.entries.retain(|it| !is_repeat(&leaves[it.leaf]) || (shows_defaults && it.verdict.is_mistake()));
    }
    analysis.shows_defaults = shows_defaults;
}

/// Tries the sure suggestions of the findings that are shown. It takes a trace, so it runs while Helm does.
fn doubt_suggestions(analysis: &Analysis, setup: Setup<'_>) -> Doubts {
    let owners: &[Whose] = if analysis.shows_defaults { &[Whose::User, Whose::Chart] } else { &[Whose::User] };
    fix::doubts(analysis, setup.dialect, owners)
}

/// Waits for Helm, lets the referee test the verdicts, and gives Helm's objects in place of the evaluator's.
fn finish_render(
    analysis: &mut Analysis,
    renderer: &Renderer,
    running: Running,
    mut rendered: Rendered,
    crds: &[&Definitions],
    setup: Setup<'_>,
) -> Result<Rendered> {
    let (merged, trace) = (&analysis.merged, &analysis.trace);
    let judge = Judge::new(merged, trace, &analysis.release, setup.dialect, analysis.secrets.clone());
    let (Renderer { helm, invocation, given, .. }, shows_defaults) = (renderer, analysis.shows_defaults);
    let referee = match setup.confirms && !trace.stopped {
        true => Referee::start(helm, invocation, given, &judge, &analysis.entries, shows_defaults)?,
        false => None,
    };
    doubt_suggestions(analysis, setup).cast_on(&mut analysis.entries);
    let (entries, render, tally) = (&mut analysis.entries, &mut analysis.render, &mut analysis.tally);
    prepare_objects(&rendered, crds);
    let finished = render.insert(match trace.gap.as_ref().filter(|_| trace.stopped) {
        // Code that passes a limit of the trace may keep Helm busy for ever.
        Some(unfollowed) => running.finish_soon(&unfollowed.message)?,
        None => running.finish()?,
    });
    if finished.succeeded {
        rendered = rendered.following_helm(trace, &String::from_utf8_lossy(&finished.stdout));
        *tally = referee.map(|referee| referee.finish(&finished.stdout, entries)).transpose()?.unwrap_or_default();
    }
    Ok(rendered)
}
