//! The version of Kubernetes to judge by, among those that the table was made from.

use std::fmt;
use std::ops::RangeInclusive;

use crate::builtin;

/// A minor version, such as 33 for 1.33.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version(Option<u8>);

impl Version {
    /// For a cluster of which nothing is known: what any version accepts, passes.
    pub const ANY: Self = Self(None);

    /// Reads the argument of `--kube-version`, such as `v1.33.0-gke.1`.
    pub fn parse(text: &str) -> Self {
        let rest = text.trim_start_matches('v').strip_prefix("1.").unwrap_or_default();
        Self(rest.split(|c: char| !c.is_ascii_digit()).next().and_then(|minor| minor.parse().ok()))
    }

    /// Whether it may have what these versions have. A version that the table lacks has all that its neighbours do.
    pub(super) fn may_have(self, versions: &RangeInclusive<u8>) -> bool {
        let Some(minor) = self.0 else { return true };
        let below = builtin::versions().iter().rfind(|&&known| known <= minor).unwrap_or(&minor);
        let above = builtin::versions().iter().find(|&&known| known >= minor).unwrap_or(&minor);
        above >= versions.start() && below <= versions.end()
    }

    /// Whether it is older or newer than all in the table, and so may have fields that none of them has.
    pub(super) fn is_beyond_table(self) -> bool {
        let known = builtin::versions();
        self.0.is_some_and(|minor| known.iter().all(|&known| known < minor) || known.iter().all(|&known| known > minor))
    }

    pub(super) fn is_at_least(self, minor: u8) -> bool {
        self.0.is_some_and(|own| own >= minor)
    }

    pub(super) fn is_at_most(self, minor: u8) -> bool {
        self.0.is_some_and(|own| own <= minor)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(minor) => write!(f, "Kubernetes 1.{minor}"),
            None => f.write_str("Kubernetes"),
        }
    }
}
