//! The spellings of a git repository's address.

use std::path::{Path, PathBuf};

use values_why_engine::release::address;

/// The repository's folder, if the address is one on this machine.
pub(super) fn local_folder(url: &str) -> Option<PathBuf> {
    Path::new(url.strip_prefix("file://").unwrap_or(url)).canonicalize().ok().filter(|path| path.is_dir())
}

/// `host/path`, which is the same over HTTPS and SSH. `None` if the address names no server.
pub(super) fn on_server(url: &str) -> Option<String> {
    let url = address::bare(url).to_lowercase();
    let (authority, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/')?,
        None => url.split_once(':')?,
    };
    let host = authority.rsplit('@').next()?.split(':').next()?;
    // A single letter is a drive of Windows.
    if host.len() < 2 || host.contains('/') {
        return None;
    }
    Some(format!("{host}/{}", path.trim_start_matches('/').trim_end_matches(".git")))
}

#[cfg(test)]
mod tests {
    use super::on_server;

    #[test]
    fn every_transport_gives_one_name() {
        for url in [
            "https://git.example/Shop/deploy.git",
            "https://me:word@git.example/shop/deploy/",
            "git@git.example:shop/deploy.git",
            "ssh://git@git.example:2222/shop/deploy",
        ] {
            assert_eq!(on_server(url).as_deref(), Some("git.example/shop/deploy"), "{url}");
        }
        for url in ["", ".", "file:///srv/deploy", "/srv/deploy", r"C:\deploy"] {
            assert_eq!(on_server(url), None, "{url}");
        }
    }
}
