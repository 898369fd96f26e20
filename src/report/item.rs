//! Findings, errors and notes in one shape, for the formats that list them alike.

use values_why_analysis::rules::RuleId;
use values_why_analysis::rules::registry::Kind;
use values_why_analysis::verdict::Verdict;
use values_why_base::error::Error;
use values_why_base::escape;
use values_why_base::source::Place;
pub(super) use values_why_driver::findings::Level;
use values_why_driver::findings::{Finding, Outcome, ReleaseReport, Report, State};
use values_why_driver::tasks::fix::edits::Edit;

use super::changes::warnings;
use super::text::{members, upgrade_summary};
use super::why;

/// The headings of an edit that changes nothing, and of a change that hurts.
pub(super) const IDLE: &str = "changes nothing";
pub(super) const HAZARD: &str = "on a live cluster";

/// Its texts are not yet escaped.
pub(super) struct Item<'r> {
    pub level: Level,
    /// The verdict, or what stands in its place.
    pub heading: String,
    pub message: String,
    pub help: Option<&'r str>,
    pub place: Option<&'r Place>,
    pub finding: Option<&'r Finding>,
    pub rule: Option<RuleId>,
    pub release: Option<&'r ReleaseReport>,
}

impl<'r> Item<'r> {
    fn note(level: Level, heading: &str, note: &'r Error) -> Self {
        let (message, help, place) = (note.message.clone(), note.help.as_deref(), note.place.as_ref());
        Self { level, heading: heading.to_owned(), message, help, place, finding: None, rule: None, release: None }
    }

    /// `level` is for a finding that does not fail the run.
    fn finding(level: Level, heading: String, finding: &'r Finding) -> Self {
        Self {
            level: if finding.fails { Level::Error } else { level },
            heading: heading + if finding.conditional { " here" } else { "" },
            message: finding.message.clone(),
            help: finding.help.as_deref(),
            place: Some(&finding.place),
            finding: Some(finding),
            rule: Some(finding.rule),
            release: None,
        }
    }

    fn diagnostic(diagnostic: &'r Finding) -> Self {
        Self::finding(diagnostic.level(), heading(diagnostic), diagnostic)
    }

    fn answer(message: String, place: Option<&'r Place>) -> Self {
        let heading = "why".to_owned();
        Self { level: Level::Note, heading, message, help: None, place, finding: None, rule: None, release: None }
    }

    fn fix(Edit { change, refusal, .. }: &'r Edit) -> Self {
        Self {
            level: Level::Note,
            heading: if refusal.is_some() { "left" } else { "fixed" }.to_owned(),
            message: change.to_string(),
            help: refusal.as_deref(),
            place: Some(&change.place),
            finding: None,
            rule: None,
            release: None,
        }
    }

    /// What to write instead.
    pub(super) fn write(&self) -> Option<&'r str> {
        self.finding?.write.as_deref()
    }

    /// The sentences that follow the message: which values, what to do, where else to look, and the rule.
    pub(super) fn remarks(&self) -> Vec<String> {
        let several = self.finding.filter(|finding| finding.members.len() > 1 && finding.write.is_none());
        let values = several.map(|finding| format!("values: {}", members(&finding.members, finding.key.len())));
        let related = self.finding.and_then(|finding| finding.related.first());
        let related = related.map(|related| format!("{}: {}", related.label, related.place.brief()));
        let rule = self.rule.zip(self.finding).and_then(|(rule, finding)| rule_remark(rule, finding.verdict));
        values.into_iter().chain(self.help.map(str::to_owned)).chain(related).chain(rule).collect()
    }

    /// Such as `ignored: image.tga`, on one line.
    pub(super) fn title(&self) -> String {
        escape::line(&self.finding.map_or(self.heading.clone(), |it| format!("{}: {}", self.heading, it.title())))
    }

    /// All of it as plain text, in which only the line ends are control characters.
    pub(super) fn text(&self, names_release: bool) -> String {
        let mut lines = Vec::new();
        match self.finding {
            Some(_) => lines.push(format!("{}: {}", self.title(), escape::line(&self.message))),
            None => lines.extend(escape::lines(&format!("{}: {}", self.heading, self.message))),
        }
        if let Some(write) = self.write() {
            lines.push("write instead:".to_owned());
            lines.extend(escape::lines(write).map(|line| format!("  {line}")));
        }
        let release = self.release.filter(|_| names_release).map(|release| format!("release: {}", release.title()));
        lines.extend(self.remarks().into_iter().chain(release).map(|remark| escape::line(&remark)));
        lines.join("\n")
    }
}

