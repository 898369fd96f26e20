//! Reads `-f` and the `--set` flags into layers, and gives the arguments that hand Helm the same bytes.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use values_why_base::error::{Error, Result};
use values_why_base::input;
use values_why_base::source::{Origin, Source};
use values_why_base::yaml::{self, Data};
use values_why_driver::Driver;
use values_why_driver::helm::renderer::GivenValues;
use values_why_driver::helm::{Helm, values_flag};
use values_why_engine::release::set::{self, Typing};
use values_why_engine::release::{Assignment, Content, Layer, Mangled, Syntax};

use super::arguments::Arguments;

/// The `--set` flags, weakest first. Helm applies them in this order, whatever their order on the command line.
const SET_FLAGS: [(&str, Typing); 5] = [
    ("--set-json", Typing::Json),
    ("--set", Typing::Auto),
    ("--set-string", Typing::String),
    ("--set-file", Typing::String),
    ("--set-literal", Typing::Literal),
];

/// The value flags of a command line, not yet read.
pub(super) struct ValueFlags {
    files: Vec<String>,
    sets: Vec<(&'static str, Typing, String)>,
}

#[derive(Default)]
pub(super) struct Values {
    pub layers: Vec<Layer>,
    pub given: GivenValues,
}

/// Reads files, streams and URLs. What can be read only once is copied to a private file for Helm.
pub(super) struct Reader<'a> {
    /// The Helm that downloads URLs. `None` with `--offline`.
    helm: Option<&'a Helm>,
    driver: &'a Driver,
    /// What each URL gave, since `--fix` and `--base` read every input several times.
    downloads: Rc<RefCell<FxHashMap<String, Vec<u8>>>>,
    /// The files that have been read.
    files: RefCell<Vec<PathBuf>>,
    /// What some files held at the base.
    earlier: FxHashMap<PathBuf, Vec<u8>>,
}

impl ValueFlags {
    pub(super) fn take(arguments: &mut Arguments) -> Self {
        let files = arguments.take_values("--values").iter().flat_map(|list| split_csv(list)).collect();
        let sets = SET_FLAGS
            .into_iter()
            .flat_map(|(flag, typing)| arguments.take_values(flag).into_iter().map(move |text| (flag, typing, text)));
        Self { files, sets: sets.collect() }
    }

    pub(super) fn read(&self, reader: &Reader<'_>) -> Result<Values> {
        let mut values = Values::default();
        for name in &self.files {
            let (bytes, origin, path) = reader.bytes(name, &mut values.given)?;
            // A URL may hold a password or a token.
            let shown = if name.contains("://") { without_credentials(name) } else { name.clone() };
            values.layers.extend(Layer::from_file(&input::decode(&shown, &bytes, origin)?, &reader.driver.dialect)?);
            values.given.arguments.push(values_flag(&path));
        }
        for (flag, typing, text) in &self.sets {
            let source = Source::new(*flag, text.as_str(), Origin::Flag);
            if *typing == Typing::Json && text.trim_start().starts_with('{') && reader.driver.dialect.is_helm_4() {
                let tree = yaml::parse_first(&source, 0..text.len())?.0;
                values.layers.extend(tree.map(|tree| Layer::new(Content::Tree(tree), Syntax::Flag)));
                values.given.arguments.push(format!("{flag}={text}"));
                continue;
            }
            let mut assignments = set::parse(text, *typing, &|range| source.place(range))?;
            let text = if *flag == "--set-file" {
                reader.fill_in(&source, &mut assignments, &mut values.given)?
            } else {
                text.clone()
            };
            values.given.arguments.push(format!("{flag}={text}"));
            let mangled = if *typing == Typing::Json { Vec::new() } else { cuts(&assignments) };
            values.layers.push(Layer { mangled, ..Layer::new(Content::Assignments(assignments), Syntax::Flag) });
        }
        Ok(values)
    }
}

/// The values that look cut at a comma: `--set labels=a=1,b=2` gives `labels` the value `a=1`, and sets a key `b`.
fn cuts(assignments: &[Assignment]) -> Vec<Mangled> {
    let is_pair = |assignment: &Assignment| assignment.value.as_str().is_some_and(|text| text.contains('='));
    let cut = assignments.windows(2).filter(|pair| is_pair(&pair[0]));
    cut.map(|pair| Mangled::cut_at_comma(&pair[0].path, r"\,", Some(pair[1].path.clone()))).collect()
}

