//! The templates of a release, by name.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use values_why_base::source::{Source, Str};

use super::functions::lenient_number;
use crate::chart::Chart;
use crate::chart::compiled::{CompiledChart, Numbering};
use crate::template::{Parsed, SyntaxError, Template};

pub(super) struct Definition {
    pub name: Str,
    pub template: Arc<Template>,
    pub source: Arc<Source>,
    /// `None` for what a string given to `tpl` defines.
    pub file: Option<u32>,
}

pub(super) struct Library<'a> {
    /// Another tool's template has none.
    chart: Option<&'a Chart>,
    numbering: Numbering,
    /// The strings given to `tpl`, which may be a release's own and so are not left with the chart.
    strings: CompiledChart,
    /// Those of them that hold something which the parser does not know.
    odd_strings: CompiledChart,
    files: Vec<Arc<Source>>,
    definitions: FxHashMap<Str, Rc<Definition>>,
    /// The names that fit each start and end that have been asked for.
    alike: FxHashMap<(String, String), Vec<Str>>,
    /// The addresses of the files whose tokens are counted.
    counted: FxHashSet<usize>,
    tokens: usize,
}

impl<'a> Library<'a> {
    pub(super) fn new(chart: Option<&'a Chart>, numbering: Numbering) -> Self {
        Self {
            chart,
            numbering,
            strings: CompiledChart::default(),
            odd_strings: CompiledChart::default(),
            files: Vec::new(),
            definitions: FxHashMap::default(),
            alike: FxHashMap::default(),
            counted: FxHashSet::default(),
            tokens: 0,
        }
    }

    pub(super) fn chart(&self) -> Option<&'a Chart> {
        self.chart
    }

    /// Every file that a site may name.
    pub(super) fn files(&self) -> &[Arc<Source>] {
        &self.files
    }

    pub(super) fn add_file(&mut self, source: &Arc<Source>) -> u32 {
        self.files.push(Arc::clone(source));
        self.files.len() as u32 - 1
    }

    /// The size of all that this trace has asked for, whoever parsed it, so that the order of releases changes nothing.
    pub(super) fn tokens(&self) -> usize {
        self.tokens
    }

    pub(super) fn compile_file(&mut self, source: &Arc<Source>) -> Result<Arc<Parsed>, SyntaxError> {
        let Some(chart) = self.chart else { return self.compile_string(source) };
        chart.compiled.compile(source, lenient_number).inspect(|file| self.count(file))
    }

    pub(super) fn compile_string(&mut self, source: &Arc<Source>) -> Result<Arc<Parsed>, SyntaxError> {
        self.strings.compile(source, self.numbering).inspect(|file| self.count(file))
    }

    /// As [`Self::compile_string`], where an unknown function or a bad action is no error.
    pub(super) fn compile_string_leniently(&mut self, source: &Arc<Source>) -> Result<Arc<Parsed>, SyntaxError> {
        self.odd_strings.compile(source, lenient_number).inspect(|file| self.count(file))
    }

    fn count(&mut self, file: &Arc<Parsed>) {
        if self.counted.insert(Arc::as_ptr(file) as usize) {
            self.tokens += file.tokens;
        }
    }

    pub(super) fn find(&self, name: &str) -> Option<Rc<Definition>> {
        self.definitions.get(name).cloned()
    }

    /// The names of the templates that start and end so, in order.
    pub(super) fn names_like(&mut self, start: &str, end: &str) -> Vec<Str> {
        let find = || {
            let fits = |name: &&Str| name.starts_with(start) && name.ends_with(end);
            let mut names: Vec<Str> = self.definitions.keys().filter(fits).cloned().collect();
            names.sort();
            names
        };
        self.alike.entry((start.to_owned(), end.to_owned())).or_insert_with(find).clone()
    }

    /// Gives the definition that this one replaces. A blank body replaces nothing.
    pub(super) fn define(&mut self, definition: Definition) -> Option<Rc<Definition>> {
        match self.definitions.get(&definition.name) {
            Some(old) if definition.template.is_blank => Some(old.clone()),
            _ => self.definitions.insert(definition.name.clone(), Rc::new(definition)),
        }
    }

    /// Takes back a [`Self::define`], given what that gave.
    pub(super) fn restore(&mut self, name: Str, old: Option<Rc<Definition>>) {
        match old {
            Some(old) => self.definitions.insert(name, old),
            None => self.definitions.remove(&name),
        };
    }
}
