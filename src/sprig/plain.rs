//! A Go value with no origins.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Object;
use crate::source::Str;

#[derive(Clone, Debug, PartialEq)]
pub enum Plain {
    Nil,
    Bool(bool),
    /// Go's `int`: a literal, or the result of `int` or `len`.
    Int(i64),
    /// Go's `int64`: from `--set`, `int64` or `add`.
    Int64(i64),
    Float(f64),
    Str(Str),
    /// `[]interface {}`
    List(Vec<Plain>),
    /// `[]string`
    Strings(Vec<Str>),
    Map(BTreeMap<Str, Plain>),
    /// A Go struct or named type, such as a time, a version or a certificate.
    Object(Rc<Object>),
}
