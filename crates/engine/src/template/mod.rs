//! The syntax of Go templates. Nothing here knows about Helm.

mod lexer;
mod parser;
mod tree;

pub use self::parser::{SyntaxError, UNFOLLOWED, parse};
pub use self::tree::{Branch, Parsed, Pipeline, Span, Statement, Template, Term};
