//! Answers a call from the memo where it can.
//!
//! A small argument is identified by its content. A large map is *pinned* and identified by its address, and a change
//! to it drops every result that was stored since it was pinned.

use std::rc::Rc;

use values_why_base::source::Str;

use super::ledger::LIVE;
use super::likeness::likeness;
use super::machine::Machine;
use super::memo::{Outline, Remembered};
use super::paths::NO_PATH;
use super::value::{Data, Map, Value};

/// The most members of a map that is identified by its content.
const MOST_MEMBERS: usize = 12;
/// A call of more steps is costly: untaken code does not repeat it only to find a nearer guard.
const COSTLY_STEPS: u64 = 2_000;
/// A longer string is identified by its address.
const MAX_INLINE_STRING_BYTES: usize = 64;
/// The most words in one fingerprint.
const MAX_FINGERPRINT_WORDS: usize = 400;
const USUAL_FINGERPRINT_WORDS: usize = 48;

struct Fingerprint {
    words: Vec<u64>,
}

impl Fingerprint {
    fn new(call_context: u64) -> Self {
        let mut words = Vec::with_capacity(USUAL_FINGERPRINT_WORDS);
        words.push(call_context);
        Self { words }
    }
}

impl Machine<'_> {
    /// The result of `call`, which runs the template `name`, unless it is known already.
    pub(super) fn remembered(&mut self, name: &Str, argument: &Value, call: impl FnOnce(&mut Self) -> Value) -> Value {
        self.memo.tick();
        let rank = if self.control.is_live() { None } else { Some(self.ledger.rank(self.control.guard())) };
        let is_near_enough = |known: &&Remembered| rank.is_some() && (known.rank <= rank || rank > Some(0));
        // Each reading of a watched path must be seen, so no call is left out.
        let alike = if self.watch.is_on() { None } else { self.memo.costly_calls(name) };
        let outline = alike.and_then(|_| self.outline(argument));
        if let Some(known) = alike.zip(outline).and_then(|(alike, outline)| alike.get(&outline)).filter(is_near_enough)
        {
            return known.result.clone();
        }
        let mut print = Fingerprint::new(self.call_context());
        let mut held = Vec::new();
        let has_fingerprint =
            !self.watch.is_on() && !self.memo.is_suspended() && self.fingerprint(argument, &mut print, &mut held);
        let memo_key = (name.clone(), print.words);
        let serves =
            |known: &&Remembered| has_fingerprint && (known.rank <= rank || (known.is_costly && is_near_enough(known)));
        if let Some(known) = self.memo.answer(&memo_key).filter(serves) {
            return known.result.clone();
        }

        self.pay(16 + memo_key.1.len() / 2 + held.len());
        let spent = self.spent();
        let pending = self.memo.begin();
        let result = call(self);
        let may_keep = self.memo.end(pending) && has_fingerprint;
        let is_costly = self.spent() - spent > COSTLY_STEPS;
        let known = Remembered { result: result.clone(), rank, is_costly, _held: held };
        if is_costly {
            // A call that has changed its argument must be made again for the next one.
            let unchanged = outline.filter(|before| Some(*before) == self.outline(argument));
            self.memo.keep_costly(name, unchanged.map(|outline| (outline, known.clone())));
        }
        let mut after = Fingerprint::new(self.call_context());
        if may_keep && self.fingerprint(argument, &mut after, &mut Vec::new()) && after.words == memo_key.1 {
            self.memo.keep(memo_key, known);
        }
        result
    }

    fn outline(&self, argument: &Value) -> Option<Outline> {
        Some((likeness(argument)?, self.call_context()))
    }

    /// What decides how a call's uses count, beside the guard.
    fn call_context(&self) -> u64 {
        u64::from(self.control.whole_read_item()) << 1 | u64::from(self.control.doubt() != LIVE)
    }

    /// Adds a value to `print`, and says whether it was small enough. `held` keeps alive what is named by address.
    fn fingerprint(&mut self, value: &Value, print: &mut Fingerprint, held: &mut Vec<Value>) -> bool {
        let words = &mut print.words;
        if words.len() > 4 * MAX_FINGERPRINT_WORDS {
            return false;
        }
        words.extend([
            u64::from(value.path) << 32 | u64::from(value.flow),
            value.alternatives.as_ref().map_or(0, address),
        ]);
        if value.alternatives.is_some() {
            held.push(value.clone());
        }
        let mut by_address = |tag: u64, address: u64| {
            held.push(value.clone());
            [tag, address]
        };
        let own = match &value.data {
            Data::Nil => [0, 0],
            Data::Bool(flag) => [1, u64::from(*flag)],
            Data::Int(number) => [2, *number as u64],
            Data::Int64(number) => [3, *number as u64],
            Data::Float(number) => [4, number.to_bits()],
            Data::Str(text) if text.len() > MAX_INLINE_STRING_BYTES => by_address(5, text.as_ptr() as u64),
            Data::Str(text) => {
                words.push(6);
                push_text(words, text);
                return true;
            }
            Data::Text(text) => by_address(7, address(text)),
            Data::Files(files) => by_address(8, address(files)),
            Data::Object(object) => by_address(9, address(object)),
            Data::Map(map) if value.data.is_frozen() => by_address(23, address(map)),
            Data::List(items, _) if items.len() > MOST_MEMBERS => {
                self.pin(value);
                by_address(22, address(items))
            }
            Data::List(items, kind) => {
                words.extend([10 + *kind as u64, items.len() as u64]);
                return items
                    .iter()
                    .all(|item| print.words.len() < MAX_FINGERPRINT_WORDS && self.fingerprint(item, print, held));
            }
            Data::Map(cell) => {
                let is_small = |map: &Map| {
                    map.pinned_at.is_none()
                        && map.entries.len_unrecorded() <= MOST_MEMBERS
                        && map.merged.is_empty()
                        && map.untaken_keys.is_empty()
                        && value.path == NO_PATH
                        && !map.is_context
                };
                if is_small(&cell.borrow()) {
                    let map = cell.borrow();
                    words.extend([20, map.entries.len() as u64, u64::from(map.shape)]);
                    return map.entries.iter().all(|(key, entry)| {
                        push_text(&mut print.words, key);
                        print.words.len() < MAX_FINGERPRINT_WORDS && self.fingerprint(entry, print, held)
                    });
                }
                self.pin(value);
                by_address(21, address(cell))
            }
        };
        words.extend(own);
        true
    }

    /// Makes a change to this value, or to any map inside it, forget the results from now on.
    pub(super) fn pin(&mut self, value: &Value) {
        let now = self.memo.now();
        let mut pin_member = |member: &Value| {
            if member.is_container() && !member.data.is_frozen() {
                self.descend(|this| this.pin(member));
            }
        };
        match &value.data {
            Data::List(items, _) => items.iter().for_each(pin_member),
            Data::Map(map) if map.borrow().pinned_at.is_none() => {
                map.borrow_mut().pinned_at = Some(now);
                map.borrow().entries.iter_unrecorded().for_each(|(_, member)| pin_member(member));
            }
            _ => {}
        }
    }
}

fn address<T>(shared: &Rc<T>) -> u64 {
    Rc::as_ptr(shared) as u64
}

fn push_text(words: &mut Vec<u64>, text: &str) {
    words.push(text.len() as u64);
    words
        .extend(text.as_bytes().chunks(8).map(|chunk| chunk.iter().fold(0, |word, byte| word << 8 | u64::from(*byte))));
}
