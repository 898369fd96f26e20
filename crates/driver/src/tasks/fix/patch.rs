//! The difference between a file and its new text, as a patch that shows no secret line.

use std::fmt::Write;
use std::ops::Range;
use std::path::Path;

use encoding_rs::UTF_8;
use rustc_hash::FxHashSet;

use values_why_base::diff::{DiffTag, diff};
use values_why_base::source::Source;

const CONTEXT_LINES: usize = 3;
const NO_LINE_END: &str = "\n\\ No newline at end of file\n";

/// Old lines, and the new ones in their place.
struct Replacement {
    old: Range<usize>,
    new: Range<usize>,
}

pub struct Patch<'a> {
    source: &'a Source,
    old: Vec<&'a str>,
    new: Vec<&'a str>,
    replacements: Vec<Replacement>,
}

impl<'a> Patch<'a> {
    /// `None` if it would have to add or remove one of `secret_lines`, which are given without their indentation.
    pub fn new(source: &'a Source, text: &'a str, secret_lines: &FxHashSet<&str>) -> Option<Self> {
        let old: Vec<&str> = source.text.split_inclusive('\n').collect();
        let new: Vec<&str> = text.split_inclusive('\n').collect();
        let secret_positions = |lines: &[&str]| -> Vec<usize> {
            let is_secret = |line: &str| line.split('\r').any(|part| secret_lines.contains(part.trim()));
            (0..lines.len()).filter(|&at| is_secret(lines[at])).chain([lines.len()]).collect()
        };
        let old_stops = secret_positions(&old);
        let new_stops = secret_positions(&new);
        if !old_stops.iter().map(|&at| old.get(at)).eq(new_stops.iter().map(|&at| new.get(at))) {
            return None;
        }
        // Each stretch between secret lines is compared by itself. A key that moves past a secret line then shows as
        // moved, and the secret line does not.
        let mut replacements: Vec<Replacement> = Vec::new();
        let mut old_start = 0;
        let mut new_start = 0;
        for (old_stop, new_stop) in old_stops.into_iter().zip(new_stops) {
            for step in diff(&old[old_start..old_stop], &new[new_start..new_stop]) {
                let old = old_start..old_start + step.old_range().len();
                let new = new_start..new_start + step.new_range().len();
                (old_start, new_start) = (old.end, new.end);
                match replacements.last_mut() {
                    _ if step.tag() == DiffTag::Equal => {}
                    Some(last) if last.old.end == old.start => (last.old.end, last.new.end) = (old.end, new.end),
                    _ => replacements.push(Replacement { old, new }),
                }
            }
            (old_start, new_start) = (old_stop + 1, new_stop + 1);
        }
        Some(Self { source, old, new, replacements })
    }

    /// A unified diff for `git apply` or `patch -p1` in the current folder. It is empty if nothing changed.
    ///
    /// Its context is only the lines for whose offset `may_show` holds. Neither tool patches UTF-16, so the diff of
    /// such a file is only for reading.
    pub fn unified(&self, may_show: impl Fn(usize) -> bool) -> String {
        if self.replacements.is_empty() {
            return String::new();
        }
        let offset = |line: usize| self.old[line].as_ptr() as usize - self.source.text.as_ptr() as usize;
        let is_context = |line: &usize| may_show(offset(*line));
        let is_joined = |first: &Replacement, next: &Replacement| {
            let mut between = first.old.end..next.old.start;
            between.len() <= 2 * CONTEXT_LINES && between.all(|line| is_context(&line))
        };
        let name = name_in_patch(self.source);
        let mut out = format!("--- a/{name}\n+++ b/{name}\n");
        for hunk in self.replacements.chunk_by(is_joined) {
            let changed = hunk[0].old.start..hunk[hunk.len() - 1].old.end;
            let after = (changed.end..self.old.len()).take(CONTEXT_LINES).take_while(is_context).count();
            // `patch` takes a hunk with less context after it than before it for the end of the file.
            let most_before = if changed.end + after == self.old.len() { CONTEXT_LINES } else { after };
            let before = (0..changed.start).rev().take(most_before).take_while(is_context).count();
            self.write_hunk(&mut out, hunk, changed.start - before..changed.end + after);
        }
        out
    }

