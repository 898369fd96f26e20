//! Where each value lands, and which caveats a report shows.

use rustc_hash::FxHashMap;

use values_why_analysis::Analysis;
use values_why_analysis::manifest::Field;
use values_why_analysis::rendered::Owners;
use values_why_analysis::verdict::Verdict;
use values_why_base::path::KeyPath;
use values_why_base::plural::count;
use values_why_engine::merge::LeafId;

use super::{Finding, ReleaseReport};

/// The fields that each of the user's leaves fills. A list lands where it does as a whole, or else where its items do.
pub(super) fn lands(analysis: &Analysis) -> FxHashMap<LeafId, Vec<Field>> {
    let rendered = &analysis.rendered;
    let owners = Owners::new(&analysis.merged, &analysis.trace);
    let leaves = &analysis.merged.leaves;
    let mut found: FxHashMap<LeafId, Vec<Field>> = FxHashMap::default();
    for object in &rendered.objects {
        let mut in_object: FxHashMap<LeafId, Vec<Field>> = FxHashMap::default();
        for occurrence in object.occurrences(&analysis.trace) {
            for &id in owners.of(occurrence.path).iter().filter(|&&id| !leaves[id].is_default) {
                let Some(field) = object.field_of(&occurrence) else { break };
                for id in [id].into_iter().chain(leaves[id].list) {
                    in_object.entry(id).or_default().push(field.clone());
                }
            }
        }
        for (id, mut fields) in in_object {
            fields.sort();
            fields.dedup_by(|inner, outer| inner.path.starts_with(&outer.path));
            found.entry(id).or_default().extend(fields);
        }
    }
    found
}

/// Lists the caveats at the `watched` key if there is one. Otherwise it lists all with `shows_all`, or else only
/// those that are always shown (`is_always_shown`), and one sentence counts the rest.
pub(super) fn add_caveats(report: &mut ReleaseReport, shows_all: bool, watched: Option<&KeyPath>) {
    let mut positions = FxHashMap::default();
    let mut unlisted = 0;
    for value in report.values.iter().filter(|value| !value.suppressed) {
        for (rule, caveat) in &value.assessment.caveats {
            let is_shown = match watched {
                Some(key) => value.path.starts_with(key) || key.starts_with(&value.path),
                None => shows_all || caveat.is_always_shown,
            };
            if !is_shown {
                unlisted += 1;
                continue;
            }
            let cause = (rule, &value.place.source.name, value.path.parent(), &caveat.message);
            let position = *positions.entry(cause).or_insert(report.caveats.len());
            if position == report.caveats.len() {
                let finding = Finding {
                    verdict: Verdict::Used,
                    rule,
                    key: value.path.parent(),
                    place: value.place.clone(),
                    members: Vec::new(),
                    message: caveat.message.clone(),
                    help: caveat.help.clone(),
                    write: None,
                    related: caveat.related.clone(),
                    conditional: false,
                    fails: false,
                    moves: Vec::new(),
                };
                report.caveats.push(finding);
            }
            report.caveats[position].members.push((value.path.clone(), value.place.clone()));
        }
    }
    if unlisted > 0 && watched.is_none() {
        report.folded.push(format!("--caveats adds {} on values that are used.", count(unlisted, "remark")));
    }
}
