//! `yamldecode` and `jsondecode`.

use values_why_base::error::{Error, Result};
use values_why_base::source::Place;
use values_why_base::yaml;

use super::text::Text;
use super::value::{Kind, Value, unknown_keys};

pub(super) fn decode(text: &Text, place: &Place) -> Result<Value> {
    if let Some(value) = &text.encoded {
        return Ok(value.clone());
    }
    let generated = text.generated(place);
    let Some(documents) = generated.trees(yaml::parse_all)? else { return Ok(Kind::Unknown.at(place)) };
    let value = match &documents[..] {
        [] if text.has_placeholder() => Kind::Unknown.at(place),
        [] => Kind::Null.at(place),
        [tree] => Value::from_node(tree),
        _ => return Err(Error::new("Terraform decodes only one document, and this text has several").at(place)),
    };
    Ok(match (generated.missing(), &value.kind) {
        (Some(missing), Kind::Map(fields)) => {
            value.with(Kind::map(fields.as_ref().clone().into_iter().chain([unknown_keys(&missing)])))
        }
        _ => value,
    })
}
