//! The Helm commands in scripts and pipelines, each of which is a release that no file declares.

use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use values_why_base::source::Place;
use values_why_base::system::{FileId, real_path};
use values_why_engine::release::Release;

use super::mentions::{self, Mention};
use super::texts::Texts;
use crate::discovery::local_chart;
use crate::tasks::fix::Task;

/// A command that deploys a chart, to the end of its last continued line.
static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\bhelm[ \t]+(?:secrets[ \t]+)?(?:install|upgrade)\b(?:\\\r?\n|[^\n;|&])*")
        .expect("the pattern is valid")
});

/// Protects each file that a command deploys in a way that none of `releases` does.
pub(super) fn protect_files(
    texts: &Texts,
    files: &[PathBuf],
    releases: &[&Release],
    task: Task,
    protected: &mut FxHashMap<FileId, String>,
) {
    for source in &texts.sources {
        for found in COMMAND.find_iter(&source.text) {
            let command = source.place(found.range());
            let named: Vec<Mention> = mentions::within(&command).collect();
            for (position, mention) in named.iter().enumerate() {
                for file in mention.among(files, texts).into_iter().filter_map(|path| FileId::of(path)) {
                    // The weaker files matter only to `--prune`: they decide what a value repeats, but not whether its
                    // key is read.
                    let weaker = if task == Task::Prune { &named[..position] } else { &[] };
                    let stands_for_it = |release: &&Release| {
                        may_name_chart(&command, release) && is_read_after(release, &file, weaker, texts)
                    };
                    if !releases.iter().any(stands_for_it) {
                        let reason = format!("{} deploys this file with another chart or other files", command.brief());
                        protected.entry(file).or_insert(reason);
                    }
                }
            }
        }
    }
}

/// Whether one of a command's arguments is a release's chart, or a variable that may be.
fn may_name_chart(command: &Place, release: &Release) -> bool {
    let folder = local_chart(release).map(real_path);
    let folder_name = folder.as_ref().and_then(|folder| folder.file_name()?.to_str());
    let is_chart = |word: &str| {
        let name = word.trim_matches(['"', '\'']).trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let is_archive = name.ends_with(".tgz") && name.starts_with(&release.chart.name);
        let is_variable = name.contains(['$', '}']) && !name.contains(".y") && !name.contains('=');
        name == "." || name == release.chart.name || Some(name) == folder_name || is_archive || is_variable
    };
    command.text().split_whitespace().any(is_chart)
}

/// Whether a release reads `file`, and before it every file that one of the `weaker` names may stand for.
fn is_read_after(release: &Release, file: &FileId, weaker: &[Mention], texts: &Texts) -> bool {
    let read: Vec<FileId> = release.files().filter_map(FileId::of).collect();
    let Some(position) = read.iter().rposition(|other| other == file) else { return false };
    let is_read_before = |path: &&PathBuf| FileId::of(path).is_some_and(|other| read[..position].contains(&other));
    weaker.iter().all(|mention| {
        let named = mention.among(&texts.paths, texts);
        !named.is_empty() && named.iter().all(is_read_before)
    })
}
