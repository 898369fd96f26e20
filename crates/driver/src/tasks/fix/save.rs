//! Puts a new text in place of a source's file.

use std::fs;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use encoding_rs::{UTF_16BE, UTF_16LE};
use tempfile::NamedTempFile;

use values_why_base::error::{Error, Result};
use values_why_base::source::{Origin, Source};

use crate::resources::Resources;

/// Why a source's file must stay as it is, whatever it holds.
pub fn obstacle(source: &Source) -> Option<&'static str> {
    let Origin::File(path) = &source.origin else { return None };
    if !path.is_file() {
        return Some("it is read from a pipe or a device, which cannot be written back");
    }
    if is_read_only(path) { Some("the file is read-only") } else { None }
}

/// Whether a file cannot be written, or is marked read-only. The mark counts since root may write anything. It does not
/// count if the folder has it too, as in a tree that was copied from a read-only place.
fn is_read_only(path: &Path) -> bool {
    let is_marked = |path: &Path| path.metadata().is_ok_and(|file| file.permissions().readonly());
    let is_singled_out = |path: PathBuf| is_marked(&path) && !path.parent().is_some_and(is_marked);
    fs::File::options().write(true).open(path).is_err() || path.canonicalize().is_ok_and(is_singled_out)
}

/// Replaces several files. All that can fail is tried before the first is touched, and Ctrl-C waits for the last.
pub fn write_all<'a>(resources: &Resources, files: impl IntoIterator<Item = (&'a Source, &'a str)>) -> Result<()> {
    resources.uninterrupted(|| {
        let prepare = |(source, text): (&'a Source, &str)| Ok((source.name.as_str(), Replacement::new(source, text)?));
        let ready = files.into_iter().map(prepare).collect::<Result<Vec<_>>>();
        let mut written = Vec::new();
        for (name, replacement) in ready.map_err(|error| after_writing(error, &[]))? {
            replacement.commit().map_err(|error| after_writing(Error::io("write", name, &error), &written))?;
            written.push(name);
        }
        Ok(())
    })
}

/// Adds to an error which files hold their new text.
pub fn after_writing(error: Error, written: &[&str]) -> Error {
    let state = match written {
        [] => "no file was written".to_owned(),
        _ => format!("written already: {}", written.join(", ")),
    };
    Error { message: format!("{} ({state})", error.message), ..error }
}

/// A file's new bytes, ready to take the place of the old.
struct Replacement {
    path: PathBuf,
    /// A finished copy beside the file. Making it has shown that the disk has room.
    copy: NamedTempFile,
    /// Where the copy cannot take the file's place with all its names and attributes, the file is written over.
    in_place: Option<Overwrite>,
}

struct Overwrite {
    file: fs::File,
    old: Vec<u8>,
    new: Vec<u8>,
}

impl Replacement {
    fn new(source: &Source, text: &str) -> Result<Self> {
        let failed = |error: io::Error| Error::io("write", &source.name, &error);
        let path = match &source.origin {
            Origin::File(path) if fs::metadata(path).map_err(failed)?.is_file() => {
                path.canonicalize().map_err(failed)?
            }
            _ => {
                let error = Error::new(format!("cannot write {}: it is not a file", source.name));
                return Err(error.help("use --diff to see the change"));
            }
        };
        let old = fs::read(&path).map_err(failed)?;
        if old != encode(source, &source.text) {
            let error = Error::new(format!("{} has changed since it was read", source.name));
            return Err(error.help("run the command again"));
        }
        // A rename needs only the folder's permission, so the file is opened to check its own permission too.
        let file = fs::File::options().write(true).open(&path).map_err(failed)?;
        let new = encode(source, text);
        let copy = copy_beside(&path, &new).map_err(failed)?;
        let in_place = if copy_attributes(copy.as_file(), &file) { None } else { Some(Overwrite { file, old, new }) };
        Ok(Self { path, copy, in_place })
    }

    fn commit(self) -> io::Result<()> {
        let Some(Overwrite { mut file, old, new }) = self.in_place else {
            return self.copy.persist(self.path).map(drop).map_err(Into::into);
        };
        let Err(error) = overwrite(&mut file, &new) else { return Ok(()) };
        if overwrite(&mut file, &old).is_ok() {
            return Err(error);
        }
        let (_, kept) = self.copy.keep()?;
        Err(io::Error::other(format!("it is damaged, and its whole new text is in {}: {error}", kept.display())))
    }
}

