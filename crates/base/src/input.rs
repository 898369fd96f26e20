//! Reads the user's files and streams into sources, within the size limit.

use std::io::{ErrorKind, Read};
use std::path::Path;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::limits::FILE_BYTES;
use crate::source::{Origin, Source};
use crate::system::System;

/// Reads a text file. The source is named by the path as given.
pub fn read_file(system: &dyn System, path: &Path) -> Result<Arc<Source>> {
    let name = path.display().to_string();
    decode(&name, &system.read(path)?, Origin::File(path.to_owned()))
}

pub fn open(system: &dyn System, path: &Path) -> Result<Box<dyn Read>> {
    system.open(path).map_err(|error| {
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
