//! What an editor shows of its open files, in terms of no protocol.
//!
//! A [`Session`] takes each edit at once and only notes the work that follows from it. The caller runs that work, one
//! [`Task`] at a time, and may cancel it when newer text comes.

mod actions;
mod completion;
mod copies;
mod cursor;
mod diagnostics;
mod document;
mod edits;
mod lookup;
mod readers;
mod scope;
mod watch;
mod workspace;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use values_why_analysis::Analysis;
use values_why_analysis::secrets::{Disclosure, Redaction};
use values_why_analysis::verdict::Verdict;
use values_why_base::error::{Error, ErrorKind, Result};
use values_why_base::limits::FILE_BYTES;
use values_why_base::source::Source;
use values_why_base::system::System;
use values_why_engine::release::{Layer, Release};

pub use self::actions::{Action, Operation};
pub use self::completion::{Completion, Completions};
use self::copies::Copies;
use self::diagnostics::Checked;
pub use self::diagnostics::{Diagnostic, Severity};
use self::document::{Document, Work};
pub use self::edits::Replacement;
pub use self::lookup::Hover;
use self::readers::Releases;
use self::watch::Watcher;
use self::workspace::Workspace;
use crate::Driver;
use crate::discovery::Search;
use crate::findings::ReportOptions;
use crate::git::Git;
use crate::pipeline::{Job, Pipeline, Setup};
use crate::resources::{Canceller, Resources};
use crate::settings::{self, Policy};

/// Past this many changed files, forgetting all that was read is quicker than forgetting each.
const MANY_CHANGES: usize = 20;

/// What the user's flags say. Each is asked for again and again, since the files behind it may change.
pub trait Flags: Send + Sync {
    /// A driver that downloads nothing.
    fn driver(&self, resources: &Resources) -> Result<Driver>;

    fn policy(&self, system: &dyn System) -> Result<Policy>;

    /// The values that every release gets on top of its own.
    fn layers(&self, driver: &Driver) -> Result<Vec<Layer>>;

    fn search<'a>(
        &'a self,
        paths: &'a [PathBuf],
        layers: &'a [Layer],
        is_excluded: &'a (dyn Fn(&Path) -> bool + Sync),
        driver: &Driver,
    ) -> Result<Search<'a>>;
}

pub struct Options {
    /// Where releases are looked for.
    pub folders: Vec<PathBuf>,
    /// Whether the user may ask for a missing chart to be downloaded.
    pub may_download: bool,
    pub confirms: bool,
    pub redaction: Redaction,
}

pub struct Session {
    /// The one that was touched last comes last.
    documents: Vec<Document>,
    workspace: Workspace,
    watcher: Watcher,
    copies: Copies,
    options: Options,
    /// It owns the copies of the repositories that the user has asked to download.
    online_git: Arc<Git>,
    driver: Driver,
}

/// A piece of work on one document.
pub struct Task {
    pub path: PathBuf,
    work: Work,
}

impl Session {
    pub fn new(resources: &Resources, flags: Arc<dyn Flags>, options: Options) -> Result<Self> {
        Ok(Self {
            documents: Vec::new(),
            driver: flags.driver(resources)?,
            workspace: Workspace::new(flags, options.folders.clone()),
            watcher: Watcher::start(options.folders.clone())?,
            copies: Copies::new(resources),
            online_git: Arc::new(Git::new(resources, false, None)),
            options,
        })
    }

    /// The text of an open file.
    pub fn source(&self, path: &Path) -> Option<Arc<Source>> {
        Some(Arc::clone(&self.documents[self.position(path).ok()?].source))
    }

    pub fn open(&mut self, path: &Path, text: &str) {
        if self.copies.contains(path) {
            return;
        }
        self.documents.retain(|document| document.file.path != path);
        let is_as_saved = self.driver.system().read(path).is_ok_and(|bytes| bytes == text.as_bytes());
        if is_as_saved {
            self.driver.resources.overlay.set(path, text.into());
        } else {
            self.driver.set_unsaved_text(path, text);
            self.workspace.forget_declared();
        }
        self.documents.push(Document::new(&self.driver.resources.host.system, path, text));
        if !is_as_saved {
            self.recheck_dependents();
        }
    }

    pub fn edit(&mut self, path: &Path, text: &str) {
        let Ok(position) = self.position(path) else { return };
        self.documents[position..].rotate_left(1);
        let last = self.documents.len() - 1;
        self.set_text(last, text);
        let document = &mut self.documents[last];
        document.typed = Arc::clone(&document.source);
        document.is_saved = false;
        document.outdate();
        self.recheck_dependents();
    }

