//! The layers of the `values` argument.

use values_why_base::dialect::Dialect;
use values_why_base::error::Result;
use values_why_base::placeholder;
use values_why_base::source::Place;
use values_why_engine::release::{Content, Layer, Syntax};

use super::value::Value;
use crate::first_document;

const COMPUTED: &str = "a part of `values` that Terraform computes from something outside these files";

pub(super) fn layers(values: &Value, dialect: &Dialect) -> Result<Vec<Layer>> {
    let mut layers = Vec::new();
    for item in values.items()?.iter().filter(|item| !item.is_null()) {
        let secret = item.has_secret();
        let read = first_document::read_as("the provider", dialect, |dialect| entry(item, dialect))?;
        layers.extend(read.into_iter().map(|layer| Layer { secret, ..layer }));
    }
    Ok(layers)
}

fn entry(item: &Value, dialect: &Dialect) -> Result<Vec<Layer>> {
    let text = item.text().map_err(|error| error.help("each entry of `values` is YAML text: use yamlencode(…)"))?;
    match (&text.file, &text.encoded) {
        _ if placeholder::is_all(&text.string) => Ok(vec![Layer::unknown(&item.place, COMPUTED)]),
        (Some(file), _) => Layer::from_file(file, dialect),
        (_, Some(value)) if value.fields().is_ok() => Ok(vec![object(value)]),
        _ => text.generated(&item.place).layers(|source| Layer::from_file(source, dialect), COMPUTED),
    }
}

/// The layer of an encoded map. If the map came from `yamldecode`, it was written as YAML, so advice is given in YAML.
fn object(value: &Value) -> Layer {
    let tree = value.to_node();
    let is_hcl = |place: &Place| {
        [".tf", ".tofu", ".tfvars", ".tftpl", ".tf.json", ".tofu.json"]
            .iter()
            .any(|end| place.source.name.ends_with(end))
    };
    let is_decoded = !tree.entries().is_empty() && !tree.entries().iter().any(|entry| is_hcl(&entry.place));
    Layer::new(Content::Tree(tree), if is_decoded { Syntax::GeneratedYaml } else { Syntax::TerraformObject })
}
