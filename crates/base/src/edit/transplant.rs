//! Takes a slot out of the tree and fits it in elsewhere, in the style of its new neighbours.

use std::mem::take;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Attempt;
use super::plan::Step;
use super::slot::{Kind, Slot};
use super::trivia::{comment_lines, comments, is_blank, lines};
use crate::path::Key;
use crate::yaml::write::{flow, inline};

const INHERITED: &str = "the key comes from an alias or `<<`, so it has to change at the anchor";
const SHARED: &str = "an alias shares the map that would change, so other values would change too";
const ODD_LAYOUT: &str = "the map is written in a form that cannot be edited safely";
const SPLIT_LIST: &str = "a list would have to be split up";
const TAKEN: &str = "the new key already has a value";
const NOT_A_MAP: &str = "a key on the way to the new one holds a value that is not a map";
const FLOW_INDICATORS: [char; 5] = [',', '[', ']', '{', '}'];

/// How a document is laid out.
pub(super) struct Layout {
    pub newline: &'static str,
    /// One level of indentation.
    level: String,
}

impl Layout {
    pub(super) fn of(root: &Slot, newline: &'static str) -> Self {
        let mut counts: FxHashMap<String, usize> = FxHashMap::default();
        root.any(&mut |slot| {
            let is_nested = slot.kind == Kind::Map && slot.key != "-" && !slot.beside.is_empty();
            let level = slot.children.first().and_then(|child| child.indent.strip_prefix(&slot.indent));
            if let Some(level) = level.filter(|level| is_nested && !level.is_empty()) {
                *counts.entry(level.to_owned()).or_default() += 1;
            }
            false
        });
        let commonest = counts.into_iter().max_by_key(|(level, count)| (*count, std::cmp::Reverse(level.len())));
        Self { newline, level: commonest.map_or("  ".to_owned(), |(level, _)| level) }
    }

    /// Gives the tree with one step made.
    pub(super) fn transplant(&self, root: &Slot, step: &Step) -> Attempt<Slot> {
        let mut root = root.clone();
        let mut slot = remove(&mut root, &step.from, step.from.shared_start(&step.to))?;
        rename_parts(&mut slot, step)?;
        let is_linked = slot.any(&mut |slot| slot.anchor.is_some() || matches!(slot.kind, Kind::Alias(_)));
        self.put(&mut root, &step.to, slot)?;
        if is_linked && has_early_alias(&root) {
            return Err("an alias would come before its anchor".into());
        }
        Ok(root)
    }

    /// Puts `slot` at `path` beneath `parent`, and makes the maps on the way.
    fn put(&self, parent: &mut Slot, path: &[Key], mut slot: Slot) -> Attempt {
        let Some((key, rest)) = path.split_first() else { return self.merge(parent, slot) };
        self.open(parent, key, &slot)?;
        let found = parent.position(key);
        if let Some(at) = found {
            let target = parent.child_mut(at);
            if target.is_empty() && target.has_moved {
                return Err(TAKEN.into());
            }
            let can_merge = slot.kind == Kind::Map && !slot.is_flow() && !slot.head.contains('&');
            if !rest.is_empty() || can_merge || !target.is_empty() || key.name().is_none() {
                return self.put(target, rest, slot);
            }
            if target.anchor.is_some() {
                return Err(SHARED.into());
            }
            target.dissolve();
        }
        let name = key.name().ok_or(SPLIT_LIST)?;
        if rest.is_empty() {
            rename(&mut slot, name);
            self.insert(parent, found, slot);
            return Ok(());
        }
        let key = spell(name, &slot, parent.is_flow());
        let origin = slot.origin.clone();
        let head = if slot.in_flow && !slot.head.starts_with(": ") { ":{" } else { ": {" }.into();
        let name = Some(name.into());
        let new = Slot { name, kind: Kind::Map, key, head, close: "}".into(), origin, ..Slot::default() };
        let at = self.insert(parent, None, new);
        self.put(parent.child_mut(at), rest, slot)
    }

