//! Remembers what a named template gave for an argument, since charts include the same helpers hundreds of times.
//!
//! A small argument is told by its content. A large map is *pinned* and told by its address, and any change to a
//! pinned map forgets everything.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::ledger::LIVE;
use super::machine::Machine;
use super::paths::NO_PATH;
use super::value::{Data, Value};
use crate::source::Str;

/// The members of a map that is still told by its content.
const MOST_MEMBERS: usize = 12;
/// The words in one fingerprint.
const LONGEST_PRINT: usize = 400;

#[derive(Default)]
pub struct Memo {
    results: FxHashMap<(Str, Vec<u64>), Remembered>,
    /// Counts whatever makes a call depend on more than its argument, or do more than return.
    pub impurities: u64,
}

struct Remembered {
    result: Value,
    /// How near to running the call was. Its reads are marked at least that well.
    rank: Option<u8>,
    /// Whatever the fingerprint names by address, so that nothing else gets that address.
    _held: Vec<Value>,
}

#[derive(Default)]
struct Fingerprint {
    words: Vec<u64>,
}

impl Memo {
    pub fn forget(&mut self) {
        self.impurities += 1;
        if !self.results.is_empty() {
            self.results = FxHashMap::default();
        }
    }
}

impl Machine<'_> {
    /// The result of `call`, which runs the template `name`, unless it is known already.
    pub fn remembered(&mut self, name: &Str, argument: &Value, call: impl FnOnce(&mut Self) -> Value) -> Value {
        let (mut print, mut held) = (Fingerprint::default(), Vec::new());
        if self.watched != NO_PATH || !self.fingerprint(argument, &mut print, &mut held) {
            return call(self);
        }
        let rank = (self.guard != LIVE).then(|| self.ledger.rank(self.guard));
        let key = (name.clone(), print.words);
        if let Some(known) = self.memo.results.get(&key).filter(|known| known.rank <= rank) {
            return known.result.clone();
        }
        let impurities = self.memo.impurities;
        let result = call(self);
        let mut after = Fingerprint::default();
        if self.memo.impurities == impurities
            && self.fingerprint(argument, &mut after, &mut Vec::new())
            && after.words == key.1
        {
            self.memo.results.insert(key, Remembered { result: result.clone(), rank, _held: held });
        }
        result
    }

    /// Whether the value is small enough to have one.
    fn fingerprint(&mut self, value: &Value, print: &mut Fingerprint, held: &mut Vec<Value>) -> bool {
        let words = &mut print.words;
        words.extend([u64::from(value.path) << 32 | u64::from(value.flow), value.rivals.as_ref().map_or(0, address)]);
        held.extend(value.rivals.is_some().then(|| value.clone()));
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
            Data::Str(text) if text.len() > 64 => by_address(5, text.as_ptr() as u64),
            Data::Str(text) => {
                words.push(6);
                push_text(words, text);
                return true;
            }
            Data::Text(text) => by_address(7, address(text)),
            Data::Files(files) => by_address(8, address(files)),
            Data::Object(object) => by_address(9, address(object)),
            Data::List(items, kind) => {
                words.extend([10 + *kind as u64, items.len() as u64]);
                return items
                    .iter()
                    .all(|item| print.words.len() < LONGEST_PRINT && self.fingerprint(item, print, held));
            }
            Data::Map(cell) => {
                let is_small = |map: &super::value::Map| {
                    !map.is_pinned
                        && map.entries.len() <= MOST_MEMBERS
                        && map.merged.is_empty()
                        && map.ghosts.is_empty()
                        && value.path == NO_PATH
                };
                if is_small(&cell.borrow()) {
                    let map = cell.borrow();
                    words.extend([20, map.entries.len() as u64, u64::from(map.shape)]);
                    return map.entries.iter().all(|(key, entry)| {
                        push_text(&mut print.words, key);
                        print.words.len() < LONGEST_PRINT && self.fingerprint(entry, print, held)
                    });
                }
                self.pin(value);
                by_address(21, address(cell))
            }
        };
        words.extend(own);
        true
    }

    /// Makes a change to this value, or to any map inside it, forget all results.
    pub fn pin(&mut self, value: &Value) {
        let mut pin_member = |member: &Value| {
            if member.is_container() {
                self.descend(|this| this.pin(member));
            }
        };
        match &value.data {
            Data::List(items, _) => items.iter().for_each(pin_member),
            Data::Map(map) if !map.borrow().is_pinned => {
                map.borrow_mut().is_pinned = true;
                map.borrow().entries.values().for_each(&mut pin_member);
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
