//! A pull-request comment.

mod quote;

use std::io::{self, Write};

use serde_json::{Value as Json, json};

use self::quote::{block, cell, code, prose};
use super::item::{self, Item, Level};
use super::{fill, summary};
use crate::outcome::{Checked, Run};

const TEMPLATE: &str = include_str!("comment.md");
/// GitHub counts characters, and no text has more of those than bytes.
const MOST_BYTES: usize = 65_536;
/// More items, or rows of the table, than this never fit.
const MOST_LISTED: usize = 1_000;

pub fn write(out: &mut dyn Write, report: &Run) -> io::Result<()> {
    let is_many = report.releases.len() > 1;
    // What does not fit is cut from the end, so the worst comes first.
    let mut items: Vec<Item> = item::all(report).collect();
    items.sort_by_key(|item| item.level);
    let mut releases: Vec<&Checked> = report.releases.iter().filter(|_| is_many).collect();
    releases.sort_by_key(|release| std::cmp::Reverse((release.outcome(), release.findings.len())));
    let summary = match &report.releases[..] {
        [release] => format!("{}: {}", code(&item::chart(release)), prose(&item::summary(release).join(" "))),
        _ => prose(&summary(report)),
    };
    let mut most = items.len().max(releases.len()).min(MOST_LISTED);
    loop {
        let data = json!({
            "outcome": item::outcome(report.outcome()),
            "summary": summary,
            "items": Json::from_iter(items.iter().take(most).map(|item| entry(item, is_many))),
            "more_items": items.len().saturating_sub(most),
            "releases": Json::from_iter(releases.iter().take(most).copied().map(row)),
            "more_releases": releases.len().saturating_sub(most),
        });
        let comment = fill(TEMPLATE, &data, false)?;
        if comment.len() <= MOST_BYTES || most == 0 {
            return out.write_all(comment.as_bytes());
        }
        most = (most * MOST_BYTES / comment.len()).min(most - 1);
    }
}

fn entry(item: &Item, names_release: bool) -> Json {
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
        "release": item.release.filter(|_| names_release).map(|release| code(&release.title())),
        "message": prose(message),
        "rest": block(rest),
        "remarks": Json::from_iter(item.remarks().iter().map(|remark| prose(remark))),
        "write": item.write().map(block),
    })
}

fn row(release: &Checked) -> Json {
    json!({
        "title": cell(&code(&release.title())),
        "chart": cell(&code(&item::chart(release))),
        "outcome": item::outcome(release.outcome()),
        "summary": cell(&prose(&item::summary(release).join(" "))),
    })
}
