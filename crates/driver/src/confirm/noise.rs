//! Compares two renders, leaving aside what differs from run to run.

use rustc_hash::{FxHashMap, FxHashSet};

use values_why_analysis::manifest::{Document, LineIndex, documents};
use values_why_engine::trace::{Taint, Trace};

/// What is random in each template's output.
#[derive(Default)]
pub struct Noise(FxHashMap<String, Mask>);

#[derive(Default)]
struct Mask {
    /// The starts of the lines whose rest is random, such as `password:`.
    starts: FxHashSet<String>,
    /// Whether the output holds a generated key or certificate, over many lines.
    has_pem: bool,
    /// Whether the output lists a map's keys, which come in any order. Its documents may then, too.
    is_shuffled: bool,
}

fn is_pem_line(line: &str) -> bool {
    line.trim().bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
}

/// A line up to its value. Two random values may happen to begin alike, so no part of the value is kept.
fn key_of(line: &str) -> &str {
    line.find([':', '=']).map_or(line, |at| &line[..=at])
}

impl Noise {
    /// The parts of the output that the trace knows to be random. In a random text of several lines, a line that
    /// Helm's `baseline` has too is taken to be fixed.
    pub(crate) fn from_trace(trace: &Trace, baseline: &str) -> Self {
        let mut noise = Self::default();
        let mut baseline_lines = None;
        for output in &trace.outputs {
            let text = &output.text.text;
            let mut index = None;
            for span in
                output.text.spans.iter().filter(|span| trace.ledger.taint(span.flow).any(Taint::NONDETERMINISTIC))
            {
                let mask = noise.0.entry(output.name.clone()).or_default();
                mask.is_shuffled |= trace.ledger.taint(span.flow).any(Taint::ORDER);
                if !trace.ledger.taint(span.flow).any(Taint::RANDOM) {
                    continue;
                }
                mask.has_pem |= text[span.range()].contains("-----BEGIN");
                let (index, lines) =
                    index.get_or_insert_with(|| (LineIndex::new(text), text.split('\n').collect::<Vec<_>>()));
                let baseline_lines: &FxHashSet<&str> = baseline_lines.get_or_insert_with(|| baseline.lines().collect());
                let range = index.lines_of(span.range());
                let before = text[..span.start as usize].rsplit('\n').next().unwrap_or_default();
                for line in lines[range.clone()]
                    .iter()
                    .filter(|line| !baseline_lines.contains(*line) || range.start() == range.end())
                {
                    let start = if range.start() == range.end() { before } else { key_of(line) };
                    if !start.trim().is_empty() {
                        mask.starts.insert(start.to_owned());
                    }
                }
            }
        }
        noise
    }

    /// Adds whatever differs between two renders of the same values.
    pub(crate) fn learn(&mut self, first: &str, second: &str) {
        let first = documents(first);
        let second = documents(second);
        let own = self.by_source(&first, |_| true);
        let other = self.by_source(&second, |_| true);
        let are_same = |source: &&str| own.get(source) == other.get(source);
        let same: FxHashSet<&str> = own.keys().copied().filter(are_same).collect();
        for (a, b) in first.iter().zip(&second).filter(|(a, b)| a.lines != b.lines) {
            let mask = self.0.entry(a.source.to_owned()).or_default();
            let is_reordered =
                words(&a.lines) == words(&b.lines) || (same.contains(a.source) && mask.apply(a) != mask.apply(b));
            mask.is_shuffled |= is_reordered;
            for (line, _) in a.lines.iter().zip(&b.lines).filter(|(a, b)| a != b && !is_reordered) {
                if is_pem_line(line) {
                    mask.has_pem = true;
                } else {
                    mask.starts.insert(key_of(line).to_owned());
                }
            }
        }
    }

    pub(crate) fn are_alike(&self, first: &str, second: &str) -> bool {
        let a = documents(first);
        let b = documents(second);
        let is_shuffled = |mask: Option<&Mask>| mask.is_some_and(|mask| mask.is_shuffled);
        a.iter().map(|document| document.source).eq(b.iter().map(|document| document.source))
            && self.by_source(&a, is_shuffled) == self.by_source(&b, is_shuffled)
    }

    /// What each template's documents hold beside their noise. Where the order of those does not count, they are sorted.
    fn by_source<'t>(
        &self,
        documents: &[Document<'t>],
        is_unordered: impl Fn(Option<&Mask>) -> bool,
    ) -> FxHashMap<&'t str, Vec<Vec<&'t str>>> {
        let mut sources = FxHashMap::<_, Vec<_>>::default();
        for document in documents {
            let rest = self.0.get(document.source).map_or_else(|| document.lines.clone(), |mask| mask.apply(document));
            sources.entry(document.source).or_default().push(rest);
        }
        let unordered = sources.iter_mut().filter(|(source, _)| is_unordered(self.0.get(**source)));
        for (_, documents) in unordered {
            documents.sort_unstable();
        }
        sources
    }
}

impl Mask {
    fn apply<'t>(&self, document: &Document<'t>) -> Vec<&'t str> {
        let cut = |line: &'t str| {
            let starts = self.starts.iter().filter(|start| line.starts_with(*start));
            starts.map(String::len).min().map_or(line, |length| &line[..length])
        };
        let lines: Vec<&str> =
            document.lines.iter().filter(|line| !(self.has_pem && is_pem_line(line))).map(|line| cut(line)).collect();
        if self.is_shuffled { words(&lines) } else { lines }
    }
}

/// The words in some lines, sorted.
fn words<'t>(lines: &[&'t str]) -> Vec<&'t str> {
    let split = lines.iter().flat_map(|line| line.split(|c: char| !c.is_alphanumeric()));
    let mut words: Vec<&str> = split.filter(|word| !word.is_empty()).collect();
    words.sort_unstable();
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_two_renders_differ_in_is_forgiven() {
        let render =
            |password: &str, port: u16| format!("---\n# Source: c/s.yaml\npassword: {password}\nport: {port}\n");
        let mut noise = Noise::default();
        assert!(!noise.are_alike(&render("ab", 1), &render("ac", 1)));
        noise.learn(&render("ab", 1), &render("ac", 1));
        assert!(noise.are_alike(&render("ab", 1), &render("zz", 1)));
        assert!(!noise.are_alike(&render("ab", 1), &render("zz", 2)));
    }

    #[test]
    fn documents_that_change_places_teach_only_that() {
        let render = |names: [&str; 3]| names.map(|name| format!("---\n# Source: c/s.yaml\nname: {name}\n")).concat();
        let mut noise = Noise::default();
        assert!(!noise.are_alike(&render(["a", "b", "c"]), &render(["b", "a", "c"])));
        noise.learn(&render(["a", "b", "c"]), &render(["b", "a", "c"]));
        assert!(noise.are_alike(&render(["a", "b", "c"]), &render(["c", "a", "b"])));
        assert!(!noise.are_alike(&render(["a", "b", "c"]), &render(["a", "b", "d"])));
    }
}
