//! Which fields a question means, and which values may fill each. All of it is a guess, which the search then tries.

use std::cmp::Reverse;

use values_why_analysis::rendered::{Draft, DraftObject, Line, Object};
use values_why_analysis::verdict::Judge;
use values_why_base::path::{Key, KeyPath};
use values_why_engine::trace::{PathId, Piece, Uses};
use values_why_kubernetes::{Slot, slot};

use super::search::State;

/// Values of a like name that are tried, where no template line leads to the field.
const MOST_NAMESAKES: usize = 8;

/// One object as it is rendered, and as its template's draft has it.
pub(super) struct Shown<'s> {
    pub state: &'s State,
    pub object: &'s Object,
    pub drafted: Option<(&'s Draft, &'s DraftObject)>,
}

/// How surely a value leads to a field, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lead {
    /// It stands there now.
    Fills,
    /// A template line prints it there, or as a map around it.
    Printed,
    /// It would be a further key of a map whose keys are copied out beside the field.
    Beside,
    /// It is only named like the field.
    Namesake,
    /// It is one scalar somewhere inside the map or list that was asked for.
    Part,
}

/// Whether two paths are the same, but for the indexes in them.
pub(super) fn is_like(one: &[Key], other: &[Key]) -> bool {
    one.len() == other.len() && one.iter().zip(other).all(|(a, b)| a == b || (a.name(), b.name()) == (None, None))
}

