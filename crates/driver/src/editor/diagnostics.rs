//! What a report says of the lines of one document.

use std::path::PathBuf;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use values_why_analysis::rules::registry::failures::FAILS_HELM;
use values_why_analysis::verdict::{Related, Verdict};
use values_why_base::edit::Change;
use values_why_base::error::{Error, ErrorKind};
use values_why_base::path::KeyPath;
use values_why_base::plural::{count, listed};
use values_why_base::source::Place;
use values_why_base::yaml;
use values_why_engine::release::{ChartRef, Location, Release};

use super::document::{Document, Role};
use super::readers::Releases;
use crate::findings::{Finding, ReleaseReport, Report};

/// Editors show no more for one file.
const MOST_DIAGNOSTICS: usize = 1_000;

/// The worst comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Information,
    Hint,
}

#[derive(Clone)]
pub struct Diagnostic {
    pub place: Place,
    pub severity: Severity,
    /// It may have several lines, and is not yet escaped.
    pub message: String,
    pub rule: Option<&'static str>,
    /// Whether the text at its place does nothing, and is to be dimmed.
    pub is_dimmed: bool,
    pub related: Vec<Related>,
    pub(super) subject: Subject,
}

/// What a diagnostic's actions work on.
#[derive(Clone)]
pub(super) enum Subject {
    /// A finding of the release with this index, and the one of its values that is marked.
    Finding {
        finding: Rc<Finding>,
        release: usize,
        key: KeyPath,
    },
    MissingCharts(Vec<ChartRef>),
    /// Values that no release reads, with the folders of the charts that they may be for.
    NoChart(Vec<PathBuf>),
    Other,
}

/// The last check of a document.
#[derive(Default)]
pub(super) struct Checked {
    pub diagnostics: Vec<Diagnostic>,
    pub releases: Releases,
    /// The titles of all its releases, also of those that a pin leaves out.
    pub titles: Vec<String>,
    /// For the offset of each key, the title of the first release in which its value has an effect.
    pub users: FxHashMap<usize, String>,
}

impl Diagnostic {
    pub fn new(place: &Place, severity: Severity, message: String) -> Self {
        let place = place.clone();
        Self { place, severity, message, rule: None, is_dimmed: false, related: Vec::new(), subject: Subject::Other }
    }

    /// An error stands at its own place, or at `anchor` if that place is in another file.
    fn of_error(document: &Document, error: &Error, anchor: &Place, severity: Severity) -> Self {
        let message = [&error.message].into_iter().chain(&error.help).cloned().collect::<Vec<_>>().join("\n");
        let mut diagnostic = Self { rule: error.rule, ..Self::new(anchor, severity, message) };
        match &error.place {
            Some(place) if document.file.holds(place) => diagnostic.place = place.clone(),
            Some(place) => diagnostic.related.push(Related { label: "here".to_owned(), place: place.clone() }),
            None => {}
        }
        diagnostic
    }
}

impl Checked {
    pub(super) fn may_get_advice(&self) -> bool {
        !self.diagnostics.is_empty() && !self.releases.list.is_empty()
    }

    /// Whether an editor would show the same for both.
    pub(super) fn looks_like(&self, other: &Self) -> bool {
        fn shown(it: &Diagnostic) -> (std::ops::Range<usize>, Severity, &str) {
            (it.place.range(), it.severity, &it.message)
        }
        self.diagnostics.iter().map(shown).eq(other.diagnostics.iter().map(shown))
    }

    pub(super) fn failed(document: &Document, error: &Error) -> Self {
        let diagnostic = Diagnostic::of_error(document, error, &document.first_line(), Severity::Warning);
        Self { diagnostics: vec![diagnostic], ..Self::default() }
    }

