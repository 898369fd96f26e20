//! Draws a report in each format.

mod json;
mod text;

use std::io::{self, Write};

pub use self::text::{Layout, error_text, summary_line};
use crate::findings::Report;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

impl Format {
    /// Whether it shows which lines of the manifests hold each value.
    pub fn needs_lines(self) -> bool {
        false
    }
}

pub fn write(out: &mut dyn Write, report: &Report, format: Format, layout: Layout) -> io::Result<()> {
    match format {
        Format::Text => text::write(out, report, layout),
        Format::Json => json::write(out, report, layout.manifests),
    }
}
