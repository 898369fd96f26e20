//! Parses HCL, and gives its parts their places.

use std::sync::Arc;

use hcl_edit::expr::Expression;
use hcl_edit::structure::Body;
use hcl_edit::template::Template;
use hcl_edit::{Span, parser};

use values_why_base::error::{Error, Result};
use values_why_base::limits::TERRAFORM_KEYS;
use values_why_base::source::{Place, Source};

pub(super) fn place(source: &Arc<Source>, part: &impl Span) -> Place {
    source.place(part.span().unwrap_or_default())
}

pub(super) fn parse_body(source: &Arc<Source>) -> Result<Body> {
    parse(source, parser::parse_body)
}

pub(super) fn parse_expression(source: &Arc<Source>) -> Result<Expression> {
    parse(source, parser::parse_expr)
}

pub(super) fn parse_template(source: &Arc<Source>) -> Result<Template> {
    parse(source, parser::parse_template)
}

/// Terraform lets an object repeat a key, and the parser does not. So the parser is shown a copy in which the
/// repeat starts with another letter, and keys are read from the source, never from the tree.
fn parse<T>(source: &Arc<Source>, parse: fn(&str) -> std::result::Result<T, parser::Error>) -> Result<T> {
    refuse_wide_objects(source)?;
    let mut text = source.text.clone();
    let mut letters = ('A'..='Z').chain('a'..='z');
    loop {
        let error = match parse(&text) {
            Ok(tree) => return Ok(tree),
            Err(error) => error,
        };
        let at = error.location().offset();
        let first = at + usize::from(text.as_bytes().get(at) == Some(&b'"'));
        let is_repeat = error.message().contains("redefined object key")
            && text.as_bytes().get(first).is_some_and(u8::is_ascii_alphabetic);
        match letters.next() {
            Some(letter) if is_repeat => text.replace_range(first..=first, &letter.to_string()),
            _ => return Err(Error::new(format!("invalid HCL: {}", error.message())).at(&source.place(at..at))),
        }
    }
}

/// Refuses an object with too many keys, since the parser's time grows with the square of an object's keys.
fn refuse_wide_objects(source: &Arc<Source>) -> Result<()> {
    let mut keys = Vec::new();
    for (at, byte) in source.text.bytes().enumerate() {
        match (byte, keys.last_mut()) {
            (b'{', _) => keys.push(0),
            (b'}', _) => drop(keys.pop()),
            (b'=' | b':', Some(count)) if *count < TERRAFORM_KEYS => *count += 1,
            (b'=' | b':', Some(_)) => {
                let message = format!("this object or block has more keys than the limit of {TERRAFORM_KEYS}");
                return Err(Error::new(message).at(&source.place(at..at)));
            }
            _ => {}
        }
    }
    Ok(())
}