    pub fn save(&mut self, path: &Path) {
        let Ok(position) = self.position(path) else { return };
        self.documents[position..].rotate_left(1);
        for document in &mut self.documents {
            document.is_saved = document.file.path == path;
        }
        self.refresh(&[path.to_owned()]);
    }

    pub fn close(&mut self, path: &Path) {
        let Ok(position) = self.position(path) else { return };
        let closed = self.documents.remove(position);
        self.driver.resources.overlay.remove(path);
        if !self.driver.system().read(path).is_ok_and(|bytes| bytes == closed.source.text.as_bytes()) {
            self.refresh(&[path.to_owned()]);
        }
    }

    /// Takes in files that have been changed, made or removed. An open file's text stays the editor's.
    pub fn changed_on_disk(&mut self, mut paths: Vec<PathBuf>) {
        // A save has been taken in already.
        paths.retain(|path| !self.documents.iter().any(|document| document.is_saved && document.file.is(path)));
        if !paths.is_empty() {
            self.refresh(&paths);
        }
    }

    /// Takes in what the other threads have found. Call it whenever the editor has been quiet for a moment.
    pub fn catch_up(&mut self) {
        let inputs = self.documents.iter().flat_map(|document| &document.inputs);
        self.watcher.keep_only(&inputs.collect::<Vec<_>>());
        self.changed_on_disk(self.watcher.changes());
        if !self.documents.is_empty() && self.workspace.advance_search() {
            self.documents.iter_mut().for_each(Document::look_for_readers_again);
        }
    }

    /// Starts a task or a request, which the result can cancel.
    pub fn begin(&mut self) -> Canceller {
        self.driver.begin_check()
    }

    /// The most urgent work: the file that was typed in last comes first, and Helm last.
    pub fn next_task(&mut self) -> Option<Task> {
        let waiting = self.documents.iter_mut().rev().filter(|document| !document.pending.is_empty());
        let document = waiting.min_by_key(|document| document.pending.first().copied())?;
        Some(Task { work: document.pending.pop_first()?, path: document.file.path.clone() })
    }

    /// The check that must run before a document's quick fixes are those of its text.
    pub fn task_before_fixes(&mut self, path: &Path) -> Option<Task> {
        let position = self.position(path).ok()?;
        let pending = &mut self.documents[position].pending;
        if pending.remove(&Work::Trace) | pending.remove(&Work::Advise) {
            return Some(Task { path: path.to_owned(), work: Work::Advise });
        }
        None
    }

    /// The document's new diagnostics, if the task gives any. A cancelled task is put back.
    pub fn run(&mut self, task: &Task) -> Option<Vec<Diagnostic>> {
        let position = self.position(&task.path).ok()?;
        if task.work == Work::Preview {
            // A chart that no longer renders keeps its last preview, and the diagnostics say why.
            if self.preview(&task.path).is_err_and(|error| error.kind == ErrorKind::Cancelled) {
                self.documents[position].pending.insert(task.work);
            }
            return None;
        }
        let checked = self.check(position, task.work);
        let document = &mut self.documents[position];
        let checked = match checked {
            Ok(checked) => checked,
            Err(error) if error.kind == ErrorKind::Cancelled => {
                document.pending.insert(task.work);
                return None;
            }
            Err(error) => Checked::failed(document, &error),
        };
        if task.work == Work::Trace && checked.may_get_advice() {
            document.pending.insert(Work::Advise);
        }
        let is_known = task.work == Work::Advise && document.checked.as_ref().is_some_and(|it| it.looks_like(&checked));
        let checked = document.checked.insert(checked);
        if is_known { None } else { Some(checked.diagnostics.clone()) }
    }

    /// After a panic, puts back what a request may have replaced, and forgets all that was read.
    pub fn recover(&mut self) {
        for document in &mut self.documents {
            document.source = Arc::clone(&document.typed);
            self.driver.resources.overlay.set(&document.file.path, document.source.text.clone().into());
        }
        self.driver.fetcher.offline = true;
        self.driver.fetcher.git = Arc::new(Git::new(&self.driver.resources, true, None));
        self.driver.fetcher.forget_charts();
        self.workspace.forget_declared();
    }

    /// A file that an editor can open for a text: its own, or a read-only copy if it is in a packed chart.
    pub fn file_of(&mut self, source: &Source) -> Option<PathBuf> {
        match source.path() {
            Some(path) => Some(path.to_owned()),
            None => self.copies.of_chart_file(source),
        }
    }

    fn position(&self, path: &Path) -> Result<usize> {
        let position = self.documents.iter().position(|document| document.file.path == path);
        position.ok_or_else(|| Error::new(format!("{} is not open", path.display())))
    }

