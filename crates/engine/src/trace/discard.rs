//! Frees values without deep recursion, since a loop can wrap a list in a list a million times.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::value::Data;

/// Levels that are freed on the stack. What lies deeper waits until the outermost is done.
const MOST_LEVELS: usize = 64;

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    static WAITING: RefCell<Vec<Data>> = const { RefCell::new(Vec::new()) };
}

impl Drop for Data {
    #[inline]
    fn drop(&mut self) {
        match self {
            Self::List(items, _) if Rc::strong_count(items) == 1 => discard(self),
            Self::Map(map) if Rc::strong_count(map) == 1 => discard(self),
            _ => {}
        }
    }
}

fn discard(data: &mut Data) {
    let depth = DEPTH.get();
    if depth >= MOST_LEVELS {
        return WAITING.with_borrow_mut(|waiting| waiting.push(data.clone()));
    }
    DEPTH.set(depth + 1);
    match data {
        Data::List(items, _) => drop(Rc::get_mut(items).map(std::mem::take)),
        Data::Map(map) => drop(map.take()),
        _ => {}
    }
    while depth == 0 && WAITING.with_borrow_mut(Vec::pop).is_some() {}
    DEPTH.set(depth);
}

#[cfg(test)]
mod tests {
    use crate::trace::value::{MapType, Value};

    #[test]
    fn a_deep_value_is_freed_on_a_small_stack() {
        let text = values_why_base::source::Str::from("innermost");
        let wrap = |inner, _| Value::list(vec![Value::map(MapType::Plain, [("a", inner)])]);
        drop((0..50_000).fold(super::Data::Str(text.clone()).into(), wrap));
        assert_eq!(std::sync::Arc::strong_count(&text), 1);
    }
}
