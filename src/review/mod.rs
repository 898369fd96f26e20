//! `--base`: the same releases at a git revision, so that only what is new counts.

mod inputs;
mod matching;
mod novelty;
mod release;
mod unread;

use rustc_hash::FxHashSet;

use self::inputs::Comparer;
use self::matching::pair_up;
use self::release::{Earlier, Reviewer};
use crate::analysis::Job;
use crate::discovery::{Discovery, Planned};
use crate::error::Result;
use crate::findings::title;
use crate::outcome::{Checked, Run, State};
use crate::release::{Content, Layer};
use crate::run::Pipeline;
use crate::source::Place;
use crate::workspace::Revision;

/// A release that was typed. `old` is `None` where the base lacks its chart.
pub(crate) fn review_one(
    pipeline: Pipeline<'_>,
    revision: &Revision,
    old: &Result<Option<Job>>,
    new: &Job,
) -> Result<Run> {
    let reviewer = Reviewer { pipeline, revision };
    let checked = match old {
        Ok(Some(old)) if Comparer::new(pipeline.setup).are_same(&old.release, &new.release) => {
            Checked { base: Some(State::Unchanged.into()), ..Checked::unchecked(&new.release) }
        }
        Ok(Some(old)) => reviewer.check(new, Earlier::Was(old))?,
        Ok(None) => reviewer.check(new, Earlier::Absent)?,
        Err(error) => reviewer.check(new, Earlier::Unreadable(error))?,
    };
    Ok(Run { releases: vec![checked], ..Run::default() })
}

/// The present releases in their order, then those that could not be read, and those that are gone last.
pub(crate) fn review_all(
    pipeline: Pipeline<'_>,
    revision: &Revision,
    old: &Result<Discovery>,
    mut new: Discovery,
) -> Result<Run> {
    let (none, reviewer) = (Discovery::default(), Reviewer { pipeline, revision });
    let olds = old.as_ref().unwrap_or(&none);
    let old_jobs: Vec<Job> = olds.releases.iter().map(|it| Job { release: it.release.clone(), given: None }).collect();
    let [old_keys, new_keys] =
        [olds, &new].map(|side| side.releases.iter().map(|it| keys(it, revision)).collect::<Vec<_>>());
    let partners = pair_up(&old_keys, &new_keys);

    let (mut comparer, mut earlier, mut unchanged) = (Comparer::new(pipeline.setup), Vec::new(), Vec::new());
    for (position, (planned, partner)) in std::mem::take(&mut new.releases).into_iter().zip(&partners).enumerate() {
        let partner = partner.map(|index| &old_jobs[index]);
        if partner.is_some_and(|old| comparer.are_same(&old.release, &planned.release)) {
            unchanged.push((position, named(Checked::unchecked(&planned.release), &planned, State::Unchanged)));
            new.left_out.push(planned);
            continue;
        }
        let error = || old.as_ref().err().or_else(|| unread::error_of(&planned.release, &olds.rest, revision));
        earlier.push(partner.map_or_else(|| error().map_or(Earlier::Absent, Earlier::Unreadable), Earlier::Was));
        new.releases.push(planned);
    }
    let paired: FxHashSet<usize> = partners.into_iter().flatten().collect();
    // A release that cannot be read any more is an error, and has not gone away.
    let is_gone = |index: &usize| {
        !paired.contains(index) && unread::error_of(&old_jobs[*index].release, &new.rest, revision).is_none()
    };
    let gone: Vec<usize> = (0..old_jobs.len()).filter(is_gone).collect();
    let unread = unread::take_old(&mut new.rest, &olds.rest, revision);

    let mut run = pipeline.check_discovered_by(new, &|index, job| reviewer.check(job, earlier[index]))?;
    // What is left without a state could not be checked.
    run.releases.iter_mut().for_each(|release| _ = release.base.get_or_insert(State::Changed.into()));
    settle_shared_lines(&mut run.releases);
    unchanged.into_iter().for_each(|(position, release)| run.releases.insert(position, release));
    run.releases.extend(unread);
    let removed = |&index: &usize| named(reviewer.removed(&old_jobs[index]), &olds.releases[index], State::Removed);
    run.releases.extend(pipeline.each(&gone, removed)?);
    Ok(run)
}

fn named(checked: Checked, planned: &Planned, state: State) -> Checked {
    Checked { variant: planned.variant.clone(), parent: planned.parent.clone(), base: Some(state.into()), ..checked }
}

/// What a release is known by. Overlays and environments give one name to several, which their files tell apart.
fn keys(Planned { release, variant, .. }: &Planned, revision: &Revision) -> [String; 6] {
    let file = |place: &Place| revision.name_of(&place.source);
    let layer_file = |layer: &Layer| match &layer.content {
        Content::Tree(tree) | Content::Discarded { tree, .. } => file(&tree.place),
        Content::Assignments(all) => all.first().map(|it| file(&it.place)).unwrap_or_default(),
        Content::ChartFile { path, .. } => path.clone(),
        Content::Unknown { place, .. } => file(place),
    };
    let (title, chart) = (title(release.namespace.as_deref(), &release.name), &release.chart.name);
    let files: Vec<String> = release.layers.iter().map(layer_file).collect();
    let declared = release.declared.as_ref().map(file).unwrap_or_default();
    [
        format!("{title} {variant:?} {declared} {files:?} {:?}", inputs::values(release)),
        format!("{title} {declared} {files:?}"),
        format!("{title} {variant:?} {declared} {:?}", files.iter().rfind(|file| **file != declared)),
        format!("{title} {variant:?} {declared}"),
        format!("{title} {variant:?}"),
        format!("{chart} {variant:?} {declared} {files:?}"),
    ]
}

/// A line that several releases read is no finding, and no idle edit, if it counts in any of them.
fn settle_shared_lines(releases: &mut [Checked]) {
    let line = |place: &Place| (place.source.name.clone(), place.start());
    let mut effective = FxHashSet::default();
    for release in releases.iter_mut() {
        // To be printed into another release's values is no effect in itself.
        let handed: FxHashSet<_> = release.handed.iter().filter(|it| !it.is_read).map(|it| line(&it.place)).collect();
        for value in &mut release.values {
            value.marks.new &= !value.used_elsewhere;
            let counts = value.used_elsewhere || !(value.marks.changes_nothing || handed.contains(&line(&value.place)));
            effective.extend((value.marks.edited && counts).then(|| line(&value.place)));
        }
    }
    for release in releases {
        release.retain_idle(|place| !effective.contains(&line(place)));
    }
}
