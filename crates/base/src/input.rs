//! Reads the user's files and streams into sources, within the size limit.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::error::{Error, Result};
use crate::limits::FILE_BYTES;
use crate::source::{Origin, Source};
use crate::sync::lock;
use crate::unsaved;

/// Reads a text file. The source is named by the path as given.
pub fn read_file(path: &Path) -> Result<Arc<Source>> {
    let name = path.display().to_string();
    decode(&name, &file_bytes(path)?, Origin::File(path.to_owned()))
}

/// What each stream gave. It can be read only once, and `--fix` reads every input several times.
static STREAMS: Mutex<BTreeMap<PathBuf, Vec<u8>>> = Mutex::new(BTreeMap::new());

/// The bytes of a file or a pipe, or the unsaved ones that stand in for them.
pub fn file_bytes(path: &Path) -> Result<Vec<u8>> {
    let read = || read_bytes(&path.display().to_string(), open(path)?);
    match unsaved::bytes(path) {
        Some(bytes) => Ok(bytes),
        None if path.is_file() && !path.starts_with("/dev/stdin") && !path.starts_with("/dev/fd") => read(),
        None => read_once(path, read),
    }
}

pub fn standard_input() -> Result<Vec<u8>> {
    read_once(Path::new("-"), || read_bytes("standard input", std::io::stdin()))
}

/// What `read` gives, or gave before, for the stream of this name.
pub fn read_once(name: &Path, read: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    if let Some(bytes) = lock(&STREAMS).get(name) {
        return Ok(bytes.clone());
    }
    let bytes = read()?;
    lock(&STREAMS).insert(name.to_owned(), bytes.clone());
    Ok(bytes)
}

pub fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|error| {
        let failed = Error::io("read", path.display(), &error);
        match error.kind() {
            ErrorKind::NotFound => failed.help("check the path's spelling, and the folder that it starts from"),
            _ => failed,
        }
    })
}

pub fn read_bytes(name: &str, reader: impl Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(FILE_BYTES + 1).read_to_end(&mut bytes).map_err(|error| Error::io("read", name, &error))?;
    if bytes.len() as u64 > FILE_BYTES {
        return Err(Error::new(format!("{name} is larger than the limit of {} MiB", FILE_BYTES >> 20)));
    }
    Ok(bytes)
}

pub fn decode(name: &str, bytes: &[u8], origin: Origin) -> Result<Arc<Source>> {
    let (source, malformed) = Source::decode(name, bytes, origin);
    if malformed {
        let at = source.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        return Err(Error::new("this is not UTF-8 text").at(&source.place(at..at)).help("save the file as UTF-8"));
    }
    Ok(source)
}
