//! The one owner of state: Helm, the charts that have been read, and the CRDs. Dropping it frees them all.

use values_why_base::dialect::Dialect;
use values_why_base::error::Result;

use crate::charts::fetch::Fetcher;
use crate::crds::Crds;
use crate::helm::Helm;

pub struct Driver {
    /// The Helm that renders. With none, releases are only traced.
    pub helm: Option<Helm>,
    /// The rules of that Helm, or else of the newest.
    pub dialect: Dialect,
    pub fetcher: Fetcher,
    /// The CRDs outside the charts. Each is read once for all releases.
    pub crds: Crds,
}

impl Driver {
    /// Asks Helm for its version, unless an earlier run has.
    pub fn new(helm: Option<Helm>, fetcher: Fetcher, crds: Crds) -> Result<Self> {
        let dialect = match &helm {
            Some(helm) => helm.dialect()?,
            None => Dialect::newest(),
        };
        Ok(Self { helm, dialect, fetcher, crds })
    }
}
