//! Values files that a tool parses itself. It reads only the first document, whichever Helm is installed.

use values_why_base::dialect::Dialect;
use values_why_base::error::Result;
use values_why_base::yaml::LATER_DOCUMENT;
use values_why_engine::release::{Content, Layer};

/// The layers that `read` gives, when it reads as `tool` does.
pub(crate) fn read_as(
    tool: &str,
    dialect: &Dialect,
    read: impl FnOnce(&Dialect) -> Result<Vec<Layer>>,
) -> Result<Vec<Layer>> {
    let mut layers = read(&Dialect { version: dialect.version.min((3, u64::MAX, 0)), ..dialect.clone() })?;
    for layer in &mut layers {
        if let Content::Discarded { reason, .. } = &mut layer.content
            && reason == LATER_DOCUMENT
        {
            *reason = reason.replace("Helm 3", tool);
        }
    }
    Ok(layers)
}
