//! Stores each text, list and map of the page's data once, however many releases have it.

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

/// The JSON text of each entry, with its position. Inside an entry, `-1` names the first entry, `-2` the second.
///
/// A map is a list of its values, after a list that holds the names of its fields.
#[derive(Default)]
pub(super) struct Pool(FxHashMap<String, usize>);

impl Pool {
    /// Stores `value`, and gives the JSON that refers to it. Negative numbers are references, so it may hold none.
    pub(super) fn add(&mut self, value: &Json) -> String {
        let entry = match value {
            Json::String(_) => value.to_string(),
            Json::Array(items) => {
                format!("[{}]", items.iter().map(|item| self.add(item)).collect::<Vec<_>>().join(","))
            }
            Json::Object(fields) => {
                let present = fields.iter().filter(|(_, value)| !matches!(value, Json::Null | Json::Bool(false)));
                let names =
                    self.add(&present.clone().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(" ").into());
                format!("[[{names}]{}]", present.map(|(_, value)| format!(",{}", self.add(value))).collect::<String>())
            }
            _ => return value.to_string(),
        };
        let next = self.0.len();
        format!("-{}", *self.0.entry(entry).or_insert(next) + 1)
    }

    /// The entries as one list, in which nothing can end the element that holds it.
    pub(super) fn into_json(self) -> String {
        let mut entries: Vec<(String, usize)> = self.0.into_iter().collect();
        entries.sort_unstable_by_key(|(_, position)| *position);
        let entries: Vec<String> = entries.into_iter().map(|(entry, _)| entry).collect();
        format!("[{}]", entries.join(",")).replace('<', r"\u003c")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_comes_twice_is_stored_once() {
        let mut pool = Pool::default();
        assert_eq!(pool.add(&json!([{"a": "<b>", "off": false}, {"a": "<b>"}, 7])), "-4");
        assert_eq!(pool.into_json(), r#"["a","\u003cb>",[[-1],-2],[-3,-3,7]]"#);
    }
}
