//! The checks of requests and limits.

use values_why_base::path::KeyPath;
use values_why_base::yaml::{Entry, Node};

use super::Map;
use crate::intended_field::nearest_word;
use crate::quantity::{amount, is_fraction_of_byte};
use crate::{Effect, Fault, IntendedField, Part, Typo};

const CONTAINER_RESOURCES: [&str; 3] = ["cpu", "ephemeral-storage", "memory"];
/// A name whose length differs by more from the suggested one is no mere typo, so the suggestion is only a guess.
const MAX_TYPO_LENGTH_DIFFERENCE: usize = 3;
const IN_BYTES: [&str; 3] = ["ephemeral-storage", "memory", "storage"];

/// The entries of `limits` and `requests`, each with its path.
fn entries(resources: &Node) -> impl Iterator<Item = (KeyPath, &Entry)> {
    ["limits", "requests"].into_iter().flat_map(|side| {
        let entries = resources.get(side).map_or(&[][..], Node::entries);
        entries.iter().map(move |entry| (KeyPath::dotted(side).child(&*entry.key), entry))
    })
}

pub(super) fn amounts(map: &mut Map<'_>) {
    for (path, entry) in entries(map.node) {
        if IN_BYTES.contains(&&*entry.key) && is_fraction_of_byte(&entry.value) {
            let fault = Fault::new(path, "the unit m means thousandths, so this is less than a kilobyte");
            map.faults.push(Fault { effect: Effect::FractionOfByte, ..fault.help("write the unit as Mi") });
        }
    }
}

pub(super) fn container(map: &mut Map<'_>) {
    let Some(resources) = map.get("resources") else { return };
    let mut faults = Vec::new();
    for (path, entry) in entries(resources) {
        let name = &*entry.key;
        if !CONTAINER_RESOURCES.contains(&name) && !name.contains('/') && !name.starts_with("hugepages-") {
            faults.push(unknown_resource(path, name));
        } else if path[0].name() == Some("requests") {
            faults.extend(above_limit(resources, path, name));
        }
    }
    map.faults.extend(faults.into_iter().map(|fault| fault.under(&KeyPath::dotted("resources"))));
}

fn unknown_resource(path: KeyPath, name: &str) -> Fault {
    let meant = nearest_word(name, CONTAINER_RESOURCES.into_iter()).map(|near| IntendedField {
        field: path.parent().child(near),
        typo: if near.eq_ignore_ascii_case(name) { Typo::Case } else { Typo::Typo },
        is_guess: near.len().abs_diff(name.len()) > MAX_TYPO_LENGTH_DIFFERENCE,
    });
    let help = "a container has cpu, memory, ephemeral-storage, and resources with a domain, such as nvidia.com/gpu";
    let fault = Fault::new(path, format!("{name} is not a resource of a container")).part(Part::Key);
    if meant.is_some() { Fault { meant, ..fault } } else { fault.help(help) }
}

fn above_limit(resources: &Node, path: KeyPath, name: &str) -> Option<Fault> {
    /// Allows for rounding, so that equal amounts in different units do not compare as unequal.
    const MARGIN: f64 = 1.0 + 1e-9;
    let limit_path = KeyPath::dotted("limits").child(name);
    let limit = resources.at(&limit_path).filter(|limit| name == "cpu" || !is_fraction_of_byte(limit))?;
    let is_above = amount(resources.at(&path)?)? > amount(limit)? * MARGIN;
    if !is_above {
        return None;
    }
    Some(Fault::new(path, format!("the request for {name} is above its limit")).against(limit_path))
}

pub(super) fn claim(map: &mut Map<'_>) {
    if map.node.find("resources.requests.storage").is_none_or(Node::is_null) {
        map.miss("resources.requests.storage", "resources.requests.storage is required");
    }
}
