//! Why a call of a function has no result.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub enum CallError {
    /// The result would be too large or too slow for us, though Helm might build it. It names the limit.
    Limit(String),
    /// An argument is not of the Go type that the function declares.
    WrongType { expected: &'static str, got: &'static str },
    /// Any other error on which Helm fails.
    Other(String),
}

impl CallError {
    /// The name of Go's type for text, in [`Self::WrongType`].
    pub const STRING: &str = "string";
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Limit(limit) => write!(f, "past the limit of {limit}"),
            Self::WrongType { expected, got } => write!(f, "wrong type for value; expected {expected}; got {got}"),
            Self::Other(message) => f.write_str(message),
        }
    }
}

impl From<String> for CallError {
    fn from(message: String) -> Self {
        Self::Other(message)
    }
}

impl From<&str> for CallError {
    fn from(message: &str) -> Self {
        Self::Other(message.to_owned())
    }
}
