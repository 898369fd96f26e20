//! The functions of Go templates, Sprig and Helm that work on plain values, with no origins.

mod arguments;
mod case;
mod compare;
mod crypto;
mod duration;
mod encoding;
mod format;
mod layout;
mod numbers;
mod object;
mod paths;
pub mod plain;
mod regex;
mod semver;
mod strings;
mod time;
mod toml;
mod url;

pub use format::{printf, quote};
pub use object::Object;
pub use plain::Plain;

/// An `Err` fails the template, as it would in Helm.
pub type Outcome = Result<Plain, String>;

/// How an error starts when a result would be too large for us, though Helm might build it.
pub const PAST_LIMIT: &str = "past the limit";

type Call = fn(&[Plain]) -> Outcome;

#[derive(Clone, Copy)]
pub struct Function {
    /// Checks the number and the types of its arguments.
    pub call: fn(&[Plain]) -> Outcome,
    /// Helm's result cannot be foreseen, and ours only has its shape.
    pub random: bool,
}

pub fn find(name: &str) -> Option<Function> {
    let exact = compare::find(name)
        .or_else(|| strings::find(name))
        .or_else(|| numbers::find(name))
        .or_else(|| semver::find(name))
        .or_else(|| regex::find(name))
        .or_else(|| encoding::find(name))
        .or_else(|| case::find(name))
        .or_else(|| paths::find(name))
        .or_else(|| url::find(name))
        .or_else(|| time::find(name))
        .or_else(|| toml::find(name));
    let call = exact.or_else(|| crypto::find(name)).or_else(|| time::find_clock(name))?;
    Some(Function { call, random: exact.is_none() })
}
