//! Puts a new text in place of a source's file, or prints the difference.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use similar::TextDiff;
use tempfile::NamedTempFile;

use crate::error::{Error, Result};
use crate::source::{Origin, Source};

/// Replaces the source's file in one step. Its encoding and permissions stay, and so does a link to it.
pub fn write(source: &Source, text: &str) -> Result<()> {
    let failed = |error: io::Error| Error::io("write", &source.name, &error);
    let path = match &source.origin {
        Origin::File(path) if fs::metadata(path).map_err(failed)?.is_file() => path.canonicalize().map_err(failed)?,
        _ => {
            let error = Error::new(format!("cannot write {}: it is not a file", source.name));
            return Err(error.help("use --diff to see the change"));
        }
    };
    if fs::read(&path).map_err(failed)? != encode(source, &source.text) {
        return Err(Error::new(format!("{} has changed since it was read", source.name)).help("run the command again"));
    }
    replace(&path, &encode(source, text)).map_err(failed)
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path)?;
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path)).map_err(|error| error.kind())?;
    file.write_all(bytes)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away. Anyone else comes to own it, as with an editor.
        let _ = fchown(&file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(&file, None, Some(old.gid())));
    }
    file.as_file().set_permissions(old.permissions())?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

fn encode(source: &Source, text: &str) -> Vec<u8> {
    let text = if source.bom.is_some() { format!("\u{feff}{text}") } else { text.to_owned() };
    match source.bom {
        Some(encoding) if encoding == UTF_16LE => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        Some(encoding) if encoding == UTF_16BE => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into_bytes(),
    }
}

/// A unified diff for `git apply` or `patch -p1` in the current folder. It is empty if nothing changed.
///
/// Neither tool patches UTF-16, so the diff of such a file is only for reading.
pub fn patch(source: &Source, text: &str) -> String {
    let path = Path::new(&source.name);
    let here = std::env::current_dir().unwrap_or_default();
    let path = path.strip_prefix(here).or(path.strip_prefix(".")).unwrap_or(path);
    let name = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    // A tab tells `patch` where a name with spaces ends.
    let name = format!("{}{}", name.trim_start_matches('/'), if name.contains(' ') { "\t" } else { "" });
    let bom = if source.bom == Some(UTF_8) { "\u{feff}" } else { "" };
    let (old, new) = (format!("{bom}{}", source.text), format!("{bom}{text}"));
    TextDiff::from_lines(&old, &new).unified_diff().header(&format!("a/{name}"), &format!("b/{name}")).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::read_file;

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
            let source = read_file(&path).unwrap();
            write(&source, "b").unwrap();
            assert_eq!(fs::read(&path).unwrap(), after);
            assert!(write(&source, "c").unwrap_err().message.contains("has changed"));
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_link_and_permissions_are_kept() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let (file, link) = (folder.path().join("v.yaml"), folder.path().join("link.yaml"));
        fs::write(&file, "a").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        symlink("v.yaml", &link).unwrap();
        write(&read_file(&link).unwrap(), "b").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&file).unwrap(), b"b");
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
    }

    #[test]
    fn a_patch_is_a_unified_diff() {
        let source = Source::new("./v.yaml", "a: 1\r\nb: 2", Origin::Stream);
        let expected =
            "--- a/v.yaml\n+++ b/v.yaml\n@@ -1,2 +1,2 @@\n-a: 1\r\n+c: 1\r\n b: 2\n\\ No newline at end of file\n";
        assert_eq!(patch(&source, "c: 1\r\nb: 2"), expected);
        assert_eq!(patch(&source, &source.text), "");
    }
}
