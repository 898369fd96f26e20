//! The layers of the `values` argument.

use super::decode::Generated;
use super::text::{HOLE, Text};
use super::value::Value;
use crate::dialect::Dialect;
use crate::error::Result;
use crate::release::{Content, Layer, Syntax};
use crate::source::Place;
use crate::yaml::Data;

const COMPUTED: &str = "an entry of `values` that Terraform computes from something outside these files";
const PARTLY_COMPUTED: &str = "keys of `values` that Terraform computes from something outside these files";

pub fn layers(values: &Value, dialect: &Dialect) -> Result<Vec<Layer>> {
    // The provider parses each string itself, as Helm 3 does, whichever Helm is installed.
    let dialect = Dialect { version: dialect.version.min((3, u64::MAX, 0)), ..dialect.clone() };
    let mut layers = Vec::new();
    for item in values.items()?.iter().filter(|item| !item.is_null()) {
        let secret = item.has_secret();
        let read = entry(item, &dialect)?;
        layers.extend(read.into_iter().map(|layer| Layer { secret, ..layer }));
    }
    Ok(layers)
}

fn entry(item: &Value, dialect: &Dialect) -> Result<Vec<Layer>> {
    let text = item.text().map_err(|error| error.help("each entry of `values` is YAML text: use yamlencode(…)"))?;
    let (mut layers, mut unknown) = match (&text.file, &text.encoded) {
        _ if text.string.trim() == HOLE => return Ok(vec![Layer::unknown(&item.place, COMPUTED)]),
        (Some(file), _) => return Layer::from_file(file, dialect),
        (_, Some(value)) if value.fields().is_ok() => (vec![object(value)], None),
        _ => generated(&text, &item.place, dialect)?,
    };
    for tree in layers.iter_mut().filter_map(Layer::tree_mut) {
        let mut is_root = true;
        tree.walk_mut(&mut |node| {
            if let Data::Map(entries) = &mut node.data
                && let Some(hole) = entries.iter().find(|entry| &*entry.key == HOLE)
            {
                unknown.get_or_insert_with(|| hole.place.clone());
                entries.retain(|entry| &*entry.key != HOLE);
                if entries.is_empty() && !is_root {
                    node.data = Data::Unknown;
                }
            }
            is_root = false;
        });
    }
    layers.extend(unknown.map(|place| Layer::unknown(&place, PARTLY_COMPUTED)));
    Ok(layers)
}

/// An encoded map. One that `yamldecode` gave was written as YAML, and gets its advice in YAML.
fn object(value: &Value) -> Layer {
    let tree = value.to_node();
    let is_hcl =
        |place: &Place| [".tf", ".tofu", ".tfvars", ".tftpl"].iter().any(|end| place.source.name.ends_with(end));
    let is_decoded = !tree.entries().is_empty() && !tree.entries().iter().any(|entry| is_hcl(&entry.place));
    Layer::new(Content::Tree(tree), if is_decoded { Syntax::GeneratedYaml } else { Syntax::TerraformObject })
}

/// The layers of a heredoc or template, and the place of any lines that cannot be known.
fn generated(text: &Text, place: &Place, dialect: &Dialect) -> Result<(Vec<Layer>, Option<Place>)> {
    let generated = Generated::new(text, place);
    let mut layers = match Layer::from_file(&generated.source, dialect) {
        Err(_) if text.has_holes() => return Ok((vec![Layer::unknown(place, COMPUTED)], None)),
        read => read.map_err(|error| generated.locate_error(error))?,
    };
    let unknown = generated.unknown_line();
    // Without its unknown lines, a text may only seem to start with an indented key.
    if unknown.is_some() && layers.iter().any(|layer| matches!(layer.content, Content::Discarded { .. })) {
        return Ok((vec![Layer::unknown(place, COMPUTED)], None));
    }
    for layer in &mut layers {
        layer.syntax = Syntax::GeneratedYaml;
        layer.tree_mut().into_iter().for_each(|tree| generated.restore(tree));
    }
    Ok((layers, unknown))
}
