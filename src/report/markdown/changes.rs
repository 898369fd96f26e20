//! The part of a comment that says what changes.

use std::sync::LazyLock;

use regex::Regex;

use values_why_base::plural::count;
use values_why_driver::findings::Report;

use super::quote::{code, diff};
use crate::report::changes::{Group, Line, briefly_listed, gathered, groups};

/// Lines that a reader gets without opening anything.
const MOST_OPEN_LINES: usize = 50;
/// Lines of one cause.
const MOST_LINES: usize = 120;

/// The changes, as blocks of Markdown.
#[derive(Default)]
pub(super) struct Blocks {
    pub open: Vec<String>,
    /// Those that would make the comment long, one for each cause.
    pub closed: Vec<String>,
}

/// One block for the changes of each release, or of several that have them alike.
pub(super) fn blocks(report: &Report) -> Blocks {
    let of_releases = report.releases.iter().flat_map(|release| {
        let groups = release.changes.iter().flat_map(groups);
        groups.map(move |group| (comparison_key(&for_any_release(&group, &release.name)), (release, group)))
    });
    let hunks = gathered(of_releases).into_iter().map(|(_, releases)| {
        let (release, first) = &releases[0];
        let differs_in_names = releases.iter().any(|(_, group)| comparison_key(group) != comparison_key(first));
        let general = if differs_in_names { Some(for_any_release(first, &release.name)) } else { None };
        let Group { cause, lines, folded, .. } = general.as_ref().unwrap_or(first);
        let places = gathered(releases.iter().filter_map(|(_, group)| Some((group.place.as_ref()?.brief(), ()))));
        let at = match &places[..] {
            [] => String::new(),
            [(place, _)] => format!(" at {place}"),
            [(place, _), rest @ ..] => format!(" at {place} and {} more", rest.len()),
        };
        let mut hunk = vec![format!("@@ {cause}{at} @@")];
        hunk.extend(lines.iter().take(MOST_LINES).map(Line::signed));
        if lines.len() > MOST_LINES {
            hunk.push(format!("  and {}", count(lines.len() - MOST_LINES, "more line")));
        }
        hunk.extend(folded.iter().map(|sentence| format!("# {sentence}")));
        (releases.iter().map(|(release, _)| code(&release.title())).collect::<Vec<_>>(), hunk)
    });
    let mut blocks = Blocks::default();
    let mut room = MOST_OPEN_LINES;
    for (titles, hunks) in gathered(hunks) {
        let heading =
            if report.releases.len() > 1 { format!("In {}:\n", briefly_listed(&titles)) } else { String::new() };
        let mut open = Vec::new();
        for hunk in hunks {
            match room.checked_sub(hunk.len()) {
                Some(left) => {
                    room = left;
                    open.extend(hunk);
                }
                None => blocks.closed.push(format!("{heading}{}", diff(&hunk))),
            }
        }
        if !open.is_empty() {
            blocks.open.push(format!("{heading}{}", diff(&open)));
        }
    }
    blocks
}

/// A group with `<release>` where an object's name starts with that of its release.
fn for_any_release(group: &Group, name: &str) -> Group {
    let general = |text: &str| {
        let general_word = |word: &str| match word.split_once(&format!("/{name}")) {
            Some((kind, rest)) if !rest.starts_with(char::is_alphanumeric) => format!("{kind}/<release>{rest}"),
            _ => word.to_owned(),
        };
        text.split(' ').map(general_word).collect::<Vec<_>>().join(" ")
    };
    let line = |line: &Line| if line.is_field { line.clone() } else { Line { text: general(&line.text), ..*line } };
    Group {
        cause: group.cause.clone(),
        place: group.place.clone(),
        lines: group.lines.iter().map(line).collect(),
        folded: group.folded.as_deref().map(general),
    }
}

/// A key that is equal for changes that read alike. List indexes are left out, since they differ between releases.
fn comparison_key(group: &Group) -> (String, Vec<String>, Option<String>) {
    static INDEX: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[\d+\]").expect("the pattern is valid"));
    let without_indexes = |line: &Line| match line.signed().split_once(": ") {
        Some((field, value)) => format!("{}: {value}", INDEX.replace_all(field, "[]")),
        None => line.signed(),
    };
    (group.cause.clone(), group.lines.iter().map(without_indexes).collect(), group.folded.clone())
}
