//! The syntax of Go templates. Nothing here knows about Helm.

mod lexer;
mod parser;
mod tree;

pub use parser::{SyntaxError, UNFOLLOWED, parse};
pub use tree::{Branch, Parsed, Pipeline, Span, Statement, Template, Term};
