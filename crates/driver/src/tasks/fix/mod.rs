//! `--fix` and `--prune`: edits the files in memory, checks every release again, and keeps the edits that harm none.

pub mod edits;
pub mod migrate;
mod obstacles;
pub mod patch;
pub mod prune;
pub mod readers;
mod render_baseline;
pub mod save;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use values_why_base::bisect::{Answer, Bisection};
use values_why_base::edit::Change;
use values_why_base::error::Result;
use values_why_base::limits::REWRITE_TRIALS;
use values_why_base::path::KeyPath;
use values_why_base::source::Origin;
use values_why_base::system::{FileId, Overlay};

use self::edits::{Draft, Edit, file_of};
use self::obstacles::Obstacles;
use crate::findings::{ReleaseReport, Report, ValueReport};
use crate::helm::flags::Property;
use crate::pipeline::Job;

/// The most rounds of edits.
/// One round can enable more: it may leave one suggestion for a key that had two, or an anchor with no alias.
const ROUNDS: usize = 4;
const UNTESTED: &str = "the renders ran out before it was tried apart from a change that does harm";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    Fix,
    /// Also the edits that have been tried, and are not sure.
    UnsafeFix,
    Prune,
    /// Rewrites the files for the chart of `--upgrade-to`.
    Migrate,
}

/// A release without the flags that would hide an edit's effect, or that a trial must not repeat.
pub fn without_unrepeated_flags(job: &Job) -> Job {
    let mut job = job.clone();
    job.release.flags.retain(|flag| !Property::Unrepeated.is_of(flag));
    job
}

/// The releases and other programs that read the files, with any unsaved edits in place.
pub trait Repository {
    /// The overlay through which all the releases read their files.
    fn overlay(&self) -> &Overlay;
    /// Checks the releases that the command line names, each with its [`crate::findings::RenderBaseline`].
    fn named_releases(&self) -> Result<Report>;
    /// Finds and checks whatever else reads `files`.
    fn other_readers(&self, named: &Report, files: &[PathBuf], task: Task) -> Result<OtherReaders>;
    /// Why a key of `file` must not be moved or deleted, if another tool addresses it.
    fn why_key_stays(&self, change: &Change, file: &Path) -> Option<String>;
}

/// What a repository holds beside the releases that the command line names.
#[derive(Default)]
pub struct OtherReaders {
    /// The releases that are given one of the files. They propose no edit, but must agree to each.
    pub checked: Vec<ReleaseReport>,
    /// The files that something may read which cannot be checked, each with the reason.
    pub protected: FxHashMap<FileId, String>,
    /// The inputs of every other release, with its title. A template may compute them from one of the files.
    pub other_inputs: FxHashMap<String, String>,
    /// How many declarations cannot be read.
    pub broken: usize,
}

/// All the readers of the files, with some edits made.
struct Trial {
    drafts: Vec<Draft>,
    run: Report,
    others: OtherReaders,
}

/// The edits so far, none of them written yet.
pub struct DryRun<'a> {
    repository: &'a dyn Repository,
    /// The report on the releases, with the drafts in place of their files.
    pub run: Report,
    /// The files that the present task may edit. `others` holds their other readers, with the drafts in place.
    files: Vec<PathBuf>,
    others: OtherReaders,
    /// The new text of each edited file, with the source that is on disk.
    pub drafts: Vec<Draft>,
    /// The edits that were made, and those that were still refused in the last round.
    pub edits: Vec<Edit>,
    /// Refuses further edits, before they are tried.
    pub veto: Option<fn(&Report, &mut [Edit])>,
    /// Why a trial refused a key's change, so that no later round tries it again.
    refused: FxHashMap<(FileId, KeyPath), String>,
}

impl<'a> DryRun<'a> {
    pub fn start(repository: &'a dyn Repository) -> Result<Self> {
        Ok(Self {
            repository,
            run: repository.named_releases()?,
            files: Vec::new(),
            others: OtherReaders::default(),
            drafts: Vec::new(),
            edits: Vec::new(),
            veto: None,
            refused: FxHashMap::default(),
        })
    }

    pub fn perform(&mut self, task: Task) {
        self.files.clear();
        // Once the values have moved, the old chart says nothing more about them.
        let rounds = if task == Task::Migrate { 1 } else { ROUNDS };
        for round in 1..=rounds {
            self.find_other_readers(task);
            let mut edits = self.propose(task);
            if let Some(veto) = self.veto {
                veto(&self.run, &mut edits);
            }
            let accepted = self.try_out(task, &mut edits);
            let is_last = accepted.is_none() || round == rounds;
            self.edits.extend(edits.into_iter().filter(|edit| is_last || edit.refusal.is_none()));
            let Some(trial) = accepted else { break };
            self.drafts = trial.drafts;
            self.run = trial.run;
            self.others = trial.others;
        }
    }

