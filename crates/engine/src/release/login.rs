//! The credentials for a private repository or registry.

use std::fmt;
use std::path::PathBuf;

use super::address;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Login {
    /// The login is for this address and those beneath it, as [`address::bare`] spells it.
    pub address: String,
    /// A name and a password.
    pub user: Option<(String, String)>,
    pub cert_file: Option<PathBuf>,
    pub key_file: Option<PathBuf>,
    pub ca_file: Option<PathBuf>,
    /// Helm's `--pass-credentials`: the login is also sent for an archive that the repository keeps on another host.
    pub goes_to_other_hosts: bool,
}

impl Login {
    pub fn is_empty(&self) -> bool {
        self.user.is_none() && self.cert_file.is_none() && self.ca_file.is_none()
    }

    pub fn is_for(&self, other: &str) -> bool {
        address::bare(other).strip_prefix(&self.address).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

/// Leaves out the password, since a whole release is sometimes formatted with `Debug`.
impl fmt::Debug for Login {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Login").field("address", &self.address).finish_non_exhaustive()
    }
}
