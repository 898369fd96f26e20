//! `--fix` and `--prune`: edits the files in memory, and keeps the edits that every release then bears out.

mod footing;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Job;
use crate::confirm::UNREPEATED_FLAGS;
use crate::edit::{self, Change};
use crate::error::Result;
use crate::findings::Value;
use crate::fix::{self, Draft, Edit, file_of};
use crate::limits::REWRITE_TRIALS;
use crate::outcome::{Checked, Judged, Run};
use crate::path::KeyPath;
use crate::sift::{Answer, Sifted};
use crate::unsaved::{self, FileId};

/// One round can leave a single candidate for a key that had two, or an anchor with no alias.
const ROUNDS: usize = 4;
const UNCHECKED: &str = "a release that was not checked reads this file too";
const UNREAD: &str = "a release that could not be read may use this file too: mend that one first";
const UNTESTED: &str = "the renders ran out before it was tried apart from a change that does harm";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Task {
    Fix,
    Prune,
}

/// A release without the flags that would hide an edit's effect, or that a trial must not repeat.
pub(crate) fn whole(job: &Job) -> Job {
    let mut job = job.clone();
    job.release.flags.retain(|flag| !UNREPEATED_FLAGS.contains(&flag.split('=').next().unwrap_or_default()));
    job
}

/// The edits so far, none of them written yet.
pub(crate) struct Rehearsal<'a> {
    /// Reads and checks every release, with its [`crate::outcome::Footing`].
    check: &'a dyn Fn() -> Result<Run>,
    /// The releases as the drafts have them.
    pub run: Run,
    /// Each with the source that is on disk.
    pub drafts: Vec<Draft>,
    /// Those that were made, and those that were refused in the end.
    pub edits: Vec<Edit>,
    /// Why Helm turned a key's change down, so that no later round tries it again.
    turned_down: FxHashMap<(FileId, KeyPath), String>,
}

impl<'a> Rehearsal<'a> {
    pub fn start(check: &'a dyn Fn() -> Result<Run>) -> Result<Self> {
        Ok(Self { check, run: check()?, drafts: Vec::new(), edits: Vec::new(), turned_down: FxHashMap::default() })
    }

    pub fn perform(&mut self, task: Task) {
        for round in 1..=ROUNDS {
            let mut edits = self.propose(task);
            let accepted = self.try_out(task, &mut edits);
            let is_last = accepted.is_none() || round == ROUNDS;
            self.edits.extend(edits.into_iter().filter(|edit| is_last || edit.refusal.is_none()));
            let Some((drafts, run)) = accepted else { break };
            (self.drafts, self.run) = (drafts, run);
        }
    }

    /// The edits that the releases want, with those refused that need no trial.
    fn propose(&self, task: Task) -> Vec<Edit> {
        let mut edits = fix::agreed(self.run.releases.iter().map(|release| task.wishes(release)));
        let spared: FxHashSet<FileId> = self.run.spared.iter().filter_map(|path| FileId::of(path)).collect();
        let unrendered = self.run.releases.iter().filter(|release| task == Task::Prune && release.manifests.is_none());
        let unconfirmable = files_read(unrendered);
        // Values that stand in a release's own declaration are not for another release to name.
        let declarations = self.run.releases.iter().filter_map(|release| release.declared.as_ref());
        let declaring: FxHashSet<FileId> = declarations.filter_map(|place| file_of(&place.source)).collect();
        for of_file in edits.chunk_by_mut(|a, b| a.file == b.file) {
            let Edit { file, change, .. } = &of_file[0];
            let obstacle = edit::obstacle(&change.place.source)
                .or(spared.contains(file).then_some(UNCHECKED))
                .or((self.run.has_unread && !declaring.contains(file)).then_some(UNREAD))
                .or(unconfirmable.contains(file).then_some("Helm cannot render a release that reads this file"));
            for edit in of_file.iter_mut().filter(|edit| edit.refusal.is_none()) {
                let earlier = self.turned_down.get(&(edit.file.clone(), edit.change.from.clone()));
                edit.refusal = obstacle.map(str::to_owned).or(earlier.cloned());
            }
        }
        edits
    }

    /// Refuses the edits that do harm, and gives the files and the releases with the others made.
    fn try_out(&mut self, task: Task, edits: &mut [Edit]) -> Option<(Vec<Draft>, Run)> {
        if fix::drafts(edits).is_empty() {
            return None;
        }
        let open: Vec<usize> = (0..edits.len()).filter(|&index| edits[index].refusal.is_none()).collect();
        let mut harm = match self.trial(task, edits, &open) {
            Ok(accepted) => return Some(accepted),
            Err(harm) => harm,
        };
        if task == Task::Prune && self.learn_chance() {
            harm = match self.trial(task, edits, &open) {
                Ok(accepted) => return Some(accepted),
                Err(harm) => harm,
            };
        }
        let (suspects, others): (Vec<usize>, Vec<usize>) =
            open.iter().partition(|&&index| harm.files.contains(&edits[index].file));
        let (mut sifted, mut accepted, mut trials) = (Sifted::default(), None, 0);
        let mut test = |chosen: &[usize]| {
            trials += 1;
            match (trials <= REWRITE_TRIALS).then(|| self.trial(task, edits, chosen)) {
                Some(Ok(result)) => {
                    accepted = Some(result);
                    Answer::Passes
                }
                Some(Err(harm)) => Answer::Fails(harm.reason),
                None => Answer::Unanswered,
            }
        };
        sifted.add(&others, &mut test);
        sifted.add(&suspects, &mut test);
        let untested = sifted.untested.into_iter().map(|(index, _)| (index, UNTESTED.to_owned()));
        for (index, reason) in sifted.faulty.into_iter().chain(untested) {
            let edit = &mut edits[index];
            self.turned_down.insert((edit.file.clone(), edit.change.from.clone()), reason.clone());
            edit.refusal = Some(reason);
        }
        accepted
    }