    /// `report` has the releases in the order of `releases`.
    pub(super) fn new(document: &Document, releases: Releases, titles: Vec<String>, report: &Report) -> Self {
        let mut users = FxHashMap::default();
        let mut not_mistaken = FxHashSet::default();
        for release in &report.releases {
            for value in release.values.iter().filter(|value| document.file.holds(&value.place)) {
                if value.assessment.verdict.has_effect() {
                    users.entry(value.place.start()).or_insert_with(|| release.title());
                }
                if !value.assessment.verdict.is_mistake() {
                    not_mistaken.insert((value.place.start(), &value.path));
                }
            }
        }
        let mut diagnostics = Vec::new();
        let first_line = document.first_line();
        for (errors, severity) in [(&releases.errors, Severity::Error), (&releases.notes, Severity::Information)] {
            diagnostics.extend(errors.iter().map(|it| Diagnostic::of_error(document, it, &first_line, severity)));
        }
        for (index, (release, planned)) in report.releases.iter().zip(&releases.list).enumerate() {
            diagnostics.extend(of_release(document, release, &planned.release));
            diagnostics.extend(of_findings(document, release, index, &not_mistaken));
        }
        if let Some(charts) = document.readers.as_ref().and_then(|readers| readers.charts_to_offer.clone())
            && diagnostics.is_empty()
        {
            let message = "not checked: no release in the workspace reads this file\n\
                name its chart in a first line, such as `# values-why: chart=./chart`";
            let diagnostic = Diagnostic::new(&first_line, Severity::Information, message.to_owned());
            diagnostics.push(Diagnostic { subject: Subject::NoChart(charts), ..diagnostic });
        }
        let has_readers = document.readers.as_ref().is_some_and(|readers| readers.has_any());
        if !report.releases.iter().any(ReleaseReport::was_checked)
            && (has_readers || !diagnostics.is_empty())
            && let Some(unparsable) = unparsable(document)
        {
            diagnostics = vec![unparsable];
        }
        Self { diagnostics: distinct(diagnostics), releases, titles, users }
    }
}

/// Says why nothing is marked. The syntax error itself is for the editor's YAML support to report.
fn unparsable(document: &Document) -> Option<Diagnostic> {
    let is_yaml = document.file.path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml");
    if !is_yaml || matches!(document.role, Role::Template(_)) {
        return None;
    }
    let error = yaml::parse_all(&document.source).err().filter(|error| error.kind == ErrorKind::Problem)?;
    let message = "the values are not checked until this parses as YAML".to_owned();
    Some(Diagnostic::new(&error.place.unwrap_or_else(|| document.first_line()), Severity::Information, message))
}

/// What several releases say of one place is said once.
fn distinct(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.sort_by_key(|diagnostic| (diagnostic.severity, diagnostic.place.start()));
    let mut seen = FxHashSet::default();
    diagnostics.retain(|diagnostic| {
        let what = match &diagnostic.subject {
            Subject::Finding { finding, key, .. } => format!("{key} {}", finding.verdict.has_no_effect()),
            _ => diagnostic.message.clone(),
        };
        seen.insert((diagnostic.place.start(), what))
    });
    if diagnostics.len() > MOST_DIAGNOSTICS {
        let left_out = diagnostics.split_off(MOST_DIAGNOSTICS - 1);
        let message = format!("{} not shown", count(left_out.len(), "more finding"));
        diagnostics.push(Diagnostic::new(&left_out[0].place, Severity::Information, message));
    }
    diagnostics
}

/// A release's error, and its warnings and notes on this document.
fn of_release(document: &Document, report: &ReleaseReport, release: &Release) -> Vec<Diagnostic> {
    let anchor = match &release.declared {
        Some(place) if document.file.holds(place) => place.source.place(line_from(place)),
        _ => document.first_line(),
    };
    let is_here = |error: &&Error| error.place.as_ref().is_some_and(|place| document.file.holds(place));
    let mut diagnostics = Vec::new();
    let absent: Vec<ChartRef> = report.missing.iter().map(|missing| missing.chart.clone()).collect();
    if !absent.is_empty() && absent.iter().all(|chart| !matches!(chart.location, Location::Unknown(_))) {
        let name = |chart: &ChartRef| format!("{} {}", chart.name, chart.version.as_deref().unwrap_or_default());
        let names: Vec<String> = absent.iter().map(|chart| name(chart).trim_end().to_owned()).collect();
        let message = format!("the values are not checked, since this machine lacks the chart {}", listed(&names));
        let severity = if report.is_absence_accepted { Severity::Hint } else { Severity::Warning };
        let diagnostic = Diagnostic::new(&anchor, severity, message);
        diagnostics.push(Diagnostic { subject: Subject::MissingCharts(absent), ..diagnostic });
    } else if let Some(error) = &report.error
        && !is_explained(document, report)
        && (is_here(&error) || !matches!(document.role, Role::Template(_)))
    {
        // A guessed release may lack values that its real deployment has.
        let severity = match (report.was_checked(), release.is_guessed) {
            (false, _) => Severity::Error,
            (true, false) => Severity::Warning,
            (true, true) => Severity::Information,
        };
        // Where only the trace ran, the help is on how to let a strict run pass.
        let is_from_trace = report.was_checked() && report.summary.unasked == Some("nothing was rendered");
        let error = Error { help: if is_from_trace { None } else { error.help.clone() }, ..error.clone() };
        let key = report.failing_key.as_ref().filter(|key| document.file.holds(key));
        // A key whose members are still to be typed is a null for now. Saving it gets Helm's word.
        let is_half_typed =
            |key: &Place| report.values.iter().any(|it| it.place == *key && it.value_place.text().is_empty());
        if !(is_from_trace && key.is_some_and(is_half_typed)) {
            diagnostics.push(Diagnostic::of_error(document, &error, key.unwrap_or(&anchor), severity));
        }
    }
    for (errors, severity) in [(&report.warnings, Severity::Warning), (&report.notes, Severity::Information)] {
        diagnostics
            .extend(errors.iter().filter(is_here).map(|it| Diagnostic::of_error(document, it, &anchor, severity)));
    }
    diagnostics
}

