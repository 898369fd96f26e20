//! Finds a key of the chart's own that was written inside a free-form map.

use values_why_base::path::{Key, KeyPath};
use values_why_engine::merge::Leaf;

use super::Judge;
use crate::suggest::{Mistake, Suggestion, same_type};

/// Fields of Kubernetes objects that map strings to strings.
pub(crate) const FLAT_MAPS: [&str; 4] = ["annotations", "labels", "nodeSelector", "matchLabels"];

/// Words that are as likely to be a label or a program's setting as a chart's key.
const COMMON_WORDS: [&str; 16] = [
    "name", "type", "kind", "app", "version", "env", "environment", "component", "namespace", "service", "role",
    "mode", "host", "port", "path", "enabled",
];

impl Judge<'_> {
    /// The path of the chart's own key that `leaf` stands for, one level too deep in a free-form map.
    ///
    /// For `podAnnotations.priorityClassName`, that is `priorityClassName`, if the chart reads it and nothing sets it.
    pub(crate) fn misplaced_in_free_form(&self, leaf: &Leaf) -> Option<Suggestion> {
        let path = &leaf.path;
        let merged = self.merged;
        // A wrapper chart's own defaults configure its subcharts, and are laid over theirs.
        let written = if leaf.is_default { &merged.root.defaults } else { &merged.supplied };
        let documented =
            |path: &[Key]| if leaf.is_default { merged.subchart_default(path) } else { merged.defaults.get(path) };
        if leaf.list.is_some() || path.len() < 2 {
            return None;
        }
        (1..path.len()).find_map(|at| {
            let map = &path[..at];
            let name = path[at].name()?;
            let node = self.trace.paths().find(map).filter(|&node| self.evidence.is_free_form(node))?;
            let own = KeyPath(map[..at - 1].to_vec()).child(name);
            let is_unknown_key = !self.evidence.is_named(&path[..=at]) && documented(&path[..=at]).is_none();
            if !is_unknown_key
                || self.trace.paths()[node].looked.is_none()
                || !self.evidence.is_named(&own)
                || own[..] == *map
            {
                return None;
            }
            let default = documented(&own).filter(|default| !default.is_null());
            let given = written.get(&path[..=at])?;
            let target = own.join(&path[at + 1..]);
            let map_name = map[at - 1].name()?.to_lowercase();
            let holds_strings = FLAT_MAPS.iter().any(|flat| map_name.ends_with(&flat.to_lowercase()));
            let is_camel_case = name.starts_with(char::is_lowercase) && name.contains(char::is_uppercase);
            let given_map = if at + 1 < path.len() { given.table() } else { None };
            let has_same_shape = match (given_map, default) {
                (Some(table), Some(default)) => {
                    default.table().is_some()
                        && table.borrow().keys().all(|key| self.evidence.is_read(&own.child(Key::Name(key.clone()))))
                }
                (None, Some(default)) => same_type(&default, &leaf.value),
                (table, None) => table.is_none() && is_camel_case && map_name.ends_with("annotations"),
            };
            let is_out_of_place = holds_strings && leaf.value.as_str().is_none();
            // Any one word may be a label.
            let is_common = COMMON_WORDS.contains(&name) || (map_name.ends_with("labels") && !is_camel_case);
            let is_fit = has_same_shape && written.get(&own).is_none() && (!is_common || is_out_of_place);
            if !is_fit || self.is_shown_in_comments(map, name) {
                return None;
            }
            Some(Suggestion::new(target, Mistake::ExtraParent))
        })
    }

    /// Whether the comments around a default show `name` as one of its keys.
    fn is_shown_in_comments(&self, map: &[Key], name: &str) -> bool {
        let Some(default) = self.merged.subchart_default(map).or_else(|| self.merged.defaults.get(map)) else {
            return false;
        };
        let text = &default.place.source.text;
        let at = default.place.start();
        let is_note = |line: &&str| line.trim().is_empty() || line.trim_start().starts_with('#');
        let is_inside = |line: &&str| is_note(line) || line.len() - line.trim_start().len() >= default.place.column();
        let above = text[..at].lines().rev().take_while(is_note);
        let below = text[at..].lines().skip(1).take_while(is_inside);
        let shows = |line: &str| {
            line.split_once('#').is_some_and(|(_, note)| {
                note.trim_start_matches([' ', '#', '-']).strip_prefix(name).is_some_and(|rest| rest.starts_with(':'))
            })
        };
        above.chain(below).any(shows)
    }
}
