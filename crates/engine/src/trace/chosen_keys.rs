//! Keys that decisions choose from among the chart's own strings, such as `auth.password` or `global.password`.

use values_why_base::path::Key;
use values_why_base::source::Str;

use super::ledger::{Cause, Choice, FlowId, NO_FLOW};
use super::machine::Machine;
use super::members::Step;
use super::paths::NO_PATH;
use super::value::{Data, Value};

/// The bytes of a string that may still be a key, or a path of keys.
const LONGEST_PATH: usize = 128;

/// The keys that a template could have followed in place of one that it has computed.
pub(super) enum OtherKeys {
    /// The key is all of a chosen string, and so would each of these be.
    Single(Vec<Str>),
    /// The key begins a chosen path with dots, and these are the other paths.
    Paths(Vec<Str>),
    /// The key continues such a path, whose rivals were followed at its first key.
    Followed,
}

impl Machine<'_> {
    /// The flow that says that `winner` could have been `loser`, if both are strings that could name a key.
    pub(super) fn choice_between(&mut self, winner: &Value, loser: &Value) -> FlowId {
        let (Some(winner_text), Some(loser_text)) = (own_word(winner), own_word(loser)) else { return NO_FLOW };
        if winner_text == loser_text && !self.ledger.has_choice(loser.flow) {
            return NO_FLOW;
        }
        let loser_flow = self.content(loser);
        self.pay(4);
        self.ledger.chosen(Choice { winner: winner_text, loser: loser_text }, loser_flow)
    }

    /// What else the key `name` of `map` could have been, where the choices in its flow list all of that.
    pub(super) fn other_keys(&mut self, map: &Value, name: &str, key_flow: FlowId) -> Option<OtherKeys> {
        let mut strings = self.ledger.chosen_among(key_flow)?.to_vec();
        self.spend(strings.len());
        if strings.iter().any(|string| **string == *name) {
            let has_paths = !name.contains('.') && strings.iter().any(|string| string.contains('.'));
            strings.retain(|string| **string != *name);
            return Some(if has_paths { OtherKeys::Paths(strings) } else { OtherKeys::Single(strings) });
        }
        let map_name = self.ledger.paths[map.path].key.as_ref().and_then(Key::name);
        let continues =
            |path: &Str| path.split('.').zip(path.split('.').skip(1)).any(|(a, b)| Some(a) == map_name && b == name);
        if strings.iter().any(continues) {
            return Some(OtherKeys::Followed);
        }
        // Otherwise a function has made the key of the string, and what it would make of the others is not known.
        let begins_path = strings.iter().any(|path| path.split('.').next() == Some(name));
        if begins_path { Some(OtherKeys::Paths(strings)) } else { None }
    }

    /// Records that the members at the other keys of `map` would stand in the place of `member`.
    pub(super) fn add_other_members(&mut self, member: &mut Value, map: &Value, others: &OtherKeys, key_flow: FlowId) {
        let guard = self.value_guard(Cause::Computed, key_flow);
        match others {
            OtherKeys::Followed => {}
            OtherKeys::Single(names) => {
                for name in names {
                    let other = self.member(map, Step::Name(name));
                    self.add_alternative(member, &other, guard);
                }
            }
            // The template's next steps are along its own path, so the end of another counts as read in full.
            OtherKeys::Paths(paths) => {
                for path in paths {
                    let end = path.split('.').fold(map.clone(), |parent, name| self.member(&parent, Step::Name(name)));
                    if end.path != member.path {
                        let content = self.content(&end);
                        let guarded = self.ledger.guarded(content, guard);
                        self.add_flow(&mut member.flow, guarded);
                    }
                }
            }
        }
    }
}

/// A short string with no white space, in which no value stands.
fn own_word(value: &Value) -> Option<Str> {
    let text = value.as_str().filter(|text| text.len() <= LONGEST_PATH)?;
    if value.path != NO_PATH || text.bytes().any(|byte| byte.is_ascii_whitespace()) {
        return None;
    }
    match &value.data {
        Data::Str(text) => Some(text.clone()),
        Data::Text(built) if built.spans.iter().all(|span| span.path == NO_PATH) => Some(text.into()),
        _ => None,
    }
}