/// Whether a finding in the document names the value on which Helm fails.
fn is_explained(document: &Document, report: &ReleaseReport) -> bool {
    report.findings.iter().any(|finding| finding.rule == FAILS_HELM && document.file.holds(&finding.place))
}

/// From a place to the end of its first line.
fn line_from(place: &Place) -> std::ops::Range<usize> {
    place.start()..place.source.line_range(place.line()).end
}

/// `not_mistaken` has the keys that are right for some release, by offset and path.
fn of_findings(
    document: &Document,
    report: &ReleaseReport,
    release: usize,
    not_mistaken: &FxHashSet<(usize, &KeyPath)>,
) -> Vec<Diagnostic> {
    let own = || report.values.iter().filter(|value| document.file.holds(&value.place));
    let value_ends: FxHashMap<&Place, &Place> = own().map(|value| (&value.place, &value.value_place)).collect();
    let caveats = own().flat_map(|value| &value.assessment.caveats);
    let urgent_caveats: FxHashSet<_> = caveats.filter(|(_, it)| it.is_always_shown).map(|(rule, _)| rule.id).collect();
    let caveats = report.caveats.iter().filter(|caveat| urgent_caveats.contains(caveat.rule.id));

    let mut diagnostics = Vec::new();
    for finding in report.findings.iter().chain(caveats).filter(|finding| document.file.holds(&finding.place)) {
        let shared = Rc::new(finding.clone());
        let message = message(finding);
        let at = |key: &KeyPath, place: &Place, severity: Severity| Diagnostic {
            rule: Some(finding.rule.id),
            related: finding.related.clone(),
            subject: Subject::Finding { finding: Rc::clone(&shared), release, key: key.clone() },
            ..Diagnostic::new(place, severity, message.clone())
        };
        match finding.verdict {
            Verdict::Ignored | Verdict::Mismatched => {
                if !finding.members.iter().any(|(path, place)| not_mistaken.contains(&(place.start(), path))) {
                    diagnostics.push(at(&finding.key, &finding.place, Severity::Warning));
                }
            }
            Verdict::Inactive | Verdict::Overridden => {
                for (path, key) in finding.members.iter().take(MOST_DIAGNOSTICS) {
                    let value =
                        value_ends.get(key).filter(|value| value.is_in(&key.source) && value.start() > key.start());
                    let end = value.map_or(key.range().end, |value| value.start() + value.text().trim_end().len());
                    let hint = at(path, &key.source.place(key.start()..end), Severity::Hint);
                    diagnostics.push(Diagnostic { is_dimmed: !finding.conditional, ..hint });
                }
            }
            Verdict::Used | Verdict::Unknown => {
                diagnostics.push(at(&finding.key, &finding.place, Severity::Information))
            }
        }
    }
    diagnostics
}

/// The edits of a finding's advice.
pub(super) fn edits_of(finding: &Finding) -> &[Change] {
    if finding.moves.is_empty() { &finding.best_edits } else { &finding.moves }
}

fn message(finding: &Finding) -> String {
    let mut lines = match finding.verdict {
        Verdict::Used => vec![finding.message.clone()],
        verdict => vec![format!("{}: {}", verdict.name(), finding.message)],
    };
    // Where there is a quick fix, that has the text.
    if let Some(write) = &finding.write
        && edits_of(finding).is_empty()
    {
        lines.push("write instead:".to_owned());
        lines.extend(write.lines().map(|line| format!("  {line}")));
    }
    lines.extend(finding.help.clone());
    lines.join("\n")
}
