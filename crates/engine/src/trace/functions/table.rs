//! The one table of functions. A name keeps its number for good, so that all traces can share a parsed template.

use std::sync::{LazyLock, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use values_why_base::sync::lock;

use crate::sprig;
use crate::trace::machine::Machine;
use crate::trace::value::Value;

/// Twice as many as there are names, with those of every tool and each `must` form.
const SIZE: usize = 1024;

static FUNCTIONS: [OnceLock<Function>; SIZE] = [const { OnceLock::new() }; SIZE];
static NUMBERS: LazyLock<Mutex<Numbers>> = LazyLock::new(Mutex::default);

/// By tool, and then by name.
type Numbers = FxHashMap<&'static str, FxHashMap<String, usize>>;

/// `None` means that the arguments do not fit, so that Helm would fail.
pub(crate) type Tracked = fn(&mut Machine<'_>, &[Value]) -> Option<Value>;

#[derive(Clone, Copy)]
pub(crate) enum Function {
    /// `and` and `or`, which evaluate their own operands.
    Logic {
        stops_at: bool,
    },
    Tracked(Tracked),
    Plain(sprig::Function, Purpose),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// It takes nil, and never looks inside a map or list.
    Equality,
    Checksum,
    /// Whoever reads its result gets the argument back.
    Encoding,
    /// It looks for something anywhere in a text.
    Search,
    Other,
}

/// `find` is asked where the name has no number yet.
pub(super) fn number(tool: &'static str, name: &str, find: impl FnOnce() -> Option<Function>) -> Option<usize> {
    let mut numbers = lock(&NUMBERS);
    if let Some(&number) = numbers.get(tool).and_then(|names| names.get(name)) {
        return Some(number);
    }
    let function = find()?;
    let number = numbers.values().map(FxHashMap::len).sum::<usize>();
    FUNCTIONS[number].get_or_init(|| function);
    numbers.entry(tool).or_default().insert(name.to_owned(), number);
    Some(number)
}

pub(crate) fn function(number: usize) -> Function {
    *FUNCTIONS[number].get().expect("the parser got the number from this table")
}
