//! A text without its comment lines. They are most of a chart's `values.yaml`, and libyaml reads them slowly.
//!
//! A run of such lines keeps its first `#`, and so is still a comment. A line that only looks like one, inside a
//! string, then shows as a cut within a scalar.

use std::ops::Range;

use libyaml_safer::{Event, EventData};

pub(super) struct Abridged {
    pub text: String,
    cuts: Vec<Cut>,
}

struct Cut {
    /// The offset in the short text, just after a `#`.
    at: usize,
    /// The offset in the whole text at which it goes on.
    resumes: usize,
}

impl Abridged {
    pub fn of(whole: &str) -> Self {
        let (mut text, mut cuts, mut kept) = (String::new(), Vec::new(), 0);
        for comment in comments(whole) {
            text.push_str(&whole[kept..=comment.start]);
            cuts.push(Cut { at: text.len(), resumes: comment.end });
            kept = comment.end;
        }
        text.push_str(&whole[kept..]);
        Self { text, cuts }
    }

    /// An event of the short text, with its marks in the whole one. `None` for a scalar that has been cut.
    pub fn event_in_whole(&self, mut event: Event) -> Option<Event> {
        let length = |event: &Event| event.end_mark.index.abs_diff(event.start_mark.index);
        let short = length(&event);
        for mark in [&mut event.start_mark, &mut event.end_mark] {
            mark.index = self.offset_in_whole(mark.index as usize) as u64;
        }
        (length(&event) == short || !matches!(event.data, EventData::Scalar { .. })).then_some(event)
    }

    fn offset_in_whole(&self, offset: usize) -> usize {
        let before = &self.cuts[..self.cuts.partition_point(|cut| cut.at <= offset)];
        before.last().map_or(offset, |cut| cut.resumes + (offset - cut.at))
    }
}

/// The lines of a text, each with its line feed. It is quicker than `split_inclusive`.
pub(super) fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1).chain([text.len()]);
    ends.map(move |end| &text[std::mem::replace(&mut start, end)..end]).filter(|line| !line.is_empty())
}

/// The runs of lines that look like comments, each from its first `#` to its last line break.
fn comments(text: &str) -> Vec<Range<usize>> {
    let (mut runs, mut end) = (Vec::<Range<usize>>::new(), 0);
    let (mut is_in_run, mut block_indent) = (false, None);
    for whole_line in lines(text) {
        let (start, line) = (end, whole_line.trim_end_matches('\n').trim_end_matches('\r'));
        end += whole_line.len();
        let code = line.trim_start_matches(' ');
        let indent = line.len() - code.len();
        // Scripts in block scalars have comments too, and a cut there would have the whole text read again.
        if block_indent.is_some_and(|outer| indent > outer || code.is_empty()) {
            continue;
        }
        // Beyond printable ASCII lie YAML's other line breaks, and characters that it refuses.
        let is_printable = |byte: u8| matches!(byte, b' '..=b'~');
        // With no early end, many bytes are compared at once.
        let is_comment = code.starts_with('#') && code.bytes().fold(true, |all, byte| all & is_printable(byte));
        match runs.last_mut().filter(|_| is_in_run) {
            _ if !is_comment => {}
            Some(run) => run.end = start + line.len(),
            None => runs.push(start + indent..start + line.len()),
        }
        is_in_run = is_comment;
        block_indent = (!is_comment && code.trim_end_matches(['-', '+', ' ']).ends_with(['|', '>'])).then_some(indent);
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_of_comments_becomes_one_sign() {
        let whole = "# a\r\n  # b\r\nk: |\n  # script\n\n  # more\n# c\nlast: 1 # d\n# é\n";
        let short = Abridged::of(whole);
        assert_eq!(short.text, "#\r\nk: |\n  # script\n\n  # more\n#\nlast: 1 # d\n# é\n");
        assert_eq!(short.offset_in_whole(short.text.find("last").unwrap()), whole.find("last").unwrap());
        assert_eq!((short.offset_in_whole(0), short.offset_in_whole(short.text.len())), (0, whole.len()));
    }
}