/// A private file with these bytes, in the folder of `path`.
fn copy_beside(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let mut copy = NamedTempFile::new_in(path.parent().unwrap_or(path)).map_err(|error| error.kind())?;
    copy.as_file_mut().write_all(bytes)?;
    copy.as_file().sync_all()?;
    Ok(copy)
}

/// Writes from the start of a file. It is not emptied first, so that its old text always has room to go back.
fn overwrite(file: &mut fs::File, bytes: &[u8]) -> io::Result<()> {
    file.rewind()?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()
}

/// Gives a copy the owner and mode of the original. Says whether the copy can then stand for it in every way:
/// it cannot for a file with a second name, or with an access list or other attributes that the copy lacks.
#[cfg(target_os = "linux")]
fn copy_attributes(copy: &fs::File, original: &fs::File) -> bool {
    use std::os::unix::fs::{MetadataExt, fchown};

    use xattr::FileExt;

    let attributes = |file: &fs::File| -> std::collections::BTreeMap<_, _> {
        file.list_xattr().into_iter().flatten().map(|name| (name.clone(), file.get_xattr(name).ok())).collect()
    };
    original.metadata().is_ok_and(|old| {
        old.nlink() == 1
            && attributes(copy) == attributes(original)
            && fchown(copy, Some(old.uid()), Some(old.gid())).is_ok()
            && copy.set_permissions(old.permissions()).is_ok()
    })
}

/// On other systems a file's access list cannot be compared with a copy's, so the file is always written in place.
#[cfg(not(target_os = "linux"))]
fn copy_attributes(_copy: &fs::File, _original: &fs::File) -> bool {
    false
}

/// The bytes of `text` in the source's encoding.
pub fn encode(source: &Source, text: &str) -> Vec<u8> {
    let text = if source.bom.is_some() { format!("\u{feff}{text}") } else { text.to_owned() };
    match source.bom {
        Some(encoding) if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        Some(encoding) if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into_bytes(),
    }
}

#[cfg(test)]
mod tests {
    use values_why_base::input::read_file;
    use values_why_base::system::Disk;

    use super::*;

    #[test]
    fn the_encoding_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("v.yaml");
        let rows: [(&[u8], &[u8]); 4] = [
            (b"a", b"b"),
            (b"\xef\xbb\xbfa", b"\xef\xbb\xbfb"),
            (b"\xff\xfea\0", b"\xff\xfeb\0"),
            (b"\xfe\xff\0a", b"\xfe\xff\0b"),
        ];
        for (before, after) in rows {
            fs::write(&path, before).unwrap();
            let source = read_file(&Disk::default(), &path).unwrap();
            write_all(&Resources::on_disk(), [(&*source, "b")]).unwrap();
            assert_eq!(fs::read(&path).unwrap(), after);
            assert!(write_all(&Resources::on_disk(), [(&*source, "c")]).unwrap_err().message.contains("has changed"));
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_link_and_permissions_are_kept() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("v.yaml");
        let link = folder.path().join("link.yaml");
        fs::write(&file, "a").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        symlink("v.yaml", &link).unwrap();
        write_all(&Resources::on_disk(), [(&*read_file(&Disk::default(), &link).unwrap(), "b")]).unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&file).unwrap(), b"b");
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
    }

    #[test]
    fn one_file_that_cannot_be_written_keeps_all_as_they_are() {
        let folder = tempfile::tempdir().unwrap();
        let sources = ["a", "b"].map(|name| {
            fs::write(folder.path().join(name), "old").unwrap();
            read_file(&Disk::default(), &folder.path().join(name)).unwrap()
        });
        fs::write(folder.path().join("b"), "edited").unwrap();
        let error = write_all(&Resources::on_disk(), sources.iter().map(|source| (&**source, "new"))).unwrap_err();
        assert!(error.message.ends_with("(no file was written)"), "{error}");
        assert_eq!(fs::read(folder.path().join("a")).unwrap(), b"old");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    }
}
