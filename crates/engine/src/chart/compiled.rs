//! A chart's templates, each parsed once for all the releases and threads that use it.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use values_why_base::source::Source;
use values_why_base::sync::lock;

use crate::template::{self, Parsed, SyntaxError};

/// Gives the number of the function with a name, if there is one.
pub type Numbering = fn(&str) -> Option<usize>;
type Compiled = Result<Arc<Parsed>, SyntaxError>;

/// The files that have been parsed, by text, since subcharts often carry the same library.
#[derive(Default)]
pub struct CompiledChart(Mutex<FxHashMap<SameText, Arc<OnceLock<Compiled>>>>);

impl CompiledChart {
    /// Parses a template, once for each text. Every caller must number the functions alike.
    /// A second thread waits for the first.
    pub fn compile(&self, source: &Arc<Source>, number: Numbering) -> Compiled {
        let slot = Arc::clone(lock(&self.0).entry(SameText(Arc::clone(source))).or_default());
        slot.get_or_init(|| Ok(Arc::new(template::parse(&source.text, &number)?))).clone()
    }
}

struct SameText(Arc<Source>);

impl PartialEq for SameText {
    fn eq(&self, other: &Self) -> bool {
        self.0.text == other.0.text
    }
}

impl Eq for SameText {}

impl Hash for SameText {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.text.hash(state);
    }
}

#[cfg(test)]
mod tests {
    use values_why_base::source::Origin;

    use super::*;

    #[test]
    fn threads_share_one_parse_of_one_text() {
        let chart = CompiledChart::default();
        let compile = |name: &str| chart.compile(&Source::new(name, "{{ .a }}", Origin::Stream), |_| None).unwrap();
        let first = std::thread::scope(|scope| scope.spawn(|| compile("a.yaml")).join().unwrap());
        assert!(Arc::ptr_eq(&first, &compile("charts/b/a.yaml")));
    }
}
