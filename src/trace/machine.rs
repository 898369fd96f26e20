//! The evaluator's state, and its budget.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use rustc_hash::FxHashMap;

use super::budget::Budget;
use super::fault::{Fault, FaultKind};
use super::ledger::{Cause, FlowId, GuardId, LIVE, Ledger, NO_FLOW, PLAIN_KEY, Sink};
use super::library::Library;
use super::memo::Memo;
use super::notes::Notes;
use super::paths::{NO_PATH, PathId, Site, Uses};
use super::value::{Data, Map, Value};
use crate::dialect::Dialect;
use crate::source::Str;

/// Something that went wrong at a place in a template.
#[derive(Clone, Debug)]
pub struct Problem {
    pub site: Site,
    pub message: String,
}

/// A call of a named template that has not returned.
#[derive(Clone, Debug)]
pub struct Call {
    pub name: Str,
    pub site: Site,
    pub guard: GuardId,
}

/// A condition that held, or a loop that is under way.
#[derive(Clone, Copy, Debug)]
pub struct Held {
    pub site: Site,
    /// What the decision depended on.
    pub why: FlowId,
    pub is_loop: bool,
}

/// One time that a template asked for a watched path.
#[derive(Clone, Debug)]
pub struct Reading {
    pub path: PathId,
    pub site: Site,
    pub calls: Vec<Call>,
    /// The conditions on the way that held.
    pub passed: Vec<Site>,
    pub guard: GuardId,
}

/// A change to a map that dormant code made, and that must be taken back.
pub struct Change {
    pub map: Rc<RefCell<Map>>,
    pub key: Str,
    pub old: Option<Value>,
}

pub struct Machine<'a> {
    pub ledger: Ledger,
    pub library: Library,
    pub dialect: &'a Dialect,
    /// What keeps the current code from running.
    pub guard: GuardId,
    /// The action being evaluated.
    pub site: Site,
    /// The decisions made so far in the current `include`.
    pub decided: FlowId,
    /// The conditions that held on the way here, and what they rest on.
    pub passed: Vec<Held>,
    /// The maps that running code has changed.
    pub changed: Vec<Weak<RefCell<Map>>>,
    pub calls: Vec<Call>,
    pub changes: Vec<Change>,
    pub memo: Memo,
    /// Whether code that does not run is walked too.
    pub walks_dormant: bool,
    /// The first error in running code, at which Helm would stop.
    pub failure: Option<Problem>,
    pub fault: Option<Fault>,
    /// Absent unless notes are wanted.
    pub notes: Option<Notes>,
    /// Why some code was not followed.
    pub gap: Option<Problem>,
    /// Whether running code went past a limit.
    pub stopped: bool,
    /// What took the place of each swallowed value.
    pub fallbacks: FxHashMap<PathId, Value>,
    /// The path whose readings are recorded, with those above and beneath it.
    pub watched: PathId,
    pub readings: Vec<Reading>,
    /// The flow of what is inside each map and list, by address, since the last change to any map.
    pub insides: FxHashMap<usize, (Data, FlowId)>,
    pub budget: Budget,
    /// The top-level value on which a loop over all the values has its turn.
    pub swept: PathId,
    /// Whether Helm's `lookup` has a cluster to ask, which the trace has not.
    pub doubts_lookup: bool,
    /// What the cluster may keep the current code out by, though it runs here.
    pub doubt: GuardId,
    /// Counts the changes that outdate the maps' snapshots.
    pub epoch: u64,
    /// Whether a limit kept some code from being followed.
    pub is_cut_short: bool,
    /// Whether something random has decided a branch, a loop or a key in running code.
    pub branches_on_chance: bool,
}

impl<'a> Machine<'a> {
    pub fn new(dialect: &'a Dialect, library: Library) -> Self {
        Self {
            ledger: Ledger::default(),
            library,
            dialect,
            guard: LIVE,
            site: Site::default(),
            decided: NO_FLOW,
            passed: Vec::new(),
            changed: Vec::new(),
            calls: Vec::new(),
            changes: Vec::new(),
            memo: Memo::default(),
            walks_dormant: true,
            failure: None,
            fault: None,
            notes: None,
            gap: None,
            stopped: false,
            fallbacks: FxHashMap::default(),
            watched: NO_PATH,
            readings: Vec::new(),
            insides: FxHashMap::default(),
            budget: Budget::new(),
            swept: NO_PATH,
            doubts_lookup: false,
            doubt: LIVE,
            epoch: 0,
            is_cut_short: false,
            branches_on_chance: false,
        }
    }

    /// Records an error. The trace goes on, since the rest of the chart still says which keys it reads.
    pub fn fail(&mut self, kind: FaultKind, culprits: &[Value], message: impl FnOnce() -> String) {
        if self.guard != LIVE || self.failure.is_some() {
            return;
        }
        self.failure = Some(Problem { site: self.site, message: message() });
        let mut flow = NO_FLOW;
        for culprit in culprits {
            let own = if culprit.is_container() { self.aspect(culprit, Uses::WHOLE) } else { self.content(culprit) };
            self.add_flow(&mut flow, own);
        }
        let paths = self.ledger.printed(flow);
        self.fault = Some(Fault { kind, paths, flow, held: self.passed.clone(), calls: self.calls.clone() });
    }

