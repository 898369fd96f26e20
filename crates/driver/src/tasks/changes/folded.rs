//! The changes that only follow another: labels that carry a version, and checksums.

use values_why_base::path::Key;
use values_why_engine::chart::Chart;

use super::fields::Difference;
use crate::findings::FoldedChange;

/// The label that Kubernetes recommends for an application's version, which often follows the image's tag.
const VERSION_LABEL: &str = "app.kubernetes.io/version";
/// Hexadecimal digits in a SHA-256 sum.
const CHECKSUM_DIGITS: usize = 64;

/// `charts` are the old and the new versions of each chart of the release.
pub(super) fn of(difference: &Difference<'_>, charts: &[[&Chart; 2]]) -> Option<FoldedChange> {
    let (old, new) = (difference.old.as_ref()?, difference.new.as_ref()?);
    let [.., Key::Name(last_key), Key::Name(name)] = &new.path[..] else { return None };
    if !matches!(&**last_key, "labels" | "annotations") {
        return None;
    }
    let (from, to) = (old.node.to_text()?, new.node.to_text()?);
    let is_named_so = ["checksum", "hash"].iter().any(|word| name.to_lowercase().contains(word));
    let is_sum = |text: &str| {
        text.bytes().all(|byte| byte.is_ascii_hexdigit()) && (is_named_so || text.len() == CHECKSUM_DIGITS)
    };
    if is_sum(&from) && is_sum(&to) {
        return Some(FoldedChange::Checksum);
    }
    let follows = |pair: &[&Chart; 2], field: &str| {
        // A label may not hold a `+`.
        let [Some(old), Some(new)] = pair.map(|chart| Some(chart.metadata.text(field)?.replace('+', "_"))) else {
            return false;
        };
        !old.is_empty() && from.replace('+', "_").replace(&old, &new) == to.replace('+', "_")
    };
    let follows_a_chart = charts.iter().any(|pair| follows(pair, "version") || follows(pair, "appVersion"));
    (follows_a_chart || &**name == VERSION_LABEL).then_some(FoldedChange::Version)
}
