//! Hashes a call's argument by only what decides which paths the template asks for.
//!
//! Code that does not run is walked to learn those paths, so it need not make a costly call again for a copy of an
//! earlier argument.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::paths::NO_PATH;
use super::value::{Data, Value};

/// The parts of a chart's context that hold none of its values.
const FIXED_KEYS: [&str; 6] = ["Release", "Chart", "Capabilities", "Files", "Template", "Subcharts"];
/// The members of one argument that are looked at.
const MOST_MEMBERS: usize = 1_000;

/// Values from `.Values` are alike by their paths, and the rest by their content. A huge argument is like no other.
pub(super) fn likeness(argument: &Value) -> Option<u64> {
    let mut hasher = FxHasher::default();
    let mut left = MOST_MEMBERS;
    add(argument, &mut hasher, &mut left)?;
    Some(hasher.finish())
}

fn add(value: &Value, hasher: &mut FxHasher, left: &mut usize) -> Option<()> {
    *left = left.checked_sub(1)?;
    (value.path, value.length(), value.is_true()).hash(hasher);
    for alternative in value.alternatives() {
        add(&alternative.value, hasher, left)?;
    }
    match &value.data {
        _ if value.path != NO_PATH => {}
        Data::Int(number) | Data::Int64(number) => number.hash(hasher),
        Data::Str(text) => text.hash(hasher),
        Data::Text(text) => {
            text.text.hash(hasher);
            text.spans.iter().filter(|span| span.path != NO_PATH).for_each(|span| span.path.hash(hasher));
        }
        Data::Files(files) => std::rc::Rc::as_ptr(files).hash(hasher),
        Data::List(items, _) => items.iter().try_for_each(|item| add(item, hasher, left))?,
        Data::Map(map) => {
            let map = map.borrow();
            map.merged.iter().for_each(|source| source.value.path.hash(hasher));
            for (key, member) in
                map.entries.iter().chain(map.untaken_keys.iter()).filter(|(key, _)| !FIXED_KEYS.contains(&&***key))
            {
                key.hash(hasher);
                add(member, hasher, left)?;
            }
        }
        _ => {}
    }
    Some(())
}
