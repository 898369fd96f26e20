//! The text between tokens: indentation, blank lines and comments.

pub(super) fn lines(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split_inclusive('\n')
}

pub(super) fn is_blank(text: &str) -> bool {
    text.trim_ascii().is_empty()
}

pub(super) fn is_comment(line: &str) -> bool {
    line.trim_ascii_start().starts_with('#')
}

pub(super) fn indent_of(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The total length of the first lines that pass `test`.
pub(super) fn run_length<'a>(lines: impl Iterator<Item = &'a str>, test: impl Fn(&str) -> bool) -> usize {
    lines.take_while(|line| test(line)).map(str::len).sum()
}

/// The comments in a text that holds no scalars, each with its line end.
pub(super) fn comments(text: &str) -> impl Iterator<Item = &str> {
    lines(text).filter_map(|line| Some(&line[line.find('#')?..]))
}

/// The comments in `texts`, each on a line of its own.
pub(super) fn comment_lines(texts: &[&str], indent: &str) -> String {
    texts.iter().flat_map(|text| comments(text)).flat_map(|comment| [indent, comment]).collect()
}

/// Swaps the indentation `old` for `new` in all lines but the first `skip`. A shallower line ends no deeper than `new`.
pub(super) fn reindent(text: &str, skip: usize, old: &str, new: &str) -> String {
    let shifted = lines(text).enumerate().flat_map(|(number, line)| match line.strip_prefix(old) {
        _ if number < skip => ["", line],
        Some(rest) if !matches!(rest, "\n" | "\r\n") => [new, rest],
        _ => ["", &line[indent_of(line).len().saturating_sub(new.len())..]],
    });
    shifted.collect()
}