    /// Searches the repository, if the named releases want a file edited whose readers are not known yet.
    fn find_other_readers(&mut self, task: Task) {
        let known = self.files.len();
        for change in self.wanted(task) {
            if let Origin::File(path) = &change.place.source.origin
                && !self.files.contains(path)
            {
                self.files.push(path.clone());
            }
        }
        if self.files.len() == known {
            return;
        }
        let found = with_drafts(self.repository.overlay(), &self.drafts, || {
            self.repository.other_readers(&self.run, &self.files, task)
        });
        self.others = found.unwrap_or_else(|error| {
            let reason = format!("its other readers cannot be sought: {}", error.message);
            let files = self.files.iter().filter_map(|path| FileId::of(path));
            OtherReaders { protected: files.map(|file| (file, reason.clone())).collect(), ..OtherReaders::default() }
        });
    }

    /// The changes that the named releases want.
    fn wanted(&self, task: Task) -> Vec<Change> {
        self.run
            .releases
            .iter()
            .flat_map(|release| task.wanted_changes(release))
            .filter_map(|(_, change)| change)
            .collect()
    }

    /// The edits that the releases want. Those that can be refused without a trial are refused already.
    fn propose(&self, task: Task) -> Vec<Edit> {
        let readers = self.run.releases.iter().chain(&self.others.checked);
        let mut edits = edits::agreed(readers.map(|release| task.wanted_changes(release)));
        let key = |change: &Change| (file_of(&change.place.source), change.place.start(), change.from.clone());
        let wanted: FxHashSet<_> = self.wanted(task).iter().map(key).collect();
        edits.retain(|edit| wanted.contains(&key(&edit.change)) && !self.rewrites_moved_value(edit));
        let obstacles = Obstacles::new(task, &self.run, &self.others);
        for of_file in edits.chunk_by_mut(|a, b| a.file == b.file) {
            let source = Arc::clone(&of_file[0].change.place.source);
            let obstacle = obstacles.of(&of_file[0].file, &source);
            for edit in of_file.iter_mut().filter(|edit| edit.refusal.is_none()) {
                let earlier = self.refused.get(&(edit.file.clone(), edit.change.from.clone()));
                edit.refusal = obstacle.clone().or(earlier.cloned()).or_else(|| match &source.origin {
                    Origin::File(path) => self.repository.why_key_stays(&edit.change, path),
                    _ => None,
                });
            }
        }
        edits
    }

    /// Whether an edit changes a value that an earlier round has moved as it is, which is what the report advised.
    fn rewrites_moved_value(&self, edit: &Edit) -> bool {
        let has_moved_it =
            |earlier: &Edit| earlier.file == edit.file && earlier.change.to.as_ref() == Some(&edit.change.from);
        edit.change.value.is_some() && self.edits.iter().any(has_moved_it)
    }

    /// Refuses the edits that do harm, and returns the trial in which the others are made.
    fn try_out(&mut self, task: Task, edits: &mut [Edit]) -> Option<Trial> {
        if edits::drafts(edits).is_empty() {
            return None;
        }
        let open: Vec<usize> = (0..edits.len()).filter(|&index| edits[index].refusal.is_none()).collect();
        let mut harm = match self.trial(task, edits, &open) {
            Ok(accepted) => return Some(accepted),
            Err(harm) => harm,
        };
        if task == Task::Prune && self.learn_random_output() {
            harm = match self.trial(task, edits, &open) {
                Ok(accepted) => return Some(accepted),
                Err(harm) => harm,
            };
        }
        let (suspects, others): (Vec<usize>, Vec<usize>) =
            open.iter().partition(|&&index| harm.files.contains(&edits[index].file));
        let mut bisection = Bisection::default();
        let mut accepted = None;
        let mut trials = 0;
        let mut test = |chosen: &[usize]| {
            trials += 1;
            if trials > REWRITE_TRIALS {
                return Answer::Unanswered;
            }
            match self.trial(task, edits, chosen) {
                Ok(result) => {
                    accepted = Some(result);
                    Answer::Passes
                }
                Err(harm) => Answer::Fails(harm.reason),
            }
        };
        bisection.add(&others, &mut test);
        bisection.add(&suspects, &mut test);
        let untested = bisection.untested.into_iter().map(|(index, _)| (index, UNTESTED.to_owned()));
        for (index, reason) in bisection.faulty.into_iter().chain(untested) {
            let edit = &mut edits[index];
            self.refused.insert((edit.file.clone(), edit.change.from.clone()), reason.clone());
            edit.refusal = Some(reason);
        }
        accepted
    }

