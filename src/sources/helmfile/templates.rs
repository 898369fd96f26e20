//! Finds the files that a helmfile names, and renders its templates into trees that keep their places.

use std::cell::RefCell;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value as Json;

use crate::error::{Error, Result};
use crate::source::{Origin, Place, Source, Str};
use crate::sources::files::Files;
use crate::sources::{gap, paths, tree};
use crate::trace::standalone::{self, Rendered, Tool};
use crate::yaml::{Data, Node, Style};

static SECRET_REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"ref\+([a-z0-9]+)://").expect("the pattern is valid"));

pub struct Templates<'a> {
    pub files: &'a Files<'a>,
    /// Every file so far that may hold a template.
    pub seen: RefCell<Vec<Arc<Source>>>,
}

/// A template's output, made ready for the YAML parser.
pub struct Output {
    rendered: Rendered,
    /// The text with its wholly unknown lines blanked.
    source: Arc<Source>,
    /// The offset of the gap in each of those lines.
    blanked: Vec<usize>,
}

impl<'a> Templates<'a> {
    pub fn new(files: &'a Files<'a>) -> Self {
        Self { files, seen: RefCell::default() }
    }

    /// The files that a path or a glob names, or `None` if they are remote or the name cannot be known.
    pub fn resolve(&self, name: &Node, folder: &Path, is_optional: bool) -> Result<Option<Vec<Arc<Source>>>> {
        let text = name.to_text().ok_or_else(|| Error::new("expected a file's name here").at(&name.place))?;
        if gap::is_in(&text) || text.contains("://") || text.contains("::") {
            return Ok(None);
        }
        let path = paths::join(folder, &text);
        let found = match path.ancestors().find(|above| !paths::is_glob(&above.to_string_lossy())) {
            Some(base) if base != path && !path.exists() => {
                let (glob, base) = (path.strip_prefix(base).unwrap_or(&path), paths::join(base, "."));
                paths::glob(&base, &glob.to_string_lossy()).iter().map(|name| paths::join(&base, name)).collect()
            }
            _ => Vec::from_iter(path.exists().then(|| path.clone())),
        };
        if found.is_empty() && !is_optional {
            return Err(Error::new(format!("there is no file {}", path.display())).at(&name.place));
        }
        found.iter().map(|path| self.files.named(path, &name.place)).collect::<Result<_>>().map(Some)
    }

    pub fn note(&self, source: &Arc<Source>) {
        let mut seen = self.seen.borrow_mut();
        if !seen.iter().any(|known| Arc::ptr_eq(known, source)) {
            seen.push(Arc::clone(source));
        }
    }

    fn run(&self, place: &Place, folder: &Path, data: &Json) -> Result<Rendered> {
        let calls = ["include", "template"].iter().any(|word| place.text().contains(word));
        let names = if calls { paths::glob(folder, "_*.tpl") } else { Vec::new() };
        let partial = |name: &String| Ok(self.files.content(&paths::join(folder, name), place)?.place);
        let partials = names.iter().map(partial).collect::<Result<Vec<_>>>()?;
        partials.iter().for_each(|partial| self.note(&partial.source));
        standalone::render(place, data, Tool::Helmfile(folder, &partials), gap::GAPS, self.files.dialect)
    }

    /// A string of a release, which helmfile renders once more with the release at hand.
    pub fn fill(&self, text: &str, at: &Place, folder: &Path, data: &Json) -> Result<String> {
        if !text.contains("{{") {
            return Ok(text.to_owned());
        }
        let source = Source::new("", text, Origin::Stream);
        let rendered = self.run(&source.place(0..text.len()), folder, data);
        rendered.map(|rendered| rendered.text).map_err(|error| Error { place: Some(at.clone()), ..error })
    }

    pub fn render(&self, place: &Place, folder: &Path, data: &Json) -> Result<Output> {
        self.note(&place.source);
        let rendered = self.run(place, folder, data)?;
        let (mut text, mut blanked) = (String::new(), Vec::new());
        for line in rendered.text.split_inclusive('\n') {
            if gap::is_all(line) {
                // Empty lines of the same length keep every offset, and suit a `|` block of any indentation.
                blanked.push(text.len() + line.len() - line.trim_start().len());
                text.push_str(&"\n".repeat(line.len()));
            } else {
                text.push_str(line);
            }
        }
        Ok(Output { rendered, source: Source::new("", text, Origin::Stream), blanked })
    }
}

impl Output {
    /// Where some of the output is missing, since it cannot be known.
    pub fn missing(&self) -> Option<Place> {
        self.rendered.skipped.clone().or_else(|| self.blanked.first().map(|&at| self.rendered.place_of(at..at + 1)))
    }

    /// `None` if the text is not YAML, and what cannot be known may be the reason.
    pub fn parse<T>(&self, parse: impl Fn(&Arc<Source>) -> Result<T>) -> Result<Option<T>> {
        match parse(&self.source) {
            Err(_) if gap::is_in(&self.rendered.text) => Ok(None),
            Err(error) => {
                Err(Error { place: error.place.as_ref().map(|at| self.rendered.place_of(at.range())), ..error })
            }
            Ok(parsed) => Ok(Some(parsed)),
        }
    }

    /// Moves a parsed tree to where it was written. A value that a missing line may belong to becomes unknown.
    pub fn restore(&self, tree: &mut Node) {
        tree.walk_mut(&mut |node| {
            let may_run_on = node.style == Style::Block || (node.is_null() && node.place.text().is_empty());
            let next = self.blanked.get(self.blanked.partition_point(|&at| at < node.place.start()));
            let meets = |at: &&usize| {
                let between = self.source.text.get(node.place.range().end..**at).unwrap_or_default();
                between.lines().all(|line| line.trim().is_empty() || line.trim().starts_with('#'))
            };
            if let Some(&at) = next.filter(|_| may_run_on).filter(meets) {
                node.data = Data::Str(self.rendered.text[at..].lines().next().unwrap_or_default().into());
            }
        });
        tree.relocate(&|inner| self.rendered.place_of(inner.range()));
    }
}

pub fn is_template(source: &Source) -> bool {
    source.name.ends_with(".gotmpl")
}

/// A gap for a string that helmfile looks up as a secret.
pub fn looked_up(text: &str) -> Option<String> {
    SECRET_REFERENCE.captures(text).map(|found| gap::new(&format!("ref {}", &found[1])))
}

pub fn hide_secrets(node: &mut Node) {
    tree::rewrite(node, &str::to_owned, &mut |node, text| {
        if let Some(gap) = looked_up(text) {
            node.data = Data::Str(gap.into());
        }
    });
}

/// helmfile's own YAML reader takes `yes`, `no`, `on` and `off` as text.
pub fn keep_words(tree: &mut Node) {
    tree.walk_mut(&mut |node| {
        let is_word = |word: &mut Str| !["true", "false"].contains(&word.to_lowercase().as_str());
        if matches!(node.data, Data::Bool(_))
            && let Some(word) = node.spelling.take_if(is_word)
        {
            node.data = Data::Str(word);
        }
    });
}