    fn write_hunk(&self, out: &mut String, hunk: &[Replacement], lines: Range<usize>) {
        let first = &hunk[0];
        let last = &hunk[hunk.len() - 1];
        let new_lines = first.new.start - (first.old.start - lines.start)..last.new.end + (lines.end - last.old.end);
        // `git apply` takes a hunk with no context after it for the end of the file. An empty line with no line end is
        // context of no bytes: git matches it anywhere, and `patch` passes over it as fuzz.
        let needs_filler = lines.end == last.old.end && lines.end < self.old.len();
        let filler = usize::from(needs_filler);
        let _ = writeln!(out, "@@ -{} +{} @@", extent(&lines, filler), extent(&new_lines, filler));
        let mut next = lines.start;
        for Replacement { old, new } in hunk {
            self.write_lines(out, ' ', &self.old, next..old.start);
            self.write_lines(out, '-', &self.old, old.clone());
            self.write_lines(out, '+', &self.new, new.clone());
            next = old.end;
        }
        self.write_lines(out, ' ', &self.old, next..lines.end);
        if needs_filler {
            out.push_str(NO_LINE_END);
        }
    }

    fn write_lines(&self, out: &mut String, sign: char, lines: &[&str], range: Range<usize>) {
        for at in range {
            let bom = if at == 0 && self.source.bom == Some(UTF_8) { "\u{feff}" } else { "" };
            let end = if lines[at].ends_with('\n') { "" } else { NO_LINE_END };
            let _ = write!(out, "{sign}{bom}{}{end}", lines[at]);
        }
    }
}

/// A hunk's first line and its length, as its header gives them.
fn extent(lines: &Range<usize>, filler: usize) -> String {
    match lines.len() + filler {
        0 => format!("{},0", lines.start),
        1 => format!("{}", lines.start + 1),
        length => format!("{},{length}", lines.start + 1),
    }
}

fn name_in_patch(source: &Source) -> String {
    let path = Path::new(&source.name);
    let here = std::env::current_dir().unwrap_or_default();
    let path = path.strip_prefix(here).or(path.strip_prefix(".")).unwrap_or(path);
    let name = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    // A tab tells `patch` where a name with spaces ends.
    format!("{}{}", name.trim_start_matches('/'), if name.contains(' ') { "\t" } else { "" })
}

#[cfg(test)]
mod tests {
    use values_why_base::source::Origin;

    use super::*;

    fn patch(old: &str, new: &str) -> Option<String> {
        let source = Source::new("./v.yaml", old, Origin::Stream);
        let patch = Patch::new(&source, new, &["pin: 1"].into_iter().collect())?;
        Some(patch.unified(|at| !old[at..].starts_with("pin")))
    }

    #[test]
    fn a_patch_is_a_unified_diff() {
        let expected =
            "--- a/v.yaml\n+++ b/v.yaml\n@@ -1,2 +1,2 @@\n-a: 1\r\n+c: 1\r\n b: 2\n\\ No newline at end of file\n";
        assert_eq!(patch("a: 1\r\nb: 2", "c: 1\r\nb: 2").unwrap(), expected);
        assert_eq!(patch("a: 1\n", "a: 1\n").unwrap(), "");
    }

    #[test]
    fn a_secret_line_is_never_the_one_that_moves() {
        assert!(!patch("pin: 1\na: 1\nb: 1\n", "a: 1\nb: 1\npin: 1\n").unwrap().contains("pin"));
        assert_eq!(patch("pin: 1\n", "a:\n  pin: 1\n"), None);
        assert_eq!(patch("pin: 1\n", "Pin: 1\n"), None);
    }
}
