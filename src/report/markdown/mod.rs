//! A pull-request comment.

mod changes;
mod quote;

use std::io::{self, Write};

use serde_json::{Value as Json, json};

use values_why_base::plural::count;
use values_why_base::source::Place;
use values_why_driver::findings::{ReleaseReport, Report};

use self::changes::Blocks;
use self::quote::{block, cell, code, prose};
use super::changes::{briefly_listed, gathered};
use super::item::{self, Item, Level};
use super::{fill, review, summary};

const TEMPLATE: &str = include_str!("comment.md");
/// GitHub counts characters, and no text has more of those than bytes.
const MOST_BYTES: usize = 65_536;
/// More items, or rows of the table, than this never fit.
const MOST_LISTED: usize = 1_000;

pub(super) fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let is_many = report.releases.len() > 1;
    // What does not fit is cut from the end, so the worst comes first, and then the edits that change nothing.
    let mut items = gathered(item::all(report).map(|it| ((it.text(false), it.place.map(Place::to_string)), it)));
    items.sort_by_cached_key(|(_, alike)| (alike[0].level != Level::Error, !is_idle(&alike[0]), alike[0].level));
    let Blocks { open, closed } = changes::blocks(report);
    let mut releases: Vec<&ReleaseReport> =
        report.releases.iter().filter(|_| is_many && report.base.is_none()).collect();
    releases.sort_by_key(|release| std::cmp::Reverse((release.outcome(), release.findings.len())));
    let (summary, idle) = (headline(report), review::ineffective_edits(report, code));
    let mut most = items.len().max(releases.len()).max(open.len()).min(MOST_LISTED);
    // The closed changes give way before any item does.
    let mut most_closed = closed.len().min(MOST_LISTED);
    loop {
        let data = json!({
            "outcome": item::outcome(report.outcome()),
            "summary": summary,
            "idle": idle,
            "items": Json::from_iter(items.iter().take(most).map(|(_, alike)| entry(alike, is_many))),
            "more_items": items.len().saturating_sub(most),
            "open": Json::from_iter(open.iter().take(most).map(String::as_str)),
            "closed": Json::from_iter(closed.iter().take(most_closed).map(String::as_str)),
            "all_closed": (!closed.is_empty()).then(|| format!("The changes of {}", count(closed.len(), "more cause"))),
            "more_closed": closed.len() - most_closed,
            "releases": Json::from_iter(releases.iter().take(most).copied().map(row)),
            "more_releases": releases.len().saturating_sub(most),
        });
        let comment = fill(&TEMPLATE.replace('\r', ""), &data, false)?;
        if comment.len() <= MOST_BYTES || most + most_closed == 0 {
            return out.write_all(comment.as_bytes());
        }
        let cut = if most_closed > 0 { &mut most_closed } else { &mut most };
        *cut = (*cut * MOST_BYTES / comment.len()).min(*cut - 1);
    }
}

fn headline(report: &Report) -> String {
    match (&report.base, &report.releases[..]) {
        (Some(base), _) => format!("Since {}: {}", code(review::base_name(base)), review::summary(report)),
        (None, [release]) if report.skipped.is_empty() => {
            format!("{}: {}", code(&item::chart(release)), prose(&item::summary(release).join(" ")))
        }
        (None, _) => prose(&summary(report)),
    }
}

fn is_idle(item: &Item) -> bool {
    let Some((release, finding)) = item.release.zip(item.finding).filter(|(it, _)| it.base.is_some()) else {
        return false;
    };
    let mut idle = release.values.iter().filter(|value| value.marks.changes_nothing);
    idle.any(|value| finding.members.iter().any(|(_, place)| *place == value.place))
}

/// One item, which several releases may have alike.
fn entry(alike: &[Item], names_release: bool) -> Json {
    let item = &alike[0];
    let releases: Vec<String> = alike.iter().filter_map(|item| Some(code(&item.release?.title()))).collect();
    let (message, rest) = match item.finding {
        Some(_) => (item.message.as_str(), ""),
        None => item.message.split_once('\n').unwrap_or((&item.message, "")),
    };
    json!({
        "mark": match item.level {
            Level::Error => "❌",
            Level::Warning => "⚠️",
            Level::Note => "ℹ️",
        },
        "heading": item.heading,
        "key": item.finding.map(|finding| code(&finding.title())),
        "place": item.place.map(|place| code(&place.brief())),
        "release": names_release.then(|| briefly_listed(&releases)),
        "message": prose(message),
        "rest": block(rest),
        "remarks": Json::from_iter(item.remarks().iter().map(|remark| prose(remark))),
        "write": item.write().map(block),
    })
}

fn row(release: &ReleaseReport) -> Json {
    json!({
        "title": cell(&code(&release.title())),
        "chart": cell(&code(&item::chart(release))),
        "outcome": item::outcome(release.outcome()),
        "summary": cell(&prose(&item::summary(release).join(" "))),
    })
}
