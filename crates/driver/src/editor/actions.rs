//! What a user can do at a place: fix a finding, suppress it, download a chart, pin a release, or see the manifests.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value as Json;

use values_why_analysis::advice::{Adviser, ValueEdit};
use values_why_analysis::queries::switches;
use values_why_analysis::verdict::{Assessment, Verdict};
use values_why_base::edit::{self, Change};
use values_why_base::error::{Error, Result};
use values_why_base::path::KeyPath;
use values_why_base::yaml::Node;
use values_why_engine::release::{ChartRef, Content, Layer, Release, Syntax};
use values_why_sources::paths;

use super::diagnostics::{Diagnostic, Subject, edits_of};
use super::document::Document;
use super::edits::{self, Replacement};
use super::{Session, cursor};
use crate::crds::crds_of;
use crate::findings::{Finding, differences};

/// A selection may cover a whole file, and each fix edits the file afresh.
const MOST_FIXED: usize = 10;

pub struct Action {
    pub title: String,
    pub operation: Operation,
    /// The diagnostic that it answers.
    pub diagnostic: Option<Diagnostic>,
    /// Whether it can only do what was meant.
    pub is_sure: bool,
}

pub enum Operation {
    Edit(Vec<Replacement>),
    /// [`Session::download`]
    Download,
    /// [`Session::pin`]
    Pin(Option<String>),
    /// [`Session::preview`]
    Preview,
}

impl Action {
    fn new(title: String, operation: Operation) -> Self {
        Self { title, operation, diagnostic: None, is_sure: false }
    }
}

impl Session {
    /// The fixes for the diagnostics on the lines of a range, best first.
    pub fn quick_fixes(&self, path: &Path, range: Range<usize>) -> Result<Vec<Action>> {
        let document = &self.documents[self.position(path)?];
        let Some(checked) = &document.checked else { return Ok(Vec::new()) };
        let source = &document.source;
        let lines = source.line_of(range.start)..=source.line_of(range.end);
        let is_on_lines = |it: &&Diagnostic| {
            it.place.line() <= *lines.end() && *lines.start() <= it.place.source.line_of(it.place.range().end)
        };
        let mut wanted: Vec<&Diagnostic> = checked.diagnostics.iter().filter(is_on_lines).collect();
        wanted.sort_by_key(|diagnostic| diagnostic.place.start().abs_diff(range.start));
        let mut fixes = Vec::new();
        let mut suppressions = Vec::new();
        for diagnostic in wanted.into_iter().take(MOST_FIXED) {
            let answering = |action: Action| Action { diagnostic: Some(diagnostic.clone()), ..action };
            match &diagnostic.subject {
                Subject::Finding { finding, release, key } => {
                    let release = &checked.releases.list[*release].release;
                    fixes.extend(advice(finding).map(answering));
                    fixes.extend(self.other_moves(document, release, finding).into_iter().map(answering));
                    if finding.verdict == Verdict::Inactive && !finding.conditional {
                        fixes.extend(self.switch_on(document, release, key).map(answering));
                    }
                    suppressions.extend(suppress(finding).map(answering));
                }
                Subject::MissingCharts(charts) if self.options.may_download => {
                    let what = if let [chart] = &charts[..] { &chart.name } else { "the charts" };
                    fixes.push(answering(Action::new(format!("Download {what}"), Operation::Download)));
                }
                Subject::NoChart(charts) => {
                    fixes.extend(charts.iter().map(|chart| answering(self.name_chart(document, chart))));
                }
                Subject::MissingCharts(_) | Subject::Other => {}
            }
        }
        let mut actions: Vec<Action> = Vec::new();
        for action in fixes.into_iter().chain(suppressions) {
            if actions.iter().all(|known| known.title != action.title) {
                actions.push(action);
            }
        }
        Ok(actions)
    }

    /// The actions that are for a whole document.
    pub fn file_actions(&self, path: &Path) -> Result<Vec<Action>> {
        let document = &self.documents[self.position(path)?];
        let titles = document.checked.as_ref().map_or(&[][..], |checked| &checked.titles);
        let mut actions = Vec::new();
        if !titles.is_empty() {
            actions.push(Action::new("Preview the manifests".to_owned(), Operation::Preview));
        }
        if titles.len() > 1 {
            if document.pinned.is_some() {
                actions.push(Action::new(format!("Check as all {} releases", titles.len()), Operation::Pin(None)));
            }
            for title in titles.iter().filter(|title| document.pinned.as_ref() != Some(title)) {
                actions.push(Action::new(format!("Check only as {title}"), Operation::Pin(Some(title.clone()))));
            }
        }
        Ok(actions)
    }

    /// Checks a document only as the release with this title, or with none, as all that read it.
    pub fn pin(&mut self, path: &Path, title: Option<String>) -> Result<()> {
        let position = self.position(path)?;
        let document = &mut self.documents[position];
        document.pinned = title;
        document.outdate();
        document.look_for_readers_again();
        Ok(())
    }

    /// Downloads the charts that a document's releases lack, with their dependencies. Nothing else downloads.
    pub fn download(&mut self, path: &Path) -> Result<()> {
        if !self.options.may_download {
            return Err(Error::new("--offline forbids downloading a chart"));
        }
        let position = self.position(path)?;
        let mut releases = self.releases(position)?;
        releases.keep_pinned(self.documents[position].pinned.as_deref());
        let charts: Vec<ChartRef> = releases.list.into_iter().map(|planned| planned.release.chart).collect();
        self.driver.fetcher.forget_failures();
        let offline_git = std::mem::replace(&mut self.driver.fetcher.git, Arc::clone(&self.online_git));
        self.driver.fetcher.offline = false;
        let failure = charts.iter().flat_map(|chart| self.driver.missing_charts(chart)).next();
        self.driver.fetcher.offline = true;
        self.driver.fetcher.git = offline_git;
        self.documents.iter_mut().for_each(Document::look_for_readers_again);
        failure.map_or(Ok(()), |(_, error)| Err(error))
    }