    /// Checks every release with the chosen edits made.
    fn trial(&self, task: Task, edits: &[Edit], chosen: &[usize]) -> std::result::Result<(Vec<Draft>, Run), Harm> {
        let mut chosen = chosen.to_vec();
        chosen.sort_unstable();
        let mut chosen: Vec<Edit> = chosen.into_iter().map(|index| edits[index].clone()).collect();
        let mut drafts = self.drafts.clone();
        for new in fix::drafts(&mut chosen) {
            match drafts.iter_mut().find(|draft| draft.file == new.file) {
                Some(draft) => draft.text = new.text,
                None => drafts.push(new),
            }
        }
        let harm = |reason: String| Harm { reason, files: FxHashSet::default() };
        // A key may be free to move only once another has.
        if let Some(reason) = chosen.into_iter().find_map(|edit| edit.refusal) {
            return Err(harm(reason));
        }
        let run =
            self.check_with(&drafts).map_err(|error| harm(format!("the run would then fail: {}", error.message)))?;
        let harmed: Vec<(&Checked, String)> =
            pairs(&self.run, &run).filter_map(|(before, after)| Some((before, task.harm(before, after)?))).collect();
        match harmed.first() {
            Some((_, reason)) => Err(Harm { reason: reason.clone(), files: files_read(harmed.iter().map(|it| it.0)) }),
            None => Ok((drafts, run)),
        }
    }

    fn check_with(&self, drafts: &[Draft]) -> Result<Run> {
        unsaved::with(drafts.iter().filter_map(Draft::stand_in).collect(), self.check)
    }

    /// Renders the same files again, and says whether that showed any chance which the trace had missed.
    fn learn_chance(&mut self) -> bool {
        let Ok(again) = self.check_with(&self.drafts) else { return false };
        let mut has_learned = false;
        for (release, again) in self.run.releases.iter_mut().zip(&again.releases) {
            if let (Some(footing), Some(again)) = (&mut release.footing, &again.footing) {
                has_learned |= !footing.is_same(again);
                footing.learn_chance(again);
            }
        }
        has_learned
    }
}

/// Why some edits must not be made together.
struct Harm {
    reason: String,
    /// The files that the harmed releases read.
    files: FxHashSet<FileId>,
}

impl Task {
    /// Each value of a release, with the change that this task wants for it.
    fn wishes(self, release: &Checked) -> Vec<(&Value, Option<Change>)> {
        let is_repeat =
            |value: &Value| release.footing.as_ref().is_some_and(|it| it.repeats.contains(&value.entry.leaf));
        let wish = |value: &Value| match self {
            Self::Fix => fix::wanted_move(value),
            Self::Prune => (value.is_editable && is_repeat(value)).then(|| Change {
                place: value.place.clone(),
                from: value.path.clone(),
                to: None,
            }),
        };
        release.values.iter().map(|Judged { value, .. }| (value, wish(value))).collect()
    }

    /// What is worse about a release `after` the edits.
    fn harm(self, before: &Checked, after: Option<&Checked>) -> Option<String> {
        let (old, new) = (before.footing.as_ref()?, after.and_then(|after| after.footing.as_ref()));
        match new {
            Some(new) if new.works || !old.works => {
                (self == Self::Prune && !old.is_same(new)).then(|| "the release would not stay the same".to_owned())
            }
            _ => Some(match after.and_then(|after| after.error.as_ref()) {
                Some(error) => {
                    format!("with the change, {}", error.message.split_whitespace().collect::<Vec<_>>().join(" "))
                }
                None => "Helm would then fail".to_owned(),
            }),
        }
    }
}

/// Each release of `before`, with itself in `after`. An edit may add a release, such as a nested one.
fn pairs<'r>(before: &'r Run, after: &'r Run) -> impl Iterator<Item = (&'r Checked, Option<&'r Checked>)> {
    let mut by_title: FxHashMap<String, Vec<&Checked>> = FxHashMap::default();
    after.releases.iter().rev().for_each(|release| by_title.entry(release.title()).or_default().push(release));
    before.releases.iter().map(move |release| (release, by_title.get_mut(&release.title()).and_then(Vec::pop)))
}

fn files_read<'r>(releases: impl Iterator<Item = &'r Checked>) -> FxHashSet<FileId> {
    let sources = releases.flat_map(|release| &release.values).map(|value| &value.place.source);
    let by_name: FxHashMap<&str, _> = sources.map(|source| (source.name.as_str(), source)).collect();
    by_name.into_values().filter_map(|source| file_of(source)).collect()
}
