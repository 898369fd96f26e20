//! Rendered manifests: their documents, the fields in them, and how Helm's lines pair with the evaluator's.

mod align;
mod fields;

pub use self::align::Alignment;
pub use self::fields::Field;
pub(crate) use self::fields::field_at;

/// One YAML document, without the blank lines around it.
#[derive(Clone, Debug)]
pub struct Document<'t> {
    /// The template that it came from, as Helm's `# Source:` line names it.
    pub source: &'t str,
    /// The index of its first line in the whole text.
    pub first_line: usize,
    pub lines: Vec<&'t str>,
}

impl Document<'_> {
    /// Its bytes in the `text` that it was split from.
    pub fn range_in(&self, text: &str) -> std::ops::Range<usize> {
        let start_of = |line: &str| line.as_ptr().addr() - text.as_ptr().addr();
        let ends = self.lines.first().zip(self.lines.last());
        ends.map_or(0..0, |(first, last)| start_of(first)..start_of(last) + last.len())
    }

    pub(crate) fn text_in<'t>(&self, text: &'t str) -> &'t str {
        &text[self.range_in(text)]
    }
}

/// Splits Helm's output, or one template's text, at its `---` lines.
pub fn documents(text: &str) -> Vec<Document<'_>> {
    let mut documents = vec![Document { source: "", first_line: 0, lines: Vec::new() }];
    let mut after_marker = false;
    for (number, line) in text.split('\n').enumerate() {
        let Some(current) = documents.last_mut() else { break };
        let is_first = std::mem::take(&mut after_marker);
        match (line.strip_prefix("---"), line.strip_prefix("# Source: ")) {
            (Some(rest), _) => {
                let source = current.source;
                let lines = Some(rest.trim_start()).filter(|rest| !rest.is_empty());
                documents.push(Document { source, first_line: number, lines: lines.into_iter().collect() });
                after_marker = true;
            }
            (_, Some(source)) if is_first => current.source = source,
            _ if !current.lines.is_empty() => current.lines.push(line),
            _ if line.trim().is_empty() => {}
            _ => {
                current.first_line = number;
                current.lines = vec![line.trim_start()];
            }
        }
    }
    for document in &mut documents {
        let length = document.lines.iter().rposition(|line| !line.trim().is_empty()).map_or(0, |last| last + 1);
        document.lines.truncate(length);
        if let Some(last) = document.lines.last_mut() {
            *last = last.trim_end();
        }
    }
    documents.retain(|document| !document.lines.is_empty());
    documents
}

/// Finds the line that holds a byte.
pub struct LineIndex(Vec<usize>);

impl LineIndex {
    pub fn new(text: &str) -> Self {
        Self(memchr::memchr_iter(b'\n', text.as_bytes()).collect())
    }

    /// The index of the line that holds the byte at `offset`, from 0.
    pub fn line_of(&self, offset: usize) -> usize {
        self.0.partition_point(|&end| end < offset)
    }

    /// The lines that a range of bytes touches.
    pub fn lines_of(&self, range: std::ops::Range<usize>) -> std::ops::RangeInclusive<usize> {
        self.line_of(range.start)..=self.line_of(range.end.saturating_sub(1).max(range.start))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn documents_know_their_template_and_line() {
        let found = documents("---\n# Source: c/a.yaml\n\na: 1\n\n---\n# Source: c/b.yaml\nb: 2\n");
        let found: Vec<_> =
            found.iter().map(|document| (document.source, document.first_line, document.lines.clone())).collect();
        assert_eq!(found, [("c/a.yaml", 3, vec!["a: 1"]), ("c/b.yaml", 7, vec!["b: 2"])]);
    }
}
