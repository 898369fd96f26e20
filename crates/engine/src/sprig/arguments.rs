//! The checks around a call: Go's on the arguments, and ours on the size of the result.

use values_why_base::limits::{LIST_ITEMS, STRING_BYTES};

use super::{CallError, Object, Outcome, Plain};

/// Turns a closure with typed parameters into a `Call`. The body may use `?`.
macro_rules! typed {
    (|| $body:expr) => { typed!(| | $body) };
    (|$($name:ident: $type:ty),*| $body:expr) => {
        |args: &[$crate::sprig::Plain]| {
            let [$($name),*] = args else { return Err($crate::sprig::arguments::wrong_count(args)) };
            $(let $name: $type = $crate::sprig::arguments::Parameter::read($name)?;)*
            $crate::sprig::arguments::within_limits($crate::sprig::Plain::from($body))
        }
    };
}
pub(super) use typed;

/// A type that a Go function can declare.
pub(super) trait Parameter<'a>: Sized {
    fn read(value: &'a Plain) -> Result<Self, CallError>;
}

impl<'a> Parameter<'a> for &'a Plain {
    fn read(value: &'a Plain) -> Result<Self, CallError> {
        Ok(value)
    }
}

impl<'a> Parameter<'a> for &'a str {
    fn read(value: &'a Plain) -> Result<Self, CallError> {
        match value {
            Plain::Str(text) => Ok(text),
            _ => Err(wrong_type(CallError::STRING, value)),
        }
    }
}

/// A Go string, which may hold bytes that are not UTF-8.
impl<'a> Parameter<'a> for &'a [u8] {
    fn read(value: &'a Plain) -> Result<Self, CallError> {
        match <&Object>::read(value) {
            Ok(Object::Bytes(bytes)) => Ok(bytes),
            _ => <&str>::read(value).map(str::as_bytes),
        }
    }
}

impl Parameter<'_> for i64 {
    fn read(value: &Plain) -> Result<Self, CallError> {
        match value {
            Plain::Int(number) | Plain::Int64(number) => Ok(*number),
            _ => Err(wrong_type("int", value)),
        }
    }
}

impl<'a> Parameter<'a> for &'a Object {
    fn read(value: &'a Plain) -> Result<Self, CallError> {
        match value {
            Plain::Object(object) => Ok(object),
            _ => Err(wrong_type("a struct", value)),
        }
    }
}

pub(super) fn wrong_count(args: &[Plain]) -> CallError {
    CallError::Other(format!("wrong number of args: got {}", args.len()))
}

pub(super) fn wrong_type(expected: &'static str, value: &Plain) -> CallError {
    CallError::WrongType { expected, got: value.type_name() }
}

pub(super) fn check_bytes(length: usize) -> Result<usize, CallError> {
    if length > STRING_BYTES { Err(CallError::Limit(format!("{STRING_BYTES} bytes in a string"))) } else { Ok(length) }
}

pub(super) fn check_items(length: usize) -> Result<usize, CallError> {
    if length > LIST_ITEMS { Err(CallError::Limit(format!("{LIST_ITEMS} items in a list"))) } else { Ok(length) }
}

/// Checks the size of a finished result.
/// A function whose result may be many times its input also checks before building it.
pub(super) fn within_limits(result: Plain) -> Outcome {
    if let Plain::Str(text) = &result {
        check_bytes(text.len())?;
    }
    Ok(result)
}

/// A `[]string`, if it is within the limit.
pub(super) fn string_list<'a>(items: impl Iterator<Item = &'a str>) -> Outcome {
    let items: Vec<_> = items.take(LIST_ITEMS + 1).collect();
    check_items(items.len())?;
    Ok(Plain::Strings(items.into_iter().map(Into::into).collect()))
}

/// A count where a negative one means "all".
pub(super) fn at_most(count: i64) -> usize {
    usize::try_from(count).unwrap_or(usize::MAX)
}