impl Shown<'_> {
    fn lines(&self) -> &[Line] {
        self.drafted.map_or(&[], |(draft, draft_object)| &draft.lines[draft_object.lines.clone()])
    }

    /// The fields that end in `tail`: those that the most of its start leads to, or else those that the kind has.
    pub(super) fn fields(&self, tail: &KeyPath) -> Vec<KeyPath> {
        let scalars = self.object.node().map(|node| node.scalars()).unwrap_or_default();
        let paths = scalars.iter().map(|(path, ..)| path).chain(self.lines().iter().map(|line| &line.field));
        let mut known: Vec<&[Key]> = paths.flat_map(|path| (1..=path.len()).map(|length| &path[..length])).collect();
        known.sort();
        known.dedup();
        let is_refused = self.slot(&tail[..1]).is_some() && self.slot(tail).is_none();
        if known.contains(&&tail[..1]) && !is_refused {
            return vec![tail.clone()];
        }
        let join = |start: &[Key], rest: &[Key]| KeyPath([start, rest].concat());
        let overlapping = |overlap: usize| -> Vec<KeyPath> {
            known.iter().filter(|it| it.ends_with(&tail[..overlap])).map(|it| join(it, &tail[overlap..])).collect()
        };
        let mut found = (1..=tail.len()).rev().map(overlapping).find(|found| !found.is_empty()).unwrap_or_else(|| {
            let has_field = |map: &&&[Key]| self.slot(&join(map, &tail[..1])).is_some_and(|slot| slot.is_field);
            let is_list = |path: &[Key]| known.contains(&&join(path, &[Key::Index(0)])[..]);
            known.iter().filter(has_field).filter(|it| !is_list(it)).map(|map| join(map, tail)).collect()
        });
        // An item that is kept out would take the index of another.
        let is_in_present_item = |field: &KeyPath| {
            let item = field.iter().rposition(|key| key.name().is_none()).map_or(0, |at| at + 1);
            self.object.node().is_some_and(|node| node.at(&field[..item]).is_some())
        };
        found.sort_by_key(|field| (!is_in_present_item(field), field.len(), !field.contains(&"containers".into())));
        found.truncate(found.iter().filter(|field| is_in_present_item(field)).count().max(1));
        found
    }

    /// What Kubernetes has at a field, if the kind is built in.
    fn slot(&self, field: &[Key]) -> Option<Slot> {
        let names: Vec<&str> = field.iter().filter_map(Key::name).collect();
        slot(&self.object.node()?.text("apiVersion")?, &self.object.kind, &names)
    }

    /// The lines of the draft that write a field.
    pub(super) fn lines_of(&self, field: &KeyPath) -> impl Iterator<Item = &Line> {
        let lines = self.lines().iter().filter(|line| line.has_key());
        lines.filter(move |line| line.field == *field)
    }

    /// Each action that may print a field or a part of it, with the value that would be there.
    pub(super) fn prints(&self, field: &KeyPath) -> Vec<(&Piece, KeyPath)> {
        let (Some((draft, draft_object)), trace) = (self.drafted, &self.state.trace) else { return Vec::new() };
        let mut found = Vec::new();
        for (piece, at) in draft.actions(draft_object) {
            // The key of a loop over an empty map is blank, and stands for any.
            let is_any = |at: &[Key]| at.last() == Some(&"".into());
            let shared = at.len().min(field.len()) - usize::from(is_any(at) && at.len() <= field.len());
            if at.is_empty() || !is_like(&at[..shared], &field[..shared]) {
                continue;
            }
            let rest = &field[shared..];
            for id in piece.flow.into_iter().flat_map(|flow| trace.ledger.printed(flow)) {
                let named =
                    trace.paths().upward(id).take_while(|&id| id != values_why_engine::trace::ROOT).collect::<Vec<_>>();
                let list = named.iter().rposition(|&id| !matches!(trace.paths()[id].key, Some(Key::Name(_))));
                let id = list.map_or(id, |at| trace.paths()[named[at]].parent);
                if rest.is_empty() || self.takes_members(id) {
                    found.push((
                        Reverse(shared),
                        at[..shared] != field[..shared],
                        piece,
                        trace.paths().spell(id).join(rest),
                    ));
                }
            }
        }
        found.sort_by_key(|(shared, is_other_item, piece, _)| (*shared, *is_other_item, piece.range.len()));
        found.into_iter().map(|(.., piece, path)| (piece, path)).collect()
    }

    fn takes_members(&self, id: PathId) -> bool {
        let paths = self.state.trace.paths();
        let now = self.state.merged.all_on.get(&paths.spell(id));
        paths[id].uses().any(Uses::WHOLE | Uses::MEMBERS) && now.is_none_or(|it| it.table().is_some() || it.is_null())
    }

    /// The values that may fill a field, the likeliest first.
    pub(super) fn candidates(&self, judge: &Judge<'_>, field: &KeyPath) -> Vec<(Lead, KeyPath)> {
        let (trace, mut all) = (&self.state.trace, Vec::new());
        for occurrence in self.object.occurrences(trace) {
            let Some(at) = self.object.field_of(&occurrence).map(|it| it.path) else { continue };
            let (path, shared) = (trace.paths().spell(occurrence.path), at.shared_start(field));
            let copied = at.len() - shared;
            if shared == field.len() {
                all.push((Lead::Fills, path.prefix(path.len() - copied.min(path.shared_end(&at)))));
            } else if path.shared_end(&at) >= copied.max(1) && path.len() > copied && shared + 2 >= field.len() {
                let map = path.prefix(path.len() - copied);
                let is_open = trace.paths().find(&map).is_some_and(|id| self.takes_members(id));
                all.extend(is_open.then(|| (Lead::Beside, map.join(&field[shared..]))));
            }
        }
        all.extend(self.prints(field).into_iter().map(|(_, path)| (Lead::Printed, path)));
        all.extend(self.namesakes(judge, field).into_iter().map(|path| (Lead::Namesake, path)));
        if self.is_container(field) {
            for (lead, path) in &mut all {
                *path = path.iter().take_while(|key| key.name().is_some()).cloned().collect();
                let mut copies =
                    judge.merged.with_global_copies(path).into_iter().filter_map(|it| trace.paths().find(&it));
                *lead = if copies.any(|id| judge.evidence.is_free_form(id)) { *lead } else { Lead::Part };
            }
        }
        // Few are tried, so a key that is named for the field goes first, and one that changes every subchart last.
        let is_global = |path: &KeyPath| path.contains(&"global".into());
        all.sort_by_key(|(lead, path)| (*lead, is_global(path), path.last() != field.last()));
        let mut found: Vec<(Lead, KeyPath)> = Vec::new();
        for (lead, path) in all.into_iter().map(|(lead, path)| (lead, judge.outermost_global(path))) {
            // A member says no more than the map that holds it, and a list no more than its item.
            let is_known = |known: &KeyPath| {
                path.starts_with(known) || known.get(path.len()) == Some(&Key::Index(0)) && known.starts_with(&path)
            };
            if !path.is_empty() && !found.iter().any(|(_, known)| is_known(known)) {
                found.push((lead, path));
            }
        }
        found
    }

    fn is_container(&self, field: &KeyPath) -> bool {
        let node = self.object.node().and_then(|node| node.at(field));
        node.is_some_and(|node| !node.items().is_empty() || !node.entries().is_empty())
    }

    /// The paths that the chart reads and that are named like the field, or like a map around it.
    fn namesakes(&self, judge: &Judge<'_>, field: &KeyPath) -> Vec<KeyPath> {
        let (trace, paths) = (&self.state.trace, self.state.trace.paths());
        let shown: Vec<KeyPath> = self.object.occurrences(trace).map(|it| paths.spell(it.path)).collect();
        let first = field.iter().rposition(|key| key.name().is_none()).map_or(1, |at| at + 1);
        let mut found = Vec::new();
        for id in paths.ids().filter(|&id| judge.evidence.is_node_read(id)) {
            let Some(name) = paths[id].key.as_ref().and_then(Key::name).map(str::to_lowercase) else { continue };
            let is_alike = |at: &usize| {
                let key = field[*at].name().unwrap_or_default().to_lowercase();
                name.ends_with(&key) || key.rsplit(['-', '_']).next() == Some(&name)
            };
            let Some(at) = (first..field.len()).rfind(is_alike) else { continue };
            if at + 1 == field.len() || self.takes_members(id) {
                let path = paths.spell(id);
                let kin = shown.iter().filter(|other| other.starts_with(&path.parent())).count().min(2);
                let is_named = paths.upward(id).all(|id| matches!(paths[id].key, Some(Key::Name(_))));
                found.extend(is_named.then(|| (Reverse(kin), Reverse(path.len()), path.join(&field[at + 1..]))));
            }
        }
        found.sort();
        found.into_iter().take(MOST_NAMESAKES).map(|(.., path)| path).collect()
    }
}