/// What stands before a key: the verdict, or for a caveat its rule.
pub(super) fn heading(diagnostic: &Finding) -> String {
    match diagnostic.verdict {
        Verdict::Used => format!("caveat ({})", diagnostic.rule),
        verdict => verdict.name().to_owned(),
    }
}

/// The last line of a finding, by which a user looks its rule up or suppresses it. A caveat's heading has the rule.
pub(super) fn rule_remark(rule: RuleId, verdict: Verdict) -> Option<String> {
    let is_caveat = verdict == Verdict::Used && rule.kind != Kind::Edit;
    if is_caveat { None } else { Some(format!("rule: {rule}")) }
}

/// Every item of a run, release by release.
pub(super) fn all(report: &Report) -> impl Iterator<Item = Item<'_>> {
    let checked = report.releases.iter().filter(|release| release.state() != Some(State::Unchanged));
    checked.flat_map(of_release).chain(general(report))
}

/// The items that concern no one release.
pub(super) fn general(report: &Report) -> impl Iterator<Item = Item<'_>> {
    let errors = report.errors.iter().map(|error| Item::note(Level::Error, "error", error));
    errors
        .chain(report.fixes.iter().map(Item::fix))
        .chain(report.notes.iter().map(|note| Item::note(Level::Note, "note", note)))
}

pub(super) fn of_release(release: &ReleaseReport) -> impl Iterator<Item = Item<'_>> {
    let error = release.error.iter().filter(|_| !release.is_error_told);
    let cautions = release.cautions.iter().map(|caution| Item::note(Level::Warning, "warning", caution));
    let error = error.map(|error| Item::note(Level::Error, "error", error)).chain(cautions);
    let findings = release.findings.iter().chain(&release.caveats).map(Item::diagnostic);
    let upgrade = release.upgrade.iter().flat_map(|upgrade| {
        let level = if upgrade.fails { Level::Error } else { Level::Warning };
        let error = upgrade.error.iter().map(move |error| Item::note(level, "after the upgrade", error));
        let heading = |finding: &Finding| format!("stops working ({})", finding.verdict.name());
        error.chain(upgrade.breaking.iter().map(move |it| Item::finding(Level::Warning, heading(it), it)))
    });
    let notes = release.notes.iter().map(|note| Item::note(Level::Note, "note", note));
    let answers = release.why.iter().flat_map(why::passages).map(|(message, place)| Item::answer(message, place));
    let idle = release.base.iter().flat_map(|base| &base.idle);
    let idle = idle.map(|it| Item::finding(Level::Warning, IDLE.to_owned(), it));
    let hazards = release.changes.iter().flat_map(warnings).map(|warning| Item {
        level: Level::Warning,
        heading: HAZARD.to_owned(),
        message: warning.message,
        help: None,
        place: warning.place,
        finding: None,
        rule: None,
        release: None,
    });
    error
        .chain(answers)
        .chain(idle)
        .chain(findings)
        .chain(upgrade)
        .chain(hazards)
        .chain(notes)
        .map(move |item| Item { release: Some(release), ..item })
}

/// The sentences that sum a release up, each on one line.
pub(super) fn summary(release: &ReleaseReport) -> Vec<String> {
    let mut sentences = summary_without_folded(release);
    sentences.splice(1..1, release.folded.iter().map(|sentence| escape::line(sentence)));
    sentences
}

/// The counts and the upgrade's sentence, for a format that lists the folded findings in full.
pub(super) fn summary_without_folded(release: &ReleaseReport) -> Vec<String> {
    let counts = if release.was_checked() { release.summary_line() } else { "Not checked.".to_owned() };
    let mut sentences = vec![escape::line(&counts)];
    if let Some(upgrade) = &release.upgrade {
        sentences.push(escape::line(&upgrade_summary(upgrade)));
    }
    sentences
}

/// The chart's name and version.
pub(super) fn chart(release: &ReleaseReport) -> String {
    escape::line(format!("{} {}", release.chart, release.chart_version.as_deref().unwrap_or_default()).trim())
}

/// How a run, or one release, ended.
pub(super) fn outcome(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Passed => "passed",
        Outcome::Failed => "failed",
        Outcome::Error => "error",
    }
}
