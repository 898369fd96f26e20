//! The parsed templates of a release, by name.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::functions::{Function, Functions};
use crate::source::{Source, Str};
use crate::template::{self, Parsed, SyntaxError, Template};

#[derive(Clone)]
pub struct Definition {
    pub template: Rc<Template>,
    pub source: Arc<Source>,
    /// `None` for what a string given to `tpl` defines.
    pub file: Option<u32>,
}

pub struct Library {
    /// Every file that a site may name.
    pub files: Vec<Arc<Source>>,
    pub definitions: FxHashMap<Str, Definition>,
    /// The size of all that has been parsed.
    pub tokens: usize,
    functions: Functions,
    /// The names that fit each start and end that have been asked for.
    alike: FxHashMap<(String, String), Vec<Str>>,
    /// By text, since subcharts often carry the same library, and `tpl` meets the same string again.
    parsed: FxHashMap<SameText, Result<Rc<Parsed>, SyntaxError>>,
}

struct SameText(Arc<Source>);

impl PartialEq for SameText {
    fn eq(&self, other: &Self) -> bool {
        self.0.text == other.0.text
    }
}

impl Eq for SameText {}

impl std::hash::Hash for SameText {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.text.hash(state);
    }
}

impl Library {
    pub fn new(functions: Functions) -> Self {
        Self {
            files: Vec::new(),
            definitions: FxHashMap::default(),
            tokens: 0,
            functions,
            alike: FxHashMap::default(),
            parsed: FxHashMap::default(),
        }
    }

    pub fn function(&self, number: usize) -> Function {
        self.functions.get(number)
    }

    pub fn add_file(&mut self, source: &Arc<Source>) -> u32 {
        self.files.push(Arc::clone(source));
        self.files.len() as u32 - 1
    }

    pub fn parse(&mut self, source: &Arc<Source>) -> Result<Rc<Parsed>, SyntaxError> {
        let parse = || {
            let parsed = template::parse(&source.text, &|name| self.functions.number(name))?;
            self.tokens += parsed.tokens;
            Ok(Rc::new(parsed))
        };
        self.parsed.entry(SameText(Arc::clone(source))).or_insert_with(parse).clone()
    }

    /// The names of the templates that start and end so, in order.
    pub fn names_like(&mut self, start: &str, end: &str) -> Vec<Str> {
        let find = || {
            let fits = |name: &&Str| name.starts_with(start) && name.ends_with(end);
            let mut names: Vec<Str> = self.definitions.keys().filter(fits).cloned().collect();
            names.sort();
            names
        };
        self.alike.entry((start.to_owned(), end.to_owned())).or_insert_with(find).clone()
    }

    /// Gives the definition that this one replaces. A blank body replaces nothing.
    pub fn define(&mut self, name: &Str, definition: Definition) -> Option<Definition> {
        match self.definitions.get(name) {
            Some(old) if definition.template.is_blank => Some(old.clone()),
            _ => self.definitions.insert(name.clone(), definition),
        }
    }
}
