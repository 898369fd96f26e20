//! Which fields a question means, and which values may fill each. All of it is a guess, which the search then tries.

use std::cmp::Reverse;

use super::search::State;
use crate::path::{Key, KeyPath};
use crate::rendered::{Draft, Line, Object, Sketch};
use crate::trace::{PathId, Piece, Uses};
use crate::verdict::Judge;

/// Values of a like name that are tried, where no template line leads to the field.
const MOST_NAMESAKES: usize = 8;

/// One object as it is rendered, and as its template's draft has it.
pub(super) struct Shown<'s> {
    pub state: &'s State,
    pub object: &'s Object,
    pub sketched: Option<(&'s Draft, &'s Sketch)>,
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
    Namesake,
}

/// Whether two paths are the same, but for the indexes in them.
pub(super) fn is_like(one: &[Key], other: &[Key]) -> bool {
    one.len() == other.len() && one.iter().zip(other).all(|(a, b)| a == b || (a.name(), b.name()) == (None, None))
}

impl Shown<'_> {
    fn lines(&self) -> &[Line] {
        self.sketched.map_or(&[], |(draft, sketch)| &draft.lines[sketch.lines.clone()])
    }

    /// The fields that end in `tail`. Where none does, those that the most of its start leads to.
    pub fn fields(&self, tail: &KeyPath) -> Vec<KeyPath> {
        let scalars = self.object.node().map(|node| node.scalars()).unwrap_or_default();
        let present = scalars.iter().map(|(path, ..)| path);
        let known: Vec<&KeyPath> = present.chain(self.lines().iter().map(|line| &line.field)).collect();
        let is_whole = known.iter().any(|path| path.first() == tail.first());
        if is_whole {
            return vec![tail.clone()];
        }
        let mut found: Vec<KeyPath> = Vec::new();
        for overlap in (1..=tail.len()).rev() {
            let prefixes = known.iter().flat_map(|path| (overlap..=path.len()).map(|length| &path[..length]));
            for field in
                prefixes.filter(|it| it.ends_with(&tail[..overlap])).map(|it| KeyPath([it, &tail[overlap..]].concat()))
            {
                // An item that is kept out would take the index of another.
                let list = field.iter().rposition(|key| key.name().is_none()).map_or(0, |at| at + 1);
                let is_there = self.object.node().is_some_and(|node| node.at(&field[..list]).is_some());
                if !found.contains(&field) && (is_there || found.is_empty()) {
                    found.push(field);
                }
            }
            if !found.is_empty() {
                break;
            }
        }
        found.sort_by_key(|field| (field.len(), !field.contains(&"containers".into())));
        found
    }

    /// The lines of the draft that write a field.
    pub fn lines_of(&self, field: &KeyPath) -> impl Iterator<Item = &Line> {
        let lines = self.lines().iter().filter(|line| line.has_key());
        lines.filter(move |line| line.field == *field)
    }

    /// Each action that may print a field or a part of it, with the value that would be there.
    pub fn prints(&self, field: &KeyPath) -> Vec<(&Piece, KeyPath)> {
        let (Some((draft, sketch)), trace) = (self.sketched, &self.state.trace) else { return Vec::new() };
        let mut found = Vec::new();
        for (piece, at) in draft.actions(sketch) {
            // The key of a loop over an empty map is blank, and stands for any.
            let is_any = |at: &[Key]| at.last() == Some(&"".into());
            let shared = at.len().min(field.len()) - usize::from(is_any(at) && at.len() <= field.len());
            if at.is_empty() || !is_like(&at[..shared], &field[..shared]) {
                continue;
            }
            let rest = &field[shared..];
            for id in piece.flow.into_iter().flat_map(|flow| trace.ledger.printed(flow)) {
                let named = trace.paths().upward(id).take_while(|&id| id != crate::trace::ROOT).collect::<Vec<_>>();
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
    pub fn candidates(&self, judge: &Judge<'_>, field: &KeyPath) -> Vec<(Lead, KeyPath)> {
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
        all.sort_by_key(|(lead, _)| *lead);
        all.extend(self.namesakes(judge, field).into_iter().map(|path| (Lead::Namesake, path)));
        let mut found: Vec<(Lead, KeyPath)> = Vec::new();
        for (lead, path) in all {
            let is_fill = lead == Lead::Fills;
            let named = path.iter().take_while(|key| key.name().is_some()).cloned().collect::<KeyPath>();
            let path = judge.outermost_global(if is_fill && self.is_list(field) { named } else { path });
            // A member says no more than the map that holds it.
            if !path.is_empty() && !found.iter().any(|(_, known)| path.starts_with(known)) {
                found.push((lead, path));
            }
        }
        found
    }

    fn is_list(&self, field: &KeyPath) -> bool {
        self.object.node().and_then(|node| node.at(field)).is_some_and(|node| !node.items().is_empty())
    }

    /// The paths that the chart reads and that are named like the field, or like a map around it.
    fn namesakes(&self, judge: &Judge<'_>, field: &KeyPath) -> Vec<KeyPath> {
        let (trace, paths) = (&self.state.trace, self.state.trace.paths());
        let shown: Vec<KeyPath> = self.object.occurrences(trace).map(|it| paths.spell(it.path)).collect();
        let first = field.iter().rposition(|key| key.name().is_none()).map_or(1, |at| at + 1);
        let mut found = Vec::new();
        for id in paths.ids().filter(|&id| judge.evidence.is_node_read(id)) {
            let Some(name) = paths[id].key.as_ref().and_then(Key::name).map(str::to_lowercase) else { continue };
            let is_alike = |at: &usize| field[*at].name().is_some_and(|key| name.ends_with(&key.to_lowercase()));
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
