//! One self-contained page that leads from the values to the manifests, and back.
//!
//! The page holds its data as JSON, and its script draws only the release that is looked at.

mod files;
mod line_map;
mod pool;
mod release;

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use values_why_analysis::secrets::{Redaction, Secrets};
use values_why_base::escape;
use values_why_base::source::{Origin, Place};
use values_why_driver::findings::Report;

use self::pool::Pool;
use super::{fill, item, summary};

const TEMPLATE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = concat!(
    include_str!("script/base.js"),
    include_str!("script/model.js"),
    include_str!("script/lists.js"),
    include_str!("script/panes.js"),
    include_str!("script/detail.js"),
    include_str!("script/overview.js"),
    include_str!("script/main.js"),
);

/// Characters of a template's line that are kept.
const LONGEST_CODE: usize = 240;

pub(super) fn write(out: &mut dyn Write, report: &Report, with_manifests: bool) -> io::Result<()> {
    let mut pool = Pool::default();
    let releases: Vec<String> =
        report.releases.iter().map(|release| pool.add(&release::data(release, with_manifests))).collect();
    let general = item::general(report).map(|item| release::card(&item, &[], &Secrets::default()));
    let run = pool.add(&json!({
        "outcome": item::outcome(report.outcome()),
        "summary": summary(report),
        "general": Json::from_iter(general),
        "with_manifests": with_manifests,
    }));
    let data = format!(r#"{{"run":{run},"releases":[{}],"pool":{}}}"#, releases.join(","), pool.into_json());
    let page = json!({"style": inline(STYLE), "script": inline(SCRIPT), "summary": summary(report), "data": data});
    out.write_all(fill(&TEMPLATE.replace('\r', ""), &page, true)?.as_bytes())
}

/// The page's own code, with the hash by which its content security policy allows that and nothing else.
fn inline(code: &str) -> Json {
    // A browser hashes the text after it has made every line end a line feed.
    let code = code.replace('\r', "");
    json!({"hash": BASE64_STANDARD.encode(Sha256::digest(&code)), "code": code})
}

fn line(text: impl ToString) -> String {
    escape::line(&text.to_string())
}

fn paragraph(text: &str) -> String {
    escape::lines(text).collect::<Vec<_>>().join("\n")
}

/// The file and the line apart, so that the file's name is stored once. A flag has no line.
fn position(place: &Place) -> Json {
    match place.source.origin {
        Origin::Flag => json!([line(&place.source.name)]),
        _ => json!([line(&place.source.name), place.line()]),
    }
}

/// A place with its line. Outside a template, that is only what a finding may show.
fn excerpt(place: &Place, secrets: &Secrets) -> Json {
    // Literal text may start with the end of the line before.
    let blanks = place.text().find(|c: char| !c.is_whitespace()).unwrap_or(0);
    let source = &place.source;
    let start = place.start() + blanks;
    let whole = source.line_range(source.line_of(start));
    let near = whole.start.max(start.saturating_sub(LONGEST_CODE / 2))..whole.end.min(start + LONGEST_CODE);
    let code = secrets.source_text(&source.place(near), Redaction::Finding).replace('\t', " ");
    json!({"place": position(&source.place(start..start)), "code": line(escape::cut(code.trim(), LONGEST_CODE))})
}