    /// Moves the keys of one map into another. The map's own comments go with its first and last keys.
    fn merge(&self, target: &mut Slot, map: Slot) -> Attempt {
        if map.kind != Kind::Map || map.is_empty() || !matches!(target.kind, Kind::Map | Kind::Null) {
            return Err(TAKEN.into());
        }
        if map.anchor.is_some() {
            return Err(SHARED.into());
        }
        let mut above = map.leading_comments();
        let mut children = Vec::new();
        for child in &map.children {
            let mut child = Slot::clone(child);
            if child.kind == Kind::Gone {
                above.extend([child.gap, child.above]);
                continue;
            }
            if !above.is_empty() || children.is_empty() || child.gap.contains('#') {
                let gap = take(&mut child.gap);
                let gap = if is_blank(&gap) { "" } else { &gap };
                child.above = comment_lines(&[&take(&mut above)], &child.indent) + gap + &child.above;
            }
            children.push(child);
        }
        if let Some(last) = children.last_mut() {
            let trailing_comments = comment_lines(&[&above, &map.trailing_comments()], &last.indent);
            let target = if last.in_flow { &mut last.above } else { &mut last.below };
            target.push_str(&trailing_comments);
        }
        for child in children {
            let key = child.name.clone().ok_or(ODD_LAYOUT)?;
            self.put(target, &[key], child)?;
        }
        Ok(())
    }

    /// Makes `parent` able to hold `slot` under `key`.
    fn open(&self, parent: &mut Slot, key: &Key, slot: &Slot) -> Attempt {
        let needs_block = parent.is_flow() && !parent.in_flow && (parent.children.is_empty() || !fits_flow(slot));
        match (parent.kind, key) {
            _ if parent.anchor.is_some() => return Err(SHARED.into()),
            (Kind::Alias(_), _) => return Err("the new key would be inside an alias".into()),
            (Kind::List, Key::Index(_)) if !needs_block => {}
            (_, Key::Index(_)) => return Err(SPLIT_LIST.into()),
            (Kind::Map, _) if needs_block => self.drop_brackets(parent),
            (Kind::Map, _) if parent.in_flow && parent.children.is_empty() => self.spread(parent),
            (Kind::Map, _) => {}
            (Kind::Null, _) => {
                let head = parent.head.trim_end();
                let head =
                    ["null", "Null", "NULL", "~"].iter().find_map(|null| head.strip_suffix(null)).unwrap_or(head);
                parent.kind = Kind::Map;
                parent.head = format!("{} {{", head.trim_end_matches(' '));
                parent.close = "}".into();
                return self.open(parent, key, slot);
            }
            _ => return Err(NOT_A_MAP.into()),
        }
        Ok(())
    }

    /// Opens a `{}` over several lines, if it ends its own.
    fn spread(&self, map: &mut Slot) {
        if !map.line_end().is_empty() && is_blank(&map.beside) && map.close.trim() == "}" {
            map.beside = self.newline.into();
            map.close = format!("{}}}", map.indent);
        }
    }

    /// Turns a flow map into one that is laid out by indentation.
    fn drop_brackets(&self, map: &mut Slot) {
        let indent = format!("{}{}", map.indent, self.level);
        map.head = map.head.trim_end_matches('{').trim_end().to_owned();
        let mut remarks = [take(&mut map.beside), take(&mut map.trail)].into_iter().filter(|text| text.contains('#'));
        map.beside = remarks.next().unwrap_or(self.newline.into());
        map.beside += &comment_lines(&[&remarks.collect::<String>(), &take(&mut map.close)], &indent);
        map.beside += &take(&mut map.below);
        for child in &mut map.children {
            self.fit(Rc::make_mut(child), &indent, false, self.newline);
        }
    }

    /// Gives `slot` the indentation and the line end of its new place.
    fn fit(&self, slot: &mut Slot, indent: &str, in_flow: bool, line_end: &str) {
        slot.shift(&slot.indent.clone(), indent);
        if (slot.in_flow || in_flow || slot.is_flow()) && is_blank(&slot.trail) {
            slot.trail = line_end.into();
        }
        // JSON needs no space after a colon.
        if !in_flow && slot.head.strip_prefix(':').is_some_and(|rest| rest.starts_with(|c: char| !c.is_whitespace())) {
            slot.head.insert(1, ' ');
        }
        slot.in_flow = in_flow;
    }

