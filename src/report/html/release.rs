//! A release's findings and values as the page's data.

use rustc_hash::FxHashSet;
use serde_json::{Value as Json, json};

use values_why_analysis::manifest::Field;
use values_why_analysis::secrets::Secrets;
use values_why_analysis::verdict::{Caveat, Related, RuleId, Verdict};
use values_why_base::yaml::write::flow;
use values_why_driver::findings::{Change, Finding, ReleaseReport, ValueReport};
use values_why_driver::tasks::line_map::without_origins;

use super::{excerpt, files, line, line_map, paragraph, position};
use crate::report::item::{self, Item};

/// The kind of a finding that only the next chart has.
const BREAKING: &str = "breaking";

pub(super) fn data(release: &ReleaseReport, with_manifests: bool) -> Json {
    let breaking: Vec<&Finding> = release.upgrade.iter().flat_map(|upgrade| &upgrade.breaking).collect();
    let items: Vec<Json> = item::of_release(release).map(|item| card(&item, &breaking, &release.secrets)).collect();
    let mut counts: Vec<(&str, usize)> =
        release.summary.counts.iter().map(|(it, number)| (it.name(), *number)).collect();
    counts.push((BREAKING, breaking.iter().map(|finding| finding.members.len()).sum()));
    counts.retain(|(_, number)| *number > 0);
    let findings = release.findings.iter().chain(breaking.iter().copied());
    let listed: FxHashSet<_> =
        findings.flat_map(|finding| &finding.members).map(|(path, place)| (path, place)).collect();
    // The page has room for the findings that other formats fold into a sentence.
    let is_folded = |value: &ValueReport| {
        let is_counted = !value.is_default && !value.suppressed && value.assessment.verdict != Verdict::Used;
        is_counted && !listed.contains(&(&value.path, &value.place))
    };
    let values = release.values.iter().filter(|value| files::is_on_page(value));
    let made = release.line_map.is_none().then(|| without_origins(release));
    let line_map = release.line_map.as_ref().or(made.as_ref());
    json!({
        "title": line(release.title()),
        "chart": item::chart(release),
        "declared": release.declared.as_ref().map(|place| line(place.brief())),
        "outcome": item::outcome(release.outcome()),
        "error": release.error.as_ref().filter(|_| release.is_error_told).map(|error| paragraph(&error.message)),
        "summary": item::summary_without_folded(release),
        "counts": counts,
        "findings": release.findings.len() + breaking.len() + release.values.iter().filter(|it| is_folded(it)).count(),
        "items": items,
        "base": release.state(),
        "changes": Json::from_iter(release.changes.iter().flat_map(|changes| &changes.list).map(change)),
        "files": files::of(release),
        "values": Json::from_iter(values.map(|it| value(it, is_folded(it), &release.secrets))),
        "atlas": line_map.map(|it| line_map::data(it, &release.secrets, with_manifests)),
    })
}

pub(super) fn card(item: &Item<'_>, breaking: &[&Finding], secrets: &Secrets) -> Json {
    let kind = match item.finding {
        Some(finding) if breaking.iter().any(|other| std::ptr::eq(*other, finding)) => json!(BREAKING),
        Some(finding) if finding.verdict == Verdict::Used => json!("caveat"),
        Some(finding) => json!(finding.verdict),
        None => json!(item.level),
    };
    let members = item.finding.iter().flat_map(|finding| &finding.members);
    json!({
        "kind": kind,
        "heading": line(&item.heading),
        "fails": item.finding.is_some_and(|finding| finding.fails),
        "title": item.finding.map(|finding| line(finding.title())),
        "paths": Json::from_iter(members.map(|(path, _)| line(path))),
        "place": item.place.map(position),
        "message": paragraph(&item.message),
        "write": item.write().map(paragraph),
        "help": item.help.map(paragraph),
        "related": related(item.finding.map_or(&[], |finding| &finding.related), secrets),
    })
}

fn related(related: &[Related], secrets: &Secrets) -> Json {
    related.iter().map(|it| json!({"label": line(&it.label), "site": excerpt(&it.place, secrets)})).collect()
}

fn change(change: &Change) -> Json {
    let side = |value: &Json| paragraph(&value.as_str().map_or_else(|| flow(value), str::to_owned));
    json!({
        "kind": line(&change.kind),
        "name": line(&change.name),
        "field": change.field.as_ref().map(line),
        "motion": change.motion,
        "from": change.from.as_ref().map(side),
        "to": change.to.as_ref().map(side),
        "by": Json::from_iter(change.by.iter().map(line)),
        "by_chart": change.by_chart,
        "is_routine": change.routine.is_some(),
    })
}

fn field(field: &Field) -> Json {
    json!({"kind": line(&field.kind), "name": line(&field.name), "field": line(&field.path)})
}

fn value(value: &ValueReport, is_folded: bool, secrets: &Secrets) -> Json {
    let assessment = &value.assessment;
    let when = |holds: bool, sentence: &str| holds.then(|| sentence.to_owned());
    let after = value.after.as_ref().filter(|after| after.verdict != assessment.verdict);
    let remarks = [
        when(!assessment.message.is_empty(), &assessment.message),
        assessment.help.clone(),
        when(assessment.is_default_value && assessment.verdict == Verdict::Used, "it only repeats the chart's default"),
        when(assessment.confirmed, "Helm confirms that it changes nothing"),
        when(value.suppressed, "an ignore rule says that it is there on purpose"),
        after.map(|after| format!("after the upgrade: {}", after.verdict.name())),
    ];
    let caveat = |(rule, caveat): &(RuleId, Caveat)| json!({"rule": rule, "message": line(&caveat.message)});
    let complaint =
        value.assessment.kubernetes.as_ref().map(|it| json!({"outcome": it.outcome, "at": field(&it.field)}));
    json!({
        "path": line(&value.path),
        "verdict": assessment.verdict,
        "is_default": value.is_default,
        "is_folded": is_folded,
        "is_edited": value.marks.edited,
        "place": position(&value.place),
        "remarks": Json::from_iter(remarks.iter().flatten().map(|remark| paragraph(remark))),
        "suggestion": assessment.suggestion.as_ref().map(|it| json!({"path": line(&it.path), "sure": it.sure})),
        "because": assessment.because.as_ref().map(line),
        "related": related(&assessment.related, secrets),
        "caveats": Json::from_iter(value.assessment.caveats.iter().map(caveat)),
        "kubernetes": complaint,
    })
}
