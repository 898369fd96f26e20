//! What a flow rests on beside the values.

use bitflags::bitflags;

/// Inputs other than the values, which another render might see differently.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Taint(u8);

bitflags! {
    impl Taint: u8 {
        const NONE = 0;
        const APIS = 1;
        const KUBE_VERSION = 1 << 1;
        const LOOKUP = 1 << 2;
        const UPGRADE = 1 << 3;
        const RANDOM = 1 << 4;
        /// The order of a map's keys, which Go shuffles.
        const ORDER = 1 << 5;
        /// A value that cannot be known.
        const UNKNOWN = 1 << 6;
        /// A function or an action that the trace does not know. It comes with `UNKNOWN`.
        const UNFOLLOWED = 1 << 7;
        const CLUSTER = 0xf;
        /// Anything that differs from one render to the next.
        const NONDETERMINISTIC = Self::RANDOM.bits() | Self::ORDER.bits();
    }
}

impl Taint {
    /// Whether it shares any flag with `other`.
    pub fn any(self, other: Self) -> bool {
        self.intersects(other)
    }

    pub fn without(self, other: Self) -> Self {
        self.difference(other)
    }
}