    fn set_text(&mut self, position: usize, text: &str) {
        let document = &mut self.documents[position];
        document.source = document.file.source(text);
        self.driver.resources.overlay.set(&document.file.path, text.into());
        self.workspace.forget_declared();
        // Any other file is read afresh by each check. What else was made from it can wait until it is saved.
        if document.role.is_part_of_chart() {
            self.driver.fetcher.invalidate(&document.file.identity);
        }
    }

    /// Notes the work for the documents whose releases may read the one that was touched last.
    fn recheck_dependents(&mut self) {
        let Some((edited, others)) = self.documents.split_last_mut() else { return };
        for other in others {
            if edited.role.is_part_of_chart() || other.inputs.iter().any(|input| edited.file.is(input)) {
                other.last_completions = None;
                other.outdate();
            }
        }
    }

    fn refresh(&mut self, changed: &[PathBuf]) {
        if changed.len() > MANY_CHANGES {
            self.driver.fetcher.forget_charts();
            self.options.folders.iter().for_each(|folder| self.driver.invalidate(folder));
        } else {
            changed.iter().for_each(|path| self.driver.invalidate(path));
        }
        // The settings name charts and CRDs. If they cannot be read, the checks say so.
        if changed.iter().any(|path| path.ends_with(settings::FILE_NAME))
            && let Ok(mut fresh) = self.workspace.flags.driver(&Resources::on_disk())
        {
            self.driver.fetcher.chart_overrides = std::mem::take(&mut fresh.fetcher.chart_overrides);
            self.driver.crds = std::mem::take(&mut fresh.crds);
            self.driver.fetcher.forget_charts();
        }
        self.workspace.note_changes(changed);
        self.documents.iter_mut().for_each(Document::look_for_readers_again);
    }

    fn check(&mut self, position: usize, work: Work) -> Result<Checked> {
        if self.documents[position].source.text.len() as u64 > FILE_BYTES {
            return Err(Error::limit(format!("not checked: the file is larger than {} MiB", FILE_BYTES >> 20)));
        }
        if work == Work::FindReaders {
            let document = &mut self.documents[position];
            document.readers = Some(self.workspace.readers_of(document, &self.driver)?);
        }
        let mut releases = self.releases(position)?;
        let document = &mut self.documents[position];
        if !releases.list.is_empty() {
            document.inputs = releases.inputs(self.driver.system());
        }
        self.watcher.add(&document.inputs);
        let titles = releases.titles();
        releases.keep_pinned(document.pinned.as_deref());
        releases.left_out.clear();
        let document = &self.documents[position];
        let mut report = self.with_pipeline(document, false, |pipeline| {
            let setup = Setup { renders: work == Work::Render, advises: work != Work::Trace, ..pipeline.setup };
            let wanted = ReportOptions { trials: work == Work::Render, ..pipeline.wanted };
            releases.check(Pipeline { setup, wanted, ..pipeline })
        })?;
        if work == Work::Trace {
            report.releases.iter_mut().flat_map(|release| &mut release.findings).for_each(|it| it.write = None);
        }
        Ok(Checked::new(document, releases, titles, &report))
    }

    /// The releases that read a document's present text.
    fn releases(&mut self, position: usize) -> Result<Releases> {
        let document = &mut self.documents[position];
        if let Some(readers) = &document.readers {
            let releases = readers.read(document, &self.workspace, &self.driver)?;
            if readers.still_hold(document, &releases) {
                return Ok(releases);
            }
        }
        let readers = self.workspace.readers_of(document, &self.driver)?;
        let releases = readers.read(document, &self.workspace, &self.driver);
        document.readers = Some(readers);
        releases
    }

    /// A release's trace and verdicts, with no advice tried. `None` if its chart cannot be read.
    fn analysis(&self, document: &Document, release: &Release) -> Option<Analysis> {
        let job = Job { release: release.clone(), given: None };
        let analysed = self.with_pipeline(document, false, |pipeline| pipeline.analyse(&job, pipeline.setup));
        Some(analysed.ok()?.analysis)
    }

    /// Runs `work` with a pipeline that only traces. With `prints_values`, it masks as `--explain` does.
    fn with_pipeline<T>(
        &self,
        document: &Document,
        prints_values: bool,
        work: impl FnOnce(Pipeline<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut policy = self.workspace.flags.policy(self.driver.system())?;
        // As in a strict run, every mistake is listed, and what leaves values unchecked is an error.
        policy.fail_on = vec![Verdict::Ignored, Verdict::Mismatched];
        let disclosure = Disclosure::new(self.options.redaction, prints_values, None);
        let plain = Pipeline::new(&self.driver, &policy, &disclosure);
        let defaults = Some(document.role.is_part_of_chart());
        work(Pipeline {
            setup: Setup { renders: false, advises: false, confirms: self.options.confirms, defaults, ..plain.setup },
            ..plain
        })
    }
}
