//! Which environments of a helmfile are read, and how their releases are put together.

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use super::Reader;
use crate::error::Error;
use crate::sources::files::Files;
use crate::sources::walk::Input;
use crate::sources::{Declared, Survey, distinct};

const DEFAULT: &str = "default";

/// What a helmfile declares, and the identities of the files that went into it.
///
/// A helmfile that was named is read as helmfile would read it. One in a folder is read in every environment, since
/// the folder deploys them all.
pub fn read(input: &Input, files: &Files, chosen: Option<&str>) -> (FxHashSet<PathBuf>, Survey) {
    let mut first = Reader::run(input, files, chosen.unwrap_or(DEFAULT));
    let declared = std::mem::take(&mut first.environments);
    let others: Vec<_> = declared.iter().filter(|entry| &*entry.key != DEFAULT && chosen.is_none()).collect();
    let Some(other) = others.first() else { return (first.included, first.found) };
    if input.folder.is_none() {
        let names = others.iter().map(|entry| &*entry.key).collect::<Vec<_>>().join(", ");
        let note = Error::new(format!("only the default environment is checked, and not {names}")).at(&other.place);
        first.found.notes.push(note.help("add --environment NAME, or give the folder to check them all"));
        return (first.included, first.found);
    }
    let mut runs: Vec<_> = others.iter().map(|entry| Reader::run(input, files, &entry.key)).collect();
    let mut found = Survey::default();
    let included = runs.iter().chain([&first]).flat_map(|run| &run.included).cloned().collect();
    // helmfile always has a default environment, which many repositories never use, or break on purpose.
    if let Some(default) = declared.iter().find(|entry| &*entry.key == DEFAULT) {
        match first.found.broken.first().filter(|_| runs.iter().any(|run| run.found.broken.is_empty())) {
            Some(broken) => {
                let reason = format!("the helmfile cannot be read in it: {}", broken.error.message);
                found.skip("the default environment", &default.place, &reason, []);
            }
            None => runs.insert(0, first),
        }
    }
    found.extend(joined(runs));
    (included, found)
}

fn joined(runs: Vec<Reader>) -> Survey {
    let (mut found, mut releases) = (Survey::default(), Vec::new());
    for mut run in runs {
        let note = format!("this is the release in the environment {}", run.environment);
        releases.extend(run.found.releases.drain(..).map(|declared| (declared.release, note.clone())));
        found.extend(run.found);
    }
    found.releases = distinct(releases).into_iter().map(Declared::from).collect();
    let releases = &found.releases;
    found.skipped.retain(|skipped| {
        let mut all = releases.iter().map(|declared| &declared.release);
        !all.any(|release| release.name == skipped.name && release.declared.as_ref() == Some(&skipped.source))
    });
    found
}
