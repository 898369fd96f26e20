//! Remembers what a named template gave for an argument, since charts include the same helpers hundreds of times.

use rustc_hash::FxHashMap;

use values_why_base::source::Str;

use super::value::{CallCount, Value};

/// Results kept at once. More would take longer to free than they save.
const MOST_RESULTS: usize = 100_000;

/// A template's name, and the fingerprint of its argument.
pub(super) type MemoKey = (Str, Vec<u64>);
/// The likeness of an argument, and the context of the call.
pub(super) type Outline = (u64, u64);

#[derive(Default)]
pub(super) struct Memo {
    results: FxHashMap<MemoKey, Remembered>,
    /// When each result was returned, in order.
    log: Vec<(CallCount, MemoKey)>,
    now: CallCount,
    /// The calls under way that began since this moment depend on more than their argument, or change it.
    spoiled_since: Option<CallCount>,
    is_suspended: bool,
    /// The results of costly calls, by template.
    costly: FxHashMap<Str, FxHashMap<Outline, Remembered>>,
}

#[derive(Clone)]
pub(super) struct Remembered {
    pub result: Value,
    /// How near to running the call was. Its reads are marked at least that well.
    pub rank: Option<u8>,
    /// Whether it is not worth walking again only to find a nearer guard.
    pub is_costly: bool,
    /// Whatever the fingerprint names by address, so that nothing else gets that address.
    pub _held: Vec<Value>,
}

/// A call that is under way.
pub(super) struct Pending {
    began: CallCount,
    outer_spoiled_since: Option<CallCount>,
}

impl Memo {
    pub(super) fn now(&self) -> CallCount {
        self.now
    }

    pub(super) fn tick(&mut self) {
        self.now += 1;
    }

    /// Whether untaken code has changed a pinned map, which will be taken back.
    pub(super) fn is_suspended(&self) -> bool {
        self.is_suspended
    }

    pub(super) fn set_suspended(&mut self, is_suspended: bool) {
        self.is_suspended = is_suspended;
    }

    /// Keeps the results of all calls under way out of the memo.
    pub(super) fn spoil(&mut self) {
        self.spoiled_since = Some(0);
    }

    pub(super) fn forget_since(&mut self, moment: CallCount) {
        self.spoiled_since = Some(self.spoiled_since.map_or(moment, |earlier| earlier.min(moment)));
        while let Some((_, call)) = self.log.pop_if(|(returned, _)| *returned >= moment) {
            self.results.remove(&call);
        }
    }

    pub(super) fn answer(&self, memo_key: &MemoKey) -> Option<&Remembered> {
        self.results.get(memo_key)
    }

    pub(super) fn costly_calls(&self, name: &Str) -> Option<&FxHashMap<Outline, Remembered>> {
        self.costly.get(name)
    }

    pub(super) fn begin(&mut self) -> Pending {
        let pending = Pending { began: self.now, outer_spoiled_since: self.spoiled_since.take() };
        self.tick();
        pending
    }

    /// Says whether the call's result may be kept: it rests on the argument alone, and there is room.
    pub(super) fn end(&mut self, pending: Pending) -> bool {
        let inner = self.spoiled_since;
        self.spoiled_since = inner.into_iter().chain(pending.outer_spoiled_since).min();
        !self.is_suspended && inner.is_none_or(|moment| moment > pending.began) && self.log.len() < MOST_RESULTS
    }

    pub(super) fn keep(&mut self, memo_key: MemoKey, known: Remembered) {
        self.log.push((self.now, memo_key.clone()));
        self.results.insert(memo_key, known);
    }

    /// Records that a template is costly, and any result of it that is worth keeping.
    pub(super) fn keep_costly(&mut self, name: &Str, known: Option<(Outline, Remembered)>) {
        self.costly.entry(name.clone()).or_default().extend(known);
    }
}
