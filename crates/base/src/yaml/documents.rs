//! Which parts of a values file Helm reads, and which it silently drops.

use std::ops::Range;
use std::sync::Arc;

use super::{Data, Node, odd_space_at, parse_first};
use crate::dialect::Dialect;
use crate::error::{Error, Result};
use crate::source::Source;

#[derive(Clone, Debug, Default)]
pub struct ValuesFile {
    /// The maps that Helm merges, weakest first.
    pub documents: Vec<Node>,
    pub dropped: Vec<Dropped>,
}

/// A part of a file that Helm does not read.
#[derive(Clone, Debug)]
pub struct Dropped {
    pub tree: Node,
    pub reason: &'static str,
}

/// The bytes that Helm 4 reads of a line at a time.
const HELM_4_READ_BUFFER: usize = 4096;

const AFTER_INDENTED_BLOCK: &str =
    "the first key is indented, so Helm stops reading at the first line that is less indented";
const AFTER_END_MARK: &str = "Helm stops reading at the `...` line above";
pub const LATER_DOCUMENT: &str = "Helm 3 reads only a file's first document, and this comes after a `---` line";
const LAST_LINE: &str = "Helm 4 drops a last line with no newline whose length is a multiple of 4096 bytes";

pub fn read_values(source: &Arc<Source>, dialect: &Dialect) -> Result<ValuesFile> {
    let mut file = ValuesFile::default();
    let text = &source.text;
    if !dialect.is_helm_4() {
        read_part(source, 0..text.len(), &mut file)?;
        return Ok(file);
    }
    let mut start = 0;
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        let is_separator =
            line.strip_prefix("---").map(str::trim).is_some_and(|rest| rest.is_empty() || rest.starts_with('#'));
        let is_lost = !line.ends_with('\n') && line.len() % HELM_4_READ_BUFFER == 0;
        if is_separator || is_lost {
            read_part(source, start..offset, &mut file)?;
            start = offset + line.len();
        }
        if is_lost {
            collect_dropped(source, offset..start, LAST_LINE, &mut file);
        }
        offset += line.len();
    }
    read_part(source, start..offset, &mut file)?;
    if let Some(last) = file.documents.last_mut()
        && !text.ends_with('\n')
    {
        end_final_block(last, text.len());
    }
    Ok(file)
}

/// Helm 4 adds the missing final newline, and a `|` block that ends the file gains it.
fn end_final_block(document: &mut Node, end: usize) {
    document.walk_mut(&mut |node| {
        let header = node.place.text().split_whitespace().next().unwrap_or_default();
        if let (Data::Str(text), super::Style::Block) = (&mut node.data, node.style)
            && node.place.range().end == end
            && !header.contains('-')
            && !text.ends_with('\n')
        {
            *text = format!("{text}\n").into();
        }
    });
}

fn read_part(source: &Arc<Source>, range: Range<usize>, file: &mut ValuesFile) -> Result<()> {
    let (Some(node), stop) = parse_first(source, range.clone())? else {
        return Ok(());
    };
    if !node.is_map() && !node.is_null() {
        let message = "a values file must be a map of keys, not a list or a single value";
        return Err(match odd_space_at(source, node.place.start()) {
            Some(space) => space.explain(message),
            None => Error::new(message).at(&node.place).help("write `key: value`, with a space after the colon"),
        });
    }
    if node.is_map() {
        file.documents.push(node);
    }
    let reason = if source.text[stop..].starts_with("---") {
        LATER_DOCUMENT
    } else if source.text[..stop].ends_with("...") {
        AFTER_END_MARK
    } else {
        AFTER_INDENTED_BLOCK
    };
    collect_dropped(source, stop..range.end, reason, file);
    Ok(())
}

fn collect_dropped(source: &Arc<Source>, mut range: Range<usize>, reason: &'static str, file: &mut ValuesFile) {
    while !range.is_empty() {
        let line_start = source.line_range(source.line_of(range.start)).start;
        let indented = source.text[line_start..range.start].trim().is_empty();
        let Ok((Some(tree), stop)) = parse_first(source, if indented { line_start } else { range.start }..range.end)
        else {
            return;
        };
        if tree.is_map() {
            file.dropped.push(Dropped { tree, reason });
        }
        if stop <= range.start {
            return;
        }
        range.start = stop;
    }
}