    /// Adds a key after the child `after`, or else next to where it came from, or else last. Gives its position.
    fn insert(&self, map: &mut Slot, after: Option<usize>, mut slot: Slot) -> usize {
        let siblings = &map.children;
        let source =
            siblings.iter().position(|sibling| !sibling.has_moved && sibling.origin.contains(&slot.origin.start));
        let after_arrivals = |at: usize| at + siblings[at + 1..].iter().take_while(|sibling| sibling.has_moved).count();
        let after = after.or(source.map(after_arrivals)).or(siblings.len().checked_sub(1));
        let neighbour = after.map(|at| &siblings[at]);
        let indent = neighbour.map_or(format!("{}{}", map.indent, self.level), |neighbour| neighbour.indent.clone());
        let is_inline =
            map.is_flow() && neighbour.map_or(!map.beside.ends_with('\n'), |neighbour| neighbour.line_end().is_empty());
        self.fit(&mut slot, &indent, map.is_flow(), if is_inline { "" } else { self.newline });
        let is_spaced = |sibling: &Rc<Slot>| lines(&sibling.gap).any(is_blank);
        let follows_spaced = neighbour
            .is_some_and(|neighbour| neighbour.kind != Kind::Gone && !neighbour.has_moved && is_spaced(neighbour));
        if is_inline {
            slot.gap.clear();
        } else if follows_spaced && slot.gap.is_empty() {
            slot.gap = self.newline.into();
        }
        slot.space = neighbour.map_or(" ".into(), |neighbour| neighbour.space.clone());
        slot.has_moved = true;
        let at = after.map_or(0, |at| at + 1);
        map.children.insert(at, Rc::new(slot));
        at
    }
}

/// Takes out the slot at `path`. Parents that this empties go too, but for the first `keep` of the path.
fn remove(parent: &mut Slot, path: &[Key], keep: usize) -> Attempt<Slot> {
    let (key, rest) = path.split_first().ok_or(ODD_LAYOUT)?;
    if parent.anchor.is_some() {
        return Err(SHARED.into());
    }
    let at = parent.position(key).ok_or(if parent.kind == Kind::Text { ODD_LAYOUT } else { INHERITED })?;
    let child = parent.child_mut(at);
    let slot = if rest.is_empty() { child.leave() } else { remove(child, rest, keep.saturating_sub(1))? };
    if keep == 0 && child.is_empty() {
        child.dissolve();
    }
    if child.kind == Kind::Gone && key.name().is_none() {
        return Err(SPLIT_LIST.into());
    }
    Ok(slot)
}

fn rename_parts(slot: &mut Slot, step: &Step) -> Attempt {
    if step.renames_inside() && slot.anchor.is_some() {
        return Err(SHARED.into());
    }
    let changed = step.parts.iter().filter(|part| part.from.last() != part.to.last() || part.renames_inside());
    let found: Option<Vec<_>> = changed.map(|part| Some((slot.position(part.from.last()?)?, part))).collect();
    for (at, part) in found.ok_or(INHERITED)? {
        rename_parts(slot.child_mut(at), part)?;
        if let Some(Key::Name(name)) = part.to.last() {
            rename(slot.child_mut(at), name);
        }
    }
    Ok(())
}

fn rename(slot: &mut Slot, name: &str) {
    if slot.name.as_ref().and_then(Key::name) != Some(name) {
        slot.key = spell(name, slot, slot.in_flow);
        slot.name = Some(name.into());
    }
}

/// Quotes a name as the key of `like` is quoted, unless those quotes are there for its dots.
fn spell(name: &str, like: &Slot, in_flow: bool) -> String {
    let copies_quotes = in_flow || !like.key.contains('.');
    match like.key.chars().next() {
        Some('\'') if copies_quotes && !name.contains(char::is_control) => format!("'{}'", name.replace('\'', "''")),
        Some('"') if copies_quotes => flow(&name.into()),
        _ if name.contains(FLOW_INDICATORS) => flow(&name.into()),
        _ => inline(name),
    }
}

/// Whether a slot means the same, and reads well, between brackets.
fn fits_flow(slot: &Slot) -> bool {
    let value = slot.head.trim_start_matches([':', ' ']);
    let is_safe = match slot.kind {
        Kind::Map | Kind::List => slot.is_flow(),
        _ => {
            value.starts_with(['"', '\''])
                || !(value.is_empty() || value.contains(FLOW_INDICATORS) || value.contains('?'))
        }
    };
    let has_comment = [&slot.above, &slot.trail, &slot.below].iter().any(|text| comments(text).next().is_some());
    slot.in_flow || (is_safe && !has_comment && !value.contains('\n') && !slot.key.contains(FLOW_INDICATORS))
}

/// Whether an alias comes before its anchor, which YAML forbids.
fn has_early_alias(root: &Slot) -> bool {
    let mut wanted = FxHashSet::default();
    root.any(&mut |slot| {
        if let Kind::Alias(anchor) = slot.kind {
            wanted.insert(anchor);
        }
        slot.anchor.is_some_and(|anchor| wanted.contains(&anchor))
    })
}
