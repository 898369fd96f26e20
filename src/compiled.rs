//! A chart's templates, each parsed once for all the releases and threads that use it.

use std::hash::{Hash, Hasher};
use std::rc::Rc;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use crate::cleanup::lock;
use crate::source::{Source, Str};
use crate::template::{self, Parsed, SyntaxError, Template};

/// Gives the number of the function with a name, if there is one.
pub(crate) type Numbering = fn(&str) -> Option<usize>;
type Compiled = Result<Arc<CompiledFile>, SyntaxError>;

/// A file's own body, and the templates that it defines.
pub(crate) struct CompiledFile {
    /// How many tokens its actions have, as a measure of its memory.
    pub tokens: usize,
    pub main: Arc<Template>,
    pub defines: Vec<(Str, Arc<Template>)>,
}

impl From<Parsed> for CompiledFile {
    fn from(parsed: Parsed) -> Self {
        let shared = |template| Arc::new(Rc::into_inner(template).expect("the parser shares no template"));
        let defines = parsed.defines.into_iter().map(|(name, template)| (name, shared(template))).collect();
        Self { tokens: parsed.tokens, main: shared(parsed.main), defines }
    }
}

/// The files that have been parsed, by text, since subcharts often carry the same library.
#[derive(Default)]
pub(crate) struct CompiledChart(Mutex<FxHashMap<SameText, Arc<OnceLock<Compiled>>>>);

impl CompiledChart {
    /// Every caller must number the functions alike. A thread that comes second waits for the first.
    pub fn compile(&self, source: &Arc<Source>, number: Numbering) -> Compiled {
        let slot = Arc::clone(lock(&self.0).entry(SameText(Arc::clone(source))).or_default());
        slot.get_or_init(|| Ok(Arc::new(template::parse(&source.text, &number)?.into()))).clone()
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
    use super::*;
    use crate::source::Origin;

    #[test]
    fn threads_share_one_parse_of_one_text() {
        let chart = CompiledChart::default();
        let compile = |name: &str| chart.compile(&Source::new(name, "{{ .a }}", Origin::Stream), |_| None).unwrap();
        let first = std::thread::scope(|scope| scope.spawn(|| compile("a.yaml")).join().unwrap());
        assert!(Arc::ptr_eq(&first, &compile("charts/b/a.yaml")));
    }
}