    /// As [`Self::fail`], for one value that is absent or of the wrong type.
    pub fn fail_on_type(&mut self, culprit: &Value, message: impl FnOnce() -> String) {
        let kind = if culprit.is_nil() { FaultKind::Nil } else { FaultKind::WrongType };
        self.fail(kind, std::slice::from_ref(culprit), message);
    }

    /// The guard under which the current code's uses count.
    pub fn counting_guard(&self) -> GuardId {
        if self.guard == LIVE { self.doubt } else { self.guard }
    }

    /// Lets a flow count, as far as the current code does.
    pub fn enter(&mut self, flow: FlowId) {
        self.enter_at(flow, Sink::Decision);
    }

    pub fn enter_at(&mut self, flow: FlowId, sink: Sink) {
        if self.ledger.has_uses(flow) {
            self.budget.steps += self.ledger.enter_at(flow, self.counting_guard(), sink) / 4;
        }
    }

    pub fn mark(&mut self, path: PathId, uses: Uses) {
        match self.is_swept(path, uses) {
            true => self.ledger.mark_swept(path, uses, self.site, self.counting_guard()),
            false => self.ledger.mark(path, uses, self.site, self.counting_guard()),
        }
    }

    pub fn using(&mut self, path: PathId, uses: Uses) -> FlowId {
        self.using_at(path, uses, self.site)
    }

    pub fn using_at(&mut self, path: PathId, uses: Uses, site: Site) -> FlowId {
        match self.is_swept(path, uses) {
            true => self.ledger.sweeping(path, uses, site),
            false => self.ledger.using(path, uses, site),
        }
    }

    /// The flow of the key of the member at `path`.
    pub fn key_flow(&mut self, path: PathId) -> FlowId {
        if path == NO_PATH { PLAIN_KEY } else { self.using(path, Uses::PRESENCE) }
    }

    pub fn add_flow(&mut self, to: &mut FlowId, flow: FlowId) {
        *to = self.ledger.both(*to, flow);
    }

    /// A guard for code inside the current code.
    pub fn inner_guard(&mut self, cause: Cause, why: FlowId) -> GuardId {
        self.ledger.add_guard(cause, self.site, why, self.guard)
    }

    /// A guard for a value, which may be used anywhere.
    pub fn value_guard(&mut self, cause: Cause, why: FlowId) -> GuardId {
        self.ledger.add_guard(cause, self.site, why, LIVE)
    }

    /// Records that a template asks for a path by name.
    pub fn look(&mut self, path: PathId) {
        if path != NO_PATH {
            self.ledger.paths[path].looked.get_or_insert(self.site);
        }
    }

    /// Records the end of a chain of fields, or a lookup, if it is on the watched path.
    pub fn watch(&mut self, value: &Value) {
        const MOST_READINGS: usize = 10_000;
        const DEEPEST: usize = 500;
        if self.watched == NO_PATH
            || self.readings.len() >= MOST_READINGS
            || self.passed.len() + self.calls.len() > DEEPEST
        {
            return;
        }
        let paths = &self.ledger.paths;
        let within = |inner: PathId, outer: PathId| paths.upward(inner).any(|id| id == outer);
        for path in value.rivals().iter().map(|rival| rival.value.path).chain([value.path]) {
            if within(path, self.watched) || within(self.watched, path) {
                let passed = self.passed.iter().map(|passed| passed.site).collect();
                self.readings.push(Reading {
                    path,
                    site: self.site,
                    calls: self.calls.clone(),
                    passed,
                    guard: self.guard,
                });
            }
        }
    }

    /// Forgets what is known of a map that is about to change.
    pub fn touch(&mut self, map: &RefCell<Map>) {
        self.outdate(map);
        match map.borrow().pinned_at {
            Some(moment) if self.guard == LIVE => self.memo.forget_since(moment),
            Some(_) => self.memo.is_suspended = true,
            None => {}
        }
    }

    /// What is inside a map is no longer known, since it is about to change.
    pub fn forget_insides(&mut self) {
        if !self.insides.is_empty() {
            self.insides = FxHashMap::default();
        }
    }

    /// Sets or removes a key, in a way that can be taken back if this code does not run.
    pub fn change(&mut self, map: &Rc<RefCell<Map>>, key: Str, value: Option<Value>) {
        self.touch(map);
        if let Some(value) = value.as_ref().filter(|_| map.borrow().pinned_at.is_some()) {
            self.pin(value);
        }
        if self.guard == LIVE {
            self.budget.steps += 4;
            self.changed.push(Rc::downgrade(map));
        }
        self.replace(map, key, value);
    }

    /// As [`Self::change`], where only the value's origins change.
    pub fn replace(&mut self, map: &Rc<RefCell<Map>>, key: Str, value: Option<Value>) {
        self.outdate(map);
        self.pay(3);
        let entries = &mut map.borrow_mut().entries;
        let old = match value {
            Some(value) => entries.insert(key.clone(), value),
            None => entries.remove(&key),
        };
        if self.guard != LIVE {
            self.changes.push(Change { map: Rc::clone(map), key, old });
        }
    }
}
