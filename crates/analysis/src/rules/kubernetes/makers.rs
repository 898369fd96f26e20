//! Finds the values that made a field of a rendered object.

use std::ops::Range;

use values_why_base::path::{Key, KeyPath};
use values_why_base::source::Place;
use values_why_base::yaml::{Data, Node};
use values_why_engine::merge::{Leaf, LeafId};
use values_why_engine::trace::{PathId, Span, Uses};
use values_why_kubernetes::{Fault, Part};

use crate::manifest::field_at;
use crate::rendered::{Object, Occurrence, Owners};
use crate::verdict::Judge;

/// What a pair of quotes adds to the length of a scalar.
const QUOTE_BYTES: usize = 2;

/// A leaf that is to blame for a fault.
#[derive(Clone, Copy)]
pub(in crate::rules) struct Culprit {
    pub leaf: LeafId,
    /// How many keys at the start of its path the fault is about.
    pub subject: usize,
}

/// One object, with the values that show in it.
pub(in crate::rules) struct Makers<'a> {
    pub judge: &'a Judge<'a>,
    pub object: &'a Object,
    pub root: &'a Node,
    owners: &'a Owners,
    occurrences: Vec<Occurrence>,
}

impl<'a> Makers<'a> {
    pub(crate) fn new(judge: &'a Judge<'a>, owners: &'a Owners, object: &'a Object, root: &'a Node) -> Self {
        let mut occurrences: Vec<Occurrence> = object.occurrences(judge.trace).collect();
        occurrences.sort_by_key(|occurrence| occurrence.range.start);
        Self { judge, object, root, owners, occurrences }
    }