    /// Writes the comment that makes a document values for a chart.
    fn name_chart(&self, document: &Document, chart: &Path) -> Action {
        let folder = document.file.identity.parent().unwrap_or(Path::new(""));
        let path = paths::between(folder, &self.driver.system().resolve(chart)).to_string_lossy().replace('\\', "/");
        let path = if path.starts_with("..") { path } else { format!("./{path}") };
        let comment = edits::lines_above(&document.source.place(0..0), &format!("# values-why: chart={path}"));
        Action::new(format!("Check as values for {path}"), Operation::Edit(vec![comment]))
    }

    /// A fix for each other key that may have been meant, and at which the values work.
    fn other_moves(&self, document: &Document, release: &Release, finding: &Finding) -> Vec<Action> {
        if finding.best_edits.is_empty() || !finding.moves.is_empty() {
            return Vec::new();
        }
        let Some(analysis) = self.analysis(document, release) else { return Vec::new() };
        let is_member = |assessment: &&Assessment| {
            let leaf = &analysis.merged.leaves[assessment.leaf];
            finding.members.iter().any(|(path, place)| *path == leaf.path && place.start() == leaf.place().start())
        };
        let group: Vec<&Assessment> = analysis.assessments.iter().filter(is_member).collect();
        let own_crds = crds_of(&analysis.merged.root.chart);
        let adviser =
            Adviser { analysis: &analysis, dialect: &self.driver.dialect, crds: &self.driver.crds.with(&own_crds) };
        let action = |edits: Vec<ValueEdit>| {
            fix(finding, &Vec::from_iter(edits.iter().map(|edit| Change::moving(&edit.place, &edit.from, &edit.to))))
        };
        adviser.other_moves(&group).into_iter().filter_map(action).collect()
    }

    /// Sets what keeps a value out: where that is set already, or else in the value's own layer.
    fn switch_on(&self, document: &Document, release: &Release, key: &KeyPath) -> Option<Action> {
        let dialect = &self.driver.dialect;
        let analysis = self.analysis(document, release)?;
        let settings = switches::that_let_in(&analysis, key, dialect)?;
        let layers = cursor::layers(document, &analysis.release, dialect);
        let has_key = |layer: &Layer| {
            editable_tree(layer).is_some_and(|it| document.file.holds(&it.place) && it.at(key).is_some())
        };
        let own = layers.iter().rposition(has_key)?;
        let is_set_in = |layer: &Layer| match &layer.content {
            Content::Tree(tree) => settings.iter().any(|(path, _)| tree.at(path).is_some()),
            Content::Assignments(all) => {
                all.iter().any(|it| settings.iter().any(|(path, _)| path.starts_with(&it.path)))
            }
            _ => false,
        };
        // An edit here would lose to a later layer, and that one may be shared with other releases.
        if layers[own + 1..].iter().any(is_set_in) {
            return None;
        }
        let replacements = edits::set(editable_tree(&layers[own])?, &settings)?;
        let spell = |(path, value): &(KeyPath, Json)| match value {
            Json::String(word) => format!("{path} to {word}"),
            other => format!("{path} to {other}"),
        };
        let title = format!("Set {}", settings.iter().map(spell).collect::<Vec<_>>().join(", and "));
        Some(Action::new(title, Operation::Edit(replacements)))
    }
}

fn editable_tree(layer: &Layer) -> Option<&Node> {
    match &layer.content {
        Content::Tree(tree) if layer.syntax == Syntax::Yaml => Some(tree),
        _ => None,
    }
}

fn advice(finding: &Finding) -> Option<Action> {
    Some(Action { is_sure: !finding.moves.is_empty(), ..fix(finding, edits_of(finding))? })
}

fn fix(finding: &Finding, changes: &[Change]) -> Option<Action> {
    let first = changes.first()?;
    let source = &first.place.source;
    let edited = edit::apply(source, changes);
    if !edited.refused.is_empty() {
        return None;
    }
    let mut targets = changes.iter().filter_map(|change| change.to.as_ref());
    let first_target = targets.next().cloned().unwrap_or_default();
    let home = targets.fold(first_target, |home, target| home.prefix(home.shared_start(target)));
    let title = match changes {
        [change @ Change { value: Some(_), from, to: Some(to), .. }] if from == to => match &finding.help {
            Some(help) => format!("Change {from}: {}", help.split([';', ':']).next().unwrap_or(help)),
            None => format!("Change {change}"),
        },
        [change] => format!("Change {change}"),
        _ if home.is_empty() => format!("Move {} to the top level", finding.title()),
        _ => format!("Move {} to {home}", finding.title()),
    };
    Some(Action::new(title, Operation::Edit(differences(source, &edited.text))))
}

fn suppress(finding: &Finding) -> Option<Action> {
    let is_json = finding.place.source.name.ends_with(".json");
    // A mistake stands at the key that all its values share, and a marker covers all beneath its key.
    let keys = if finding.verdict.is_mistake() && !finding.key.is_empty() {
        vec![&finding.place]
    } else {
        finding.members.iter().map(|(_, place)| place).collect()
    };
    let replacements = keys.into_iter().map(|key| edits::suppress(key, finding.rule.id)).collect::<Option<_>>()?;
    let title = format!("Suppress {} for {}", finding.rule, finding.title());
    if is_json { None } else { Some(Action::new(title, Operation::Edit(replacements))) }
}
