//! A *whole-values read* is code that takes all of a chart's values: it loops over them, walks them or writes them out.
//!
//! Such a read uses a value only if the output then depends on it, so these uses are kept apart until that is known.

use super::ledger::LIVE;
use super::machine::Machine;
use super::paths::{NO_PATH, PathId, Uses};
use super::text::{Form, Span};
use super::value::Value;

impl Machine<'_> {
    /// The path of the chart's values that a map is, or that were merged into it.
    pub(super) fn root_in(&self, value: &Value) -> Option<PathId> {
        let map = value.as_map()?.borrow();
        let merged = map.merged.iter().filter(|alternative| alternative.guard == LIVE || !self.control.is_live());
        let mut paths = std::iter::once(value.path).chain(merged.map(|alternative| alternative.value.path));
        paths.find(|&path| self.ledger.paths.reach(path).is_root)
    }

    /// The path of a loop's item, if the loop is over all of `.Values` or all its keys.
    pub(super) fn whole_read_item_of(&self, collection: &Value, item: &Value) -> Option<PathId> {
        if self.root_in(collection).is_some() {
            return Some(item.path).filter(|&path| path != NO_PATH);
        }
        let paths = &self.ledger.paths;
        self.owner_of_key(item).filter(|&path| paths.reach(paths[path].parent).is_root)
    }

    /// Whether a use of `path` is only part of a whole-values read.
    #[inline]
    pub(super) fn is_in_whole_read(&self, path: PathId, uses: Uses) -> bool {
        (uses == Uses::PRESENCE || uses == Uses::KEYS || self.control.whole_read_item() != NO_PATH)
            && self.is_only_in_whole_read(path, uses)
    }

    fn is_only_in_whole_read(&self, path: PathId, uses: Uses) -> bool {
        let paths = &self.ledger.paths;
        let is_unasked_key =
            uses == Uses::PRESENCE && paths.reach(paths[path].parent).is_root && paths[path].looked.is_none();
        let counts_all_keys = uses == Uses::KEYS && paths.reach(path).is_root;
        is_unasked_key
            || counts_all_keys
            || (self.is_in_whole_read_item(path) && !paths.upward(path).any(|id| paths.reach(id).is_recognized))
    }

    /// Whether `path` is at or beneath the current item of a loop over all of `.Values`.
    pub(super) fn is_in_whole_read_item(&self, path: PathId) -> bool {
        self.control.whole_read_item() != NO_PATH
            && self.ledger.paths.upward(path).any(|id| id == self.control.whole_read_item())
    }

    /// The spans that each cover a dump of all the values, such as `toYaml .Values`.
    pub(super) fn records_in(&self, spans: &[Span]) -> Records {
        let is_record = |span: &&Span| span.form == Form::Tree && self.ledger.paths.reach(span.path).is_root;
        if !spans.iter().any(|span| is_record(&span)) {
            return Records(Vec::new());
        }
        let mut records: Vec<Span> = spans.iter().filter(is_record).copied().collect();
        records.sort_by_key(|record| (record.start, std::cmp::Reverse(record.end)));
        records.dedup_by(|inner, outer| inner.end <= outer.end);
        Records(records)
    }
}

/// Spans in order, of which none lies inside another.
pub(super) struct Records(Vec<Span>);

impl Records {
    /// Whether a span was written as part of one of them.
    pub(super) fn cover(&self, span: &Span) -> bool {
        let begun = self.0.partition_point(|record| record.start <= span.start);
        self.0[..begun].last().is_some_and(|record| span.end <= record.end && span.site == record.site)
    }
}
