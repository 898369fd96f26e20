//! The programs that `scripts/tools` puts under `.tools`.

use super::project;
use std::path::PathBuf;

/// The program under test.
pub const BINARY: &str = env!("CARGO_BIN_EXE_helm-values-why");

/// One version of Helm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Helm {
    pub major: u8,
}

pub const HELM3: Helm = Helm { major: 3 };
pub const HELM4: Helm = Helm { major: 4 };
pub const HELMS: [Helm; 2] = [HELM3, HELM4];

impl Helm {
    /// The path of this version's `helm`.
    pub fn path(self) -> PathBuf {
        find(&format!("helm{}", self.major), "helm")
    }
}

/// The path of `program` in the tool `name`. A missing one fails the test.
pub fn find(name: &str, program: &str) -> PathBuf {
    let path = folder(name).join(program);
    assert!(path.is_file(), "{} is missing: run scripts/test", path.display());
    path
}

/// The folder that holds the tool `name`.
pub fn folder(name: &str) -> PathBuf {
    project(".tools").join(name).join("bin")
}