    pub(crate) fn leaf(&self, id: LeafId) -> &'a Leaf {
        &self.judge.merged.leaves[id]
    }

    /// The leaves that are to blame for a fault. There are none for a fault in the template's own text.
    pub(crate) fn culprits(&self, fault: &Fault) -> Vec<Culprit> {
        match (fault.part, self.root.at(&fault.field)) {
            (Part::Key, Some(node)) => self.of_key(&fault.field, node),
            _ if !fault.conflicts.is_empty() => self.of_conflict(fault),
            (Part::Absence, node) => self.of_absence(&fault.field, node),
            (_, Some(node)) if node.is_container() => self.of_copy(&fault.field, node),
            (_, Some(node)) => self.of_scalar(fault, node),
            (_, None) => Vec::new(),
        }
    }

    /// The occurrences that lie wholly in a range of the text.
    pub(crate) fn inside(&self, range: Range<usize>) -> impl Iterator<Item = &Occurrence> {
        let first = self.occurrences.partition_point(|occurrence| occurrence.range.start < range.start);
        let later = self.occurrences[first..].iter().take_while(move |occurrence| occurrence.range.start < range.end);
        later.filter(move |occurrence| occurrence.range.end <= range.end)
    }

    /// The leaves that are printed in a node, each with the path that it has there. A list stands for its items.
    pub(crate) fn leaves_in(&self, node: &Node) -> Vec<(LeafId, &Occurrence)> {
        let owned = |occurrence| self.owners_of(occurrence).map(move |leaf| (leaf, occurrence));
        let mut leaves: Vec<_> =
            self.inside(node.place.range()).filter(|occurrence| occurrence.is_direct).flat_map(owned).collect();
        leaves.sort_by_key(|(leaf, _)| *leaf);
        leaves.dedup_by_key(|(leaf, _)| *leaf);
        let ids: Vec<LeafId> = leaves.iter().map(|(leaf, _)| *leaf).collect();
        leaves.retain(|(leaf, _)| self.leaf(*leaf).list.is_none_or(|list| ids.binary_search(&list).is_err()));
        leaves
    }

    /// The map or list of the values that a node is a copy of, in whole or in part.
    pub(crate) fn original_of(&self, field: &[Key]) -> Option<PathId> {
        let node = self.root.at(field)?;
        let is_copy = |occurrence: &&Occurrence| {
            occurrence.is_tree && occurrence.range.len() > "{}".len() && self.covers_members(node, occurrence)
        };
        let inner = |occurrence: &&Occurrence| occurrence.is_tree && occurrence.range == node.place.range();
        let mut inside = self.inside(node.place.range());
        self.inside(node.place.range()).find(inner).or_else(|| inside.find(is_copy)).map(|occurrence| occurrence.path)
    }

    /// Whether an occurrence starts at one of the keys or items of a node, rather than deeper.
    fn covers_members(&self, node: &Node, occurrence: &Occurrence) -> bool {
        let start = occurrence.range.start;
        node.entries().iter().any(|entry| entry.place.start() == start)
            || (!node.items().is_empty()
                && self.object.text()[start..].starts_with('-')
                && !node.items().iter().any(|item| item.place.range().contains(&start)))
    }

    fn owners_of(&self, occurrence: &Occurrence) -> impl Iterator<Item = LeafId> + use<'a> {
        let leaves = &self.judge.merged.leaves;
        self.owners.of(occurrence.path).iter().copied().filter(|&id| !leaves[id].is_unknown())
    }

    fn whole(&self, leaf: LeafId) -> Culprit {
        Culprit { leaf, subject: self.leaf(leaf).path.len() }
    }

    /// The string values that the template pasted in as YAML, and whose text holds a node.
    fn pasted_around(&self, node: &Node) -> Vec<Culprit> {
        let range = node.place.range();
        let holds =
            |occurrence: &&Occurrence| occurrence.range.start <= range.start && range.start < occurrence.range.end;
        let around =
            self.occurrences.iter().filter(|occurrence| occurrence.is_direct && !occurrence.is_tree).filter(holds);
        let innermost = around.min_by_key(|occurrence| occurrence.range.len());
        innermost.into_iter().flat_map(|occurrence| self.owners_of(occurrence)).map(|leaf| self.whole(leaf)).collect()
    }

    /// The leaves in a node that have the same keys beneath it in the values, each with the length of the path above.
    fn copied_into(&self, field: &KeyPath, node: &Node) -> Vec<Culprit> {
        let copied = |(leaf, occurrence): (LeafId, &Occurrence)| {
            let below = self.depth_of(occurrence, field)?;
            Some(Culprit { leaf, subject: self.leaf(leaf).path.len().checked_sub(below)? })
        };
        self.leaves_in(node).into_iter().filter_map(copied).collect()
    }

    /// How many keys lie between a field and an occurrence in it.
    fn depth_of(&self, occurrence: &Occurrence, field: &KeyPath) -> Option<usize> {
        let node = self.root.at(field)?;
        let is_whole = occurrence.is_tree && occurrence.range.start <= node.place.start();
        Some(if is_whole { 0 } else { field_at(node, occurrence.range.clone()).len() })
    }

    /// The culprits for an unknown key: the leaves that bring it in from the values.
    fn of_key(&self, field: &KeyPath, node: &Node) -> Vec<Culprit> {
        let mut culprits = self.copied_into(field, node);
        culprits.retain(|culprit| {
            let path = &self.leaf(culprit.leaf).path[..culprit.subject];
            path.last() == field.last() && !self.is_charts_own(path, field)
        });
        let key = self.root.at(&field.parent()).and_then(|map| map.entry(field.last()?.name()?));
        match key {
            Some(entry) if culprits.is_empty() => self.pasted_around(&Node::new(Data::Null, entry.place.clone())),
            _ => culprits,
        }
    }

    /// Whether the template writes this key itself, or needs the value and then copies it out with the rest.
    fn is_charts_own(&self, path: &[Key], field: &KeyPath) -> bool {
        let paths = self.judge.trace.paths();
        let Some(node) = paths.find(path).map(|id| &paths[id]).filter(|node| node.looked.is_some()) else {
            return false;
        };
        node.live.any(Uses::TRUTH) || self.original_of(&field.parent()) != Some(node.parent)
    }

    /// The culprits for a map or list of the wrong type. There are none if the template laid it out itself.
    fn of_copy(&self, field: &KeyPath, node: &Node) -> Vec<Culprit> {
        let pasted = self.pasted_around(node);
        if !pasted.is_empty() || !self.object.is_copied(node.place.start()) {
            return pasted;
        }
        // A value that `tpl` has put into one of its texts has no part in its shape.
        let is_member = |(leaf, occurrence): &(LeafId, &Occurrence)| {
            let below = field_at(node, occurrence.range.clone());
            let mut names =
                below.iter().rev().filter_map(Key::name).zip(self.leaf(*leaf).path.iter().rev().filter_map(Key::name));
            occurrence.is_tree || names.all(|(field, key)| field == key)
        };
        let members: Vec<LeafId> =
            self.leaves_in(node).iter().filter(|it| is_member(it)).map(|(leaf, _)| *leaf).collect();
        let mut culprits = self.copied_into(field, node);
        culprits.retain(|culprit| members.binary_search(&culprit.leaf).is_ok());
        culprits
    }

    /// The culprits for a wrong scalar. In a text made of several values, they are those whose replacement by a
    /// harmless value would fix it.
    fn of_scalar(&self, fault: &Fault, node: &Node) -> Vec<Culprit> {
        let text = node.to_text().unwrap_or_default();
        let range = node.place.range();
        let pieces: Vec<&Occurrence> = self.inside(range.clone()).collect();
        if pieces.is_empty() {
            return self.emptied(node).map_or_else(|| self.pasted_around(node), |culprit| vec![culprit]);
        }
        let is_at_fault = |piece: &Occurrence, leaf: LeafId| {
            let own = self.leaf(leaf).value.to_text().unwrap_or_default();
            if own.is_empty() || !text.contains(&own) {
                // The template has transformed the value, which is to blame only if it fills the whole scalar.
                return piece.range.len() + QUOTE_BYTES >= range.len() && (piece.is_direct || pieces.len() == 1);
            }
            own == text || ["a", "1"].iter().any(|harmless| fault.is_fixed_by(&text.replacen(&own, harmless, 1)))
        };
        let owned = pieces.iter().flat_map(|&piece| self.owners_of(piece).map(move |leaf| (piece, leaf)));
        owned.filter(|&(piece, leaf)| is_at_fault(piece, leaf)).map(|(_, leaf)| self.whole(leaf)).collect()
    }

    /// The value that leaves a pair of quotes empty, where the chart's default would fill them.
    fn emptied(&self, node: &Node) -> Option<Culprit> {
        let range = node.place.range();
        let is_inside = |span: &&Span| range.start <= span.range().start && span.range().end <= range.end;
        let printed = self.object.spans().iter().filter(is_inside).flat_map(|span| self.owners.of(span.path));
        let mut empty = printed.copied().filter(|&leaf| self.leaf(leaf).value.as_str() == Some(""));
        let leaf = empty.find(|&leaf| self.is_changed(leaf)).filter(|_| node.as_str() == Some(""))?;
        Some(self.whole(leaf))
    }

    /// The culprits for two conflicting fields: the side that differs from the defaults.
    fn of_conflict(&self, fault: &Fault) -> Vec<Culprit> {
        let side = |field: &KeyPath| {
            let Some(node) = self.root.at(field) else { return Vec::new() };
            let copied = self.copied_into(field, node);
            let culprits = if copied.is_empty() { self.pasted_around(node) } else { copied };
            let whole = |culprit: Culprit| {
                if self.object.is_copied(node.place.start()) { culprit } else { self.whole(culprit.leaf) }
            };
            culprits.into_iter().map(whole).collect()
        };
        let sides: Vec<Vec<Culprit>> = std::iter::once(&fault.field).chain(&fault.conflicts).map(side).collect();
        let changed =
            |side: Vec<Culprit>| side.into_iter().filter(|culprit| self.is_changed(culprit.leaf)).collect::<Vec<_>>();
        sides.into_iter().map(changed).find(|side| !side.is_empty()).unwrap_or_default()
    }

    /// The culprit for a missing field: an empty value, or else the first leaf of the copied map that lacks the field.
    fn of_absence(&self, field: &KeyPath, node: Option<&Node>) -> Vec<Culprit> {
        let first_changed = |culprits: Vec<Culprit>| culprits.into_iter().find(|culprit| self.is_changed(culprit.leaf));
        let empty = node.and_then(|node| first_changed(self.copied_into(field, node)).or_else(|| self.emptied(node)));
        let in_copy = || {
            let map =
                (1..field.len()).rev().map(|length| field.prefix(length)).find(|map| self.root.at(map).is_some())?;
            let node = self.root.at(&map)?;
            let is_copied = self.object.is_copied(node.place.start());
            first_changed(if is_copied { self.copied_into(&map, node) } else { self.pasted_around(node) })
        };
        empty.or_else(in_copy).into_iter().collect()
    }

    /// Whether a value stands alone in a field as the template printed it, with no `toYaml` to quote it.
    pub(crate) fn is_printed_bare(&self, field: &KeyPath) -> bool {
        self.root.at(field).is_some_and(|node| self.object.is_bare(node.place.range()))
    }

    /// The line of the object's own template that has the last key of a field, or else its first line.
    pub(crate) fn template_line(&self, field: &KeyPath) -> Option<Place> {
        let template = self.object.template(self.judge.trace)?;
        let key = format!("{}:", field.iter().rev().find_map(Key::name)?);
        let starts_line = |&at: &usize| template.text[..at].trim_end_matches([' ', '-']).ends_with('\n');
        let mut found = template.text.match_indices(&key).map(|(at, _)| at).filter(starts_line);
        match (found.next(), found.next()) {
            (Some(only), None) => Some(template.place(only..only + key.len() - 1)),
            _ => Some(template.place(0..0)),
        }
    }

    /// Where the object's own template prints a field, or else names the leaf that a helper prints there.
    pub(crate) fn print_of(&self, field: &KeyPath, leaf: &Leaf) -> Option<Place> {
        let trace = self.judge.trace;
        let template = self.object.template(trace)?;
        let range = self.root.at(field)?.place.range();
        let touches = |span: &&Span| span.range().start <= range.end && range.start < span.range().end;
        let mut prints = self.object.spans().iter().filter(touches).map(|span| trace.place(span.site));
        let own = &leaf.path[self.judge.merged.root.along(&leaf.path).last()?.prefix.len()..];
        let named = |length: usize| {
            let spelled = format!(".Values.{}", KeyPath(own[..length].to_vec()));
            let is_whole = |at: &usize| {
                !template.text[at + spelled.len()..].starts_with(|c: char| c.is_alphanumeric() || c == '.')
            };
            let at = template.text.match_indices(&spelled).map(|(at, _)| at).find(is_whole)?;
            Some(template.place(at..at + spelled.len()))
        };
        prints.find(|place| place.is_in(template)).or_else(|| (1..=own.len()).rev().find_map(named))
    }

    /// Whether a leaf differs from the chart's default. A wrapper chart's own value is compared with its subchart's.
    pub(crate) fn is_changed(&self, id: LeafId) -> bool {
        let merged = self.judge.merged;
        let leaf = self.leaf(id);
        if leaf.is_default && merged.root.along(&leaf.path).len() == 1 {
            return false;
        }
        let default =
            if leaf.is_default { merged.subchart_default(&leaf.path) } else { merged.defaults.get(&leaf.path) };
        default.is_none_or(|default| default.to_json() != leaf.value.to_json())
    }
}