impl<'a> Reader<'a> {
    pub(super) fn new(driver: &'a Driver, helm: Option<&'a Helm>, offline: bool) -> Self {
        Self {
            helm: if offline { None } else { helm },
            driver,
            downloads: Rc::default(),
            files: RefCell::default(),
            earlier: FxHashMap::default(),
        }
    }

    pub(super) fn files(&self) -> Vec<PathBuf> {
        self.files.borrow().clone()
    }

    /// A reader that gets other bytes for each file that this one has read.
    pub(super) fn with_files_from(&self, mut bytes_of: impl FnMut(&Path) -> Result<Vec<u8>>) -> Result<Self> {
        let earlier = self.files().into_iter().map(|path| bytes_of(&path).map(|bytes| (path, bytes)));
        Ok(Self {
            earlier: earlier.collect::<Result<_>>()?,
            files: RefCell::default(),
            downloads: Rc::clone(&self.downloads),
            ..*self
        })
    }

    fn download(&self, helm: &Helm, url: &str) -> Result<Vec<u8>> {
        let mut downloads = self.downloads.borrow_mut();
        if !downloads.contains_key(url) {
            downloads.insert(url.to_owned(), helm.download(url)?);
        }
        Ok(downloads[url].clone())
    }

    /// The bytes, where they came from, and a path at which Helm finds them for as long as `given` lives.
    fn bytes(&self, name: &str, given: &mut GivenValues) -> Result<(Vec<u8>, Origin, String)> {
        let resources = &self.driver.resources;
        let path = Path::new(name);
        let bytes = match self.helm {
            _ if self.earlier.contains_key(path) => self.earlier[path].clone(),
            _ if name.trim() == "-" => resources.system().standard_input()?,
            Some(helm) if name.contains("://") => self.download(helm, name)?,
            None if name.contains("://") => {
                return Err(Error::new(format!(
                    "cannot download {} without Helm, or with --offline",
                    without_credentials(name)
                )));
            }
            _ => resources.system().read(path)?,
        };
        let is_file = resources.system().is_file(path) && !name.starts_with("/dev/") && name != "-";
        if is_file {
            self.files.borrow_mut().push(path.to_owned());
        }
        let is_on_disk = is_file && !self.earlier.contains_key(path) && !resources.overlay.has(path);
        let mut for_helm = name.to_owned();
        if !is_on_disk {
            let copy = resources.scratch_file(&bytes)?;
            for_helm = copy.path().display().to_string();
            given.files.push(Arc::new(copy));
        }
        Ok((bytes, if is_file { Origin::File(name.into()) } else { Origin::Stream }, for_helm))
    }

    /// Puts each file's text in the place of its name, and gives the argument for Helm.
    fn fill_in(&self, source: &Arc<Source>, assignments: &mut [Assignment], given: &mut GivenValues) -> Result<String> {
        let mut argument = String::new();
        let mut from = 0;
        let mut failure = None;
        for assignment in assignments {
            assignment.value.walk_mut(&mut |node| match node
                .as_str()
                .filter(|name| !name.is_empty())
                .map(|name| self.bytes(name, given))
            {
                Some(Ok((bytes, origin, path))) => {
                    if Source::new(node.as_str().unwrap_or_default(), "", origin.clone()).is_sensitive() {
                        node.place.mark_secret();
                    }
                    node.data = Data::Str(String::from_utf8_lossy(&bytes).as_ref().into());
                    if origin == Origin::Stream && node.place.start() >= from {
                        argument.push_str(&source.text[from..node.place.start()]);
                        argument.push_str(&path.replace('\\', "\\\\").replace(',', "\\,"));
                        from = node.place.range().end;
                    }
                }
                Some(Err(error)) => failure = Some(error),
                None => {}
            });
        }
        failure.map_or_else(|| Ok(argument + &source.text[from..]), Err)
    }
}

fn without_credentials(url: &str) -> String {
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    let host_end = rest.find('/').unwrap_or(rest.len());
    let rest = rest[..host_end].rfind('@').map_or(rest, |at| &rest[at + 1..]);
    format!("{scheme}://{}", rest.split('?').next().unwrap_or_default())
}

/// The fields of one line of CSV.
fn split_csv(line: &str) -> Vec<String> {
    if line.is_empty() {
        return Vec::new();
    }
    let mut is_quoted = false;
    let fields = line.split(move |c| {
        is_quoted ^= c == '"';
        c == ',' && !is_quoted
    });
    let unquote = |field: &str| {
        field
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'))
            .map_or(field.to_owned(), |inner| inner.replace("\"\"", "\""))
    };
    fields.map(unquote).collect()
}
