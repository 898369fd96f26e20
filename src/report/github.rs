//! Workflow commands, which GitHub Actions turns into annotations on the user's lines.

use std::io::{self, Write};

use super::item::{self, Item, Level};
use super::paths::Paths;
use super::summary;
use crate::escape;
use crate::outcome::Run;

pub fn write(out: &mut dyn Write, report: &Run) -> io::Result<()> {
    let paths = Paths::new();
    for item in item::all(report) {
        writeln!(out, "{}", annotation(&item, &paths, report.releases.len() > 1))?;
    }
    let folded = report.releases.iter().filter(|_| report.releases.len() == 1).flat_map(|release| &release.folded);
    // The runner takes its older form of command, `##[name]`, from anywhere in a plain line.
    folded.chain([&summary(report)]).try_for_each(|sentence| writeln!(out, "{}", sentence.replace("##[", "##\\[")))
}

fn annotation(item: &Item, paths: &Paths, names_release: bool) -> String {
    let command = match item.level {
        Level::Error => "error",
        Level::Warning => "warning",
        Level::Note => "notice",
    };
    let position = item.place.and_then(|place| {
        let file = property(&escape::line(&paths.of(&place.source)?));
        Some(format!("file={file},line={},col={},", place.line(), place.column()))
    });
    // The job's log shows the message alone.
    let at = item.place.map(|place| format!("\nat {}", escape::line(&place.brief()))).unwrap_or_default();
    let (title, message) = (property(&item.title()), data(&(item.text(names_release) + &at)));
    format!("::{command} {}title={title}::{message}", position.unwrap_or_default())
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