    /// Checks every release with the chosen edits made.
    fn trial(&self, task: Task, edits: &[Edit], chosen: &[usize]) -> std::result::Result<Trial, Harm> {
        let mut chosen = chosen.to_vec();
        chosen.sort_unstable();
        let mut chosen: Vec<Edit> = chosen.into_iter().map(|index| edits[index].clone()).collect();
        let mut drafts = self.drafts.clone();
        for new in edits::drafts(&mut chosen) {
            match drafts.iter_mut().find(|draft| draft.file == new.file) {
                Some(draft) => draft.text = new.text,
                None => drafts.push(new),
            }
        }
        let harm = |reason: String| Harm { reason, files: FxHashSet::default() };
        // An edit may be refused in a subset, since a key may be free to move only once another has moved.
        if let Some(reason) = chosen.into_iter().find_map(|edit| edit.refusal) {
            return Err(harm(reason));
        }
        let after = self.check_with(task, drafts);
        let after = after.map_err(|error| harm(format!("the run would then fail: {}", error.message)))?;
        let harmed: Vec<(&ReleaseReport, String)> = pairs(&self.run.releases, &after.run.releases)
            .chain(pairs(&self.others.checked, &after.others.checked))
            .filter_map(|(before, after)| Some((before, task.harm(before, after)?)))
            .collect();
        if let Some((_, reason)) = harmed.first() {
            return Err(Harm { reason: reason.clone(), files: files_read(harmed.iter().map(|it| it.0)) });
        }
        if after.others.broken > self.others.broken {
            return Err(harm("another release of the repository could then not be read".to_owned()));
        }
        let changed = self.others.other_inputs.iter().filter(|(it, _)| !after.others.other_inputs.contains_key(*it));
        match changed.map(|(_, title)| title).min() {
            Some(title) => Err(harm(format!("the release {title} computes its values from this key"))),
            None => Ok(after),
        }
    }

    fn check_with(&self, task: Task, drafts: Vec<Draft>) -> Result<Trial> {
        let (run, others) = with_drafts(self.repository.overlay(), &drafts, || {
            let run = self.repository.named_releases()?;
            let others = self.repository.other_readers(&run, &self.files, task)?;
            Ok((run, others))
        })?;
        Ok(Trial { drafts, run, others })
    }

    /// Renders the same files again, and returns whether that showed random output which the trace had missed.
    fn learn_random_output(&mut self) -> bool {
        let Ok(again) = self.check_with(Task::Prune, self.drafts.clone()) else { return false };
        let mut has_learned = false;
        let releases = self.run.releases.iter_mut().chain(&mut self.others.checked);
        for (release, again) in releases.zip(again.run.releases.iter().chain(&again.others.checked)) {
            if let (Some(render_baseline), Some(again)) = (&mut release.render_baseline, &again.render_baseline) {
                has_learned |= !render_baseline.is_same(again);
                render_baseline.learn_random_output(again);
            }
        }
        has_learned
    }
}

fn with_drafts<T>(overlay: &Overlay, drafts: &[Draft], work: impl FnOnce() -> Result<T>) -> Result<T> {
    overlay.with(drafts.iter().filter_map(Draft::overlay_file).collect(), work)
}

/// Why some edits must not be made together.
struct Harm {
    reason: String,
    /// The files that the harmed releases read.
    files: FxHashSet<FileId>,
}

impl Task {
    /// Each value of a release, with the change that this task wants for it.
    fn wanted_changes(self, release: &ReleaseReport) -> Vec<(&ValueReport, Option<Change>)> {
        let is_repeat = |value: &ValueReport| {
            release.render_baseline.as_ref().is_some_and(|it| it.repeats.contains(&value.assessment.leaf))
        };
        let wanted = |value: &ValueReport| match self {
            Self::Fix => edits::wanted_move(value),
            // A chart's own values are edited on a guess only where their findings are shown.
            Self::UnsafeFix if value.is_default && !release.shows_defaults => edits::wanted_move(value),
            Self::UnsafeFix => edits::wanted_edit(value),
            Self::Prune if value.is_editable && is_repeat(value) => Some(Change::deleting(&value.place, &value.path)),
            Self::Prune => None,
            Self::Migrate => migrate::wanted_change(release, value),
        };
        release.values.iter().map(|value| (value, wanted(value))).collect()
    }

    /// What is worse about a release `after` the edits.
    fn harm(self, before: &ReleaseReport, after: Option<&ReleaseReport>) -> Option<String> {
        if self == Self::Migrate && before.upgrade.is_some() {
            return migrate::harm(before, after);
        }
        let old = before.render_baseline.as_ref()?;
        let new = after.and_then(|after| after.render_baseline.as_ref());
        match new {
            Some(new) if new.works || !old.works => {
                if self == Self::Prune && !old.is_same(new) {
                    Some("the release would not stay the same".to_owned())
                } else {
                    None
                }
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

/// Pairs each release of `before` with the same release in `after`. An edit may add a release, such as a nested one.
fn pairs<'r>(
    before: &'r [ReleaseReport],
    after: &'r [ReleaseReport],
) -> impl Iterator<Item = (&'r ReleaseReport, Option<&'r ReleaseReport>)> {
    let mut by_title: FxHashMap<String, Vec<&ReleaseReport>> = FxHashMap::default();
    for release in after.iter().rev() {
        by_title.entry(release.title()).or_default().push(release);
    }
    before.iter().map(move |release| (release, by_title.get_mut(&release.title()).and_then(Vec::pop)))
}

fn files_read<'r>(releases: impl Iterator<Item = &'r ReleaseReport>) -> FxHashSet<FileId> {
    let sources = releases.flat_map(|release| &release.values).map(|value| &value.place.source);
    let by_name: FxHashMap<&str, _> = sources.map(|source| (source.name.as_str(), source)).collect();
    by_name.into_values().filter_map(|source| file_of(source)).collect()
}
