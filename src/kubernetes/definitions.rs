//! A set of CRDs. They can be megabytes, so none is read before a custom resource is met, and then only its own is parsed.

use std::ops::Range;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use memchr::memmem;
use rustc_hash::FxHashMap;

use super::crd::Document;
use super::schema::Record;
use crate::error::{Error, Result};
use crate::source::Source;
use crate::yaml::writes_kind;

/// A document up to this size is parsed whichever kind it defines, so that a broken one is told even if its kind is lost.
const SMALL_BYTES: usize = 4096;

type Texts = Vec<Result<Arc<Source>>>;

pub(crate) struct Definitions {
    read: Box<dyn Fn() -> Texts + Send + Sync + UnwindSafe + RefUnwindSafe>,
    texts: OnceLock<Texts>,
    /// By `apiVersion` and kind.
    known: Mutex<FxHashMap<(String, String), Arc<Lookup>>>,
}

/// The schema of one kind, and the files that could not be read in the search for it.
#[derive(Default)]
pub(super) struct Lookup {
    pub record: Option<Record>,
    pub unread: Vec<Error>,
}

impl Default for Definitions {
    fn default() -> Self {
        Self::new(Vec::new)
    }
}

impl Definitions {
    /// `read` gives texts that may hold CRDs among other documents. It is called once at most.
    pub(crate) fn new(read: impl Fn() -> Texts + Send + Sync + UnwindSafe + RefUnwindSafe + 'static) -> Self {
        Self { read: Box::new(read), texts: OnceLock::new(), known: Mutex::default() }
    }

    pub(super) fn find(&self, api_version: &str, kind: &str) -> Arc<Lookup> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let lookup = known.entry((api_version.to_owned(), kind.to_owned()));
        Arc::clone(lookup.or_insert_with(|| Arc::new(self.search(api_version, kind))))
    }

    fn search(&self, api_version: &str, kind: &str) -> Lookup {
        let mut lookup = Lookup::default();
        for text in self.texts.get_or_init(&self.read) {
            let source = match text {
                Ok(source) => source,
                Err(error) => {
                    lookup.unread.push(error.clone());
                    continue;
                }
            };
            for range in documents(&source.text) {
                let text = &source.text[range.clone()];
                if !writes_kind(text, "CustomResourceDefinition")
                    || (text.len() > SMALL_BYTES && !writes_kind(text, kind))
                {
                    continue;
                }
                match serde_yaml::from_str::<Document>(text) {
                    Ok(document) => lookup.record = document.into_record(api_version, kind),
                    Err(error) => lookup.unread.push(broken(source, range.start, &error)),
                }
                if lookup.record.is_some() {
                    return lookup;
                }
            }
        }
        lookup
    }
}

fn documents(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    let ends = memmem::find_iter(text.as_bytes(), "\n---").map(|at| at + 1).chain([text.len()]);
    ends.map(move |end| std::mem::replace(&mut start, end)..end)
}

/// `start` is where the broken document begins.
fn broken(source: &Arc<Source>, start: usize, error: &serde_yaml::Error) -> Error {
    let line = source.line_of(start) + error.location().map_or(0, |location| location.line().saturating_sub(1));
    // The reader counts its lines from the start of the document.
    let said = error.to_string();
    let reason = said.split(" at line ").next().unwrap_or_default();
    Error::new(format!("this CRD cannot be read, so its objects are not checked: {reason}"))
        .at(&source.place(source.line_range(line)))
}
