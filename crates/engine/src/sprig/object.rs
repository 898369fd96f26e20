//! The Go structs and named types that functions return.

use std::fmt;

use jiff::ZonedDateTime;

use values_why_base::source::Str;
use values_why_base::version::Version;

use super::plain::write_list;
use super::{Outcome, Plain, duration, layout, semver, time};

#[derive(Clone, Debug, PartialEq)]
pub enum Object {
    Bytes(Vec<u8>),
    Certificate {
        cert: Str,
        key: Str,
    },
    Version {
        version: Version,
        original: Str,
    },
    Time(ZonedDateTime),
    /// In nanoseconds.
    Duration(i64),
    /// January is 1.
    Month(i8),
    /// Sunday is 0.
    Weekday(i8),
}

impl Object {
    /// Reads a field, or calls a method.
    pub fn member(&self, name: &str, args: &[Plain]) -> Outcome {
        let found = match (self, name, args) {
            (Self::Certificate { cert, .. }, "Cert", []) => Some(Plain::Str(cert.clone())),
            (Self::Certificate { key, .. }, "Key", []) => Some(Plain::Str(key.clone())),
            (Self::Certificate { .. } | Self::Bytes(_), ..) => None,
            (_, "String", []) => Some(self.to_string().into()),
            (Self::Version { version, original }, ..) => semver::member(version, original, name, args),
            (Self::Time(time), ..) => time::member(time, name, args),
            (Self::Duration(nanoseconds), _, []) => duration::member(*nanoseconds, name),
            _ => None,
        };
        found.ok_or_else(|| format!("can't evaluate field {name} in type {}", self.type_and_kind().0).into())
    }

    pub(super) fn type_and_kind(&self) -> (&'static str, &'static str) {
        match self {
            Self::Bytes(_) => ("[]uint8", "slice"),
            Self::Certificate { .. } => ("sprig.certificate", "struct"),
            Self::Version { .. } => ("*semver.Version", "ptr"),
            Self::Time(_) => ("time.Time", "struct"),
            Self::Duration(_) => ("time.Duration", "int64"),
            Self::Month(_) => ("time.Month", "int"),
            Self::Weekday(_) => ("time.Weekday", "int"),
        }
    }

    /// The number behind a named integer type.
    pub(super) fn integer(&self) -> Option<i64> {
        match *self {
            Self::Duration(number) => Some(number),
            Self::Month(number) | Self::Weekday(number) => Some(number.into()),
            _ => None,
        }
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bytes(bytes) => write_list(f, bytes),
            Self::Certificate { cert, key } => write!(f, "{{{cert} {key}}}"),
            Self::Version { version, .. } => write!(f, "{version}"),
            Self::Time(time) => f.write_str(&layout::format(time, "2006-01-02 15:04:05.999999999 -0700 MST")),
            Self::Duration(nanoseconds) => f.write_str(&duration::format(*nanoseconds)),
            Self::Month(number) => f.write_str(layout::month_name(*number)),
            Self::Weekday(number) => f.write_str(layout::weekday_name(*number)),
        }
    }
}
