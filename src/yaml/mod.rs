//! YAML as Helm reads it, into nodes that know their place, and scalars as Helm writes them.

mod documents;
mod json;
mod kind;
mod node;
mod parse;
pub mod scalar;
mod spaces;
pub mod write;

pub(crate) use documents::LATER_DOCUMENT;
pub use documents::{Dropped, ValuesFile, read_values};
pub use node::{Data, Entry, Node, Sharing, Style};
pub(crate) use parse::Flavour;
pub use parse::{embedded_place, parse_all, parse_first};

pub(crate) use self::json::parse_json;
pub(crate) use self::kind::{writes_kind, written_kinds};
pub(crate) use self::spaces::odd_space_at;
