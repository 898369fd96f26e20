//! One self-contained page: the values files beside the manifests.

mod files;
mod manifests;

use std::io::{self, Write};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};
use sha2::{Digest, Sha256};

use super::item::{self, Item};
use super::{fill, summary};
use crate::escape;
use crate::findings::Value;
use crate::outcome::{Checked, Run};
use crate::source::Place;
use crate::verdict::Verdict;

const TEMPLATE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

pub fn write(out: &mut dyn Write, report: &Run, with_manifests: bool) -> io::Result<()> {
    let general: Vec<Json> = item::general(report).map(|item| entry(&item, None)).collect();
    let data = json!({
        "style": inline(STYLE),
        "script": inline(SCRIPT),
        "outcome": item::outcome(report.outcome()),
        "summary": summary(report),
        "general": general,
        "with_manifests": with_manifests,
        "releases": Json::from_iter(report.releases.iter().map(|it| release(it, with_manifests))),
    });
    out.write_all(fill(TEMPLATE, &data, true)?.as_bytes())
}

/// The page's own code, with the hash by which its content security policy allows that and nothing else.
fn inline(code: &str) -> Json {
    // A browser hashes the text after it has made every line end a line feed.
    let code = code.replace('\r', "");
    json!({"hash": BASE64_STANDARD.encode(Sha256::digest(&code)), "code": code})
}

fn release(release: &Checked, with_manifests: bool) -> Json {
    let spot = |place: &Place| (Arc::as_ptr(&place.source), place.start());
    let numbers: FxHashMap<_, _> =
        release.values.iter().zip(0..).map(|(value, number)| ((&value.path, spot(&value.place)), number)).collect();
    let linked = |item: Item| {
        let first = item.finding.and_then(|finding| finding.members.first());
        entry(&item, first.and_then(|(path, place)| numbers.get(&(path, spot(place))).copied()))
    };
    let counts = release.summary.counts.iter().map(|(verdict, number)| json!({"verdict": verdict, "number": number}));
    json!({
        "title": escape::line(&release.title()),
        "chart": item::chart(release),
        "outcome": item::outcome(release.outcome()),
        "summary": item::summary(release),
        "counts": Json::from_iter(counts),
        "findings": release.findings.len(),
        "items": Json::from_iter(item::of_release(release).map(linked)),
        "files": files::of(release),
        "values": Json::from_iter(release.values.iter().map(|judged| value(judged))),
        "manifests": with_manifests.then(|| manifests::lines(release)),
    })
}

fn paragraph(text: &str) -> String {
    escape::lines(text).collect::<Vec<_>>().join("\n")
}

/// `value` is the number of the value that a click on it selects.
fn entry(item: &Item, value: Option<usize>) -> Json {
    json!({
        "kind": item.finding.map_or(json!(item.level), |finding| json!(finding.verdict)),
        "heading": item.heading,
        "fails": item.finding.is_some_and(|finding| finding.fails),
        "key": item.finding.map(|finding| escape::line(&finding.title())),
        "value": value.map(|number| number.to_string()),
        "place": item.place.map(|place| escape::line(&place.brief())),
        "message": paragraph(&item.message),
        "write": item.write().map(paragraph),
        "remarks": Json::from_iter(item.remarks().iter().map(|remark| escape::line(remark))),
    })
}

fn value(value: &Value) -> Json {
    let entry = &value.entry;
    let when = |holds: bool, sentence: &str| holds.then(|| sentence.to_owned());
    let after = value.after.as_ref().filter(|after| after.verdict != entry.verdict);
    let remarks = [
        when(!entry.message.is_empty(), &entry.message),
        entry.suggestion.as_ref().map(|it| format!("{} {}", if it.sure { "write" } else { "perhaps" }, it.path)),
        entry.help.clone(),
        when(entry.is_default_value && entry.verdict == Verdict::Used, "it only repeats the chart's default"),
        when(entry.confirmed, "Helm confirms that it changes nothing"),
        when(value.suppressed, "an ignore rule says that it is there on purpose"),
        after.map(|after| format!("after the upgrade: {}", after.verdict.name())),
    ];
    let related = entry.related.iter().map(|related| format!("{}: {}", related.label, related.place.brief()));
    json!({
        "path": escape::line(&value.path.to_string()),
        "verdict": entry.verdict,
        "place": escape::line(&value.place.brief()),
        "remarks": Json::from_iter(remarks.into_iter().flatten().chain(related).map(|remark| escape::line(&remark))),
        "lines": value.lines.iter().flatten().map(usize::to_string).collect::<Vec<_>>().join(" "),
    })
}

/// The runs of letters and digits in a text.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}
