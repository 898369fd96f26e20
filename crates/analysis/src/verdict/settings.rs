//! What to set a value to, so that a condition on it comes out the other way.

use serde_json::{Value as Json, json};

use values_why_base::path::{Key, KeyPath};
use values_why_engine::trace::{NO_PATH, PathId, Site, Uses};

use super::{Judge, Need};

/// A placeholder for text that only the user can know.
pub const EXAMPLE: &str = "example";

/// The most settings that are offered for one value.
const MOST_SETTINGS: usize = 4;
/// The most fields of a made-up map.
const MOST_FIELDS: usize = 3;
/// The most levels of a made-up map or list.
const DEEPEST: usize = 3;

impl Judge<'_> {
    /// The settings to try for a value, the likeliest first. None is its present value, and none holds the user's text.
    pub fn settings(&self, need: &Need) -> Vec<Json> {
        let now = self.merged.all_on.get(&need.path).map_or(Json::Null, |tree| tree.to_json());
        let mut all = Vec::new();
        if need.test.uses.any(Uses::CONTENT) && !now.is_boolean() {
            for word in [need.test.site, need.guard.site].into_iter().flat_map(|site| self.literals(site)) {
                match word {
                    Literal::Text(text) if !now.is_number() => all.push(json!(text)),
                    Literal::Number(number) if !now.is_string() => all.extend([number + 1, number].map(Json::from)),
                    _ => {}
                }
            }
        }
        match &now {
            Json::Bool(is_on) => all.push(json!(!is_on)),
            _ if is_empty(&now) && (now.is_null() || !need.test.uses.any(Uses::PRESENCE)) => {
                all.extend(self.examples(&need.path));
            }
            Json::String(_) => all.extend([json!(""), json!(EXAMPLE), Json::Null]),
            Json::Number(_) => all.extend([json!(0), json!(1), Json::Null]),
            Json::Array(_) => all.extend([json!([]), Json::Null]),
            _ => all.push(Json::Null),
        }
        let mut settings: Vec<Json> = Vec::new();
        for setting in all {
            if setting != now && !settings.contains(&setting) && settings.len() < MOST_SETTINGS {
                settings.push(setting);
            }
        }
        settings
    }

    /// Values that are not empty, of the shapes that the chart may take at `path`.
    pub fn examples(&self, path: &KeyPath) -> Vec<Json> {
        let default = self.merged.defaults.get(path).map_or(Json::Null, |tree| tree.to_json());
        let mut copies = self.merged.with_global_copies(path).into_iter();
        let node = copies.find_map(|path| self.trace.paths().find(&path).filter(|&id| self.evidence.is_node_read(id)));
        self.examples_at(node.unwrap_or(NO_PATH), &default, 0)
    }

    fn examples_at(&self, id: PathId, default: &Json, depth: usize) -> Vec<Json> {
        let paths = self.trace.paths();
        let node = &paths[id];
        let uses = paths[id].uses();
        let inner = |id: PathId| {
            if depth < DEEPEST && id != NO_PATH {
                self.examples_at(id, &Json::Null, depth + 1).swap_remove(0)
            } else {
                json!(EXAMPLE)
            }
        };
        let mut fields: Vec<PathId> = node.named.values().copied().filter(|&id| paths[id].looked.is_some()).collect();
        // A template reads the switch and the name first, and what is optional later.
        fields.sort_by_key(|&id| (!paths[id].uses().any(Uses::CONTENT) && paths[id].key != Some("enabled".into()), id));
        let field = |&id: &PathId| Some((paths[id].key.as_ref().and_then(Key::name)?.to_owned(), inner(id)));
        let record = Json::Object(fields.iter().take(MOST_FIELDS).filter_map(field).collect());
        let item = if node.any == NO_PATH { json!({"name": EXAMPLE}) } else { inner(node.any) };
        let list = json!([item]);
        let map = json!({EXAMPLE: inner(node.any)});
        match default {
            Json::Bool(_) => vec![json!(true)],
            Json::Number(_) => vec![json!(1)],
            Json::String(_) => vec![json!(EXAMPLE)],
            Json::Array(_) => vec![list, json!([EXAMPLE])],
            _ if !fields.is_empty() => vec![record],
            Json::Object(_) => vec![map],
            _ if uses.any(Uses::LOOPED) => vec![list, map],
            _ if uses.any(Uses::WHOLE) => vec![map, list, json!(EXAMPLE)],
            _ if uses.any(Uses::CONTENT) || !uses.any(Uses::TRUTH) => vec![json!(EXAMPLE), json!(1)],
            _ => vec![json!(true)],
        }
    }

    /// The constants in the code at `site`.
    pub fn literals(&self, site: Site) -> Vec<Literal> {
        let place = self.trace.place(site);
        let mut found = Vec::new();
        let mut is_name = false;
        for (position, part) in place.text().split('"').enumerate() {
            if position % 2 == 1 {
                if !is_name {
                    found.push(Literal::Text(part.to_owned()));
                }
                continue;
            }
            let words = part.split(|c: char| c.is_whitespace() || "()|".contains(c)).filter(|word| !word.is_empty());
            is_name = words.clone().next_back().is_some_and(|word| ["include", "template", "default"].contains(&word));
            found
                .extend(words.filter_map(|word| word.parse::<i32>().ok()).map(|number| Literal::Number(number.into())));
        }
        found
    }
}

/// A constant of a template.
pub enum Literal {
    Text(String),
    Number(i64),
}

fn is_empty(value: &Json) -> bool {
    [Json::Null, json!(""), json!(0), json!([]), json!({})].contains(value)
}
