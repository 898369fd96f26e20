//! A no-break space or its like, which YAML took for a part of a key or a value where a plain space was meant.

use indoc::indoc;
use rustc_hash::FxHashSet;

use values_why_base::error::Error;
use values_why_base::source::Place;
use values_why_base::yaml::{Style, odd_space_at};
use values_why_engine::merge::Leaf;

use super::registry::{Attempt, File, Kind, RuleDefinition};
use super::{Rule, RuleContext, RuleOutput};

pub(super) const RULE: Rule = Rule { definition: &DEFINITION, check };

const DEFINITION: RuleDefinition = RuleDefinition {
    id: "odd-space",
    kind: Kind::Note,
    summary: "A no-break or zero-width space stands where a plain one was meant",
    explanation: indoc! {"
        A values file has such a character in an indent, after a dash or beside a key's colon, often from a
        pasted web page. YAML reads it as text, so a key and its value become one string, or a nested key moves
        to the top. In quotes, in a `|` block and inside a value, such characters are left alone.

        Type plain spaces there. The wrong example is indented with two no-break spaces.
    "},
    chart: &[
        File {
            path: "chart/values.yaml",
            text: indoc! {"
                log:
                  level: info
            "},
        },
        File {
            path: "chart/templates/app.yaml",
            text: indoc! {"
                apiVersion: v1
                kind: ConfigMap
                metadata: {name: app}
                data:
                  format: {{ .Values.log.format }}
                  level: {{ .Values.log.level }}
            "},
        },
    ],
    wrong: Attempt::values(indoc! {"
        log:
          format: json
        \u{a0}\u{a0}level: debug
    "}),
    right: Attempt::values(indoc! {"
        log:
          format: json
          level: debug
    "}),
};

/// The notes are limited, since a pasted file may have an odd space on every line.
const MOST_NOTES: usize = 10;

fn check(context: &RuleContext<'_>) -> Vec<RuleOutput> {
    let mut notes: Vec<Error> = Vec::new();
    let mut seen = FxHashSet::default();
    for place in context.judge.merged.leaves.iter().flat_map(bare_texts) {
        if notes.len() >= MOST_NOTES {
            break;
        }
        if place.text().is_ascii() || !seen.insert(place) {
            continue;
        }
        let line_starts = place.text().match_indices('\n').map(|(at, _)| place.start() + at + 1);
        let mut spaces =
            [place.start()].into_iter().chain(line_starts).filter_map(|at| odd_space_at(&place.source, at));
        let Some(space) = spaces.next() else { continue };
        let note = space.explain("a key or a value is not what it looks like");
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    notes.into_iter().map(RuleOutput::Note).collect()
}

/// The keys of a leaf, and its value if that is a string with no quotes. In quotes or a block, any character is meant.
fn bare_texts(leaf: &Leaf) -> impl Iterator<Item = &Place> {
    let is_bare = leaf.value.style == Style::Plain && leaf.value.as_str().is_some();
    let named = leaf.path.iter().zip(&leaf.keys).filter(|(key, _)| key.name().is_some());
    let value = if is_bare { Some(&leaf.value.place) } else { None };
    named.map(|(_, place)| place).chain(value)
}
